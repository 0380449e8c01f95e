"""Small saved copies of /sys/class/infiniband, as {path: contents}."""

import os

ZERO_GID = "0000:0000:0000:0000:0000:0000:0000:0000"


def under(directory, files):
    return {f"{directory}/{name}": value for name, value in files.items()}


def port(layer="InfiniBand", rate="200 Gb/sec (4X HDR)", counters=None, hw_counters=None, **files):
    """A file given as None is left out."""
    usual = {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": layer, "rate": rate}
    return usual | under("counters", counters or {}) | under("hw_counters", hw_counters or {}) | files


def device(name, *ports, **files):
    files = {"node_type": "1: CA", "node_guid": "0c42:a103:0000:0010", "fw_ver": "20.31.1014"} | files
    for number, each in enumerate(ports, 1):
        files |= under(f"ports/{number}", each)
    return under(name, files)


def save(directory, files):
    """Bytes are saved as they are, and other values as a line. A reader never sees half a file."""
    for name, value in files.items():
        if value is not None:
            path = directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = directory.parent / "draft"
            draft.write_bytes(value if isinstance(value, bytes) else os.fsencode(f"{value}\n"))
            draft.replace(path)
    return directory
