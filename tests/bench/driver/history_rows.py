"""Rows about the history. All but one are measured on this machine, with a simulated kernel of 8 ports."""

import atexit
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from .counter_rows import SYSFS, adapters, queries_during
from .harness import Mount, Stopwatch, interleave, memory, mounted, require, run, timed, total
from .results import Result, megabytes, ratio, rounded, summary, within

PORTS_OF_DEMO = 4
MONTH = 30


def folder() -> Path:
    """On a disk, where /tmp may not be."""
    made = Path(tempfile.mkdtemp(prefix="rdmafs-bench-", dir="/var/tmp"))
    atexit.register(shutil.rmtree, made)
    return made


@contextmanager
def recording(store: Path, *options: str, ports: int = 8) -> Iterator[Mount]:
    host = [f"devices={(ports - PORTS_OF_DEMO) // 2}"]  # each has two
    with mounted(f"history={store}", *options, simulate=host, watch=True) as mount:
        deadline = time.monotonic() + 30
        while not (mount.path / "history/now").exists():
            require(time.monotonic() < deadline, "nothing is recorded")
            time.sleep(0.01)
        yield mount


@cache
def busy_store(days: float, ports: int = 8) -> Path:
    store = folder()
    with recording(store, ports=ports) as mount:
        require(
            run("cat", mount.path / "history/now/timeline").count(b"\n") == ports + 1, "ports are missing"
        )
    run("rdmafs-past", *store.glob("*.db"), str(days))
    return store


def size(store: Path) -> int:
    return sum(file.stat().st_size for file in store.iterdir())


def space(_repeats: int) -> Result:
    taken = size(busy_store(MONTH))
    with recording(busy_store(MONTH)) as mount:
        samples = int(run("cat", mount.path / "history/-31d..now/when").split()[-2])
    require(samples >= (MONTH - 0.1) * 8640, "the default keep_size does not hold them")
    work = f"Store with {MONTH} days of 8 busy ports"
    return Result(
        work, megabytes(taken), "", "", "under 100 MB", taken < 100e6, f"It has {samples:,} samples."
    )


def cost(_repeats: int) -> Result:
    settling, observing = 5, 120
    with recording(folder()) as mount:
        processes = mount.processes()

        def used() -> tuple[float, int]:
            clocks = [~int(each.name) << 3 | 2 for each in processes]  # as clock_getcpuclockid() gives them
            return sum(map(time.clock_gettime, clocks)), total(
                "write_bytes", [each / "io" for each in processes]
            )

        time.sleep(settling)
        before = used()
        time.sleep(observing)
        after = used()
        share = memory("Pss", processes, "smaps_rollup")
    core, daily = (after[0] - before[0]) / observing, (after[1] - before[1]) * 86400 / observing
    return Result(
        f"Recording 8 ports, observed for {observing} s",
        f"{core:.3%} of a core, {megabytes(share)} of memory, {megabytes(daily)} written in a day",
        "",
        "",
        "under 0.1%, 15 MB and 200 MB",
        core < 0.001 and share < 15e6 and daily < 200e6,
    )


def queries(_repeats: int) -> Result:
    """In the guest. The pace changes nothing, as what a sample asks for goes by its number."""
    with adapters(2), mounted(f"history={folder()}", "watch=1s", "ttl=0", watch=True) as mount:

        def samples() -> int:
            return int((mount.path / "history/-1h..now/when").read_text().split()[-2])

        def take_60() -> None:
            while samples() < first + 60:
                time.sleep(0.2)

        first = samples()
        each = sum(queries_during(take_60)) / (samples() - first) * 6 / len(list(SYSFS.glob("*/ports/*")))
    work = "Driver queries for each port in six samples, which is a minute of recording"
    return Result(work, rounded(each), "", "", "at most 96", each <= 96)


def reading(work: str, path: str, target: float, repeats: int) -> Result:
    with recording(busy_store(MONTH), "ttl=0") as mount:
        past, live = interleave(
            5 * repeats,
            lambda: timed("cat", mount.path / "history" / path)[0],
            lambda: timed("cat", mount.path / "errors")[0],
        )
    return within(f"{work}, in that store", past, ("a cold `errors`", live), target)


def growth(repeats: int) -> Result:
    longer = size(busy_store(MONTH)) / size(busy_store(MONTH / 10))
    wider = size(busy_store(0.25, 80)) / size(busy_store(0.25))
    stores = {"3 days": (MONTH / 10, 8), "30 days": (MONTH, 8), "80 ports": (0.25, 80)}
    with ExitStack() as stack:
        mounts = [
            stack.enter_context(recording(busy_store(days, ports), ports=ports))
            for days, ports in stores.values()
        ]
        reads = [Stopwatch((mount.path / "history/-2h/status").read_bytes) for mount in mounts]
        times = dict(zip(stores, interleave(100 * repeats, *reads), strict=True))
    slowest = max(ratio(each, times["3 days"]) for each in times.values())
    return Result(
        "Ten times the days, and ten times the ports",
        f"{rounded(longer)}x and {rounded(wider)}x the space",
        "",
        f"at most {rounded(slowest)}x the time for `status` at a moment",
        "at most 10x; no slower",
        max(longer, wider) <= 10 and slowest <= 1.1,
        "That takes " + "; ".join(f"{summary(each)} with {name}" for name, each in times.items()) + ".",
    )
