"""Reduces each side's output to the facts that both give, so that they can be compared."""

import re

from .harness import require

Facts = list[tuple[str, ...]]


def same(ours: Facts, theirs: Facts, expected: int) -> None:
    """Both sides must have the same rows, each as often, and at least those that were set up."""
    require(len(theirs) >= expected, f"the baseline has {len(theirs)} rows, not {expected}")
    if sorted(ours) != sorted(theirs):
        odd = sorted(set(ours) ^ set(theirs))[:2]
        require(False, f"the answers differ: {len(ours)} rows against {len(theirs)}, such as {odd}")


def columns(table: bytes, *names: str) -> Facts:
    header, *rows = (line.split() for line in table.decode().splitlines())
    positions = [header.index(name) for name in names]
    return [tuple([row[position] for position in positions]) for row in rows]


def ids_in_cm(table: bytes) -> Facts:
    """Splitting at spaces is enough: the benchmark's ids leave no column blank."""
    return columns(table, "DEV", "PO", "SRC", "DST")


def ids_in_rdma(output: bytes) -> Facts:
    return re.findall(r"link (\S+)/(\d+) .* src-addr (\S+) dst-addr (\S+)", output.decode())


def qps_in_table(table: bytes) -> Facts:
    """Without the owner: `rdma` names the thread, and rdmafs the process."""
    return columns(table, "DEV", "PORT", "QPN", "TYPE", "STATE", "SQ_PSN")


def qps_in_rdma(output: bytes) -> Facts:
    pattern = r"link (\S+)/(\d+) lqpn (\d+) .*type (\S+) state (\S+) .*sq-psn (\d+)"
    return re.findall(pattern, output.decode())


def counters_in_table(table: bytes) -> Facts:
    return columns(table, "DEV", "PORT", "COUNTER", "VALUE")


def counters_in_grep(output: bytes) -> Facts:
    found = re.findall(r"/infiniband/([^/]+)/(?:ports/(\d+)/)?\w+/(.+):(\d+)", output.decode())
    return [(device, port or "-", name, value) for device, port, name, value in found]
