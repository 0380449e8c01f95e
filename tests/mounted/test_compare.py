"""rdmafs-compare, from the sources to the exit status. Its statistics are tried in tests/unit."""

import gzip
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import pytest

from mounted import nodes
from mounted.common import AS_NOBODY
from mounted.fleets import capture, like_node
from mounted.recording import DOWN_AND_UP, sampled, seconds
from support.documents import REPOSITORY
from support.mounting import mounted
from support.processes import attempt, run


@pytest.fixture
def folder(world):
    """In memory, since a node is many files."""
    with tempfile.TemporaryDirectory(dir=world) as name:
        Path(name).chmod(0o755)
        yield Path(name)


def compared(*arguments, status=1, **options):
    """The rows without the header, with single spaces."""
    result = attempt("rdmafs-compare", *arguments, **options)
    assert (result.returncode, result.stderr) == (status, ""), result.stdout
    return [" ".join(line.split()) for line in result.stdout.splitlines()[1:]]


def test_every_odd_node_is_found_and_like_ones_are_not(folder, scratch):
    fleet = {number: like_node(folder, number) for number in range(1, 10)}
    assert run("rdmafs-compare", folder, **AS_NOBODY) == ""

    fleet[2].adapters["mlx5_5"].set_port({"counters/symbol_error": 48211})
    for adapter in fleet[3].adapters.values():
        adapter.set_port({"rate": nodes.NDR200})
    fleet[4].adapters["mlx5_1"].set_port({"pkeys/1": "0x0000"})
    for adapter in fleet[5].adapters.values():
        adapter.set_port({"sm_lid": "0x4d"})
    # The cards after the lost one move up, so that it is the last name that is missing.
    lost = fleet[6]
    lost.adapters["mlx5_3"].leave_the_bus()
    for rail in range(4, 8):
        adapter = lost.adapters[f"mlx5_{rail}"]
        moved = f"{adapter.function}/infiniband/mlx5_{rail - 1}"
        (lost.sys / adapter.device).rename(lost.sys / moved)
        lost.remove(f"class/infiniband/{adapter.name}")
        lost.link(f"class/infiniband/mlx5_{rail - 1}", moved)
    fleet[7].put(fleet[7].adapters["mlx5_0"].function, {"current_link_width": 8})
    for number in (8, 9):
        for adapter in fleet[number].adapters.values():
            fleet[number].put(adapter.device, {"fw_ver": "20.28.1002"})

    for number, node in fleet.items():
        capture(node, scratch / f"{number}.tar.gz")
    assert compared(scratch) == [
        "node6 0000:43:00.0 - - adapter absent present(8)",
        "node2 0000:63:00.0 mlx5_5 1 symbol_error 48211 <=3",
        "node3 * * * gbps 200 400(7)",
        "node4 0000:23:00.0 mlx5_1 1 pkeys 0xffff 0xffff,0x8001(8)",
        "node5 * * * sm_lid 77 1(7)",
        "node7 0000:13:00.0 mlx5_0 - pcie_width 8 16(8)",
        "node[8-9] * * - firmware 20.28.1002 20.31.1014(6)",
    ]


def test_two_sources_give_a_before_and_after(folder, scratch):
    node = like_node(folder, 1, rails=2)
    before = capture(node, scratch / "before.tar.gz")
    for adapter in node.adapters.values():
        node.put(adapter.device, {"fw_ver": "20.43.1014"})
        adapter.set_port({"counters/port_rcv_data": 10**12})
    node.adapters["mlx5_1"].set_port({"counters/symbol_error": 30})
    after = capture(node, scratch / "after.tar.gz")
    assert compared(before, after) == [
        "after 0000:23:00.0 mlx5_1 1 symbol_error 30 <=2",
        "after * * - firmware 20.43.1014 20.31.1014(1)",
    ]
    assert json.loads(attempt("rdmafs-compare", "--json", before, after).stdout)[0] == {
        "node": "after",
        "pci": "0000:23:00.0",
        "dev": "mlx5_1",
        "port": 1,
        "what": "symbol_error",
        "has": "30",
        "others": "<=2",
    }
    assert json.loads(run("rdmafs-compare", "--json", before, before)) == []


def test_a_fault_that_is_accepted_is_not_called_ok(folder, saved):
    node = like_node(folder, 1, rails=2)
    node.put(node.adapters["mlx5_0"].function, {"current_link_width": 4})
    (row,) = compared(saved(node.root, "ignore=pcie_link").root, node.root)
    assert row.endswith("mlx5_0 - pcie_link warning note(1)")


def test_every_kind_of_source_tells_the_same(folder, scratch, saved):
    usual, odd = like_node(folder, 1, rails=2), like_node(folder, 2, rails=2)
    odd.adapters["mlx5_1"].fall()
    file = capture(odd, scratch / "odd.tar.gz")
    (scratch / "plain.tar").write_bytes(gzip.decompress(file.read_bytes()))
    (scratch / "unpacked").mkdir()
    run("tar", "-xf", file, "-C", scratch / "unpacked")
    run("tar", "-cJf", scratch / "sosreport.tar.xz", "-C", folder, "node2")
    others = [scratch / name for name in ("plain.tar", "unpacked", "sosreport.tar.xz")]
    for source in (odd.root, file, *others, saved(odd.root).root, saved(file, "defaults").root):
        assert compared(usual.root, source) == ["node2 0000:23:00.0 mlx5_1 1 state DOWN ACTIVE(1)"], source


def test_the_history_tells_who_failed_first(folder, scratch, saved):
    fleet = {number: like_node(folder, number, rails=2) for number in range(1, 7)}
    fleet[1].adapters["mlx5_1"].set_port({"hw_counters/packet_seq_err": 0})
    trees = {n: saved(node.root, f"ttl=0,watch=300ms,history={folder}/.{n}") for n, node in fleet.items()}
    start = sampled(trees[6])
    for number, node in fleet.items():
        for name, adapter in node.adapters.items():
            if (number, name) != (6, "mlx5_0"):
                adapter.set_port({f"counters/port_{way}_data": 10**12 for way in ("rcv", "xmit")})
    before_errors = time.time()
    fleet[2].adapters["mlx5_1"].set_port({"counters/symbol_error": 48211})
    after_errors = seconds(sampled(trees[2]))
    time.sleep(2.1)  # by which the nodes' clocks may differ
    for number in (1, 3, 4, 5):
        sampled(trees[number])
    for number in (3, 4, 5):
        fleet[number].adapters["mlx5_1"].set_port(DOWN_AND_UP[0])
    fleet[1].adapters["mlx5_1"].set_port({"hw_counters/packet_seq_err": 10**6})
    end = max(sampled(tree) for tree in trees.values())
    for number, tree in trees.items():
        run("rdmafs-save", "--from", tree.root, scratch / f"{number}.tar.gz")

    rows = [row.split() for row in compared(f"--when={start}..{end}", scratch)]
    assert [(*row[:6], row[8]) for row in rows] == [
        ("node[3-5]", "0000:23:00.0", "mlx5_1", "1", "shared_switch", "fell", "no"),
        ("node2", "0000:23:00.0", "mlx5_1", "1", "symbol_error", "48208", "yes"),
        ("node6", "0000:13:00.0", "mlx5_0", "1", "rx_gbps", "0", "-"),
        ("node1", "0000:23:00.0", "mlx5_1", "1", "packet_seq_err", "1000000", "no"),
    ]
    assert before_errors - 0.01 <= seconds(rows[1][7]) <= after_errors
    of_mounts = compared(f"--when={start}..{end}", *(tree.root for tree in trees.values()))
    assert [row.split() for row in of_mounts] == rows
    assert compared(f"--when={start}", scratch, status=0) == []
    from_before_the_history = [row.split()[4] for row in compared(f"--when=-1h..{end}", scratch)]
    assert {"symbol_error", "packet_seq_err"} <= set(from_before_the_history)


def test_a_slow_link_ranks_above_later_retries_and_a_full_counter_is_named(folder, saved):
    fleet = {number: like_node(folder, number, rails=1) for number in range(1, 5)}
    fleet[1].adapters["mlx5_0"].set_port({"hw_counters/packet_seq_err": 0})
    fleet[3].adapters["mlx5_0"].set_port({"counters/symbol_error": 65535})
    trees = {n: saved(node.root, f"ttl=0,watch=300ms,history={folder}/.{n}") for n, node in fleet.items()}
    start = max(sampled(tree) for tree in trees.values())
    rate = trees[2].value("devices/mlx5_0/ports/1/rate")
    for each in (nodes.NDR200, rate):
        fleet[2].adapters["mlx5_0"].set_port({"rate": each})
        sampled(trees[2])
    fleet[1].adapters["mlx5_0"].set_port({"hw_counters/packet_seq_err": 10**6})
    end = max(sampled(tree) for tree in trees.values())
    rows = [
        row.split() for row in compared(f"--when={start}..{end}", *(each.root for each in trees.values()))
    ]
    assert (rows[0][0], rows[0][4]) == ("node2", "link_rate")
    assert seconds(start) < seconds(rows[0][7]) < seconds(end)
    assert sorted((row[0], row[5]) for row in rows[1:]) == [("node1", "1000000"), ("node3", "saturated")]


def test_a_capture_that_ends_within_the_span_is_named():
    early = REPOSITORY / "tests/captures/demo-format-2.tar.gz"
    with mounted(f"--saved={early}") as opened:
        end = seconds(opened.last_recorded())
    rows = compared(
        f"{early}@@{end - 900:.0f}..@{end - 300:.0f}", f"{early}@@{end - 300:.0f}..@{end + 300:.0f}"
    )
    (missing,) = [row.split()[5] for row in rows if row.split()[4] == "unrecorded_s"]
    assert 298 <= int(missing) <= 301


def test_of_two_nodes_the_working_one_is_not_the_odd_one(folder, scratch):
    broken, working = like_node(folder, 1, rails=2), like_node(folder, 2, rails=2)
    broken.adapters["mlx5_1"].fall()
    capture(broken, scratch / "a.tar.gz")
    capture(working, scratch / "node2.cluster.example")
    assert compared(scratch) == ["node1 0000:23:00.0 mlx5_1 1 state DOWN ACTIVE(1)"]


def test_a_span_that_ends_with_the_first_sample_of_a_fall_has_it(machine, node):
    adapter = node.infiniband(node.root_port(0x12), "mlx5_0")
    tree = machine.mount()
    start = sampled(tree)
    adapter.set_port(DOWN_AND_UP[0])
    timeline = tree.table(f"history/{start}..{sampled(tree)}/timeline")
    down = next(row["TIME"] for row in timeline if row["STATE"] == "DOWN")
    (row,) = compared(f"{tree.root}@{start}..{start}", f"{tree.root}@{start}..{down}")
    assert row.split()[4:8] == ["link", "fell", "up(1)", down]


def test_a_node_that_was_shut_down_is_named_with_the_time(machine, node, scratch, saved, folder):
    node.infiniband(node.root_port(0x12), "mlx5_0")
    other = like_node(folder, 2, rails=1)
    with machine.mounted() as tree:
        start = sampled(tree)
        last = sampled(tree)
    machine.reboot()
    tree, fellow = machine.mount(), saved(other.root, f"watch=200ms,history={folder}/.store")
    sampled(tree)
    rows = [row.split() for row in compared(f"--when={start}..now", fellow.root, tree.root)]
    assert (rows[0][1:7], rows[0][8]) == (["-", "-", "-", "node", "shutdown", "up(1)"], "yes")
    assert seconds(last) <= seconds(rows[0][7]) <= time.time()


def test_two_times_of_one_source_give_a_before_and_after(tree, scratch):
    run("rdmafs-save", "--demo", "--since=-27h", scratch / "a@b.tar.gz")
    day = tree.table("history/jobs")[0]["FROM"]
    fall = seconds(day) + 70 * 60
    for source in (tree.root, scratch / "a@b.tar.gz"):
        rows = compared(f"{source}@{day}", f"{source}@@{fall + 60:.0f}")
        assert [row.split(maxsplit=2)[2] for row in rows[:2]] == [
            "mlx5_0 1 state DOWN ACTIVE(1)",
            "mlx5_0 1 symbol_error 48210 0",
        ]
        rows = compared(f"{source}@@{fall - 9000:.0f}..@{fall - 4800:.0f}", f"{source}@slurm:4242")
        assert [(row.split()[4], seconds(row.split()[7]) - fall) for row in rows[:2]] == [
            ("link", 0),
            ("symbol_error", -240),
        ]


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("-9d", "no history for -9d; its samples are from 20"),
        ("slurm:1", "no history of a job slurm:1"),
        ("boots", "no history of a job boots"),
        ("-1h..-2h", "ends before it begins"),
    ],
)
def test_a_time_that_no_source_has_is_explained(tree, scratch, when, cause):
    run("rdmafs-save", "--demo", scratch / "demo.tar.gz")
    result = attempt("rdmafs-compare", f"--when={when}", tree.root, scratch / "demo.tar.gz")
    assert (result.returncode, result.stdout, result.stderr.count(cause)) == (2, "", 2)


def test_a_source_without_history_is_named_and_the_rest_are_compared(tree):
    old = REPOSITORY / "tests/captures/demo-format-1.tar.gz"
    result = attempt("rdmafs-compare", "--json", "--when=-1h..now", tree.root, old, tree.root)
    assert (result.returncode, json.loads(result.stdout)) == (2, [])
    assert result.stderr == f"rdmafs-compare: {old}: it has no history\n"


def test_a_capture_of_the_last_release_is_compared_for_what_it_holds(scratch):
    run("rdmafs-save", "--demo", scratch / "new.tar.gz")
    rows = compared(REPOSITORY / "tests/captures/demo-format-1.tar.gz", scratch / "new.tar.gz")
    assert [row.split()[4] for row in rows] == ["kernel"]


def test_a_damaged_source_is_named_and_the_rest_are_compared(folder, scratch):
    whole = capture(like_node(folder, 1, rails=2), scratch / "a.tar.gz").read_bytes()
    odd = like_node(folder, 2, rails=2)
    odd.adapters["mlx5_0"].set_port({"sm_lid": "0x2"})
    capture(odd, scratch / "b.tar.gz")
    # The damage lies far behind the tables that are compared.
    damaged = {
        "cut.tar.gz": whole[:-40],
        "flipped.tar.gz": whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:],
        "empty.tar.gz": b"",
        "cut.tar": gzip.decompress(whole)[:-20480],
    }
    for name, contents in damaged.items():
        (scratch / name).write_bytes(contents)
    (scratch / "notes.txt").write_text("no source\n")
    result = attempt("rdmafs-compare", scratch, scratch / "absent")
    assert result.returncode == 2
    assert [line.split()[::4] for line in result.stdout.splitlines()[1:]] == [["node2", "sm_lid"]]
    for name, line in zip([*sorted(damaged), "absent"], result.stderr.splitlines(), strict=True):
        assert line.startswith("rdmafs-compare: ")
        assert str(scratch / name) in line


def test_a_tarball_of_several_captures_is_not_taken_for_its_first(folder, scratch):
    with tarfile.open(scratch / "both.tar.gz", "w:gz") as both:
        for number in (1, 2):
            with tarfile.open(capture(like_node(folder, number, rails=1), folder / "one.tar.gz")) as one:
                for member in sorted(one, key=lambda each: each.name):
                    both.addfile(member, one.extractfile(member) if member.isfile() else None)
    result = attempt("rdmafs-compare", scratch / "both.tar.gz", folder / "node1", folder / "node2")
    assert result.returncode == 2
    assert "both.tar.gz" in result.stderr


def test_a_stalled_adapter_stands_out(sim, faults, tree):
    (faults / "stall-ports-mlx5_0").touch()
    stalled = sim(f"faults={faults}", options="timeout=300ms")
    assert " mlx5_0 1 state unreadable " in compared(tree.root, stalled.root)[0]
    (faults / "stall-ports-mlx5_0").unlink()


def test_long_work_shows_its_progress_on_a_terminal(sim, faults, tree):
    stalled = sim(f"faults={faults}", options="timeout=500ms,ttl=0,watch=off")
    (faults / "stall-ports-mlx5_0").touch()
    screen, terminal = os.openpty()
    subprocess.run(
        ["rdmafs-compare", stalled.root, tree.root], stdout=subprocess.DEVNULL, stderr=terminal, check=False
    )
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert shown.read(4096).startswith(b"\rrdmafs-compare: read 1 of 2\r")
    (faults / "stall-ports-mlx5_0").unlink()


def test_names_stay_text(folder, scratch):
    usual, odd = like_node(folder, 1, rails=1), like_node(folder, 2, rails=1)
    (odd.root / "hostname").unlink()
    odd.put(odd.adapters["mlx5_0"].device, {"fw_ver": "1 \x1b[2J"})
    shutil.move(odd.root, folder / "a b\n")
    assert compared(usual.root, folder / "a b\n") == [
        r"a\040b\012 0000:13:00.0 mlx5_0 - firmware 1\040\033[2J 20.31.1014(1)"
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no source"),
        (["--jsno"], "unknown flag --jsno"),
        (["--when"], "--when needs a time"),
        ([f"{__file__}@-1h..now", __file__], "a span cannot be compared with a moment"),
        ([f"{__file__}@yesterday", __file__], "yesterday is no time"),
        ([REPOSITORY / "tests/captures/demo-format-1.tar.gz"], "fewer than two"),
    ],
)
def test_bad_usage_is_trouble(arguments, cause):
    result = attempt("rdmafs-compare", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
