"""counter_mode, counter_bindings and optional_counters against rdma, in both directions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from kernel import linux, oracle, rig
from support.files import outcome
from support.mounting import mounted
from support.processes import run
from support.waiting import wait_for

MODE = "devices/mthca0/ports/1/counter_mode"
BINDINGS = "devices/mthca0/ports/1/counter_bindings"
OPTIONAL = "devices/lab_0/ports/2/optional_counters"
OPTIONAL_NAMES = ["cc_rx_ce_pkts", "cc_rx_cnp_pkts"]


@pytest.fixture(scope="module")
def cached(devices):
    """A tree in which only a write can be the reason for a fresh answer."""
    with mounted("-o", "ttl=10m") as tree:
        yield tree


@pytest.fixture
def qps(keep):
    return oracle.qp_numbers(keep(rig.held("qps", 3)))


def bindings_in(tree):
    return {int(row["QPN"]): int(row["COUNTER"]) for row in tree.table(BINDINGS)}


def bindings_in_rdma():
    return {qpn: counter for counter, row in oracle.qp_counters().items() for qpn in row["lqpn"]}


def test_echo_auto_sets_the_mode(tree, keep):
    keep(rig.auto_mode_off_afterwards())
    run("sh", "-c", f"echo auto > {tree / MODE}")
    assert oracle.auto_mode("mthca0/1") == "type on"


def test_every_spelling_of_a_mode_reaches_the_kernel_and_shows_whatever_the_ttl(cached, keep):
    keep(rig.auto_mode_off_afterwards())
    for written, in_rdma, read_back in [
        ("auto\n", "type on", "auto"),
        ("none\n", "off", "none"),
        ("auto pid\n", "pid on", "auto pid"),
        ("off", "off", "none"),
        ("auto type,pid\n", "type,pid on", "auto type,pid"),
        ("manual\n", "off", "none"),
        ("\ufeff  AUTO Type on\r\n", "type on", "auto"),
        ("auto off\n", "off", "none"),
    ]:
        cached.write(MODE, written)
        assert (oracle.auto_mode("mthca0/1"), cached.value(MODE)) == (in_rdma, read_back), written


@pytest.mark.parametrize(
    ("criteria", "text"), [("type", "auto"), ("pid", "auto pid"), ("type,pid", "auto type,pid")]
)
def test_a_mode_set_with_rdma_shows_on_that_port_alone(tree, criteria, text):
    with rig.auto_mode(criteria, "lab_1/2"):
        assert tree.value("devices/lab_1/ports/2/counter_mode") == text
        assert tree.value("devices/lab_1/ports/1/counter_mode") == "none"
    assert tree.value("devices/lab_1/ports/2/counter_mode") == "none"


def test_simultaneous_readers_of_different_ports_get_their_own_mode(tree, keep):
    """The kernel builds this answer in static variables."""
    keep(rig.auto_mode("pid", "lab_0/1"))
    modes = {
        "devices/lab_0/ports/1/counter_mode": "auto pid",
        "devices/lab_1/ports/1/counter_mode": "none",
        MODE: "none",
    }
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(tree.value, [*modes] * 50)) == [*modes.values()] * 50


def test_a_bad_mode_is_einval_and_changes_nothing(tree, keep):
    keep(rig.auto_mode("pid"))
    for text in ("automatic\n", "auto type please\n", "1\n", "\n", "auto\0matic"):
        assert outcome(tree.write, MODE, text) == "EINVAL", text
    assert oracle.auto_mode("mthca0/1") == "pid on"


def test_the_kernels_refusal_reaches_the_writer_and_the_log(tree, keep):
    keep(rig.auto_mode("type"))
    keep(rig.held("qps", 1))
    log = tree.read("daemon/log")
    assert outcome(tree.write, MODE, "auto pid\n") == ("EBUSY" if linux.since("6.1") else "EINVAL")
    assert "mthca0" in tree.read("daemon/log").removeprefix(log)
    tree.write(MODE, "none\n")
    assert tree.value(MODE) == "manual"


def test_turning_off_a_mode_that_is_off_is_refused_only_by_an_old_kernel(tree):
    assert outcome(tree.write, MODE, "none\n") == (None if linux.since("6.1") else "EINVAL")
    assert tree.value(MODE) == "none"


def test_the_log_warns_of_auto_mode_on_a_driver_that_never_binds(tree, keep):
    keep(rig.auto_mode_off_afterwards("lab_2/1"))
    tree.write("devices/lab_2/ports/1/counter_mode", "auto\n")
    assert [line for line in tree.read("daemon/log").splitlines() if "lab_2" in line and "bind" in line]


def test_bind_and_unbind_reach_the_kernel(cached, qps):
    first, second, third = qps
    assert bindings_in(cached) == {}
    cached.write(BINDINGS, f"bind {first}\n")
    counter = bindings_in_rdma()[first]
    cached.write(BINDINGS, f"bind {second:#x} {counter}\n")
    cached.write(BINDINGS, f"bind {third}\n")
    bound = bindings_in_rdma()
    assert bound[second] == counter != bound[third]
    assert bindings_in(cached) == bound
    assert cached.value(MODE) == "manual"

    cached.write(BINDINGS, f"unbind {first}\n")
    cached.write(BINDINGS, f"unbind {third}\n")
    assert bindings_in(cached) == bindings_in_rdma() == {second: counter}
    cached.write(BINDINGS, f"unbind {second}\n")
    assert bindings_in(cached) == bindings_in_rdma() == {}
    assert cached.value(MODE) == "none"


def test_bindings_made_with_rdma_show_and_can_be_undone(tree, qps):
    for qpn in qps[:2]:
        run("rdma", "stat", "qp", "bind", "link", "mthca0/1", "lqpn", str(qpn))
    bound = bindings_in_rdma()
    assert bindings_in(tree) == bound
    run("rdma", "stat", "qp", "unbind", "link", "mthca0/1", "cntn", str(bound[qps[0]]), "lqpn", str(qps[0]))
    assert list(bindings_in(tree)) == [qps[1]]
    tree.write(BINDINGS, f"unbind {qps[1]}\n")
    assert bindings_in_rdma() == {}


def test_a_bad_binding_is_refused_and_changes_nothing(tree, qps):
    bound, free, _ = qps
    tree.write(BINDINGS, f"bind {bound}\n")
    before = bindings_in_rdma()
    for text, errors in {
        "bind 999999": ["ENOENT"],
        f"bind {free} 999999": ["ENOENT"],
        f"bind {free + 2**32}": ["EINVAL"],
        f"bind {free} 1 now": ["EINVAL"],
        f"unbind {bound} please": ["EINVAL"],
        f"unbind {free}": ["EINVAL", "ENOENT"],
        f"bind {bound}": ["ENOMEM" if linux.since("6.1") else "EINVAL"],
    }.items():
        assert outcome(tree.write, BINDINGS, text) in errors, text
    assert bindings_in_rdma() == before
    assert "already bound" in tree.read("daemon/log")


@pytest.mark.since("6.1")
def test_optional_counters_are_switched_one_at_a_time(cached, keep):
    keep(rig.optional_counters_off_afterwards("lab_0/2"))
    first, second = OPTIONAL_NAMES
    assert cached.list(OPTIONAL) == OPTIONAL_NAMES
    for name, text, enabled in [
        (first, "1\n", {first}),
        (second, "on\n", {first, second}),
        (first, "0\n", {second}),
        (second, "OFF", set()),
    ]:
        cached.write(f"{OPTIONAL}/{name}", text)
        assert oracle.optional_counters("lab_0/2") == enabled
        assert {name for name in OPTIONAL_NAMES if cached.value(f"{OPTIONAL}/{name}") == "1"} == enabled


@pytest.mark.since("6.1")
def test_an_optional_counter_enabled_with_rdma_is_shown_and_kept(tree, mount, keep):
    keep(rig.optional_counters_off_afterwards("lab_0/2"))
    first, second = OPTIONAL_NAMES
    stale = mount("-o", "ttl=10m")
    assert stale.value(f"{OPTIONAL}/{first}") == "0"
    run("rdma", "stat", "set", "link", "lab_0/2", "optional-counters", first)

    assert [tree.value(f"{OPTIONAL}/{name}") for name in OPTIONAL_NAMES] == ["1", "0"]
    value = wait_for(lambda: tree.value(f"devices/lab_0/ports/2/counters/{first}"), "the counter's file")
    assert int(value) == oracle.port_counters("lab_0/2")[first]
    assert first not in tree.list("devices/lab_0/ports/2/hw_counters")

    stale.write(f"{OPTIONAL}/{second}", "1\n")
    assert oracle.optional_counters("lab_0/2") == {first, second}


@pytest.mark.since("6.1")
def test_simultaneous_writers_of_optional_counters_never_undo_each_other(tree, keep):
    keep(rig.optional_counters_off_afterwards("lab_0/2"))

    def toggle(name):
        seen = []
        for text in ["0", "1"] * 25:
            tree.write(f"{OPTIONAL}/{name}", text)
            seen.append(tree.value(f"{OPTIONAL}/{name}"))
        return seen

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(toggle, OPTIONAL_NAMES)) == [["0", "1"] * 25] * 2
    assert oracle.optional_counters("lab_0/2") == set(OPTIONAL_NAMES)
