"""The alert rules in a real Prometheus, which scrapes node_exporter, which reads a mount."""

import json
import re
import shutil
from operator import itemgetter

from mounted import hosts
from mounted.test_metrics import get, node_exporter, server
from support.documents import REPOSITORY
from support.mounting import unmount
from support.waiting import wait_for


def test_each_fault_gives_one_alert_that_says_where_and_what(host, saved, scratch):
    slots = [host.function(f"0000:00:0{n + 1}.0/0000:0{n + 1}:00.0", hosts.INFINIBAND) for n in range(4)]
    for n, slot in enumerate(slots):
        host.device(slot, f"mlx5_{n}", hosts.infiniband(), node_guid=f"0c42:a103:0000:000{n + 1}")
    tree = saved(host.root, "ttl=0,watch=off,expect=4x400")
    host.change("mlx5_0", hosts.DOWN | {"counters/symbol_error": 5000})
    host.put(slots[1], {"current_link_width": 4})
    # A card's port falls, the card is lost, and the next one has its name.
    host.change("mlx5_2", hosts.DOWN)
    tree.read("health")
    for n in (2, 3):
        (host.sys / f"class/infiniband/mlx5_{n}").unlink()
        shutil.rmtree(host.sys / slots[n] / "infiniband")
    tree.read("health")
    host.device(slots[3], "mlx5_2", hosts.infiniband(), node_guid="0c42:a103:0000:0004")

    rules = (REPOSITORY / "mount-helpers/packaging/alerts.yml").read_text()
    (scratch / "alerts.yml").write_text(re.sub(r"for: \w+", "for: 0s", rules))
    textfiles = ["--collector.textfile", f"--collector.textfile.directory={tree / 'metrics'}"]
    with node_exporter(scratch, *textfiles) as exporter:
        job = {"job_name": "node", "static_configs": [{"targets": [exporter], "labels": {"instance": "n1"}}]}
        often = {"scrape_interval": "1s", "evaluation_interval": "500ms"}
        settings = {"global": often, "rule_files": ["alerts.yml"], "scrape_configs": [job]}
        (scratch / "prometheus.yml").write_text(json.dumps(settings))
        flags = [f"--config.file={scratch}/prometheus.yml", f"--storage.tsdb.path={scratch}/data"]
        with server(scratch / "prometheus.log", "prometheus", *flags) as address:

            def expect(*summaries):
                """Returns the descriptions, once exactly these alerts fire."""
                found = []

                def has_them():
                    body = get(address, "/api/v1/alerts")
                    alerts = json.loads(body)["data"]["alerts"] if body else []
                    found[:] = sorted((each["annotations"] for each in alerts), key=itemgetter("summary"))
                    return tuple(each["summary"] for each in found) == summaries

                try:
                    wait_for(has_them, summaries, patience=60)
                finally:
                    print(found)
                return [each.get("description") for each in found]

            _, down, narrow = expect(
                "The adapter at 0000:03:00.0 on n1 is gone",
                "mlx5_0 port 1 on n1 is down",
                "mlx5_1 on n1 has the finding pcie_link",
            )
            assert "link_down: found DOWN,DISABLED, expected ACTIVE; reseat its cable.\n" in down
            assert "symbol_error" in down
            assert "32GT/s,x4" in narrow
            unmount(tree.root, lazy=True)
            expect("rdmafs is no longer mounted on n1, so nothing watches its adapters")
