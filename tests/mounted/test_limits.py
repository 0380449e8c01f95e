"""Large hosts are served whole, and no user can make the server grow without bound."""

import contextlib
import os
import subprocess
import time

import pytest

from mounted import bundles
from mounted.common import AS_NOBODY, PORT
from support.files import outcome
from support.processes import NOBODY, NOBODY_RUNS, run
from support.waiting import wait_for

# The common allowance, and then a share.
FILES_PER_USER = 1024 + 32768
BYTES_PER_USER = (64 + 256) << 20
WRITE_LENGTH = 4096
LOG_LINES = 1000
HOLDER = """
import errno, os, resource, sys
most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
held, refusal = 0, "-"
try:
    while held < min(int(sys.argv[2]), most - 10):
        os.read(os.open(sys.argv[1], os.O_RDONLY), 1)
        held += 1
except OSError as error:
    refusal = errno.errorcode[error.errno]
print(held, refusal, flush=True)
sys.stdin.read()
"""


@contextlib.contextmanager
def held_open(path, wanted, runs=NOBODY_RUNS):
    """Opens a file many times, in as many processes as it takes. Yields (count, errno or "-")."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    held, refusal = 0, "-"
    with contextlib.ExitStack() as holders:
        while held < wanted and refusal == "-":
            command = [*runs, "python3", "-c", HOLDER, path, str(wanted - held)]
            holder = holders.enter_context(subprocess.Popen(command, **pipes, cwd="/"))
            count, refusal = holder.stdout.readline().split()
            held += int(count)
        yield held, refusal


def test_readers_of_one_snapshot_share_it(sim):
    tree = sim("ids=5000", options="ttl=1h")
    size = len(tree.read("cm"))
    with held_open(tree / "cm", 1000) as result:
        assert result == (1000, "-")
        assert size <= tree.stats()["snapshot_bytes"] < 2 * size


def test_reopening_a_changing_file_stops_at_the_limit_and_starves_nobody_else(saved, bundle):
    size, name = 64 << 10, "devices/hca/dump"
    tree = saved(bundles.save(bundle, bundles.device("hca", dump=b"x" * size)), "ttl=0,allow_other")
    with held_open(tree / name, FILES_PER_USER) as (count, refusal):
        assert (count, refusal) == (BYTES_PER_USER // size, "ENOMEM")
        assert f"{NOBODY}" in run("cat", tree / "daemon/log", **AS_NOBODY)
        assert run("cat", tree / "devices/hca/node_type", **AS_NOBODY) == "1: CA\n"
        assert len(tree.read(name)) == size
    wait_for(lambda: tree.stats()["snapshot_bytes"] < size, "the snapshots to be released")
    assert len(run("cat", tree / name, **AS_NOBODY)) == size


@pytest.mark.parametrize("runs", [NOBODY_RUNS, ["setpriv", "--bounding-set=-all"]], ids=["nobody", "uid 0"])
def test_one_user_cannot_take_every_open_file(tree, runs):
    with held_open(tree / PORT / "state", FILES_PER_USER + 1, runs) as (count, refusal):
        assert count == FILES_PER_USER
        assert refusal == "EMFILE"
        assert tree.value(f"{PORT}/state") == "4: ACTIVE"


def test_the_longest_write(tree):
    assert outcome(tree.write, f"{PORT}/counter_mode", "auto".ljust(WRITE_LENGTH + 1)) == "EINVAL"
    assert tree.value(f"{PORT}/counter_mode") == "none"
    tree.write(f"{PORT}/counter_mode", "auto".ljust(WRITE_LENGTH))
    assert tree.value(f"{PORT}/counter_mode") == "auto"


def test_the_log_folds_repeats_and_keeps_only_the_newest_lines(tree):
    for _ in range(50):
        outcome(tree.write, f"{PORT}/counter_mode", "again")
    assert tree.read("daemon/log").count('"again"') == 1
    for number in range(LOG_LINES + 50):
        outcome(tree.write, f"{PORT}/counter_mode", f"wrong {number}")
    lines = tree.read("daemon/log").splitlines()
    assert len(lines) == LOG_LINES
    assert f'"wrong {LOG_LINES + 49}"' in lines[-1]


def test_144_devices(sim):
    tree = sim("devices=141")
    assert len(tree.list("devices")) == len({row["DEV"] for row in tree.table("links")}) == 144


def test_a_sweep_keeps_the_nodes_that_the_kernel_knows(saved, bundle):
    files = 70000
    bundles.save(bundle, bundles.device("hca", **{f"{folder}/0": 0 for folder in range(70)}))
    for folder in range(70):
        for name in range(1, files // 70):
            os.link(bundle / f"hca/{folder}/0", bundle / f"hca/{folder}/{name}")
    tree = saved(bundle, "ttl=250ms")
    paths = run("find", tree / "devices").splitlines()
    assert len(paths) > files
    # The kernel may forget any node that nobody holds, whenever it wants the memory.
    held = paths[::100]
    with contextlib.ExitStack() as holds:
        for path in held:
            holds.callback(os.close, os.open(path, os.O_PATH))
        time.sleep(2.5)  # the cache expires and is swept
        assert tree.stats()["nodes"] >= len(held)


def test_130000_qps(sim):
    rows = sim("qps=130000").read("devices/mthca0/resources/qp").splitlines()[1:]
    qpns = sorted(int(row.split(maxsplit=3)[2]) for row in rows)
    assert qpns == [1, 1, *range(1000, 131000), 328710, 328711]


def test_a_failure_to_unshare_the_descriptors_is_logged(mount):
    refusing = ["strace", "-f", "-o", "/dev/null", "-e", "trace=unshare", "-e", "inject=unshare:error=EPERM"]
    # LeakSanitizer cannot work under a tracer.
    tree = mount("--demo", command=["env", "ASAN_OPTIONS=detect_leaks=0", *refusing, "rdmafs"])
    assert "unshare(CLONE_FILES): Operation not permitted" in tree.read("daemon/log")
    run("umount", tree.root)
