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
from support.processes import attempt, has_ended, run, status
from support.waiting import PATIENCE, wait_for


def has_stopped(pid):
    """A thread stops only when its call to the mount has ended."""
    return all(status(thread)["State"].startswith("T") for thread in os.listdir(f"/proc/{pid}/task"))


@pytest.fixture
def node(sim, faults):
    return sim(f"faults={faults}", options="ttl=0,watch=off,timeout=1h")


@pytest.fixture
def suspended(node, faults):
    """Runs a command that is stopped and continued, as by a scheduler, while it waits for the node."""

    def finish(*command):
        stall = faults / "stall-all-mthca0"
        others, asked = set(leftovers.processes()), queries(node)
        stall.touch()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as program:
            with contextlib.ExitStack() as afterwards:
                try:
                    wait_for(lambda: queries(node) > asked, "its first query")
                    time.sleep(0.5)  # for it to reach the stalled adapter
                    for pid in set(leftovers.processes()) - others:
                        if outcome(os.kill, pid, signal.SIGSTOP) is None:
                            afterwards.callback(outcome, os.kill, pid, signal.SIGCONT)
                            wait_for(lambda pid=pid: has_ended(pid) or has_stopped(pid), "it to stop")
                finally:
                    stall.unlink()
            output, errors = program.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(command, program.returncode, output, errors)

    return finish


def test_a_capture_loses_no_file(node, suspended, scratch):
    result = suspended("rdmafs-save", "--from", node.root, scratch / "node.tar.gz")
    assert result.returncode == 0, result.stderr
    stored = captures.stored(scratch / "node.tar.gz")
    assert [path for path, contents in stored.items() if contents == "EINTR"] == []
    assert stored["status"].decode() == node.read("status")


def test_a_comparison_loses_no_node(node, suspended, tree):
    result = suspended("rdmafs-compare", node.root, tree.root)
    undisturbed = attempt("rdmafs-compare", node.root, tree.root)
    assert (result.returncode, result.stderr) == (undisturbed.returncode, "")


def test_an_interruption_that_a_capture_holds_does_not_make_a_reader_try_for_ever(saved, scratch):
    run("rdmafs-save", "--demo", scratch / "node.tar.gz")
    run("tar", "-xf", scratch / "node.tar.gz", "-C", scratch)
    (folder,) = scratch.glob("rdmafs-*")
    (folder / "tree/cm").write_text("#errno EINTR\n")
    assert "Input/output error" in attempt("cat", saved(folder) / "cm").stderr
