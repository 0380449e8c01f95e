"""Whatever happens to the store, the mount works, and as little as possible is lost."""

import contextlib
import os
import random
import shutil
import signal
import sqlite3
import stat
import time

import pytest

from mounted import reported_nodes as reported
from mounted.common import columns
from mounted.nodes import findings, notes
from mounted.recording import DOWN_AND_UP, sampled, seconds
from support import captures
from support.documents import REPOSITORY
from support.files import outcome
from support.processes import run
from support.waiting import wait_for

DOWN, UP = DOWN_AND_UP


@pytest.fixture(autouse=True)
def rails(node):
    return reported.infiniband_rails(node, 2)


@pytest.fixture
def small_disk(machine):
    machine.store.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "store", machine.store)
    machine.cleanup.callback(run, "umount", "--lazy", machine.store)


def trouble(tree):
    return wait_for(lambda: notes(tree, "not_recording", "FOUND"), "the note")


def test_the_store_is_roots_alone(machine):
    sampled(machine.mount())
    modes = {
        path.name.partition(".")[2]: stat.S_IMODE(path.stat().st_mode) for path in machine.store.iterdir()
    }
    assert set(modes.values()) == {0o600}
    assert stat.S_IMODE(machine.store.stat().st_mode) == 0o700


def test_200_kills_at_random_moments_lose_nothing_that_was_recorded(machine, rails):
    choose = random.Random(0)
    recorded = {}
    for _ in range(4):  # a keeper gives up on a server that dies 70 times in a row
        with machine.mounted("watch=10ms") as tree:
            for kill in range(50):
                rails[0].set_port({"counters/port_rcv_data": choose.getrandbits(40)})
                if kill % 10 == 0:
                    when = sampled(tree)
                    recorded[when] = tree.read(f"history/{when}/counters")
                time.sleep(choose.uniform(0, 0.02))
                tree.kill_server()
    tree = machine.mount()
    assert {when: tree.read(f"history/{when}/counters") for when in recorded} == recorded
    times = columns(tree.table("history/-1h..now/timeline"), "TIME")
    assert times == sorted(times)
    assert (tree.value("status"), notes(tree, "not_recording")) == ("ok", [])
    assert list(machine.store.glob("*damaged*")) == []


def test_a_boot_that_was_cut_off_ends_in_a_crash(machine, rails):
    with machine.cut_off() as tree:
        rails[0].set_port(DOWN)
        sampled(tree)
    machine.reboot()
    tree = machine.mount()
    assert columns(tree.table("history/boots"), "END") == ["crash", "-"]
    assert tree.value("history/-1m..now/status") == "critical"


def cut_short(file):
    os.truncate(file, file.stat().st_size // 2)


def overwrite(offset):
    def damage(file):
        with open(file, "r+b") as opened:
            opened.seek(offset)
            opened.write(random.Random(0).randbytes(1024))

    return damage


@pytest.mark.parametrize("damage", [cut_short, overwrite(0), overwrite(2048), overwrite(3072)])
def test_a_damaged_store_is_set_aside(machine, damage):
    with machine.mounted() as tree:
        sampled(tree)
    damage(machine.database())
    damaged = machine.database().read_bytes()
    tree = machine.mount()
    assert (trouble(tree), tree.value("status")) == (["damaged"], "ok")
    (aside,) = machine.store.glob("*.damaged-*Z")
    assert aside.read_bytes() == damaged
    assert aside.name in tree.read("daemon/log")
    sampled(tree)


def test_a_store_from_a_newer_release_is_left_untouched(machine):
    with machine.mounted() as tree:
        sampled(tree)
    with contextlib.closing(sqlite3.connect(machine.database())) as database:
        database.execute("PRAGMA user_version = 2")
    before = machine.database().read_bytes()
    with machine.mounted() as tree:
        assert (trouble(tree), tree.value("status")) == (["newer_format"], "ok")
        assert outcome(tree.read, "history/boots") == "ENOTSUP"
    assert machine.database().read_bytes() == before


def test_a_full_disk_is_a_note_until_there_is_room(machine, small_disk, rails):
    tree = machine.mount()
    when = sampled(tree)
    with open(machine.store / "filler", "wb", buffering=0) as filler:
        wait_for(lambda: outcome(filler.write, bytes(1 << 20)) == "ENOSPC", "the disk to fill")
    assert trouble(tree) == ["ENOSPC"]
    rails[0].set_port(DOWN)
    assert (tree.value("status"), tree.value(f"history/{when}/status")) == ("critical", "ok")
    (machine.store / "filler").unlink()
    wait_for(lambda: not notes(tree, "not_recording"), "the note to clear")
    assert "link_down" in tree.read(f"history/{sampled(tree)}/events")


def test_a_read_only_store_is_still_remembered_and_read(machine, small_disk, rails):
    with machine.mounted() as tree:
        when = sampled(tree)
    run("mount", "-o", "remount,ro", machine.store)
    rails[1].leave_the_bus()
    tree = machine.mount()
    assert trouble(tree) == ["EROFS"]
    assert "device_missing" in findings(tree, "CHECK")
    assert tree.value(f"history/{when}/status") == "ok"


def test_a_stalled_store_holds_up_no_read(machine, demo, rails):
    disk = demo()
    server = disk.stats()["pid"]
    with contextlib.ExitStack() as stalling:
        for process in (disk.keeper.pid, server):
            os.kill(process, signal.SIGSTOP)
            stalling.callback(os.kill, process, signal.SIGCONT)
        tree = machine.mount(f"history={disk.root}/store")
        rails[0].set_port(DOWN)
        assert tree.value("status") == "critical"
        assert trouble(tree) == ["stalled"]


def test_a_second_mount_reads_and_then_takes_over(machine, rails):
    with machine.mounted() as first:
        second = machine.mount()
        rails[0].set_port(DOWN)
        first.write("accept", "link_down")
        when = sampled(first)
        assert second.read(f"history/{when}/health") == first.read(f"history/{when}/health")
    sampled(second)
    assert second.value("status") == "ok"
    times = columns(second.table(f"history/-1m..{when}/events"), "EVENT DETAIL")
    assert times.count("state ACTIVE->DOWN") == 1


def test_what_the_first_mount_dropped_does_not_come_back_with_the_second(machine, rails):
    with machine.mounted() as first:
        rails[0].set_port(DOWN)
        first.write("accept", "link_down")
        sampled(first)
        second = machine.mount()
        assert second.value("status") == "ok"
        first.write("accept", "drop link_down")
    sampled(second)
    assert second.value("status") == "critical"


def test_a_store_that_is_deleted_is_begun_again(machine):
    tree = machine.mount()
    shutil.rmtree(machine.store)
    wait_for(lambda: tree.read("history/now/status"), "a new store")
    assert "was deleted" in tree.read("daemon/log")


def test_a_damaged_record_is_an_error_and_a_note(machine):
    for _ in range(2):
        with machine.mounted() as tree:
            sampled(tree)
    with contextlib.closing(sqlite3.connect(machine.database())) as database, database:
        database.execute("UPDATE records SET data = zeroblob(length(data)) WHERE kind = 2")
    tree = machine.mount()
    assert outcome(tree.read, "history/-1h..now/errors") == "EBADMSG"
    assert (trouble(tree), tree.value(f"history/{sampled(tree)}/status")) == (["damaged"], "ok")


def test_the_oldest_goes_when_its_time_is_up(machine):
    tree = machine.mount("watch=50ms,keep=1s")
    first = sampled(tree)
    wait_for(
        lambda: seconds(tree.table("history/-1h..now/when")[0]["FROM"]) > seconds(first), "the oldest to go"
    )
    assert outcome(tree.read, f"history/{first}/status") == "ENOENT"


def test_keep_size_is_never_exceeded_and_the_oldest_goes_for_it(machine, rails):
    def is_first_gone():
        for rail in rails:
            rail.set_port({f"hw_counters/noise_{n}": choose.getrandbits(60) for n in range(200)})
        sizes.append(sum(file.stat().st_size for file in machine.store.iterdir()))
        return outcome(tree.read, f"history/{first}/when") == "ENOENT"

    choose, sizes = random.Random(0), []
    for rail in rails:
        rail.set_port({f"hw_counters/noise_{n}": 0 for n in range(200)})
    tree = machine.mount("watch=10ms,keep_size=1M")
    first = sampled(tree)
    wait_for(is_first_gone, "the oldest to go", patience=300)
    assert 400_000 < max(sizes) <= 1_000_000
    assert (tree.value(f"history/{sampled(tree)}/status"), notes(tree, "not_recording")) == ("ok", [])


def test_the_store_of_format_1_opens_whole(machine, sim):
    """Neither it nor the tables beside it are ever changed."""
    kept = REPOSITORY / "tests/stores"
    with machine.mounted("watch=off"):
        pass
    database = machine.database()
    for file in machine.store.iterdir():
        file.unlink()
    shutil.copy(kept / "format-1.db", database)
    tree = sim(options=f"history={machine.store},keep=3650d")
    expected = captures.stored(kept / "format-1-tables.tar.gz", "history")
    tables = {path: text.decode() for path, text in expected.items() if isinstance(text, bytes)}
    assert len(tables) > 30
    for path, text in tables.items():
        rows = [line.split() for line in text.splitlines()]
        shown = [line.split() for line in tree.read(f"history/{path}").splitlines()]
        assert [row[: len(rows[0])] for row in shown[: len(rows)]] == rows, path
    assert notes(tree, "not_recording") == []
