"""metrics/rdma.prom, and the tree as read by node_exporter and Prometheus."""

import contextlib
import http.client
import json
import re
import subprocess
import urllib.parse

from mounted.bundles import device, port, save
from support import prometheus
from support.documents import REPOSITORY
from support.processes import run
from support.waiting import PATIENCE, wait_for

METRICS = "metrics/rdma.prom"
ADAPTER = device(
    "hca",
    port(
        counters={"port_rcv_data": 1234567, "link_downed": 255, "symbol_error": "N/A"},
        hw_counters={"active_qps": 3},
    ),
    port(state="1: DOWN", phys_state="2: Polling", rate=None),
)


@contextlib.contextmanager
def server(log, *command):
    """Yields the address of a server that chose its own port on loopback."""
    with (
        open(log, "w") as errors,
        subprocess.Popen([*command, "--web.listen-address=127.0.0.1:0"], stderr=errors) as process,
    ):
        try:
            yield wait_for(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()), command[0])[1]
        finally:
            process.kill()


def node_exporter(scratch, *flags):
    return server(
        scratch / "exporter.log", "prometheus-node-exporter", "--collector.disable-defaults", *flags
    )


def get(address, path):
    """The body, or None while the server is not ready."""
    with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else None


def test_the_values_and_their_types(saved, bundle):
    text = saved(save(bundle, ADAPTER)).read(METRICS)
    prometheus.expect_valid(text)
    assert prometheus.values(
        text, "rdma_device_info", firmware="20.31.1014", node_guid="0c42:a103:0000:0010"
    ) == [1]
    assert prometheus.values(text, "rdma_port_up") == [1, 0]
    assert prometheus.values(text, "rdma_port_rate_bytes_per_second") == [200e9 / 8]
    assert prometheus.values(text, "rdma_port_receive_bytes_total") == [4 * 1234567]
    assert prometheus.values(text, "rdma_stat_total", counter="port_rcv_data") == [1234567]
    assert prometheus.values(text, "rdma_stat_saturated", counter="link_downed") == [1]
    assert prometheus.values(text, "rdma_errors_total") == [255]
    assert prometheus.values(text, "rdma_stat_level", counter="active_qps") == [3]
    assert "symbol_error" not in text
    for name, kind in re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE):
        assert kind == ("counter" if name.endswith("_total") else "gauge")


def test_the_series_do_not_depend_on_the_number_of_qps(sim):
    few, many = sim().read(METRICS), sim("qps=500", "ids=500").read(METRICS)
    assert [sample[:2] for sample in prometheus.parse(few)] == [
        sample[:2] for sample in prometheus.parse(many)
    ]
    qps = [prometheus.values(text, "rdma_resources", device="mthca0", kind="qp") for text in (few, many)]
    assert qps == [[4], [504]]


def test_node_exporter_takes_the_mount_for_sysfs(saved, bundle, scratch):
    counters = {"port_rcv_data": 1234567, "link_downed": 3}
    save(bundle / "class/infiniband", device("hca", port(counters=counters), board_id="X", hca_type="Y"))

    def scrape(sysfs):
        with node_exporter(scratch, "--collector.infiniband", f"--path.sysfs={sysfs}") as address:
            return [
                line for line in get(address, "/metrics").splitlines() if line.startswith("node_infiniband")
            ]

    through_the_mount = scrape(saved(bundle).root)
    assert through_the_mount == scrape(bundle)
    assert prometheus.values("\n".join(through_the_mount), "node_infiniband_link_downed_total") == [3]


def test_the_recipe_adds_to_what_node_exporter_has_and_takes_nothing_away(mount, point, bundle, scratch):
    textfiles = save(scratch / "textfiles", {"site.prom": "site_backups_total 7"})
    save(bundle / "class/infiniband", device("hca", port(counters={"link_downed": 3}), board_id="X"))
    recipe = "\n".join(
        re.findall(r"^ln -s .*", (REPOSITORY / "docs/monitoring.md").read_text(), re.MULTILINE)
    )
    recipe = recipe.replace("/mnt/rdma", str(point)).replace(
        "/var/lib/prometheus/node-exporter", str(textfiles)
    )
    the_sites = {"site_backups_total": [7], "node_infiniband_link_downed_total": [3]}
    ours = ["rdma_port_up", "rdma_job_qps", "rdma_ethernet_mtu_bytes"]
    flags = ["--collector.infiniband", f"--path.sysfs={bundle}"]
    flags += ["--collector.textfile", f"--collector.textfile.directory={textfiles}"]

    with node_exporter(scratch, *flags) as address:

        def expect(families, scrape_error):
            text = get(address, "/metrics")
            assert {name: prometheus.values(text, name) for name in the_sites} == the_sites
            assert [name for name in ours if prometheus.values(text, name)] == families
            assert prometheus.values(text, "node_textfile_scrape_error") == [scrape_error]

        expect([], scrape_error=0)
        run("sh", "-ec", recipe)
        expect([], scrape_error=1)
        tree = mount("--demo", "-o", "timeout=1m", at=point)
        expect(ours, scrape_error=0)
        tree.keeper.terminate()
        tree.keeper.wait(PATIENCE)
        expect([], scrape_error=1)


def test_prometheus_scrapes_node_exporter_reading_the_textfile(saved, bundle, scratch):
    tree = saved(save(bundle, ADAPTER))
    with node_exporter(
        scratch, "--collector.textfile", f"--collector.textfile.directory={tree / 'metrics'}"
    ) as exporter:
        job = {"job_name": "node", "scrape_interval": "1s", "static_configs": [{"targets": [exporter]}]}
        (scratch / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        flags = [f"--config.file={scratch}/prometheus.yml", f"--storage.tsdb.path={scratch}/data"]
        with server(scratch / "prometheus.log", "prometheus", *flags) as address:

            def query(expression):
                body = get(address, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
                return body and [float(each["value"][1]) for each in json.loads(body)["data"]["result"]]

            received = 'rdma_port_receive_bytes_total{device="hca",port="1"}'
            assert wait_for(lambda: query(received), "a scrape", patience=120) == [4 * 1234567]
            assert query("last_over_time(node_textfile_scrape_error[5m])") == [0]
