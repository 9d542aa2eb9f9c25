"""What is installed, and which engines can run."""

import importlib.metadata
from typing import Any

from dask.system import CPU_COUNT

from ..cluster.builds import versions
from ..kernels.engines import GPU_LIBRARIES, gpu_count, gpu_problem

_OPTIONAL = ("bokeh", "kiwipiepy", "cupy", "cudf", "cuml", "dask-cuda")
_ENGINES = {
    "word counts": ("Numba", "cuDF"),
    "k-means": ("Numba", "cuML"),
    "EM": ("NumPy", "CuPy"),
    "character n-grams": ("Numba", "CuPy"),
    "ReliefF": ("Numba", "CuPy"),
    "Winnow's tuner": ("Numba", "CuPy"),
    "colour quantisation": ("NumPy", "CuPy"),
    "Specht's PNN": ("Numba", "CuPy"),
    "RBF SVM and forest": ("Numba", "cuML"),
    "linear SVM": ("SciPy", "cuML"),
    "MLP": ("NumPy", "CuPy"),
    "n-grams and their SVM": ("Numba", "CuPy"),
    "titles by the paper's method": ("SciPy", "CuPy"),
    "titles by k-means": ("NumPy", "cuML"),
}


def run() -> dict[str, Any]:
    """Versions, devices, each stage's engines, and advice on what is missing."""
    problem = gpu_problem(*GPU_LIBRARIES)
    optional = {name: _version(name) for name in _OPTIONAL}
    advice = [f"The GPU engines cannot run, because {problem}. The CPU runs everything."] if problem else []
    if not optional["bokeh"]:
        advice.append("For Dask's dashboard on --workers runs, pip install bokeh.")
    return {
        "versions": versions() | optional,
        "cores": CPU_COUNT,
        "gpus": [] if problem else _gpu_names(),
        "engines": {stage: list(engines[: 1 if problem else 2]) for stage, engines in _ENGINES.items()},
        "advice": advice,
    }


def _version(name: str) -> str | None:
    for suffix in ("", "-cu13", "-cu12", "-cuda13x", "-cuda12x"):
        for distribution in importlib.metadata.distributions(name=name + suffix):
            return distribution.version
    return None


def _gpu_names() -> list[str]:
    import cupy

    return [cupy.cuda.runtime.getDeviceProperties(device)["name"].decode() for device in range(gpu_count())]
