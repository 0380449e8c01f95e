"""rdmafs lends nobody its privilege, and keeps little."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernel import linux, oracle, rig
from kernel.identities import CAP_NET_ADMIN, CAP_SYS_PTRACE, UNPRIVILEGED, acting_as, set_net_admin
from support.files import outcome
from support.mounting import Tree, mounts_at
from support.processes import NOBODY, NOBODY_RUNS, program, run, status

MODE = "devices/mthca0/ports/1/counter_mode"
REFUSALS = {"EACCES", "EPERM"}
# Over 3,000 files that differ only in their number.
GID_TABLES = ("gids", "gid_attrs")


@pytest.fixture
def controls(keep):
    """A valid command for each kind of control. Afterwards, none may have been carried out."""
    (qpn,) = oracle.qp_numbers(keep(rig.held("qps", 1)))
    keep(rig.auto_mode_off_afterwards("lab_0/1"))
    commands = {
        "devices/lab_0/ports/1/counter_mode": "auto\n",
        "devices/mthca0/ports/1/counter_bindings": f"bind {qpn}\n",
    }
    if linux.since("6.1"):
        keep(rig.optional_counters_off_afterwards("lab_0/1"))
        commands["devices/lab_0/ports/1/optional_counters/cc_rx_ce_pkts"] = "1\n"
    yield commands
    assert oracle.auto_mode("lab_0/1") == "off"
    assert not linux.since("6.1") or oracle.optional_counters("lab_0/1") == set()
    assert oracle.qp_counters() == {}


def attempts(tree, controls):
    return {outcome(tree.write, name, text) for name, text in controls.items()}


def unreadable(tree):
    found = oracle.survey(tree.root, leave_out=(*GID_TABLES, "lab_1", "lab_2"))
    assert {"cm", MODE, "daemon/log"} <= set(found)
    return {
        path: result
        for path, (mode, result) in found.items()
        if stat.S_ISREG(mode) and isinstance(result, str)
    }


def unreadable_in_sysfs():
    found = {
        f"devices/{device}/{path}": entry
        for device in ("lab_0", rig.SOFT_ROCE)
        for path, entry in oracle.survey(oracle.SYSFS / device, leave_out=GID_TABLES).items()
    }
    return {
        path: result
        for path, (mode, result) in found.items()
        if stat.S_ISREG(mode) and isinstance(result, str)
    }


@pytest.mark.parametrize("identity", UNPRIVILEGED)
def test_the_unprivileged_read_all_that_sysfs_lets_them(mount, identity):
    tree = mount("-o", "ttl=10m")
    assert tree.value("devices/lab_0/vendor_secret") == oracle.sysfs("lab_0/vendor_secret")
    ours, theirs = acting_as(identity, lambda: (unreadable(tree), unreadable_in_sysfs()))
    assert ours == theirs


def test_the_unprivileged_change_nothing(tree, controls):
    for identity in UNPRIVILEGED:
        assert acting_as(identity, lambda: attempts(tree, controls)) <= REFUSALS, identity


def test_an_inherited_descriptor_lends_nothing(tree, controls, keep):
    files = {keep(open(tree / name, "wb", buffering=0)): text.encode() for name, text in controls.items()}  # noqa: SIM115
    for identity in UNPRIVILEGED:
        results = acting_as(identity, lambda: {outcome(file.write, text) for file, text in files.items()})
        assert results <= REFUSALS, identity


def test_a_descriptor_opened_without_privilege_gains_none_from_its_writer(tree, controls):
    def open_and_then_regain_privilege(name, text):
        set_net_admin(False)
        with open(tree / name, "wb", buffering=0) as file:
            set_net_admin(True)
            file.write(text.encode())

    def attempt_all():
        return {outcome(open_and_then_regain_privilege, *control) for control in controls.items()}

    assert acting_as("root-without-net-admin", attempt_all) <= REFUSALS


def test_a_thread_is_judged_by_its_own_capabilities(tree, controls):
    with ThreadPoolExecutor(1, initializer=set_net_admin, initargs=[False]) as thread:
        assert thread.submit(attempts, tree, controls).result() <= REFUSALS


def test_a_read_only_mount_changes_nothing(mount, controls):
    tree = mount("-o", "ro")
    assert attempts(tree, {**controls, "devices/lab_0/node_desc": "changed"}) == {"EROFS"}
    assert tree.value(MODE) == "none"
    assert stat.S_IMODE((tree / MODE).stat().st_mode) == 0o444


@pytest.mark.parametrize(("options", "kept"), [("rw", 1 << CAP_NET_ADMIN | 1 << CAP_SYS_PTRACE), ("ro", 0)])
def test_every_thread_of_the_server_keeps_only_what_it_needs(mount, options, kept):
    tree = mount("-o", options)
    tree.read("counters")
    threads = [outcome(status, thread) for thread in os.listdir(f"/proc/{tree.stats()['pid']}/task")]
    living = [fields for fields in threads if fields not in ("ENOENT", "ESRCH")]  # idle workers retire
    assert living
    for fields in living:
        assert int(fields["CapPrm"], 16) == kept
        assert int(fields["CapEff"], 16) & ~kept == int(fields["CapAmb"], 16) == 0
        assert fields["NoNewPrivs"] == "1"


def test_an_ordinary_user_mounts_through_fusermount3(tree, controls, scratch, keep):
    assert os.stat(shutil.which("fusermount3")).st_mode & stat.S_ISUID
    os.chown(scratch, NOBODY, NOBODY)
    keep(rig.held("listen", "192.0.2.1", 7001))
    names = ["cm", "links", "resources/qp", "counters", "devices/lab_0/ports/1/counters/symbol_error"]
    own = Tree(scratch)

    run(*NOBODY_RUNS, program("rdmafs"), scratch)
    with rig.undone_by(*NOBODY_RUNS, "fusermount3", "-u", scratch):
        assert mounts_at(scratch) == ["fuse.rdmafs"]
        contents, results = acting_as("nobody", lambda: (list(map(own.read, names)), attempts(own, controls)))
    assert contents == list(map(tree.read, names))
    assert results <= REFUSALS
    assert mounts_at(scratch) == []
