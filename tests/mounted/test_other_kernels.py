"""What a kernel lacks has no file, what we do not know is a number, and the rest works."""

import pytest

from mounted.common import PORT, columns, unreadable
from support import prometheus
from support.files import outcome

KERNELS = ["4.18", "5.4", "5.15", "6.12", "7.3", "future"]
FIRST_KERNEL_WITH = {
    "resources/qp": "4.18",
    f"{PORT}/hw_counters/out_of_buffer": "4.18",
    f"{PORT}/counter_mode": "5.4",
    f"{PORT}/counter_bindings": "5.4",
    f"{PORT}/qp_counters": "5.4",
    "devices/mthca0/protocol": "5.4",
    "system/netns_mode": "5.4",
    "resources/ctx": "5.15",
    "json/srq.json": "5.15",
    "devices/mlx5_0/resources/srq": "5.15",
    "system/copy_on_fork": "5.15",
    f"{PORT}/optional_counters": "6.12",
    "system/privileged_qkey_mode": "6.12",
    "resources/frmr_pools": "7.3",
    "json/frmr_pools.json": "7.3",
    "devices/mthca0/resources/frmr_pools": "7.3",
}


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_tree_has_what_the_kernel_has_and_all_of_it_works(sim, tree, kernel):
    other = sim(f"kernel={kernel}")
    offered = {
        name for name, first in FIRST_KERNEL_WITH.items() if KERNELS.index(first) <= KERNELS.index(kernel)
    }
    assert {name for name in FIRST_KERNEL_WITH if (other / name).exists()} == offered
    assert unreadable(other) == {}
    assert [row for row in other.cm() if row["PS"] == "262"] == tree.cm()
    counters = "DEV PORT COUNTER"
    assert sorted(columns(other.table("counters"), counters)) == sorted(
        columns(tree.table("counters"), counters)
    )
    prometheus.expect_valid(other.read("metrics/rdma.prom"))


@pytest.mark.parametrize(("kernel", "expected"), [("6.12", "3 - - -"), ("7.3", "3 0 131072 -")])
def test_the_summary_has_the_maxima_that_the_kernel_sends(sim, kernel, expected):
    rows = sim(f"kernel={kernel}").table("devices/mlx5_0/resources/summary")
    assert columns(rows, "QP COMP_CNTR MAX_QP MAX_COMP_CNTR") == [expected]


def test_without_object_ids_a_large_table_is_whole_and_its_ids_are_absent(sim):
    tree = sim("kernel=4.18", "ids=2000")
    rows = tree.table("devices/mthca0/resources/cm_id")
    assert [int(row["QPN"]) for row in rows[3:]] == list(range(1000, 3000))
    assert {row["ID"] for row in rows} == {row["SRQ"] for row in tree.table("resources/summary")} == {"-"}


def test_without_the_pid_mask_only_auto_by_type_is_accepted(sim):
    tree = sim("kernel=5.4")
    tree.write(f"{PORT}/counter_mode", "auto")
    assert outcome(tree.write, f"{PORT}/counter_mode", "auto pid") == "EINVAL"
    assert tree.value(f"{PORT}/counter_mode") == "auto"


def test_unknown_values_print_as_numbers(sim):
    tree = sim("kernel=future")
    assert "77 42 17 9" in columns(tree.table("resources/qp"), "QPN TYPE STATE MIG_STATE")
    assert "77 999 33" in columns(tree.table("resources/cm_id"), "ID PS STATE")
    assert "mthca0 2 9" in columns(tree.table("links"), "DEV PORT STATE")
    assert [str(row["state"]) for row in tree.json("qp") if row["qpn"] == 77] == ["17"]
