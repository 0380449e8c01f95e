"""The mount outlives its serving process."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from mounted.common import DEVICES, PORT
from support.files import outcome, read_text
from support.mounting import INTERRUPTIONS, mounts_at
from support.processes import has_ended, run
from support.waiting import PATIENCE, wait_for


def test_kills_under_load_give_no_wrong_bytes_and_no_short_table(sim):
    tree = sim("ids=1000")
    expected = {name: tree.read(name) for name in ("cm", "resources/cm_id", f"{PORT}/state")}
    done = threading.Event()

    def read_until_done(name):
        seen = set()
        while not done.wait(0.001):
            seen.add(outcome(tree.read, name))
        return seen | {tree.read(name)}

    with ThreadPoolExecutor() as pool:
        readers = {name: pool.submit(read_until_done, name) for name in expected}
        try:
            for _ in range(50):
                tree.kill_server()
        finally:
            done.set()
    for name, reader in readers.items():
        assert reader.result() - INTERRUPTIONS == {expected[name]}
    assert tree.stats()["restarts"] == 50


def test_bind_mounts_and_working_directories_go_on_working(tree, point):
    run("mount", "--bind", tree / PORT, point)
    script = (
        'cat state; kill -KILL "$0"; while [ -e "/proc/$0" ]; do sleep 0.01; done; cat state ../1/lid; ls ..'
    )
    output = run("sh", "-ec", script, str(tree.stats()["pid"]), cwd=tree / "devices/mthca0/ports/2")
    assert output.splitlines() == ["1: DOWN", "1: DOWN", "0xc", "1", "2"]
    assert read_text(point / "hw_counters/out_of_buffer") == "0\n"
    run("umount", point)


def test_a_file_opened_before_a_crash_fails_in_the_middle_and_starts_again_at_0(tree):
    whole = tree.read("cm").encode()
    with open(tree / "cm", "rb", buffering=0) as half_read, open(tree / "cm", "rb", buffering=0) as finished:
        assert (half_read.read(10), finished.read()) == (whole[:10], whole)
        tree.kill_server()
        assert (outcome(half_read.read, 10), finished.read(10)) == ("ESTALE", b"")
        half_read.seek(0)
        assert half_read.read() == whole


def test_the_log_and_the_events_survive_a_crash(tree):
    events, log, first = tree.read("events"), tree.read("daemon/log"), tree.stats()["pid"]
    tree.kill_server()
    assert tree.stats()["pid"] not in (first, tree.keeper.pid)
    assert tree.read("events") == events
    assert "restarting" in tree.read("daemon/log").removeprefix(log)
    assert tree.read("daemon/log").startswith(log)


def test_a_crash_loop_backs_off_and_then_gives_up_loudly(tree):
    killed = set()

    def kill_what_is_new():
        children = read_text(f"/proc/{tree.keeper.pid}/task/{tree.keeper.pid}/children").split()
        # Once it has unmounted, the keeper's only child is LeakSanitizer's.
        for pid in set(map(int, children)) - killed if mounts_at(tree.root) else ():
            os.kill(pid, signal.SIGKILL)
            killed.add(pid)
            return True
        return tree.keeper.poll() is not None

    while tree.keeper.poll() is None and len(killed) < 200:
        wait_for(kill_what_is_new, "another server, or the end")
    assert 60 < len(killed) < 80
    assert (tree.keeper.wait(PATIENCE), mounts_at(tree.root)) == (1, [])
    assert "giving up" in tree.standard_error().splitlines()[-1]


def test_a_dead_mount_is_replaced(tree):
    server = tree.stats()["pid"]
    tree.keeper.kill()
    tree.keeper.wait(PATIENCE)
    wait_for(lambda: has_ended(server), "the server to follow its keeper")
    assert outcome(tree.read, "cm") == "ENOTCONN"
    run("rdmafs", "--demo", tree.root)
    assert (mounts_at(tree.root), tree.list("devices")) == (["fuse.rdmafs"], DEVICES)
    run("umount", tree.root)
