"""The soak test, inside the guest: soak.py SECONDS.

A kill would hide a leak, so the server is killed only in the first quarter of the time. Its last
successor then serves the rest, and its footprint late in that life is compared with its footprint early on.
"""

import itertools
import json
import os
import re
import signal
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from kernel import oracle, rig
from kernel.crowd import Crowd, expecting, read_in_pieces
from support import captures
from support.files import read_bytes
from support.mounting import INTERRUPTIONS, mounted
from support.processes import footprint, has_ended, program, run
from support.tables import parse_table
from support.waiting import wait_for

STEADY_IDS = 300
SICKNESS = {"ENODEV", "ENOENT", "ETIMEDOUT", "EINVAL", "EIO"}
ALLOWED_GROWTH = {"memory_kib": 2048, "threads": 4, "descriptors": 8}
VALUES = ["node_guid", "ports/1/lid", "ports/2/hw_counters/out_of_buffer", "ports/1/counters/port_rcv_data"]


def verdict(holds, complaint):
    return "right" if holds else complaint


def value_readers(tree, device):
    names = [f"{device}/{name}" for name in VALUES]
    return [expecting(tree / "devices" / name, read_bytes(oracle.SYSFS / name)) for name in names]


def table_readers(tree):
    steady = [b"%d" % port for port in range(30000, 30000 + STEADY_IDS)]

    def steady_ids_in(table):
        ports = sorted(re.findall(rb"192\.0\.2\.1:(3\d{4})\b", read_in_pieces(tree / table)))
        return verdict(ports == steady, f"{table} has {len(ports)} steady ids")

    def healthy_devices_in(table):
        devices = {row["DEV"] for row in parse_table(read_in_pieces(tree / table).decode())}
        return verdict(devices >= {"lab_0", "mthca0"}, f"{table} has only {devices}")

    def documents():
        for name in tree.list("json"):
            json.loads(read_in_pieces(tree / "json" / name))
        readable = b'rdma_device_readable{device="lab_0"} 1\n'
        return verdict(readable in read_in_pieces(tree / "metrics/rdma.prom"), "lab_0 is called unreadable")

    id_tables = itertools.cycle(["cm", "resources/cm_id", "json/cm_id.json"])
    host_tables = itertools.cycle(
        ["links", "counters", "traffic", "resources/summary", "adapters", "topology", "gids"]
    )
    return [lambda: steady_ids_in(next(id_tables)), lambda: healthy_devices_in(next(host_tables)), documents]


def operator_readers(tree):
    def rows_of(table):
        return parse_table(read_in_pieces(tree / table).decode())

    def health():
        status = read_bytes(tree / "status")
        blamed = [row for row in rows_of("health") if row["DEV"] == "lab_0" and row["SEVERITY"] != "note"]
        return verdict(status in (b"ok\n", b"warning\n", b"critical\n") and not blamed, f"{status} {blamed}")

    def jobs():
        ids = sum(int(row["CM_IDS"]) for row in rows_of("jobs") if row["DEV"] == "mthca0")
        rows_of("peers")
        metrics = read_in_pieces(tree / "metrics-jobs/jobs.prom")
        return verdict(ids >= STEADY_IDS and b"rdma_job_cm_ids" in metrics, f"jobs has {ids} ids")

    def ethernet():
        netdevs = [row["NETDEV"] for row in rows_of("ethernet") if row["DEV"] == "mthca0"]
        metrics = read_in_pieces(tree / "metrics-ethernet/ethernet.prom")
        return verdict(netdevs == ["ib0"] and b"mthca0" in metrics, f"ethernet has {netdevs}")

    def events():
        log = read_in_pieces(tree / "events.log")
        return verdict(log.endswith(b"\n") or not log, "events.log ends in half a line")

    turns = itertools.cycle([health, jobs, ethernet, events])
    return [lambda: next(turns)()]


def capture_complaints(tree):
    """One capture, made while everything else goes on."""
    run(program("rdmafs-save"), "--from", tree.root, "/run/soak.tar.gz", timeout=900)
    stored = captures.stored("/run/soak.tar.gz")
    whole = len(re.findall(rb"192\.0\.2\.1:3\d{4}\b", stored["cm"])) == STEADY_IDS
    right = stored["devices/lab_0/node_guid"] == read_bytes(oracle.SYSFS / "lab_0/node_guid")
    return [] if whole and right else ["the capture is wrong"]


def writer(tree, name, texts):
    turns = itertools.cycle(texts)

    def write_and_read_back():
        text = next(turns)
        tree.write(name, text)
        seen = tree.value(name)
        return verdict(seen == text, f"{name} reads {seen!r} after {text!r} was written")

    return write_and_read_back


def writers(tree):
    return [
        writer(tree, "devices/lab_0/ports/1/counter_mode", ["auto", "auto pid", "none"]),
        writer(tree, "devices/lab_0/ports/1/optional_counters/cc_rx_ce_pkts", ["1", "0"]),
        writer(tree, "devices/lab_0/ports/1/optional_counters/cc_rx_cnp_pkts", ["1", "0"]),
    ]


def churn():
    with rig.held("churn", 200, 10000) as ids, rig.held("qp-churn", 50) as qps:
        for pid in (ids, qps):
            os.kill(pid, signal.SIGUSR1)
        wait_for(lambda: has_ended(ids) and has_ended(qps), "the churn to end")


def disturbances():
    """An endless round of things that happen to the host. Only lab_1 and lab_2 suffer."""

    def switch_for(name, seconds):
        with rig.switched(name, 1):
            time.sleep(seconds)

    def rename():
        with rig.renamed("lab_2", "a b"):
            time.sleep(0.3)

    return itertools.cycle(
        [
            churn,
            lambda: switch_for("removed", 0.3),
            lambda: switch_for("fail", 0.5),
            rename,
            churn,
            lambda: switch_for("unplug", 0.3),
            lambda: switch_for("removed", 0),
            lambda: switch_for("stall", 2.5),
        ]
    )


def growth(samples):
    """Medians of the last third against the middle third; the first third is for warming up."""
    third = len(samples) // 3
    return {
        name: statistics.median(sample[name] for sample in samples[-third:])
        - statistics.median(sample[name] for sample in samples[third:-third])
        for name in ALLOWED_GROWTH
    }


def soak(tree, seconds):
    """Returns the complaints."""
    start = time.monotonic()
    happenings = disturbances()

    def under_load(until, after_each, excused):
        healthy = Crowd(
            *value_readers(tree, "lab_0"), *table_readers(tree), *operator_readers(tree), *writers(tree)
        )
        suffering = Crowd(*value_readers(tree, "lab_1"))
        with healthy, suffering:
            while time.monotonic() - start < until:
                next(happenings)()
                after_each()
                healthy.wait_for_progress(patience=60)
            suffering.wait_for_progress()
        print(f"healthy files: {dict(healthy.tally)}\nsuffering adapter: {dict(suffering.tally)}")
        expected = {"right", *excused}
        return [*(set(healthy.tally) - expected), *(set(suffering.tally) - expected - SICKNESS)]

    killed, samples, minutes_shown = [], [], set()

    def kill():
        tree.kill_server()
        killed.append(time.monotonic())

    def sample():
        samples.append(footprint(server))
        if (minute := int(time.monotonic() - start) // 60) not in minutes_shown:
            minutes_shown.add(minute)
            print(f"minute {minute}: {samples[-1]}")

    keeper_before = footprint(tree.keeper.pid)
    complaints = under_load(seconds / 4, kill, excused=INTERRUPTIONS)
    server = tree.stats()["pid"]
    with ThreadPoolExecutor() as beside:
        captured = beside.submit(capture_complaints, tree)
        complaints += under_load(seconds, sample, excused=())
        complaints += captured.result()

    if tree.stats()["restarts"] != len(killed):
        complaints.append(f"{tree.stats()['restarts']} restarts for {len(killed)} kills")
    keeper_growth = {name: now - keeper_before[name] for name, now in footprint(tree.keeper.pid).items()}
    for process, grown in {"server": growth(samples), "keeper": keeper_growth}.items():
        print(f"growth of the {process}: {grown}")
        complaints += [
            f"the {process} grew in {name}" for name in grown if grown[name] > ALLOWED_GROWTH[name]
        ]
    print(f"{len(killed)} kills, {len(killed) + len(samples)} disturbances")
    return complaints


def main():
    rig.add_devices()
    with (
        rig.held("ids", STEADY_IDS, 30000),
        rig.auto_mode("type"),
        rig.held("objects"),
        open("/run/rdmafs.log", "w") as log,
        mounted("-o", "watch=1s", stderr=log) as tree,
    ):
        complaints = soak(tree, int(sys.argv[1]))
        if complaints:
            print(tree.read("daemon/log"))
    for complaint in complaints:
        print(f"FAILED: {complaint}")
    print("soak failed" if complaints else "soak passed")
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main())
