"""The classic connection table."""

import pytest

from kernel import oracle, rig
from support.processes import run
from support.tables import CM_HEADER
from support.waiting import wait_for

WIDTHS_OF_2009 = [3, 8, 3, 5, 52, 52, 5, 3, 8]
STATES = {"CONNECT": 5, "ADDR_BOUND": 7, "LISTEN": 8}
PORT_SPACES = {"TCP": 262, "UDP": 273}
CONNECTIONS_BY_FIELD = "NR > 1 && $8 == 5 { print $2, $4, $9 }"


def address_of_2009(text):
    if text is None:
        return ""
    address, port = oracle.endpoint(text)
    return f"{address.exploded}:{port}"


def expected_rows():
    interfaces = oracle.interfaces_by_address()
    return [
        [
            str(int("port" in row)),
            row["ifname"],
            str(row.get("port", 0)),
            interfaces.get(oracle.endpoint(row["src-addr"])[0], ""),
            address_of_2009(row["src-addr"]),
            address_of_2009(row.get("dst-addr")),
            str(PORT_SPACES[row["ps"]]),
            str(STATES[row["state"]]),
            str(row.get("lqpn", 0)),
        ]
        for row in sorted(oracle.resources("cm_id"), key=lambda row: (row["ifindex"], row["cm-idn"]))
    ]


def laid_out(rows, widths):
    return "".join("".join(map(str.ljust, row, widths)) + "\n" for row in [CM_HEADER, *rows])


def test_a_host_without_ids_has_only_the_header(tree):
    assert tree.read("cm") == laid_out([], WIDTHS_OF_2009)


@pytest.mark.parametrize(
    ("device", "interface", "host", "widths"),
    [("mthca0", "ib0", 1, WIDTHS_OF_2009), ("mlx5_bond_0", "ens1f0np0", 2, [3, 12, 3, 10, 52, 52, 5, 3, 8])],
    ids=["short-names", "long-names"],
)
def test_cm_has_the_rows_that_rdma_has(tree, keep, device, interface, host, widths):
    if device != rig.SOFT_ROCE:
        keep(rig.another_soft_roce(device, interface))
    for port, address in enumerate(["0.0.0.0", "::", f"192.0.2.{host}", f"2001:db8::{host}"], 7001):
        keep(rig.held("listen", address, port))
    keep(rig.held("ids", 1, 7100))
    keep(rig.rping_connection(f"192.0.2.{host}", 7174))
    keep(rig.rping_connection(f"2001:db8::{host}", 7175))
    rows = expected_rows()

    # Rows go by device, but nothing says whether by its name or by its index.
    by_name = sorted(rows, key=lambda row: row[1])
    assert tree.read("cm") in (laid_out(rows, widths), laid_out(by_name, widths))

    connections = [f"{device} {interface} {row[8]}" for row in rows if row[7] == "5"]
    assert len(connections) == 4
    assert run("awk", CONNECTIONS_BY_FIELD, tree / "cm").splitlines() == connections


def test_ndev_is_the_vlan_that_owns_the_address(tree, keep):
    run("ip", "link", "add", "link", "ib0", "name", "v7", "up", "type", "vlan", "id", "7")
    keep(rig.undone_by("ip", "link", "delete", "v7"))
    run("ip", "address", "add", "192.0.2.7/32", "dev", "v7")
    gid = "0000:0000:0000:0000:0000:ffff:c000:0207"
    wait_for(lambda: gid in (oracle.sysfs(f"mthca0/ports/1/gids/{n}") for n in range(8)), "the VLAN's GID")
    keep(rig.held("listen", "192.0.2.7", 7001))
    assert [(row["NDEV"], row["SRC"]) for row in tree.cm()] == [("v7", "192.0.2.7:7001")]


def test_ids_beyond_the_ports_of_one_address_are_told_apart(tree, keep):
    keep(rig.held("ids", 20, 65530))
    rows = expected_rows()
    assert {row[6] for row in rows} == {"262", "273"}
    assert tree.read("cm") == laid_out(rows, WIDTHS_OF_2009)
