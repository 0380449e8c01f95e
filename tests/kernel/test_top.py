"""rdmafs-top in tmux, beside perftest."""

import statistics
import subprocess
import time
from pathlib import Path

import pytest

from kernel import linux, rig
from support import terminals
from support.processes import NOBODY_RUNS, program, run
from support.terminals import port_row
from support.waiting import wait_for

PORT = f"{rig.SOFT_ROCE}/1"
MTU = 1024
MESSAGE_BYTES = 65536
RUN_SECONDS = 16
MARGIN_SECONDS = 2  # at each end of the run, in which perftest counts nothing


def gigabits(figure):
    """Older kernels count only Soft-RoCE's packets, nearly all of which are full here."""
    assert figure.endswith("p") != linux.since("7.3")
    figure = figure.removeprefix("<")  # A second with a packet or two shows as <0.001.
    if not figure.endswith("p"):
        return float(figure)
    return float(figure.removesuffix("p").replace("k", "e3")) * MTU * 8 / 1e9


def gigabits_of_perftest(report):
    """From its count of messages. Its own rate is 0 if a busy host disturbs its timing of the processor."""
    rows = (line.split() for line in report.splitlines())
    [messages] = (int(row[1]) for row in rows if row[:1] == [str(MESSAGE_BYTES)])
    return messages * MESSAGE_BYTES * 8 / 1e9 / (RUN_SECONDS - 2 * MARGIN_SECONDS)


@pytest.fixture
def terminal(devices):
    """The guest has no pseudo-terminals of its own."""
    Path("/dev/pts").mkdir(exist_ok=True)
    run("mount", "-t", "devpts", "devpts", "/dev/pts")
    with terminals.terminal() as opened:
        yield opened
    run("umount", "--lazy", "/dev/pts")


def test_the_rates_of_top_are_those_of_perftest(mount, terminal, keep, figure, tmp_path):
    tree = mount("-o", f"history={tmp_path},watch=2s")
    terminal.start(*NOBODY_RUNS, program("rdmafs-top"), tree.root)
    terminal.wait_for(PORT)
    perftest = f"ib_write_bw -d {rig.SOFT_ROCE} -R -F -m {MTU} -s {MESSAGE_BYTES} -t 4".split()
    perftest += [f"--duration={RUN_SECONDS}", f"--margin={MARGIN_SECONDS}"]
    keep(rig.started(*perftest))
    wait_for(lambda: ":18515" in run("rdma", "res", "show", "cm_id"), "the server to listen", patience=45)
    client = keep(rig.started(*perftest, "192.0.2.1", stdout=subprocess.PIPE, text=True))
    screens = {}
    while client.poll() is None:
        screen = terminal.whole_screen()
        if port_row(screen, PORT).get("TX_GBPS", "-") not in ("-", "0", "0p"):
            screens[screen.splitlines()[0]] = screen
        time.sleep(0.5)
    report = client.stdout.read()
    theirs = gigabits_of_perftest(report)
    # Connecting and parting send a few packets, and the first and the last second are only partly busy.
    sent = {screen: gigabits(port_row(screen, PORT)["TX_GBPS"]) for screen in screens.values()}
    busy = [screen for screen, rate in sent.items() if rate > statistics.median(sent.values()) / 4][1:-1]
    assert len(busy) >= 4, screens
    rates = {
        f"top's {column}": statistics.mean(gigabits(port_row(screen, PORT)[column]) for screen in busy)
        for column in ("RX_GBPS", "TX_GBPS")
    }
    # A screen's title has the end of the second that it shows.
    start, end = ("T".join(screen.split()[2:4]) for screen in (busy[2], busy[-1]))
    past = run(program("rdmafs-top"), f"--when={start}..{end}", tree.root)
    rates["the history's TX_GBPS"] = gigabits(port_row(past, PORT)["TX_GBPS"])
    for name, ours in rates.items():
        figure(f"{name} beside perftest's", f"{ours:.4f} and {theirs:.4f}")
    print(busy[-1], past, report)
    assert list(rates.values()) == pytest.approx([theirs] * len(rates), rel=0.25), busy[-1]

    with rig.stalled(1):
        screen = terminal.wait_until(
            lambda screen: port_row(screen, "lab_1/1").get("STATE") == "stalled", "the adapter to stall"
        )
    assert [port_row(screen, "lab_1/1")[column] for column in ("RX_GBPS", "ERR/S")] == ["-", "-"]


def test_top_asks_the_kernel_where_nothing_is_mounted(devices):
    row = port_row(run(*NOBODY_RUNS, program("rdmafs-top"), cwd="/"), "lab_0/1")
    assert (row["STATE"], row["ERR/S"]) == ("ACTIVE", "0")
