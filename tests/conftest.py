"""Fixtures that every Python suite shares."""

import contextlib
import os
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.mounting import watched  # noqa: E402 (imported after the line above, so that it takes effect)


@pytest.fixture
def scratch():
    """An empty directory that, unlike tmp_path, other users can enter."""
    with tempfile.TemporaryDirectory(prefix="rdmafs-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture
def mount(scratch):
    """Mounts a tree, with the arguments of `mounted`, until the test ends. It may use files in `scratch`."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(watched(*arguments, **options))
