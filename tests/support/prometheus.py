"""Reading and checking Prometheus' text format."""

import re

from support.processes import attempt

ESCAPES = {"n": "\n", "\\": "\\", '"': '"'}


def parse(text):
    """[(name, {label: text}, value)]."""
    samples = []
    for line in text.removesuffix("\n").split("\n"):
        if not line.startswith("#"):
            name, labels, value = re.fullmatch(r"(\w+)(?:\{(.*)\})? (\S+)", line).groups("")
            pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)
            plain = {
                label: re.sub(r"\\(.)", lambda code: ESCAPES[code[1]], quoted) for label, quoted in pairs
            }
            samples.append((name, plain, float(value)))
    return samples


def values(text, name, **labels):
    return [value for each, has, value in parse(text) if each == name and labels.items() <= has.items()]


def expect_valid(text):
    result = attempt("promtool", "check", "metrics", input=text)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    series = [(name, frozenset(labels.items())) for name, labels, _ in parse(text)]
    assert len(set(series)) == len(series) > 0
