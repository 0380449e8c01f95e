"""Mounting a tree for a test, and leaving nothing behind."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from support import files
from support.processes import program, run
from support.tables import parse_cm, parse_stats, parse_table, unescape
from support.waiting import PATIENCE, wait_for

# A request that a dying server had taken, and a read in the middle of a snapshot that died with it.
INTERRUPTIONS = {"ECONNABORTED", "ESTALE"}


def mounts_at(path):
    """The file system types mounted at a path, lowest first. Never touches the path, which may be dead."""
    rows = (line.split(" ") for line in files.read_text("/proc/self/mounts").splitlines())
    return [row[2] for row in rows if unescape(row[1]) == str(path)]


def unmount(path, lazy=False):
    run("fusermount3", "-uz" if lazy else "-u", path)


class Tree:
    """A mounted tree. Names are relative to its root; `tree / name` is a Path."""

    def __init__(self, root, keeper=None):
        self.root = Path(root)
        self.keeper = keeper

    def __truediv__(self, name):
        return self.root / name

    def read(self, name):
        return files.read_text(f"{self.root}/{name}")

    def value(self, name):
        return self.read(name).removesuffix("\n")

    def write(self, name, text):
        files.write(f"{self.root}/{name}", text)

    def list(self, name=""):
        return sorted(os.listdir(f"{self.root}/{name}"))

    def table(self, name):
        return parse_table(self.read(name))

    def json(self, table):
        return json.loads(files.read_bytes(f"{self.root}/json/{table}.json").decode())

    def cm(self):
        return parse_cm(self.read("cm"))

    def stats(self):
        return parse_stats(self.read("daemon/stats"))

    def last_recorded(self):
        """The time of the newest sample. After a pause, there is none until the next is taken."""
        return wait_for(lambda: self.table("history/now/when")[0]["TO"], "a recent sample")

    def kill_server(self):
        """Returns when the next one answers."""
        before = wait_for(self.stats, "the server")
        os.kill(before["pid"], signal.SIGKILL)
        wait_for(lambda: self.stats()["restarts"] > before["restarts"], "a new server")


@contextlib.contextmanager
def mounted(*arguments, command=None, at=None, **popen_options):
    """Yields the Tree of `COMMAND -f ARGUMENTS AT`; its `keeper` is the Popen.

    COMMAND is a list, by default rdmafs alone; [program("rdmafs-sim"), "ids=9", "--"] is another.
    AT is by default a new directory.
    """
    with contextlib.ExitStack() as cleanup:
        if at is None:
            at = Path(tempfile.mkdtemp(prefix="rdmafs-mount-")).resolve()
            cleanup.callback(at.rmdir)
        # One guest serves many tests, and none should be judged by what another has left in the store.
        forgetful = ["-o", "history=off"] if "LAB_KERNEL" in os.environ else []
        words = [*(command or [program("rdmafs")]), "-f", *forgetful, *arguments, at]
        keeper = subprocess.Popen(words, stdin=subprocess.DEVNULL, **popen_options)
        cleanup.callback(_stop, keeper, at)
        tree = Tree(at, keeper)
        wait_for(lambda: keeper.poll() is not None or tree.read("daemon/version"), f"a tree at {at}")
        assert keeper.poll() is None, f"{words} exited with {keeper.returncode}"
        yield tree


@contextlib.contextmanager
def watched(*arguments, **options):
    """The same, where the server may be killed but must not crash, which the keeper would hide."""
    with tempfile.NamedTemporaryFile("a") as errors, mounted(*arguments, stderr=errors, **options) as tree:
        tree.standard_error = lambda: files.read_text(errors.name)
        yield tree
        _stop(tree.keeper, tree.root)
        log = tree.standard_error()
        assert not re.search(r"serving process (exited|was killed by signal (?!9\b))", log), log


def _stop(keeper, at):
    keeper.terminate()
    try:
        keeper.wait(PATIENCE)
    finally:
        keeper.kill()
        for _ in mounts_at(at):
            unmount(at, lazy=True)
