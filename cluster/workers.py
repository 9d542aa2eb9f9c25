"""What a cluster's workers must have in common with their client, and what they offer."""

import ctypes
import functools
import math
import os
import platform
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from ..corpus import InputError
from ..corpus.errors import some
from ..kernels.engines import GPU_LIBRARIES, Backend, EngineError, gpu_memory, gpu_problem
from .builds import versions

WORKER_SECONDS = 600  # a batch queue may start the workers well after their scheduler
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_CROWDED_SHARE, _RELEASE_MILLISECONDS = 0.6, 500  # Dask pauses at 0.8 of the memory limit
_MATCHED = ("sociolect", "source", "Unicode")  # each can change a count


class ClusterError(InputError):
    """The cluster failed, and not the job, so what was finished is kept."""


@dataclass(frozen=True)
class _Offer:
    versions: dict[str, str]
    memory: int  # 0 if it has no limit
    memory_per_task: int
    gpu_problem: str | None


@dataclass
class Workers:
    """Those that have been checked. More may join, or be restarted, at any time."""

    client: Any
    backend: Backend
    offers: dict[str, _Offer] = field(default_factory=dict)

    def admit(self) -> None:
        """Check any that are new."""
        present = self.client.nthreads()
        if new := [address for address in present if address not in self.offers]:
            for address, offer in self._ask(_offer, self.backend, workers=new).items():
                _check_code(f"The worker at {address}", getattr(offer, "versions", offer))
                self.offers[address] = offer
        self.offers = {address: offer for address, offer in self.offers.items() if address in present}

    def check_scheduler(self) -> None:
        try:
            theirs = self.client.run_on_scheduler(versions)
        except (ImportError, AttributeError) as error:
            theirs = error
        _check_code("The scheduler", theirs)

    def check_gpus(self) -> None:
        if self.chosen == []:
            problem = next(iter(self.offers.values())).gpu_problem
            raise EngineError(f"The GPU backend cannot run on any worker, because {problem}, or use --backend cpu.")

    @property
    def chosen(self) -> list[str] | None:
        """Those that `--backend gpu` is confined to, in a cluster that has others too."""
        able = [address for address, offer in self.offers.items() if self.backend != "gpu" or not offer.gpu_problem]
        return None if len(able) == len(self.offers) else able

    @property
    def memories(self) -> list[float]:
        """Each one's limit."""
        return [self.offers[address].memory or math.inf for address in self.chosen or self.offers] or [math.inf]

    @property
    def memory_per_task(self) -> int:
        """The least of any worker or GPU, or 0."""
        return min(filter(None, (self.offers[own].memory_per_task for own in self.chosen or self.offers)), default=0)

    def any_at_work(self, among: list[str] | None) -> bool:
        """Dask pauses a worker that is short of memory. It may stay so, with tasks that the others wait for."""
        present = self.client.scheduler_info(n_workers=-1)["workers"]
        workers = [own for address, own in present.items() if not among or address in among]
        is_busy = any(own["metrics"].get("task_counts", {}).get("executing") for own in workers)
        return is_busy or {own["status"] for own in workers} == {"running"}

    def check_sight(self, paths: Sequence[Path]) -> None:
        sizes = _sizes(paths)
        for address, theirs in self._ask(_sizes, paths, workers=self.chosen).items():
            if unseen := [path for path, own, other in zip(paths, sizes, theirs, strict=True) if own != other]:
                raise ClusterError(
                    f"The worker at {address} cannot read {unseen[0]}, or has another file there. Put the input on a "
                    "disk that every worker mounts at the same path, or give a URL such as s3://."
                )

    def can_write(self, folder: Path) -> bool:
        """Whether all of them see this very folder, and may write in it."""
        with tempfile.NamedTemporaryFile(dir=folder) as token:
            return all(self._ask(_can_write, Path(token.name), workers=self.chosen).values())

    def _ask(self, question: Any, *arguments: Any, workers: list[str] | None) -> dict[str, Any]:
        """A worker that has just been lost gives no answer."""
        answers = self.client.run(question, *arguments, workers=workers, on_error="return")
        return {address: answer for address, answer in answers.items() if not isinstance(answer, OSError)}


def _check_code(who: str, theirs: dict[str, str] | Exception) -> None:
    remedy = "Install the same sociolect and Python everywhere, and restart it."
    if isinstance(theirs, Exception):
        raise ClusterError(f"{who} has no sociolect, or another version of it ({theirs!r}). {remedy}")
    if differing := [name for name in _MATCHED if theirs.get(name) != versions()[name]]:
        other, own = (some([f"{name} {known.get(name)}" for name in differing]) for known in (theirs, versions()))
        raise ClusterError(f"{who} has {other}, but this process has {own}. {remedy}")


def _offer(backend: Backend, dask_worker: Any = None) -> _Offer:
    _keep_freed_memory()
    threadpool_limits(1)  # as a nanny does
    memory, problem = dask_worker.memory_manager.memory_limit or 0, "it was not asked for"
    if memory and __name__ not in dask_worker.periodic_callbacks:
        from tornado.ioloop import PeriodicCallback

        release = functools.partial(_release_freed_memory, dask_worker.monitor, memory * _CROWDED_SHARE)
        dask_worker.periodic_callbacks[__name__] = PeriodicCallback(release, _RELEASE_MILLISECONDS)
        dask_worker.periodic_callbacks[__name__].start()
    limits = [memory // dask_worker.state.nthreads]
    needed = GPU_LIBRARIES if backend == "gpu" else ()
    if backend != "cpu" and not (problem := gpu_problem(*needed) or ""):
        limits.append(gpu_memory())
    return _Offer(versions(), memory, min(filter(None, limits), default=0), problem or None)


def _keep_freed_memory() -> None:
    """Back to the limits that glibc reaches by itself. Under a nanny's, every large array faults in new pages."""
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        for option, size in ((_M_TRIM_THRESHOLD, 64 << 20), (_M_MMAP_THRESHOLD, 32 << 20)):
            ctypes.CDLL(None).mallopt(option, size)


def _release_freed_memory(monitor: Any, most: float) -> None:
    """Dask counts what the allocators keep for later, and would pause the worker for good."""
    if monitor.get_process_memory() > most:
        pa.default_memory_pool().release_unused()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)


def _sizes(paths: Sequence[Path]) -> list[int | None]:
    return [(0 if path.is_dir() else path.stat().st_size) if os.access(path, os.R_OK) else None for path in paths]


def _can_write(token: Path) -> bool:
    return os.access(token, os.F_OK) and os.access(token.parent, os.W_OK)
