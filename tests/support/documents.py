"""The examples in the README, the docs and the man pages."""

import re
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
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


def examples_in(block, prompt="$"):
    """The prompt "#" marks root's commands, which need a real kernel."""
    found = re.findall(
        rf"^ *[{prompt}] ((?:.*(?:\\|\||&&)\n)*.*)\n((?:(?! *[$#] ).*\n)*)", block, re.MULTILINE
    )
    return [Example(command, output.strip("\n").splitlines()) for command, output in found]
