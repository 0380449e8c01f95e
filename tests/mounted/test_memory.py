"""Findings outlive the mount and the boot, and memory causes no false alarm."""

import os
import shutil

import pytest

from mounted import nodes
from mounted.common import columns, expect_refusal
from mounted.nodes import findings, notes
from mounted.recording import DOWN_AND_UP, events, flap, narrow, sampled
from support.processes import attempt

DOWN, UP = DOWN_AND_UP


def rename(node, adapter, name):
    os.rename(node.sys / adapter.device, node.sys / adapter.function / "infiniband" / name)
    node.remove(f"class/infiniband/{adapter.name}")
    adapter.name = name
    node.link(f"class/infiniband/{name}", adapter.device)


def replace(node, adapter):
    node.put(adapter.device, {"node_guid": f"0200:00ff:feaa:{next(node.serials):04x}"})


# What is remembered


@pytest.mark.parametrize("reboots", [False, True])
def test_a_lost_card_is_missed_although_another_has_its_name(machine, node, rails, reboots):
    with machine.mounted() as tree:
        flap(tree, rails[3], 2)
    rails[1].leave_the_bus()
    rename(node, rails[2], "mlx5_1")
    rename(node, rails[3], "mlx5_2")
    if reboots:
        machine.reboot()
    tree = machine.mount()
    assert findings(tree, "SEVERITY DEV CHECK PCI") == [
        f"critical mlx5_1 device_missing {rails[1].pci}",
        f"warning mlx5_2 link_flaps {rails[3].pci}",
    ]
    assert events(tree, "cleared") == ["mlx5_3 link_down"] * 2
    assert events(tree, "boot") == ["- after_shutdown"] * reboots


def test_a_new_mount_keeps_findings_their_times_and_the_log(machine, rails):
    with machine.mounted() as tree:
        rails[0].set_port({"counters/symbol_error": 5000})
        tree.read("status")
        tree.read("status")
        for rail in rails:
            rail.set_port({"rate": nodes.NDR200})
        health, log = tree.read("health"), tree.read("events.log")
    tree = machine.mount("ignore=mtu")
    assert len(findings(tree)) == 5
    assert (tree.read("health"), tree.read("events.log")) == (health, log)
    assert columns(tree.table("errors"), "DEV COUNTER RISE") == ["mlx5_0 symbol_error 5000"]


def test_what_happens_between_two_mounts_of_one_boot_counts(machine, rails):
    with machine.mounted():
        pass
    rails[2].set_port({"counters/link_downed": 3})
    assert findings(machine.mount()) == ["warning mlx5_2 1 link_flaps"]


def test_flaps_add_up_across_a_boot(machine, rails):
    with machine.mounted() as tree:
        flap(tree, rails[0])
    machine.reboot()
    tree = machine.mount()
    assert tree.value("status") == "ok"
    flap(tree, rails[0])
    assert findings(tree, "DEV CHECK FOUND") == ["mlx5_0 link_flaps 2/24h"]


def test_changes_of_firmware_link_kernel_and_card_are_events(machine, node, rails):
    with machine.mounted() as tree:
        firmware, guid = tree.value("devices/mlx5_0/fw_ver"), tree.value("devices/mlx5_2/node_guid")
    node.put(rails[0].device, {"fw_ver": "99.1"})
    narrow(node, rails[1], 8)
    replace(node, rails[2])
    machine.reboot()
    machine.pretend("/proc/sys/kernel/osrelease", "9.9.9")
    tree = machine.mount()
    assert events(tree, "firmware") == [f"mlx5_0 {firmware}->99.1"]
    assert events(tree, "pcie") == ["mlx5_1 32GT/s,x16->32GT/s,x8"]
    assert events(tree, "card") == [f"mlx5_2 {guid}->{tree.value('devices/mlx5_2/node_guid')}"]
    assert events(tree, "kernel") == [f"- {os.uname().release}->9.9.9"]
    assert columns(tree.table("history/boots"), "KERNEL ADAPTERS END") == [
        f"{os.uname().release} 4 shutdown",
        "9.9.9 4 -",
    ]


def test_a_mount_of_some_devices_leaves_the_memory_of_the_rest(machine, rails):
    with machine.mounted():
        pass
    rails[3].leave_the_bus()
    with machine.mounted("include=mlx5_0") as tree:
        sampled(tree)
    assert findings(machine.mount(), "DEV CHECK") == ["mlx5_3 device_missing"]


def test_a_port_that_fell_just_before_a_boot_is_not_seen_to_clear(machine, rails):
    with machine.mounted() as tree:
        rails[0].set_port(DOWN)
        since = findings(tree, "SINCE")
    machine.reboot()
    tree = machine.mount()
    assert (notes(tree, "link_down", "SINCE"), events(tree, "cleared")) == (since, [])


@pytest.mark.parametrize("state", [DOWN, {"state": "2: INIT", "phys_state": "5: LinkUp"}])
def test_a_port_that_was_faulty_gets_no_time_to_come_up(machine, rails, state):
    with machine.cut_off() as tree:
        rails[0].set_port(DOWN)
        sampled(tree)
    rails[0].set_port(state)
    machine.reboot()
    tree = machine.mount()
    assert tree.value("status") == "critical"
    rails[0].set_port(UP)
    assert tree.value("status") == "ok"


# No false alarm


def test_expected_ports_may_still_come_after_a_boot(machine, rails):
    with machine.mounted("expect=4"):
        pass
    for rail in rails:
        rail.set_port(DOWN)
    machine.reboot()
    tree = machine.mount("expect=4")
    assert (tree.value("status"), notes(tree, "expected_ports", "FOUND")) == ("ok", ["0"])


def test_a_card_that_is_replaced_leaves_its_faults_behind(machine, node, rails):
    with machine.mounted() as tree:
        flap(tree, rails[1], 2)
        assert tree.value("status") == "warning"
    replace(node, rails[1])
    machine.reboot()
    assert machine.mount().value("status") == "ok"


def test_a_reboots_own_falls_and_counters_that_start_again_are_nothing(machine, rails):
    for boot in range(3):
        for rail in rails:
            rail.set_port({**DOWN, "counters/link_downed": 0, "counters/symbol_error": 0})
        if boot == 0:
            for rail in rails:
                rail.set_port(UP)
        with machine.mounted() as tree:
            assert tree.value("status") == "ok"
            for state in ({"state": "2: INIT", "phys_state": "5: LinkUp"}, UP):
                for rail in rails if boot else ():
                    rail.set_port({**state, "counters/symbol_error": 900})
                assert tree.value("status") == "ok"
            for rail in rails:
                rail.set_port({**DOWN, "counters/link_downed": 1})
            assert tree.value("status") == "critical"
        machine.reboot()


def test_a_card_whose_driver_is_not_loaded_yet_may_still_come(machine, node, rails):
    with machine.mounted():
        pass
    rails[3].lose_driver()
    machine.reboot()
    tree = machine.mount()
    assert (tree.value("status"), notes(tree, "device_missing")) == ("ok", ["mlx5_3"])


@pytest.mark.parametrize("reboots", [False, True])
def test_a_store_from_other_hardware_is_no_evidence(machine, node, rails, reboots):
    with machine.mounted() as tree:
        rails[0].fall()
        assert tree.value("status") == "critical"
    shutil.rmtree(node.sys)
    for number in range(2):
        node.infiniband(node.root_port(0xC0 + 4 * number), f"ib{number}", nodes.HDR)
    if reboots:
        machine.reboot()
    assert machine.mount().value("status") == "ok"


def test_nodes_that_share_the_directory_have_a_store_each(machine, node, rails, scratch):
    with machine.mounted():
        pass
    rails[3].leave_the_bus()
    machine.pretend("/proc/sys/kernel/hostname", "another")
    if os.path.exists(uuid := "/sys/class/dmi/id/product_uuid"):
        machine.pretend(uuid, "4c4c4544-0042-3510-8052-b4c04f4e4433")
    tree = machine.mount()
    assert "device_missing" not in tree.read("health")
    sampled(tree)
    assert len(list(machine.store.glob("*.db"))) == 2


# How much is kept


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("keep=0", "too short"),
        ("keep=soon", "not a duration"),
        ("keep_size=10", "1M"),
        ("keep_size=5X", "100M"),
    ],
)
def test_a_bad_limit_is_refused(point, option, cause):
    expect_refusal(attempt("rdmafs", "--demo", "-o", option, point), 2, option, cause)


def test_the_limits_read_back(machine, rails):
    options = machine.mount("keep=1W,keep_size=0.5 GB").value("daemon/options").split(",")
    assert {f"history={machine.store}", "keep=7d", "keep_size=500M"} <= set(options)
