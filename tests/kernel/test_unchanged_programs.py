"""Programs that know nothing of rdmafs: on the tree, under rdmafs-run and in a container."""

import contextlib
import http.client

import pytest

from kernel import oracle, rig
from support.files import read_text
from support.processes import NOBODY, NOBODY_RUNS, attempt, program, run
from support.waiting import wait_for

USERS = {"root": [], "nobody": NOBODY_RUNS}
CONNECTED_QPS = "awk 'NR > 1 && $8 == 5 { print $9 }' /proc/rdma_cm"


@pytest.fixture(scope="module")
def wrapper(tree):
    return [program("rdmafs-run"), "--from", tree.root, "--"]


@pytest.mark.parametrize("command", ["ibstat", "ibstatus", "ibv_devinfo -v"])
def test_a_diagnostic_prints_the_same_under_rdmafs_run(tree, wrapper, command):
    expected = run(*command.split())
    assert rig.SOFT_ROCE in expected
    # Only the tree has `protocol`, so its presence shows where the command was reading.
    script = f"test -f /sys/class/infiniband/mthca0/protocol && exec {command}"
    assert run(*wrapper, "sh", "-c", script) == expected


@pytest.mark.parametrize("user", USERS)
def test_rping_connects_under_rdmafs_run(wrapper, user):
    with rig.rping_server("192.0.2.1", 7174):
        output = run(*USERS[user], *wrapper, "rping", "-c", "-v", "-C", "3", "-a", "192.0.2.1", "-p", "7174")
    assert output.count("ping data") == 3


@pytest.mark.parametrize("user", USERS)
def test_proc_rdma_cm_shows_a_live_connection(tree, wrapper, keep, user):
    keep(rig.rping_connection("192.0.2.1", 7174))
    qps = [str(row["lqpn"]) for row in oracle.resources("cm_id") if row["state"] == "CONNECT"]
    assert len(qps) == 2
    mounts = read_text("/proc/self/mountinfo")
    for words in (wrapper, [program("rdmafs-run")]):
        script = f"{CONNECTED_QPS} && id -u && ls /sys/class/net"
        uid = str(NOBODY if user == "nobody" else 0)
        assert run(*USERS[user], *words, "sh", "-c", script).split() == [*qps, uid, "ib0", "lo"]
        assert run(*USERS[user], *words, "busybox", "cat", "/proc/rdma_cm") == tree.read("cm")
    assert read_text("/proc/self/mountinfo") == mounts


def scrape(sysfs):
    """{series: value} of node_exporter's InfiniBand collector."""
    port = 9100
    options = ["--collector.disable-defaults", "--collector.infiniband", "--web.disable-exporter-metrics"]
    options += [f"--path.sysfs={sysfs}", f"--web.listen-address=127.0.0.1:{port}"]

    def fetch():
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

    with rig.started("prometheus-node-exporter", *options):
        lines = wait_for(fetch, "node_exporter").splitlines()
    wanted = ("node_infiniband_", "node_scrape_collector_success")
    return dict(line.rsplit(" ", 1) for line in lines if line.startswith(wanted))


def test_node_exporter_gives_the_same_series_and_no_longer_fails_on_soft_roce(tree):
    success = 'node_scrape_collector_success{collector="infiniband"}'
    assert scrape("/sys") == {success: "0"}
    with rig.without_soft_roce():
        from_sysfs = scrape("/sys")
    assert from_sysfs[success] == "1"
    assert 'node_infiniband_port_data_received_bytes_total{device="lab_2",port="2"}' in from_sysfs

    from_tree = scrape(tree.root)
    assert {series: value for series, value in from_tree.items() if "mthca0" not in series} == from_sysfs
    assert from_tree['node_infiniband_state_id{device="mthca0",port="1"}'] == "4"


def test_a_container_in_its_own_network_namespace_gains_counters(tree, keep):
    # `ip netns exec` mounts a sysfs of the new namespace, as a container runtime does.
    run("ip", "netns", "add", "pod")
    keep(rig.undone_by("ip", "netns", "delete", "pod"))
    container = [
        "ip",
        "netns",
        "exec",
        "pod",
        "bwrap",
        "--unshare-pid",
        "--cap-drop",
        "ALL",
        "--ro-bind",
        "/",
        "/",
    ]
    names = ["lab_0/ports/1/counters/port_rcv_data", "lab_0/ports/1/hw_counters/out_of_buffer"]
    cat = ["cat", *(oracle.SYSFS / name for name in names)]

    bare = attempt(*container, *cat)
    assert (bare.stdout, bare.stderr.count("No such file")) == ("", 2)
    with_tree = [*container, "--bind", tree / "devices", oracle.SYSFS]
    assert run(*with_tree, *cat).split() == [oracle.sysfs(name) for name in names]

    keep(rig.auto_mode_off_afterwards("lab_0/1"))
    assert (
        attempt(*with_tree, "sh", "-c", f"echo auto > {oracle.SYSFS}/lab_0/ports/1/counter_mode").returncode
        != 0
    )
    assert oracle.auto_mode("lab_0/1") == "off"
