"""How often the driver is asked, by the driver's own count."""

import time
from concurrent.futures import ThreadPoolExecutor

from kernel import oracle, rig
from support.files import outcome
from support.processes import attempt, run

HW_COUNTERS = "devices/lab_0/ports/1/hw_counters"


def driver_calls():
    return rig.counter_queries(), rig.port_queries()


def test_a_ports_hw_counters_cost_one_query_within_a_ttl(mount, figure):
    tree = mount("-o", "ttl=10m")
    before = rig.counter_queries()
    values = {name: tree.value(f"{HW_COUNTERS}/{name}") for name in tree.list(HW_COUNTERS)}
    cost = rig.counter_queries() - before
    figure("driver queries for one port's hw_counters", cost)
    assert cost == 1
    assert values == {
        file.name: oracle.sysfs(file) for file in oracle.SYSFS.glob("lab_0/ports/1/hw_counters/*")
    }


def test_with_ttl_0_every_read_asks(tree):
    first = int(tree.value(f"{HW_COUNTERS}/out_of_buffer"))
    with rig.switched("ticks", 5):
        assert int(tree.value(f"{HW_COUNTERS}/out_of_buffer")) == first + 5


def test_simultaneous_readers_share_one_query(mount):
    tree = mount("-o", "ttl=10m,timeout=1m")
    before = rig.counter_queries()
    with rig.switched("delay_us", 300_000), ThreadPoolExecutor(20) as pool:
        values = set(pool.map(tree.value, [f"{HW_COUNTERS}/out_of_buffer"] * 20))
    assert rig.counter_queries() - before == 1
    assert values == {oracle.sysfs("lab_0/ports/1/hw_counters/out_of_buffer")}


def test_an_idle_mount_costs_nothing_before_or_after_use(mount):
    before = driver_calls()
    tree = mount()
    time.sleep(1.5)
    assert driver_calls() == before

    for table in ("counters", "traffic", "links", "events"):
        tree.read(table)
    before = driver_calls()
    time.sleep(1.5)
    assert driver_calls() == before


def test_ls_of_the_whole_tree_reads_no_counter(mount):
    tree = mount()
    before = rig.counter_queries()
    listing = run("ls", "-lRn", tree.root)
    assert rig.counter_queries() == before
    assert listing.count(" out_of_buffer\n") == 2 * 2 * len(rig.ADAPTERS)


def test_an_excluded_device_is_absent_and_never_asked(mount):
    before = driver_calls()
    tree = mount("-o", "exclude=lab_*,watch=200ms")
    # The 3,000 files of Soft-RoCE's GID table are slow to read here, and belong to another driver.
    grep = ["grep", "-rsl", "--exclude-dir=gids", "--exclude-dir=gid_attrs"]
    matches = attempt(*grep, "ACTIVE", tree.root).stdout.splitlines()
    assert outcome(tree.read, "devices/lab_0/ports/1/state") == "ENOENT"
    assert driver_calls() == before
    assert str(tree / "devices/mthca0/ports/1/state") in matches
    assert tree.list("devices") == tree.list("class/infiniband") == [rig.SOFT_ROCE]
    assert {row["DEV"] for row in tree.table("counters")} == {rig.SOFT_ROCE}


def test_include_is_repeatable_and_exclude_narrows_it(mount):
    tree = mount("-o", "include=lab_[01],include=mthca*,exclude=lab_0")
    assert tree.list("devices") == ["lab_1", "mthca0"]
    assert {row["DEV"] for row in tree.table("links")} == {"lab_1", "mthca0"}
