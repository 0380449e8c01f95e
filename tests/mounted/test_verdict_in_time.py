"""The verdict does not depend on when it is read, agrees with the drivers, and says where to look."""

import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from mounted import bundles, hosts, nodes
from mounted import reported_nodes as reported
from mounted.common import columns, expect_refusal
from mounted.nodes import findings, notes
from support import captures, prometheus
from support.processes import attempt, run
from support.tables import parse_table
from support.waiting import wait_for

UP = {"state": "4: ACTIVE", "phys_state": "5: LinkUp"}
ONE_LANE = {"rate": "100 Gb/sec (1X NDR)"}
LARGEST = {
    "symbol_error": 65535,
    "link_error_recovery": 255,
    "port_rcv_errors": 65535,
    "port_xmit_discards": 65535,
}
TIMEOUTS = "local_ack_timeout_err"


@pytest.fixture
def unwatched(node, saved):
    """Mounts the node so that each read of the verdict is one sample, and there is no other."""
    return lambda options="defaults": saved(node.root, f"ttl=0,watch=off,{options}")


@pytest.fixture
def roce_rails(node):
    return reported.roce_rails(node)


@pytest.fixture
def pass_a_window(node):
    """Tells the time by a burst on an adapter of its own, whose finding lasts for one window."""
    clock = node.infiniband(node.root_port(0xE0), "clock", board="CLOCK")
    totals = itertools.count(5000, 5000)

    def wait(tree, meanwhile=lambda: None):
        def has_passed():
            meanwhile()
            return "clock" not in findings(tree, "DEV")

        clock.set_port({"counters/port_rcv_errors": next(totals)})
        assert "clock" in findings(tree, "DEV")
        wait_for(has_passed, "the window to pass")

    return wait


# Looking and watching


def test_ports_that_fell_before_the_first_read_are_critical(roce_rails, node, unwatched):
    """Nothing but the mount's own look tells that they were ever up."""
    for rail in roce_rails:
        node.remove(f"class/net/{rail.without_address().netdev}/carrier_up_count")
    tree = unwatched()
    for rail in roce_rails[1:]:
        rail.set_port(hosts.DOWN)
    assert tree.value("status") == "critical"
    assert findings(tree) == [f"critical mlx5_{n} 1 link_down" for n in (1, 2, 3)]


def test_a_burst_before_the_first_read_counts(rails, unwatched):
    tree = unwatched()
    rails[1].set_port({"counters/symbol_error": 5000})
    assert findings(tree) == ["warning mlx5_1 1 symbol_error"]


@pytest.mark.parametrize(
    ("options", "shown"),
    [("defaults", "watch=10s"), ("watch=off", "watch=off"), ("cgroup=/system.slice", "watch=off")],
)
def test_a_mount_watches_by_default_unless_it_is_a_tenants(demo, options, shown):
    assert shown in demo(options).value("daemon/options").split(",")


def test_a_watching_mount_finds_a_fault_that_nobody_reads(rails, node, saved):
    tree = saved(node.root, "ttl=0,watch=50ms")
    rails[2].fall()
    wait_for(lambda: "mlx5_2 1 finding link_down:critical" in tree.standard_error(), "the finding in the log")


@pytest.mark.parametrize("build", [reported.infiniband_rails, reported.roce_rails])
@pytest.mark.parametrize("down", [7, 8])
def test_ports_that_fell_before_the_mount_are_critical_however_many(node, unwatched, build, down):
    for rail in build(node, 8)[:down]:
        rail.fall()
    assert findings(unwatched()) == [f"critical mlx5_{n} 1 link_down" for n in range(down)]


def test_a_port_that_has_an_address_was_meant_to_have_a_link(roce_rails, unwatched):
    roce_rails[1].fall().set_interface(carrier_up_count=0)
    for spare in roce_rails[2:]:
        spare.never_cabled()
    assert findings(unwatched()) == ["warning mlx5_1 1 link_down"]


# Counters


@pytest.mark.parametrize("counter", LARGEST)
@pytest.mark.parametrize("was_nearly_full", [False, True])
def test_a_counter_that_fills_is_a_warning_until_it_is_reset(
    rails, unwatched, pass_a_window, counter, was_nearly_full
):
    rails[1].set_port({f"counters/{counter}": LARGEST[counter] - 3 if was_nearly_full else 0})
    tree = unwatched("window=200ms")
    assert findings(tree) == []
    rails[1].set_port({f"counters/{counter}": LARGEST[counter]})
    assert findings(tree) == [f"warning mlx5_1 1 {counter}"]
    pass_a_window(tree)
    assert findings(tree) == [f"warning mlx5_1 1 {counter}"]
    tree.kill_server()
    assert findings(tree) == [f"warning mlx5_1 1 {counter}"]
    rails[1].set_port({f"counters/{counter}": 0})
    assert findings(tree) == []


def test_a_counter_that_was_full_from_the_start_is_a_note(rails, unwatched):
    rails[1].set_port({"counters/symbol_error": 65535})
    tree = unwatched()
    assert (findings(tree), notes(tree, "saturated")) == ([], ["mlx5_1"])


def test_more_than_120_symbol_errors_in_an_hour_warn_while_they_go_on(node, unwatched, pass_a_window):
    """At this rate a burst may have 48."""
    node.wire(nodes.GEN6)
    rail = node.infiniband(node.root_port(0x10), "mlx5_0", nodes.XDR)
    tree = unwatched("window=200ms")
    assert findings(tree) == []
    for total in (40, 80, 120):
        rail.set_port({"counters/symbol_error": total})
        assert findings(tree) == []
        pass_a_window(tree)
    rail.set_port({"counters/symbol_error": 121})
    assert findings(tree) == ["warning mlx5_0 1 symbol_error"]
    pass_a_window(tree)
    assert findings(tree) == []


def transport_errors(timeouts, flushes=0):
    """A flushed request counts as a failed one too."""
    counters = {TIMEOUTS: timeouts, "req_cqe_flush_error": flushes, "req_cqe_error": flushes}
    return bundles.under("hw_counters", counters)


@pytest.fixture
def lossy(rails):
    return rails[1].set_port(transport_errors(0))


def test_the_ack_timeouts_of_a_killed_job_are_a_note(lossy, unwatched):
    tree = unwatched()
    assert findings(tree) == []
    for total in (2000, 4000, 6000):
        lossy.set_port(transport_errors(total))
        assert findings(tree) == []
    assert notes(tree, TIMEOUTS) == ["mlx5_1"]


def test_jobs_that_are_killed_again_and_again_are_no_warning(lossy, unwatched, pass_a_window):
    tree = unwatched("window=2s")
    totals = itertools.count(1000, 1000)

    def kill_a_job():
        lossy.set_port(transport_errors(next(totals)))
        assert "mlx5_1" not in findings(tree, "DEV")

    assert findings(tree) == []
    pass_a_window(tree, meanwhile=kill_a_job)


@pytest.mark.parametrize("flushes_for_each", [0, 10])
def test_ack_timeouts_that_go_on_are_a_warning(lossy, unwatched, flushes_for_each):
    tree = unwatched("window=1s")
    totals = itertools.count(0, 1000)

    def lose_packets():
        total = next(totals)
        lossy.set_port(transport_errors(total, total * flushes_for_each))
        return findings(tree)

    assert wait_for(lose_packets, "a warning") == [f"warning mlx5_1 1 {TIMEOUTS}"]


@pytest.mark.parametrize("flushes", [0, 100000])
def test_ack_timeouts_with_link_errors_are_a_warning_at_once(lossy, unwatched, flushes):
    tree = unwatched()
    assert findings(tree) == []
    lossy.set_port(transport_errors(5000, flushes))
    lossy.set_port({"counters/symbol_error": 2})
    assert findings(tree) == [f"warning mlx5_1 1 {TIMEOUTS}"]


@pytest.mark.parametrize(("rise", "expected"), [(24, []), (25, ["warning mlx5_1 1 crc_errors"])])
def test_damaged_ethernet_frames(roce_rails, unwatched, pass_a_window, rise, expected):
    roce_rails[1].set_interface(**{"statistics/rx_crc_errors": 70000})
    tree = unwatched("window=200ms")
    assert findings(tree) == []
    roce_rails[1].set_interface(**{"statistics/rx_crc_errors": 70000 + rise})
    assert findings(tree) == expected
    pass_a_window(tree)
    assert findings(tree) == []


def test_a_pma_that_has_started_to_fail_is_critical_for_the_next_server_too(sim, faults):
    tree = sim(f"faults={faults}", options="ttl=0,watch=off,ignore=link_*,ignore=pcie_link")
    assert findings(tree) == []
    (faults / "fail-pma-mthca0").touch()
    assert findings(tree) == ["critical mthca0 - unreadable"]
    tree.kill_server()
    assert findings(tree) == ["critical mthca0 - unreadable"]
    (faults / "fail-pma-mthca0").unlink()
    wait_for(lambda: findings(tree) == [], "the PMA to be asked again")


# Links and devices that come and go


@pytest.mark.parametrize(
    ("mtus", "expected"), [((4200, 1500, 9000), []), ((9000, 9000, 9000), ["warning mlx5_0 1 link_flaps"])]
)
def test_a_carrier_that_falls_with_a_new_mtu_is_no_flap(node, unwatched, mtus, expected):
    (rail,) = reported.roce_rails(node, 1)
    tree = unwatched()
    assert findings(tree) == []
    for count, mtu in enumerate(mtus, 2):
        rail.set_interface(mtu=mtu, carrier_down_count=count, carrier_up_count=count)
        tree.read("status")
    assert findings(tree) == expected


@pytest.mark.parametrize(
    ("files", "check"),
    [({"counters/symbol_error": 5000}, "symbol_error"), ({"rate": nodes.NDR200}, "link_rate")],
)
def test_a_warning_outlasts_the_absence_of_its_adapters_files(node, unwatched, files, check):
    lone = node.infiniband(node.root_port(0x10), "lone")
    tree = unwatched()
    assert findings(tree) == []
    lone.set_port(files)
    assert findings(tree) == [f"warning lone 1 {check}"]
    for flaps in ([], ["warning lone - device_flaps"]):
        (node.sys / lone.device).rename(node.root.parent / "away")
        assert tree.value("status") == "critical"
        (node.root.parent / "away").rename(node.sys / lone.device)
        assert findings(tree) == [*flaps, f"warning lone 1 {check}"]


@pytest.mark.parametrize("member", ["p0", "p1"])
def test_either_member_of_a_bond_is_missed_until_it_is_back(node, unwatched, member):
    reported.bond(node)
    tree = unwatched()
    reported.set_bond_member(node, member, is_up=False)
    assert findings(tree) == ["warning mlx5_bond_0 1 bond_member"]
    assert member in findings(tree, "FOUND")[0]
    reported.set_bond_member(node, member, is_up=True)
    assert findings(tree) == []


@pytest.mark.parametrize(
    ("board", "driver", "has_interface", "check"),
    [
        ("RAIL", None, False, "no_driver"),
        ("RAIL", "mlx5_core", False, "no_device"),
        ("RAIL", "mlx5_core", True, "no_device"),
        ("RAIL", "vfio-pci", False, None),
        ("OTHER", None, False, None),
        ("OTHER", "mlx5_core", False, "no_device"),
        ("OTHER", "mlx5_core", True, None),
        ("OTHER", "igb", True, None),
        ("OTHER", "igb", False, None),
    ],
)
def test_an_ethernet_function_without_a_device(
    roce_rails, node, unwatched, board, driver, has_interface, check
):
    function = node.card_function(node.beside_gpu(0xA0), 0, hosts.ETHERNET, board, driver)
    if has_interface:
        node.add_interface(function, "eth9", 1500)
    tree = unwatched("ignore=no_adapter")
    assert findings(tree) == ([f"critical 0000:a3:00.0 - {check}"] if check else [])


def test_a_front_end_of_the_rails_model_may_have_no_driver(roce_rails, node, unwatched):
    node.card_function(node.root_port(0xA0), 0, hosts.ETHERNET, "RAIL", driver=None)
    tree = unwatched()
    assert (findings(tree), notes(tree, "no_driver")) == ([], ["0000:a1:00.0"])


# What drivers make up


def efa(node, lost_commands):
    function = node.plug(f"{node.root_port(0x10).path}.0", hosts.ETHERNET, "efa", vendor="0x1d0f")
    port = bundles.port("Unknown", nodes.EDR, hw_counters={"rx_drops": 0})
    counters = bundles.under("hw_counters", {"no_completion_cmds": lost_commands, "keep_alive_rcvd": 9})
    node.device(function, "efa_0", port, node_type="7: unspecified", **counters)


def test_an_efa_that_has_ever_lost_a_command_is_critical(node, unwatched):
    efa(node, lost_commands=1)
    assert findings(unwatched()) == ["critical efa_0 - no_completion_cmds"]


@pytest.mark.parametrize(("count", "expected"), [(1, []), (2, ["critical - - expected_ports"])])
def test_efas_fixed_rate_meets_any_expectation(node, unwatched, count, expected):
    efa(node, lost_commands=0)
    assert findings(unwatched(f"expect={count}x400")) == expected


@pytest.mark.parametrize(
    ("rate", "speed", "gbps"),
    [
        (nodes.IDLE_ETHERNET, 800000, 800),
        ("10 Gb/sec (4X SDR)", 800000, 800),
        ("2.5 Gb/sec (1X SDR)", 200000, 200),
        (nodes.IDLE_ETHERNET, 40000, 40),
        (nodes.IDLE_ETHERNET, -1, 40),
        (nodes.EDR, 200000, 100),
    ],
)
def test_a_made_up_rate_gives_way_to_the_interfaces_speed(node, unwatched, rate, speed, gbps):
    node.wire(nodes.GEN6)
    node.roce(node.root_port(0x10), "mlx5_0", rate).set_interface(speed=speed)
    tree = unwatched(f"expect=1x{gbps},expect=1x{gbps + 1}")
    assert findings(tree, "CHECK EXPECTED") == [f"expected_ports 1x{gbps + 1}"]


# Captures


@pytest.mark.parametrize("source", ["folder", "mount"])
def test_a_capture_has_one_verdict_while_the_node_changes(rails, node, unwatched, scratch, source):
    flags = [f"--from={unwatched().root}"] if source == "mount" else [f"--saved={node.root}", "-o", "ttl=0"]
    done = Event()

    def keep_changing():
        states = itertools.cycle(["1: DOWN", "4: ACTIVE"])
        while not done.wait(0.001):
            rails[1].set_port({"state": next(states)})

    with ThreadPoolExecutor() as pool:
        changing = pool.submit(keep_changing)
        try:
            for number in range(4):
                run("rdmafs-save", *flags, scratch / f"{number}.tar.gz")
        finally:
            done.set()
        changing.result()
    for capture in scratch.glob("*.tar.gz"):
        assert len(set(verdicts_in(capture).values())) == 1, verdicts_in(capture)


def verdicts_in(capture):
    def worst(severities):
        return min({*severities} - {"note"}, default="ok")

    files = captures.stored(capture)
    (number,) = prometheus.values(files["metrics/rdma.prom"].decode(), "rdma_health_status")
    return {
        "status": files["status"].decode().strip(),
        "health": worst(columns(parse_table(files["health"].decode()), "SEVERITY")),
        "json": worst(row["severity"] for row in json.loads(files["json/health.json"])),
        "metrics": ["ok", "warning", "critical"][int(number)],
        "reason": files["reason"].decode().strip().partition(":")[0],
    }


# reason, the columns that say where, and WHERE


def test_reason_names_the_worst_finding_and_counts_the_others(rails, unwatched):
    rails[0].set_port({"counters/link_downed": 255})  # a note, which is not counted
    tree = unwatched()
    assert tree.read("reason") == "ok\n"
    rails[3].fall()
    down = r"critical: mlx5_3 port 1 \(0000:43:00\.0\) has been down since \d\d:\d\d; reseat its cable"
    assert re.fullmatch(rf"{down}\n", tree.read("reason"))
    rails[1].set_port(ONE_LANE)
    assert re.fullmatch(rf"{down}; 1 more finding\n", tree.read("reason"))
    rails[2].set_port({"counters/symbol_error": 5000})
    assert re.fullmatch(rf"{down}; 2 more findings\n", tree.read("reason"))
    rails[3].set_port(UP | {"rate": nodes.NDR})
    assert re.fullmatch(r"warning: mlx5_[12] port 1 .*; 1 more finding\n", tree.read("reason"))


@pytest.mark.parametrize("name", ["w" * 63, "a b\nc", "\t" * 63])
def test_reason_is_one_short_line_whatever_the_name(rails, node, unwatched, name):
    node.infiniband(node.root_port(0xA0), name).fall()
    rails[1].set_port(ONE_LANE)
    assert re.fullmatch(r"critical: [ -~]{1,190}\n", unwatched().read("reason"))


def test_reason_is_not_ok_when_there_is_nothing_to_judge(node, unwatched):
    node.infiniband(node.root_port(0x10), "mlx5_0").never_cabled()
    assert unwatched().value("reason").startswith("unknown: ")


def test_health_and_adapters_have_the_pci_address(rails, unwatched):
    rails[1].fall()
    tree = unwatched("expect=4")
    assert findings(tree, "CHECK PCI") == ["expected_ports -", "link_down 0000:23:00.0"]
    assert {row["pci"] for row in tree.json("health")} == {None, "0000:23:00.0"}
    assert columns(tree.table("adapters"), "DEV PCI") == [f"{rail.name} {rail.pci}" for rail in rails]
    assert [row["pci"] for row in tree.json("adapters")] == [rail.pci for rail in rails]


def test_links_has_the_subnet_manager_and_the_valid_partition_keys(node, unwatched):
    keys = bundles.under("pkeys", dict(enumerate(["0xffff", "0x0000", "0x8001", "0x8000", "0x0002"])))
    node.infiniband(node.root_port(0x10), "mlx5_0").set_port(keys | {"sm_lid": "0x1a"})
    node.roce(node.root_port(0x20), "mlx5_1").set_port({"pkeys/0": "0xffff", "sm_lid": "0x0"})
    tree = unwatched()
    assert columns(tree.table("links"), "SM_LID PKEYS") == ["26 0xffff,0x8001,0x0002", "- -"]
    assert [row["sm_lid"] for row in tree.json("links")] == [26, None]


@pytest.mark.parametrize(
    ("where", "left"),
    [
        ("mlx5_1", "3"),
        ("mlx5_1/1", "3"),
        ("mlx5_1/2", "13"),
        ("mlx5_1/*", "3"),
        ("*/1", ""),
        ("mlx5_[23]/1", "1"),
        ("0000:23:00.0", "3"),
        ("23:00.0", "3"),
        ("0000:23:00.1", "13"),
        ("0001:23:00.0", "13"),
        ("0000:43:*", "1"),
        ("0000:?3:00.0", ""),
    ],
)
def test_ignore_takes_a_name_a_port_or_a_pci_address(node, unwatched, where, left):
    reported.rails_half_fallen(node)
    tree = unwatched(f"ignore=link_down@{where}")
    assert findings(tree, "DEV") == [f"mlx5_{n}" for n in left]
    assert notes(tree, "link_down") == [f"mlx5_{n}" for n in "13" if n not in left]


@pytest.mark.parametrize(
    ("build", "option"),
    [
        (reported.roce_probe_failed, "no_driver@43:00.0"),
        (reported.roce_torn_down, "no_device@0000:43:00.0"),
        (reported.rail_gone, "no_adapter@0000:64:00.0"),
        (reported.roce_no_address, "no_address@mlx5_3/1"),
        (reported.bond_member_down, "bond_member@mlx5_bond_0"),
    ],
)
def test_each_finding_can_be_ignored_where_it_is(node, unwatched, build, option):
    build(node)
    tree = unwatched(f"ignore={option}")
    assert (tree.value("status"), len(notes(tree, option.partition("@")[0]))) == ("ok", 1)


@pytest.mark.parametrize(
    "value",
    [
        "link_down@mthca0:2",
        "link_down@0000:3b:00",
        "link_down@mthca0/x",
        "link_down@mthca0/",
        "link_down@/1",
        "link_down@mthca0/1/1",
        "pcie_link@mlx5_0/1",
        "expected_ports@x",
    ],
)
def test_a_place_that_can_never_match_is_refused(point, value):
    expect_refusal(attempt("rdmafs", "--demo", "-o", f"ignore={value}", point), 2, value)
