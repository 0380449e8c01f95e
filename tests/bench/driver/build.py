"""Installs and builds what the benchmark runs."""

import os
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
PROJECT = BENCH.parents[1]

PACKAGES = ["cmake", "make", "g++", "pkg-config", "fuse3"]
PACKAGES += ["libfuse3-dev", "libmnl-dev", "libfmt-dev", "librdmacm-dev"]


def step(*command: str | Path) -> None:
    """Silent unless it fails: standard output is for the table."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout}bench: {' '.join(map(str, command))} failed")


def installed(package: str) -> bool:
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, check=False).stdout == b"installed"


def install(packages: list[str]) -> None:
    if missing := [package for package in packages if not installed(package)]:
        print("bench: installing", *missing, file=sys.stderr)
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        step(*apt, "update")
        step(*apt, "install", "-y", "--no-install-recommends", *missing)


def build(source: Path, directory: Path, *targets: str) -> Path:
    print(f"bench: building in {directory}", file=sys.stderr)
    step("cmake", "-S", source, "-B", directory, "-DCMAKE_BUILD_TYPE=Release")
    step("cmake", "--build", directory, "--parallel", str(os.cpu_count()), "--target", *targets)
    return directory / "bin"


def programs(directory: Path) -> list[Path]:
    """The folders that hold rdmafs and the benchmark's own programs."""
    if given := os.environ.get("RDMAFS_BIN"):
        install(PACKAGES)
        product = Path(given).resolve()
    else:
        install([*PACKAGES, "catch2"])  # rdmafs-sim is built with the tests.
        product = build(PROJECT, directory / "product", "rdmafs", "rdmafs-sim")
    return [build(BENCH, directory / "tools", "all"), product]
