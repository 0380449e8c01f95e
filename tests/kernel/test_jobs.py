"""Jobs against /proc, rdma and the cgroups' files; a tenant's mount; and a pod's namespace."""

import contextlib
import re
import signal
from pathlib import Path

import pytest

from kernel import linux, oracle, rig
from support import captures
from support.files import outcome, read_text, write
from support.processes import attempt, has_stopped, program, run, status
from support.waiting import wait_for

CGROUPS = Path("/sys/fs/cgroup")
JOB, SERVICE = CGROUPS / "slurm/uid_0/job_42", CGROUPS / "system.slice/pingpong.service"


@pytest.fixture
def cgroups(keep):
    run("mount", "-t", "cgroup2", "cgroup2", CGROUPS)
    keep(rig.undone_by("umount", CGROUPS))
    for cgroup in (JOB, SERVICE):
        cgroup.mkdir(parents=True, exist_ok=True)
        for above in reversed(cgroup.relative_to(CGROUPS).parents):
            write(CGROUPS / above / "cgroup.subtree_control", "+rdma")


def inside(cgroup, *command):
    return ["sh", "-c", f'echo $$ >{cgroup}/cgroup.procs; exec "$@"', "sh", *map(str, command)]


@contextlib.contextmanager
def held_inside(cgroup, *arguments):
    pid = int(run(*inside(cgroup, "rdma-load", *arguments)))
    try:
        yield pid
    finally:
        rig.end(pid)


def objects_of(pids, kind):
    threads = {int(task.name) for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()}
    return [row for row in oracle.resources(kind) if row.get("pid") in threads]


@contextlib.contextmanager
def stopped_pair(cgroup, port, server, client):
    """Two real programs, stopped once they are connected, so that nothing changes while they are compared."""
    with rig.started(*inside(cgroup, *server)) as first:
        wait_for(
            lambda: f":{port}" in run("ss", "-ltn") + run("rdma", "res", "show", "cm_id"),
            "the server to listen",
            patience=45,
        )
        with rig.started(*inside(cgroup, *client)) as second:
            pids = [first.pid, second.pid]
            wait_for(
                lambda: [row["state"] for row in objects_of(pids, "qp")].count("RTS") >= 2,
                "a connection",
                patience=45,
            )
            for process in (first, second):
                process.send_signal(signal.SIGSTOP)
                wait_for(lambda process=process: has_stopped(process.pid), "it to stop")
            yield pids


def test_jobs_agrees_with_proc_rdma_and_the_cgroups(tree, cgroups, keep):
    write(JOB / "rdma.max", f"{rig.SOFT_ROCE} hca_object=2000")
    limited = ["prlimit", "--memlock=1000000", "setpriv", "--bounding-set=-ipc_lock"]
    perftest = [*limited, *f"ib_write_bw -d {rig.SOFT_ROCE} -R -F -s 4096 -t 1 -D 600".split()]
    libfabric = ["fi_pingpong", "-p", "verbs", "-e", "msg", "-d", rig.SOFT_ROCE, "-S", "64", "-I", "5000000"]
    jobs = {
        "slurm:42": (JOB, keep(stopped_pair(JOB, 18515, perftest, [*perftest, "192.0.2.1"]))),
        "unit:pingpong.service": (
            SERVICE,
            keep(stopped_pair(SERVICE, 47592, libfabric, [*libfabric, "192.0.2.1"])),
        ),
    }
    rows = {row["job"]: row for row in tree.json("jobs")}
    for name, (cgroup, pids) in jobs.items():
        pinned = [1024 * int(status(pid)["VmPin"].split()[0]) for pid in pids]
        charged = re.search(
            rf"{rig.SOFT_ROCE} hca_handle=(\d+) hca_object=(\d+)", read_text(cgroup / "rdma.current")
        )
        expected = {
            "processes": 2,
            "uid": 0,
            "pinned_bytes": sum(pinned),
            "cgroup": f"/{cgroup.relative_to(CGROUPS)}",
        }
        expected |= {f"{kind}s": len(objects_of(pids, kind)) for kind in ("qp", "mr", "cm_id")}
        expected |= {"mr_bytes": sum(row["mrlen"] for row in objects_of(pids, "mr")), "qps_in_error": 0}
        expected |= {"hca_handles": int(charged[1]), "hca_objects": int(charged[2])}
        if cgroup == JOB:
            expected |= {"max_hca_objects": 2000, "memlock_percent": max(pinned) // 10000}
        assert {key: rows[name][key] for key in expected} == expected
    limits = {row["job"]: row["memlock_bytes"] for row in tree.json("processes") if row["pid"]}
    assert limits == {"slurm:42": 1000000, "unit:pingpong.service": "unlimited"}


@pytest.mark.since("7.3")
def test_the_peak_and_the_refusals_are_the_cgroups(tree, cgroups, keep):
    keep(held_inside(SERVICE, "qps", 1))
    write(SERVICE / "rdma.max", f"{rig.SOFT_ROCE} hca_object=1")
    with rig.undone_by("sh", "-c", f"echo {rig.SOFT_ROCE} hca_object=max >{SERVICE}/rdma.max"):
        assert attempt(*inside(SERVICE, "rdma-load", "qps", 1)).returncode != 0
    peak = re.search(rf"{rig.SOFT_ROCE} .*hca_object=(\d+)", read_text(SERVICE / "rdma.peak"))
    row = tree.json("jobs")[0]
    assert (row["peak_hca_objects"], row["refused_hca_objects"]) == (int(peak[1]), 1)


def test_nvme_has_its_own_qps(tree, keep):
    keep(rig.kernel_connection())
    creators = {"rdma_cm"} if linux.since("6.1") else {"nvme_rdma", "nvmet_rdma"}
    assert {row["comm"] for row in oracle.resources("qp")} == {"ib_core", *creators}
    qps = {row["job"]: row["qps"] for row in tree.json("jobs") if row["qps"]}
    assert qps == {"[ib_core]": 1, "[nvme_rdma]": 1, "[nvmet_rdma]": 1}
    assert [(row["PEER"], row["JOB"]) for row in tree.table("peers")] == [
        ("192.0.2.1", "[nvme_rdma]"),
        ("192.0.2.1", "[nvmet_rdma]"),
    ]


def test_a_jobs_retries_do_not_fall_when_a_counter_goes(tree, cgroups, keep):
    def retries():
        return [row["retries"] for row in tree.json("jobs") if row["job"] == "slurm:42"]

    names = [
        "duplicate_request",
        "out_of_seq_request",
        "rcvd_rnr_err",
        "send_rnr_err",
        "rcvd_seq_err",
        "completer_retry_err",
    ]
    with held_inside(JOB, "qps", 1):
        assert retries() == [None]
    keep(rig.auto_mode("pid"))
    keep(held_inside(JOB, "qps", 1))
    with held_inside(JOB, "qps", 1):
        total = sum(row[name] for row in oracle.qp_counters().values() for name in names)
        assert retries() == [total]
    assert (len(oracle.qp_counters()), retries()) == (1, [total])


def test_a_tenants_mount_has_nothing_of_its_neighbour(mount, cgroups, keep, scratch):
    keep(rig.auto_mode("pid"))
    own = keep(held_inside(JOB, "qps", 1))
    # So that the neighbour's numbers are unlike any counter or index.
    write("/proc/sys/kernel/ns_last_pid", "31336")
    with rig.held("qps", 1500):
        pass
    (scratch / "neighbour").symlink_to(run("which", "rdma-load").strip())
    others = [
        keep(rig.held(*what, command=scratch / "neighbour"))
        for what in (["objects"], ["listen", "192.0.2.1", 47111])
    ]
    qps = [row["lqpn"] for row in objects_of(others, "qp")]
    assert len(qps) > 1 and min(qps) > 1500

    tree = mount("-o", "cgroup=/slurm/uid_0/job_42,include=mthca0")
    assert {row["PID"] for row in tree.table("processes")} == {str(own)}
    assert len(tree.list("devices/mthca0/ports/1/qp_counters")) == 1
    pattern = "|".join(map(str, ["neighbour", 47111, *others, *qps]))
    # The 3,000 files of the GID table are sysfs's own, and slow to read here. `stats` has only counts.
    skipped = ["--exclude-dir=gids", "--exclude-dir=gid_attrs", "--exclude=stats"]
    found = attempt("grep", "-rswE", *skipped, f"{pattern}|{own}", tree.root).stdout.splitlines()
    assert (
        found
        and [
            line for line in found if re.search(rf"(?<![\w.:-])({pattern})\b|:47111", line.partition(":")[2])
        ]
        == []
    )
    assert outcome(tree.write, "devices/mthca0/ports/1/counter_mode", "none") == "EROFS"


def test_hidepid_hides_the_job_and_its_memory(mount, cgroups, keep):
    run("mount", "-o", "remount,hidepid=2", "/proc")
    keep(rig.undone_by("mount", "-o", "remount,hidepid=0", "/proc"))
    keep(held_inside(JOB, "qps", 1))
    tree = mount()
    hidden = ["JOB", "CGROUP", "UID", "PINNED_BYTES"]
    assert [tree.table("processes")[0][column] for column in [*hidden, "MEMLOCK_BYTES"]] == ["-"] * 5
    assert [tree.table("jobs")[0][column] for column in [*hidden, "HCA_OBJECTS"]] == ["-"] * 5


@pytest.mark.parametrize(
    "option", ["cgroup=/slurm/uid_0/job_43", "netns=/run/netns/none", "netns=/proc/1/ns/mnt"]
)
def test_a_bad_path_is_refused_by_name(cgroups, scratch, option):
    result = attempt(program("rdmafs"), "-o", option, scratch)
    assert (result.returncode, result.stderr.count("\n"), option in result.stderr) == (1, 1, True)


@contextlib.contextmanager
def shared_again():
    """The kernel refuses until the last other namespace has been taken down."""
    try:
        yield
    finally:
        wait_for(lambda: attempt("rdma", "system", "set", "netns", "shared").returncode == 0, "shared mode")


@pytest.mark.since("7.3")
def test_a_charge_is_found_when_a_pods_device_has_the_same_name(mount, cgroups, keep):
    run("rdma", "system", "set", "netns", "exclusive")
    keep(shared_again())
    run("ip", "netns", "add", "pod")
    keep(rig.undone_by("ip", "netns", "delete", "pod"))
    in_pod = ["ip", "netns", "exec", "pod", "rdma", "dev", "set"]
    run("rdma", "dev", "set", "lab_2", "netns", "pod")
    run(*in_pod, "lab_2", "name", rig.SOFT_ROCE)
    keep(rig.undone_by(*in_pod, rig.SOFT_ROCE, "name", "lab_2"))
    keep(held_inside(JOB, "qps", 3))
    tree = mount()
    index = tree.value(f"devices/{rig.SOFT_ROCE}/index")
    charges = dict(
        re.findall(rf"{rig.SOFT_ROCE} index=(\d+) .*hca_object=(\d+)", read_text(JOB / "rdma.current"))
    )
    assert (len(charges), len(set(charges.values()))) == (2, 2)
    assert [row["HCA_OBJECTS"] for row in tree.table("jobs") if row["JOB"] == "slurm:42"] == [charges[index]]


def test_a_pods_device_is_read_in_its_namespace_and_returns_when_that_ends(mount, keep, scratch):
    host = mount("-o", "ttl=0")
    run("rdma", "system", "set", "netns", "exclusive")
    keep(shared_again())
    run("ip", "netns", "add", "pod")
    try:
        run("rdma", "dev", "set", "lab_2", "netns", "pod")
        pod = mount("-o", "netns=/run/netns/pod,watch=200ms,ttl=0")
        assert (pod.list("devices"), "lab_2" in host.list("devices")) == (["lab_2"], False)
        sysfs = run(
            "ip", "netns", "exec", "pod", "cat", "/sys/class/infiniband/lab_2/ports/2/counters/symbol_error"
        )
        assert pod.read("devices/lab_2/ports/2/counters/symbol_error") == sysfs
        run("ip", "-n", "pod", "link", "set", "lo", "mtu", "4321")
        for source, mtu in ((["-o", "netns=/run/netns/pod"], b"4321\n"), (["--from", pod.root], None)):
            run(program("rdmafs-save"), *source, scratch / "pod.tar.gz")
            assert captures.stored(scratch / "pod.tar.gz", "sys").get("devices/virtual/net/lo/mtu") == mtu
        assert ([row["GBPS"] for row in pod.table("links")], pod.value("status")) == (["200", "100"], "ok")
        # Half of a deletion, which leaves a file that nobody may open.
        run("umount", "/run/netns/pod")
        wait_for(lambda: "lab_2" in host.list("devices"), "the device to return")
        assert outcome(pod.read, "links") == "ENODEV"
    finally:
        run("ip", "netns", "delete", "pod")
    wait_for(lambda: "lab_2" in host.list("devices"), "the device to return")
    assert outcome(pod.read, "links") == "ENODEV"
