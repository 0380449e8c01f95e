"""A table that lacks a stalled adapter's rows says so, and nothing is made up in their place."""

import pytest

from kernel import oracle, rig
from support.files import outcome
from support.waiting import wait_for

ROWS = ("qp_stall", "cm_stall")
TABLES = ["cm", "resources/qp", "resources/cm_id", "processes"]
LISTENERS = 3


@pytest.fixture(scope="module", autouse=True)
def objects(devices):
    """QPs and CM ids on lab_1 and on Soft-RoCE."""
    with rig.with_verbs(1, qps=5), rig.held("wildcard", LISTENERS, 7001):
        yield


def devices_in(tree, table):
    return [row["DEV"] for row in (tree.cm() if table == "cm" else tree.table(table))]


def lacking(tree):
    return {(row["TABLE"], row["DEV"], row["ERROR"]) for row in tree.table("daemon/incomplete")}


def readable(tree):
    metrics = tree.read("metrics/rdma.prom").splitlines()
    return {device for device in rig.DEVICES if f'rdma_device_readable{{device="{device}"}} 1' in metrics}


def test_tables_without_a_stalled_adapters_rows_are_named_until_it_recovers(mount):
    tree = mount("-o", "ttl=0,timeout=1s")
    whole = {table: devices_in(tree, table) for table in TABLES}
    assert whole["cm"].count("lab_1") == whole["cm"].count(rig.SOFT_ROCE) == LISTENERS

    with rig.stalled(1, ROWS):
        assert devices_in(tree, "cm") == [rig.SOFT_ROCE] * LISTENERS
        assert "lab_1" not in devices_in(tree, "resources/qp")
        for table in TABLES:
            assert devices_in(tree, table).count(rig.SOFT_ROCE) == whole[table].count(rig.SOFT_ROCE) > 0
        assert lacking(tree) == {(table, "lab_1", "ETIMEDOUT") for table in TABLES}
        assert readable(tree) == set(rig.DEVICES) - {"lab_1"}
        assert sorted(devices_in(tree, "resources/summary")) == rig.DEVICES

    wait_for(lambda: {table: devices_in(tree, table) for table in TABLES} == whole, "whole tables")
    wait_for(lambda: readable(tree) == set(rig.DEVICES), "every device to be readable")
    assert not {table for table, _, _ in lacking(tree)} & set(TABLES)


def test_with_strict_a_short_table_fails_with_the_adapters_errno(mount):
    tree = mount("-o", "strict,ttl=0,timeout=1s")
    assert all("lab_1" in tree.read(table) for table in TABLES)
    with rig.stalled(1, ROWS):
        assert [outcome(tree.read, table) for table in TABLES] == ["ETIMEDOUT"] * len(TABLES)
        assert rig.SOFT_ROCE in tree.read(f"devices/{rig.SOFT_ROCE}/resources/qp")


def test_a_stalled_adapter_keeps_its_row_for_each_port(mount):
    tree = mount("-o", "timeout=1s")
    with rig.stalled(1):
        for table, column in (("links", "STATE"), ("traffic", "RX_PACKETS")):
            rows = tree.table(table)
            assert len(rows) == 2 * len(rig.ADAPTERS) + 1
            unknown = [(row["DEV"], row["PORT"]) for row in rows if row[column] == "-"]
            assert unknown == [("lab_1", "1"), ("lab_1", "2")]
            assert (table, "lab_1", "ETIMEDOUT") in lacking(tree)


def test_a_stalled_port_is_not_given_the_nodes_guid(mount):
    tree = mount("-o", "timeout=1s")
    with rig.stalled(1, ["port_stall"]):
        guids = {(row["DEV"], row["PORT"]): row["GUID"] for row in tree.table("links")}
    assert (guids["lab_1", "1"], guids["lab_1", "2"]) == ("-", "-")
    assert guids["lab_2", "2"] == oracle.sysfs("lab_2/ports/2/gids/0")[20:]
