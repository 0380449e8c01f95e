"""mount-helpers/install-packages, on pretended systems whose PATH holds only stand-ins."""

import shutil

import pytest

from support.processes import attempt

LOGS = 'echo "${0##*/} $*" >>"$LOG"'
LACKS_LIBMNL = 'case "$*" in *libmnl* | *extra*) exit 1 ;; esac; echo "<installed>"'
HAS_EVERYTHING = 'echo "<installed>"'
ROOT = {"id": "echo 0"}
USER = {"id": "echo 1000", "sudo": f'{LOGS}; exec "$@"'}
DEBIAN = {"apt-get": LOGS, "dpkg-query": LACKS_LIBMNL}
FEDORA = {"dnf": LOGS, "rpm": LACKS_LIBMNL}


@pytest.fixture
def install(source, tmp_path):
    """Runs the script among the given stand-ins; returns its result and the calls that they logged."""

    def among(stand_ins, *arguments):
        for name in ("bash", "env", "ln", "mktemp", "rm"):
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in stand_ins.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        log = tmp_path / "log"
        log.touch()
        script = source / "mount-helpers/install-packages"
        return attempt(script, *arguments, env={"PATH": tmp_path, "LOG": log}), log.read_text().splitlines()

    return among


@pytest.mark.parametrize("system", [DEBIAN | {"dpkg-query": HAS_EVERYTHING}, FEDORA | {"rpm": "true"}])
def test_nothing_is_run_when_nothing_is_missing(install, system):
    result, calls = install(system | USER)
    assert (result.returncode, result.stderr, calls) == (0, "", [])


def test_apt_installs_only_what_is_missing_and_root_needs_no_sudo(install):
    result, (update, installation) = install(DEBIAN | USER | ROOT, "present", "extra")
    assert result.returncode == 0
    assert update.startswith("apt-get update")
    assert installation.startswith("apt-get install")
    assert installation.endswith(":/bin libmnl-dev extra")


def test_package_scripts_find_idle_service_tools_first(install):
    lists_tools = """for word; do
      case $word in DPkg::Path=*) path=${word#*=} && cd "${path%%:*}" && echo * >"$LOG" ;; esac
    done"""
    _, calls = install(DEBIAN | ROOT | {"apt-get": lists_tools})
    assert calls == ["deb-systemd-helper deb-systemd-invoke invoke-rc.d update-rc.d"]


def test_dnf_installs_through_sudo_and_debian_names_are_only_listed(install):
    result, calls = install(FEDORA | USER, "extra")
    assert result.returncode == 0
    assert calls == ["sudo dnf install -q -y libmnl-devel", "dnf install -q -y libmnl-devel"]
    assert "extra" in result.stderr


def test_without_sudo_a_user_is_given_the_command(install):
    result, calls = install(DEBIAN | {"id": "echo 1000"})
    assert (result.returncode, calls) == (1, [])
    assert "as root, run: apt-get install libmnl-dev" in result.stderr


@pytest.mark.parametrize("system", [DEBIAN | {"apt-get": "exit 100"}, FEDORA | {"dnf": "exit 1"}])
def test_a_failed_installation_fails(install, system):
    result, _ = install(system | ROOT)
    assert result.returncode == 1
    assert "could not install libmnl-dev" in result.stderr


def test_elsewhere_what_is_missing_is_listed(install):
    result, _ = install({"c++": "", "make": "", "fusermount3": "", "pkg-config": LACKS_LIBMNL})
    assert result.returncode == 1
    assert result.stderr.splitlines()[1:] == ["  cmake", "  libmnl (with headers)"]


def test_elsewhere_a_complete_system_passes(install):
    result, _ = install(dict.fromkeys(["c++", "cmake", "make", "fusermount3", "pkg-config"], ""))
    assert (result.returncode, result.stderr) == (0, "")
