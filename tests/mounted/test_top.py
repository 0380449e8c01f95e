"""rdmafs-top, in a real terminal."""

import os
import re
import signal
import time

import pytest

from mounted import archives, owners
from mounted.common import AS_NOBODY
from mounted.fleets import capture, like_node
from mounted.recording import sampled, seconds
from support import terminals
from support.documents import REPOSITORY
from support.mounting import mounted
from support.processes import attempt, run
from support.terminals import port_row


@pytest.fixture
def terminal():
    with terminals.terminal() as opened:
        yield opened


def has_rates(name):
    return lambda screen: port_row(screen, name).get("ERR/S", "-") != "-"


def test_one_screen_has_a_node_of_eight_adapters(terminal, scratch, saved):
    node = like_node(scratch, 1)
    node.adapters["mlx5_3"].fall()
    tree = saved(node.root)
    terminal.start("rdmafs-top", tree.root)
    screen = terminal.wait_until(has_rates("mlx5_7/1"), "rates")
    assert screen.startswith("node1  live")
    assert tree.value("reason") in " ".join(screen.split())
    assert [port_row(screen, f"mlx5_{rail}/1")["STATE"] for rail in (0, 3, 7)] == ["ACTIVE", "DOWN", "ACTIVE"]

    terminal.press("Down", "Down", "Enter")
    terminal.wait_for("mlx5_2/1", "It has no finding.", "No counter is moving.")
    totals = iter(range(1000, 10**9, 1000))

    def shows_the_rise(screen):
        total = next(totals)
        node.adapters["mlx5_2"].set_port({"counters/port_rcv_errors": total})
        return (
            "port_rcv_errors" in screen and port_row(screen, "mlx5_2/1")["ERR/S"] != "0" and "PER_S" in screen
        )

    terminal.wait_until(shows_the_rise, "a moving counter")
    terminal.press("Enter", "Down", "Enter")
    assert re.search(r"^critical +link_down ", terminal.wait_for("SEVERITY", "mlx5_3/1 DOWN"), re.MULTILINE)
    terminal.press("?")
    terminal.wait_for("go to the previous event")


def test_a_plain_screen_has_rates_and_jobs_and_asks_only_the_mount(sim, scratch):
    owners.plant(scratch / "owners", "/slurm/uid_7/job_42")
    tree = sim(f"owners={scratch}/owners", options="watch=off")
    trace = [
        "strace",
        "-f",
        "-o",
        scratch / "calls",
        "-e",
        "trace=socket,openat",
        "-E",
        "ASAN_OPTIONS=detect_leaks=0",
    ]
    screen = run(*trace, "rdmafs-top", tree.root)
    assert "\x1b" not in screen
    row = port_row(screen, "mthca0/1")
    assert row["JOB"] == "slurm:42"
    assert float(row["RX_GBPS"]) > 0
    assert float(row["WAIT/S"]) > 0
    jobs = [job for job in tree.table("jobs") if job["JOB"] == "slurm:42"]
    assert re.search(
        rf"^slurm:42 +{owners.UID} +{sum(int(job['QPS']) for job in jobs)} ", screen, re.MULTILINE
    )
    assert not re.search(r"AF_NETLINK|infiniband|/cables", (scratch / "calls").read_text())


def test_it_needs_no_privilege_and_a_capture_has_no_rates(scratch):
    file = capture(like_node(scratch, 1, rails=1), scratch / "node.tar.gz")
    file.chmod(0o644)
    screen = run("rdmafs-top", "--once", file, **AS_NOBODY)
    assert screen.splitlines()[:2] == ["node1  as saved", "ok"]
    assert list(port_row(screen, "mlx5_0/1").values())[1:] == ["ACTIVE", *"------"]
    assert port_row(run("rdmafs-top", REPOSITORY / "tests/captures/demo-format-1.tar.gz"), "mthca0/1")


@pytest.mark.parametrize("is_captured", [False, True])
def test_the_keys_move_through_the_history(terminal, tree, scratch, is_captured):
    fall = seconds(tree.table("history/jobs")[0]["FROM"]) + 70 * 60
    source = scratch / "demo.tar.gz" if is_captured else tree.root
    if is_captured:
        run("rdmafs-save", "--from", tree.root, "--since=-27h", source)

    def at(minutes, *keys):
        if keys:
            terminal.press(*keys)
        return terminal.wait_for(time.strftime("history  %F %T", time.localtime(fall + 60 * minutes)))

    terminal.start("rdmafs-top", f"--when=@{fall + 180:.0f}", source)
    assert port_row(at(3), "mlx5_0/1")["STATE"] == "DOWN"
    screen = at(0, "e")
    assert "critical: mlx5_0 port 1" in screen
    assert "ACTIVE->DOWN" in screen
    row = port_row(at(-1, "Left"), "mlx5_0/1")
    assert (row["STATE"], row["ERR/S"], row["JOB"]) == ("ACTIVE", "161", "slurm:4242")
    terminal.press("Down", "Down", "Enter")
    screen = terminal.wait_for("RISE", "serial=SIM0001")
    assert re.search(r"^warning +symbol_error ", screen, re.MULTILINE)
    assert re.search(r"^symbol_error +9.64k +38568$", screen, re.MULTILINE)
    at(1, "Enter", "Right", "Right")
    at(-9, "<")
    at(1, ">")
    assert "Event: mlx5_0/1 finding symbol_error" in at(-4, "e", "e")
    terminal.press("n", "Right")
    terminal.wait_for("The history ends here." if is_captured else "This is the present.")


def test_a_capture_with_a_damaged_history_shows_what_was_saved(terminal, scratch):
    files = {
        "rdmafs-capture": "format 2",
        "tree/reason": "ok",
        "tree/links": "DEV PORT STATE\nlab_0 1 ACTIVE",
    }
    files |= {"tree/history/boots": "BOOT", "history.samples": "damaged", "whole": "yes"}
    (scratch / "odd.tar").write_bytes(archives.tar_of({f"odd/{path}": text for path, text in files.items()}))
    terminal.start("rdmafs-top", scratch / "odd.tar")
    terminal.wait_for("as saved", "lab_0/1 ACTIVE")
    terminal.press("Left")
    terminal.wait_for("The history cannot be read")


def test_a_job_or_a_whole_day_is_one_screen(tree):
    for when in ("slurm:4242", "-25h..now"):
        screen = run("rdmafs-top", f"--when={when}", tree.root)
        assert re.match(r".*history  .* to .*\ncritical: mlx5_0 port 1", screen)
        assert re.search(r"^mthca0/1 ACTIVE .* [▁-█]{7,} ", screen, re.MULTILINE)
        assert port_row(screen, "mlx5_0/1")["JOB"] == "slurm:4242"
    result = attempt("rdmafs-top", "--when=-9d", tree.root)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{tree.root}: it has no history for -9d" in result.stderr


def test_it_scrolls_and_follows_a_resize(terminal, sim):
    tree = sim("devices=144", options="watch=off")
    ports = [f"{row['DEV']}/{row['PORT']}" for row in tree.table("links")]
    terminal.start("rdmafs-top", tree.root)
    assert not port_row(terminal.wait_for("ports 1-", f"of {len(ports)}"), ports[-1])
    terminal.press("End")
    assert port_row(terminal.wait_for(f"-{len(ports)} of"), ports[-1])
    for size in ((1, 1), (10, 4), (30, 8), (100, 50)):
        terminal.resize(*size)
    screen = terminal.wait_until(lambda screen: "q quit" in screen.splitlines()[-1], "the last line")
    assert sum(line.split()[0] in ports for line in screen.splitlines() if line) > 24
    assert port_row(screen, ports[-1])


def test_what_was_not_recorded_or_cannot_rise_is_unknown(machine, node):
    node.infiniband(node.root_port(0x12), "mlx5_0").set_port({"counters/symbol_error": 65535})
    node.infiniband(node.root_port(0x22), "mlx5_1")
    tree = machine.mount()
    sampled(tree)
    screen = run("rdmafs-top", f"--when={sampled(tree)}", tree.root)
    assert [port_row(screen, f"mlx5_{rail}/1")["ERR/S"] for rail in (0, 1)] == ["-", "0"]
    assert "unknown: some of that time was not recorded" in run("rdmafs-top", "--when=-1h..now", tree.root)


def test_colours_and_blocks_are_used_only_where_they_may_be(terminal, tree):
    colour = re.compile(r"\x1b\[3[1-6]m")
    terminal.start("rdmafs-top", tree.root)
    terminal.wait_until(lambda screen: re.search("[▁-█]", screen), "a sparkline")
    assert colour.search(terminal.screen("-e"))
    terminal.press("q")
    terminal.wait_for("status=0")
    terminal.start("env", "NO_COLOR=1", "LC_ALL=C", "rdmafs-top", tree.root)
    screen = terminal.wait_until(has_rates("mthca0/1"), "rates")
    assert screen.isascii()
    assert re.search(r"^mthca0/1 .* [-.,:=+*#]+ +/user", screen, re.MULTILINE)
    assert not colour.search(terminal.screen("-e"))


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM, signal.SIGHUP])
def test_the_terminal_is_restored(terminal, ending):
    def modes():
        settings = run("stty", "-g", "-F", terminal.ask("pane_tty"))
        return settings, terminal.ask("alternate_on"), terminal.ask("cursor_flag")

    terminal.wait_for("$")
    before = modes()
    terminal.start("rdmafs-top", REPOSITORY / "tests/captures/demo-format-1.tar.gz")
    terminal.wait_for("mthca0/1")
    assert modes() != before
    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(int(run("pgrep", "-P", terminal.ask("pane_pid"))), ending)
    terminal.wait_until(lambda screen: screen.rstrip().endswith("\n$"), "the prompt")
    assert modes() == before


def test_names_cannot_act_on_the_terminal(terminal, scratch):
    name = "a\x1b]2;taken\x07\x9b2J"
    files = {
        "rdmafs-capture": f"format 1\nhost {name}",
        "tree/reason": f"warning: {name}",
        "tree/links": f"DEV PORT STATE\n{name} 1 {name}",
        "tree/jobs": f"JOB DEV\n{name} {name}",
        "tree/events": f"TIME DEV PORT EVENT DETAIL\n- {name} 1 state {name}",
        "whole": "yes",
    }
    (scratch / "odd.tar").write_bytes(archives.tar_of({f"odd/{path}": text for path, text in files.items()}))
    assert run("rdmafs-top", scratch / "odd.tar").replace("\n", "").isprintable()
    terminal.start("rdmafs-top", scratch / "odd.tar")
    terminal.wait_for(r"warning: a\033]2;taken\007\302\2332J")
    assert terminal.ask("pane_title") != "taken"


def test_a_stalled_adapter_and_a_lost_mount_are_never_zero(terminal, faults, point):
    def simulated():
        return mounted("-o", "timeout=500ms", command=["rdmafs-sim", f"faults={faults}", "--"], at=point)

    with simulated():
        terminal.start("rdmafs-top", point)
        terminal.wait_until(has_rates("mlx5_0/1"), "rates")
        (faults / "stall-all-mlx5_0").touch()
        stalled = ["mlx5_0/1", "stalled", *"-----"]
        terminal.wait_until(
            lambda screen: (
                list(port_row(screen, "mlx5_0/1").values())[:7] == stalled and has_rates("mthca0/1")(screen)
            ),
            "one adapter to stall",
        )
        (faults / "stall-all-mlx5_0").unlink()
    assert "mthca0" not in terminal.wait_for("the mount is lost")
    terminal.press("Left")
    terminal.wait_for("The mount is lost.")
    with simulated():
        terminal.wait_until(has_rates("mlx5_0/1"), "the mount to be back")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [(["absent"], 1, "absent"), (["one", "two"], 2, "one source"), (["--onec"], 2, "unknown flag")],
)
def test_bad_input_is_refused(arguments, status, cause):
    result = attempt("rdmafs-top", *arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr


def test_a_terminal_that_cannot_be_drawn_on_is_named(terminal, tree):
    for name in ("dumb", "no-such-terminal"):
        terminal.start("clear")
        terminal.start("env", f"TERM={name}", "rdmafs-top", tree.root)
        terminal.wait_for("TERM names no terminal", "status=1")
