"""Against a scheduler and workers that run as separate processes."""

import asyncio
import contextlib
import gzip
import shutil
from pathlib import Path
from types import SimpleNamespace

import distributed
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from dask import delayed

from sociolect.cluster import builds
from sociolect.cluster.runner import log, open_runner
from sociolect.cluster.workers import ClusterError
from sociolect.jobs import inspect, lexicon, runs
from sociolect.kernels.engines import EngineError, gpu_problem

from . import clusters
from .clusters import JOBS, resumed, run_job

pytestmark = pytest.mark.usefixtures("small_partitions")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with clusters.running(tmp_path_factory.mktemp("cluster"), 2) as running:
        yield running


@pytest.fixture
def client(cluster):
    with distributed.Client(scheduler_file=cluster.file, set_as_default=False) as own:
        yield own


@pytest.mark.parametrize("name", JOBS)
def test_every_job_gives_the_results_of_one_process(cluster, inputs, alone, name, tmp_path):
    assert run_job(name, inputs, tmp_path / "run", scheduler=cluster.file) == alone(name)
    assert list(tmp_path.rglob(".*")) == []


def test_a_killed_client_resumes(cluster, inputs, alone, tmp_path):
    assert clusters.run_and_die("lexicon", inputs, tmp_path, "shares", cluster.file) == -9
    assert [path.name for path in tmp_path.iterdir()] == [".unfinished"]
    assert run_job("lexicon", inputs, tmp_path, scheduler=cluster.file) == alone("lexicon")
    assert resumed(tmp_path) == {"count", "split", "lists"}


def test_a_worker_unpacks_and_no_text_reaches_the_client(client, inputs, alone, tmp_path, monkeypatch):
    posts, gathered, gather = pq.read_table(inputs / "posts.parquet"), [], client.gather
    with gzip.open(tmp_path / "posts.csv.gz", "wb") as file:
        pyarrow.csv.write_csv(posts, file)
    monkeypatch.setattr("sociolect.corpus.sources.unpack_all", None)
    monkeypatch.setattr(client, "gather", lambda *a, **k: gathered.append(gather(*a, **k)) or gathered[-1])
    result = lexicon.run(tmp_path / "posts.csv.gz", "group", scheduler=client, **JOBS["lexicon"])
    seen = distributed.protocol.pickle.dumps(gathered)
    assert (result.words, len(gathered) > 5) == (alone("lexicon")["words"], True)
    assert [text for text in posts["text"].to_pylist() if text.encode() in seen] == []


@pytest.mark.parametrize("name", ["titles", "lexicon", "predict"])
def test_workers_write_the_tables_of_rows(client, inputs, alone, name, tmp_path, monkeypatch):
    expected, gathered, gather, write = alone(name), [], client.gather, runs._write_table
    table, file = ("groups", "groups.csv") if name == "titles" else ("assignments", "assignments.parquet")
    monkeypatch.setattr(client, "gather", lambda *a, **k: gathered.append(gather(*a, **k)) or gathered[-1])
    monkeypatch.setattr(runs, "_write_table", lambda path, parts: path.suffix == ".csv" and write(path, parts))
    monkeypatch.setattr("sociolect.jobs.assignments.PART_ROWS", 64)
    found = run_job(name, inputs, tmp_path, scheduler=client, gather=False)
    assert (table in found, found == {key: expected[key] for key in found}) == (False, True)
    if name == "titles":
        seen, written = distributed.protocol.pickle.dumps(gathered), pyarrow.csv.read_csv(tmp_path / file)
        assert written["title"].to_pylist() == expected[table]["title"].to_pylist()
        assert [text for text in written["snippet"].to_pylist() if text.encode() in seen] == []
    else:
        assert pq.read_table(tmp_path / file).to_pylist() == expected[table].to_pylist()


@contextlib.contextmanager
def patched_on_one_worker(client, module, name, value):
    def patch(dask_worker):
        vars(dask_worker).setdefault("patches", pytest.MonkeyPatch()).setattr(f"{module}.{name}", value)

    workers = sorted(client.nthreads())[:1]
    client.run(patch, workers=workers)
    try:
        yield workers[0]
    finally:
        client.run(lambda dask_worker: dask_worker.patches.undo(), workers=workers)


def test_a_worker_with_other_code_is_named(client, inputs):
    other = builds.versions() | {"source": "older"}
    with (
        patched_on_one_worker(client, "sociolect.cluster.workers", "versions", lambda: other) as address,
        pytest.raises(ClusterError, match=f"{address} has 'source older'"),
    ):
        inspect.run(inputs / "posts.parquet", scheduler=client)


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs between processes")
def test_workers_must_see_the_input_but_need_not_see_the_output(cluster, inputs, alone, tmp_path, monkeypatch):
    notices = []
    shutil.copy(inputs / "posts.parquet", tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ClusterError, match=r"worker at tcp.* cannot read /proc/self/cwd/posts"):
        inspect.run("/proc/self/cwd/posts.parquet", scheduler=cluster.file)
    monkeypatch.setattr(log, "info", lambda *parts: notices.append(parts[0] % parts[1:]))
    assert run_job("lexicon", inputs, "/proc/self/cwd/own/run", scheduler=cluster.file) == alone("lexicon")
    assert pq.read_table(tmp_path / "own/run/authors.parquet").to_pylist() == alone("lexicon")["authors"].to_pylist()
    assert (notices[0].startswith("Dask dashboard: http"), notices[1].endswith("no checkpoints.")) == (True, True)


@pytest.mark.skipif(not gpu_problem(), reason="needs workers without a GPU")
def test_gpu_tasks_go_only_to_workers_that_report_one(client):
    """This checks where tasks are sent, and nothing about a GPU."""
    with pytest.raises(EngineError, match="any worker"), open_runner("gpu", scheduler=client):
        pass
    with (
        patched_on_one_worker(client, "sociolect.cluster.workers", "gpu_problem", lambda *_: None) as address,
        patched_on_one_worker(client, "sociolect.cluster.workers", "gpu_memory", lambda: 1 << 28),
        open_runner("gpu", scheduler=client) as runner,
        runner.stage("place"),
    ):
        places = runner.compute([delayed(lambda _: distributed.get_worker().address)(n) for n in range(20)])
        assert (set(places), runner.workers.memory_per_task) == ({address}, 1 << 28)


def test_a_crowded_worker_returns_its_freed_memory(client, inputs):
    async def releases(dask_worker):
        calls, limit = [], dask_worker.memory_manager.memory_limit
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(dask_worker.monitor, "get_process_memory", lambda: int(0.61 * limit))
            patch.setattr(
                pyarrow, "default_memory_pool", lambda: SimpleNamespace(release_unused=lambda: calls.append(1))
            )
            await asyncio.sleep(0.7)
        return len(calls)

    inspect.run(inputs / "posts.parquet", scheduler=client)
    assert min(client.run(releases).values()) > 0


def test_workers_that_stay_paused_end_the_run(client, inputs, monkeypatch):
    def set_status(name, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = False  # or it would set the status back
        dask_worker.status = distributed.Status[name]

    monkeypatch.setattr("sociolect.cluster.runner._POLL_SECONDS", 0.1)
    monkeypatch.setattr("sociolect.cluster.runner.WORKER_SECONDS", 0.5)
    try:
        with pytest.raises(ClusterError, match="paused for want of memory"):
            inspect.run(
                inputs / "posts.parquet", scheduler=client, progress=lambda *_: client.run(set_status, "paused")
            )
    finally:
        client.run(set_status, "running")


@pytest.mark.parametrize(("name", "stage"), [("lexicon", "lists"), ("ngrams", "count")])
def test_a_worker_killed_in_the_middle_of_a_stage_changes_nothing(cluster, inputs, alone, name, stage, tmp_path):
    def kill(now, done, total):
        if (now, len(cluster.workers)) == (stage, 2) and 0 < done < total:
            cluster.kill_worker()

    if len(cluster.workers) < 2:
        cluster.add_worker()
    assert run_job(name, inputs, tmp_path, scheduler=cluster.wait().file, progress=kill) == alone(name)
    assert len(cluster.workers) == 1


def test_a_lost_scheduler_is_named_and_threads_can_finish_its_work(cluster, inputs, alone, tmp_path):
    """It comes last, since it ends the cluster."""

    def kill(stage, *_):
        if stage == "shares":
            cluster.scheduler.kill()

    with pytest.raises(ClusterError, match="scheduler was lost"):
        run_job("lexicon", inputs, tmp_path, scheduler=cluster.file, progress=kill)
    assert run_job("lexicon", inputs, tmp_path) == alone("lexicon")
    assert "lists" in resumed(tmp_path)
