"""The shape of the tree, and what the demo host shows in it."""

import os
import stat

import pytest

from mounted.common import DEVICES, PORT, columns, contents, files_under, table_names, table_path, unreadable
from support.files import outcome, write
from support.processes import attempt, run
from support.tables import CM_HEADER, unescape

HEADERS = {
    "resources/summary": "DEV PD CQ QP CM_ID MR CTX SRQ",
    "resources/cm_id": "DEV PORT ID NETDEV SRC DST PS STATE QPN TYPE NODE_TYPE PID COMM",
    "resources/qp": "DEV PORT QPN RQPN TYPE STATE SQ_PSN RQ_PSN MIG_STATE PDN PID COMM",
    "resources/qp_counters": "DEV PORT ID MODE QP_TYPE PID COMM QPS COUNTER VALUE",
    "links": "DEV PORT STATE PHYS_STATE GBPS LAYER NETDEV LID GUID PCI NUMA",
    "gids": "DEV PORT INDEX GID IP TYPE NETDEV",
    "counters": "DEV PORT COUNTER VALUE",
    "traffic": "DEV PORT RX_BYTES TX_BYTES RX_PACKETS TX_PACKETS RX_BYTES_PER_S TX_BYTES_PER_S INTERVAL_S",
    "errors": "DEV PORT COUNTER VALUE SATURATED",
    "processes": "PID COMM DEV QPS CQS MRS MR_BYTES CM_IDS CGROUP",
    "events": "TIME DEV PORT EVENT DETAIL",
}


def test_every_file_can_be_read(tree):
    assert unreadable(tree) == {}
    assert all(os.stat(tree / name).st_mode & stat.S_IROTH for name in files_under(tree.root))


def test_grep_cp_and_ls_get_through_the_whole_tree(tree, scratch):
    readable = {name for name, found in contents(tree.root).items() if isinstance(found, bytes) and found}
    assert set(attempt("grep", "-rl", "", cwd=tree.root).stdout.splitlines()) == readable
    attempt("cp", "-r", tree.root, scratch / "copy")
    assert {name for name, found in contents(scratch / "copy").items() if found} == readable
    assert "counter_mode" in run("ls", "-lR", tree.root)
    assert tree.value(f"{PORT}/counter_mode") == "none"


def test_cm_has_the_bytes_of_2009(tree):
    long_ipv6 = "2001:0db8:0000:0000:0000:0000:0000:000"
    rows = [
        CM_HEADER,
        (0, "mthca0", 0, "", "0.0.0.0:7174", "", 262, 8, 0),
        (1, "mthca0", 1, "ib0", "192.0.2.1:34478", "192.0.2.2:7174", 262, 5, 328710),
        (1, "mlx5_0", 1, "eth0", f"{long_ipv6}1:40113", f"{long_ipv6}7:18515", 262, 5, 418),
    ]
    widths = (3, 8, 3, 5, 52, 52, 5, 3, 8)
    expected = [
        "".join(str(field).ljust(width) for field, width in zip(row, widths, strict=True)) for row in rows
    ]
    lines = tree.read("cm").splitlines()
    assert lines[:3] == expected[:3]
    assert expected[3] in lines


def test_columns_are_only_ever_appended(tree):
    for name, header in HEADERS.items():
        assert tree.read(name).split()[: len(header.split())] == header.split(), name


def test_each_table_has_rows_and_its_json_says_the_same(demo):
    tree = demo("ttl=1h")
    assert {table_path(tree, name) for name in table_names(tree)} >= set(HEADERS)
    for name in table_names(tree):
        rows, objects = tree.table(table_path(tree, name)), tree.json(name)
        assert len(rows) == len(objects) and bool(rows) == (name != "incomplete"), name
        for row, fields in zip(rows, objects, strict=True):
            assert list(fields) == [header.lower() for header in row]
            for text, value in zip(row.values(), fields.values(), strict=True):
                if isinstance(value, list):
                    value = ",".join(map(str, value))
                if isinstance(value, int | float):
                    assert float(text) == value
                else:
                    assert value == (None if text == "-" else unescape(text))
    assert tree.json("mr")[1]["mrlen"] == 8 << 30


def test_a_device_has_its_own_rows_and_the_summary_counts_them(demo):
    tree = demo("ttl=1h")
    for summary in tree.table("resources/summary"):
        device = summary.pop("DEV")
        for name in tree.list("resources"):
            own = [row for row in tree.table(f"resources/{name}") if row["DEV"] == device]
            assert tree.table(f"devices/{device}/resources/{name}") == own
        for kind in HEADERS["resources/summary"].split()[1:]:
            assert summary[kind] == str(len(tree.table(f"devices/{device}/resources/{kind.lower()}"))), kind


def test_owners_are_processes_or_kernel_modules(tree):
    assert columns(tree.table("devices/mlx5_0/resources/qp"), "QPN PID COMM") == [
        "1 - [ib_core]",
        "417 5200 train",
        "418 5200 train",
    ]


def test_memory_keys_appear_nowhere(tree):
    key = 0x5EC4E7
    everything = b"".join(contents(tree / "resources").values()) + tree.read("json/mr.json").encode()
    assert not any(
        spelling in everything.lower() for spelling in (b"%x" % key, b"%d" % key, b"rkey", b"lkey")
    )


def test_attributes_have_the_bytes_of_sysfs(tree):
    expected = {
        "node_type": "1: CA",
        "node_guid": "0002:c902:0040:1000",
        "fw_ver": "4.8.200",
        "ports/1/state": "4: ACTIVE",
        "ports/1/phys_state": "5: LinkUp",
        "ports/1/lid": "0xc",
        "ports/2/state": "1: DOWN",
        "ports/2/phys_state": "2: Polling",
    }
    assert {name: tree.read(f"devices/mthca0/{name}") for name in expected} == {
        name: value + "\n" for name, value in expected.items()
    }
    assert not (tree / "devices/mlx5_0/ports/1/subnet_prefix").exists()


def test_counters_is_the_union_of_both_kinds(tree):
    hardware = set(tree.list(f"{PORT}/hw_counters")) - {"lifespan"}
    assert set(tree.list(f"{PORT}/counters")) > hardware | {"port_xmit_data"} > {"out_of_buffer"}


def test_a_qp_counter_has_its_directory(tree):
    found = contents(tree / "devices/mlx5_0/ports/1/qp_counters/4")
    described = [found[name] for name in ("mode", "qp_type", "pid", "comm", "qps")]
    assert described == [b"auto type,pid\n", b"RC\n", b"5200\n", b"train\n", b"417\n418\n"]
    assert int(found["counters/rx_write_requests"]) > 0


def test_the_class_directory_has_links_and_device_leads_to_the_pci_slot(tree):
    assert [(tree / "class/infiniband" / name).resolve() for name in DEVICES] == [
        tree / "devices" / name for name in DEVICES
    ]
    for link in tree.table("links"):
        slot = (tree / "class/infiniband" / link["DEV"] / "device").resolve(strict=True)
        assert (slot.name, (slot / "numa_node").read_text().strip()) == (link["PCI"], link["NUMA"])


@pytest.mark.parametrize("name", ["nothing", "devices/mthca1", f"{PORT}0", "devices/mthca0/ports/01"])
def test_what_is_not_listed_is_not_found(tree, name):
    assert outcome(os.stat, tree / name) == "ENOENT"


def test_even_root_cannot_change_the_shape_of_the_tree(tree):
    before = files_under(tree.root), (tree / "cm").stat().st_mode
    changes = [
        (write, tree / "cm", "x"),
        (write, tree / PORT / "state", "1: DOWN"),
        (os.mkdir, tree / "new"),
        (open, tree / "new", "w"),
        (os.unlink, tree / "cm"),
        (os.rename, tree / "cm", tree / "new"),
        (os.symlink, "cm", tree / "new"),
        (os.chmod, tree / "cm", 0o666),
    ]
    assert {outcome(*change) for change in changes} <= {"EACCES", "EPERM"}
    assert (files_under(tree.root), (tree / "cm").stat().st_mode) == before
