"""Resource tables against `rdma -j -d`, on a host with user and kernel objects of every kind."""

import collections
import os
import re

import pytest

from kernel import linux, oracle, rig
from kernel.identities import acting_as
from support.processes import run
from support.waiting import wait_for

# rdma's key for each column. The columns left out are worked out in `expected_row`.
COLUMNS = {
    "cm_id": {
        "PORT": "port",
        "ID": "cm-idn",
        "SRC": "src-addr",
        "DST": "dst-addr",
        "PS": "ps",
        "STATE": "state",
        "QPN": "lqpn",
        "TYPE": "qp-type",
    },
    "qp": {
        "PORT": "port",
        "QPN": "lqpn",
        "RQPN": "rqpn",
        "TYPE": "type",
        "STATE": "state",
        "SQ_PSN": "sq-psn",
        "RQ_PSN": "rq-psn",
        "MIG_STATE": "path-mig-state",
        "PDN": "pdn",
        "SUBTYPE": "subtype",
    },
    "cq": {
        "CQN": "cqn",
        "CQE": "cqe",
        "USERS": "users",
        "POLL_CTX": "poll-ctx",
        "ADAPTIVE_MODERATION": "adaptive-moderation",
        "CTXN": "ctxn",
    },
    "mr": {"MRN": "mrn", "MRLEN": "mrlen", "PDN": "pdn"},
    "pd": {"PDN": "pdn", "USERS": "users", "CTXN": "ctxn"},
    "srq": {"SRQN": "srqn", "TYPE": "type", "LQPN": "lqpn", "PDN": "pdn", "CQN": "cqn"},
    "ctx": {"CTXN": "ctxn"},
}
if not linux.since("6.1"):
    del COLUMNS["srq"], COLUMNS["ctx"]
MEMORY_KEYS = {"rkey", "lkey", "local_dma_lkey", "unsafe_global_rkey"}
TABLES = [*COLUMNS, "summary", "mr_stats"]


@pytest.fixture(scope="module", autouse=True)
def busy_host(devices):
    with (
        rig.held("objects"),
        rig.held("qps", 3),
        rig.held("listen", "0.0.0.0", 7001),
        rig.held("listen", "2001:db8::1", 7002),
        rig.rping_connection("192.0.2.1", 7174),
        rig.kernel_connection(),
    ):
        wait_for(lambda: oracle.resources("qp") == oracle.resources("qp"), "the connections to fall silent")
        yield


def as_field(key, value):
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ",".join(value)
    if key.endswith("-addr"):
        address, port = oracle.endpoint(value)
        return f"[{address}]:{port}" if address.version == 6 else value
    return str(value)


def expected_row(kind, row, interfaces):
    unmapped = set(row) - {*COLUMNS[kind].values(), *MEMORY_KEYS, "ifindex", "ifname", "pid", "comm"}
    assert unmapped == set(), "rdma shows a field that no column has"
    fields = {column: as_field(key, row.get(key)) for column, key in COLUMNS[kind].items()}
    if kind == "cm_id":
        fields["NETDEV"] = interfaces.get(oracle.endpoint(row["src-addr"])[0], "-")
        fields["NODE_TYPE"] = "ca"
    return {"DEV": row["ifname"], **fields, **oracle.owner(row), "DRIVER": "-"}


def in_any_order(rows):
    return sorted(rows, key=lambda row: sorted(row.items()))


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_table_agrees_with_rdma_field_by_field(tree, kind):
    rows = oracle.resources(kind)
    assert {"pid" in row for row in rows} == ({True} if kind == "ctx" else {True, False})
    interfaces = oracle.interfaces_by_address()
    expected = [expected_row(kind, row, interfaces) for row in rows]
    assert in_any_order(tree.table(f"resources/{kind}")) == in_any_order(expected)


def test_summary_agrees_with_rdma(tree):
    kinds = linux.counted_kinds()
    expected = [{"dev": row["ifname"], **{kind: row[kind] for kind in kinds}} for row in oracle.rdma("res")]
    shown = [
        {key: value for key, value in row.items() if value is not None and not key.startswith("max_")}
        for row in tree.json("summary")
    ]
    assert in_any_order(shown) == in_any_order(expected)


def test_the_maxima_agree_with_ibv_devinfo_where_the_kernel_sends_them(tree):
    stated = dict(
        re.findall(r"(max_(?:pd|cq|qp|mr|srq)):\s+(\d+)", run("ibv_devinfo", "-v", "-d", rig.SOFT_ROCE))
    )
    assert len(stated) == 5
    shown = {
        (row["DEV"], column.lower()): value
        for row in tree.table("resources/summary")
        for column, value in row.items()
        if column.startswith("MAX_") and value != "-"
    }
    expected = {(rig.SOFT_ROCE, name): value for name, value in stated.items()}
    assert shown == (expected if linux.since("7.3") else {})


def test_only_the_kinds_that_the_kernel_can_list_have_tables(tree):
    assert set(tree.list("resources")) - {"frmr_pools"} == {*TABLES, "qp_counters"}


def test_mr_stats_agrees_with_rdma(tree):
    expected = [
        {"DEV": row["ifname"], "MRN": str(row["mrn"]), "COUNTER": "-", "VALUE": "-"}
        for row in oracle.rdma("stat", "mr")
    ]
    assert expected
    assert tree.table("resources/mr_stats") == expected


def test_a_drivers_details_agree_with_rdma(tree):
    with rig.switched("details", "Y"):
        rows = [row for row in oracle.rdma("-d", "res", "show", "qp") if row]
        shown = {row["QPN"]: row["DRIVER"] for row in tree.table("resources/qp")}
    assert rows
    assert shown == {
        str(row["lqpn"]): f"engine={row['drv_engine']},twice={row['drv_twice']},flags={row['drv_flags']:#x},"
        f"wide={1 << 40},cookie=0xfeed00000000"  # the driver's constants: rdma's JSON cuts them to 32 bits
        for row in rows
    }


def test_the_counters_of_mrs_agree_with_rdma(tree):
    with rig.switched("details", "Y"):
        expected = [
            {"DEV": row["ifname"], "MRN": str(row["mrn"]), "COUNTER": name, "VALUE": str(row[name])}
            for row in oracle.rdma("stat", "mr")
            for name in ("page_faults", "page_invalidations")
        ]
        assert expected
        assert tree.table("resources/mr_stats") == expected


@pytest.mark.parametrize("table", TABLES)
def test_json_has_what_the_text_has(tree, table):
    rows = tree.json(table)
    as_text = [{key.upper(): as_field(key, value) for key, value in row.items()} for row in rows]
    assert as_text == tree.table(f"resources/{table}")
    numbers_as_text = {
        key for row in rows for key, value in row.items() if isinstance(value, str) and value.isdigit()
    }
    assert numbers_as_text <= {"lqpn"}


@pytest.mark.parametrize("table", TABLES)
def test_a_devices_table_has_its_own_rows(tree, table):
    rows = tree.table(f"resources/{table}")
    for device in ("lab_1", rig.SOFT_ROCE):
        assert tree.table(f"devices/{device}/resources/{table}") == [
            row for row in rows if row["DEV"] == device
        ]


def test_an_ordinary_user_sees_the_same_tables(tree):
    def tables():
        return {table: tree.read(f"resources/{table}") for table in TABLES}

    assert acting_as("nobody", tables) == tables()


def test_processes_sums_each_owners_objects_over_its_threads(tree):
    columns = {"qp": "QPS", "cq": "CQS", "mr": "MRS", "cm_id": "CM_IDS"}
    totals = collections.defaultdict(lambda: dict.fromkeys([*columns.values(), "MR_BYTES"], 0))
    ids = {(row["ifname"], row.get("lqpn")): row for row in oracle.resources("cm_id")}
    for kind, column in columns.items():
        for row in oracle.resources(kind):
            made_for_an_id = kind == "qp" and oracle.owner(row)["COMM"] == "[rdma_cm]"
            owner = oracle.owner(ids[row["ifname"], row["lqpn"]] if made_for_an_id else row)
            total = totals[(*owner.values(), row["ifname"])]
            total[column] += 1
            total["MR_BYTES"] += row.get("mrlen", 0)
    shown = {
        (row["PID"], row["COMM"], row["DEV"]): {
            column: int(row[column]) for column in [*columns.values(), "MR_BYTES"]
        }
        for row in tree.table("processes")
    }
    assert shown == dict(totals)
    assert any(len(os.listdir(f"/proc/{pid}/task")) > 1 for pid, _, _ in shown if pid != "-")
