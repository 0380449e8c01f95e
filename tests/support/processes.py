"""Running programs, and what /proc says about them."""

import os
import subprocess
from pathlib import Path

from support.files import outcome, read_text

NOBODY = 65534
NOBODY_RUNS = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def program(name):
    """One of the programs under test."""
    return Path(os.environ["RDMAFS_BIN"], name).absolute()


def attempt(*command, **options):
    """Runs a command to its end and captures its output, whatever its status."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", 120)
    return subprocess.run(command, capture_output=True, errors="surrogateescape", check=False, **options)


def run(*command, **options):
    """The output of a command that must succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command} exited with {result.returncode}: {result.stderr}"
    return result.stdout


def status(pid):
    """/proc/PID/status as {name: text}."""
    fields = (line.partition(":") for line in read_text(f"/proc/{pid}/status").splitlines())
    return {name: value.strip() for name, _, value in fields}


def has_ended(pid):
    """A zombie has ended, but not while its other threads still hold its files."""
    fields = outcome(status, pid)
    return isinstance(fields, str) or (fields["State"][0] in "ZX" and fields["Threads"] == "1")


def has_stopped(pid):
    """A thread stops only when its call to a mount has ended."""
    return all(status(thread)["State"].startswith("T") for thread in os.listdir(f"/proc/{pid}/task"))


def footprint(pid):
    """What a leak would make grow."""
    fields = status(pid)
    return {
        "memory_kib": int(fields["RssAnon"].split()[0]),
        "threads": int(fields["Threads"]),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
    }
