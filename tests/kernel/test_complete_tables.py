"""An object that exists for the whole of a read is in the table exactly once."""

import os
import re
import signal

import pytest

from kernel import oracle, rig
from support.files import read_bytes
from support.processes import has_ended

COUNT = 2000
READS = 20


def reads_during_churn(path, older, steady):
    """Yields (contents of each read, holder of the steady objects) until READS reads have met a churn.

    How many reads fit into one churn depends on the machine, so it is repeated as often as needed.
    """
    wanted = READS
    while wanted:
        with rig.held(*older) as churner, rig.held(*steady) as holder:
            reads = []
            os.kill(churner, signal.SIGUSR1)
            while len(reads) < wanted and not has_ended(churner):
                reads.append(read_bytes(path))
            rig.end(churner)
            yield reads, holder
            wanted -= len(reads)


@pytest.mark.parametrize("table", ["cm", "resources/cm_id"])
def test_steady_ids_appear_once_while_older_ones_are_destroyed(tree, table):
    steady = [b"%d" % port for port in range(30000, 30000 + COUNT)]
    sizes = set()
    for reads, _ in reads_during_churn(tree / table, ("churn", COUNT, 10000), ("ids", COUNT, 30000)):
        for contents in reads:
            assert sorted(re.findall(rb" 192\.0\.2\.1:(3\d{4}) ", contents)) == steady
            sizes.add(contents.count(b"\n"))
    assert len(sizes) > 1, "nothing was destroyed between the reads"


def test_steady_qps_appear_once_while_older_ones_are_destroyed(tree):
    sizes = set()
    for reads, holder in reads_during_churn(tree / "resources/qp", ("qp-churn", COUNT), ("qps", COUNT)):
        of_the_holder = re.compile(rb"^mthca0 +1 +(\d+) .* %d +rdma-load " % holder, re.MULTILINE)
        steady = oracle.qp_numbers(holder)
        assert len(steady) == COUNT
        for contents in reads:
            assert sorted(map(int, of_the_holder.findall(contents))) == steady
            sizes.add(contents.count(b"\n"))
    assert len(sizes) > 1, "nothing was destroyed between the reads"
