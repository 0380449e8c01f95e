"""Cables, cards and slots against ethtool, devlink and lspci, and each of their checks."""

import itertools
import json
import re

import pytest

from kernel import modules, rig
from support import prometheus
from support.files import write
from support.processes import program, run
from support.waiting import wait_for

pytestmark = pytest.mark.since("6.1")

SWITCH, SWITCH_PORT, CARD = "01ac:01:00.0", "01ac:02:00.0", "01ac:03:00.0"
FATAL, CORRECTABLE = 1, 2


@pytest.fixture(scope="module")
def slot(devices):
    with rig.switched("slot", 1):
        yield


@pytest.fixture
def card(slot, keep):
    modules.plug(modules.cmis())
    keep(rig.switched("ethernet", 1))
    run("ip", "link", "set", "labeth0", "up")


@pytest.fixture
def look(mount, card):
    return lambda options="defaults": mount("-o", f"include=lab_eth0,ttl=0,timeout=1m,watch=off,{options}")


def cable(tree):
    (row,) = tree.table("cables")
    return row


def found(tree, *checks):
    """After a new look at the cable."""
    tree.read("cables")
    rows = tree.table("health")
    return [f"{row['SEVERITY']} {row['CHECK']} {row['FOUND']}" for row in rows if row["CHECK"] in checks]


def errors(tree):
    return {row["COUNTER"]: (row["VALUE"], row["KIND"]) for row in tree.table("errors")}


def module_by_ethtool():
    text = run("ethtool", "-m", "labeth0")

    def field(label):
        return re.search(rf"{label}\s*: (\S+)", text)[1]

    def weakest(label):
        powers = re.findall(rf"{label}\s*\(Channel \d\)\s*: \S+ mW / (-?[\d.]+) dBm", text)
        assert powers, text
        return min(float(power) for power in powers if float(power) > -40)

    return {
        "vendor": field("Vendor name"),
        "module": field("Vendor PN"),
        "serial": field("Vendor SN"),
        "temp_c": pytest.approx(float(field("Module temperature")), abs=0.06),
        "rx_dbm": weakest("Rcvr signal avg optical power"),
        "tx_dbm": weakest("Transmit avg optical power"),
    }


def test_cables_agrees_with_ethtool_and_leaves_the_flags_alone(look, keep):
    tree = look()
    keep(rig.switched("uncorrected_blocks", 7))
    for memory in (modules.cmis(), modules.sff_8636()):
        modules.plug(memory)
        before = rig.count("flag_reads")
        (row,) = tree.json("cables")
        assert rig.count("flag_reads") == before
        expected = module_by_ethtool()
        assert {name: row[name] for name in expected} == expected
        assert rig.count("flag_reads") > before
    (fec,) = json.loads(run("ethtool", "--json", "-I", "--show-fec", "labeth0"))
    assert [row["fec"]] == fec["active"]
    assert row["uncorrected"] == fec["statistics"]["uncorrectable_blocks"]["total"] == 7
    assert [row["DETAIL"] for row in tree.table("events") if row["EVENT"] == "module"] == [
        "CMIS0001->SFF0001"
    ]
    metrics = tree.read("metrics-cables/cables.prom")
    assert prometheus.values(metrics, "rdma_cable_receive_power_watts", netdev="labeth0") == [0.000631]
    assert prometheus.values(metrics, "rdma_card_temperature_celsius", sensor="asic") == [55]


def test_a_port_that_is_down_tells_why_and_the_reason_names_its_cable(look, keep):
    tree = look()
    modules.plug(modules.cmis(serial="a b\n'c"))
    assert cable(tree)["DOWN_REASON"] == "-"
    keep(rig.switched("pulled", 1))
    assert (cable(tree)["DOWN_REASON"], cable(tree)["SERIAL"]) == ("no_cable", "-")
    assert tree.value("reason").endswith(r"reseat its cable (serial a\040b\012\047c)")
    keep(rig.switched("down_reason", "3,1"))
    assert "(Bad signal integrity, Large number of physical errors)" in run("ethtool", "labeth0")
    assert cable(tree)["DOWN_REASON"] == "bad_signal:many_errors"


def test_a_cage_that_may_be_empty_is_not_read(look):
    """mlx5 would log an error each time."""
    tree = look()
    before = rig.count("eeprom_reads")
    with rig.switched("pulled", 1):
        tree.read("cables")
    run("ip", "link", "set", "labeth0", "down")
    assert [cable(tree)[column] for column in ("FEC", "SERIAL")] == ["RS", "-"]
    assert rig.count("eeprom_reads") == before


def test_the_history_and_its_capture_tell_of_a_fall_and_a_new_module(card, mount, keep, scratch):
    def own_row(root, path):
        (row,) = (row for row in root.table(path) if row["DEV"] == "lab_eth0")
        return row

    def recorded(column, value):
        wait_for(lambda: own_row(tree, "history/now/cables")[column] == value, f"{column} {value}")
        return tree.last_recorded()

    def shown(root, when):
        row = own_row(root, f"history/{when}/cables")
        return " ".join(row[column] for column in ("DOWN_REASON", "SERIAL", "RX_DBM"))

    modules.plug(modules.cmis(received=(8000, 500, 7000, 7500)))
    # Its 3,072 files of GIDs are slow to save, and a mount that leaves it out gives no capture its samples.
    keep(rig.without_soft_roce())
    tree = mount("-o", f"ttl=0,timeout=1m,watch=500ms,history={scratch}/store")
    weak = recorded("SERIAL", "CMIS0001")
    assert found(tree, "optics") == ["warning optics 6.0dB,rx_low"]
    write(tree / "accept", "optics@lab_eth0/1")
    assert tree.value("accept") == "optics@lab_eth0/1 found=6.0dB,rx_low"
    assert found(tree, "optics") == ["note optics 6.0dB,rx_low"]
    with rig.switched("pulled", 1):
        down = recorded("DOWN_REASON", "no_cable")
        modules.plug(modules.sff_8636())
    mended = recorded("SERIAL", "SFF0001")
    run(program("rdmafs-save"), "--from", tree.root, scratch / "capture.tar.gz")
    for root in (tree, mount(f"--saved={scratch}/capture.tar.gz")):
        assert [shown(root, when) for when in (weak, down, mended)] == [
            "- CMIS0001 -13.01",
            "no_cable - -",
            "- SFF0001 -2",
        ]
        events = root.table(f"history/{weak}..now/events")
        assert [row["DETAIL"] for row in events if row["EVENT"] == "module"] == ["CMIS0001->SFF0001"]
    before = rig.count("eeprom_reads")
    for pulled, state in ((1, "DOWN"), (0, "ACTIVE")) * 2:
        rig.switch("pulled", pulled)
        wait_for(lambda state=state: own_row(tree, "history/now/links")["STATE"] == state, state)
    assert rig.count("eeprom_reads") == before, "a link that flaps must not cost more"


def test_without_the_privilege_only_the_module_is_unknown(look):
    row = cable(look("ro"))
    assert [row[column] for column in ("FEC", "SERIAL", "RX_DBM", "TEMP_C")] == ["RS", "-", "-", "41"]


def test_limits_of_the_module_and_the_chip_come_and_clear(look):
    tree = look()
    assert found(tree, "optics", "temperature") == []
    modules.plug(modules.cmis(celsius=75, received=(8000, 500, 7000, 7500)))
    assert found(tree, "optics", "temperature") == [
        "warning optics 6.0dB,rx_low",
        "note temperature 75C,module",
    ]
    modules.plug(modules.sff_8636())
    with rig.switched("temperatures", "106000,41000"):
        assert found(tree, "optics", "temperature") == ["warning temperature 106C,asic"]
    assert found(tree, "optics", "temperature") == []


def test_an_accepted_receiver_does_not_hide_a_failing_laser(look):
    dim = (8000, 500, 7000, 7500)
    modules.plug(modules.cmis(received=dim))
    tree = look()
    assert found(tree, "optics") == ["warning optics 6.0dB,rx_low"]
    write(tree / "accept", "optics")
    assert tree.value("status") == "ok"
    modules.plug(modules.cmis(received=dim, sent=(800, 8500, 9100, 9200)))
    assert module_by_ethtool()["tx_dbm"] == -10.97  # 4 dB below the limit of 0.2 mW
    assert found(tree, "optics") == ["warning optics 6.0dB,rx_low,and,4.0dB,tx_low"]
    write(tree / "accept", "optics")
    assert tree.value("accept") == "optics@lab_eth0/1 found=6.0dB,rx_low,and,4.0dB,tx_low"
    assert tree.value("status") == "ok"
    with rig.switched("pulled", 1):
        wait_for(lambda: found(tree, "link_down"), "the link to fall")
        assert found(tree, "optics") == []
    wait_for(lambda: found(tree, "optics"), "the link to return")
    assert found(tree, "optics") == ["note optics 6.0dB,rx_low,and,4.0dB,tx_low"]


def test_a_dim_cable_of_a_bond_is_named_by_its_member(mount, slot, keep):
    modules.plug(modules.cmis(received=(8000, 500, 7000, 7500)))  # the test driver has one module for all
    keep(rig.switched("lag", 1))
    keep(rig.switched("ethernet", 2))
    keep(rig.bonded("labeth0", "labeth1"))
    tree = mount("-o", "include=lab_eth0,ttl=0,timeout=1m,watch=off")
    wanted = ["warning optics 6.0dB,rx_low,labeth0,and,6.0dB,rx_low,labeth1"]
    wait_for(lambda: found(tree, "optics") == wanted, "both members to be up and dim")


@pytest.mark.since("6.12")
def test_counts_that_rise_come_and_clear(look, keep):
    checks = ("fec_corrected", "fec_uncorrected", "pause_storm", "pcie_stalls", "pcie_errors")
    rig.switch("pcie_error", f"1 {CORRECTABLE}")
    keep(rig.switched("card_counts", "5,5,5"))
    keep(rig.switched("uncorrected_blocks", 1000))
    keep(rig.switched("corrected_bits", 10**15))
    tree = look("window=3s")
    assert found(tree, *checks) == []
    rounds = itertools.count(2)

    def all_are_found():
        times = next(rounds)
        rig.switch("card_counts", f"5,{5 * times},{5 * times}")
        rig.switch("uncorrected_blocks", 1000 * times)
        rig.switch("corrected_bits", 10**15 * times)
        rig.switch("pcie_error", f"1 {FATAL}")
        now = found(tree, *checks)
        return len(now) == len(checks) and now

    findings = wait_for(all_are_found, "every finding")
    assert [each.split(" +")[0] for each in findings if "ppm" not in each] == [
        "warning pcie_errors",
        "warning fec_uncorrected",
        "warning pause_storm",
        "note pcie_stalls",
    ]
    assert findings[0].endswith(f",fatal@{SWITCH}") and findings[1].startswith("warning fec_corrected")
    rows = errors(tree)
    with open(f"/sys/bus/pci/devices/{SWITCH}/aer_dev_fatal") as file:
        assert rows[f"aer_fatal@{SWITCH}"] == (file.read().split()[-1], "pcie")
    assert rows[f"aer_correctable@{SWITCH}"] == ("1", "pcie")
    assert rows["rx_pci_signal_integrity"] == ("5", "pcie")
    assert rows["fec_uncorrected_blocks"] == (str(rig.count("uncorrected_blocks")), "link")
    wait_for(lambda: not found(tree, *checks), "the window to pass")


def test_a_firmware_fault_agrees_with_devlink(look):
    def by_devlink():
        (reporter,) = json.loads(run("devlink", "-j", "health"))["health"][f"pci/{CARD}"]
        return reporter["state"], reporter["error"]

    tree = look("window=1s")
    assert found(tree, "firmware_fault") == []
    rig.switch("firmware_fault", 1)
    assert by_devlink() == ("error", 1)
    assert found(tree, "firmware_fault") == ["warning firmware_fault 1,fw_fatal,error"]
    run("devlink", "health", "recover", f"pci/{CARD}", "reporter", "fw_fatal")
    assert by_devlink() == ("healthy", 1)
    wait_for(lambda: not found(tree, "firmware_fault"), "the window to pass")


def test_acs_agrees_with_lspci_after_the_server_has_dropped_its_privilege(look):
    tree = look()
    for control, flags, column, notes in (
        ("1d", "ReqRedir+ CmpltRedir+", "on", [f"note acs {SWITCH_PORT}"]),
        ("01", "ReqRedir- CmpltRedir-", "off", []),
    ):
        run("setpci", "-s", SWITCH_PORT, f"ECAP_ACS+6.w={control}")
        assert flags in re.search(r"ACSCtl:.*", run("lspci", "-n", "-vv", "-s", SWITCH_PORT))[0]
        wait_for(lambda column=column: tree.table("topology")[0]["ACS"] == column, "the column")
        assert found(tree, "acs") == notes


def test_a_device_that_loses_its_uverbs_node_is_a_warning(look):
    def add_again():
        rig.switch("ethernet", 1)
        run("ip", "link", "set", "labeth0", "up")

    tree = look()
    assert found(tree, "no_verbs") == []
    with rig.switched("uverbs", 0):
        add_again()
        wait_for(lambda: found(tree, "no_verbs") == ["warning no_verbs none"], "the finding")
    add_again()
    wait_for(lambda: not found(tree, "no_verbs"), "it to clear")


def test_a_sensor_that_stalls_costs_the_other_columns_and_the_verdict_nothing(look):
    with rig.switched("sensor_stall", 1):
        tree = look("timeout=3s,watch=100ms")
        assert cable(tree)["SERIAL"] == "CMIS0001"
        assert (tree.value("status"), cable(tree)["FEC"]) == ("ok", "RS")
        assert [list(row.values()) for row in tree.table("daemon/incomplete")] == [
            ["cables", "-", "ETIMEDOUT"]
        ]


def test_only_the_watcher_and_readers_of_cables_cost_firmware_commands(look, figure):
    def cost_of(*names):
        before = rig.count("cable_commands")
        for name in names:
            tree.read(name)
        return rig.count("cable_commands") - before

    tree = look()
    assert cost_of("status", "metrics/rdma.prom", "errors", "topology") == 0
    figure("mlx5's commands for one cable", commands := cost_of("cables"))
    assert 0 < commands <= 90  # nine minutes' worth
    assert cost_of(*["metrics-cables/cables.prom"] * 3) == commands
    assert cost_of("ethernet") <= 45
    assert tree.table("ethernet")[0]["PFC"] == "0,3"
    modules.plug(modules.cmis(celsius=85))
    watching = look("watch=100ms")
    wait_for(lambda: "85C,module" in watching.read("health"), "the watcher to look")
