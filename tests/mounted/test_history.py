"""The past is the same tree: exact, under any name for its time, and in captures."""

import json
import os
import random
import re
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from mounted import nodes
from mounted import reported_nodes as reported
from mounted.common import columns, contents, expect_refusal, files_under
from mounted.nodes import findings
from mounted.recording import DOWN_AND_UP, events, sampled, seconds
from support import captures
from support.files import outcome
from support.processes import attempt, run
from support.waiting import wait_for

DOWN, UP = DOWN_AND_UP
AS_LIVE = ["status", "reason", "health", "links", "adapters", "topology", "ethernet", "counters", "errors"]


def rises(tree, span):
    return columns(tree.table(f"history/{span}/errors"), "DEV COUNTER RISE EXACT")


@pytest.mark.parametrize("seed", range(3))
def test_the_past_is_what_the_live_tree_showed(machine, node, seed):
    choose = random.Random(seed)
    rails = reported.roce_rails(node) if seed == 0 else reported.infiniband_rails(node, 4)
    counter = lambda: f"counters/{choose.choice(list(nodes.COUNTERS))}"  # noqa: E731
    changes = [
        lambda rail: rail.set_port(choose.choice(DOWN_AND_UP)),
        lambda rail: rail.set_port({counter(): choose.choice([0, 7, 255, 65535, "N/A"])}),
        lambda rail: rail.set_port({"counters/port_rcv_data": choose.getrandbits(61)}),
        lambda rail: rail.set_port({"rate": choose.choice([nodes.NDR, nodes.HDR])}),
        lambda rail: node.put(rail.device, {"fw_ver": f"28.{choose.randrange(3)}"}),
        lambda rail: node.put(rail.function, {"current_link_width": choose.choice([4, 16])}),
        lambda rail: len(rails) > 2 and (rails.remove(rail), rail.leave_the_bus()),
    ]
    shown = {}
    for _ in range(2):
        with machine.mounted("watch=50ms") as tree:
            for _ in range(5):
                for change in choose.choices(changes, k=3):
                    change(choose.choice(rails))
                sampled(tree)
                live = {name: tree.read(name) for name in [*AS_LIVE, "json/errors.json", "events"]}
                shown[sampled(tree)] = live
        machine.reboot()
    tree = machine.mount()
    for when, live in shown.items():
        past = {name: tree.read(f"history/{when}/{name}") for name in live}
        assert past == live, when


def test_a_time_has_many_spellings(machine, rails):
    tree = machine.mount()
    rails[0].set_port(DOWN)
    time.sleep(1.05 - time.time() % 1)
    moment = datetime.fromtimestamp(int(seconds(sampled(tree))), UTC)
    local, east = moment.astimezone(), moment.astimezone(timezone(timedelta(hours=5, minutes=30)))
    expected = tree.read(f"history/@{moment.timestamp():.0f}/when")
    for name in (
        f"{moment:%Y-%m-%dT%H:%M:%S}Z",
        f"{moment:%Y-%m-%dt%H:%M:%S} utc",
        f"{local:%Y-%m-%d %H:%M:%S}",
        f"{local:%H:%M:%S}",
        f" {local:%H:%M:%S}.000 ",
        east.isoformat(),
        f"{moment:%Y-%m-%dT%H:%M:%S},000000000+00:00",
    ):
        assert tree.read(f"history/{name}/when") == expected, name
    assert {tree.value(f"history/{name}/status") for name in ("now", "NOW", "-0m", "-1h..now", "-1h..")} == {
        "critical"
    }


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("-90m", "nothing was recorded at"),
        ("-3h..-2h", "nothing was recorded from"),
        ("2099-01-01", "in the future"),
        ("-1s..-2s", "ends before it begins"),
        ("2026-02-30", "no time"),
        ("02:00-02:20", "no time"),
        ("slurm:1", "no job"),
    ],
)
def test_a_time_of_which_nothing_is_known_does_not_exist(machine, rails, name, cause):
    tree = machine.mount()
    assert outcome(tree.read, f"history/{name}/status") == "ENOENT"
    assert re.search(f"history/{re.escape(name)}: .*{cause}", tree.read("daemon/log"))


def test_periods_are_never_listed_and_each_table_has_a_twin(machine, rails):
    tree = machine.mount()
    assert tree.list("history/now")
    assert files_under(tree / "history") == ["boots", "jobs", "json/boots.json", "json/jobs.json"]
    files = contents(tree / "history/-1m..now")
    tables = {name for name in files if "/" not in name} - {"status", "reason"}
    assert tables == {*AS_LIVE[2:], "cables", "traffic", "jobs", "events", "timeline", "when"}
    for name in tables:
        for row in json.loads(files[f"json/{name}.json"]):
            assert list(row) == files[name].decode().splitlines()[0].lower().split()


def test_a_span_has_all_that_stood_in_it(machine, rails):
    tree = machine.mount()
    start = sampled(tree)
    rails[1].set_port(DOWN)
    sampled(tree)
    rails[1].set_port(UP)
    span = f"history/{start}..{sampled(tree)}"
    assert (tree.value("status"), tree.value(f"{span}/status")) == ("ok", "critical")
    assert tree.value(f"{span}/reason").startswith(f"critical: mlx5_1 port 1 ({rails[1].pci}) has been down")
    assert set(columns(tree.table(f"{span}/links"), "STATE")) == {"ACTIVE"}
    assert events(tree, "state", f"{span}/events") == ["mlx5_1 ACTIVE->DOWN", "mlx5_1 DOWN->ACTIVE"]
    states = [row["STATE"] for row in tree.table(f"{span}/timeline") if row["DEV"] == "mlx5_1"]
    assert re.fullmatch("(ACTIVE)+(DOWN)+(ACTIVE)+", "".join(states))
    assert len(states) == int(tree.table(f"{span}/when")[0]["SAMPLES"])


def test_a_rise_is_exact_across_a_wrap_and_says_so_after_a_reset_or_a_boot(machine, rails):
    wraps, resets = "hw_counters/out_of_sequence", "counters/symbol_error"
    rails[0].set_port({wraps: 2**32 - 10})
    rails[1].set_port({resets: 100})
    with machine.mounted() as tree:
        start = sampled(tree)
        rails[0].set_port({wraps: 5})
        rails[1].set_port({resets: 130})
        assert rises(tree, f"{start}..{sampled(tree)}") == [
            "mlx5_0 out_of_sequence 15 yes",
            "mlx5_1 symbol_error 30 yes",
        ]
        rails[1].set_port({resets: 4})
        assert rises(tree, f"{start}..{sampled(tree)}")[:2] == [
            "mlx5_0 out_of_sequence 15 yes",
            "mlx5_1 symbol_error 34 no",
        ]
    rails[0].set_port({wraps: 0})
    machine.reboot()
    tree = machine.mount()
    assert "mlx5_0 out_of_sequence 15 no" in rises(tree, f"{start}..{sampled(tree)}")


def test_time_that_was_not_recorded_is_not_shown_as_quiet(machine, rails):
    rails[0].set_port({"counters/port_rcv_errors": 10})
    with machine.mounted("watch=50ms") as tree:
        start = sampled(tree)
    stopped = time.time()
    time.sleep(1.5)
    tree = machine.mount()
    span = f"history/{start}..{sampled(tree)}"
    assert outcome(tree.read, f"history/@{stopped + 1.3}/status") == "ENOENT"
    assert float(tree.table(f"{span}/when")[0]["MISSING_S"]) > 1.4
    assert tree.value(f"{span}/status") == "unknown"
    assert rises(tree, span.removeprefix("history/"))[0] == "mlx5_0 port_rcv_errors - no"
    assert "not recorded" in tree.value(f"{span}/reason")


def test_traffic_over_a_span_is_the_mean(machine, rails):
    rails[0].set_port({"counters/port_rcv_data": 0})
    tree = machine.mount()
    start = sampled(tree)
    rails[0].set_port({"counters/port_rcv_data": 10**12})
    row = tree.table(f"history/{start}..{sampled(tree)}/traffic")[0]
    assert int(row["RX_BYTES_PER_S"]) * float(row["INTERVAL_S"]) == pytest.approx(4e12, rel=0.01)


def test_the_past_is_found_again_by_a_new_server(machine, rails):
    tree = machine.mount()
    path = f"history/{sampled(tree)}/json/links.json"
    before = tree.read(path)
    tree.kill_server()
    assert tree.read(path) == before


def test_a_mount_that_leaves_devices_out_has_none_of_their_past(machine, rails):
    with machine.mounted("exclude=none") as tree:
        rails[1].set_port(DOWN)
        when = sampled(tree)
    tree = machine.mount("exclude=mlx5_1")
    assert "mlx5_1" not in str(contents(tree / f"history/{when}")) + tree.read("events") + tree.read("health")
    assert tree.value(f"history/{when}/status") == "ok"


def test_a_tenant_sees_no_other_job(sim, scratch):
    whole = sim(options=f"history={scratch}/store")
    wait_for(lambda: whole.read("history/now/status"), "a sample")
    jobs = {row["JOB"]: row["CGROUP"] for row in whole.table("jobs") if row["CGROUP"] != "-"}
    assert len(jobs) > 1
    assert set(columns(whole.table("history/jobs"), "JOB")) == set(jobs)
    tenant = sim(options=f"history={scratch}/store,cgroup={jobs.pop('slurm:8841')}")
    assert set(columns(tenant.table("history/jobs"), "JOB")) == {"slurm:8841"}
    assert set(columns(tenant.table("history/slurm:8841/jobs"), "JOB")) == {"slurm:8841"}
    assert {outcome(tenant.list, f"history/{job}") for job in jobs} == {"ENOENT"}


@pytest.mark.parametrize("hour", [0, 1, 2, 3, 13])
def test_the_demo_tells_one_story_at_any_time_of_day(demo, monkeypatch, hour):
    monkeypatch.setenv("TZ", f"UTC{time.gmtime().tm_hour - hour:+}")
    (job,) = demo().table("history/jobs")
    assert (seconds(job["TO"]) - seconds(job["FROM"]), job["WORST"]) == (69 * 60, "critical")


def test_the_demo_has_a_day_with_an_incident(tree):
    assert columns(tree.table("history/02:10/links"), "DEV STATE").count("mlx5_0 DOWN") == 1
    assert any(re.match(r"mlx5_0 symbol_error \d{5}", row) for row in rises(tree, "02:00..02:20"))
    assert tree.value("history/slurm:4242/reason").startswith("critical: mlx5_0 port 1")
    assert columns(tree.table("history/jobs"), "JOB DEV WORST") == ["slurm:4242 mlx5_0 critical"]
    assert tree.table("history/-23h..now/when")[0]["MISSING_S"] == "0"


# Captures


def test_a_capture_has_the_history_since_the_time_given(machine, rails, saved, scratch):
    with machine.mounted() as tree:
        early = sampled(tree)
    tree = machine.mount()
    start = sampled(tree)
    rails[2].set_port({**DOWN, "counters/symbol_error": 500})
    span = f"history/{start}..{sampled(tree)}"
    run("rdmafs-save", "--from", tree.root, scratch / "all.tar.gz")
    run("rdmafs-save", "--from", tree.root, f"--since={start}", scratch / "some.tar.gz")
    run("rdmafs-save", f"--saved={scratch}/some.tar.gz", scratch / "again.tar.gz")
    for name in ("all", "some", "again"):
        capture = saved(scratch / f"{name}.tar.gz")
        assert contents(capture / span) == contents(tree / span)
        assert os.path.exists(capture / f"history/{early}") == (name == "all")
        assert capture.value("history/now/status") == "critical"


@pytest.mark.parametrize("since", ["yesterday", "2099-01-01", "", "25:00"])
def test_a_bad_time_to_save_from_is_refused(scratch, since):
    expect_refusal(attempt("rdmafs-save", "--demo", f"--since={since}", scratch / "x"), 2, "--since")
    assert not (scratch / "x").exists()


def test_no_owners_covers_the_history(saved, scratch):
    run("rdmafs-save", "--demo", "--no-owners", "--since=-2d", scratch / "x.tar.gz")
    tree = saved(scratch / "x.tar.gz")
    assert columns(tree.table("history/jobs"), "JOB DEV") == ["- mlx5_0"]
    assert columns(tree.table("history/02:00/jobs"), "JOB CGROUP UID") == ["- - -"]
    assert not os.path.exists(tree / "history/slurm:4242")


def test_a_capture_is_judged_anew(machine, rails, saved, scratch):
    tree = machine.mount("ignore=link_flaps")
    rails[0].set_port({"counters/link_downed": 9})
    rails[1].set_port({"counters/symbol_error": 5000})
    wait_for(lambda: findings(tree), "the errors")
    run("rdmafs-save", "--from", tree.root, file := scratch / "x.tar.gz")
    assert saved(file).read("health").encode() == captures.stored(file)["health"]
    assert findings(saved(file), "CHECK") == ["symbol_error"]
    assert saved(file, "ignore=symbol_error").value("status") == "ok"
    expecting = saved(file, "expect=8")
    assert findings(expecting, "CHECK FOUND")[0] == "expected_ports 4"
    assert 'check="expected_ports"' in expecting.read("metrics/rdma.prom")
