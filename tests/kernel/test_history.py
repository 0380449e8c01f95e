"""The history of a real kernel: across a power cut, and what it costs the driver."""

import os
import re
import time
from datetime import datetime
from pathlib import Path

from kernel import rig, two_boots
from kernel.verdicts import findings
from support.processes import run
from support.waiting import wait_for


def cells(rows, *names):
    return [" ".join(row[name] for name in names) for row in rows]


def test_after_a_power_cut_the_story_is_told_and_the_loss_is_critical_until_accepted(keep, mount):
    before, fallen = Path(os.environ["OUT"], "times").read_text().split()
    keep(rig.switched("removed", 2))
    keep(two_boots.state_disk())
    tree = mount("-o", two_boots.RECORDING)

    assert cells(tree.table("history/boots"), "ADAPTERS", "END") == ["4 crash", "3 -"]
    assert "lab_2 1 ACTIVE" in cells(tree.table(f"history/{before}/links"), "DEV", "PORT", "STATE")
    assert "lab_2 1 DOWN" in cells(tree.table(f"history/{fallen}/links"), "DEV", "PORT", "STATE")
    errors = tree.table(f"history/{before}..{fallen}/errors")
    assert "lab_2 1 symbol_error 5000 yes" in cells(errors, "DEV", "PORT", "COUNTER", "RISE", "EXACT")
    assert cells(tree.table("history/jobs"), "JOB", "DEV", "WORST") == ["slurm:4242 mthca0 critical"]
    assert re.match(r"critical: lab_2 port 1 .*has been down", tree.value("history/slurm:4242/reason"))

    wait_for(
        lambda: "critical lab_2 device_missing" in findings(tree), "the adapter to be missed", patience=200
    )
    assert tree.value("status") == "critical"
    tree.write("accept", "device_missing@lab_2 # sent back\n")
    assert tree.value("status") == "ok"


def test_six_samples_leave_a_port_within_96_queries(mount, tmp_path, figure):
    """A sample also asks the port twice. So does a poll that overtakes it, which would spoil that count."""
    tree = mount("-o", f"history={tmp_path},watch=100ms,ttl=0")

    def samples():
        return int(tree.table("history/-1h..now/when")[0]["SAMPLES"])

    # In this order, a pause cannot count queries without their samples.
    first, start = samples(), rig.counter_queries()
    wait_for(lambda: samples() >= first + 60, "60 samples", patience=120)
    end, last = rig.counter_queries(), samples()
    # One more may be under way.
    cost = 6 * ((end - start) / (last + 1 - first) / (2 * len(rig.ADAPTERS)) + 2)
    figure("driver queries for a port in a minute of recording", round(cost, 1))
    assert cost <= 96


def test_a_change_of_carrier_has_the_time_at_which_the_kernel_announced_it(keep, mount):
    keep(rig.switched("ethernet", 1))
    run("ip", "link", "set", "labeth0", "up")
    tree = mount("-o", "include=lab_eth0,watch=1h,ttl=0")
    before = time.time()
    keep(rig.switched("pulled", 1))
    # The kernel changes this just before it announces the change, under a lock that ip waits for.
    wait_for(lambda: "state DOWN" in run("ip", "link", "show", "labeth0"), "the kernel to notice")
    run("ip", "link", "show", "labeth0")
    tree.read("daemon/stats")
    announced = time.time()
    assert tree.value("status") == "critical"
    (fall,) = (row for row in tree.table("events") if row["EVENT"] == "state")
    assert before - 0.001 <= datetime.fromisoformat(fall["TIME"]).timestamp() <= announced
