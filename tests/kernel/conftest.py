"""One boot serves the whole suite, so every test leaves the guest as it found it."""

import contextlib
import os
import shutil
import threading
from pathlib import Path

import pytest

from kernel import linux, rig
from support.files import write
from support.mounting import watched
from support.processes import attempt, run
from support.waiting import wait_for

HANG_SECONDS = 600
FUSE_CONNECTIONS = Path("/sys/fs/fuse/connections")
SECOND_PROCESSOR = Path("/sys/devices/system/cpu/cpu1/online")
# In these, programs must really run at the same time. The rest are much faster on one processor.
RACES = """complete_tables controls deadlines driver_cost health hot_plug keeper short_tables sick_adapter
    slow_adapter top verdict"""
figures = {}


def is_race(test):
    return "devices" in test.fixturenames and test.path.stem.removeprefix("test_") in RACES.split()


def pytest_configure(config):
    config.addinivalue_line("markers", "since(series): needs a feature that older kernels of the lab lack")


def pytest_collection_modifyitems(config, items):
    too_new = [
        item for item in items if not all(linux.since(*mark.args) for mark in item.iter_markers("since"))
    ]
    config.hook.pytest_deselected(items=too_new)
    items[:] = [item for item in items if item not in too_new]
    # RDMA modules cannot all be unloaded again, so tests of a kernel without them go first.
    items.sort(key=lambda item: ("devices" in item.fixturenames, is_race(item)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Before any of its fixtures, so that a mount counts both processors."""
    if is_race(item) and "LAB_KERNEL" in os.environ:
        write(SECOND_PROCESSOR, "1")
        assert os.sched_getaffinity(0) == {0, 1}


def pytest_runtest_logreport(report):
    """At once, since the guest may not live to the summary."""
    if report.failed:
        print(f"\n{report.nodeid}\n{report.longreprtext}", flush=True)


def pytest_terminal_summary(terminalreporter):
    if figures:
        terminalreporter.section("figures, under emulation")
    for name, value in figures.items():
        terminalreporter.line(f"{name}: {value}")


@pytest.fixture(scope="session", autouse=True)
def guest():
    if "LAB_KERNEL" not in os.environ:
        pytest.exit("this suite changes the running kernel: start it with tests/kernel/run", 2)
    run("mount", "-t", "fusectl", "fusectl", FUSE_CONNECTIONS)


@pytest.fixture(autouse=True)
def watchdog():
    """Turns a hang into a failure. No signal frees a reader whose request a server holds."""
    hung = threading.Event()

    def free_every_reader():
        hung.set()
        for connection in FUSE_CONNECTIONS.iterdir():
            write(connection / "abort", "1")

    timer = threading.Timer(HANG_SECONDS, free_every_reader)
    timer.start()
    yield
    timer.cancel()
    assert not hung.is_set(), "the test hung"


@pytest.fixture(autouse=True)
def no_past():
    """mount(8) and systemd make mounts that record."""
    shutil.rmtree("/var/lib/rdmafs", ignore_errors=True)


@pytest.fixture
def bare_kernel():
    assert not os.path.exists("/sys/module/ib_core")
    yield
    # A server that is still exiting holds ib_core.
    unload = ["modprobe", "-r", "labhca", "ib_uverbs", "ib_core"]
    wait_for(lambda: attempt(*unload).returncode == 0, "the modules to be let go")


@pytest.fixture(scope="session")
def devices():
    """Three two-port InfiniBand adapters, and Soft-RoCE as mthca0 on ib0."""
    rig.add_devices()


@pytest.fixture
def mount(devices, mount):
    return mount


@pytest.fixture(scope="module")
def tree(devices):
    """A tree that asks the kernel on every read and at no other time, so that the two can be compared."""
    with watched("-o", "ttl=0,watch=off") as tree:
        yield tree


@pytest.fixture
def keep(devices):
    """Enters a context until the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def figure(record_testsuite_property):
    """Reports a measurement, on the terminal and in the JUnit file."""

    def report(name, value):
        figures[name] = value
        record_testsuite_property(name, value)

    return report
