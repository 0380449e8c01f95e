"""Saved sysfs trees in the shapes of real hosts. All names, addresses and values are made up."""

import os

from mounted import bundles

NDR = "400 Gb/sec (4X NDR)"
FIRST_SLOT = "0000:00:01.0/0000:01:00.0"
BRIDGE, ETHERNET, INFINIBAND, GPU = "0x060400", "0x020000", "0x020700", "0x030200"
PMA_ERRORS = [
    "symbol_error",
    "link_error_recovery",
    "link_downed",
    "port_rcv_errors",
    "VL15_dropped",
    "port_rcv_remote_physical_errors",
    "port_rcv_switch_relay_errors",
    "port_xmit_discards",
    "port_xmit_constraint_errors",
    "port_rcv_constraint_errors",
    "local_link_integrity_errors",
    "excessive_buffer_overrun_errors",
]
NO_ERRORS = dict.fromkeys(PMA_ERRORS, 0)
DOWN = {"state": "1: DOWN", "phys_state": "3: Disabled"}


class Host:
    def __init__(self, root):
        self.root = root
        self.sys = root / "sys"
        (self.sys / "class/infiniband").mkdir(parents=True)

    def put(self, directory, files):
        bundles.save(self.sys, bundles.under(directory, files))

    def link(self, name, target):
        path = self.sys / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(self.sys / target, path.parent))

    def function(self, path=FIRST_SLOT, kind=ETHERNET, driver="mlx5_core", **files):
        """A PCI function, by the addresses from its root port down. Returns its directory."""
        directory = f"devices/pci{path[:7]}/{path}"
        usual = {"class": kind, "vendor": "0x15b3", "numa_node": 0, "local_cpulist": "0-31"}
        for which in ("current", "max"):
            usual |= {f"{which}_link_speed": "32.0 GT/s PCIe", f"{which}_link_width": 16}
        self.put(directory, usual | files)
        self.link(f"bus/pci/devices/{os.path.basename(path)}", directory)
        if driver:
            (self.sys / "bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
            self.link(f"{directory}/driver", f"bus/pci/drivers/{driver}")
        return directory

    def device(self, parent, name, *ports, **files):
        self.put(f"{parent}/infiniband", bundles.device(name, *ports, **files))
        self.link(f"{parent}/infiniband/{name}/device", parent)
        self.link(f"class/infiniband/{name}", f"{parent}/infiniband/{name}")

    def interface(self, parent, name, **files):
        self.put(f"{parent}/net/{name}", {"dev_port": 0, "mtu": 1500} | files)
        self.link(f"class/net/{name}", f"{parent}/net/{name}")

    def change(self, device, files):
        self.put(f"class/infiniband/{device}/ports/1", files)


def roce(rate=NDR, **files):
    return bundles.port("Ethernet", rate, **files)


def infiniband(rate=NDR, **files):
    return bundles.port("InfiniBand", rate, **{"counters": NO_ERRORS} | files)


def gids(entries):
    """From {index: (GID, type, interface)}."""
    files = {}
    for index, (gid, kind, netdev) in entries.items():
        files |= {f"gids/{index}": gid, f"gid_attrs/types/{index}": kind, f"gid_attrs/ndevs/{index}": netdev}
    return files


def pod(host):
    link_local, ipv4 = "fe80:0000:0000:0000:0000:00ff:fe00:0004", "0000:0000:0000:0000:0000:ffff:c000:0204"
    entries = dict.fromkeys(range(4), (bundles.ZERO_GID, None, None))
    entries |= {4: (link_local, "IB/RoCE v1", "net1"), 5: (link_local, "RoCE v2", "net1")}
    entries |= {6: (ipv4, "IB/RoCE v1", "net1"), 7: (ipv4, "RoCE v2", "net1")}
    host.device(host.function(), "mlx5_4", roce(**gids(entries)))


def sriov(host):
    """A physical function, an idle virtual one, and a sub-function."""
    physical = host.function(numa_node=1)
    host.device(physical, "mlx5_0", roce(counters=NO_ERRORS), board_id="MT_1")
    virtual = host.function("0000:00:01.0/0000:01:00.2", numa_node=1)
    host.link(f"{virtual}/physfn", physical)
    host.device(virtual, "mlx5_2", roce("40 Gb/sec (4X QDR)", **DOWN), board_id="MT_1")
    host.put(f"{physical}/mlx5_core.sf.2", {"sfnum": 88})
    host.device(f"{physical}/mlx5_core.sf.2", "mlx5_3", roce(**DOWN), board_id="MT_1")


def h100(host):
    """A working node with old totals. The figures are those in the test data of github.com/leptonai/gpud."""
    counters = NO_ERRORS | {"excessive_buffer_overrun_errors": 15, "port_rcv_switch_relay_errors": 1}
    counters |= {"port_rcv_errors": 14, "port_xmit_wait": 2489603687}
    own = {
        "roce_adp_retrans": 3,
        "rx_dct_connect": 422237,
        "local_ack_timeout_err": 0,
        "req_cqe_flush_error": 0,
    }
    files = {}
    for number in (0, 1, 4, 5, 6, 7, 8, 9):
        port = infiniband(counters=counters | {"link_downed": 255 * (number == 1)}, hw_counters=own)
        files |= bundles.device(f"mlx5_{number}", port, board_id="MT_0000000838", fw_ver="28.41.1000")
    bond = roce("200 Gb/sec (2X NDR)", counters=counters, hw_counters=own)
    files |= bundles.device("mlx5_bond_0", bond, board_id="MT_0000000884", fw_ver="32.38.3056")
    host.put("class/infiniband", files)


def gpu_node(host):
    """Four adapters, each on a switch with a GPU. One link is slow, one switch narrow, one has no driver."""
    for n in range(1, 5):
        switch = f"0000:00:0{n}.0/0000:{n}0:00.0"
        for bridge in (f"0000:00:0{n}.0", f"{switch}/0000:{n}1:00.0", f"{switch}/0000:{n}1:01.0"):
            host.function(bridge, BRIDGE, None)
        host.function(switch, BRIDGE, None, current_link_width=8 if n == 3 else 16)
        host.function(f"{switch}/0000:{n}1:00.0/0000:{n}2:00.0", GPU, None, vendor="0x10de")
        slot = host.function(
            f"{switch}/0000:{n}1:01.0/0000:{n}3:00.0", INFINIBAND, "mlx5_core" if n < 4 else None
        )
        if n < 4:
            host.device(slot, f"mlx5_{n}", infiniband("200 Gb/sec (2X NDR)" if n == 2 else NDR))
