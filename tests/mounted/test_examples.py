"""The examples in the documents run, on a fresh demo at /mnt/rdma, and print what they show."""

import re

import pytest

from support.documents import DOCUMENTS, REPOSITORY, blocks_in, examples_in
from support.mounting import mounts_at, unmount
from support.processes import attempt, run


def every_block():
    for path in DOCUMENTS:
        for examples in filter(None, map(examples_in, blocks_in(path))):
            yield pytest.param(examples, id=f"{path.name}: {examples[0].command[:50]}")


def test_the_main_documents_have_examples():
    for name in ("README.md", "docs/monitoring.md", "man/rdmafs.5", "man/rdmafs-run.1"):
        assert any(map(examples_in, blocks_in(REPOSITORY / name))), name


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
        result = attempt("bash", "-c", example.command, cwd=scratch)
        errors = [
            line for line in result.stderr.splitlines() if not re.match(r"rdmafs[-\w]*: serving demo", line)
        ]
        assert (result.returncode, errors) == (0, []), example.command
        if example.output:
            shown = [line.rstrip() for line in result.stdout.splitlines()]
            assert shown == example.output, example.command
