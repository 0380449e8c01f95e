"""mount-helpers/quickstart, in a checkout whose build takes no time: see the `quickstart` fixture."""

import os
import shlex
from pathlib import Path

import pytest

from support.mounting import mounts_at, unmount
from support.processes import attempt, run


@pytest.fixture
def point(tmp_path):
    path = tmp_path / "new" / "mount point"
    yield path
    for _ in mounts_at(path):
        unmount(path, lazy=True)


def test_it_mounts_shows_cm_and_says_how_to_unmount(quickstart, point):
    output = run(quickstart, f"{point}/")
    assert mounts_at(point) == ["fuse.rdmafs"]
    assert "\nTP DEV " in output
    has_rdma = any(Path("/sys/class/infiniband").glob("*"))
    assert ("Mounting the demo" in output) == (not has_rdma)
    run(*shlex.split(output.partition("Tools:")[2].splitlines()[0], comments=True))
    run(*shlex.split(output.partition("Unmount:")[2]))
    assert mounts_at(point) == []


def test_a_second_run_keeps_the_mount(quickstart, point, tmp_path):
    run(quickstart, point)
    output = run(quickstart, os.path.relpath(point, tmp_path), cwd=tmp_path)
    assert "already mounted" in output
    assert "\nTP DEV " in output
    assert mounts_at(point) == ["fuse.rdmafs"]


def test_a_file_is_no_mount_point(quickstart):
    result = attempt(quickstart, quickstart)
    assert result.returncode == 1
    assert "is not a directory" in result.stderr


def test_a_failed_build_is_shown_and_mounts_nothing(quickstart, point):
    (quickstart.parents[1] / "CMakeLists.txt").write_text('message(FATAL_ERROR "no compiler today")\n')
    result = attempt(quickstart, point)
    assert result.returncode == 1
    assert "no compiler today" in result.stderr
    assert not point.exists()


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["--demo"], 2), (["a", "b"], 2)])
def test_usage(quickstart, arguments, status):
    result = attempt(quickstart, *arguments)
    assert result.returncode == status
    assert "quickstart [MOUNTPOINT]" in result.stdout + result.stderr
