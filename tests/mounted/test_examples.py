"""The examples in the documents run, on a fresh demo at /mnt/rdma, and print what they show."""

import re
from dataclasses import dataclass

import pytest

from mounted.common import REPOSITORY
from support.mounting import mounts_at, unmount
from support.processes import attempt, run

DOCUMENTS = [
    REPOSITORY / "README.md",
    *sorted(REPOSITORY.glob("docs/*.md")),
    *sorted(REPOSITORY.glob("man/*.[1-8]")),
]
ROFF_ESCAPES = {
    "\\e": "\\",
    "\\(rs": "\\",
    "\\-": "-",
    "\\&": "",
    "\\(aq": "'",
    "\\(dq": '"',
    "\\(ti": "~",
    "\\(ha": "^",
}


@dataclass
class Example:
    command: str
    output: list[str]


def blocks_in(path):
    text = path.read_text()
    if path.suffix == ".md":
        return re.findall(r"^ *```console\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    blocks = re.findall(r"^\.Bd -literal[^\n]*\n(.*?)^\.Ed", text, re.MULTILINE | re.DOTALL)
    escape = "|".join(map(re.escape, ROFF_ESCAPES))
    return [re.sub(escape, lambda found: ROFF_ESCAPES[found[0]], block) for block in blocks]


def examples_in(block):
    """A line that starts with "# " is root's command, for the suites that have a real kernel."""
    found = re.findall(r"^ *\$ ((?:.*(?:\\|\||&&)\n)*.*)\n((?:(?! *[$#] ).*\n)*)", block, re.MULTILINE)
    return [Example(command, output.strip("\n").splitlines()) for command, output in found]


def every_block():
    for path in filter(lambda path: path.exists(), DOCUMENTS):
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
            assert result.stdout.partition("\n")[0].split() == example.output[0].split(), example.command
