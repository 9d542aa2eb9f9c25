"""The clusters that sociolect starts."""

import gc
import socket
import urllib.request

import psutil
import pyarrow.parquet as pq
import pytest

from sociolect.cluster import connect
from sociolect.cluster.runner import open_runner
from sociolect.corpus import InputError
from sociolect.jobs import convert, inspect, lexicon

from .test_lexicon import findings


@pytest.fixture(scope="module")
def client():
    with open_runner("cpu", workers=2) as runner:
        yield runner.client


def test_everything_listens_on_loopback_only_and_the_dashboard_answers(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = [c.laddr for process in processes for c in process.net_connections() if c.status == "LISTEN"]
    assert len(listening) >= 8  # a scheduler and two workers, their dashboards, and two nannies
    assert {address.ip for address in listening} == {"127.0.0.1"}
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(client.dashboard_link) as page:
        assert b"Dask" in page.read()


@pytest.mark.usefixtures("small_partitions")
def test_a_running_cluster_gives_the_results_of_threads(client, corpus, quick, study, tmp_path):
    pq.write_table(corpus, tmp_path / "a.parquet", row_group_size=500)
    client.write_scheduler_file(tmp_path / "scheduler.json")
    convert.run(tmp_path / "a.parquet", tmp_path / "converted", scheduler=client)
    for source, scheduler in [
        ("a.parquet", client.scheduler.address),
        ("converted", tmp_path / "scheduler.json"),
    ]:
        assert findings(lexicon.run(tmp_path / source, scheduler=scheduler, **quick)) == findings(study[0])
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.usefixtures("small_partitions")
def test_any_number_of_new_workers_gives_the_same_results(corpus, quick, study, workers):
    assert findings(lexicon.run(corpus, workers=workers, backend="cpu", **quick)) == findings(study[0])


@pytest.mark.gpu
def test_dask_cuda_makes_the_same_lists(corpus, quick, study):
    assert lexicon.run(corpus, workers=1, backend="gpu", **quick).words.equals(study[0].words)


def test_a_workers_error_reaches_the_caller_as_it_is(client, corpus):
    with pytest.raises(InputError, match="no column 'age'"):
        inspect.run(corpus, label="age", scheduler=client)


@pytest.mark.parametrize(
    ("scheduler", "message"),
    [
        ("nonsense", "neither"),
        ("tls://127.0.0.1:{}", "distributed.comm.tls"),
        ("tcp://127.0.0.1:{}", "cannot be reached"),
    ],
)
def test_a_scheduler_that_is_not_there(corpus, scheduler, message, monkeypatch):
    monkeypatch.setattr("sociolect.cluster.connect._CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=message) as refusal:
            inspect.run(corpus, scheduler=scheduler.format(deaf.getsockname()[1]))
    assert {own.status for own in gc.get_objects() if type(own) is connect._ClosedOnFailure} <= {"closed"}, refusal
