"""ACS and AER against lspci, on the switch that QEMU emulates."""

import contextlib
import re
from pathlib import Path

import pytest

from kernel import rig
from support.files import write
from support.processes import run
from support.waiting import wait_for

pytestmark = pytest.mark.since("6.1")

ROOT_PORT, UPSTREAM = "0000:00:1c.0", "0000:01:00.0"
PLAIN_PORT, BELOW_PLAIN = "0000:02:00.0", "0000:03:00.0"
ISOLATING_PORT, BELOW_ISOLATING = "0000:02:01.0", "0000:04:00.0"
FUNCTIONS = Path("/sys/bus/pci/devices")
DRIVER = Path("/sys/bus/pci/drivers/labhca")


@contextlib.contextmanager
def adapter_at(address):
    """The lab's driver serves one card at a time."""
    with rig.switched("slot", 1):
        write(DRIVER / "unbind", "01ac:03:00.0")
        write(FUNCTIONS / address / "driver_override", "labhca")
        write(FUNCTIONS / address / "driver/unbind", address)
        write(DRIVER / "bind", address)
        try:
            with rig.switched("ethernet", 1):
                yield
        finally:
            write(DRIVER / "unbind", address)
            write(FUNCTIONS / address / "driver_override", "virtio-pci")
            write("/sys/bus/pci/drivers_probe", address)


@pytest.fixture
def look_at(mount, keep):
    def look(address):
        keep(adapter_at(address))
        return mount("-o", "include=lab_eth0,ttl=0,timeout=1m,watch=off")

    return look


def lspci(address):
    return run("lspci", "-n", "-vv", "-s", address)


def time_out_at(port):
    """QEMU 7.2 delivers no correctable error; the lab's driver has those."""
    write("/dev/ttyS1", f"pcie_aer_inject_error {port} COMP_TIME\n")


def source_by_lspci():
    """The root port keeps who sent the last error. The kernel clears the sender's own status."""
    source = int(re.search(r"ERR_FATAL/NONFATAL: ([0-9a-f]{4})", lspci(ROOT_PORT))[1], 16)
    return f"0000:{source >> 8:02x}:{source >> 3 & 31:02x}.{source & 7}"


def test_acs_is_as_lspci_shows_it(look_at):
    tree = look_at(BELOW_ISOLATING)
    for control, flags, column in (
        ("1d", "ReqRedir+ CmpltRedir+", "on"),
        ("01", "ReqRedir- CmpltRedir-", "off"),
    ):
        run("setpci", "-s", ISOLATING_PORT, f"ECAP_ACS+6.w={control}")
        assert flags in re.search(r"ACSCtl:.*", lspci(ISOLATING_PORT))[0]
        wait_for(lambda column=column: tree.table("topology")[0]["ACS"] == column, "the column")


def test_a_switch_without_acs_redirects_nothing_whatever_its_root_port_does(look_at):
    run("setpci", "-s", ROOT_PORT, "ECAP_ACS+6.w=1d")
    assert ("ReqRedir+" in lspci(ROOT_PORT), "ACSCtl" in lspci(PLAIN_PORT)) == (True, False)
    assert look_at(BELOW_PLAIN).table("topology")[0]["ACS"] == "off"


def test_errors_are_counted_for_the_function_that_lspci_names(look_at):
    def counts():
        tree.read("cables")
        return {row["COUNTER"]: int(row["VALUE"]) for row in tree.table("errors") if "@" in row["COUNTER"]}

    tree = look_at(BELOW_PLAIN)
    path = [ROOT_PORT, UPSTREAM, PLAIN_PORT, BELOW_PLAIN]
    assert all("Advanced Error Reporting" in lspci(each) for each in path)
    assert counts() == {}
    senders = []
    for port in ("upstream", "plain"):
        time_out_at(port)
        wait_for(lambda: len(counts()) > len(senders), "the kernel to count it")
        senders.append(source_by_lspci())
    assert senders == [UPSTREAM, PLAIN_PORT]
    assert counts() == {f"aer_nonfatal@{each}": 1 for each in senders}
    found = [row["FOUND"] for row in tree.table("health") if row["CHECK"] == "pcie_errors"]
    assert found == [f"+1,nonfatal@{UPSTREAM}"]
