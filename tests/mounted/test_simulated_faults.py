"""The simulator's faults do what the tests of sick devices rely on."""

import pytest

from mounted.common import PORT
from support.files import outcome

READS = {
    "driver": f"{PORT}/hw_counters/out_of_buffer",
    "pma": f"{PORT}/counters/symbol_error",
    "tables": "devices/mthca0/resources/qp",
    "state": f"{PORT}/state",
    "rate": f"{PORT}/rate",
}


@pytest.mark.parametrize(
    ("fault", "contents", "failures"),
    [
        ("fail", "", {"driver": "EIO", "pma": "EINVAL"}),
        ("fail", "16", {"driver": "EBUSY", "pma": "EBUSY"}),
        ("fail-pma", "", {"pma": "EINVAL"}),
        ("fail-tables", "", {"tables": "EIO"}),
        ("fail-ports", "", {"state": "EIO", "rate": "EIO"}),
    ],
)
def test_a_fault_spoils_only_its_own_queries(sim, faults, fault, contents, failures):
    tree = sim(f"faults={faults}")
    (faults / f"{fault}-mthca0").write_text(contents)
    found = {kind: outcome(tree.read, name) for kind, name in READS.items()}
    assert {kind: text for kind, text in found.items() if not text.endswith("\n")} == failures


def test_a_port_goes_down_and_comes_back(sim, faults):
    tree = sim(f"faults={faults}", options="ttl=0")
    (faults / "down-mthca0").touch()
    assert tree.value(f"{PORT}/state") == "1: DOWN"
    (faults / "down-mthca0").unlink()
    assert tree.value(f"{PORT}/state") == "4: ACTIVE"
