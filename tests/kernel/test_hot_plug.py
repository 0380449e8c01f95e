"""Devices that leave, return and change their names under a mounted tree."""

import os

import pytest

from kernel import linux, oracle, rig
from kernel.crowd import Crowd, expecting
from support.files import outcome, read_bytes
from support.processes import footprint, run
from support.tables import unescape
from support.waiting import wait_for

GONE = {"ENODEV", "ENOENT"}
# One file from each source: the device list, a port query, a counter query and sysfs.
FILES = ["node_guid", "ports/1/lid", "ports/1/hw_counters/out_of_buffer", "ports/1/gids/0"]


def index_of(device):
    (row,) = oracle.rdma("dev", "show", device)
    return str(row["ifindex"])


def test_unplug_and_replug_under_the_same_name_are_followed(mount):
    tree = mount()
    index = tree.value("devices/lab_1/index")
    with rig.switched("removed", 1):
        wait_for(lambda: "lab_1" not in tree.list("devices"), "the adapter to vanish")
        assert {outcome(tree.read, f"devices/lab_1/{name}") for name in FILES} <= GONE
        assert {row["DEV"] for row in tree.table("links")} == {"lab_0", "lab_2", "mthca0"}
    new_index = index_of("lab_1")
    assert new_index != index
    wait_for(lambda: tree.value("devices/lab_1/index") == new_index, "the adapter to return")
    for name in FILES:
        assert tree.value(f"devices/lab_1/{name}") == oracle.sysfs(f"lab_1/{name}")


def test_notifications_outrun_the_ttl_where_the_kernel_sends_them(mount):
    notifies = linux.since("6.12")
    tree = mount("-o", "ttl=10m" if notifies else "ttl=250ms")
    assert outcome(tree.value, "system/monitor_mode") == ("on" if notifies else "ENOENT")
    assert tree.list("devices") == rig.DEVICES
    with rig.switched("removed", 2):
        wait_for(lambda: "lab_2" not in tree.list("devices"), "the adapter to vanish")
    wait_for(lambda: tree.list("devices") == rig.DEVICES, "the adapter to return")


def test_open_files_neither_delay_a_removal_nor_give_another_devices_data(tree, keep):
    files = {name: keep((tree / "devices/lab_1" / name).open("rb", buffering=0)) for name in FILES}
    for name, file in files.items():
        assert file.read() == read_bytes(oracle.SYSFS / "lab_1" / name)

    def read_again():
        return {name: outcome(os.pread, file.fileno(), 4096, 0) for name, file in files.items()}

    with rig.switched("removed", 1):
        assert set(read_again().values()) <= GONE
        with rig.renamed("lab_2", "lab_1"):
            assert set(read_again().values()) <= GONE


def test_soft_roce_can_be_deleted_and_added_again(tree):
    with rig.without_soft_roce():
        assert tree.list("devices") == rig.ADAPTERS
        assert tree.cm() == []
    with rig.held("listen", "192.0.2.1", 7001):
        assert [(row["DEV"], row["NDEV"]) for row in tree.cm()] == [("mthca0", "ib0")]


@pytest.mark.parametrize(
    ("name", "file_name"),
    [("a b", "a b"), ("x/y", "x\\057y"), ("n" * 63, "n" * 63), ('q"\\\n', 'q"\\134\\012')],
    ids=["space", "slash", "63-bytes", "quote-backslash-newline"],
)
def test_a_device_with_an_odd_name_can_be_read(tree, keep, name, file_name):
    keep(rig.held("listen", "192.0.2.1", 7001))
    names = ["node_guid", "ports/1/state", "ports/1/hw_counters/sent_pkts"]
    expected = [oracle.sysfs(f"mthca0/{file}") for file in names]
    neighbour = oracle.sysfs("lab_0/ports/1/rate")
    keep(rig.renamed("mthca0", name))

    assert tree.list("devices") == tree.list("class/infiniband") == sorted([*rig.ADAPTERS, file_name])
    assert [tree.value(f"class/infiniband/{file_name}/{file}") for file in names] == expected
    assert outcome(tree.read, "devices/mthca0/node_guid") in GONE
    assert tree.value("devices/lab_0/ports/1/rate") == neighbour
    for table in ("links", "counters", "resources/cm_id", f"devices/{file_name}/resources/qp"):
        assert name in {unescape(row["DEV"]) for row in tree.table(table)}, table
    assert len(tree.cm()) == 1
    assert [row["dev"] for row in tree.json("cm_id")] == [name]

    documents = sorted((tree / "json").iterdir())
    assert run("jq", "type", *documents).split() == ['"array"'] * len(documents)


def test_100_rounds_of_unplug_and_replug_under_load(mount, figure):
    tree = mount("-o", "ttl=0")
    pid = tree.stats()["pid"]

    def reader(name):
        return expecting(tree / "devices" / name, read_bytes(oracle.SYSFS / name))

    def links():
        devices = {row["DEV"] for row in tree.table("links")}
        return "right" if devices >= {"lab_0", "lab_2", "mthca0"} else f"links has only {devices}"

    def replug(rounds):
        for _ in range(rounds):
            with rig.switched("removed", 1):
                assert outcome(tree.read, "devices/lab_1/index") in GONE
            wait_for(
                lambda: tree.read("devices/lab_1/ports/1/hw_counters/out_of_buffer"), "the adapter to return"
            )
        return footprint(pid)

    with (
        Crowd(*(reader(f"lab_1/{name}") for name in FILES)) as victims,
        Crowd(reader(f"lab_0/{FILES[2]}"), links) as bystanders,
    ):
        early = replug(25)
        late = replug(75)
        victims.wait_for_progress()
    figure("server after 25 and 100 replugs", f"{early}, {late}")
    figure("reads of the replugged adapter", dict(victims.tally))
    assert set(victims.tally) <= {"right", *GONE}
    assert set(bystanders.tally) == {"right"}
    assert (tree.stats()["pid"], tree.stats()["restarts"]) == (pid, 0)
    # Less than one of anything for every few rounds; a pool may still be filling up.
    assert late["threads"] <= early["threads"] + 8
    assert late["descriptors"] <= early["descriptors"] + 16
    assert late["memory_kib"] <= early["memory_kib"] + 2048
