"""Finding the processes and mounts that a test has made, daemons included."""

import contextlib
import os
import signal

from support.files import outcome, read_bytes, read_text
from support.processes import attempt
from support.tables import unescape
from support.waiting import wait_for

# An environment variable with a new value for each test, which all that it starts inherit.
MARK = "RDMAFS_TEST"


def processes():
    mark = f"{MARK}={os.environ[MARK]}".encode()
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    environments = ((pid, outcome(read_bytes, f"/proc/{pid}/environ")) for pid in pids)
    return [
        pid for pid, environment in environments if isinstance(environment, bytes) and mark in environment
    ]


def mounts():
    return [unescape(line.split(" ")[1]) for line in read_text("/proc/self/mounts").splitlines()]


def expect_none(mounts_before):
    wait_for(lambda: not processes(), "the test's processes to end")
    assert mounts() == mounts_before


def remove(mounts_before):
    for pid in processes():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    for path in reversed(mounts()[len(mounts_before) :]):
        attempt("umount", "--lazy", "--no-canonicalize", path)
