"""The first of two boots: a job runs, a cable fails, and the power is cut. It leaves its disk in $OUT.

test_history.py has the second.
"""

import contextlib
import os
from pathlib import Path

from kernel import rig
from support.files import write
from support.mounting import mounted
from support.processes import run
from support.waiting import wait_for

STORE = Path("/var/lib/rdmafs")
JOB = Path("/sys/fs/cgroup/slurm/uid_0/job_4242")
RECORDING = f"history={STORE},watch=500ms"


@contextlib.contextmanager
def state_disk():
    run("modprobe", "-a", "loop", "ext4")
    STORE.mkdir(exist_ok=True)
    run("mount", "-o", "loop", f"{os.environ['OUT']}/disk", STORE)
    with rig.undone_by("umount", "--lazy", STORE):
        yield


def cut_off():
    out = Path(os.environ["OUT"])
    run("mkfs.ext4", "-q", out / "disk", "16M")
    rig.add_devices()
    run("mount", "-t", "cgroup2", "cgroup2", "/sys/fs/cgroup")
    JOB.mkdir(parents=True)
    with state_disk(), mounted("-o", RECORDING) as tree:
        run("sh", "-c", f"echo $$ >{JOB}/cgroup.procs; exec rdma-load qps 2")
        wait_for(lambda: "slurm:4242" in tree.read("history/jobs"), "the job to be recorded")
        times = [tree.last_recorded()]
        rig.switch("noisy", 2)
        rig.switch("symbol_errors", 5000)
        wait_for(lambda: tree.value("history/now/status") == "warning", "the errors to be recorded")
        rig.switch("unplug", 2)
        wait_for(lambda: " DOWN " in tree.read("history/now/links"), "the fall to be recorded")
        times.append(tree.last_recorded())
        (out / "times").write_text(" ".join(times))
        # An event is written through to the disk, with all that came before it.
        rig.switch("narrow", 0)
        wait_for(lambda: " rate " in tree.read("history/now/events"), "a later event")
        write("/proc/sysrq-trigger", "b")


if __name__ == "__main__":
    cut_off()
