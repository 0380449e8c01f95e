"""A new program, with new options, takes a mount over."""

import mmap
import os
import signal
import socket
import stat
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mounted import leftovers
from mounted.common import AS_NOBODY, PORT, columns, expect_refusal, queries
from mounted.recording import events, sampled
from support.files import outcome, read_bytes, read_text, read_to_end
from support.mounting import mounts_at
from support.processes import attempt, program, run
from support.waiting import PATIENCE, wait_for


@pytest.fixture
def door(scratch):
    return scratch / "socket"


@pytest.fixture
def reloadable(mount, door):
    """Mounts rdmafs-sim. The tree gains reload(), which takes the same arguments and must succeed."""

    def command(scenarios, options):
        return ["rdmafs-sim", *scenarios, "--", f"--socket={door}", "-o", f"timeout=1m,{options}"]

    def start(*scenarios, options="defaults", **more):
        tree = mount(command=command(scenarios, options), **more)
        tree.try_reload = lambda *scenarios, options="defaults", **how: attempt(
            *command(scenarios, options), "--reload", tree.root, **how
        )

        def reload(*scenarios, **options):
            result = tree.try_reload(*scenarios, **options)
            assert result.returncode == 0, result.stderr

        tree.reload = reload
        return tree

    return start


def test_the_new_program_and_options_serve_the_same_mount(mount, door, point):
    tree = mount("--demo", f"--socket={door}", "-o", "watch=1h")
    run("mount", "--bind", tree / PORT, point)
    kept = {name: tree.read(name) for name in ("events", "events.log", "daemon/log", "health")}
    device = os.stat(tree.root).st_dev

    run("rdmafs-sim", "--", "--demo", "--reload", f"--socket={door}", "-o", "ttl=7s,watch=1h", tree.root)
    assert tree.keeper.wait(PATIENCE) == 0
    assert os.readlink(f"/proc/{tree.stats()['pid']}/exe") == str(program("rdmafs-sim"))
    assert "ttl=7s" in tree.read("daemon/options")
    assert (os.stat(tree.root).st_dev, tree.stats()["restarts"]) == (device, 0)
    assert read_text(point / "state") == "4: ACTIVE\n"
    assert tree.read("daemon/log").startswith(kept.pop("daemon/log"))
    assert {name: tree.read(name) for name in kept} == kept
    assert "reloading as version" in tree.standard_error()
    wait_for(lambda: len(leftovers.processes()) == 2, "the old processes to end")

    run("umount", point)
    tree.kill_server()
    os.kill(tree.stats()["keeper_pid"], signal.SIGTERM)
    wait_for(lambda: not mounts_at(tree.root), "the new keeper to unmount")
    assert not door.exists()


def test_open_files_and_directories_are_read_on_from_where_they_were(reloadable):
    tree = reloadable("ids=1000", "devices=300", options="watch=off")
    table, names = read_bytes(tree / "cm"), tree.list("devices")
    with (
        open(tree / "cm", "rb", buffering=0) as half_read,
        open(tree / "cm", "rb", buffering=0) as unread,
        mmap.mmap(unread.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ) as mapped,
        os.scandir(tree / "devices") as listing,
    ):
        start, first = half_read.read(10), next(listing).name
        for _ in range(2):
            tree.reload("ids=5", options="watch=off")
        assert start + read_to_end(half_read.fileno()) == table
        assert mapped[:] == table
        assert sorted([first, *(entry.name for entry in listing)]) == names
        assert len(tree.read("cm")) < len(table)
    wait_for(lambda: tree.stats()["open_files"] == 0, "the files to be released")


def test_readers_notice_nothing(reloadable):
    tree = reloadable("ids=1000", options="ttl=0")
    readings = {name: (read_bytes, tree / name, 8192) for name in ("cm", "resources/cm_id", f"{PORT}/state")}
    readings["listing"] = (lambda: tuple(tree.list(f"{PORT}/counters")),)
    # Its text differs for each reader, so they are sent on detours.
    readings["stats"] = readings["stats again"] = (lambda: tuple(tree.stats()),)
    expected = {name: {outcome(*reading)} for name, reading in readings.items()}
    done = threading.Event()

    def read_until_done(reading):
        seen = {outcome(*reading)}
        while not done.is_set():
            seen.add(outcome(*reading))
        return seen

    with ThreadPoolExecutor(len(readings)) as pool:
        readers = {name: pool.submit(read_until_done, reading) for name, reading in readings.items()}
        try:
            for _ in range(8):
                tree.reload("ids=1000", options="ttl=0")
        finally:
            done.set()
    assert {name: reader.result() for name, reader in readers.items()} == expected


def test_what_has_been_seen_is_remembered_but_a_device_that_is_left_out_is_not_missed(reloadable, faults):
    tree = reloadable(f"faults={faults}", options="ttl=0")
    (faults / "down-mlx5_0").touch()
    found = "critical mlx5_0 link_down"
    assert found in columns(tree.table("health"), "SEVERITY DEV CHECK")
    events = tree.read("events")
    tree.reload(f"faults={faults}", options="ttl=0")
    assert found in columns(tree.table("health"), "SEVERITY DEV CHECK")
    assert tree.read("events") == events
    tree.reload(f"faults={faults}", options="ttl=0,exclude=mlx5_0")
    assert "mlx5_0" not in tree.read("health")


def test_the_history_goes_on_without_a_boot_or_a_second_copy_of_an_event(reloadable, faults, scratch):
    options = f"ttl=0,watch=100ms,history={scratch / 'store'}"
    tree = reloadable(f"faults={faults}", options=options)
    first = sampled(tree)
    (faults / "down-mlx5_0").touch()
    down = sampled(tree)
    (tree / "accept").write_text("link_down@mlx5_0/1 # known\n")
    kept = {name: tree.read(name) for name in ("accept", f"history/{first}/links", f"history/{down}/health")}
    for _ in range(3):
        tree.reload(f"faults={faults}", options=options)
        sampled(tree)
    assert {name: tree.read(name) for name in kept} == kept
    assert columns(tree.table("history/boots"), "END") == ["-"]
    assert "not_recording" not in tree.read("health")
    assert events(tree, "boot") == events(tree, "lost") == []
    assert events(tree, "state", f"history/{first}..now/events").count("mlx5_0 ACTIVE->DOWN") == 1


@pytest.mark.parametrize("end", ["shutdown", "crash"])
def test_a_boot_ends_as_the_last_program_did(reloadable, machine, end):
    options = f"watch=100ms,history={machine.store}"
    tree = reloadable(options=options)
    tree.reload(options=options)
    sampled(tree)
    stats = tree.stats()
    if end == "crash":
        os.kill(stats["keeper_pid"], signal.SIGSTOP)
        os.kill(stats["pid"], signal.SIGKILL)
    os.kill(stats["keeper_pid"], signal.SIGKILL if end == "crash" else signal.SIGTERM)
    wait_for(lambda: not leftovers.processes(), "the processes to end")
    machine.reboot()
    after = reloadable(options=options)
    sampled(after)
    assert columns(after.table("history/boots"), "END") == [end, "-"]


def test_a_reload_turns_the_history_on_and_off(reloadable, scratch):
    tree = reloadable(options="watch=100ms")
    tree.reload(options=f"watch=100ms,history={scratch / 'store'}")
    when = sampled(tree)
    tree.reload(options="history=off")
    assert outcome(tree.read, f"history/{when}/status") == "ENOENT"


@pytest.mark.parametrize(
    ("options", "status", "word"),
    [("tll=1s", 2, "ttl="), ("ro", 1, "change of ro"), ("sysfs=/", 1, "sysfs="), ("saved=/", 2, "saved")],
)
def test_a_bad_option_leaves_the_old_server_running(reloadable, options, status, word):
    tree = reloadable()
    before = tree.stats()["pid"]
    expect_refusal(tree.try_reload(options=options), status, word)
    assert tree.stats()["pid"] == before
    tree.reload()


def test_another_mount_point_or_no_daemon_is_refused_and_nothing_is_mounted(reloadable, door, point):
    reload = ["rdmafs", "--demo", "--reload", point]
    expect_refusal(attempt(*reload), 2, "--socket")
    expect_refusal(attempt(*reload, f"--socket={door}"), 1, "no rdmafs answers")
    reloadable()
    expect_refusal(attempt("rdmafs-sim", "--", "--reload", point, f"--socket={door}"), 1, "mount point")
    assert mounts_at(point) == []


def test_a_socket_in_use_or_another_file_is_left_alone_and_a_dead_one_replaced(reloadable, door, point):
    second = ["rdmafs", "--demo", f"--socket={door}", point]
    door.write_text("precious")
    expect_refusal(attempt(*second), 1, door)
    assert door.read_text() == "precious"
    door.unlink()
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(door))
    tree = reloadable()
    expect_refusal(attempt(*second), 1, door)
    assert mounts_at(point) == []
    tree.reload()


def test_a_long_reason_for_a_failed_start_comes_whole(point):
    expect_refusal(attempt("rdmafs", "--demo", f"--socket=/{'long/' * 200}", point), 1, "give at most")
    assert mounts_at(point) == []


def test_only_the_owner_can_reload(reloadable, door):
    tree = reloadable()
    assert stat.S_IMODE(door.stat().st_mode) == 0o600
    door.chmod(0o666)
    expect_refusal(tree.try_reload(**AS_NOBODY), 1, "uid 0")
    wait_for(lambda: "uid 65534" in tree.read("daemon/log"), "the refusal")
    assert tree.stats()["keeper_pid"] == tree.keeper.pid


def test_a_successor_that_dies_half_way_costs_readers_nothing(reloadable, door):
    tree = reloadable()
    table, server = read_bytes(tree / "cm"), tree.stats()["pid"]
    with open(tree / "cm", "rb", buffering=0) as half_read:
        start = half_read.read(10)
        with socket.socket(socket.AF_UNIX) as successor:
            successor.connect(str(door))
            (size,) = struct.unpack("Q", successor.recv(8, socket.MSG_WAITALL))
            successor.recv(size, socket.MSG_WAITALL)
            successor.sendall(bytes(8))
            assert successor.recv(1), "the legacy begins to come"
        assert start + read_to_end(half_read.fileno()) == table
    assert tree.stats()["pid"] != server
    assert tree.stats()["keeper_pid"] == tree.keeper.pid
    tree.reload()


def test_a_reader_that_waits_long_for_a_device_is_not_cut_off(reloadable, faults):
    tree = reloadable(f"faults={faults}", options="ttl=0,watch=off")
    counter = f"{PORT}/hw_counters/out_of_buffer"
    assert tree.value(counter) == "0"
    asked = queries(tree)
    (faults / "stall-mthca0").touch()
    with ThreadPoolExecutor() as pool:
        try:
            reader = pool.submit(tree.value, counter)
            wait_for(lambda: queries(tree) > asked, "the server to take the request")
            expect_refusal(tree.try_reload(), 1, "slow device")
        finally:
            (faults / "stall-mthca0").unlink()
        assert reader.result(PATIENCE) == "0"
    tree.reload()
