"""Which kernel the guest runs, for tests of what only some of the lab's kernels have."""

import os

SERIES = ["5.10", "6.1", "6.12", "7.3"]


def since(series):
    """Outside the guest, where tests are only collected, every feature counts as present."""
    return SERIES.index(os.environ.get("LAB_KERNEL", SERIES[-1])) >= SERIES.index(series)


def counted_kinds():
    """What the resource summary counts."""
    first_in = {"srq": "6.1", "comp_cntr": "7.3"}
    kinds = ["pd", "cq", "qp", "cm_id", "mr", "ctx", *first_in]
    return [kind for kind in kinds if since(first_in.get(kind, SERIES[0]))]
