"""A finding can be accepted, and counts again when it gets worse."""

import pytest

from mounted import recording
from mounted import reported_nodes as reported
from mounted.common import AS_NOBODY
from mounted.nodes import findings, notes
from mounted.recording import DOWN_AND_UP, events, flap, narrow, sampled
from support.files import outcome
from support.processes import attempt, run
from support.waiting import wait_for

DOWN, UP = DOWN_AND_UP


def test_a_loss_is_critical_until_it_is_accepted_and_stays_accepted(machine, rails):
    with machine.mounted() as tree:
        rails[3].fall()
        tree.read("status")
        rails[3].leave_the_bus()
        assert findings(tree, "CHECK") == ["device_missing", "link_down"]
        tree.write("accept", "device_missing@mlx5_3 # taken out for good\n")
        assert tree.value("status") == "ok"
    machine.reboot()
    tree = machine.mount()
    assert (tree.value("status"), notes(tree, "device_missing")) == ("ok", ["mlx5_3"])
    assert tree.read("accept") == "device_missing@mlx5_3 found=gone # taken out for good\n"
    assert events(tree, "accepted") == ["- device_missing@mlx5_3,found=gone"]
    tree.write("accept", f"drop device_missing@{rails[3].pci}\n")
    assert (tree.read("accept"), findings(tree, "CHECK")) == ("", ["device_missing"])


def test_accepting_x8_does_not_accept_x1(machine, node, rails):
    narrow(node, rails[1], 8)
    with machine.mounted() as tree:
        tree.write("accept", f"pcie_link@{rails[1].pci} until=2099-02-01")
        (line,) = tree.read("accept").splitlines()
        assert line.startswith(f"pcie_link@{rails[1].pci} found=252Gb/s,32GT/s,x8")
        assert line.endswith(" until=2099-02-01")
        flap(tree, rails[1])
        assert tree.value("status") == "ok"
    narrow(node, rails[1], 1)
    tree = machine.mount()
    assert (findings(tree), tree.read("accept")) == (["warning mlx5_1 - pcie_link"], "")
    assert events(tree, "unaccepted")[0].startswith("- worse:pcie_link")


def test_the_next_flap_counts_again(machine, rails):
    tree = machine.mount()
    flap(tree, rails[0], 2)
    tree.write("accept", "link_flaps@mlx5_0/1 # cable replaced\n")
    assert (tree.value("status"), tree.read("accept")) == (
        "ok",
        "link_flaps@mlx5_0/1 found=2/24h # cable replaced\n",
    )
    flap(tree, rails[0])
    assert findings(tree, "CHECK FOUND") == ["link_flaps 3/24h"]


def test_accepted_damage_on_one_member_of_a_bond_hides_none_on_the_other(machine, node):
    def damage(*counts):
        for member, count in zip(("p0", "p1"), counts, strict=True):
            node.put(f"class/net/{member}", {"statistics/rx_crc_errors": count})
        return findings(tree, "FOUND")

    reported.bond(node)
    tree = machine.mount("watch=off")
    assert damage(0, 0) == []
    assert damage(5000, 0) == ["+5000/60s,p0"]
    tree.write("accept", "crc_errors")
    assert damage(5000, 0) == []
    assert damage(5000, 4000) == ["+5000/60s,p0,and,+4000/60s,p1"]


def test_accepted_flaps_of_one_member_of_a_bond_hide_none_of_the_other(machine, node):
    def fall(member, times):
        for count in range(1, times + 1):
            node.put(f"class/net/{member}", {"carrier_down_count": count})
            tree.read("status")
        return findings(tree, "FOUND")

    reported.bond(node)
    for member in ("p0", "p1"):
        node.put(f"class/net/{member}", {"carrier_down_count": 0})
    tree = machine.mount("watch=off")
    assert fall("p0", 5) == ["5/24h,p0"]
    tree.write("accept", "link_flaps")
    assert findings(tree) == []
    assert fall("p1", 2) == ["5/24h,p0,and,2/24h,p1"]


def test_one_stray_error_does_not_undo_a_repair(machine, rails):
    tree = machine.mount("window=2s")
    rails[0].set_port({"counters/symbol_error": 5000})
    wait_for(lambda: findings(tree), "the errors")
    tree.write("accept", "symbol_error found=+5000/1s")
    wait_for(lambda: tree.read("accept") == "", "the finding to clear")
    rails[0].set_port({"counters/symbol_error": 5001})
    sampled(tree)
    assert findings(tree) == []


def test_a_finding_that_clears_and_comes_again_counts_again(machine, rails):
    tree = machine.mount("ignore=link_flaps")
    rails[0].set_port(DOWN)
    tree.write("accept", "link_down")
    assert tree.value("status") == "ok"
    rails[0].set_port(UP)
    assert tree.read("accept") == ""
    rails[0].set_port(DOWN)
    assert tree.value("status") == "critical"


@pytest.mark.parametrize(
    "line",
    [
        "link_down@mlx5_0/1",
        " LINK_DOWN @ MLX5_0 / 01 \r\n",
        "\ufefflink_down@mlx5_*\n\n# nothing\n",
        "link_down@mlx5_0/1\tFound = DOWN,Polling\tUntil=2099-02-01 10:00\n",
    ],
)
def test_a_line_may_be_spelled_in_many_ways_and_reads_back_as_one(machine, rails, line):
    tree = machine.mount()
    rails[0].set_port(DOWN)
    tree.write("accept", line)
    assert tree.value("status") == "ok"
    text = tree.read("accept")
    tree.write("accept", f"drop {text}")
    assert tree.value("status") == "critical"
    tree.write("accept", text)
    assert (tree.value("status"), tree.read("accept")) == ("ok", text)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("link_flaps@mlx5_0/1", "matches no finding"),
        ("link_dwn", 'did you mean "link_down"'),
        ("link_down until=2001-01-01", "is in the past"),
        ("link_down until=soon", "until=DATE"),
        ("link_down colour=red", "colour=red"),
        ("drop link_down", "has not been accepted"),
        ("link_down\nmtu", "matches no finding"),
    ],
)
def test_a_bad_line_is_refused_and_changes_nothing(machine, rails, line, cause):
    tree = machine.mount()
    rails[0].set_port(DOWN)
    assert outcome(tree.write, "accept", line) == "EINVAL"
    assert cause in tree.read("daemon/log")
    assert (tree.value("status"), tree.read("accept")) == ("critical", "")


def test_only_the_mounts_owner_may_accept(machine, rails):
    tree = machine.mount("allow_other")
    rails[0].set_port(DOWN)
    assert attempt("sh", "-c", f"echo link_down > {tree.root}/accept", **AS_NOBODY).returncode
    assert tree.value("status") == "critical"


def test_the_file_in_etc_takes_effect_without_a_new_mount(machine, node, rails, scratch):
    (scratch / "upper").mkdir()
    run("mount", "-t", "tmpfs", "etc", scratch / "upper")
    machine.cleanup.callback(run, "umount", "--lazy", scratch / "upper")
    run("cp", "-a", "/etc/passwd", "/etc/group", "/etc/ld.so.cache", "/etc/alternatives", scratch / "upper")
    (scratch / "upper/rdmafs").mkdir()
    machine.cleanup.enter_context(recording.covered("/etc", scratch / "upper"))
    file = scratch / "upper/rdmafs/accept"

    narrow(node, rails[1], 8)
    tree = machine.mount()
    assert tree.value("status") == "warning"
    file.write_text(f"# riser\r\nmtu\r\npcie_link@{rails[1].pci} found=252Gb/s\r\n")
    wait_for(lambda: tree.value("status") == "ok", "the file to be read")
    assert "line 2 of /etc/rdmafs/accept is left out" in tree.read("daemon/log")
    assert outcome(tree.write, "accept", "drop pcie_link") == "EINVAL"
    file.unlink()
    wait_for(lambda: tree.value("status") == "warning", "the file to be missed")
