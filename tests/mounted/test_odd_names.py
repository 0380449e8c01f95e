"""No name breaks a path, a table, JSON or the metrics, and no two names collide."""

import json

import pytest

from mounted.common import DEVICES, table_names, table_path, unreadable
from support import prometheus
from support.processes import run
from support.tables import unescape

ODD_DEVICES = ["a b", "x/y", "x\\057y", "..", "-", 'new\nline "quoted"', "not\udcffutf8", "w" * 63]
ODD_COUNTERS = ["SwLinkUp,32", "tx err", 'say "hi"\n', "café", "caf\udce9"]


@pytest.fixture
def tree(sim):
    return sim("odd-names", options="ttl=1h")


def test_every_device_has_a_directory_and_a_link_of_its_own(tree):
    names = tree.list("devices")
    assert sorted(map(unescape, names)) == sorted(DEVICES + ODD_DEVICES)
    assert {"a b", "x\\057y"} <= set(names)
    assert len({tree.read(f"class/infiniband/{name}/node_guid") for name in names}) == len(names)
    assert unreadable(tree) == {}


@pytest.mark.parametrize("directory", ["counters", "hw_counters"])
def test_every_counter_has_one_file(tree, directory):
    path = f"devices/a b/ports/1/{directory}"
    odd = [name for name in tree.list(path) if unescape(name) in ODD_COUNTERS]
    assert sorted(map(unescape, odd)) == sorted(ODD_COUNTERS)
    assert {tree.value(f"{path}/{name}") for name in odd} == {"7"}


def test_awk_finds_every_field_of_every_row(tree):
    for name in table_names(tree):
        assert len(set(run("awk", "{ print NF }", tree / table_path(tree, name)).split())) == 1, name
    devices = run("awk", "NR > 1 { print $1 }", tree / "resources/summary").split()
    assert sorted(map(unescape, devices)) == sorted(DEVICES + ODD_DEVICES)
    assert "-" not in devices
    counters = [unescape(row["COUNTER"]) for row in tree.table("counters") if row["DEV"] == "x/y"]
    assert set(counters) > set(ODD_COUNTERS)


def test_cm_widens_its_columns(tree):
    rows = tree.cm()
    assert {unescape(row["DEV"]) for row in rows} == {*DEVICES, *ODD_DEVICES}
    assert unescape(rows[-1]["NDEV"]) == 'i"b\\\udcff'
    assert tree.read("cm").startswith("TP " + "DEV".ljust(63 + 1) + "PO ")


def expect_distinct_and_plain(found, names):
    assert len(set(found)) == len(names)
    assert set(found) >= {name for name in names if name.isascii() and "\\" not in name}


def test_jq_parses_every_document(tree):
    for name in table_names(tree):
        assert int(run("jq", "length", tree / f"json/{name}.json")) == len(tree.table(table_path(tree, name)))
    expect_distinct_and_plain(
        json.loads(run("jq", "map(.dev)", tree / "json/summary.json")), DEVICES + ODD_DEVICES
    )


def test_promtool_has_no_complaint(tree):
    text = tree.read("metrics/rdma.prom")
    prometheus.expect_valid(text)
    devices = [labels["device"] for name, labels, _ in prometheus.parse(text) if name == "rdma_device_info"]
    expect_distinct_and_plain(devices, DEVICES + ODD_DEVICES)
    assert prometheus.values(text, "rdma_stat_total", device="a b", port="1", counter='say "hi"\n') == [7]
