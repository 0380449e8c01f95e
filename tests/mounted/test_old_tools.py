"""Under rdmafs-run, the classes beside class/infiniband, and the PCI bus, are the saved host's too."""

import shutil
from xml.etree import ElementTree

import pytest

from mounted import hosts
from mounted.common import AS_NOBODY
from support.processes import run

# Pairs devices and interfaces by their functions' resources, as ibdev2netdev does.
PAIRS = """cd /sys/class; for device in infiniband/*; do for net in net/*; do
  if cmp -s "$device/device/resource" "$net/device/resource"; then echo "${device#*/} ${net#*/}"; fi
done; done"""


@pytest.fixture
def node(host):
    hosts.gpu_node(host)
    for n in (1, 2, 3):
        function = str((host.sys / f"class/infiniband/mlx5_{n}/device").resolve().relative_to(host.sys))
        host.put(function, {"resource": f"0x{n}0000000"})
        host.interface(function, f"ib{n}", type=32, address=f"00:00:00:00:00:0{n}")
        host.link(f"{function}/net/ib{n}/device", function)
        for kind, name in (("infiniband_mad", f"umad{n}"), ("infiniband_verbs", f"uverbs{n}")):
            host.put(f"{function}/{kind}/{name}", {"ibdev": f"mlx5_{n}"})
            host.link(f"class/{kind}/{name}", f"{function}/{kind}/{name}")
    host.put("class", {"infiniband_mad/abi_version": 5, "infiniband_verbs/abi_version": 6})
    return host


@pytest.fixture(params=["folder", "capture", "mounted capture", "as a user"])
def under_run(request, node, scratch, saved):
    words, options = [f"--saved={node.root}"], AS_NOBODY if request.param == "as a user" else {}
    if "capture" in request.param:
        run("rdmafs-save", *words, scratch / "node.tar.gz")
        mounted = request.param == "mounted capture"
        words = (
            ["--from", saved(scratch / "node.tar.gz").root] if mounted else [f"--saved={scratch}/node.tar.gz"]
        )
    return lambda script: run("rdmafs-run", *words, "--", "sh", "-c", script, **options)


def test_the_sibling_classes_are_the_saved_hosts(under_run):
    assert under_run("ls /sys/class/net").split() == ["ib1", "ib2", "ib3"]
    assert under_run(PAIRS).splitlines() == ["mlx5_1 ib1", "mlx5_2 ib2", "mlx5_3 ib3"]
    files = "infiniband_mad/abi_version infiniband_verbs/uverbs2/ibdev infiniband/mlx5_2/ports/1/rate"
    assert under_run(f"cd /sys/class && cat {files}") == "5\nmlx5_2\n200 Gb/sec (2X NDR)\n"


def test_lstopo_finds_each_adapter_and_interface_on_its_function(under_run):
    objects = ElementTree.fromstring(under_run("lstopo-no-graphics --of xml")).iter("object")
    found = {
        (each.get("pci_busid"), child.get("name"))
        for each in objects
        for child in each.findall("object[@type='OSDev']")
    }
    assert found == {(f"0000:{n}3:00.0", name) for n in (1, 2, 3) for name in (f"mlx5_{n}", f"ib{n}")}


def test_classes_that_were_not_saved_come_from_the_devices_and_never_from_this_machine(node):
    for directory in ("class", "bus"):
        shutil.rmtree(node.sys / directory)
    listed = run(
        "rdmafs-run", f"--saved={node.root}", "sh", "-c", "cd /sys/class && echo net/* infiniband_mad/*"
    )
    assert listed.split() == [
        *(f"net/ib{n}" for n in (1, 2, 3)),
        *(f"infiniband_mad/umad{n}" for n in (1, 2, 3)),
    ]
