"""Rows about CM ids and QPs, measured in the guest on Soft-RoCE."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from tempfile import NamedTemporaryFile

from . import answers
from .harness import Timer, background, interleave, mounted, pinned, require, run
from .results import Result, count, faster, ratio, rounded, seconds, summary, within

SHOW_IDS = ("rdma", "res", "show", "cm_id")
SHOW_IDS_LABEL = "`rdma res show cm_id`"


@contextmanager
def soft_roce(number: int = 1) -> Iterator[str]:
    """A new device, whose id space is unused. Gives its address."""
    run("soft-roce", f"rxe{number}", f"ib{number}", number)
    try:
        yield f"192.0.2.{number}"
    finally:
        run("rdma", "link", "delete", f"rxe{number}")
        run("ip", "link", "delete", f"ib{number}")


@contextmanager
def cm_ids(live: int, made: int | None = None, device: int = 1) -> Iterator[str]:
    with soft_roce(device) as address, background("bench-hold-ids", address, live, made or live):
        yield address


def first_read(cat: Timer) -> str:
    """Warms a side up. What that took is shown, but is not a sample."""
    return f"The mount's first read took {seconds(cat())}."


def cold_cm(ids: int, target: int, repeats: int) -> Result:
    with cm_ids(ids), mounted("ttl=0") as mount:
        cat, rdma = Timer("cat", mount.path / "cm"), Timer(*SHOW_IDS)
        note = first_read(cat)
        if ids > 10_000:
            ours = [cat() for _ in range(repeats // 2)]
            theirs = [rdma()]
            ours += [cat() for _ in range(repeats - len(ours))]
            note += " The baseline is so slow that it runs once, between the samples of rdmafs."
        else:
            ours, theirs = interleave(repeats, cat, rdma)
    answers.same(answers.ids_in_cm(cat.output), answers.ids_in_rdma(rdma.output), ids)
    return faster(f"Cold `cat cm`, {ids:,} ids", ours, (SHOW_IDS_LABEL, theirs), target, note)


def growth(repeats: int) -> Result:
    with (
        cm_ids(40_000, device=1),
        cm_ids(4_000, device=2),
        mounted("ttl=0", "include=rxe1") as large,
        mounted("ttl=0", "include=rxe2") as small,
    ):
        many, few = Timer("cat", large.path / "cm"), Timer("cat", small.path / "cm")
        interleave(2, many, few)
        ours, theirs = interleave(2 * repeats, many, few)
    for cat, ids in ((many, 40_000), (few, 4_000)):
        rows = answers.ids_in_cm(cat.output)
        require(len(rows) == len(set(rows)) == ids, f"cm has {len(rows)} rows for {ids} ids")
    return within("Growth of cold `cat cm` to 40,000 ids", ours, ("4,000 ids", theirs), 15)


def scattered(repeats: int) -> Result:
    with cm_ids(10_000, made=200_000), mounted("ttl=0") as mount:
        cat, bare = Timer("cat", mount.path / "cm"), Timer("bench-bare-dump")
        note = first_read(cat)
        bare()
        ours, theirs = interleave(repeats, cat, bare)
    rows = answers.ids_in_cm(cat.output)
    require(len(rows) == len(set(rows)) == int(bare.output) == 10_000, "the numbers of rows differ")
    work = "Cold `cat cm`, 10,000 ids scattered over 200,000"
    return within(work, ours, ("a bare dump that only counts rows", theirs), 2, note)


def cached_cm(repeats: int) -> Result:
    with cm_ids(10_000), mounted("ttl=600s") as mount, NamedTemporaryFile(dir="/run") as copy:
        cat, rdma = Timer("cat", mount.path / "cm"), Timer(*SHOW_IDS)
        cat()
        copy.write(cat.output)
        copy.flush()
        from_memory, of_nothing = Timer("cat", copy.name), Timer("cat", "/dev/null")
        ours, theirs, floor, start = interleave(repeats, cat, rdma, from_memory, of_nothing)
        before = mount.stat("fuse_requests")
        one_look = mount.stat("fuse_requests") - before
        cat()
        requests = mount.stat("fuse_requests") - before - 2 * one_look
    answers.same(answers.ids_in_cm(cat.output), answers.ids_in_rdma(rdma.output), 10_000)
    note = (
        f"The floor, `cat` of the same bytes from a tmpfs, is {summary(floor, seconds)}, of which "
        f"starting `cat` is {summary(start, seconds)}. rdmafs adds {requests} FUSE requests."
    )
    return faster("`cat cm` within the TTL, 10,000 ids", ours, (SHOW_IDS_LABEL, theirs), 100, note)


@contextmanager
def queue_pairs(number: int) -> Iterator[None]:
    with soft_roce():
        holder = int(run("rdma-load", "qps", number))
        try:
            yield
        finally:
            run("kill", holder)


def cold_qp(repeats: int) -> Result:
    with queue_pairs(10_000), mounted("ttl=0") as mount:
        cat, rdma = Timer("cat", mount.path / "resources/qp"), Timer("rdma", "res", "show", "qp")
        note = first_read(cat)
        ours, theirs = interleave(repeats, cat, rdma)
    answers.same(answers.qps_in_table(cat.output), answers.qps_in_rdma(rdma.output), 10_000)
    return faster("Cold `cat resources/qp`, 10,000 QPs", ours, ("`rdma res show qp`", theirs), 5, note)


def cm_readers(repeats: int) -> Result:
    tables = set()

    def requests(readers: int) -> int:
        with mounted() as mount:
            before = mount.stat("netlink_requests")
            tables.add(run("bench-read-together", readers, mount.path / "cm"))
            return mount.stat("netlink_requests") - before

    with cm_ids(10_000):
        many, one = interleave(repeats, partial(requests, 64), partial(requests, 1))
    require(len(tables) == 1 and len(answers.ids_in_cm(tables.pop())) == 10_000, "the tables differ")
    return Result(
        "Netlink requests for 64 readers of `cm` at once, 10,000 ids",
        summary(many, count),
        f"one reader: {summary(one, count)}",
        f"{rounded(ratio(many, one))}x as many",
        "the same",
        ratio(many, one) <= 1,
    )


def creation_times(address: str, reader: Callable[[], object]) -> list[float]:
    """The mean, 99th percentile and longest time to make an id, over a whole number of reads."""
    with background("taskset", "-c", 1, "bench-create-ids", address) as creator:
        end = time.monotonic() + 2
        while time.monotonic() < end:
            reader()
        return [float(figure) for figure in creator.communicate()[0].split()]


def creation(repeats: int) -> Result:
    """The creator has a CPU to itself, so that it is slowed by the kernel's locks, not by the scheduler."""
    with cm_ids(10_000) as address, pinned(), mounted("ttl=0") as mount:
        cat, rdma = partial(run, "cat", mount.path / "cm"), partial(run, *SHOW_IDS)
        answers.same(answers.ids_in_cm(cat()), answers.ids_in_rdma(rdma()), 10_000)
        sides = (partial(creation_times, address, side) for side in (cat, rdma, partial(time.sleep, 1)))
        ours, theirs, alone = (list(zip(*side, strict=True)) for side in interleave(repeats, *sides))
    tails = (
        f"{name} {seconds(median(side[1]))} and {seconds(median(side[2]))}"
        for name, side in (("beside rdmafs", ours), ("beside `rdma`", theirs), ("alone", alone))
    )
    return within(
        "Mean time to create an id beside cold `cat cm` in a loop, 10,000 ids",
        ours[0],
        (f"beside {SHOW_IDS_LABEL} in a loop", theirs[0]),
        1,
        f"Alone the mean is {summary(alone[0])}: rdmafs makes it {rounded(ratio(ours[0], alone[0]))}x, "
        f"`rdma` {rounded(ratio(theirs[0], alone[0]))}x. 99th percentile and longest: {'; '.join(tails)}.",
    )
