"""A table that lacks a device's rows says so, and nothing is made up in their place."""

import pytest

from mounted.common import DEVICES, columns
from support import prometheus
from support.files import outcome
from support.waiting import wait_for

TABLES = ["cm", "processes", "resources/cm_id", "resources/qp"]
FAULTS = [("stall", "ETIMEDOUT"), ("fail", "EIO")]


@pytest.fixture
def faulty(sim, faults):
    yield lambda options="defaults": sim(f"faults={faults}", options=f"ttl=0,timeout=1s,{options}")
    for fault in faults.iterdir():
        fault.unlink()


def lacking(tree):
    return columns(tree.table("daemon/incomplete"), "TABLE DEV ERROR")


def readable(tree):
    text = tree.read("metrics/rdma.prom")
    return [name for name in DEVICES if prometheus.values(text, "rdma_device_readable", device=name) == [1]]


@pytest.mark.parametrize(("fault", "code"), FAULTS)
def test_short_tables_are_named_until_the_device_recovers(faulty, faults, fault, code):
    tree = faulty()
    whole = [tree.read(table) for table in TABLES]
    assert lacking(tree) == []

    (faults / f"{fault}-tables-mthca0").touch()
    for table in TABLES:
        assert "mlx5_0" in tree.read(table)
    assert {row["DEV"] for row in tree.cm()} == {"irdma0", "mlx5_0"}
    assert lacking(tree) == [f"{table} mthca0 {code}" for table in TABLES]
    assert readable(tree) == ["irdma0", "mlx5_0"]

    (faults / f"{fault}-tables-mthca0").unlink()
    wait_for(lambda: readable(tree) == DEVICES, "the device to be readable")
    wait_for(lambda: [tree.read(table) for table in TABLES] == whole, "whole tables")
    assert lacking(tree) == []


@pytest.mark.parametrize(("fault", "code"), FAULTS)
def test_with_strict_a_short_table_fails(faulty, faults, fault, code):
    tree = faulty("strict")
    (faults / f"{fault}-tables-mthca0").touch()
    assert {outcome(tree.read, table) for table in [*TABLES, "json/qp.json"]} == {code}
    assert "mlx5_0" in tree.read("devices/mlx5_0/resources/qp")
    assert readable(tree) == ["irdma0", "mlx5_0"]


@pytest.mark.parametrize(
    ("table", "column", "rows"),
    [("links", "STATE", 2), ("traffic", "RX_BYTES", 2), ("resources/summary", "QP", 1)],
)
def test_a_row_for_each_device_or_port_is_always_there(faulty, faults, table, column, rows):
    tree = faulty()
    (faults / "stall-all-mthca0").touch()
    assert [row["DEV"] for row in tree.table(table) if row[column] == "-"] == ["mthca0"] * rows
    assert lacking(tree) == [f"{table} mthca0 ETIMEDOUT"]


def test_a_stalled_port_is_not_given_the_nodes_guid(faulty, faults):
    tree = faulty()
    true_guids = [row["GUID"] for row in tree.table("links")]
    (faults / "stall-ports-mthca0").touch()
    assert [row["GUID"] for row in tree.table("links")] == ["-", "-", *true_guids[2:]]


def test_the_only_device_keeps_its_rows_too(faulty, faults):
    tree = faulty("include=mthca0")
    (faults / "stall-all-mthca0").touch()
    assert [len(tree.table(name)) for name in ("links", "traffic", "resources/summary")] == [2, 2, 1]
