"""Every job under faults, against its undisturbed result: python -m benchmarks.faults [--namespaces]

`--namespaces` puts each worker in a network namespace of its own, and cuts a link. It needs root and iproute2,
and is best run under `unshare --net`.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from sociolect.corpus import pieces
from tests import clusters
from tests.clusters import JOBS, run_job

BRIDGE, SUBNET = "sociolect0", "10.213.7"
SHORT_CUT, LONG_CUT = 10, 45  # seconds, either side of the 30 after which Dask gives a worker up


def stages_of(name, inputs, output):
    """The result, and each stage that has several tasks, by name."""
    seen = {}
    result = run_job(
        name, inputs, output, progress=lambda stage, _, total: seen.update({stage: seen.get(stage) or total > 1})
    )
    return result, [stage for stage, has_tasks in seen.items() if has_tasks]


def once_in(stage, action):
    """A progress function that acts while the stage has tasks left, and a list that says whether it did."""
    acted = []

    def progress(now, done, total):
        if now == stage and 0 < done < total and not acted:
            acted.append(action())

    return progress, acted


def kills(scratch):
    with clusters.running(scratch, 2) as cluster:
        for name in JOBS:
            expected, stages = stages_of(name, scratch, scratch / name)
            same, hit = [], []
            for stage in stages:
                progress, acted = once_in(stage, cluster.kill_worker)
                output = scratch / f"{name}-worker-{stage}"
                same.append(
                    run_job(name, scratch, output, scheduler=cluster.wait().file, progress=progress) == expected
                )
                if acted:
                    hit.append(stage)
                    cluster.add_worker()
            died = clusters.run_and_die(name, scratch, scratch / f"{name}-client", stages[-1], cluster.wait().file)
            same.append(run_job(name, scratch, scratch / f"{name}-client", scheduler=cluster.file) == expected)
            print(f"{name}: a worker killed in {hit}, the client in {stages[-1]!r}. Equal: {all(same)}", flush=True)
            yield all(same) and died == -9 and bool(hit)


def ip(*words):
    subprocess.run(["ip", *" ".join(words).split()], check=True)


@contextlib.contextmanager
def network(n_hosts):
    """Namespaces `sociolect-N` on one bridge, which is the scheduler's and the client's."""
    with contextlib.ExitStack() as undo:
        ip("link set lo up")
        ip(f"link add {BRIDGE} type bridge")
        undo.callback(ip, f"link del {BRIDGE}")
        ip(f"addr add {SUBNET}.1/24 dev {BRIDGE}")
        ip(f"link set {BRIDGE} up")
        for host in range(2, 2 + n_hosts):
            ip(f"netns add sociolect-{host}")
            undo.callback(ip, f"netns del sociolect-{host}")
            ip(f"link add sociolect{host} type veth peer name eth0 netns sociolect-{host}")
            ip(f"link set sociolect{host} master {BRIDGE} up")
            for words in (f"addr add {SUBNET}.{host}/24 dev eth0", "link set eth0 up", "link set lo up"):
                ip(f"-n sociolect-{host} {words}")
        yield


def cuts(scratch):
    with network(2), contextlib.closing(clusters.Cluster(scratch, f"{SUBNET}.1")) as cluster:
        for host in (2, 3):
            cluster.add_worker(host=f"{SUBNET}.{host}", prefix=["ip", "netns", "exec", f"sociolect-{host}"])
        cluster.wait()
        for name, seconds in [*((name, 0) for name in JOBS), ("lexicon", SHORT_CUT), ("ngrams", LONG_CUT)]:
            expected, restore = (
                run_job(name, scratch, scratch / f"{name}-{seconds}"),
                threading.Timer(seconds, ip, ["link set sociolect2 up"]),
            )
            progress, acted = once_in(
                seconds and "count", lambda restore=restore: (ip("link set sociolect2 down"), restore.start())
            )
            started = time.perf_counter()
            same = (
                run_job(name, scratch, scratch / f"{name}-far-{seconds}", scheduler=cluster.file, progress=progress)
                == expected
            )
            print(
                f"{name}, a link cut for {seconds} s: {time.perf_counter() - started:.0f} s. Equal: {same}", flush=True
            )
            if acted:
                restore.join()
            yield same and bool(acted) == bool(seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespaces", action="store_true")
    check, pieces.PARTITION_BYTES = cuts if parser.parse_args().namespaces else kills, 400_000
    with tempfile.TemporaryDirectory() as folder:
        clusters.write_inputs(Path(folder), scale=20)
        sys.exit(0 if all([*check(Path(folder))]) else "A result differed, or a fault did not happen.")
