"""`ethernet` against dcb, ethtool and ip; the suggested GID; and the checks of Ethernet links."""

import json
import re

import pytest

from kernel import oracle, rig
from support import prometheus
from support.processes import run
from support.waiting import wait_for

INTERFACES = ["labeth0", "labeth1"]


@pytest.fixture
def adapters(keep):
    keep(rig.switched("ethernet", len(INTERFACES)))
    for name in INTERFACES:
        run("ip", "link", "set", name, "mtu", "4200", "up")


def row_of(tree, device):
    (row,) = (row for row in tree.table("ethernet") if row["DEV"] == device)
    return row


def totals_by_ethtool(*names):
    totals = dict.fromkeys(["RX_PAUSE", "TX_PAUSE", "DISCARDS", "CRC_ERRORS"], 0)
    for name in names:
        found = {key: int(value) for key, value in re.findall(r"(\w+): (\d+)", run("ethtool", "-S", name))}
        totals["RX_PAUSE"] += found["rx_prio0_pause"] + found["rx_prio3_pause"]
        totals["TX_PAUSE"] += found["tx_prio3_pause"]
        totals["DISCARDS"] += found["rx_discards_phy"]
        totals["CRC_ERRORS"] += found["rx_crc_errors_phy"]
    return {column: str(total) for column, total in totals.items()}


def flap(name):
    for carrier in ("off", "on"):
        run("ip", "link", "set", name, "carrier", carrier)


def test_it_agrees_with_dcb_ethtool_and_ip(tree, adapters):
    run("dcb", "pfc", "set", "dev", "labeth0", "prio-pfc", "3:on", "5:on")
    run("ethtool", "-A", "labeth1", "rx", "on")
    flap("labeth0")
    assert "3:on 4:off 5:on" in run("dcb", "pfc", "show", "dev", "labeth0")
    (link,) = json.loads(run("ip", "-j", "link", "show", "labeth0"))
    expected = {
        "DEV": "lab_eth0",
        "PORT": "1",
        "NETDEV": "labeth0",
        "MTU": str(link["mtu"]),
        "ROCE_MTU": "4096",
    }
    expected |= {"PFC": "3,5", "PAUSE": "off", "CARRIER_DOWNS": "1"}
    assert row_of(tree, "lab_eth0") == expected | totals_by_ethtool("labeth0")
    assert [row_of(tree, "lab_eth1")[column] for column in ("PFC", "PAUSE")] == ["off", "rx"]
    assert [row_of(tree, rig.SOFT_ROCE)[column] for column in ("NETDEV", "PFC", "DISCARDS")] == [
        "ib0",
        "-",
        "-",
    ]
    metrics = tree.read("metrics-ethernet/ethernet.prom")
    assert prometheus.values(metrics, "rdma_ethernet_pfc_enabled", netdev="labeth0") == [
        0,
        0,
        0,
        1,
        0,
        1,
        0,
        0,
    ]


def test_a_bond_and_what_is_stacked_on_it_lead_to_the_members(tree, adapters, keep):
    run("modprobe", "bonding", "max_bonds=0")
    run("ip", "link", "add", "bond0", "type", "bond", "mode", "active-backup")
    keep(rig.undone_by("ip", "link", "delete", "bond0"))
    for name in INTERFACES:
        run("ip", "link", "set", name, "down")
        run("ip", "link", "set", name, "master", "bond0")
    run("ip", "link", "add", "stacked", "link", "bond0", "type", "macvlan")
    run("rdma", "link", "add", "rxe1", "type", "rxe", "netdev", "stacked")
    keep(rig.undone_by("rdma", "link", "delete", "rxe1"))
    run("ethtool", "-A", "labeth1", "tx", "on")
    row = row_of(tree, "rxe1")
    assert (row["NETDEV"], row["PFC"], row["PAUSE"]) == ("labeth0,labeth1", "off", "mixed")
    assert totals_by_ethtool(*INTERFACES).items() <= row.items()
    assert row_of(tree, "lab_eth0")["NETDEV"] == "labeth0"


def test_roce_mtu_agrees_with_ibv_devinfo_on_both_sides_of_each_step(tree, keep):
    keep(rig.another_soft_roce("rxe1", "eth1"))
    for mtu in (step + 80 + side for step in (512, 1024, 2048, 4096) for side in (-1, 0)):
        run("ip", "link", "set", "eth1", "mtu", str(mtu))
        active = re.search(r"active_mtu:\s+(\d+)", run("ibv_devinfo", "-d", "rxe1"))[1]
        assert (row_of(tree, "rxe1")["MTU"], row_of(tree, "rxe1")["ROCE_MTU"]) == (str(mtu), active)


def test_a_verbs_program_connects_with_the_suggested_gid(tree):
    (row,) = (row for row in tree.table("gids") if row["SUGGESTED"] == "yes")
    assert (row["DEV"], row["IP"], row["TYPE"]) == (rig.SOFT_ROCE, "192.0.2.1", "v2")
    command = ["ibv_rc_pingpong", "-d", row["DEV"], "-g", row["INDEX"], "-n", "10"]
    with rig.started(*command):
        wait_for(lambda: ":18515" in run("ss", "-ltn"), "the server to listen")
        assert "10 iters" in run(*command, "127.0.0.1")


def test_only_a_reader_of_ethernet_takes_the_lock(mount, adapters):
    """But for the first verdict, which learns how often each link has fallen, and the first poll."""
    tree = mount("-o", "watch=100ms,ttl=0")
    tree.read("status")
    rig.wait_for_polls(2 * len(rig.ADAPTERS) + len(INTERFACES), polls=3)
    tree.read("cables")  # which the first poll reads on the side
    before = rig.count("ethtool_queries")
    for name in ("status", "health", "metrics/rdma.prom", "links", "topology"):
        tree.read(name)
    assert rig.count("ethtool_queries") == before
    tree.read("ethernet")
    assert rig.count("ethtool_queries") > before


def test_an_interface_that_stalls_with_the_lock_held_costs_only_its_readers(mount, adapters):
    """Soft-RoCE's own port query takes that lock, so it is left out."""
    tree = mount("-o", "ttl=0,timeout=3s,include=lab_*")
    whole = tree.read("links")
    with rig.switched("ethtool_stall", 1):
        row = row_of(tree, "lab_eth0")
        assert (row["MTU"], row["DISCARDS"]) == ("4200", "-")
        assert (tree.value("status"), tree.read("links")) == ("ok", whole)
        assert 'rdma_device_readable{device="lab_eth0"} 1' in tree.read("metrics/rdma.prom")
        tree.read("cm")
        assert [list(row.values()) for row in tree.table("daemon/incomplete")] == [
            ["ethernet", "-", "ETIMEDOUT"]
        ]
    wait_for(lambda: row_of(tree, "lab_eth0")["DISCARDS"] != "-", "recovery")


def test_a_smaller_mtu_and_flaps_of_the_carrier_are_findings(mount, adapters):
    def findings():
        return [
            (row["DEV"], row["CHECK"], row["FOUND"])
            for row in tree.table("health")
            if row["SEVERITY"] != "note"
        ]

    for index, name in enumerate(INTERFACES):  # The MTU matters only where there is an address.
        run("ip", "address", "add", f"198.51.100.{1 + index}/32", "dev", name)
        wait_for(lambda at=index: "ffff:c633" in oracle.sysfs(f"lab_eth{at}/ports/1/gids/1"), "its GID")
    tree = mount("-o", "ttl=0,include=lab_eth*")
    assert findings() == []
    run("ip", "link", "set", "labeth1", "mtu", "1500")
    assert findings() == [("lab_eth1", "mtu", "1500")]
    run("ip", "link", "set", "labeth1", "mtu", "4200", "carrier", "off")
    assert findings() == [("lab_eth1", "link_down", "DOWN,DISABLED")]
    run("ip", "link", "set", "labeth1", "carrier", "on")
    assert findings() == []
    flap("labeth1")
    assert findings() == [("lab_eth1", "link_flaps", "2/24h")]
