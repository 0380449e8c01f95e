"""Stored captures open whole: those in tests/captures, or those that tests/captures/replay is given."""

import os
import re

import pytest

from mounted.common import table_names, table_path
from support import captures, prometheus


def pytest_generate_tests(metafunc):
    folder = metafunc.config.getoption("captures")
    found = sorted(path for ending in ("*.tar.gz", "*.tgz") for path in folder.rglob(ending))
    if not found:
        raise pytest.UsageError(f"there is no .tar.gz in {folder}")
    metafunc.parametrize("capture", found, ids=lambda path: path.name)


def test_a_capture_opens_whole(saved, capture):
    tree = saved(capture)
    stored = captures.stored(capture)
    assert "status" in stored
    # Where the capture has a sample, what is shown has been judged by today's rules.
    assert os.path.exists(tree / ".verdict") == ("verdict.sample" in captures.members(capture))
    shown = captures.shown(tree.root)
    for files in (stored, shown):
        if isinstance(files.get("reason"), bytes):  # Its time is local to whoever reads it.
            files["reason"] = re.sub(rb"since [-\d :]+", b"since", files["reason"])
    assert captures.differences(stored, shown, but="daemon/source") == {}
    assert captures.differences(captures.stored(capture, "sys"), captures.shown(tree / ".sysfs")) == {}

    for name in table_names(tree):
        path = table_path(tree, name)
        if all(isinstance(stored[each], bytes) for each in (path, f"json/{name}.json")):
            rows, objects = tree.table(path), tree.json(name)
            if rows and objects:
                assert [column.lower() for column in rows[0]] == list(objects[0]), name
    if isinstance(stored["metrics/rdma.prom"], bytes):
        prometheus.expect_valid(tree.read("metrics/rdma.prom"))
