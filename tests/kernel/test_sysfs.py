"""devices/ as a stand-in for /sys/class/infiniband."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernel import linux, oracle, rig
from kernel.identities import UNPRIVILEGED, acting_as
from support.files import outcome, read_bytes, write
from support.processes import attempt, run

WRITABLE = ("node_desc", "lifespan")
NEWER_CAPS = {"FLUSH_GLOBAL", "FLUSH_PERSISTENT", "ATOMIC_WRITE"}  # than Debian 12's rdma


def differences(tree, device):
    """{path: (sysfs's, ours)} wherever type, mode, bytes, errno or the end of a link differ."""
    theirs = oracle.survey(oracle.SYSFS / device)
    ours = oracle.survey(tree / "devices" / device)
    assert "ports/1/gids/0" in theirs
    for path, (mode, contents) in theirs.items():
        if stat.S_ISREG(mode) and os.path.basename(path) not in WRITABLE:
            theirs[path] = (mode & ~0o222, contents)
        elif stat.S_ISDIR(mode) and path in ours:
            theirs[path] = (mode & ~0o222 | ours[path][0] & 0o200, contents)
    return {path: (entry, ours.get(path)) for path, entry in theirs.items() if ours.get(path) != entry}


@pytest.mark.parametrize("device", rig.DEVICES)
def test_every_file_of_sysfs_is_in_the_tree_and_the_same(mount, device):
    assert differences(mount(), device) == {}


def test_a_port_without_a_cable_is_the_same_too(tree):
    with rig.switched("unplug", 0):
        assert outcome(oracle.sysfs, "lab_0/ports/1/rate") == "EINVAL"
        assert differences(tree, "lab_0") == {}


def test_a_failing_file_opens_and_gives_its_errno_on_read(tree):
    empty_slot = tree / "devices/mthca0/ports/1/gid_attrs/types/100"
    with open(empty_slot, "rb", buffering=0) as file:
        assert outcome(file.read) == outcome(oracle.sysfs, "mthca0/ports/1/gid_attrs/types/100") == "EINVAL"


def test_class_infiniband_holds_links_to_the_devices(tree):
    assert tree.list("class/infiniband") == sorted(os.listdir(oracle.SYSFS))
    for device in rig.DEVICES:
        assert (tree / "class/infiniband" / device).is_symlink()
        assert (tree / "class/infiniband" / device).resolve() == tree / "devices" / device


@pytest.mark.parametrize("link", ["lab_1/2", "mthca0/1"])
def test_counters_is_the_union_of_netlink_and_sysfs(tree, link):
    port = link.replace("/", "/ports/")
    expected = {name: str(value) for name, value in oracle.port_counters(link).items()}
    for file in (oracle.SYSFS / port).glob("counters/*"):
        expected[file.name] = oracle.sysfs(file)
    directory = f"devices/{port}/counters"
    assert {name: tree.value(f"{directory}/{name}") for name in tree.list(directory)} == expected


def test_device_attributes_agree_with_rdma(tree):
    for row in oracle.rdma("dev"):
        device = f"devices/{row['ifname']}"
        assert tree.value(f"{device}/index") == str(row["ifindex"])
        assert tree.value(f"{device}/protocol") == ("roce" if row["ifname"] == rig.SOFT_ROCE else "ib")
        caps = tree.value(f"{device}/caps").split()
        assert ["UNKNOWN" if name.isdigit() or name in NEWER_CAPS else name for name in caps] == row["caps"]
        if row["ifname"] == rig.SOFT_ROCE:
            assert set(caps) & NEWER_CAPS == (NEWER_CAPS if linux.since("6.12") else set())
        assert tree.value(f"{device}/adaptive_moderation") == ("on" if row["adaptive-moderation"] else "off")


def test_port_attributes_agree_with_rdma_and_are_absent_where_it_has_none(tree):
    for row in oracle.rdma("link"):
        port = f"devices/{row['ifname']}/ports/{row['port']}"
        for name in ("netdev", "netdev_index", "subnet_prefix", "caps"):
            value = row.get(name, "ENOENT")
            expected = " ".join(value) if isinstance(value, list) else str(value)
            assert outcome(tree.value, f"{port}/{name}") == expected, f"{port}/{name}"


def test_system_agrees_with_rdma(tree):
    words = run("rdma", "system").split()
    settings = dict(zip(words[::2], words[1::2], strict=True))
    assert tree.value("system/netns_mode") == settings["netns"]
    assert outcome(tree.value, "system/copy_on_fork") == (
        settings["copy-on-fork"] if linux.since("6.1") else "ENOENT"
    )


@pytest.fixture(
    params=["lab_0/node_desc", "lab_0/ports/1/hw_counters/lifespan", "lab_0/hw_counters/lifespan"]
)
def writable(request, devices):
    before = oracle.sysfs(request.param)
    yield request.param
    write(oracle.SYSFS / request.param, before)


def test_a_write_reaches_sysfs_and_shows_whatever_the_ttl(mount, writable):
    tree = mount("-o", "ttl=10m")
    assert tree.value(f"devices/{writable}") != "400"
    tree.write(f"devices/{writable}", "400")
    assert tree.value(f"devices/{writable}") == oracle.sysfs(writable) == "400"


@pytest.mark.parametrize("identity", UNPRIVILEGED)
def test_a_write_takes_more_than_sysfs_asks(tree, writable, identity):
    assert acting_as(identity, lambda: outcome(tree.write, f"devices/{writable}", "400")) in (
        "EACCES",
        "EPERM",
    )
    assert oracle.sysfs(writable) != "400"


def test_a_lifespan_that_sysfs_refuses_is_refused_alike(tree):
    name = "lab_0/ports/1/hw_counters/lifespan"
    before = oracle.sysfs(name)
    for text in ("10001\n", "soon\n"):
        assert (
            outcome(tree.write, f"devices/{name}", text)
            == outcome(write, oracle.SYSFS / name, text)
            == "EINVAL"
        )
    assert oracle.sysfs(name) == before


@pytest.mark.parametrize("name", ["uevent", "power/control", "node_guid"])
def test_no_other_sysfs_file_takes_a_write(tree, name):
    assert outcome(tree.write, f"devices/lab_0/{name}", "on\n") in ("EACCES", "EPERM")


def test_grep_and_cp_of_the_whole_tree_finish(mount, scratch, keep):
    """Soft-RoCE's 3,072 files of GIDs are walked above, and twice more in test_capture.py."""
    keep(rig.with_verbs(1, qps=3))
    tree = mount("-o", f"ttl=1m,exclude={rig.SOFT_ROCE}")  # the two tools then share their queries
    run("mount", "-t", "tmpfs", "tmpfs", scratch)
    keep(rig.undone_by("umount", scratch))
    copy = keep(ThreadPoolExecutor(1)).submit(attempt, "cp", "-r", tree.root, scratch / "copy")
    # Like sysfs, the tree has files that give an errno, so both tools end with a complaint.
    matches = attempt("grep", "-rsl", "ACTIVE", tree.root).stdout.splitlines()
    assert {str(tree / "links"), str(tree / "devices/lab_1/ports/1/state")} <= set(matches)

    complaints = copy.result().stderr.splitlines()
    assert [
        line for line in complaints if "/gid_attrs/" not in line and "/autosuspend_delay_ms" not in line
    ] == []
    for name in ("resources/qp", "devices/lab_2/ports/2/counters/port_rcv_data"):
        assert read_bytes(scratch / "copy" / name) == read_bytes(tree / name)


def test_a_missing_board_id_reads_as_empty_but_is_not_listed(tree):
    assert not (oracle.SYSFS / "mthca0/board_id").exists()
    assert tree.read("devices/mthca0/board_id") == "\n"
    assert "board_id" not in tree.list("devices/mthca0")
    assert tree.value("devices/lab_0/board_id") == oracle.sysfs("lab_0/board_id")
