"""Saved nodes that are recorded, and boots of the machine that records them."""

import contextlib
import itertools
import os
import signal
import time
import uuid
from datetime import datetime
from pathlib import Path

from support.mounting import mounted, watched
from support.processes import run
from support.waiting import wait_for

DOWN_AND_UP = (
    {"state": "1: DOWN", "phys_state": "2: Polling"},
    {"state": "4: ACTIVE", "phys_state": "5: LinkUp"},
)


def flap(tree, rail, times=1):
    for state in DOWN_AND_UP * times:
        rail.set_port(state)
        tree.read("status")


def narrow(node, adapter, width):
    node.put(adapter.function, {"current_link_width": width})


def seconds(time_in_table):
    return datetime.fromisoformat(time_in_table).timestamp()


def sampled(tree):
    """Waits until a sample has been recorded that began after now. Returns its time, as a WHEN."""
    for _ in range(2):
        after = time.time()
        wait_for(lambda after=after: seconds(tree.last_recorded()) > after, "a sample")
    return tree.last_recorded()


def events(tree, kind, path="events"):
    return [f"{row['DEV']} {row['DETAIL']}" for row in tree.table(path) if row["EVENT"] == kind]


@contextlib.contextmanager
def covered(path, by):
    """In the suite's own mount namespace."""
    run("mount", "--bind", by, path)
    try:
        yield
    finally:
        run("umount", "--lazy", path)


class Machine:
    """Mounts one node again and again, with one store."""

    def __init__(self, node, scratch, cleanup):
        self.node = node
        self.store = scratch / "store"
        self.scratch = scratch
        self.cleanup = cleanup
        self.numbers = itertools.count()

    def mounted(self, options="defaults"):
        usual = f"timeout=1m,ttl=0,watch=200ms,history={self.store}"
        return watched(f"--saved={self.node.root}", "-o", f"{usual},{options}")

    def mount(self, options="defaults"):
        return self.cleanup.enter_context(self.mounted(options))

    @contextlib.contextmanager
    def cut_off(self):
        """A mount that ends as in a power cut."""
        with mounted(f"--saved={self.node.root}", "-o", f"watch=50ms,history={self.store}") as tree:
            yield tree
            server = tree.stats()["pid"]
            tree.keeper.send_signal(signal.SIGSTOP)
            os.kill(server, signal.SIGKILL)
            tree.keeper.kill()

    def pretend(self, path, text):
        file = self.scratch / f"pretended-{next(self.numbers)}"
        file.write_text(f"{text}\n")
        self.cleanup.enter_context(covered(path, file))

    def reboot(self):
        self.pretend("/proc/sys/kernel/random/boot_id", uuid.uuid4())
        self.pretend("/proc/uptime", "5.00 5.00")

    def database(self):
        (found,) = Path(self.store).glob("*.db")
        return found
