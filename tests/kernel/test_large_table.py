"""A table of 15 MB: its memory is shared and limited."""

import collections
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernel import rig
from kernel.identities import file_access_as
from support.files import outcome, read_bytes
from support.processes import NOBODY, footprint

# JSON spends six bytes on each byte of this name, which saves the slow guest most of the ids.
DEVICE = "\x01" * 63
IDS = 27_000
TABLE = "json/cm_id.json"
MEGABYTE = 1_000_000
BYTES_PER_USER = 256 << 20
ANOTHER_USER = 1000


@pytest.fixture(scope="module", autouse=True)
def many_ids(devices):
    with rig.held("ids", IDS, 10000), rig.renamed(rig.SOFT_ROCE, DEVICE):
        yield


def memory(pid):
    return 1024 * footprint(pid)["memory_kib"]


def hold_open(keep, path, user):
    with file_access_as(user):
        file = keep(open(path, "rb", buffering=0))  # noqa: SIM115 (keep closes it)
        assert file.read(1)


def test_a_table_held_open_1000_times_takes_one_tables_memory(mount, keep, figure):
    tree = mount("-o", "ttl=10m")
    pid = tree.stats()["pid"]
    start = time.monotonic()
    table = read_bytes(tree / TABLE)
    figure("large table", f"{len(table) / MEGABYTE:.1f} MB, {IDS} ids, {time.monotonic() - start:.1f} s")
    assert table.count(b'"192.0.2.1:') == IDS
    assert len(table) >= 15 * MEGABYTE
    before = memory(pid)

    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    for _ in range(1000):
        hold_open(keep, tree / TABLE, NOBODY)
    held = memory(pid)
    figure("server's MB after one read, and with 1,000 opens", f"{before // MEGABYTE}, {held // MEGABYTE}")
    assert held - before < 1.5 * len(table)


def test_reopening_a_changing_table_meets_a_limit_that_spares_other_users(mount, keep, figure):
    tree = mount()
    pid = tree.stats()["pid"]
    # Every view of the ids at once, so that one dump serves several and the limit is reached sooner.
    (device,) = set(tree.list("devices")) - set(rig.ADAPTERS)
    views = [TABLE, "cm", "resources/cm_id", f"devices/{device}/resources/cm_id"]
    results = collections.Counter()
    with ThreadPoolExecutor(len(views)) as pool:
        for change in range(30):
            with rig.held("ids", 1, 5000 + change):
                results.update(pool.map(lambda view: outcome(hold_open, keep, tree / view, NOBODY), views))
            if set(results) != {None}:
                break
    copies = results.pop(None)
    figure("hoarding", f"{set(results)} after {copies} copies, server at {memory(pid) // MEGABYTE} MB")
    assert set(results) == {"ENOMEM"}
    assert copies > len(views)
    assert memory(pid) < 2 * BYTES_PER_USER
    assert "limit" in tree.read("daemon/log")
    hold_open(keep, tree / TABLE, ANOTHER_USER)
