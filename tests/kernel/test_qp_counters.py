"""Per-QP counters."""

import time

import pytest

from kernel import oracle, rig
from support.files import outcome
from support.waiting import wait_for

DIRECTORY = "devices/mthca0/ports/1/qp_counters"
NOT_COUNTERS = {"ifindex", "ifname", "port", "cntn", "qp-type", "pid", "comm", "lqpn"}


def values_of(row):
    return {name: str(value) for name, value in row.items() if name not in NOT_COUNTERS}


def expected_files(row, mode):
    files = {"mode": mode, "qps": "\n".join(map(str, sorted(row["lqpn"])))}
    if "qp-type" in row:
        files["qp_type"] = row["qp-type"]
    if "pid" in row:
        files |= {column.lower(): value for column, value in oracle.owner(row).items()}
    files |= {f"counters/{name}": value for name, value in values_of(row).items()}
    return {name: f"{text}\n".encode() for name, text in files.items()}


def expected_rows(row):
    shared = {
        "DEV": "mthca0",
        "PORT": "1",
        "ID": str(row["cntn"]),
        "MODE": "auto",
        "QP_TYPE": row.get("qp-type", "-"),
    }
    shared |= {**oracle.owner(row), "QPS": ",".join(map(str, sorted(row["lqpn"])))}
    return [{**shared, "COUNTER": name, "VALUE": value} for name, value in values_of(row).items()]


def by_counter(rows):
    return sorted(rows, key=lambda row: (row["ID"], row["COUNTER"]))


def test_a_port_that_is_slow_with_bound_counters_gets_its_answer(mount, keep):
    keep(rig.auto_mode("pid"))
    for _ in range(3):
        keep(rig.held("qps", 1))
    tree = mount("-o", "timeout=1s")
    # The kernel asks each of the 3 for each of the port's 15 counters, which takes 2.7 s.
    with rig.switched("bound_delay_us", 60_000):
        assert tree.value("devices/mthca0/ports/1/hw_counters/sent_pkts").isdigit()
    assert "stalled" not in tree.read("daemon/log")


@pytest.mark.parametrize(("mode", "count"), [("auto", 3), ("auto pid", 2), ("auto type,pid", 4)])
def test_counters_of_auto_mode_agree_with_rdma_and_vanish_with_their_qps(tree, keep, mode, count):
    keep(rig.auto_mode_off_afterwards())
    tree.write("devices/mthca0/ports/1/counter_mode", mode)
    with rig.held("objects"), rig.held("qps", 2):
        counters = oracle.qp_counters()
        assert len(counters) == count
        assert tree.list(DIRECTORY) == sorted(map(str, counters))
        for number, row in counters.items():
            found = oracle.survey(tree / DIRECTORY / str(number))
            files = {name: contents for name, (_, contents) in found.items() if name != "counters"}
            assert files == expected_files(row, mode)
        rows = [line for row in counters.values() for line in expected_rows(row)]
        assert by_counter(tree.table("resources/qp_counters")) == by_counter(rows)
    assert tree.list(DIRECTORY) == tree.table("resources/qp_counters") == []
    assert outcome(tree.read, f"{DIRECTORY}/{min(counters)}/qps") in ("ENOENT", "ENODEV")


def test_a_counter_with_500_qps_is_shown_whole(tree, keep):
    keep(rig.auto_mode("type"))
    qps = oracle.qp_numbers(keep(rig.held("qps", 500)))
    assert len(qps) == 500
    (counter,) = tree.list(DIRECTORY)
    assert list(map(int, tree.read(f"{DIRECTORY}/{counter}/qps").split())) == qps
    assert {row["QPS"] for row in tree.table("resources/qp_counters")} == {",".join(map(str, qps))}
    assert [int(row["QPN"]) for row in tree.table("devices/mthca0/ports/1/counter_bindings")] == qps


def test_a_counter_too_large_for_the_kernel_ends_the_read_and_harms_nothing_else(mount, keep, figure):
    tree = mount("-o", "ttl=0")
    keep(rig.auto_mode("type"))
    with rig.held("qps", 3000):
        start = time.monotonic()
        rows = outcome(tree.table, "devices/mthca0/resources/qp_counters")
        figure(
            "counter with 3,000 QPs",
            f"{rows if isinstance(rows, str) else 'whole'} after {time.monotonic() - start:.2f} s",
        )
        if isinstance(rows, str):
            assert rows != "ETIMEDOUT"
            assert "mthca0" in tree.read("daemon/log")
        else:
            assert {row["QPS"].count(",") + 1 for row in rows} == {3000}

        assert tree.value("devices/mthca0/ports/1/counter_mode") == "auto"
        assert tree.read("resources/qp").count(" rdma-load ") == 3000
        assert {row["DEV"] for row in tree.table("counters")} == set(rig.DEVICES)
        assert 'device="mthca0"' in tree.read("metrics/rdma.prom")
    wait_for(lambda: tree.table("devices/mthca0/resources/qp_counters") == [], "the table to recover")
