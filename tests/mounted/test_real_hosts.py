"""Each vendor's counters, each kind of function, and hosts that lack something."""

import collections

import pytest

from mounted import bundles, hosts
from mounted.common import columns
from mounted.hosts import DOWN, NO_ERRORS, infiniband, roce
from support import prometheus

TOTALS = "RX_BYTES TX_BYTES RX_PACKETS TX_PACKETS"
METRICS = "metrics/rdma.prom"


@pytest.fixture
def adapter(host, saved):
    def mount(driver, *ports, **files):
        host.device(host.function(driver=driver), "hca", *ports, **files)
        return saved(host.root)

    return mount


def gauges(tree):
    return {
        has["counter"] for name, has, _ in prometheus.parse(tree.read(METRICS)) if name == "rdma_stat_level"
    }


def test_ionic(adapter):
    traffic = {
        "ucast_bytes": (9000, 7000),
        "mcast_bytes": (100, 20),
        "ucast_pkts": (90, 70),
        "mcast_pkts": (1, 2),
    }
    counters = {
        "tx_rdma_retx_pkts": 5,
        "resp_rx_outouf_seq": 6,
        "resp_rx_outof_buf": 7,
        "rx_rdma_cnp_pkts": 8,
    }
    for name, (received, sent) in traffic.items():
        counters |= {f"rx_rdma_{name}": received, f"tx_rdma_{name}": sent}
    tree = adapter("ionic", roce(hw_counters=counters))
    assert columns(tree.table("traffic"), TOTALS) == ["9100 7020 91 72"]
    assert columns(tree.table("errors"), "COUNTER KIND") == [
        "resp_rx_outof_buf drop",
        "resp_rx_outouf_seq retry",
        "tx_rdma_retx_pkts retry",
    ]


def test_erdma_with_alibabas_names(adapter):
    counters = {
        "hw_rx_bytes_cnt": 5000,
        "hw_tx_bytes_cnt": 6000,
        "hw_rx_packets_cnt": 50,
        "hw_tx_packets_cnt": 60,
    }
    assert columns(adapter("erdma", roce(hw_counters=counters)).table("traffic"), TOTALS) == [
        "5000 6000 50 60"
    ]


def test_mana(adapter):
    counters = {"rx_bytes": 3000, "tx_bytes": 4000, "rx_packets": 30, "tx_packets": 40}
    tree = adapter(
        "mana", roce(hw_counters=counters | {"responder_malformed_wqe": 2, "current_rate": 100000})
    )
    assert columns(tree.table("traffic"), TOTALS) == ["3000 4000 30 40"]
    assert columns(tree.table("errors"), "COUNTER KIND") == ["responder_malformed_wqe fatal"]
    assert gauges(tree) == {"current_rate"}


def test_omni_path_counts_flits(adapter):
    port = infiniband(counters={"port_rcv_data": 1000, "port_xmit_data": 2000})
    tree = adapter("hfi1", port, **{"hw_counters/DRIVER_CtxtsOpen": 12})
    assert columns(tree.table("traffic"), TOTALS) == ["8000 16000 - -"]
    assert prometheus.values(tree.read(METRICS), "rdma_port_receive_bytes_total") == [8000]
    assert gauges(tree) == {"DRIVER_CtxtsOpen"}


def test_bnxt_res_counters_never_saturate(adapter):
    tree = adapter("bnxt_en", roce(counters={"port_rcv_errors": 65535}))
    assert columns(tree.table("errors"), "COUNTER SATURATED") == ["port_rcv_errors no"]


def test_a_port_without_a_pma_has_no_errors_and_is_readable(adapter):
    tree = adapter("i40e", roce(counters=dict.fromkeys(NO_ERRORS, "N/A (no PMA)")))
    assert tree.table("errors") == tree.table("daemon/incomplete") == []
    assert prometheus.values(tree.read(METRICS), "rdma_device_readable") == [1]


def test_a_device_without_ports_is_shown_and_is_not_readable(host, saved):
    host.device(host.function(), "mlx5_0", infiniband())
    host.device(host.function("0000:00:02.0/0000:02:00.0"), "mlx5_1")
    tree = saved(host.root)
    for table in ("links", "traffic"):
        assert set(tree.table(table)[1].values()) == {"mlx5_1", "-"}
    assert columns(tree.table("adapters"), "DEV PORTS") == ["mlx5_0 1", "mlx5_1 0"]
    prometheus.expect_valid(tree.read(METRICS))
    assert prometheus.values(tree.read(METRICS), "rdma_device_readable") == [1, 0]


def test_a_port_in_training_has_no_rate(adapter):
    port = infiniband("10 Gb/sec (4X SDR)", state="1: DOWN", phys_state="4: PortConfigurationTraining")
    tree = adapter("mlx5_core", port)
    assert columns(tree.table("links"), "STATE PHYS_STATE GBPS WIDTH SPEED") == ["DOWN TRAINING - - -"]
    assert prometheus.values(tree.read(METRICS), "rdma_port_rate_bytes_per_second") == []


@pytest.mark.parametrize(
    ("rate", "shown"),
    [("200 Gb/sec (2X NDR)", "200 2X NDR"), ("10 Gb/sec (4X)", "10 4X -"), ("56 Gb/sec", "56 - -")],
)
def test_width_and_speed(adapter, rate, shown):
    assert columns(adapter("mlx5_core", infiniband(rate)).table("links"), "GBPS WIDTH SPEED") == [shown]


def test_an_iwarp_gid_may_begin_with_fe(adapter):
    tree = adapter("ice", roce(**{"gids/0": "fe80:1122:3344:0000:0000:0000:0000:0000"}), node_type="4: RNIC")
    assert columns(tree.table("gids"), "INDEX TYPE") == ["0 iWARP"]


def test_a_pods_gids_start_late(host, saved):
    hosts.pod(host)
    assert columns(saved(host.root).table("links"), "NETDEV") == ["net1"]


def test_functions_have_their_roles_and_parents(host, saved):
    hosts.sriov(host)
    tree = saved(host.root)
    assert columns(tree.table("adapters"), "DEV ROLE PARENT DRIVER BOARD PORTS") == [
        "mlx5_0 pf - mlx5_core MT_1 1",
        "mlx5_2 vf mlx5_0 mlx5_core MT_1 1",
        "mlx5_3 sf mlx5_0 mlx5_core MT_1 1",
    ]
    assert columns(tree.table("links"), "ROLE GBPS PCI NUMA") == [
        "pf 400 0000:01:00.0 1",
        "vf - 0000:01:00.2 1",
        "sf - 0000:01:00.0 1",
    ]
    for metric in ("rdma_device_info", "rdma_port_info"):
        assert prometheus.values(tree.read(METRICS), metric, device="mlx5_2", role="vf") == [1]


def test_a_virtual_function_whose_parent_has_no_device_names_its_address(host, saved):
    hosts.sriov(host)
    (host.sys / "class/infiniband/mlx5_0").unlink()
    assert saved(host.root).table("adapters")[0]["PARENT"] == "0000:01:00.0"


def test_a_multi_plane_adapters_traffic_is_counted_once(host, saved):
    function = host.function(kind=hosts.INFINIBAND)
    host.device(function, "mlx5_0", infiniband(counters={"port_rcv_data": 400}))
    host.device(function, "smi0", *[infiniband(counters={"port_rcv_data": 100})] * 4)
    host.interface(function, "ib0")
    tree = saved(host.root)
    assert columns(tree.table("adapters"), "ROLE PARENT PORTS") == ["pf - 1", "smi mlx5_0 4"]
    assert columns(tree.table("links"), "ROLE NETDEV") == ["pf ib0", *["smi -"] * 4]
    assert prometheus.values(tree.read(METRICS), "rdma_port_receive_bytes_total") == [1600]


def test_representors_do_not_repeat_the_uplinks_counters(host, saved):
    function = host.function()
    counters = {"port_rcv_data": 100, "port_rcv_errors": 1}
    ports = [roce(counters=counters, **{"gid_attrs/ndevs/0": name}) for name in ("rep0", "rep1", "eth0")]
    for name, port_name in (("rep0", "pf0vf0"), ("rep1", "c1pf0sf7"), ("eth0", "p0")):
        host.interface(function, name, phys_port_name=port_name)
    host.device(function, "mlx5_0", *ports)
    tree = saved(host.root)
    assert columns(tree.table("links"), "ROLE") == ["representor", "representor", "pf"]
    assert columns(tree.table("traffic"), "RX_BYTES") == ["-", "-", "400"]
    assert {row["PORT"] for table in ("counters", "errors") for row in tree.table(table)} == {"3"}
    assert tree.value("devices/mlx5_0/ports/1/counters/port_rcv_data") == "100"


def test_both_ports_of_a_two_port_ethernet_adapter_are_physical(adapter):
    assert columns(adapter("mlx4_core", roce(), roce(**DOWN)).table("links"), "ROLE") == ["pf", "pf"]


def test_software_devices(saved, bundle):
    files = bundles.device("rxe0", roce(hw_counters={"sent_pkts": 1, "rcvd_pkts": 1}), parent="eth0")
    files |= bundles.device("siw0", roce(), node_desc="Software iWARP stack")
    tree = saved(bundles.save(bundle, files))
    assert columns(tree.table("adapters"), "ROLE PARENT DRIVER") == ["software eth0 rxe", "software - siw"]


def test_the_37_errors_of_a_working_h100_node_have_their_kinds(host, saved):
    hosts.h100(host)
    assert collections.Counter(columns(saved(host.root).table("errors"), "COUNTER KIND")) == {
        "excessive_buffer_overrun_errors link": 9,
        "port_rcv_errors link": 9,
        "link_downed link": 1,
        "port_rcv_switch_relay_errors drop": 9,
        "roce_adp_retrans retry": 9,
    }


def test_a_multiport_switch_has_two_uplinks_and_its_transport_counters_are_judged(host, saved):
    function, names = host.function(), {"rep0": "pf0vf0", "eth0": "p0", "eth1": "p1", "rep1": "pf1vf0"}
    for name, port_name in names.items():
        host.interface(function, name, phys_port_name=port_name)
    ports = [roce(counters=NO_ERRORS, **{"gid_attrs/ndevs/0": name}) for name in names]
    host.device(function, "mlx5_0", *ports, **{"hw_counters/local_ack_timeout_err": 0})
    tree = saved(host.root)
    assert columns(tree.table("links"), "ROLE") == ["representor", "pf", "pf", "representor"]
    assert tree.value("status") == "ok"
    host.put("class/infiniband/mlx5_0", {"hw_counters/local_ack_timeout_err": 9000})
    assert columns(tree.table("health"), "PORT CHECK") == ["- local_ack_timeout_err"]
