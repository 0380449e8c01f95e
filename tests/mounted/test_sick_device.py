"""Deadlines, interrupts, back-off and exclusion, with an adapter whose counters stall or fail."""

import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted.common import DEVICES, PORT, contents, queries, unreadable
from support import prometheus
from support.files import outcome
from support.mounting import mounts_at
from support.processes import footprint, run, status
from support.waiting import PATIENCE, wait_for

SICK = f"{PORT}/hw_counters/out_of_buffer"
HEALTHY = "devices/irdma0/ports/1/hw_counters/tcpRetransSegs"


@pytest.fixture
def sick(sim, faults):
    """Mounts a host whose mthca0 falls ill after its counters were first read."""

    def mount(fault, options="defaults"):
        tree = sim(f"faults={faults}", options=f"ttl=0,{options}")
        assert tree.value(SICK) == "0"
        (faults / f"{fault}-mthca0").touch()
        return tree

    yield mount
    for fault in faults.iterdir():
        fault.unlink()


def waiting_reader(tree):
    """A cat whose request has reached the server."""
    asked = queries(tree)
    reader = subprocess.Popen(["cat", tree / SICK], stderr=subprocess.DEVNULL)
    wait_for(lambda: queries(tree) > asked and status(reader.pid)["State"][0] in "SD", "the reader to wait")
    return reader


def test_a_crowd_times_out_on_few_threads_and_the_device_recovers(sick, faults):
    tree = sick("stall", "timeout=1s")
    started = time.monotonic()
    with ThreadPoolExecutor(100) as readers:
        assert set(readers.map(lambda _: outcome(tree.read, SICK), range(100))) == {"ETIMEDOUT"}
    assert time.monotonic() - started >= 1
    assert footprint(tree.stats()["pid"])["threads"] < 20
    assert any("mthca0" in line and "ETIMEDOUT" in line for line in tree.read("daemon/log").splitlines())

    devices = {row["DEV"] for row in tree.table("counters") if row["VALUE"] != "-"}
    assert devices >= {"irdma0", "mlx5_0"}

    (faults / "stall-mthca0").unlink()
    wait_for(lambda: tree.value(SICK) == "0", "recovery")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_others_are_served_while_a_reader_waits_and_it_can_be_interrupted(sick, number):
    tree = sick("stall", "timeout=1h")
    reader = waiting_reader(tree)
    assert tree.value(HEALTHY) == "37"
    assert tree.value(f"{PORT}/state") == "4: ACTIVE"
    assert {row["DEV"] for row in tree.cm()} == set(DEVICES)
    assert reader.poll() is None
    reader.send_signal(number)
    assert reader.wait(PATIENCE) == -number


def test_umount_works_during_a_stall(sick):
    tree = sick("stall", "timeout=1h")
    reader = waiting_reader(tree)
    reader.kill()
    reader.wait(PATIENCE)
    run("umount", tree.root)
    assert (tree.keeper.wait(PATIENCE), mounts_at(tree.root)) == (0, [])


def test_a_failure_is_remembered_logged_once_and_recovered_from(sick, faults):
    tree = sick("fail")
    started, before = time.monotonic(), tree.stats()["failures"]
    [code] = {outcome(tree.read, SICK) for _ in range(500)}
    assert code.startswith("E")
    # The allowance grows with the time taken, so that a slow machine passes too.
    assert 1 <= tree.stats()["failures"] - before <= 8 + (time.monotonic() - started)
    assert sum("mthca0" in line for line in tree.read("daemon/log").splitlines()) == 1
    (faults / "fail-mthca0").unlink()
    wait_for(lambda: tree.value(SICK) == "0", "recovery")


def test_a_failing_device_costs_the_others_nothing_and_is_never_shown_as_zero(sick):
    tree = sick("fail")
    assert {row["RX_BYTES"] for row in tree.table("traffic") if row["DEV"] == "mthca0"} == {"-"}
    assert {row["DEV"] for row in tree.table("counters") if row["VALUE"] != "-"} == {"irdma0", "mlx5_0"}
    text = tree.read("metrics/rdma.prom")
    prometheus.expect_valid(text)
    assert [prometheus.values(text, "rdma_device_readable", device=name) for name in DEVICES] == [
        [1],
        [1],
        [0],
    ]
    assert prometheus.values(text, "rdma_stat_total", device="mthca0") == []


def test_a_value_fails_at_read_and_not_at_open_as_in_sysfs(sick):
    with open(sick("fail") / SICK, "rb", buffering=0) as counter:
        assert outcome(counter.read, 64) == "EIO"


def test_an_error_is_never_an_empty_table(sick):
    tree = sick("fail", "include=mthca0")
    assert {outcome(tree.read, name) for name in ("counters", "errors", "json/errors.json")} <= {
        "EIO",
        "EINVAL",
    }


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("exclude=mthca*", ["irdma0", "mlx5_0"]),
        ("exclude=mthca0,exclude=i?dma[0-9]", ["mlx5_0"]),
        ("include=mlx5_*,include=irdma0", ["irdma0", "mlx5_0"]),
        ("include=m*,exclude=mthca0", ["mlx5_0"]),
    ],
)
def test_an_excluded_device_is_absent_and_never_asked(sim, faults, options, shown):
    (faults / "fail-mthca0").touch()
    tree = sim(f"faults={faults}", options=f"{options},watch=10ms")
    assert tree.list("devices") == tree.list("class/infiniband") == shown
    assert outcome(tree.read, SICK) == "ENOENT"
    assert unreadable(tree) == {}
    mentions = [
        name for name, found in contents(tree.root).items() if isinstance(found, bytes) and b"mthca0" in found
    ]
    assert set(mentions) <= {"daemon/options"}
