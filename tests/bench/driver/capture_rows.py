"""Rows about captures, measured on this machine with a simulated kernel."""

import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from .harness import interleave, mounted, require, run, timed
from .results import Result, megabytes, within

DEVICES, CONNECTIONS = 144, 40_000


def host(fraction: int = 1) -> list[str]:
    return [f"devices={DEVICES // fraction}", f"ids={CONNECTIONS // fraction}"]


def saved_cm(capture: Path) -> bytes:
    with tarfile.open(capture) as archive:
        contents = archive.extractfile(next(each for each in archive if each.name.endswith("/tree/cm")))
        return contents.read() if contents else b""


def save(repeats: int) -> Result:
    """Each sample has a fresh mount, so that neither side finds the answers of the other."""
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "capture.tar.gz")

        def on_fresh_mount(*command: str) -> Callable[[], float]:
            def sample() -> float:
                with mounted(simulate=host()) as mount:
                    return timed(*(word.format(mount.path) for word in command))[0]

            return sample

        read_once = on_fresh_mount("sh", "-c", "find {} -type f -print0 | xargs -0 cat >/dev/null")
        ours, theirs = interleave(
            repeats, on_fresh_mount("rdmafs-save", "--from", "{}", str(capture)), read_once
        )
        with mounted(simulate=host()) as mount:
            require(saved_cm(capture) == run("cat", mount.path / "cm"), "the capture's cm differs")
        note = f"The capture takes {megabytes(capture.stat().st_size)}."
    work = f"`rdmafs-save`, {DEVICES} devices and {CONNECTIONS:,} connections"
    return within(work, ours, ("`cat` of every file", theirs), 2, note)


def open_capture(repeats: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:

        def opening(fraction: int) -> Callable[[], float]:
            capture = Path(folder, f"{fraction}.tar.gz")
            with mounted(simulate=host(fraction)) as mount:
                run("rdmafs-save", "--from", mount.path, capture)
            expected = saved_cm(capture)

            def sample() -> float:
                taken, cm = timed("rdmafs-run", f"--saved={capture}", "cat", "/proc/rdma_cm")
                require(cm == expected, "cm differs from what was saved")
                return taken

            return sample

        large, small = interleave(repeats, opening(1), opening(10))
    return within("Opening that capture and reading `cm`", large, ("a tenth of the size", small), 12)
