"""mount.rdmafs: the flags and exit codes of a helper of mount(8)."""

import re
import subprocess

import pytest

from mounted.common import DEVICES, PORT, expect_refusal
from support.documents import REPOSITORY
from support.files import outcome
from support.mounting import Tree, mounts_at
from support.processes import attempt, program, run
from support.waiting import PATIENCE

USAGE, MOUNT_FAILURE = 1, 32


@pytest.mark.parametrize(
    "flags",
    [
        ["-o", "demo"],
        ["-n", "-v", "-o", "rw,demo", "-t", "rdmafs"],
        ["-snv", "-odemo,unheard_of"],
        ["-o", "demo,defaults,nofail,noauto,_netdev,user,x-systemd.automount,x-mine=1,comment=hello"],
    ],
    ids=" ".join,
)
def test_it_mounts(point, flags):
    run("mount.rdmafs", "rdmafs", point, *flags)
    assert Tree(point).list("devices") == DEVICES
    run("umount", point)


def test_findmnt_and_df_show_the_source_and_the_type(point):
    run("mount.rdmafs", "fabric", point, "-o", "demo")
    assert run("findmnt", "-no", "SOURCE,FSTYPE", point).split() == ["fabric", "fuse.rdmafs"]
    assert run("df", "--output=source,used,target", point).split()[-3:] == ["fabric", "0", str(point)]
    run("umount", point)


@pytest.mark.parametrize("flags", [["-r", "-o", "demo"], ["-o", "demo,ro"]], ids=" ".join)
def test_read_only(point, flags):
    run("mount.rdmafs", "rdmafs", point, *flags)
    assert outcome(Tree(point).write, f"{PORT}/counter_mode", "auto") == "EROFS"
    run("umount", point)


def test_a_fake_mount_checks_and_mounts_nothing(point):
    run("mount.rdmafs", "rdmafs", point, "-f", "-o", "demo")
    assert mounts_at(point) == []
    expect_refusal(attempt("mount.rdmafs", "rdmafs", point, "-f", "-o", "demo,tll=1"), USAGE, "tll")


def test_it_mounts_in_another_namespace(point):
    script = 'echo ready && read -r _ && ls "$0/devices" && umount "$0"'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, point], **pipes) as other:
        assert other.stdout.readline() == "ready\n"
        run("mount.rdmafs", "rdmafs", point, "-o", "demo", "-N", f"/proc/{other.pid}/ns/mnt")
        assert mounts_at(point) == []
        assert other.communicate("\n", PATIENCE)[0].split() == DEVICES


def test_it_mounts_over_sys_without_waiting_for_itself():
    script = "mount.rdmafs rdmafs /sys -o demo; trap 'umount /sys' EXIT; ls /sys/devices"
    assert run("unshare", "--mount", "sh", "-ec", script).split() == DEVICES


@pytest.fixture
def installed_helper(scratch):
    """mount(8) looks for helpers in /sbin alone, so this lays one over the suite's own view of that."""
    (scratch / "sbin").mkdir()
    (scratch / "sbin/mount.rdmafs").symlink_to(program("rdmafs"))
    run("mount", "-t", "overlay", "-o", f"lowerdir={scratch}/sbin:/sbin", "helpers", "/sbin")
    yield
    run("umount", "--lazy", "/sbin")


@pytest.mark.parametrize("order", [list, reversed], ids=["there first", "elsewhere first"])
def test_the_manuals_fstab_line_works_beside_an_entry_named_rdmafs(installed_helper, scratch, point, order):
    """mount(8) turns a relative source into a path if there is one, and then sees another file system."""
    manual = (REPOSITORY / "man/rdmafs.8").read_text()
    source, options = re.search(r"^(\S+) +/mnt/rdma +rdmafs +(\S+) +0 0$", manual, re.MULTILINE).groups()
    (scratch / "fstab").write_text(f"{source} {point} rdmafs {options},demo 0 0\n")
    for name in {"rdmafs", source.lstrip("/")}:
        (scratch / "there" / name).mkdir(parents=True)
    for directory in order([scratch / "there", scratch]):
        run("mount", "--all", "--fstab", scratch / "fstab", cwd=directory)
    assert mounts_at(point) == ["fuse.rdmafs"]
    run("umount", point)


@pytest.mark.parametrize("order", [list, reversed], ids=["there first", "elsewhere first"])
def test_so_does_a_line_whose_source_is_just_rdmafs(installed_helper, scratch, point, order):
    (scratch / "fstab").write_text(f"rdmafs {point} rdmafs demo 0 0\n")
    (scratch / "there/rdmafs").mkdir(parents=True)
    for directory in [*order([scratch / "there", scratch]), scratch / "there"]:
        run("mount", "--all", "--fstab", scratch / "fstab", cwd=directory)
    assert run("findmnt", "-no", "SOURCE", point) == "rdmafs\n"
    run("umount", point)


def test_wrong_usage_exits_with_1(point):
    expect_refusal(attempt("mount.rdmafs", point), USAGE, "mount -t rdmafs")
    expect_refusal(attempt("mount.rdmafs", "rdmafs", point, "-o", "demo,nofial"), USAGE, "nofial", "nofail")
    expect_refusal(attempt("mount.rdmafs", "rdmafs", point, "-o", "demo,remount"), USAGE, "remount")


def test_a_failure_to_mount_exits_with_32(tree, scratch):
    expect_refusal(
        attempt("mount.rdmafs", "rdmafs", scratch / "absent", "-o", "demo"), MOUNT_FAILURE, "absent"
    )
    expect_refusal(
        attempt("mount.rdmafs", "rdmafs", tree.root, "-o", "demo"), MOUNT_FAILURE, "already mounted"
    )
