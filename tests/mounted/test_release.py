"""A script written for release 0.1.0 keeps working: anything may be added, and nothing taken away."""

import os
import re
import shutil
from pathlib import Path

import pytest

from mounted import bundles
from mounted.common import PORT
from mounted.release import record
from support.files import read_bytes
from support.mounting import mounts_at, unmount
from support.processes import attempt

RELEASE = Path(__file__).with_name("release")
# The demo's adapters have moved from the root bus to slots, so their links lead to other directories.
SLOTS = {
    "18": "pci0000:17/0000:17:00.0",
    "3b": "pci0000:36/0000:36:00.0/0000:37:00.0/0000:38:08.0",
    "5e": "pci0000:5d/0000:5d:00.0",
}


def moved(text):
    def with_more_depth(found):
        return found[1] + "../" * SLOTS[found[2]].count("/") + found[3]

    text = re.sub(r"(pci0000:00/0000:(\w\w):00\.0\S* = )(?=\.\./)()", with_more_depth, text)
    return re.sub(r"pci0000:00(?=/0000:(\w\w):00\.0)", lambda found: SLOTS[found[1]], text)


RECORD = record.parse(moved((RELEASE / "demo.txt").read_text()))
COMMANDS = [line for line in (RELEASE / "commands.txt").read_text().splitlines() if line[:1].isdigit()]

# The record is never edited. Where the release was wrong, name the loss here as the failure shows it:
# {"PATH: RECORDED LINE": "why that was wrong"}.
MADE_UP_RATE = "a port that is down has no rate"
DOWN_PORT = "mthca0 2 DOWN POLLING 10 InfiniBand ib1 0 0002:c902:0040:1002 0000:18:00.0 0"
KERNEL_QP = "irdma0 1 9 73 RC RTS 279 153 MIGRATED - - [nvmet_rdma] - -"
CORRECTIONS = {
    f"{path}: {KERNEL_QP}": "the kernel gives such a QP to rdma_cm"
    for path in ("resources/qp", "json/qp.json", "devices/irdma0/resources/qp")
} | {
    f"links: {DOWN_PORT}": MADE_UP_RATE,
    f"json/links.json: {DOWN_PORT}": MADE_UP_RATE,
    'metrics/rdma.prom: rdma_port_rate_bytes_per_second{device="mthca0",port="2"} 1250000000': MADE_UP_RATE,
}


def test_the_demo_has_all_that_it_had(tree):
    assert sorted(record.losses(RECORD, tree.root)) == sorted(CORRECTIONS)


def test_more_devices_are_no_loss(sim):
    assert sorted(record.losses(RECORD, sim("devices=2").root)) == sorted(CORRECTIONS)


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_does_what_it_did(line, point, tree, bundle):
    status, command = line.partition(" => ")[0].split(" ", 1)
    places = {"MNT": point, "TREE": tree.root, "SAVED": bundles.save(bundle, bundles.device("hca"))}
    result = attempt("sh", "-c", command, env=os.environ | places)
    if mounts_at(point):
        unmount(point)
    assert result.returncode == int(status), result.stderr
    assert set(line.partition(" => ")[2].split()) <= set(result.stdout.replace(",", " ").split())


@pytest.fixture
def losses_after(tree, scratch):
    """Copies a file of the demo, lets `change` spoil the copy, and tells what the comparison notices."""

    def compare(path, change):
        copy = scratch / "copy" / path
        copy.parent.mkdir(parents=True)
        copy.write_bytes(read_bytes(tree / path))
        shutil.copymode(tree / path, copy)
        before = set(record.losses(RECORD, scratch / "copy"))
        change(copy)
        return set(record.losses(RECORD, scratch / "copy")) - before

    return compare


def replacing(old, new):
    def change(path):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return change


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("links", Path.unlink),
        ("links", lambda path: path.chmod(0o400)),
        ("links", replacing("PORT", "PORT_NUMBER")),
        ("links", replacing("\n", "\nnew ")),
        ("links", replacing(" 100 ", " 100000 ")),
        ("traffic", replacing(" 44", " 11")),
        ("cm", replacing("262", "TCP")),
        (f"{PORT}/state", replacing("4: ", "")),
        (f"{PORT}/state", replacing("\n", "")),
        ("json/links.json", replacing('"gbps"', '"rate"')),
        ("json/links.json", replacing('"numa":0', '"numa":"0"')),
        ("json/links.json", replacing('"lid":12', '"lid":13')),
        ("metrics/rdma.prom", replacing("rdma_port_up gauge", "rdma_port_up counter")),
        ("metrics/rdma.prom", replacing("port=", "number=")),
        ("metrics/rdma.prom", replacing(" 2500000000", " 20")),
        ("daemon/stats", replacing("restarts", "deaths")),
    ],
)
def test_a_break_is_noticed(losses_after, path, change):
    assert losses_after(path, change)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("links", lambda path: path.with_name("new").touch()),
        ("links", replacing("\n", " NEW\n")),
        ("json/links.json", replacing("{", '{"new":1,')),
        ("metrics/rdma.prom", replacing("{", '{new="1",')),
        ("metrics/rdma.prom", replacing("# TYPE rdma_port_up", "rdma_new 1\n# TYPE rdma_port_up")),
        ("daemon/stats", replacing("restarts", "new 1\nrestarts")),
    ],
)
def test_an_addition_passes(losses_after, path, change):
    assert not losses_after(path, change)
