"""Includes point one way, and each library is known in one place."""

import re

import pytest

from support.documents import REPOSITORY

# Each may include itself and those before it.
LAYERS = ["netlink", "formatters", "fs/host", "fs/state", "fs/tree", "fs/fuse", "mount-helpers"]


def includes(folder):
    """(file, header) for every #include under a folder."""
    sources = sorted((REPOSITORY / folder).rglob("*.[ch]pp"))
    assert sources
    return [
        (str(path.relative_to(REPOSITORY)), header)
        for path in sources
        for header in re.findall(r'^\s*#\s*include\s*([<"][^>"]+)', path.read_text(), re.MULTILINE)
    ]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_beneath_it(layer):
    allowed = ("<", *(f'"{each}/' for each in LAYERS[: LAYERS.index(layer) + 1]))
    assert [found for found in includes(layer) if not found[1].startswith(allowed) or ".." in found[1]] == []


@pytest.mark.parametrize(("library", "home"), [("<(fuse|linux/fuse)", "fs/fuse"), ("<libmnl", "netlink")])
def test_a_library_is_known_in_one_layer(library, home):
    assert [layer for layer in LAYERS if any(re.match(library, header) for _, header in includes(layer))] == [
        home
    ]


def test_formatters_do_no_input_or_output():
    io = r"<(fstream|iostream|cstdio|filesystem|thread|unistd\.h|fcntl\.h)$"
    assert [found for found in includes("formatters") if re.match(io, found[1])] == []
