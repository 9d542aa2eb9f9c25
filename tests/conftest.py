import functools

import pytest

from sociolect.jobs import lexicon, synthetic
from sociolect.kernels.engines import gpu_problem

from . import clusters


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (problem := gpu_problem()):
        pytest.skip(f"no GPU engines, because {problem}")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def corpus():
    return synthetic.generate(authors=240, posts=5, seed=1)


@pytest.fixture(scope="session")
def quick():
    """Settings that suit `corpus`."""
    return {"label": "group", "min_count": 40, "max_clusters": 3, "cv_sample": 200}


@pytest.fixture(scope="session")
def study(corpus, quick, tmp_path_factory):
    """A finished run on `corpus`, and its folder."""
    folder = tmp_path_factory.mktemp("study") / "run"
    return lexicon.run(corpus, output=folder, **quick), folder


@pytest.fixture
def small_partitions(monkeypatch):
    """Make a test's small corpus fall into many partitions, and so into trees and buckets."""
    monkeypatch.setattr("sociolect.corpus.pieces.PARTITION_BYTES", 25_000)


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """A folder with something for every job to read."""
    clusters.write_inputs(folder := tmp_path_factory.mktemp("inputs"))
    return folder


@pytest.fixture(scope="session")
def alone(inputs, tmp_path_factory):
    """What a job finds in `inputs`, undisturbed and in this process."""
    return functools.cache(lambda name: clusters.run_job(name, inputs, tmp_path_factory.mktemp(name) / "run"))
