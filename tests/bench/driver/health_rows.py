"""Rows about the verdict, measured in the guest on the lab's adapters."""

import time

from .counter_rows import SYSFS, adapters, queries_during, switched
from .harness import Timer, interleave, mounted, require
from .results import Result, count, faster, rounded, summary

# What a site's own check does, with no program started in the loop.
SHELL_CHECK = """
for port in /sys/class/infiniband/*/ports/*; do
  for file in state phys_state rate link_layer hw_counters/{out_of_buffer,local_ack_timeout_err} \\
    counters/{symbol_error,link_error_recovery,link_downed,port_rcv_errors,port_xmit_discards} \\
    counters/{local_link_integrity_errors,excessive_buffer_overrun_errors}; do
    read -r value <"$port/$file" && echo "$value"
  done
done
"""


def status_queries(repeats: int) -> Result:
    def sample() -> float:
        with mounted() as mount:
            cat = Timer("cat", mount.path / "status")
            queries = sum(queries_during(cat))
        require(cat.output == b"ok\n", f"the status is {cat.output!r}")
        return queries / len(list(SYSFS.glob("*/ports/*")))

    with adapters(8):
        samples = [sample() for _ in range(repeats)]
    work = "Driver queries for each physical port in a cold `status`"
    return Result(work, summary(samples, count), "", "", "at most 16", max(samples) <= 16)


def stalled_status(repeats: int) -> Result:
    timeout = 2

    def sample() -> float:
        with mounted(f"timeout={timeout}s") as mount, switched("stall", 1), switched("port_stall", 1):
            start = time.perf_counter()
            status = (mount.path / "status").read_text()
            taken = time.perf_counter() - start
        require(status == "critical\n", f"the status is {status!r}")
        return taken

    with adapters(8):
        samples = [sample() for _ in range(repeats)]
    worst = max(samples) / timeout
    return Result(
        "Cold `status` with one of 8 adapters stalled",
        summary(samples),
        f"`timeout`: {timeout} s",
        f"{rounded(worst)}x the time",
        "one timeout, and a tenth for the rest",
        worst <= 1.1,
    )


def cold_status(repeats: int) -> Result:
    with adapters(8, delay_us=1000), mounted("ttl=0") as mount:
        cat, shell = Timer("cat", mount.path / "status"), Timer("bash", "-c", SHELL_CHECK)
        queries = [sum(queries_during(side)) for side in (cat, shell)]
        ours, theirs, start = interleave(3 * repeats, cat, shell, Timer("cat", "/dev/null"))
    require(cat.output == b"ok\n", f"the status is {cat.output!r}")
    require(shell.output.count(b": ACTIVE\n") == 16, "the shell did not find every port active")
    note = f"It costs the driver {queries[0]} queries, and the loop {queries[1]}."
    note += f" Starting `cat` takes {summary(start)} of its time."
    work = "Cold `cat status`, 8 adapters, 1 ms a query"
    return faster(work, ours, ("a shell loop over sysfs", theirs), 3, note)
