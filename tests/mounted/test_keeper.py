"""The mount outlives its serving process."""

import ctypes
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted.common import DEVICES, PORT, queries
from support.files import outcome, read_text
from support.mounting import INTERRUPTIONS, mounts_at
from support.processes import has_ended, run, status
from support.waiting import PATIENCE, wait_for

PTRACE_ATTACH = 16
# Longer than the keeper waits for a server that does not move.
LONG_PAUSE = 7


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
    assert tree.read("events").startswith(events)
    assert tree.table("events")[-1]["EVENT"] == "lost"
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


def wait_until_asleep(keeper):
    """Returns once the keeper has not run for longer than it waits between two checks."""

    def slept():
        before = status(keeper.pid)["voluntary_ctxt_switches"]
        time.sleep(1.5)
        return status(keeper.pid)["voluntary_ctxt_switches"] == before

    wait_for(slept, "the keeper to sleep")


@pytest.fixture
def in_background():
    """Starts a call that may hang until the mount goes. Name this fixture before the mount's."""
    with ThreadPoolExecutor() as pool:
        yield pool.submit


def test_a_stopped_server_is_replaced_once_a_request_waits(in_background, tree):
    expected, server = tree.read("cm"), tree.stats()["pid"]
    wait_until_asleep(tree.keeper)
    os.kill(server, signal.SIGSTOP)
    try:
        reader, df = in_background(tree.read, "cm"), in_background(run, "df", tree.root)
        assert reader.result(PATIENCE) == expected
        assert str(tree.root) in df.result(PATIENCE)
    finally:
        outcome(os.kill, server, signal.SIGCONT)
    assert tree.stats()["restarts"] == 1
    assert "stopped answering" in tree.read("daemon/log")


def test_a_stuck_loop_fails_the_request_that_it_took_but_a_stuck_driver_is_waited_for(
    in_background, sim, faults
):
    tree = sim(f"faults={faults}", options="ttl=0")
    counter = f"{PORT}/hw_counters/out_of_buffer"
    assert tree.value(counter) == "0"
    server, asked = tree.stats()["pid"], queries(tree)
    (faults / "stall-mthca0").touch()
    reader = in_background(outcome, tree.read, counter)
    wait_for(lambda: queries(tree) > asked, "the server to take the request")
    time.sleep(LONG_PAUSE)
    assert not reader.done()

    # This stops the loop's thread alone, and no new request tells the keeper to look.
    assert ctypes.CDLL(None).ptrace(PTRACE_ATTACH, server, None, None) == 0
    try:
        os.waitpid(server, 0)
        (faults / "stall-mthca0").unlink()
        # ThreadSanitizer has a thread of its own, and a server that still runs gets 30 s.
        assert reader.result(2 * PATIENCE) == "ECONNABORTED"
    finally:
        os.kill(server, signal.SIGKILL)
        os.waitpid(server, 0)
    assert tree.value(counter) == "0"


@pytest.mark.parametrize(("paused", "seconds"), [(["pid"], 2.5), (["keeper_pid", "pid"], LONG_PAUSE)])
def test_a_short_pause_or_one_of_both_processes_replaces_nothing(in_background, tree, paused, seconds):
    stats = tree.stats()
    for name in paused:
        os.kill(stats[name], signal.SIGSTOP)
    reader = in_background(tree.stats)
    time.sleep(seconds)
    for name in paused:
        os.kill(stats[name], signal.SIGCONT)
    assert reader.result(PATIENCE)["pid"] == stats["pid"]
    wait_until_asleep(tree.keeper)
    assert tree.stats()["restarts"] == 0


def test_requests_do_not_wake_the_keeper_one_by_one(tree):
    before, started = int(status(tree.keeper.pid)["voluntary_ctxt_switches"]), time.monotonic()
    for _ in range(2000):
        tree.read("daemon/version")
    wakeups = int(status(tree.keeper.pid)["voluntary_ctxt_switches"]) - before
    assert wakeups < 10 * (1 + time.monotonic() - started)


def test_ending_the_mount_leaves_no_stopped_server_behind(tree):
    server = tree.stats()["pid"]
    os.kill(server, signal.SIGSTOP)
    tree.keeper.terminate()
    assert tree.keeper.wait(PATIENCE) == 0
    wait_for(lambda: has_ended(server), "the server to end")


def test_a_restart_shows_as_a_gap_where_ports_are_watched(demo):
    tree = demo("watch=1h")
    before = tree.table("events")
    tree.kill_server()
    assert [row["EVENT"] for row in tree.table("events")[len(before) :]] == ["lost"]
