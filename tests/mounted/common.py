"""Places in the demo host, and questions that several topics ask of a tree."""

import os
import re
from pathlib import Path

from support.files import outcome, read_bytes
from support.processes import NOBODY

DEVICES = ["irdma0", "mlx5_0", "mthca0"]
PORT = "devices/mthca0/ports/1"
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/"}


def files_under(root):
    """The relative paths of the regular files, without following links."""
    paths = (Path(directory, name) for directory, _, names in os.walk(root) for name in names)
    return sorted(str(path.relative_to(root)) for path in paths if not path.is_symlink())


def contents(root):
    """{relative path: bytes, or the name of an errno}."""
    return {name: outcome(read_bytes, root / name) for name in files_under(root)}


def unreadable(tree):
    return {name: found for name, found in contents(tree.root).items() if isinstance(found, str)}


def table_path(tree, table):
    """Where the text of json/TABLE.json is."""
    homes = (f"{folder}/{table}" for folder in ("resources", "daemon") if table in tree.list(folder))
    return next(homes, table)


def table_names(tree):
    return [name.removesuffix(".json") for name in tree.list("json")]


def columns(rows, names):
    """The named columns of each row, as one string."""
    return [" ".join(row[name] for name in names.split()) for row in rows]


def queries(tree):
    stats = tree.stats()
    return stats["netlink_requests"] + stats["sysfs_reads"]


def expect_refusal(result, status, *words):
    """One line on standard error that has these words, and nothing else."""
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert re.fullmatch(r"(rdmafs|rdmafs-run|rdmafs-save|mount\.rdmafs): [^\n]+\n", result.stderr)
    for word in words:
        assert str(word) in result.stderr
