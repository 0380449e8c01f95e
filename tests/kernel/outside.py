"""After the guest has ended: opens the capture that test_capture.py left in a folder, on this machine."""

import ast
import sys
from pathlib import Path

from support import captures
from support.mounting import mounted


def main(folder):
    inside = ast.literal_eval((folder / "inside.txt").read_text())
    with mounted(f"--saved={folder}/capture.tar.gz") as tree:
        different = captures.differences(inside, captures.shown(tree.root), but="daemon/")
    print(f"outside the guest, {len(different)} of the capture's {len(inside)} files read differently")
    for path, pair in different.items():
        print(path, pair)
    return bool(different)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
