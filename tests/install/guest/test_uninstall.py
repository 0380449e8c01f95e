"""Upgrading and removing the DEB, and installing without it."""

import os
from pathlib import Path

POINT = "/mnt/rdma"


def test_an_upgrade_restarts_the_service_and_removal_leaves_nothing(installed):
    files = [
        name for name in installed.run("dpkg-query", "--listfiles", "rdmafs").split() if "rdmafs" in name
    ]
    assert "/usr/bin/rdmafs" in files
    installed.run("systemctl", "enable", "--now", "rdmafs")
    before = installed.service("MainPID")

    installed.install()
    assert installed.service("MainPID") != before
    assert installed.service("ActiveState", "UnitFileState") == {
        "ActiveState": "active",
        "UnitFileState": "enabled",
    }

    installed.remove()
    assert installed.mounts() == []
    assert installed.service("LoadState", "MainPID") == {"LoadState": "not-found", "MainPID": "0"}
    assert [name for name in [*files, POINT] if os.path.lexists(name)] == []
    assert installed.run("find", "/etc/systemd", "/etc/default", "/run", "-name", "*rdmafs*") == ""


def test_an_install_to_usr_local_serves_mount_and_systemd(system, build):
    if os.path.exists("/usr/bin/rdmafs"):
        system.remove()
    system.run("cmake", "--install", build, "--prefix", "/usr/local")
    try:
        system.run("sh", "-c", "mount -t rdmafs rdmafs /mnt && cat /mnt/cm && umount /mnt")
        system.run("sh", "-c", f"systemctl start rdmafs && cat {POINT}/cm && systemctl stop rdmafs")
    finally:
        for name in (build / "install_manifest.txt").read_text().splitlines():
            Path(name).unlink()
    assert not os.path.lexists("/sbin/mount.rdmafs")
