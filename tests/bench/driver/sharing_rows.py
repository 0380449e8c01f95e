"""Rows about which counters are read, and how often, by the count of the lab's driver."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import answers
from .counter_rows import SYSFS, adapters, counter_directories, grep_sysfs, queries_during
from .harness import mounted, require, run
from .results import Result, count, rounded

Reader = Callable[[Path], bytes]


def read(name: str, root: Path) -> bytes:
    return (root / name).read_bytes()


def grep_counters(root: Path) -> bytes:
    directories = (root / "devices" / each.relative_to(SYSFS) for each in counter_directories())
    return run("grep", "-r", "--exclude=lifespan", ".", *directories)


READERS: dict[str, Reader] = {
    "a scrape": partial(read, "metrics/rdma.prom"),
    "`status`": partial(read, "status"),
    "`errors`": partial(read, "errors"),
    "`counters`": partial(read, "counters"),
    "`grep`": grep_counters,
}


def counter_queries(*readers: Reader) -> tuple[int, list[bytes]]:
    """On a fresh mount, with a TTL that the readers cannot outlast."""
    outputs: list[bytes] = []
    with mounted("ttl=600s") as mount:
        queries = queries_during(lambda: outputs.extend(reader(mount.path) for reader in readers))
    return queries.counters, outputs


def sharing(_repeats: int) -> Result:
    with adapters(8):
        alone = {name: counter_queries(reader)[0] for name, reader in READERS.items()}
        forwards, (*_, table, grepped) = counter_queries(*READERS.values())
        backwards, _ = counter_queries(*reversed(READERS.values()))
        in_sysfs = answers.counters_in_grep(run(*grep_sysfs().command))
    answers.same(answers.counters_in_table(table), in_sysfs, 1)
    # The tree's counters/ has the hardware counters as well, so grep finds those twice.
    in_tree = answers.counters_in_grep(grepped.replace(b"/devices/", b"/infiniband/"))
    answers.same(list(set(in_tree)), in_sysfs, 1)
    together, dearest = max(forwards, backwards), max(alone.values())
    return Result(
        "Counter queries of a scrape, `status`, `errors`, `counters` and a `grep` within one TTL, 8 adapters",
        count(together),
        f"the dearest alone: {count(dearest)}",
        f"{rounded(together / dearest)}x as many",
        "no more",
        together <= dearest,
        f"Alone, {', '.join(f'{name} costs {queries}' for name, queries in alone.items())}.",
    )


def queries_for(counters: list[tuple[str, str, str]]) -> int:
    """Each of the PMA's counters is a query. One query gives all the hardware counters of their owner."""
    of_pma = {(device, port, name) for device, port, name in counters if pma_has(device, port, name)}
    return len(of_pma) + len({(device, port) for device, port, _ in set(counters) - of_pma})


def pma_has(device: str, port: str, name: str) -> bool:
    return bool(port) and (SYSFS / device / "ports" / port / "counters" / name).exists()


def errors(_repeats: int) -> Result:
    """The table leaves out what is zero, so it is the scrape that tells which counters it can show."""
    with adapters(8):
        ours, (table,) = counter_queries(READERS["`errors`"])
        everything, (metrics,) = counter_queries(READERS["a scrape"])
        series = r'^rdma_errors_total\{device="([^"]*)"(?:,port="(\d+)")?,counter="([^"]*)"\} (\d+)$'
        found = re.findall(series, metrics.decode(), re.MULTILINE)
        needed = queries_for([(device, port, name) for device, port, name, _ in found])
    not_zero = [(device, port or "-", name, value) for device, port, name, value in found if value != "0"]
    answers.same(answers.counters_in_table(table), list(not_zero), 1)
    require(needed < everything, "every counter counts errors")
    return Result(
        "Counter queries of a cold `errors`, 8 adapters",
        count(ours),
        f"what the error counters take: {count(needed)}",
        f"{rounded(ours / needed)}x as many",
        "no more",
        ours <= needed,
        f"All counters take {everything}.",
    )
