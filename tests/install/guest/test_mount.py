"""mount(8) and /etc/fstab, with the DEB installed."""

import json
from pathlib import Path

import pytest

from support.processes import NOBODY, NOBODY_RUNS

POINT = "/mnt/rdma"


@pytest.fixture
def host(installed, adapters):
    Path(POINT).mkdir()
    return installed


@pytest.fixture
def fstab():
    path = Path("/etc/fstab")
    yield lambda options: path.write_text(f"rdmafs {POINT} rdmafs {options} 0 0\n")
    path.write_text("")


def test_mount_gives_the_kernels_tree_and_umount_takes_it_away(host):
    host.run("mount", "-t", "rdmafs", "rdmafs", POINT)
    assert host.run(*NOBODY_RUNS, "cat", f"{POINT}/devices/lab_0/ports/1/state") == "4: ACTIVE\n"

    (found,) = json.loads(host.run("findmnt", "--json", POINT))["filesystems"]
    assert (found["source"], found["fstype"]) == ("rdmafs", "fuse.rdmafs")
    assert {"rw", "nosuid", "nodev"} <= set(found["options"].split(","))
    assert host.run("df", "--output=source,used,target", POINT).split()[-3:] == ["rdmafs", "0", POINT]

    host.run("umount", POINT)
    assert host.mounts() == []


def test_fstab_takes_generic_options_and_mount_a_twice_mounts_once(host, fstab):
    fstab("defaults,ro,nofail,_netdev,noatime,x-systemd.mount-timeout=9,x-site=a,ttl=3s")
    host.run("mount", "-a")
    host.run("mount", "-a")
    assert host.mounts() == [POINT]
    assert "ttl=3s" in host.run("cat", f"{POINT}/daemon/options")
    assert "ro" in host.run("findmnt", "-no", "OPTIONS", POINT).split(",")


def test_noauto_waits_and_user_lets_a_user_mount(host, fstab):
    fstab("noauto,user")
    host.run("mount", "-a")
    assert host.mounts() == []
    # fusermount3 asks that of every user's FUSE mount.
    host.run("chown", str(NOBODY), POINT)
    host.run(*NOBODY_RUNS, "mount", POINT)
    assert host.run(*NOBODY_RUNS, "ls", f"{POINT}/devices").split() == ["lab_0", "lab_1"]
    host.run(*NOBODY_RUNS, "fusermount3", "-u", POINT)
    assert host.mounts() == []


def test_a_mistyped_option_in_fstab_is_named_with_the_nearest(host, fstab):
    fstab("defaults,tll=1s")
    result = host.attempt("mount", POINT)
    assert result.returncode == 1
    assert "tll" in result.stderr
    assert "ttl" in result.stderr
    assert host.mounts() == []


def test_the_helper_flags_of_mount(host):
    host.run("mount", "--fake", "-t", "rdmafs", "rdmafs", POINT)
    assert host.mounts() == []
    host.run("mount", "-n", "-v", "-s", "-t", "rdmafs", "-o", "unheard_of", "rdmafs", POINT)
    assert host.mounts() == [POINT]


def test_the_type_that_findmnt_shows_mounts_too(host):
    host.run("mount", "-t", "fuse.rdmafs", "rdmafs", POINT)
    assert host.run("ls", f"{POINT}/devices").split() == ["lab_0", "lab_1"]


def test_quickstart_takes_the_real_kernel_where_it_has_devices(host, quickstart):
    assert "demo" not in host.run(quickstart)
    assert host.run("ls", f"{POINT}/devices").split() == ["lab_0", "lab_1"]
