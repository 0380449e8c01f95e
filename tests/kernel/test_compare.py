"""rdmafs-compare before and after a change."""

from kernel import rig
from support.processes import attempt, program, run
from support.waiting import wait_for


def test_compare_tells_what_changed_since_a_capture(mount, scratch):
    tree = mount("-o", "ttl=0,include=lab_*")
    run(program("rdmafs-save"), "--from", tree.root, scratch / "before.tar.gz")
    with rig.switched("unplug", 0):
        result = attempt(program("rdmafs-compare"), scratch / "before.tar.gz", tree.root)
    assert (result.returncode, result.stderr) == (1, "")
    assert [line.split()[2:] for line in result.stdout.splitlines()[1:]] == [
        ["lab_0", "1", "state", "DOWN", "ACTIVE(1)"]
    ]


def test_compare_times_a_fall_in_the_history(mount, tmp_path):
    tree = mount("-o", f"history={tmp_path},watch=500ms")

    def last_sample_with(state):
        def has_it():
            when = tree.table("history/now/when")[0]["TO"]
            links = tree.table(f"history/{when}/links")
            return any((row["DEV"], row["STATE"]) == ("lab_0", state) for row in links) and when

        return wait_for(has_it, f"a sample in which lab_0 is {state}")

    up = last_sample_with("ACTIVE")
    with rig.switched("unplug", 0):
        down = last_sample_with("DOWN")
    last_sample_with("ACTIVE")  # by when the fall's event is on disk too
    result = attempt(program("rdmafs-compare"), f"{tree.root}@{up}..{up}", f"{tree.root}@{up}..{down}")
    assert (result.returncode, result.stderr) == (1, "")
    row = result.stdout.splitlines()[1].split()
    assert row[2:7] == ["lab_0", "1", "link", "fell", "up(1)"]
    assert up < row[7] <= down
