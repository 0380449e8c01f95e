"""A signal ends a long wait for a mount with EINTR. Nobody must take that for the file's answer."""

import contextlib
import os
import signal
import subprocess
import time

import pytest

from mounted import leftovers
from mounted.common import queries
from support import captures
from support.files import outcome
from support.processes import attempt, has_ended, has_stopped, run
from support.waiting import PATIENCE, wait_for


def stop_and_continue(pids):
    for pid in pids:
        outcome(os.kill, pid, signal.SIGSTOP)
    try:
        wait_for(lambda: all(has_ended(pid) or has_stopped(pid) for pid in pids), "them to stop")
    finally:
        for pid in pids:
            outcome(os.kill, pid, signal.SIGCONT)


@pytest.fixture
def stalling(sim, faults):
    return sim(f"faults={faults}", options="ttl=0,watch=off,timeout=1h")


@pytest.fixture
def suspended(stalling, faults):
    """Runs a command that is stopped and continued, as by a scheduler, while it waits for the node."""

    def finish(*command):
        stall = faults / "stall-all-mthca0"
        others, asked = set(leftovers.processes()), queries(stalling)
        stall.touch()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as program, contextlib.ExitStack() as afterwards:
            afterwards.callback(program.kill)
            try:
                wait_for(lambda: queries(stalling) > asked, "its first query")
                time.sleep(0.5)  # for it to reach the stalled adapter
                stop_and_continue(set(leftovers.processes()) - others)
            finally:
                stall.unlink()
            output, errors = program.communicate(timeout=4 * PATIENCE)
        return subprocess.CompletedProcess(command, program.returncode, output, errors)

    return finish


def test_a_capture_loses_no_file(stalling, suspended, scratch):
    result = suspended("rdmafs-save", "--from", stalling.root, scratch / "node.tar.gz")
    assert result.returncode == 0, result.stderr
    stored = captures.stored(scratch / "node.tar.gz")
    assert [path for path, contents in stored.items() if contents == "EINTR"] == []
    assert stored["status"].decode() == stalling.read("status")


def test_a_comparison_loses_no_node(stalling, suspended, tree):
    result = suspended("rdmafs-compare", stalling.root, tree.root)
    undisturbed = attempt("rdmafs-compare", stalling.root, tree.root)
    assert (result.returncode, result.stderr) == (undisturbed.returncode, "")


def test_an_interruption_that_a_capture_holds_does_not_make_a_reader_try_for_ever(saved, scratch):
    run("rdmafs-save", "--demo", scratch / "node.tar.gz")
    run("tar", "-xf", scratch / "node.tar.gz", "-C", scratch)
    (folder,) = scratch.glob("rdmafs-*")
    (folder / "tree/cm").write_text("#errno EINTR\n")
    assert "Input/output error" in attempt("cat", saved(folder) / "cm").stderr
