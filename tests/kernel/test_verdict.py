"""The verdict does not depend on when it is read, and ordinary work on the node does not change it."""

import subprocess

import pytest

from kernel import oracle, rig
from kernel.verdicts import findings, serious
from support import captures, prometheus
from support.mounting import mounts_at, watched
from support.processes import attempt, program, run
from support.tables import parse_table
from support.waiting import PATIENCE, wait_for

INTERFACES = [f"labeth{index}" for index in range(4)]
WATCHING = "watch=100ms,ttl=0,timeout=1m"
LAST_THREE = 0b1110
THREE_DOWN = [f"critical lab_eth{index} link_down" for index in (1, 2, 3)]
FULL = 65535


def ip(*commands):
    """All in one process, since starting one is what takes time in the guest."""
    run("ip", "-batch", "-", input="\n".join(commands) + "\n")


def pci_address(device):
    return (oracle.SYSFS / device / "device").resolve().name


@pytest.fixture
def rails(keep):
    keep(rig.switched("ethernet", len(INTERFACES)))
    ip(*(f"link set {name} mtu 4200 up" for name in INTERFACES))


@pytest.fixture
def judge(mount):
    """Mounts the devices of a glob, and finds nothing wrong."""

    def mount_and_read(devices, options="watch=off"):
        tree = mount("-o", f"include={devices},ttl=0,timeout=1m,{options}")
        assert tree.value("status") == "ok", tree.read("health")
        return tree

    return mount_and_read


def test_a_mount_watches_by_default_and_ports_that_fell_before_the_first_read_are_critical(mount, rails):
    trees = [mount("-o", f"include=lab_eth*{options}") for options in ("", ",watch=off")]
    assert "watch=10s" in trees[0].read("daemon/options")
    ip(*(f"link set {name} down" for name in INTERFACES[1:]))
    for tree in trees:
        assert (tree.value("status"), findings(tree)) == ("critical", THREE_DOWN)


def test_ports_that_fell_before_the_mount_are_critical(mount, rails, keep):
    keep(rig.switched("pulled", LAST_THREE))
    keep(rig.switched("unplug", 1))
    tree = mount("-o", "include=lab_1,include=lab_eth*")
    assert findings(tree) == ["critical lab_1 link_down", *THREE_DOWN]


def test_ports_that_never_had_a_cable_are_spares(judge, keep):
    keep(rig.switched("ethernet", len(INTERFACES)))
    keep(rig.switched("pulled", LAST_THREE))
    keep(rig.switched("uncabled", 1))
    ip(*(f"link set {name} up" for name in INTERFACES))
    judge("lab_1,include=lab_eth*")


def test_a_counter_that_fills_before_the_first_read_warns(mount, keep):
    tree = mount("-o", "include=lab_1,watch=off")
    keep(rig.switched("noisy", 1))
    keep(rig.switched("xmit_discards", FULL))
    assert findings(tree) == ["warning lab_1 port_xmit_discards"]


def test_a_counter_that_filled_warns_until_it_is_reset(judge, keep):
    """The discards stop short of full, so their finding shows when the window has passed."""
    tree = judge("lab_1", "window=2s")
    keep(rig.switched("noisy", 1))
    with rig.switched("symbol_errors", FULL), rig.switched("xmit_discards", FULL // 2):
        wait_for(lambda: findings(tree) == ["warning lab_1 symbol_error"], "the window to pass")
        assert "port_xmit_discards" in tree.read("events")
        tree.kill_server()
        assert findings(tree) == ["warning lab_1 symbol_error"]
    assert findings(tree) == []


@pytest.mark.parametrize(("earlier", "expected"), [(119, []), (120, ["warning lab_1 symbol_error"])])
def test_the_121st_symbol_error_of_an_hour_warns(judge, keep, earlier, expected):
    tree = judge("lab_1", "window=2s")
    keep(rig.switched("noisy", 1))
    keep(rig.switched("symbol_errors", earlier))
    wait_for(lambda: findings(tree) == [], "the burst to leave the window")
    rig.switch("symbol_errors", earlier + 1)
    assert findings(tree) == expected


def test_a_pma_that_began_to_fail_stays_critical_when_the_server_is_replaced(judge):
    tree = judge("lab_1")
    with rig.switched("no_pma", 1):
        assert findings(tree) == ["critical lab_1 unreadable"]
        tree.kill_server()
        assert findings(tree) == ["critical lab_1 unreadable"]
    wait_for(lambda: findings(tree) == [], "the PMA to be asked again")


def test_an_adapter_that_keeps_returning_flaps_and_keeps_its_warning(judge, keep):
    tree = judge("lab_1")
    keep(rig.switched("flaps", 2))
    assert findings(tree) == ["warning lab_1 link_flaps"]
    with rig.switched("removed", 1):
        assert findings(tree) == ["critical lab_1 device_missing", "warning lab_1 link_flaps"]
    assert findings(tree) == ["warning lab_1 link_flaps"]
    rig.replug(1)
    rig.replug(1)
    assert findings(tree) == ["warning lab_1 device_flaps", "warning lab_1 link_flaps"]


def verdict_of(capture):
    """Its status and findings, once every file that has them is seen to agree."""
    stored = captures.stored(capture)
    status, reason, health, metrics = (
        stored[name].decode() for name in ("status", "reason", "health", "metrics/rdma.prom")
    )
    status, found = status.strip(), serious(parse_table(health))
    assert status == (found[0].split()[0] if found else "ok") == reason.strip().partition(":")[0]
    assert prometheus.values(metrics, "rdma_health_status") == [["ok", "warning", "critical"].index(status)]
    return status, found


def test_a_capture_without_a_mount_knows_a_port_without_a_subnet_manager(keep, scratch):
    keep(rig.switched("unmanaged", 1))
    run(program("rdmafs-save"), "-o", "include=lab_1", scratch / "a.tar.gz")
    assert verdict_of(scratch / "a.tar.gz") == ("critical", ["critical lab_1 no_subnet_manager"])


def test_a_capture_made_as_an_adapter_stalls_has_one_verdict(keep, scratch):
    """The stall may come before or after that verdict, so either is right."""
    keep(rig.switched("slow", 1))
    before = rig.counter_queries()
    command = [program("rdmafs-save"), "-o", "include=lab_1,ttl=0,timeout=1s", scratch / "a.tar.gz"]
    with rig.started(*command, stderr=subprocess.DEVNULL) as saver:
        wait_for(lambda: rig.counter_queries() > before + 16, "the capture to be under way")
        with rig.stalled(1):
            assert saver.wait(PATIENCE) == 0
    assert verdict_of(scratch / "a.tar.gz") in [("ok", []), ("critical", ["critical lab_1 unreadable"])]


def test_ignore_takes_a_device_a_port_or_a_pci_address(judge, scratch):
    exemptions = ["link_down@lab_0", "link_down@lab_1/1", "link_down@lab_2/2"]
    exemptions.append(f"link_rate@{pci_address('lab_0')}")
    tree = judge("lab_[012]", ",".join(f"ignore={each}" for each in exemptions))
    for switch, adapter in (("narrow", 0), ("unplug", 0), ("unplug", 1)):
        with rig.switched(switch, adapter):
            assert findings(tree) == []
    with rig.switched("unplug", 2):
        assert findings(tree) == ["critical lab_2 link_down"]

    refused = attempt(program("rdmafs"), "-o", "ignore=link_down@lab_1:1", scratch)
    assert (refused.returncode != 0, "lab_1:1" in refused.stderr, mounts_at(scratch)) == (True, True, [])


def test_reason_names_the_worst_finding_and_counts_the_others(judge, keep):
    tree = judge("lab_[012]")
    assert tree.read("reason") == "ok\n"
    keep(rig.switched("narrow", 0))
    keep(rig.switched("unplug", 2))
    (reason,) = tree.read("reason").splitlines()
    assert reason.startswith(f"critical: lab_2 port 1 ({pci_address('lab_2')}) ")
    assert reason.endswith("; 1 more finding")
    assert len(reason) <= 200


def test_pci_sm_lid_and_pkeys_agree_with_sysfs(mount, keep):
    keep(rig.switched("second_pkey", 0x8001))
    keep(rig.switched("unplug", 1))
    tree = mount("-o", "include=lab_1")
    ports = sorted(oracle.SYSFS.glob("lab_1/ports/*"))
    assert [(row["SM_LID"], row["PKEYS"]) for row in tree.table("links")] == [
        (str(int(oracle.sysfs(port / "sm_lid"), 16)), "0xffff,0x8001") for port in ports
    ]
    assert {oracle.sysfs(port / "pkeys/1") for port in ports} == {"0x8001"}
    for table in ("adapters", "health"):
        assert {row["PCI"] for row in tree.table(table)} == {pci_address("lab_1")}


@pytest.mark.parametrize(
    "hidden", [pytest.param("link_down_statistic", marks=pytest.mark.since("6.12")), "link_ext_stats"]
)
def test_reconfiguring_is_no_flap_and_a_pulled_cable_is(judge, rails, keep, hidden):
    """Either of the two ways to the hardware's count is enough."""
    keep(rig.switched(hidden, 0))
    tree = judge("lab_eth*", WATCHING)
    for mtu, ring in ((9000, "2048"), (4200, "4096")):
        ip(*(f"link set {name} mtu {mtu}" for name in INTERFACES))
        rig.wait_for_polls(len(INTERFACES))
        run("ethtool", "-G", "labeth0", "rx", ring)
        ip("link set labeth1 down")
        rig.wait_for_polls(len(INTERFACES))
        ip("link set labeth1 up")
    assert int(oracle.sysfs("/sys/class/net/labeth0/carrier_down_count")) == 4
    assert findings(tree) == []

    rig.flap_cables(0b0001)
    assert findings(tree) == []
    rig.flap_cables(0b0001)
    assert findings(tree) == ["warning lab_eth0 link_flaps"]


def test_flaps_of_an_adapter_that_came_after_the_mount_warn(mount, keep):
    tree = mount("-o", "include=lab_eth0,ttl=0,watch=off")
    keep(rig.switched("ethernet", 1))
    ip("link set labeth0 up")
    assert tree.value("status") == "ok"
    rig.flap_cables(0b0001)
    rig.flap_cables(0b0001)
    assert findings(tree) == ["warning lab_eth0 link_flaps"]


def test_without_a_count_in_hardware_only_a_new_mtu_excuses_a_fall(judge, rails, keep):
    keep(rig.switched("link_ext_stats", 0))
    keep(rig.switched("link_down_statistic", 0))
    tree = judge("lab_eth0")
    for mtu in (9000, 4200, 9000):
        ip(f"link set labeth0 mtu {mtu}")
        assert findings(tree) == []
    rig.flap_cables(0b0001)
    rig.flap_cables(0b0001)
    assert findings(tree) == ["warning lab_eth0 link_flaps"]


def test_damaged_frames_warn(judge, rails):
    tree = judge("lab_eth*")
    with rig.switched("crc_errors", "1,100000,0,0"):
        assert findings(tree) == ["warning lab_eth1 crc_errors"]


def test_a_bond_that_lost_a_member_warns_even_in_a_later_mount(judge, mount, keep):
    keep(rig.switched("lag", 1))
    keep(rig.switched("ethernet", 2))
    keep(rig.bonded("labeth0", "labeth1"))

    def wait_for_member(state):
        # The kernel sets operstate up to a second after the bond has seen the carrier.
        wanted = {"0/operstate": "up", "1/operstate": state, "1/bonding_slave/mii_status": state}
        wait_for(
            lambda: {file: oracle.sysfs(f"/sys/class/net/labeth{file}") for file in wanted} == wanted,
            f"the member to be {state}",
        )

    wait_for_member("up")
    tree = judge("lab_eth0")
    with rig.switched("pulled", 0b10):
        wait_for_member("down")
        assert oracle.sysfs("lab_eth0/ports/1/state") == "4: ACTIVE"
        assert findings(tree) == findings(mount("-o", "include=lab_eth0")) == ["warning lab_eth0 bond_member"]
    wait_for_member("up")
    assert findings(tree) == []


def test_the_one_rail_without_an_address_is_found(judge, rails):
    tree = judge("lab_eth*")
    ip(*(f"address add 198.51.100.{1 + index}/32 dev {name}" for index, name in enumerate(INTERFACES[:3])))
    wait_for(
        lambda: [each.partition(" ")[2] for each in findings(tree)] == ["lab_eth3 no_address"], "no_address"
    )
    ip("address add 198.51.100.4/32 dev labeth3")
    wait_for(lambda: findings(tree) == [], "the address to be seen")


def test_rtnl_that_is_held_beyond_the_timeout_blames_no_adapter(mount, rails, keep):
    keep(rig.switched("port_takes_rtnl", 1))
    tree = mount("-o", f"include=lab_eth0,include={rig.SOFT_ROCE},ttl=0,timeout=2s")
    wait_for(lambda: tree.value("status") == "ok", "the first verdict")

    def unreadable():
        rows = tree.table("health")
        return [(row["SEVERITY"], row["DEV"], row["FOUND"]) for row in rows if row["CHECK"] == "unreadable"]

    with rig.switched("hold_rtnl", 1):
        assert unreadable() == [("note", "lab_eth0", "RTNL"), ("note", rig.SOFT_ROCE, "RTNL")]
        assert tree.value("status") == "ok"
    wait_for(lambda: unreadable() == [], "the ports to answer")
    assert findings(tree) == []
    with rig.stalled(rig.ETHERNET, ["port_stall"]):
        # A probe of the lock that is paused takes the lock to be held, but each verdict probes again.
        wait_for(lambda: findings(tree) == ["critical lab_eth0 unreadable"], "the adapter to be blamed")


def test_reloading_the_driver_leaves_it_ok(bare_kernel):
    """Its interfaces come back closed, and are seen so."""

    def load():
        run("modprobe", "labhca", "adapters=1")
        rig.switch("ethernet", 1)

    load()
    ip("link set labeth0 up")
    with watched("-o", WATCHING) as tree:
        for _ in range(3):
            assert (tree.value("status"), findings(tree)) == ("ok", [])
            run("rmmod", "labhca")
            load()
            assert findings(tree) == []
            ip("link set labeth0 up")
        rig.wait_for_polls(3)
        assert (tree.value("status"), findings(tree)) == ("ok", [])


def test_killing_jobs_leaves_it_ok(judge, keep):
    tree = judge(f"lab_0,include={rig.SOFT_ROCE}", WATCHING)
    with rig.rping_connection("192.0.2.1", 7174), rig.held("qps", 20):
        rig.wait_for_polls(2)
    # Each of 128 QPs times out four times on its dead peer, and is killed before it gives up.
    keep(rig.switched("ticks", 4 * 128))
    rig.wait_for_polls(2)
    assert (tree.value("status"), findings(tree)) == ("ok", [])


@pytest.mark.parametrize("uplink_last", [0, 1])
def test_watching_asks_no_representor(mount, keep, uplink_last):
    keep(rig.switched("uplink_last", uplink_last))
    keep(rig.switched("representors", 8))
    mount("-o", f"include=lab_switch,{WATCHING}")
    rig.wait_for_polls(1)  # by when it has found the uplink
    before = rig.count("representor_queries")
    rig.wait_for_polls(1, polls=5)
    assert rig.count("representor_queries") == before
    oracle.sysfs("lab_switch/ports/2/state")
    assert rig.count("representor_queries") > before


def test_watching_repeats_neither_a_refused_query_nor_one_that_takes_rtnl(mount, rails, keep):
    keep(rig.switched("no_pma", 1))
    start = rig.count("refused_queries")
    tree = mount("-o", f"include=lab_1,include=lab_eth0,{WATCHING}")
    rig.wait_for_polls(3)
    tree.read("cables")  # The first poll reads them too, by itself, and this waits its turn behind that.
    rig.wait_for_polls(3)
    before = rig.count("refused_queries"), rig.count("ethtool_queries")
    assert before[0] > start
    rig.wait_for_polls(3, polls=5)
    assert (rig.count("refused_queries"), rig.count("ethtool_queries")) == before
