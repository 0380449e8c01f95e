"""FRMR pools. Debian 12's rdma cannot show them, so the expected rows are those of labhca's pools.c."""

import pytest

from kernel import linux, rig
from support.files import outcome

TABLES = ["resources/frmr_pools", "json/frmr_pools.json", "devices/lab_1/resources/frmr_pools"]


def test_the_table_exists_where_the_kernel_has_pools(tree):
    assert [(tree / name).exists() for name in TABLES] == [linux.since("7.3")] * len(TABLES)
    assert outcome(tree.table, TABLES[0]) == ([] if linux.since("7.3") else "ENOENT")


@pytest.mark.since("7.3")
def test_pools_of_several_chunks_are_all_shown_with_the_kernels_own(tree):
    count = 700
    with rig.switched("frmr_pools", count):
        rig.replug(1)
    try:
        pools, rows = tree.json("frmr_pools"), tree.table("resources/frmr_pools")
        assert tree.table("devices/lab_1/resources/frmr_pools") == rows
        assert tree.table("devices/lab_0/resources/frmr_pools") == []
    finally:
        rig.replug(1)
    alike = {"dev": "lab_1", "ats": "on", "access_flags": 8, "dma_blocks": 512}
    alike |= {"queued": 1, "in_use": 2, "max_in_use": 3, "pinned": 0}
    assert pools == [
        {**alike, "vendor_key": key, "kernel_vendor_key": None if key % 2 else 7}
        for key in range(1, count + 1)
    ]
    assert len(rows) == count
