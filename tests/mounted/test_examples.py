"""The examples in the documents run, on a fresh demo at /mnt/rdma, and print what they show.

Those of clush run on a cluster of saved hosts, all mounted on this machine.
"""

import re

import pytest

from mounted import hosts
from support.documents import DOCUMENTS, REPOSITORY, blocks_in, examples_in
from support.mounting import mounts_at, unmount
from support.processes import attempt, run


def is_for_a_cluster(block):
    return "clush" in block


def every_block():
    for path in DOCUMENTS:
        blocks = [block for block in blocks_in(path) if not is_for_a_cluster(block)]
        if path.name == "runbook.md":
            blocks = ["".join(blocks)]  # its reader follows along on one demo
        for examples in filter(None, map(examples_in, blocks)):
            yield pytest.param(examples, id=f"{path.name}: {examples[0].command[:50]}")


def test_the_main_documents_have_examples():
    for name in ("README.md", "docs/runbook.md", "man/rdmafs.5", "man/rdmafs-run.1"):
        assert any(map(examples_in, blocks_in(REPOSITORY / name))), name


def without_figures(lines):
    """Times and rates, and so the bars, are never the same twice."""
    return [re.sub(r"[\d.]+|[_▁-█]+", "0", line).split() for line in lines]


def check(example, command, **how):
    result = attempt("bash", "-c", command, **how)
    notice = re.compile(r"rdmafs[-\w]*: serving (demo|saved)")
    errors = [line for line in result.stderr.splitlines() if not notice.match(line)]
    finds_odd_ones = command.startswith("rdmafs-compare") and "|" not in command
    assert (result.returncode, errors) == (int(finds_odd_ones), []), example.command
    shown = [line.rstrip() for line in result.stdout.splitlines()]
    if command.startswith("rdmafs-top") and example.output:
        assert without_figures(shown) == without_figures(example.output), example.command
    elif example.output:
        assert shown == example.output, example.command


@pytest.fixture
def mnt_rdma():
    """Made in the suite's own namespace, over a /mnt that hides nothing the examples need."""
    run("mount", "-t", "tmpfs", "-o", "mode=755", "examples", "/mnt")
    run("mkdir", "/mnt/rdma")
    run("rdmafs", "--demo", "/mnt/rdma")
    yield
    if mounts_at("/mnt/rdma"):
        unmount("/mnt/rdma")
    run("umount", "--lazy", "/mnt")


@pytest.mark.parametrize("examples", list(every_block()))
def test_a_block_of_examples(mnt_rdma, scratch, examples):
    for example in examples:
        check(example, example.command, cwd=scratch)


def cluster_node(root, firmware, second_width):
    host = hosts.Host(root)
    (root / "hostname").write_text(f"{root.name}\n")
    for slot, width in enumerate((16, second_width), 1):
        root_port = f"0000:00:0{slot}.0"
        host.function(root_port, hosts.BRIDGE, None)
        card = host.function(f"{root_port}/0000:0{slot}:00.0", hosts.INFINIBAND, current_link_width=width)
        # What differs from node to node in a real cluster must not make every node stand out.
        number = int(root.name.removeprefix("node")) * 2 + slot
        files = {"board_id": "MT_0000000838", "fw_ver": firmware, "node_guid": f"0c42:a103:0000:{number:04x}"}
        host.device(card, f"mlx5_{slot - 1}", hosts.infiniband(lid=hex(number)), **files)
    return root


def on_this_machine(command, scratch):
    """clush's exec worker runs a command here instead of through ssh, with the node's name for %h."""
    for old, new in {
        "clush": "clush --worker=exec",
        "rdmafs-save": "rdmafs-save --from /mnt/rdma",
        "/mnt/rdma": f"{scratch}/%h",
        "$(hostname)": "%h",
        "/shared": str(scratch),
    }.items():
        command = command.replace(old, new)
    return command


def run_on_cluster(scratch, folder, is_wanted):
    blocks = [block for path in DOCUMENTS for block in blocks_in(path) if is_for_a_cluster(block)]
    examples = [example for block in filter(is_wanted, blocks) for example in examples_in(block)]
    assert {each.command.split()[0] for each in examples} == {"clush", "rdmafs-compare"}
    (scratch / folder).mkdir()
    for example in examples:
        check(example, on_this_machine(example.command, scratch))


def test_clush_shows_the_odd_node(mount, scratch):
    for name in (f"node{number}" for number in range(1, 9)):
        firmware, width = "28.39.1002" if name == "node3" else "28.41.1000", 8 if name == "node6" else 16
        (scratch / name).mkdir()
        saved = cluster_node(scratch / "saved" / name, firmware, width)
        mount(f"--saved={saved}", "-o", "timeout=1m", at=scratch / name)

    run_on_cluster(scratch, "case", lambda block: "--when" not in block)


def test_clush_collects_the_past_of_a_job(mount, scratch):
    for name in ("node1", "node2", "node3"):
        (scratch / name).mkdir()
        mount("--demo", "-o", "timeout=1m", at=scratch / name)
    run_on_cluster(scratch, "4242", lambda block: "--when" in block)
