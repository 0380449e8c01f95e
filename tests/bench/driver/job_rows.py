"""Rows about accounting by job, measured in the guest on Soft-RoCE."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from .harness import Timer, interleave, mounted, require, run
from .resource_rows import soft_roce
from .results import Result, ratio, rounded, within

PROCESSES = 100
EACH = 100


@contextmanager
def holders(count: int) -> Iterator[None]:
    """Each holds 100 QPs."""
    pids = run("sh", "-c", f"for n in $(seq {count}); do rdma-load qps {EACH}; done").split()
    try:
        yield
    finally:
        for pid in pids:
            os.kill(int(pid), signal.SIGKILL)


def qps_in(table: bytes) -> int:
    header, *rows = (line.split() for line in table.splitlines())
    return sum(int(row[header.index(b"QPS")]) for row in rows)


def jobs(repeats: int) -> Result:
    with soft_roce(), holders(PROCESSES // 10), mounted("ttl=0") as mount:
        (few,) = interleave(1 + repeats, Timer("cat", mount.path / "jobs"))
        with holders(PROCESSES - PROCESSES // 10):
            by_job, by_process = Timer("cat", mount.path / "jobs"), Timer("cat", mount.path / "processes")
            ours, theirs = interleave(repeats, by_job, by_process)
    require(qps_in(by_job.output) == qps_in(by_process.output) > PROCESSES * EACH, "the QPs differ")
    note = f"It takes {rounded(ratio(ours, few[1:]))}x the time that a tenth of them does."
    return within("Cold `jobs`, 10,000 QPs in 100 processes", ours, ("`processes`", theirs), 1.5, note)


def peers(repeats: int) -> Result:
    """Simulated, because the lab cannot make so many connections in reasonable time."""
    with mounted("ttl=0", simulate=["ids=10000"]) as mount, mounted("ttl=0", simulate=["ids=1000"]) as small:
        summed, listed = Timer("cat", mount.path / "peers"), Timer("cat", mount.path / "cm")
        ours, theirs, few = interleave(3 * repeats, summed, listed, Timer("cat", small.path / "peers"))
    require(b" 10000 " in summed.output, "peers lacks the connections")
    note = f"It takes {rounded(ratio(ours, few))}x the time that a tenth of them does."
    return within("Cold `peers`, 10,000 connections", ours, ("`cm`", theirs), 1.5, note)
