"""Everyday programs get the exact contents of values and of a large table."""

import os
import shutil

import pytest

from mounted.common import PORT
from support.files import outcome, read_text
from support.processes import run

# Each prints the file $1 whole. $2 is an empty directory.
COPIERS = [
    'cat "$1"',
    'cat "$1" >"$2/copy" && cat "$2/copy"',
    'cat <"$1"',
    'busybox cat "$1"',
    'head -n 1 "$1" && tail -n +2 "$1"',
    'tail -n 1000000 "$1"',
    'tail -c 100000000 "$1"',
    'cp "$1" "$2/copy" && cat "$2/copy"',
    'rsync "$1" "$2/copy" && cat "$2/copy"',
    'grep "" "$1"',
    'awk "{ print }" "$1"',
    'tac "$1" | tac',
    'dd status=none bs=4093 if="$1"',
    "python3 -c 'import sys; print(end=open(sys.argv[1]).read())' \"$1\"",
]


@pytest.fixture(params=[f"{PORT}/state", f"{PORT}/rate", "cm"], ids=["netlink value", "sysfs value", "table"])
def name(request):
    return request.param


@pytest.fixture
def fresh(sim, name):
    """Mounts anew, so that the program is the first to see the file. Returns its path."""
    return lambda: sim("ids=3000") / name


@pytest.fixture
def expected(fresh):
    return read_text(fresh())


def test_programs_that_copy(fresh, expected, scratch):
    for script in COPIERS:
        (scratch / "copy").unlink(missing_ok=True)
        path = fresh()
        first, again = (run("sh", "-c", script, "sh", path, scratch) for _ in range(2))
        assert first == again == expected, script


def test_programs_that_count_or_seek(fresh, expected):
    assert int(run("wc", "-c", fresh()).split()[0]) == len(expected)
    assert int(run("wc", "-l", fresh()).split()[0]) == expected.count("\n")
    assert run("tail", "-n", "1", fresh()) == expected.splitlines(keepends=True)[-1]
    assert run("tail", "-c", "5", fresh()) == expected[-5:]


def test_tar(fresh, expected, scratch):
    path = fresh()
    run("tar", "-C", path.parent, "-cf", scratch / "saved.tar", path.name)
    assert run("tar", "-xOf", scratch / "saved.tar") == expected


def test_python_copies_and_sendfile_never_cuts_short(fresh, expected, scratch):
    assert read_text(shutil.copyfile(fresh(), scratch / "copy")) == expected
    with open(fresh(), "rb") as source, open(scratch / "sent", "wb") as target:
        assert outcome(os.sendfile, target.fileno(), source.fileno(), 0, 1 << 24) in ("EINVAL", len(expected))


def test_one_byte_reads_and_reading_again_from_offset_0(fresh, expected):
    with open(fresh(), "rb", buffering=0) as file:
        for _ in range(2):
            start = b"".join(file.read(1) for _ in range(5000))
            assert (start + file.read()).decode() == expected
            file.seek(0)
