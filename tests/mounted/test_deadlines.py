"""Stalled and late devices, crowds of readers, and what each costs the others."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted.common import PORT, queries
from support.files import outcome
from support.waiting import PATIENCE, wait_for

COUNTER = f"{PORT}/hw_counters/out_of_buffer"


@pytest.fixture(autouse=True)
def cured_afterwards(mount, faults):
    yield
    for fault in faults.iterdir():
        fault.unlink()


def test_a_healthy_value_does_not_wait_behind_60_stalled_devices(sim, faults):
    """Nothing times out here, so whatever queued behind the stalled queries would never be served."""
    tree = sim("devices=60", f"faults={faults}", options="timeout=1h")
    names = [f"devices/sim_{index}/ports/1/hw_counters/out_of_buffer" for index in range(60)]
    for index, name in enumerate(names):
        (tree / name).stat()
        (faults / f"stall-sim_{index}").touch()
    with ThreadPoolExecutor(len(names) + 1) as pool:
        waiting = [pool.submit(tree.value, name) for name in names]
        try:
            wait_for(lambda: tree.stats()["worker_threads"] >= len(names), "every query to stall")
            assert pool.submit(tree.value, COUNTER).result(PATIENCE) == "0"
            assert not any(reader.done() for reader in waiting)
        finally:
            for fault in faults.iterdir():
                fault.unlink()


def test_watch_sees_a_healthy_ports_outage_while_another_device_stalls(sim, faults):
    (faults / "stall-all-mthca0").touch()
    tree = sim(f"faults={faults}", options="timeout=1h,ttl=0,watch=20ms")
    asked = queries(tree)
    wait_for(lambda: queries(tree) > asked + 100, "some polls")
    (faults / "down-mlx5_0").touch()
    wait_for(
        lambda: any(row["DEV"] == "mlx5_0" and row["EVENT"] == "state" for row in tree.table("events")), "it"
    )


def test_readers_of_one_file_share_the_work(sim, faults):
    def cost(readers):
        tree = sim("devices=20", f"faults={faults}", options="ttl=1h")
        before = queries(tree)
        with ThreadPoolExecutor(readers) as pool:
            texts = set(pool.map(tree.read, ["metrics/rdma.prom"] * readers))
        return len(texts), queries(tree) - before, tree.stats()["cache_misses"]

    (faults / "slow-mthca0").write_text("50")
    assert cost(200) == cost(1)


def test_our_own_pause_is_not_a_devices_fault(sim, faults):
    tree = sim("devices=40", f"faults={faults}", options="timeout=2s")
    for index in range(40):
        (faults / f"slow-sim_{index}").write_text("50")
    server, asked = tree.stats()["pid"], queries(tree)
    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(tree.table, "counters")
        wait_for(lambda: queries(tree) > asked + 100, "queries to be under way")
        os.kill(server, signal.SIGSTOP)
        time.sleep(2.5)
        os.kill(server, signal.SIGCONT)
        assert [row for row in reader.result(PATIENCE) if row["VALUE"] == "-"] == []
    assert "stalled" not in tree.read("daemon/log")


def test_a_late_failure_is_backed_off_from_and_logged_once(sim, faults):
    tree = sim(f"faults={faults}", options="ttl=0,timeout=500ms")
    assert tree.value(COUNTER) == "0"
    (faults / "slow-mthca0").write_text("700")
    (faults / "fail-mthca0").touch()
    assert outcome(tree.read, COUNTER) == "ETIMEDOUT"
    wait_for(lambda: outcome(tree.read, COUNTER) == "EIO", "the late failure to be told")
    lines = tree.read("daemon/log").count("mthca0")
    failures = tree.stats()["failures"]
    wait_for(lambda: outcome(tree.read, COUNTER) and tree.stats()["failures"] > failures, "another try")
    assert tree.read("daemon/log").count("mthca0") == lines


def test_a_successful_write_clears_a_remembered_error(sim, faults):
    tree = sim(f"faults={faults}", options="ttl=0")
    (faults / "fail-mthca0").touch()
    wait_for(
        lambda: outcome(tree.read, COUNTER) == "EIO" and tree.stats()["failures"] >= 3, "a long back-off"
    )
    (faults / "fail-mthca0").unlink()
    tree.write(f"{PORT}/counter_mode", "auto")
    assert tree.value(COUNTER) == "0"


def test_slow_failures_do_not_add_up(sim, faults):
    """The read is answered before the device has failed as often as it would be asked."""
    tree = sim(f"faults={faults}", options="ttl=0,timeout=1s")
    tree.read("counters")
    (faults / "slow-mthca0").write_text("800")
    (faults / "fail-mthca0").touch()
    tree.read("counters")
    assert [row["ERROR"] for row in tree.table("daemon/incomplete")] == ["ETIMEDOUT"]


def test_a_short_table_is_not_kept_for_the_ttl(sim, faults):
    tree = sim(f"faults={faults}", options="ttl=1h,timeout=1s")
    (faults / "slow-mlx5_0").write_text("150")
    (faults / "stall-mthca0").touch()
    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(tree.read, "counters")
        wait_for(lambda: "stalled" in tree.read("daemon/log"), "the stall")
        (faults / "stall-mthca0").unlink()
        reader.result(PATIENCE)
    wait_for(lambda: all(row["VALUE"] != "-" for row in tree.table("counters")), "a whole table")


def test_a_file_that_is_always_late_gets_its_answer(sim, faults):
    tree = sim(f"faults={faults}", options="ttl=0,timeout=500ms")
    (faults / "slow-mthca0").write_text("700")
    wait_for(lambda: tree.value(f"{PORT}/counters/symbol_error") == "0", "an answer")
