"""Changing the guest: its devices, their faults, and the programs that use them."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from kernel import linux, oracle
from support.files import read_text, write
from support.processes import has_ended, has_stopped, run
from support.waiting import wait_for

ADAPTERS = ["lab_0", "lab_1", "lab_2"]
SOFT_ROCE = "mthca0"
DEVICES = [*ADAPTERS, SOFT_ROCE]
SWITCHES = Path("/sys/module/labhca/parameters")
# What the switches call lab_pf, lab_switch, all of lab_vf0, lab_vf1, ..., and all of lab_eth0, lab_eth1, ...
PHYSICAL_FUNCTION, SWITCHDEV, VIRTUAL_FUNCTIONS, ETHERNET = 1000, 1001, 1002, 2000


def load_adapters():
    run("modprobe", "labhca", f"adapters={len(ADAPTERS)}")


def add_devices():
    assert "LAB_KERNEL" in os.environ, "this changes the running kernel: it is for the lab's guest only"
    load_adapters()
    run("soft-roce")


def switch(name, value):
    write(SWITCHES / name, str(value))


@contextlib.contextmanager
def switched(name, value):
    before = read_text(SWITCHES / name)
    switch(name, value)
    try:
        yield
    finally:
        switch(name, before)


@contextlib.contextmanager
def stalled(adapter, switches=("stall", "port_stall", "qp_stall", "cm_stall")):
    """By default, every query that reaches the adapter's firmware blocks."""
    with contextlib.ExitStack() as stack:
        for name in switches:
            stack.enter_context(switched(name, adapter))
        yield


def replug(adapter):
    switch("removed", adapter)
    switch("removed", -1)


def flap_cables(mask):
    switch("pulled", mask)
    switch("pulled", 0)


@contextlib.contextmanager
def with_verbs(adapter, qps=0, stride=1):
    """The adapter is registered anew with verbs, so that the kernel's own clients settle on it.

    It then has QP 0 and QP 1 on each port, a CM id for each wildcard listener, and `qps` RC QPs.
    """
    try:
        with switched("verbs", adapter), switched("qps", qps), switched("qp_stride", stride):
            replug(adapter)
            yield
    finally:
        replug(adapter)


@contextlib.contextmanager
def with_ipoib(adapter, guids=True):
    run("modprobe", "ib_ipoib")
    # The GUIDs must be back before the adapter is registered again.
    with contextlib.ExitStack() as stack, switched("no_guid", -1 if guids else adapter):
        stack.enter_context(with_verbs(adapter))
        yield


def count(name):
    return int(read_text(SWITCHES / name))


def counter_queries():
    return count("queries")


def qp_queries():
    return count("qp_queries")


def bound_queries():
    return count("bound_queries")


def port_queries():
    return count("port_queries")


def wait_for_polls(ports, polls=2):
    """Of a mount that watches so many of the lab's ports. A poll asks each for its state and its rate."""
    enough = port_queries() + 2 * ports * polls
    wait_for(lambda: port_queries() >= enough, f"{polls} polls")


@contextlib.contextmanager
def undone_by(*command):
    try:
        yield
    finally:
        run(*command)


@contextlib.contextmanager
def bonded(*members):
    """As bond0. The members must be down."""
    run("modprobe", "bonding", "max_bonds=0")
    run("ip", "link", "add", "bond0", "type", "bond", "mode", "active-backup", "miimon", "50")
    with undone_by("ip", "link", "delete", "bond0"):
        for member in members:
            run("ip", "link", "set", member, "master", "bond0")
        run("ip", "link", "set", "bond0", "up")
        yield


@contextlib.contextmanager
def renamed(device, name):
    run("rdma", "dev", "set", device, "name", name)
    with undone_by("rdma", "dev", "set", name, "name", device):
        yield


@contextlib.contextmanager
def auto_mode(criteria, link="mthca0/1"):
    run("rdma", "stat", "qp", "set", "link", link, "auto", criteria, "on")
    with auto_mode_off_afterwards(link):
        yield


@contextlib.contextmanager
def auto_mode_off_afterwards(link="mthca0/1"):
    try:
        yield
    finally:
        # Linux 5.10 refuses to turn off what is not on.
        if linux.since("6.1") or oracle.auto_mode(link).endswith(" on"):
            run("rdma", "stat", "qp", "set", "link", link, "auto", "off")


def optional_counters_off_afterwards(link):
    return undone_by("rdma", "stat", "unset", "link", link, "optional-counters")


@contextlib.contextmanager
def another_soft_roce(device, interface):
    """Its addresses are 192.0.2.2 and 2001:db8::2."""
    run("soft-roce", device, interface, "2")
    with undone_by("ip", "link", "delete", interface), undone_by("rdma", "link", "delete", device):
        yield


@contextlib.contextmanager
def without_soft_roce():
    run("rdma", "link", "delete", SOFT_ROCE)
    with undone_by("rdma", "link", "add", SOFT_ROCE, "type", "rxe", "netdev", "ib0"):
        yield


def end(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: has_ended(pid), f"process {pid} to end", patience=120)


@contextlib.contextmanager
def held(*arguments, command="rdma-load"):
    """Yields the pid of an rdma-load, whose objects are gone again when the block has ended."""
    pid = int(run(command, *map(str, arguments)))
    try:
        yield pid
    finally:
        end(pid)


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


def ids_of(pid, state):
    return [row for row in oracle.resources("cm_id") if row.get("pid") == pid and row["state"] == state]


@contextlib.contextmanager
def rping_server(address, port):
    with started("rping", "-s", "-a", address, "-p", str(port)) as server:
        wait_for(lambda: ids_of(server.pid, "LISTEN"), "rping to listen")
        yield server


@contextlib.contextmanager
def rping_connection(address, port):
    """A connection whose client is stopped, so that nothing changes while tables are compared."""
    client_command = ["rping", "-c", "-v", "-a", address, "-p", str(port)]
    with rping_server(address, port), started(*client_command, stdout=subprocess.PIPE) as client:
        assert client.stdout.read(1), "rping did not connect"
        client.send_signal(signal.SIGSTOP)
        wait_for(lambda: has_stopped(client.pid), "rping to stop")
        yield client


@contextlib.contextmanager
def kernel_connection():
    """NVMe over RDMA, from the guest to itself: CM ids, QPs, CQs, PDs, MRs and SRQs that no process owns."""
    run("modprobe", "nvmet-rdma", "use_srq=1")
    run("modprobe", "nvme-rdma")
    with contextlib.ExitStack() as undo:
        run("mount", "-t", "configfs", "configfs", "/sys/kernel/config")
        undo.callback(run, "umount", "/sys/kernel/config")
        subsystem = Path("/sys/kernel/config/nvmet/subsystems/lab")
        port = Path("/sys/kernel/config/nvmet/ports/1")
        for directory in (subsystem, port):
            directory.mkdir()
            undo.callback(directory.rmdir)
        address = {"trtype": "rdma", "adrfam": "ipv4", "traddr": "192.0.2.1", "trsvcid": "4420"}
        for name, value in address.items():
            write(port / f"addr_{name}", value)
        (port / "subsystems/lab").symlink_to(subsystem)
        undo.callback((port / "subsystems/lab").unlink)
        discovery = "nqn=nqn.2014-08.org.nvmexpress.discovery,keep_alive_tmo=3600"
        write("/dev/nvme-fabrics", f"transport=rdma,traddr=192.0.2.1,trsvcid=4420,{discovery}")
        undo.callback(write, "/sys/class/nvme/nvme0/delete_controller", "1")
        yield
