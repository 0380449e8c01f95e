"""Parsers for the text that the tree serves."""

import os
import re

CM_HEADER = ["TP", "DEV", "PO", "NDEV", "SRC", "DST", "PS", "ST", "QPN"]


def unescape(field):
    """Undoes the octal escapes of a table field or a file name."""
    if "\\" not in field:
        return field
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), os.fsencode(field)))


def lines_of(text):
    """Splits at newlines only, and insists on the last one, which a cut text lacks."""
    assert text.endswith("\n"), f"no final newline: {text[-80:]!r}"
    return text[:-1].split("\n")


def parse_table(text):
    """Rows as {HEADER: field}, still escaped. Every row must have every field."""
    header, *rows = ([field for field in line.split(" ") if field] for line in lines_of(text))
    return [dict(zip(header, row, strict=True)) for row in rows]


def parse_cm(text):
    """Rows of `cm`, cut at the header's columns because its absent values are blank."""
    header, *lines = lines_of(text)
    assert header.split() == CM_HEADER
    assert all(len(line) == len(header) for line in lines), "rows are not padded to the header's width"
    starts = [word.start() for word in re.finditer(r"\S+", header)]
    columns = list(zip(CM_HEADER, starts, [*starts[1:], None], strict=True))
    return [{name: line[start:end].rstrip() for name, start, end in columns} for line in lines]


def parse_stats(text):
    """The `name value` lines of daemon/stats."""
    pairs = (line.split(" ", 1) for line in lines_of(text))
    return {name: int(value) if value.isdigit() else value for name, value in pairs}
