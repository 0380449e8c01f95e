"""A request has one deadline, and healthy adapters wait for no other."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernel import oracle, rig
from support.waiting import PATIENCE, wait_for

HEALTHY = "lab_2/ports/1/hw_counters/out_of_buffer"
# Seconds. A pause of the guest is not held against an adapter, so one must not make LATE look timely.
TIMEOUT, LATE = 5, 8


def seconds_to_read(tree, name):
    start = time.monotonic()
    assert "lab_2" in tree.read(name)
    return round(time.monotonic() - start, 1)


@pytest.mark.parametrize(
    "switches",
    [("stall", "port_stall", "qp_stall", "cm_stall"), ("slow", "port_slow", "qp_slow", "cm_slow")],
    ids=["never", "late"],
)
def test_an_adapter_that_does_not_answer_in_time_costs_a_read_one_timeout(mount, keep, figure, switches):
    keep(rig.with_verbs(1))
    keep(rig.switched("slow_us", LATE * 1_000_000))
    # A mount for each, so that none learns of the stall from another.
    tables = ["metrics/rdma.prom", "links", "counters", "traffic"]
    trees = [mount("-o", f"watch=off,timeout={TIMEOUT}s") for _ in tables]
    with ThreadPoolExecutor(len(tables)) as pool, rig.stalled(1, switches):
        seconds = dict(zip(tables, pool.map(seconds_to_read, trees, tables), strict=True))
    figure(f"seconds for a table with timeout={TIMEOUT}s and {switches[0]}=1", seconds)
    assert max(seconds.values()) < 2 * TIMEOUT


def test_a_healthy_value_does_not_wait_behind_60_stalled_adapters(mount, keep, figure):
    """No query times out here, so whatever queued behind the stalled ones would never be served."""
    functions = 60
    keep(rig.switched("virtual_functions", functions))
    tree = mount("-o", "watch=off,ttl=0,timeout=1m")
    before = rig.counter_queries()
    with ThreadPoolExecutor(functions + 1) as pool, rig.stalled(rig.VIRTUAL_FUNCTIONS, ["stall"]):
        names = [f"devices/lab_vf{index}/ports/1/counters/symbol_error" for index in range(functions)]
        waiting = [pool.submit(tree.value, name) for name in names]
        wait_for(lambda: rig.counter_queries() >= before + 8, "the first queries to stall")
        start = time.monotonic()
        assert pool.submit(tree.value, f"devices/{HEALTHY}").result(PATIENCE) == oracle.sysfs(HEALTHY)
        seconds = time.monotonic() - start
        figure("ms for a healthy value beside 60 stalled adapters", round(1000 * seconds))
        assert not any(reader.done() for reader in waiting)


def test_watch_sees_a_healthy_ports_outage_while_another_adapter_stalls(mount):
    tree = mount("-o", "watch=100ms,ttl=0,timeout=1m")

    def changes():
        return [row for row in tree.table("events") if (row["DEV"], row["EVENT"]) == ("lab_2", "state")]

    enough = rig.counter_queries() + 3 * 2 * len(rig.ADAPTERS)
    wait_for(lambda: rig.counter_queries() >= enough, "the first polls")
    with rig.stalled(0):
        time.sleep(0.5)  # A poll that began before the stall could see the outage by luck.
        with rig.switched("unplug", 2):
            wait_for(lambda: len(changes()) == 1, "the outage", PATIENCE / 3)
        wait_for(lambda: len(changes()) == 2, "the port's return", PATIENCE / 3)
