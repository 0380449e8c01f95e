"""The suite's private world, its mounts, and the checks that follow every test."""

import contextlib
import ctypes
import os
import re
import shutil
import stat
import tempfile
import time
import uuid
from pathlib import Path

import pytest

pytest.register_assert_rewrite("mounted")

from mounted import (  # noqa: E402 (after the line above, so that it takes effect)
    hosts,
    leftovers,
    nodes,
    recording,
    reported_nodes,
)
from support.processes import attempt, program, run  # noqa: E402

CLONE_NEWNS = 0x20000
# No test but those of deadlines may depend on the speed of the machine.
PATIENT = "timeout=1m"
# A symbolizer would be started at every exit, to match the suppressed leak. See with_names().
# ThreadSanitizer would also sleep for a second at every exit.
SANITIZER_OPTIONS = "print_stacktrace=1:symbolize=0:atexit_sleep_ms=0"


def pytest_addoption(parser):
    parser.addoption("--captures", type=Path, default=Path(__file__).parents[1] / "captures")


@pytest.fixture(scope="session", autouse=True)
def world():
    """A mount namespace that has the programs where every user can run them, and the usual /dev/fuse."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        pytest.exit("the mounted suite needs root with CAP_SYS_ADMIN; use tests/mounted/run", 2)
    run("mount", "--make-rprivate", "/")
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="rdmafs-suite-") as name:
        root = Path(name)
        run("mount", "-t", "tmpfs", "-o", "mode=755", "suite", root)
        (root / "bin").mkdir()
        for each in (
            "rdmafs",
            "rdmafs-run",
            "rdmafs-save",
            "rdmafs-sim",
            "rdmafs-top",
            "rdmafs-compare",
            "mount.rdmafs",
        ):
            shutil.copy(program(each), root / "bin", follow_symlinks=each != "mount.rdmafs")
        os.environ.update(RDMAFS_BIN=f"{root}/bin", LC_ALL="C.UTF-8")
        # It is about noon, so that the demo's incident at 02:10 is always well over.
        os.environ["TZ"] = f"UTC{time.gmtime().tm_hour - 12:+}"
        time.tzset()
        os.environ["PATH"] = f"{root}/bin:/usr/sbin:/usr/bin:/sbin:/bin"

        os.mknod(root / "fuse", stat.S_IFCHR, os.stat("/dev/fuse").st_rdev)
        (root / "fuse").chmod(0o666)
        run("mount", "--bind", root / "fuse", "/dev/fuse")

        (root / "reports").mkdir()
        (root / "reports").chmod(0o1777)
        for sanitizer in ("ASAN", "UBSAN", "TSAN"):
            os.environ[f"{sanitizer}_OPTIONS"] = f"log_path={root}/reports/report:{SANITIZER_OPTIONS}"
        # The defaults cost a third more time in these short processes. The unit tests keep them.
        os.environ["ASAN_OPTIONS"] += (
            ":quarantine_size_mb=16:detect_stack_use_after_return=0:malloc_context_size=8"
        )
        # It takes all threads to share one table of descriptors, and cannot see libstdc++ count the owners of
        # an exception. So it watches our own accesses, and not those of the C library's functions.
        os.environ["TSAN_OPTIONS"] += ":ignore_interceptors_accesses=1"
        # libfuse frees its copy of the mount point only when it unmounts, which the keeper does instead.
        (root / "leaks").write_text("leak:libfuse3.so\n")
        os.environ["LSAN_OPTIONS"] = f"suppressions={root}/leaks:print_suppressions=0"
        yield root
        run("umount", "--lazy", "/dev/fuse", root)


def with_names(report):
    """A sanitizer's report, with the function of each frame in one of our programs."""
    frame = r"\((?:\S*/)?(rdmafs[\w-]*)\+(0x\w+)\).*"
    return re.sub(
        frame,
        lambda at: attempt("addr2line", "-Cfe", program(at[1]), at[2]).stdout.split("\n")[0][:200],
        report,
    )


@pytest.fixture(autouse=True)
def aftermath(world, scratch):
    """Fails a test that leaves a process, a mount or a sanitizer's report, whichever process made it.

    It comes before the removal of `scratch`, which a mount left there would spoil.
    """
    os.environ[leftovers.MARK] = uuid.uuid4().hex
    before = leftovers.mounts()
    yield
    try:
        leftovers.expect_none(before)
    finally:
        leftovers.remove(before)
        reports = {path: path.read_text(errors="replace") for path in (world / "reports").iterdir()}
        for path in reports:
            path.unlink()
        if reports:
            pytest.fail(with_names("\n".join(reports.values())), pytrace=False)


@pytest.fixture
def point(scratch):
    """An empty directory to mount on."""
    (scratch / "mnt").mkdir()
    return scratch / "mnt"


@pytest.fixture
def demo(mount):
    return lambda options="defaults": mount("--demo", "-o", f"{PATIENT},{options}")


@pytest.fixture
def tree(demo):
    return demo()


@pytest.fixture
def sim(mount):
    """Mounts the demo host as tailored by rdmafs-sim's scenarios."""
    return lambda *scenarios, options="defaults": mount(
        "-o", f"{PATIENT},{options}", command=["rdmafs-sim", *scenarios, "--"]
    )


@pytest.fixture
def saved(mount):
    """Mounts evidence. Nothing is cached by default, so that a test can change the files under it."""
    return lambda directory, options="ttl=0": mount(f"--saved={directory}", "-o", f"{PATIENT},{options}")


@pytest.fixture
def bundle(scratch):
    """Where a test saves its copy of /sys/class/infiniband."""
    return scratch / "bundle"


@pytest.fixture
def faults(scratch):
    """The directory for rdmafs-sim's faults=."""
    (scratch / "faults").mkdir()
    return scratch / "faults"


@pytest.fixture
def host(bundle):
    """An empty saved host, to be given devices and then mounted as `saved(host.root)`."""
    return hosts.Host(bundle)


@pytest.fixture
def node(world):
    """The same, to be built from slots, switches, GPUs and adapters. Its many files are kept in memory."""
    with tempfile.TemporaryDirectory(dir=world) as name:
        yield nodes.Node(Path(name, "node"))


@pytest.fixture
def rails(node):
    return reported_nodes.infiniband_rails(node, 4)


@pytest.fixture
def machine(node, world):
    """That node, recorded as a host is. The store is in memory, where no busy disk holds it up."""
    with tempfile.TemporaryDirectory(dir=world) as folder, contextlib.ExitStack() as cleanup:
        yield recording.Machine(node, Path(folder), cleanup)
