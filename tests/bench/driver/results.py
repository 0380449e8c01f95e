"""Figures, targets and the table that shows them."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Samples = Sequence[float]


@dataclass(frozen=True)
class Result:
    """One line of the table."""

    work: str
    ours: str
    baseline: str
    ratio: str
    target: str
    holds: bool
    note: str = ""


def seconds(value: float) -> str:
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{rounded(value * scale)} {unit}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.1f} MB"


def rounded(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def summary(samples: Samples, show: Callable[[float], str] = seconds) -> str:
    """The median, the range and the number of samples."""
    low, high = show(min(samples)), show(max(samples))
    spread = "" if low == high else f"{low} to {high}, "
    return f"{show(statistics.median(samples))} ({spread}n={len(samples)})"


def ratio(above: Samples, below: Samples) -> float:
    return statistics.median(above) / statistics.median(below)


def faster(work: str, ours: Samples, baseline: tuple[str, Samples], target: float, note: str = "") -> Result:
    name, theirs = baseline
    times = ratio(theirs, ours)
    return Result(
        work,
        summary(ours),
        f"{name}: {summary(theirs)}",
        f"{rounded(times)}x faster",
        f"{target:g}x faster",
        times >= target,
        note,
    )


def within(work: str, ours: Samples, baseline: tuple[str, Samples], target: float, note: str = "") -> Result:
    name, theirs = baseline
    times = ratio(ours, theirs)
    return Result(
        work,
        summary(ours),
        f"{name}: {summary(theirs)}",
        f"{rounded(times)}x the time",
        f"at most {target:g}x",
        times <= target,
        note,
    )


HEADER = "| Row | Work | rdmafs | Baseline | Ratio | Target | Holds |\n|---|---|---|---|---|---|---|"


def table_line(row: str, result: Result) -> str:
    verdict = "yes" if result.holds else "**no**"
    cells = (f"`{row}`", result.work, result.ours, result.baseline, result.ratio, result.target, verdict)
    return f"| {' | '.join(cells)} |"
