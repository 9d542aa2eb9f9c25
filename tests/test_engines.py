import pytest

from sociolect.cluster.runner import open_runner
from sociolect.kernels import engines
from sociolect.kernels.gpu_paths import GPU_PATHS


@pytest.fixture
def loaded(monkeypatch):
    """The libraries that were asked for, on a machine where cuML alone is broken."""
    asked = []

    def problem(*libraries):
        asked.extend(libraries)
        return "cuML is broken" if "cuml" in libraries else None

    monkeypatch.setattr(engines, "gpu_problem", problem)
    return asked


def test_auto_loads_nothing_for_small_work(loaded):
    assert not any(engines.use_gpu("auto", path, 10_000) for path in GPU_PATHS)
    assert loaded == []


def test_auto_needs_more_work_on_more_cores(loaded, monkeypatch):
    taken = []
    for cores in (2, 64):
        monkeypatch.setattr("joblib.cpu_count", lambda cores=cores: cores)
        taken.append([engines.use_gpu("auto", path, 4 * GPU_PATHS[path].least) for path in ("winnow", "relief")])
    assert taken == [[True, True], [False, True]]
    assert set(loaded) == {"cupy"}


def test_a_broken_library_leaves_auto_on_the_cpu_and_fails_an_explicit_choice(loaded):
    assert not engines.use_gpu("auto", "forest", 1e12)
    assert engines.use_gpu("gpu", "winnow", 0)
    assert not engines.use_gpu("cpu", "winnow", 1e20)
    with pytest.raises(engines.EngineError, match="cuML is broken"):
        engines.use_gpu("gpu", "forest", 0)


def test_an_explicit_choice_fails_before_any_work(loaded):
    with pytest.raises(engines.EngineError, match="cuML is broken"), open_runner("gpu"):
        pass
