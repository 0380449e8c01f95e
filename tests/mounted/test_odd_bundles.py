"""No saved tree, however odd, crashes the server or spoils a document."""

import json
import os
import random

import pytest

from mounted.bundles import device, port, save
from mounted.common import contents, table_names, table_path
from support import prometheus
from support.tables import parse_table

NAMES = [
    *[
        "*",
        "a b",
        "-",
        "...",
        " ",
        "new\nline",
        'say "hi"',
        "back\\057slash",
        os.fsdecode(b"\xff\xfe"),
        "w" * 255,
    ],
    *["counters", "counters_ext", "hw_counters", "gids", "ports", "device", "lifespan", "state", "resources"],
    *["port 1 counters", "PCI address", "errno of hw_counters", "port_rcv_data", "link_downed"],
    *["0", "1", "2", "01", "-1", "0x1", "255", "4294967295", "4294967296", "9" * 30],
]
VALUES = [
    *[b"", b"\n", b"-1\n", b"nan\n", b"inf Gb/sec\n", b"1e999 Gb/sec (4X)\n", b"N/A (no PMA)\n", b"7\n"],
    *[b"18446744073709551615\n", b"9" * 400, b"99: ODD\n", b'a "b"\\\n\tc\n', b"fe80::1\n"],
    *[bytes(range(256)), bytes(4096), b"x" * 200_000],
]
MODES = [0o000, 0o111, 0o200, 0o444, 0o600, 0o700, 0o7777]


def adapter(name):
    gid = {"gids/0": "fe80:0000:0000:0000:0c42:a103:0000:0010", "gid_attrs/types/0": "RoCE v2"}
    one = port(
        counters={"port_rcv_data": 5, "link_downed": 1}, hw_counters={"out_of_buffer": 3}, lid=1, **gid
    )
    files = {"device/numa_node": 0, "device/net/ib0/dev_port": 0, "hw_counters/commands": 1}
    return device(name, one, **files)


def spoil(chance, top):
    """Adds or replaces one thing below `top`, or changes its mode."""
    directory, subdirectories, files = chance.choice(sorted(os.walk(top)))
    present = sorted(subdirectories + files)
    path = top / directory / chance.choice(present if present and chance.random() < 0.4 else NAMES)
    kind = chance.choice(["file", "file", "file", "directory", "link", "fifo", "mode"])
    if kind == "mode" and path.exists() and not path.is_symlink():
        path.chmod(chance.choice(MODES))
        return
    if os.path.lexists(path):
        path.rename(top.parent / ".." / f"replaced-{chance.getrandbits(64)}")
    if kind == "directory":
        path.mkdir()
        (path / chance.choice(NAMES)).write_bytes(chance.choice(VALUES))
    elif kind == "link":
        path.symlink_to(chance.choice([path.name, ".", "..", "../" * 9, "/sys/", str(top), *present]))
    elif kind == "fifo":
        os.mkfifo(path)
    else:
        path.write_bytes(chance.choice(VALUES))


def refuse_constant(word):
    raise ValueError(f"{word} is not JSON")


def expect_sound(tree):
    tree.read("status")  # which adds events
    found = contents(tree.root)
    for table in table_names(tree):
        text, twin = found[table_path(tree, table)], found[f"json/{table}.json"]
        assert isinstance(text, bytes), f"{table}: {text}"
        rows = json.loads(twin.decode(), parse_constant=refuse_constant)
        assert table == "cm" or len(parse_table(os.fsdecode(text))) == len(rows), table
    prometheus.expect_valid(tree.read("metrics/rdma.prom"))
    assert tree.stats()["restarts"] == 0


@pytest.mark.parametrize("directory", ["ports/1/gids", "ports/1/hw_counters", "hw_counters"])
def test_a_file_named_like_a_wildcard_is_just_a_file(saved, bundle, directory):
    tree = saved(save(bundle, adapter("hca") | {f"hca/{directory}/*": 7}), "ttl=1m")
    expect_sound(tree)
    assert tree.value(f"devices/hca/{directory}/*") == "7"


@pytest.mark.parametrize("seed", range(6))
def test_randomly_spoiled_adapters(saved, bundle, seed):
    chance = random.Random(seed)
    for name in chance.sample(NAMES, 8):
        save(bundle, adapter(name))
        for _ in range(chance.choice([3, 10, 40])):
            spoil(chance, bundle / name)
    tree = saved(save(bundle, adapter("sound")), "ttl=1m")
    expect_sound(tree)
    assert [link["state"] for link in tree.json("links") if link["dev"] == "sound"] == ["ACTIVE"]
