"""A sick host is saved. tests/kernel/run opens that capture again outside the guest."""

import shutil
from pathlib import Path

from kernel import oracle, rig
from support import captures
from support.processes import NOBODY_RUNS, program, run
from support.tables import parse_table
from support.waiting import wait_for

OUT = Path("/run/out")
COUNTER = "ports/1/counters/port_rcv_data"


def make_it_ask_again(tree, device):
    """A write drops the device's answers. Linux 5.10 refuses to turn off a mode that is not on."""
    for mode in ("auto", "none"):
        tree.write(f"devices/{device}/ports/1/counter_mode", mode)


def test_a_host_with_connections_a_flap_and_a_stalled_adapter(mount, keep, scratch):
    keep(rig.rping_connection("192.0.2.1", 7174))
    # With this TTL the mount goes on showing what it showed to rdmafs-save.
    tree = mount("-o", "watch=off,ttl=10m,timeout=2s")
    assert tree.value("status") == "ok"
    with rig.switched("unplug", 0):
        make_it_ask_again(tree, "lab_0")
        assert tree.value("status") == "critical"
    for device in ("lab_0", "lab_1"):
        make_it_ask_again(tree, device)

    capture = scratch / "capture.tar.gz"
    with rig.stalled(1):
        run(program("rdmafs-save"), "--from", tree.root, capture, timeout=200)
        inside = captures.shown(tree.root)
    wait_for(lambda: tree.read(f"devices/lab_1/{COUNTER}"), "the adapter to recover")

    # Root reads these in the tree, and they stay on the node.
    inside |= {path: "EACCES" for path in inside if path.endswith("/vendor_secret")}
    assert captures.differences(inside, captures.stored(capture), but="daemon/") == {}
    assert inside[f"devices/lab_1/{COUNTER}"] == "ETIMEDOUT"
    assert inside["status"] == b"critical\n"
    assert b"192.0.2.1:7174" in inside["cm"]
    assert b"ACTIVE->DOWN" in inside["events.log"]
    assert b"DOWN->ACTIVE" in inside["events.log"]
    sysfs = captures.stored(capture, "sys")
    assert sysfs["devices/virtual/net/ib0/address"] == Path("/sys/class/net/ib0/address").read_bytes()
    assert sysfs["class/infiniband_verbs/abi_version"] == b"6\n"
    shutil.copy(capture, OUT)
    (OUT / "inside.txt").write_text(repr(inside))


def test_an_ordinary_user_saves_a_stalled_host_without_a_mount(devices, scratch):
    scratch.chmod(0o777)
    with rig.stalled(1):
        # It has ended, and has closed its output, while the adapter still holds its threads.
        run(*NOBODY_RUNS, program("rdmafs-save"), "-o", "include=lab_[01]", scratch / "a.tar.gz")
    stored = captures.stored(scratch / "a.tar.gz")
    assert stored[f"devices/lab_1/{COUNTER}"] == "ETIMEDOUT"
    assert stored["devices/lab_0/node_guid"].decode().strip() == oracle.sysfs("lab_0/node_guid")
    health = parse_table(stored["health"].decode())
    assert [(row["DEV"], row["CHECK"]) for row in health if row["SEVERITY"] != "note"] == [
        ("lab_1", "unreadable")
    ]


def test_the_running_mount_is_found_and_a_demo_is_passed_over(mount, scratch):
    mount("--demo")
    mount("-o", "include=lab_0,window=7m")
    run(program("rdmafs-save"), scratch / "a.tar.gz")
    assert b"window=420s" in captures.stored(scratch / "a.tar.gz")["daemon/options"]


def test_root_saves_nothing_that_sysfs_keeps_from_users(mount, scratch):
    tree = mount("-o", "include=lab_0")
    assert tree.value("devices/lab_0/vendor_secret")
    for source in (["--from", tree.root], ["-o", "include=lab_0"]):
        run(program("rdmafs-save"), *source, scratch / "a.tar.gz")
        members = captures.members(scratch / "a.tar.gz")
        private = {path: data for path, (member, data) in members.items() if not member.mode & 0o004}
        assert private == {"tree/devices/lab_0/vendor_secret": b"#errno EACCES\n"}
