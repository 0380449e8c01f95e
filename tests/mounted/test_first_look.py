"""A mount judges its node once before it serves any reader."""

import fcntl
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from mounted import leftovers, reported_nodes
from mounted.recording import DOWN_AND_UP
from support.files import outcome
from support.processes import status
from support.waiting import wait_for

PAUSE_SECONDS = 2.5


def has_workers(pid):
    """The keeper has one thread, and a sanitizer may add another."""
    fields = outcome(status, pid)
    return isinstance(fields, dict) and int(fields["Threads"]) > 2


def pause_the_server():
    [server] = wait_for(lambda: list(filter(has_workers, leftovers.processes())), "the look to begin")
    os.kill(server, signal.SIGSTOP)
    time.sleep(PAUSE_SECONDS)
    os.kill(server, signal.SIGCONT)


def test_our_own_pause_does_not_use_up_the_second_that_readers_wait_for_the_look(sim, faults):
    """This look never ends. A slow machine can only make the wait longer."""
    stall = faults / "stall-all-mthca0"
    stall.touch()
    start = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        pause = pool.submit(pause_the_server)
        sim(f"faults={faults}")
        pause.result()
    waited = time.monotonic() - start - PAUSE_SECONDS
    stall.unlink()
    assert waited > 0.5


def test_our_own_pause_does_not_use_up_the_wait_for_the_stored_past(machine, node):
    """The store is read a moment late if another mount has its lock."""
    rails = reported_nodes.infiniband_rails(node, 2)
    with machine.mounted() as first:
        rails[0].set_port(DOWN_AND_UP[0])
        assert first.value("status") == "critical"
        first.write("accept", "link_down")
    with open(f"{machine.database()}.lock") as lock, ThreadPoolExecutor(1) as pool:
        fcntl.flock(lock, fcntl.LOCK_EX)
        pause = pool.submit(pause_the_server)
        accepted = machine.mount().read("accept")
        pause.result()
    assert "link_down" in accepted
