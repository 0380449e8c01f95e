"""Upgrading and removing the packages, and installing without them."""

import os
from pathlib import Path

POINT = "/mnt/rdma"


def check_upgrade_and_removal(system, listing, upgrade, remove):
    files = [name for name in listing.split() if "rdmafs" in name]
    assert "/usr/bin/rdmafs" in files
    system.run("systemctl", "enable", "--now", "rdmafs")
    before = system.service("MainPID")

    upgrade()
    assert system.service("MainPID") != before
    assert system.service("ActiveState", "UnitFileState") == {
        "ActiveState": "active",
        "UnitFileState": "enabled",
    }
    assert system.run("cat", f"{POINT}/daemon/source") == "kernel\n"

    remove()
    assert system.mounts() == []
    assert system.service("LoadState", "MainPID") == {"LoadState": "not-found", "MainPID": "0"}
    assert [name for name in [*files, POINT] if os.path.lexists(name)] == []
    assert system.run("find", "/etc/systemd", "/etc/default", "/run", "-name", "*rdmafs*") == ""


def test_an_upgrade_of_the_deb_restarts_the_service_and_removal_leaves_nothing(installed):
    listing = installed.run("dpkg-query", "--listfiles", "rdmafs")
    check_upgrade_and_removal(installed, listing, installed.install, installed.remove)


def test_the_rpm_does_the_same(system, tmp_path):
    """Its dependencies are not checked, as rpm knows nothing of Debian's packages."""
    if os.path.exists("/usr/bin/rdmafs"):
        system.remove()

    def rpm(*arguments):
        return system.run("rpm", "--dbpath", tmp_path, *arguments)

    def install():
        rpm("--upgrade", "--replacepkgs", "--nodeps", "--force-debian", os.environ["RDMAFS_RPM"])

    install()
    idle = {"ActiveState": "inactive", "UnitFileState": "disabled"}
    assert system.service(*idle) == idle
    system.run("sh", "-c", "mount -t rdmafs rdmafs /mnt && cat /mnt/cm && umount /mnt")
    listing = rpm("--query", "--list", "rdmafs")
    check_upgrade_and_removal(system, listing, install, lambda: rpm("--erase", "--force-debian", "rdmafs"))


def test_an_install_to_usr_local_serves_mount_and_systemd(system, build):
    if os.path.exists("/usr/bin/rdmafs"):
        system.remove()
    system.run("cmake", "--install", build, "--prefix", "/usr/local")
    try:
        for kind in ("rdmafs", "fuse.rdmafs"):
            system.run("sh", "-c", f"mount -t {kind} rdmafs /mnt && cat /mnt/cm && umount /mnt")
        system.run("sh", "-c", f"systemctl start rdmafs && cat {POINT}/cm && systemctl stop rdmafs")
    finally:
        for name in (build / "install_manifest.txt").read_text().splitlines():
            Path(name).unlink()
    assert not os.path.lexists("/sbin/mount.rdmafs")
