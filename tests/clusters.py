"""A real `dask scheduler` and `dask worker`s as separate processes, and every job on a small corpus."""

import contextlib
import dataclasses
import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import distributed
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from sociolect.jobs import synthetic

DASK = Path(sys.executable).with_name("dask")
JOBS = {
    "lexicon": {"min_count": 40, "max_clusters": 3, "cv_sample": 200},
    "winnow": {"grid": 2, "select": 10, "selector": "info_gain"},
    "stylometry": {"folds": 3, "models": ["svm"], "language": ["other"]},
    "ngrams": {"folds": 3, "chars": [4]},
    "audit": {"folds": 2, "permutations": 19},
    "colors": {"folds": 2, "models": ["nb"]},
    "titles": {},
    "predict": {},
    "convert": {},
}


class Cluster:
    """On loopback, unless `host` and each process's `prefix` put it elsewhere."""

    def __init__(self, folder, host="127.0.0.1", prefix=()):
        self.file, self.workers = Path(folder, "scheduler.json"), []
        self.scheduler = self._start(prefix, "scheduler", host, "--port", "0")

    def _start(self, prefix, kind, host, *options, **environment):
        shared = ["--scheduler-file", self.file, "--host", host, "--dashboard-address", f"{host}:0", "--no-dashboard"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([*prefix, DASK, kind, *shared, *options], env=os.environ | environment, **quiet)

    def add_worker(self, *options, host="127.0.0.1", prefix=(), **environment):
        options = "--nthreads", "1", *(options or ["--no-nanny"])
        self.workers.append(self._start(prefix, "worker", host, *options, **environment))

    def wait(self):
        """For just the living workers."""
        with distributed.Client(scheduler_file=self.file, timeout=60, set_as_default=False) as client:
            for _ in range(1200):
                if len(client.nthreads()) == len(self.workers):
                    return self
                time.sleep(0.05)
        raise TimeoutError

    def kill_worker(self, at=0):
        (worker := self.workers.pop(at)).kill()
        worker.wait()

    def close(self):
        for process in (*self.workers, self.scheduler):
            process.terminate()
        for process in (*self.workers, self.scheduler):
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


@contextlib.contextmanager
def running(folder, n_workers, *options):
    with contextlib.closing(Cluster(folder)) as cluster:
        for _ in range(n_workers):
            cluster.add_worker(*options)
        yield cluster.wait()


def write_inputs(folder, scale=1):
    pq.write_table(synthetic.generate(150 * scale, 4, seed=1), folder / "posts.parquet", row_group_size=60 * scale)
    pyarrow.csv.write_csv(synthetic.profiles(400 * scale), folder / "profiles.csv")
    pyarrow.csv.write_csv(synthetic.search_results(60), folder / "results.csv")
    run_job("ngrams", folder, folder / "model")


def run_job(name, folder, output, **settings):
    """All that it found, without what depends on where it ran."""
    job, posts = importlib.import_module(f"sociolect.jobs.{name}"), Path(folder, "posts.parquet")
    arguments = {
        "colors": (Path(folder, "profiles.csv"), "group"),
        "titles": (Path(folder, "results.csv"), "topic"),
        "predict": (Path(folder, "model"), posts),
        "convert": (posts,),
    }
    result = job.run(*arguments.get(name, (posts, "group")), output=output, **JOBS[name] | settings)
    if name == "convert":
        return {"rows": pq.read_table(output), "documents": result["documents"]}
    found = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    summary = json.loads(Path(output, "summary.json").read_text())
    return {name: own for name, own in found.items() if isinstance(own, pa.Table)} | summary | {"stages": None}


def resumed(output):
    return {s["name"] for s in json.loads(Path(output, "summary.json").read_text())["stages"] if s.get("resumed")}


def run_and_die(name, folder, output, stage, scheduler):
    """A client that is killed as `stage` starts. Its partitions are those of the `small_partitions` fixture."""
    script = f"""
import os
from sociolect.corpus import pieces
from tests.clusters import run_job
pieces.PARTITION_BYTES = {importlib.import_module("sociolect.corpus.pieces").PARTITION_BYTES}
die = lambda stage, *_: stage == {stage!r} and os.kill(os.getpid(), 9)
run_job({name!r}, {str(folder)!r}, {str(output)!r}, scheduler={str(scheduler)!r}, progress=die)
"""
    return subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent.parent, check=False).returncode
