"""Whether a stage runs on the GPU. Ask where the stage runs: a worker's answer may not be its client's."""

import contextlib
import functools
import importlib
import importlib.util
import threading
from types import ModuleType
from typing import Any, Literal

import numpy as np

from . import gpu_paths

Backend = Literal["auto", "cpu", "gpu"]

GPU_INSTALL = 'On Python 3.14, in the sociolect folder, run pip install ".[cu13]" (".[cu12]" for CUDA 12)'
GPU_LIBRARIES = ("cupy", "cudf", "cuml")
_one_gpu_task = threading.RLock()


class EngineError(RuntimeError):
    """The engine that was asked for cannot run here."""


@functools.cache
def gpu_problem(*libraries: str) -> str | None:
    """Why the GPU engines cannot run in this process, if they cannot. cuDF and cuML load slowly, so only if named."""
    if missing := [name for name in GPU_LIBRARIES if importlib.util.find_spec(name) is None]:
        return f"these are not installed: {', '.join(missing)}. {GPU_INSTALL}"
    try:
        with _one_gpu_task:
            gpu_count()  # the libraries import happily on a machine with no device
            for name in set(libraries) - {"cupy"}:
                _load_rapids(name)
    except (ImportError, OSError, RuntimeError) as error:
        return f"CUDA does not start ({error}). Check the NVIDIA driver, and that the extra matches its version"
    return None


def _load_rapids(name: str) -> None:
    """It routes CuPy's allocations to RMM, whose default makes a driver call for each one."""
    importlib.import_module(name)
    import rmm

    if type(rmm.mr.get_current_device_resource()) is rmm.mr.CudaMemoryResource:
        rmm.mr.set_current_device_resource(rmm.mr.CudaAsyncMemoryResource())


def gpu_count() -> int:
    """The visible devices. CUDA raises an error where there are none."""
    import cupy

    return cupy.cuda.runtime.getDeviceCount()


def gpu_memory() -> int:
    """The current device's, in bytes."""
    import cupy

    return cupy.cuda.runtime.memGetInfo()[1]


def insists_on_gpu(backend: Backend, *libraries: str) -> bool:
    """Whether `backend` is `gpu`, which must then be able to run."""
    if backend not in ("auto", "cpu", "gpu"):
        raise EngineError(f"The backend is auto, cpu or gpu, not {backend!r}.")
    if backend == "gpu" and (problem := gpu_problem(*libraries)):
        raise EngineError(f"The GPU backend cannot run, because {problem}, or use --backend cpu.")
    return backend == "gpu"


def use_gpu(backend: Backend, path: str, work: float) -> bool:
    """Resolve `backend` for so much work on one of the `GPU_PATHS`."""
    library = gpu_paths.GPU_PATHS[path].library
    if backend == "auto":
        return gpu_paths.repays(path, work) and gpu_problem(library) is None
    return insists_on_gpu(backend, library)


def array_module(gpu: bool) -> ModuleType:
    """NumPy or CuPy."""
    return importlib.import_module("cupy") if gpu else np


def exclusive(xp: ModuleType) -> contextlib.AbstractContextManager[object]:
    """Hold this around work on `xp`. Threads take turns on a GPU, while their work on the host overlaps."""
    return contextlib.nullcontext() if xp is np else _one_gpu_task


def to_host(array: np.ndarray) -> np.ndarray:
    """A NumPy array, whichever module made `array`."""
    return array.get() if hasattr(array, "get") else array


def from_cuml(module: str, name: str, **settings: Any) -> Any:
    """Its estimator of that name, which answers in NumPy."""
    return getattr(importlib.import_module(f"cuml.{module}"), name)(output_type="numpy", **settings)
