"""An InfiniBand adapter with the kernel's own clients on it: ib_ipoib and ib_mad."""

import json
import os

import pytest

from kernel import oracle, rig
from support.files import read_text, write
from support.processes import run

NO_INTERFACES = {(device, port): "-" for device in rig.ADAPTERS for port in "12"}


@pytest.fixture
def parents(keep):
    """Gives lab_1 verbs. Returns the interfaces that IPoIB made for its two ports."""
    keep(rig.with_ipoib(1))
    return ipoib_parents()


def ipoib_parents():
    names = os.listdir(oracle.SYSFS / "lab_1/device/net")
    assert len(names) == 2
    return sorted(names, key=lambda name: read_text(f"/sys/class/net/{name}/dev_port"))


def interfaces_in_links(tree):
    rows = tree.table("links")
    assert [row["NETDEV"] for row in rows if row["DEV"] == rig.SOFT_ROCE] == ["ib0"]
    return {(row["DEV"], row["PORT"]): row["NETDEV"] for row in rows if row["DEV"] in rig.ADAPTERS}


def on_lab_1(first, second):
    return NO_INTERFACES | {("lab_1", "1"): first, ("lab_1", "2"): second}


def test_links_finds_the_interfaces_that_netlink_does_not_name(tree, parents):
    assert not any("netdev" in row for row in oracle.rdma("link") if row["ifname"] == "lab_1")
    assert interfaces_in_links(tree) == on_lab_1(*parents)
    assert [row["netdev"] for row in tree.json("links") if row["dev"] == "lab_1"] == parents
    assert f'port="2",layer="InfiniBand",netdev="{parents[1]}"' in tree.read("metrics/rdma.prom")


def test_partitions_renames_and_a_missing_cable_are_followed(tree, parents):
    first, second = parents
    write(f"/sys/class/net/{second}/create_child", "0x8001")
    run("ip", "link", "add", "link", second, "name", "storage", "type", "ipoib", "pkey", "0x8002")
    run("ip", "link", "set", first, "name", "ibp0s0")
    with rig.switched("unplug", 1):
        assert interfaces_in_links(tree) == on_lab_1("ibp0s0", f"{second},{second}.8001,storage")


def test_an_interface_on_an_alias_guid_belongs_to_its_port(tree, parents):
    (link,) = json.loads(run("ip", "-j", "link", "show", parents[0]))
    alias = bytes.fromhex(oracle.sysfs("lab_1/ports/1/gids/2").replace(":", "")).hex(":")
    assert not link["address"].endswith(alias)
    run("ip", "link", "set", parents[0], "address", link["address"][: -len(alias)] + alias)
    assert interfaces_in_links(tree) == on_lab_1(*parents)


def test_ports_that_have_no_guid_yet_are_told_apart(tree, keep):
    keep(rig.with_ipoib(1, guids=False))
    assert oracle.sysfs("lab_1/ports/2/gids/0") == "fe80:" + ":".join(["0000"] * 7)
    first, second = ipoib_parents()
    write(f"/sys/class/net/{second}/create_child", "0x8001")
    assert interfaces_in_links(tree) == on_lab_1(first, f"{second},{second}.8001")


def test_a_bond_belongs_to_no_port(tree, parents, keep):
    run("modprobe", "bonding", "max_bonds=0")
    keep(rig.undone_by("modprobe", "-r", "bonding"))
    run("ip", "link", "add", "bond0", "type", "bond", "mode", "active-backup")
    keep(rig.undone_by("ip", "link", "delete", "bond0"))
    run("ip", "link", "set", parents[0], "master", "bond0")
    for name in ("type", "address"):
        assert read_text(f"/sys/class/net/bond0/{name}") == read_text(f"/sys/class/net/{parents[0]}/{name}")
    assert interfaces_in_links(tree) == on_lab_1(*parents)


def test_an_interface_in_another_network_namespace_is_not_named(tree, parents, keep):
    run("ip", "netns", "add", "pod")
    keep(rig.undone_by("ip", "netns", "delete", "pod"))
    run("ip", "link", "set", parents[0], "netns", "pod")
    assert interfaces_in_links(tree) == on_lab_1("-", parents[1])


@pytest.mark.since("6.1")  # On 5.10, rdma shows none of these QPs with a port.
def test_each_port_has_its_own_qp_0_and_qp_1(tree, parents):
    expected = sorted(
        (row["lqpn"], row["port"], row["type"], row["state"], f"[{row['comm']}]")
        for row in oracle.resources("qp")
        if row["ifname"] == "lab_1" and "port" in row
    )
    assert [row[:3] for row in expected] == [(0, 1, "SMI"), (0, 2, "SMI"), (1, 1, "GSI"), (1, 2, "GSI")]
    rows = [row for row in tree.json("qp") if row["dev"] == "lab_1"]
    assert [
        tuple(row[key] for key in ("qpn", "port", "type", "state", "comm")) for row in rows[:4]
    ] == expected
    assert [(row["type"], row["comm"]) for row in rows[4:]] == [("UD", "[ib_ipoib]")] * len(parents)
