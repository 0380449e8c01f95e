"""What rdma, sysfs and /proc say. Expected values come from here, never from rdmafs."""

import ipaddress
import json
import os
import stat
from pathlib import Path

from support.files import outcome, read_bytes, read_text
from support.processes import run, status

SYSFS = Path("/sys/class/infiniband")


def rdma(*words):
    return json.loads(run("rdma", "-j", "-d", *map(str, words)) or "[]")


def resources(kind):
    return [row for row in rdma("res", "show", kind) if row]


def qp_numbers(pid):
    threads = {int(name) for name in os.listdir(f"/proc/{pid}/task")}
    return sorted(row["lqpn"] for row in resources("qp") if row.get("pid") in threads)


def auto_mode(link):
    """As rdma words it: "off", "type on", "pid on" or "type,pid on"."""
    (row,) = rdma("stat", "qp", "mode", "link", link)
    return row["mode"].removeprefix("qp auto ")


def qp_counters():
    return {row["cntn"]: row for row in rdma("stat", "qp", "show") if "cntn" in row}


def optional_counters(link):
    return {name for row in rdma("stat", "mode", "link", link) for name in row["optional-counters"]}


def port_counters(link):
    (row,) = rdma("stat", "show", "link", link)
    return {name: value for name, value in row.items() if name not in ("ifindex", "ifname", "port")}


def sysfs(name):
    return read_text(SYSFS / name).removesuffix("\n")


def ports():
    return [
        (dev, port) for dev in sorted(os.listdir(SYSFS)) for port in sorted(os.listdir(SYSFS / dev / "ports"))
    ]


def owner(row):
    """PID and COMM for a row of rdma's, which names a thread where a table names its process."""
    if "pid" not in row:
        return {"PID": "-", "COMM": f"[{row['comm']}]" if "comm" in row else "-"}
    pid = status(row["pid"])["Tgid"]
    return {"PID": pid, "COMM": read_text(f"/proc/{pid}/comm").removesuffix("\n")}


def endpoint(text):
    """The address and port of rdma's unbracketed `2001:db8::1:7`."""
    address, _, port = text.rpartition(":")
    return ipaddress.ip_address(address), int(port)


def interfaces_by_address():
    links = json.loads(run("ip", "-j", "address"))
    return {
        ipaddress.ip_address(entry["local"]): link["ifname"] for link in links for entry in link["addr_info"]
    }


def survey(root, leave_out=()):
    """{relative path: (st_mode, contents)}: a file's bytes or errno, a link's end, or None."""
    found = {}

    def visit(prefix):
        for name in os.listdir(f"{root}/{prefix}"):
            if name in leave_out:
                continue
            path = f"{root}/{prefix}{name}"
            mode = os.lstat(path).st_mode
            if stat.S_ISDIR(mode):
                found[prefix + name] = (mode, None)
                visit(f"{prefix}{name}/")
            elif stat.S_ISLNK(mode):
                found[prefix + name] = (mode, os.path.realpath(path))
            else:
                found[prefix + name] = (mode, outcome(read_bytes, path))

    visit("")
    return found
