"""rdmafs.service under systemd."""

import os
from pathlib import Path

from support.processes import NOBODY, attempt, run
from support.tables import parse_stats, parse_table
from support.waiting import wait_for

POINT = "/mnt/rdma"
SETTINGS = Path("/etc/default/rdmafs")
STOPPED_CLEANLY = {"ActiveState": "inactive", "Result": "success"}


def server_of(system):
    return parse_stats(system.run("cat", f"{POINT}/daemon/stats"))["pid"]


def test_started_means_readable_and_stopped_means_gone(installed, adapters):
    installed.run("sh", "-c", f"systemctl start rdmafs && read header <{POINT}/cm")
    first = server_of(installed)

    installed.run("systemctl", "restart", "rdmafs")
    assert installed.mounts() == [POINT]
    second = server_of(installed)
    assert second != first

    installed.run("systemctl", "stop", "rdmafs")
    assert installed.service("ActiveState", "Result") == STOPPED_CLEANLY
    assert installed.mounts() == []
    assert not os.path.exists(POINT)
    wait_for(lambda: installed.attempt("test", "-e", f"/proc/{second}").returncode, "the server to end")


def test_it_mounts_at_boot_and_finds_drivers_that_load_later(installed):
    installed.run("systemctl", "enable", "rdmafs")
    installed.power_off()
    attempt("modprobe", "-r", "labhca", "ib_core")
    assert not os.path.exists("/sys/module/labhca")

    installed.boot()
    assert installed.run("ls", f"{POINT}/devices") == ""
    run("modprobe", "labhca")
    wait_for(lambda: installed.run("ls", f"{POINT}/devices").split() == ["lab_0", "lab_1"], "the devices")
    wait_for(lambda: "added" in installed.run("cat", f"{POINT}/events"), "their events")


def test_confinement_costs_no_feature(installed):
    installed.run("systemctl", "start", "rdmafs")
    run("soft-roce")
    as_nobody = [f"--property=User={NOBODY}", "--property=LimitMEMLOCK=infinity"]
    run("sh", "-c", "chmod 666 /dev/infiniband/*")
    installed.run("systemd-run", "--unit=job", *as_nobody, "rping", "-s", "-a", "192.0.2.1")
    try:
        wait_for(lambda: "192.0.2.1" in installed.run("cat", f"{POINT}/cm"), "the listener")
        assert " ib0 " in installed.run("cat", f"{POINT}/cm")
        (owner,) = [
            row for row in parse_table(installed.run("cat", f"{POINT}/processes")) if row["PID"] != "-"
        ]
        assert (owner["COMM"], owner["CGROUP"]) == ("rping", "/system.slice/job.service")

        installed.run("sh", "-c", f"echo auto >{POINT}/devices/mthca0/ports/1/counter_mode")
        assert "auto" in run("rdma", "stat", "qp", "mode", "link", "mthca0/1")
        assert "NoNewPrivs:\t1\nSeccomp:\t2" in installed.run("cat", f"/proc/{server_of(installed)}/status")
    finally:
        installed.run("systemctl", "stop", "job")
        run("rdma", "link", "delete", "mthca0")


def test_settings_come_from_etc_default_and_an_existing_mount_point_stays(installed, scratch):
    point = scratch / "rdma state"
    point.mkdir()
    SETTINGS.write_text(f'MOUNTPOINT="{point}"\nOPTIONS=ttl=7s,ro\n')
    installed.run("systemctl", "start", "rdmafs")
    assert "ttl=7s" in installed.run("cat", point / "daemon/options")
    installed.run("systemctl", "stop", "rdmafs")
    assert point.is_dir()


def test_a_mistyped_setting_fails_once_and_the_journal_says_why(installed):
    SETTINGS.write_text("OPTIONS=wacth=1s\n")
    assert installed.attempt("systemctl", "start", "rdmafs").returncode != 0
    assert installed.service("ActiveState", "NRestarts") == {"ActiveState": "failed", "NRestarts": "0"}
    wait_for(lambda: "wacth" in installed.journal(), "the journal")


def test_a_reload_applies_new_settings_to_the_same_mount_and_a_bad_one_changes_nothing(installed, adapters):
    installed.run("systemctl", "start", "rdmafs")
    with open(f"/proc/{installed.init}/root{POINT}/daemon/options", "rb", buffering=0) as options:
        for ttl in ("ttl=7s", "ttl=8s"):
            SETTINGS.write_text(f"OPTIONS={ttl}\n")
            installed.run("systemctl", "reload", "rdmafs")
            assert ttl.encode() in os.pread(options.fileno(), 4096, 0)
    stats = parse_stats(installed.run("cat", f"{POINT}/daemon/stats"))
    running = {"ActiveState": "active", "MainPID": str(stats["keeper_pid"]), "NRestarts": "0"}
    assert installed.service(*running) == running
    assert "not our child" not in installed.journal()

    SETTINGS.write_text("OPTIONS=wacth=1s\n")
    assert installed.attempt("systemctl", "reload", "rdmafs").returncode != 0
    wait_for(lambda: "wacth" in installed.journal(), "the journal")
    assert (installed.service(*running), server_of(installed)) == (running, stats["pid"])

    # The new keeper hears of devices, and logs and stops as the first did.
    (adapters / "removed").write_text("1")
    (adapters / "removed").write_text("-1")
    wait_for(lambda: "lab_1 - added" in installed.journal(), "the event")
    installed.run("systemctl", "stop", "rdmafs")
    assert installed.service("ActiveState", "Result") == STOPPED_CLEANLY
    assert installed.mounts() == []


def test_the_confined_service_records_across_a_reload(installed, adapters):
    def table(name):
        return parse_table(installed.run("cat", f"{POINT}/{name}"))

    SETTINGS.write_text("OPTIONS=watch=1s\n")
    installed.run("systemctl", "start", "rdmafs")
    first = wait_for(lambda: installed.attempt("cat", f"{POINT}/history/now/when").stdout, "a sample")
    installed.run("systemctl", "reload", "rdmafs")
    reloaded = installed.run("date", "-u", "+%FT%T.999Z").strip()
    wait_for(lambda: table("history/boots")[0]["TO"] > reloaded, "the new program to record")
    assert [row["END"] for row in table("history/boots")] == ["-"]
    assert "lab_0" in {row["DEV"] for row in table(f"history/{parse_table(first)[0]['TO']}/links")}
    assert "not_recording" not in {row["CHECK"] for row in table("health")}
    assert "boot" not in {row["EVENT"] for row in table("events")}


def test_a_failed_start_leaves_another_mount_alone(installed):
    installed.run("sh", "-c", f"mkdir {POINT} && rdmafs {POINT}")
    assert installed.attempt("systemctl", "start", "rdmafs").returncode != 0
    installed.run("systemctl", "stop", "rdmafs")
    assert installed.run("cat", f"{POINT}/cm").startswith("TP ")


def test_a_service_that_is_stopped_before_it_has_mounted_leaves_another_mount_alone(installed):
    installed.run("sh", "-c", f"mkdir {POINT} && rdmafs {POINT} && ls -d {POINT}")
    stats = parse_stats(installed.run("cat", f"{POINT}/daemon/stats"))
    others = f"{stats['keeper_pid']} {stats['pid']}"
    # The service then waits to learn whether that mount is dead.
    installed.run("sh", "-c", f"kill -STOP {others}")
    try:
        installed.run("systemctl", "start", "--no-block", "rdmafs")
        wait_for(lambda: installed.service("MainPID") != {"MainPID": "0"}, "the service's process")
        installed.run("systemctl", "stop", "rdmafs")
    finally:
        installed.run("sh", "-c", f"kill -CONT {others}")
    assert installed.run("cat", f"{POINT}/cm").startswith("TP ")


def test_a_killed_service_comes_back_on_the_same_mount_point(installed):
    installed.run("systemctl", "start", "rdmafs")
    installed.run("systemctl", "kill", "--signal=KILL", "rdmafs")
    back = {"ActiveState": "active", "NRestarts": "1"}
    wait_for(lambda: installed.service(*back) == back, "the restart")
    assert installed.mounts() == [POINT]
    assert installed.run("cat", f"{POINT}/cm").startswith("TP ")


def test_the_service_replaces_a_dead_mount(installed):
    installed.run("sh", "-c", f"mkdir {POINT} && rdmafs {POINT} && ls {POINT}")
    keeper = parse_stats(installed.run("cat", f"{POINT}/daemon/stats"))["keeper_pid"]
    installed.run("sh", "-c", f"kill -KILL {keeper}")
    wait_for(lambda: "not connected" in installed.attempt("ls", POINT).stderr, "the mount to die")
    installed.run("systemctl", "start", "rdmafs")
    assert installed.mounts() == [POINT]
    assert installed.run("cat", f"{POINT}/cm").startswith("TP ")


def start_and_stall(system, adapters):
    system.run("systemctl", "start", "rdmafs")
    counters = f"{POINT}/devices/lab_0/ports/1/hw_counters"
    name = min(set(system.run("ls", counters).split()) - {"lifespan"})
    (adapters / "stall").write_text("0")
    wait_for(lambda: "timed out" in system.attempt("cat", f"{counters}/{name}").stderr, "a stuck query")


def test_a_stalled_adapter_holds_up_no_reload_stop_or_start(installed, adapters):
    start_and_stall(installed, adapters)
    installed.run("systemctl", "reload", "rdmafs")
    wait_for(
        lambda: "unreadable" in installed.run("cat", f"{POINT}/health"), "the new server to be stuck too"
    )

    # Had systemd waited for the stuck thread, the result would be "timeout".
    installed.run("systemctl", "stop", "rdmafs")
    assert installed.service("ActiveState", "Result") == STOPPED_CLEANLY
    assert installed.mounts() == []

    installed.run("systemctl", "start", "rdmafs")
    assert installed.run("cat", f"{POINT}/devices/lab_1/ports/1/state") == "4: ACTIVE\n"


def test_a_stalled_adapter_does_not_hold_up_power_off(installed, adapters):
    start_and_stall(installed, adapters)
    try:
        installed.power_off()
    finally:
        (adapters / "stall").write_text("-1")
        installed.machine.wait(120)
        installed.boot()
