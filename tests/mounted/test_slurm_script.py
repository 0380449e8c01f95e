"""rdmafs-slurm, with stand-ins for scontrol and logger. tests/recipes runs it under the real Slurm."""

import re

import pytest

from mounted.bundles import save
from support.documents import REPOSITORY
from support.processes import attempt, run

SCRIPT = REPOSITORY / "mount-helpers/rdmafs-slurm"
CRITICAL, WARNING, UNKNOWN = "critical: a * port is down", "warning: a link is slow", "unknown: no port"
UNDRAIN = ["nodename=n1 state=undrain"]


def drain(reason):
    return [f"nodename=n1 state=drain reason=rdmafs: {reason}"]


@pytest.fixture
def script(scratch):
    """Runs it on a tree of plain files. The result has what it told Slurm, and what it logged."""
    run("mount", "-t", "tmpfs", "settings", "/etc/default")
    stand_ins = {
        "scontrol": 'case $1 in show) cat "$0.node" ;; *) shift; echo "$*" >>"$0.told" ;; esac',
        "logger": 'shift 5; echo "$*" >>"$0.told"',
    }
    for name, body in stand_ins.items():
        (scratch / name).write_text(f"#!/bin/sh\n{body}\n")
        (scratch / name).chmod(0o755)
        (scratch / f"{name}.told").touch()

    def call(files, node=("IDLE", None), settings="", arguments=(), **environment):
        save(scratch / "a tree", files)
        with open("/etc/default/rdmafs", "w") as file:
            file.write(f'OPTIONS=ignore=a@b[12] (\nMOUNTPOINT="{scratch}/a tree"\n{settings}')
        if node:
            reason = f"   Reason={node[1]} [root@2026-12-30T02:10:00]\n" if node[1] else ""
            (scratch / "scontrol.node").write_text(f"NodeName=n1\n   State={node[0]} Weight=1\n{reason}")
        environment |= {"PATH": f"{scratch}:/usr/bin:/bin", "SLURMD_NODENAME": "n1"}
        result = attempt(SCRIPT, *arguments, env=environment)
        assert arguments or (result.returncode, result.stdout, result.stderr) == (0, "", "")
        result.told, result.logged = (
            (scratch / f"{name}.told").read_text().splitlines() for name in stand_ins
        )
        return result

    yield call
    run("umount", "/etc/default")


@pytest.mark.parametrize(
    ("reason", "settings", "node", "told"),
    [
        ("ok", "", ("IDLE", None), []),
        (CRITICAL, "", ("ALLOCATED", None), drain(CRITICAL)),
        (WARNING, "", ("IDLE", None), drain(WARNING)),
        (UNKNOWN, "", ("IDLE", None), drain(UNKNOWN)),
        (CRITICAL, "DRAIN=critical", ("IDLE", None), drain(CRITICAL)),
        (WARNING, " DRAIN = 'Critical' \r\n", ("IDLE", None), []),
        (WARNING, "#DRAIN=critical", ("IDLE", None), drain(WARNING)),
        (CRITICAL, "", ("IDLE+DRAIN", f"rdmafs: {CRITICAL}"), []),
        (CRITICAL, "", ("IDLE+DRAIN", f"rdmafs: {WARNING}"), drain(CRITICAL)),
        (CRITICAL, "", ("IDLE+DRAIN", "new fans"), []),
        ("ok", "", ("IDLE+DRAIN", f"rdmafs: {CRITICAL}"), UNDRAIN),
        (WARNING, "DRAIN=critical", ("IDLE+DRAIN", f"rdmafs: {CRITICAL}"), UNDRAIN),
        (UNKNOWN, "DRAIN=critical", ("IDLE+DRAIN", f"rdmafs: {CRITICAL}"), []),
        ("ok", "", ("IDLE+DRAIN", "ask about rdmafs: it is slow"), []),
        ("ok", "", ("MIXED+DRAIN+REBOOT_REQUESTED", f"rdmafs: {CRITICAL}"), []),
    ],
)
def test_what_the_health_check_tells_slurm(script, reason, settings, node, told):
    assert script({"reason": reason}, node, settings).told == told


def test_a_tree_that_cannot_be_read_drains_and_says_so(script):
    (told,) = script({}).told
    assert "reason=rdmafs: unknown: " in told


def test_trouble_is_logged_and_never_fails_a_prolog(script):
    prolog = {"SLURM_SCRIPT_CONTEXT": "prolog_slurmd", "node": None}
    assert script({"reason": "ok"}, **prolog).logged == []
    assert "cannot ask Slurm" in script({"reason": CRITICAL}, **prolog).logged[-1]
    result = script({"reason": CRITICAL}, settings="DRAIN=never")
    assert "DRAIN=never" in result.logged[-1]
    assert result.told == []


@pytest.mark.parametrize(
    ("past", "present", "met"),
    [
        ("ok", "ok", None),
        (None, "ok", None),
        (CRITICAL, "ok", CRITICAL),
        (None, WARNING, WARNING),
        (UNKNOWN, "ok", None),
        (UNKNOWN, WARNING, WARNING),
    ],
)
def test_an_epilog_logs_one_line_for_a_job_that_met_a_finding(script, past, present, met):
    files = {"reason": present} | ({"history/slurm:42/reason": past} if past else {})
    result = script(files, settings="DRAIN=critical", SLURM_SCRIPT_CONTEXT="epilog_slurmd", SLURM_JOB_ID="42")
    assert [line.split("; see")[0] for line in result.logged] == ([f"job 42 met {met}"] if met else [])


@pytest.mark.parametrize(("reason", "status"), [("ok", 0), (WARNING, 1)])
def test_the_check_for_nhc_only_prints(script, reason, status):
    (flag,) = re.findall(
        r"^\* \|\| .*rdmafs-slurm (\S+)\)", (REPOSITORY / "docs/runbook.md").read_text(), re.M
    )
    result = script({"reason": reason}, arguments=[flag])
    assert (result.returncode, result.stdout, result.told) == (status, f"{reason}\n", [])
