"""The verdict on saved hosts with one fault planted, its options, and its recipes."""

import json
import re
import signal
import subprocess
import time

import pytest

from mounted import hosts
from mounted.common import columns, expect_refusal
from mounted.hosts import DOWN, NO_ERRORS, infiniband, roce
from support import prometheus
from support.documents import REPOSITORY
from support.processes import attempt, has_stopped
from support.waiting import wait_for

FAULTS = {
    "down": (DOWN, "link_down DOWN,DISABLED ACTIVE"),
    "one lane": ({"rate": "100 Gb/sec (1X NDR)"}, "link_rate 100Gb/s,1X 400Gb/s"),
    "no subnet manager": ({"state": "2: INIT"}, "no_subnet_manager INIT,LINK_UP ACTIVE"),
    "burst": ({"counters/symbol_error": 5000}, "symbol_error +5000/60s <=24/60s"),
}


def findings(tree, fields="SEVERITY DEV CHECK"):
    """Without the notes."""
    return columns([row for row in tree.table("health") if row["SEVERITY"] != "note"], fields)


def notes(tree):
    return columns([row for row in tree.table("health") if row["SEVERITY"] == "note"], "DEV CHECK FOUND")


def cards(host, *each_cards_ports):
    """Adapters whose ports are each a PCI function, as mlx5's are. They are called hca0, hca1 and so on."""
    count = 0
    for card, ports in enumerate(each_cards_ports, 1):
        for function, port in enumerate(ports):
            host.device(host.function(f"0000:00:0{card}.0/0000:0{card}:00.{function}"), f"hca{count}", port)
            count += 1


@pytest.fixture
def h100(host, saved):
    hosts.h100(host)
    return lambda options="defaults": saved(host.root, f"ttl=0,{options}")


def test_a_working_h100_node_is_ok(h100):
    tree = h100()
    assert (tree.value("status"), findings(tree)) == ("ok", [])
    assert {row["CHECK"] for row in tree.table("health")} == {"saturated"}
    assert prometheus.values(tree.read("metrics/rdma.prom"), "rdma_health_status") == [0]


@pytest.mark.parametrize("fault", FAULTS)
def test_one_fault_gives_exactly_its_finding(h100, host, fault):
    tree = h100()
    assert tree.value("status") == "ok"
    files, finding = FAULTS[fault]
    host.change("mlx5_5", files)
    severity = "critical" if "state" in files else "warning"
    assert findings(tree, "SEVERITY DEV PORT CHECK FOUND EXPECTED") == [f"{severity} mlx5_5 1 {finding}"]
    assert tree.value("status") == severity
    text = tree.read("metrics/rdma.prom")
    prometheus.expect_valid(text)
    assert prometheus.values(text, "rdma_health_finding", device="mlx5_5", severity=severity) == [1]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("down", ["warning mlx5_5 link_down"]),
        ("one lane", ["warning mlx5_5 link_rate"]),
        ("no subnet manager", ["critical mlx5_5 no_subnet_manager"]),
        ("burst", []),
    ],
)
def test_a_fault_from_before_the_mount(h100, host, fault, expected):
    host.change("mlx5_5", FAULTS[fault][0])
    assert findings(h100()) == expected


UP, SLOW, UNCABLED = infiniband(), infiniband("100 Gb/sec (4X EDR)"), infiniband(**DOWN)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ([[UP, UNCABLED]], []),
        ([[UP, UNCABLED]] * 4, []),
        ([[UP, UP], [UP, UNCABLED], [UP, UNCABLED]], []),
        ([[UP, SLOW]] * 4, []),
        ([[UP], [UP], [SLOW], [SLOW]], []),
        ([[UP], [UP], [UNCABLED]], ["warning hca2 link_down"]),
        ([[UP, UP], [UP, UNCABLED]], []),
        ([[UP, UP], [UP, UP], [UP, UNCABLED]], ["warning hca5 link_down"]),
        ([[UP], [SLOW]], ["warning hca1 link_rate"]),
    ],
)
def test_only_the_odd_one_out_is_a_finding(host, saved, layout, expected):
    cards(host, *layout)
    assert findings(saved(host.root)) == expected


def test_what_a_port_counted_before_it_first_came_up_is_no_finding(host, saved):
    cards(host, [UP], [UNCABLED])
    tree = saved(host.root)
    for files in ({}, {"counters/link_downed": 3, "counters/symbol_error": 500}, {"state": "4: ACTIVE"}, {}):
        host.change("hca1", files)
        assert findings(tree) == []


def test_idle_functions_are_no_finding(host, saved):
    hosts.sriov(host)
    tree = saved(host.root)
    assert (tree.value("status"), tree.table("health")) == ("ok", [])


def test_with_no_port_up_there_is_nothing_to_judge(host, saved):
    cards(host, [UNCABLED])
    assert saved(host.root).value("status") == "unknown"


def test_errors_that_cannot_be_seen_are_notes(host, saved):
    cards(host, [roce(counters=dict.fromkeys(NO_ERRORS, "N/A (no PMA)"))], [roce()])
    tree = saved(host.root)
    assert (tree.value("status"), notes(tree)) == ("ok", ["hca0 no_counters no_PMA", "hca1 no_counters none"])


def test_what_cannot_be_read_is_never_ok(host, saved):
    cards(host, [UP], [infiniband(state=None)], [infiniband(counters={"symbol_error": ""})])
    host.device(host.function("0000:00:09.0/0000:09:00.0"), "portless")
    assert findings(saved(host.root), "SEVERITY DEV CHECK FOUND") == [
        "critical hca1 unreadable state",
        "critical hca2 unreadable symbol_error",
        "critical portless unreadable no_ports",
    ]


def test_other_firmware_is_a_note(h100, host):
    host.put("class/infiniband/mlx5_7", {"fw_ver": "28.39.1002"})
    assert "mlx5_7 firmware 28.39.1002" in notes(h100())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("expect=8x400,expect=9", []),
        ("expect= 9 X 400Gb/s", ["8x400 9x400"]),
        ("expect=10,expect=9x200", ["9 10"]),
    ],
)
def test_expect(h100, options, expected):
    assert findings(h100(options), "FOUND EXPECTED") == expected


@pytest.mark.parametrize(
    ("option", "verdict"),
    [
        ("link_rate", "ok"),
        ("LINK_*@mlx5_[45]", "ok"),
        ("link_rate@mlx5_4", "warning"),
        ("symbol_error", "warning"),
    ],
)
def test_ignore_makes_a_note(h100, host, option, verdict):
    host.change("mlx5_5", FAULTS["one lane"][0])
    tree = h100(f"ignore={option}")
    assert tree.value("status") == verdict
    assert "link_rate" in columns(tree.table("health"), "CHECK")


@pytest.mark.parametrize(
    ("option", "words"),
    [
        *(
            (f"expect={value}", "expect=8x400")
            for value in ("0", "-1", "8x", "x400", "8x0", "8xnan", "1.5", "8x4x4")
        ),
        ("ignore=link_dwon", "link_down"),
        ("ignore=symbol_errors", "symbol_error"),
        ("ignore=link_down@mlx5_0:1", "@DEVICE/PORT"),
        ("ignore=@mlx5_0", "CHECK@WHERE"),
        ("window=0", "too short"),
    ],
)
def test_a_bad_option_is_refused(point, option, words):
    expect_refusal(attempt("rdmafs", "--demo", "-o", option, point), 2, words)


def test_a_finding_comes_survives_a_restart_and_clears(h100, host):
    tree = h100()
    tree.read("status")
    host.change("mlx5_5", DOWN | {"counters/symbol_error": 5000})
    before = tree.read("health")
    tree.kill_server()
    assert tree.read("health") == before
    assert "symbol_error 5000 5000" in columns(tree.table("errors"), "COUNTER VALUE RISE")

    host.change("mlx5_5", {"state": "4: ACTIVE"})
    assert findings(tree) == ["warning mlx5_5 symbol_error"]
    events = [
        row for row in tree.table("events") if row["DEV"] == "mlx5_5" and "saturated" not in row["DETAIL"]
    ]
    assert columns(events, "EVENT DETAIL") == [
        "state ACTIVE->DOWN",
        "errors symbol_error:+5000",
        "finding link_down:critical:DOWN,DISABLED",
        "finding symbol_error:warning:+5000/60s",
        "state DOWN->ACTIVE",
        "cleared link_down",
    ]
    assert "event: mlx5_5 1 cleared link_down\n" in wait_for(
        lambda: "cleared" in tree.standard_error() and tree.standard_error(), "the event to be logged"
    )


def test_tail_shows_each_event_once_through_a_full_history_a_rotation_and_a_restart(host, saved, scratch):
    ports = 100
    host.device(host.function(driver="ib_qib"), "h" * 60, *[UP] * ports)
    tree = saved(host.root)
    tree.read("status")
    followed = scratch / "followed"
    with (
        open(followed, "w") as output,
        subprocess.Popen(
            ["tail", "-n", "+1", "-s", "0.05", "-F", tree / "events.log"],
            stdout=output,
            stderr=subprocess.DEVNULL,
        ) as tail,
    ):
        try:
            for turn in range(50):
                state = "4: ACTIVE" if turn % 2 else "1: DOWN"
                host.put(
                    f"class/infiniband/{'h' * 60}",
                    {f"ports/{port + 1}/state": state for port in range(ports)},
                )
                tree.read("status")
                if turn == 10:
                    # A call that is under way dies with the server.
                    tail.send_signal(signal.SIGSTOP)
                    wait_for(lambda: has_stopped(tail.pid), "tail to stop")
                    tree.kill_server()
                    tail.send_signal(signal.SIGCONT)
            whole = tree.read("events.log.1") + tree.read("events.log")
            wait_for(lambda: followed.read_text() == whole, "tail to catch up")
        finally:
            tail.kill()
    assert whole.count("\n") > 2 * 4096
    assert [line.split() for line in whole.splitlines()[-4096:]] == [
        list(row.values()) for row in tree.table("events")
    ]


def test_the_probe_for_kubernetes_passes_only_a_healthy_node(h100, host, point):
    text = (REPOSITORY / "docs/containers.md").read_text()
    probe = " ".join(json.loads(re.search(r"command: (\[.*\])", text)[1]))

    def passes(root):
        return attempt("bash", "-c", probe.replace("/mnt/rdma", str(root))).returncode == 0

    tree = h100()
    assert passes(tree.root)
    assert not passes(point)
    host.change("mlx5_5", DOWN)
    assert not passes(tree.root)


def test_packets_per_second(demo):
    tree = demo("ttl=0")
    first = tree.json("traffic")[0]
    time.sleep(0.1)
    second = tree.json("traffic")[0]
    assert first["rx_packets_per_s"] is None
    assert second["rx_packets_per_s"] > second["tx_packets_per_s"] > 0
