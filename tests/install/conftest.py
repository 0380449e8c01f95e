"""Where the things under test are."""

import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["RDMAFS_BUILD"])


@pytest.fixture
def quickstart(source, build, tmp_path):
    """The script in a checkout that installs nothing, and whose build only links to the finished one."""
    helpers = tmp_path / "checkout" / "mount-helpers"
    helpers.mkdir(parents=True)
    (helpers / "install-packages").symlink_to("/bin/true")
    (helpers.parent / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\n"
        "project(rdmafs NONE)\n"
        "add_custom_target(rdmafs)\n"
        f'file(CREATE_LINK "{build}/bin" "${{PROJECT_BINARY_DIR}}/bin" SYMBOLIC)\n'
    )
    return Path(shutil.copy(source / "mount-helpers/quickstart", helpers))
