"""How often the driver is asked, by the driver's own count."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from kernel import oracle, rig
from support import prometheus
from support.files import outcome
from support.processes import attempt, run
from support.waiting import wait_for

HW_COUNTERS = "devices/lab_0/ports/1/hw_counters"


def driver_calls():
    return rig.counter_queries(), rig.port_queries()


def test_a_ports_hw_counters_cost_one_query_within_a_ttl(mount, figure):
    tree = mount("-o", "watch=off,ttl=10m")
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
    tree = mount("-o", "watch=off,ttl=10m,timeout=1m")
    before = rig.counter_queries()
    with rig.switched("delay_us", 300_000), ThreadPoolExecutor(20) as pool:
        values = set(pool.map(tree.value, [f"{HW_COUNTERS}/out_of_buffer"] * 20))
    assert rig.counter_queries() - before == 1
    assert values == {oracle.sysfs("lab_0/ports/1/hw_counters/out_of_buffer")}


def counter_queries_of(action):
    before = rig.counter_queries()
    action()
    return rig.counter_queries() - before


def pma_files():
    return list(oracle.SYSFS.glob("lab_*/ports/*/counters/*"))


def owners_of_hw_counters():
    return [*oracle.SYSFS.glob("lab_*/hw_counters"), *oracle.SYSFS.glob("lab_*/ports/*/hw_counters")]


@pytest.mark.parametrize("order", [list, reversed])
def test_tables_and_files_share_their_counter_queries(mount, order):
    tree = mount("-o", "watch=off,ttl=10m,timeout=1m,include=lab_*")
    directories = [*tree.root.glob("devices/*/hw_counters"), *tree.root.glob("devices/*/ports/*/*counters")]
    readers = [partial(tree.read, name) for name in ("metrics/rdma.prom", "status", "errors", "counters")]
    readers.append(partial(run, "grep", "-r", ".", *directories))
    cost = sum(counter_queries_of(reader) for reader in order(readers))
    assert cost == len(pma_files()) + len(owners_of_hw_counters())


def test_errors_reads_no_counter_that_it_never_shows(mount):
    tree = mount("-o", "watch=off,ttl=0,timeout=1m,include=lab_*")
    series = prometheus.parse(tree.read("metrics/rdma.prom"))
    shown = {labels["counter"] for name, labels, _ in series if name == "rdma_errors_total"}
    wanted = [file for file in pma_files() if file.name in shown]
    owners = [owner for owner in owners_of_hw_counters() if shown & set(os.listdir(owner))]
    assert 0 < len(wanted) < len(pma_files())
    assert counter_queries_of(partial(tree.read, "errors")) == len(wanted) + len(owners)


@pytest.mark.parametrize("virtual_functions", [0, 3])
def test_a_scrape_asks_for_each_value_once(mount, keep, virtual_functions):
    keep(rig.switched("virtual_functions", virtual_functions))
    tree = mount("-o", "watch=off,ttl=0,timeout=1m,include=lab_*")
    ports = len(list(oracle.SYSFS.glob("lab_*/ports/*")))
    for _ in ("while it learns what the devices are", "and once it knows"):
        counters, attributes = driver_calls()
        tree.read("metrics/rdma.prom")
        assert rig.counter_queries() - counters == len(pma_files()) + len(owners_of_hw_counters())
        assert rig.port_queries() - attributes == 2 * ports  # its states, and its rate


def test_a_port_that_is_down_is_not_asked_for_its_rate(mount):
    tree = mount("-o", "watch=off,ttl=0,timeout=1m,include=lab_0")

    def scrape():
        before = rig.port_queries()
        metrics = tree.read("metrics/rdma.prom")
        return rig.port_queries() - before, len(prometheus.values(metrics, "rdma_port_rate_bytes_per_second"))

    assert scrape() == (4, 2)
    with rig.switched("unplug", 0):
        assert [scrape(), scrape()] == [(3, 1)] * 2
    assert scrape() == (4, 2)


def test_a_second_scrape_does_not_look_again_at_what_a_device_is(mount):
    tree = mount("-o", "watch=off,ttl=0,timeout=1m,include=lab_*")

    def queries_of_a_scrape():
        def misses():
            return int(dict(map(str.split, tree.read("daemon/stats").splitlines()))["cache_misses"])

        before = misses()
        tree.read("metrics/rdma.prom")
        return misses() - before

    def saved_by_the_second():
        for adapter in range(len(rig.ADAPTERS)):  # The mount has already looked at those that it found.
            rig.replug(adapter)
        return queries_of_a_scrape() - queries_of_a_scrape()

    # On a busy machine, the mount's own first look may still be asking too.
    wait_for(lambda: saved_by_the_second() >= 2 * len(rig.ADAPTERS), "a second scrape that asks less")


def test_a_mount_that_does_not_watch_costs_nothing_before_or_after_use(mount):
    tree = mount("-o", "watch=off")
    before = driver_calls()
    time.sleep(1.5)
    assert driver_calls() == before

    for table in ("counters", "traffic", "links", "events"):
        tree.read(table)
    before = driver_calls()
    time.sleep(1.5)
    assert driver_calls() == before


def test_ls_of_the_whole_tree_reads_no_counter(mount):
    tree = mount("-o", "watch=off")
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
