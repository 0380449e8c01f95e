"""A table of 15 MB: its memory is shared and limited."""

import os
import resource
import time

import pytest

from kernel import rig
from kernel.identities import acting_as
from support.files import outcome, read_bytes
from support.processes import footprint

# JSON spends six bytes on each byte of this name, which saves the slow guest most of the ids.
DEVICE = "\x01" * 63
IDS = 27_000
TABLE = "json/cm_id.json"
MEGABYTE = 1_000_000


@pytest.fixture(scope="module", autouse=True)
def many_ids(devices):
    with rig.held("ids", IDS, 10000), rig.renamed(rig.SOFT_ROCE, DEVICE):
        yield


def memory(pid):
    return 1024 * footprint(pid)["memory_kib"]


def hold_open(path):
    descriptor = os.open(path, os.O_RDONLY)
    assert os.read(descriptor, 1) == b"["


def test_a_table_held_open_1000_times_takes_one_tables_memory(mount, figure):
    tree = mount("-o", "ttl=10m")
    pid = tree.stats()["pid"]
    start = time.monotonic()
    table = read_bytes(tree / TABLE)
    figure("large table", f"{len(table) / MEGABYTE:.1f} MB, {IDS} ids, {time.monotonic() - start:.1f} s")
    assert table.count(b'"192.0.2.1:') == IDS
    assert len(table) >= 15 * MEGABYTE
    before = memory(pid)

    def open_1000_times():
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
        for _ in range(1000):
            hold_open(tree / TABLE)
        return memory(pid)

    held = acting_as("nobody", open_1000_times)
    figure("server's MB after one read, and with 1,000 opens", f"{before // MEGABYTE}, {held // MEGABYTE}")
    assert held - before < 1.5 * len(table)


def test_reopening_a_changing_table_meets_a_limit_that_spares_other_users(mount, figure):
    tree = mount("-o", "ttl=0")
    pid = tree.stats()["pid"]
    most_copies = 40

    def hoard():
        for copies in range(most_copies):
            with rig.held("ids", 1, 5000 + copies):
                if refusal := outcome(hold_open, tree / TABLE):
                    return copies, refusal, memory(pid)
        raise AssertionError(f"{most_copies} different copies were granted")

    copies, refusal, used = acting_as("nobody", hoard)
    figure("hoarding", f"{refusal} after {copies} copies, server at {used // MEGABYTE} MB")
    assert copies >= 2
    assert tree.stats()["restarts"] == 0
