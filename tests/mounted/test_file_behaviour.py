"""Sizes, seeks and mappings are those of an ordinary file, whoever else has the file open."""

import contextlib
import mmap
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted import bundles
from mounted.common import PORT
from support.files import outcome, read_to_end
from support.processes import run
from support.waiting import wait_for

COUNTER = "hca/ports/1/counters/symbol_error"
VALUE = f"devices/{COUNTER}"
SAVING = threading.Lock()
# In a process of its own, which a SIGBUS can kill. It maps $1 once more after each change to the file $2.
MAPPER = """
import mmap, os, pathlib, sys
def mapped():
    return mmap.mmap(os.open(sys.argv[1], os.O_RDONLY), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)
mappings = [mapped()]
for text in sys.argv[3:]:
    mappings[-1][0]
    pathlib.Path(sys.argv[2]).write_text(text)
    mappings.append(mapped())
sys.stdout.buffer.write(b"".join(mappings))
"""


@pytest.fixture
def changing(saved, bundle):
    return saved(bundles.save(bundle, bundles.device("hca") | {COUNTER: 1}))


@pytest.fixture
def hold():
    """Opens a file until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda path: stack.enter_context(open(path, "rb", buffering=0)).fileno()


@pytest.fixture
def openings(changing, bundle, hold):
    """Three descriptors of one table, whose snapshots differ in length."""

    def open_with(count):
        bundles.save(bundle, {COUNTER: count})
        return hold(changing / "counters")

    return [open_with(count) for count in (1, 123456789, 1234567)]


def set_count(bundle, count):
    with SAVING:
        bundles.save(bundle, {COUNTER: count})


def in_another_thread(action, *arguments):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(action, *arguments).result()


def test_every_opening_of_a_table_has_its_own_size_in_every_thread(openings):
    sizes = [in_another_thread(os.fstat, each).st_size for each in openings]
    assert len(set(sizes)) == 3
    assert [os.fstat(each).st_size for each in openings] == sizes
    assert [len(read_to_end(each)) for each in openings] == sizes
    assert [in_another_thread(os.lseek, each, 0, os.SEEK_END) for each in openings] == sizes


def test_all_openings_are_the_same_file(changing, openings):
    assert {os.fstat(each).st_ino for each in openings} == {(changing / "counters").stat().st_ino}


def test_all_openings_survive_a_restart(changing, openings):
    changing.kill_server()
    assert {os.pread(each, 4096, 0).decode() for each in openings} == {changing.read("counters")}


def test_closing_every_opening_leaves_nothing_open(changing, bundle):
    with open(changing / "counters"):
        set_count(bundle, 123456789)
        assert "123456789" in changing.read("counters")
    wait_for(lambda: changing.stats()["open_files"] <= 1, "the files to be released")


def test_a_file_that_is_opened_without_a_lookup_is_still_fresh(changing, bundle, hold):
    first = hold(changing / "counters")
    set_count(bundle, 123456789)
    second = hold(f"/proc/self/fd/{first}")
    assert b"123456789" in read_to_end(second)
    for each in (first, second):
        assert os.lseek(each, 0, os.SEEK_END) == len(os.pread(each, 4096, 1)) + 1


def test_the_size_of_an_open_value_follows_its_snapshot(changing, bundle, hold):
    value = hold(changing / VALUE)
    assert os.fstat(value).st_size == len(os.pread(value, 64, 0)) == 2
    set_count(bundle, 1000)
    assert os.pread(value, 64, 0) == b"1000\n"
    assert in_another_thread(os.fstat, value).st_size == os.lseek(value, 0, os.SEEK_END) == 5


def test_tail_prints_the_last_row_while_others_read_tables_of_other_lengths(changing, bundle):
    def last_row(turn):
        if turn % 8 == 0:
            set_count(bundle, 10 ** (turn % 13))
        return run("tail", "-n", "1", changing / "counters")

    with ThreadPoolExecutor(8) as readers:
        rows = set(readers.map(last_row, range(400)))
    assert rows <= {f"hca 1    symbol_error {10**digits}\n" for digits in range(13)}


@pytest.mark.parametrize("name", [f"{PORT}/state", f"{PORT}/rate", "cm"])
def test_a_private_mapping_has_the_text_and_a_shared_one_is_refused(sim, name, hold):
    tree = sim("ids=3000")
    assert run("python3", "-c", MAPPER, tree / name) == tree.read(name)
    assert outcome(mmap.mmap, hold(tree / name), 1, mmap.MAP_SHARED, mmap.PROT_READ) == "ENODEV"


@pytest.mark.parametrize("name", [VALUE, "counters"])
def test_a_mapping_keeps_its_snapshot(changing, bundle, name):
    text = run("python3", "-c", MAPPER, changing / name, bundle / COUNTER, "123456789\n", "99\n")
    counts = [line.split()[-1] for line in text.splitlines() if not line.startswith("DEV")]
    assert counts == ["1", "123456789", "99"]


def test_sendfile_never_tears_a_value(changing, bundle):
    def copy(turn):
        if turn % 4 == 0:
            set_count(bundle, 99 if turn % 8 else 100000)
        with (
            open(changing / VALUE, "rb", buffering=0) as source,
            open(os.memfd_create("copy"), "w+b") as sink,
        ):
            os.fstat(source.fileno())
            while (sent := outcome(os.sendfile, sink.fileno(), source.fileno(), None, 4096)) not in (
                0,
                "EINVAL",
            ):
                assert isinstance(sent, int)
            return os.pread(sink.fileno(), 8192, 0) + (source.read() if sent else b"")

    with ThreadPoolExecutor(4) as readers:
        assert set(readers.map(copy, range(2000))) <= {b"1\n", b"99\n", b"100000\n"}
