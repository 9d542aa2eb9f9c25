"""Runs one Dask graph on threads or on a distributed cluster, and keeps the time of each stage."""

import contextlib
import importlib.util
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import dask
import dask.threaded
from dask.delayed import Delayed
from dask.sizeof import sizeof
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from ..corpus import InputError
from ..kernels.counting import WordCounts
from ..kernels.engines import Backend, use_gpu
from ..kernels.sparse import Rows

Progress = Callable[[str, int, int], None]  # a stage's name, its finished tasks, and all its tasks

log = logging.getLogger("sociolect")

for kind in (Rows, WordCounts):  # so that workers know what to spill
    sizeof.register(kind, lambda counts: counts.nbytes)


@dataclass
class Stage:
    name: str
    engines: set[str]
    seconds: float = 0.0

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "engine": ", ".join(sorted(self.engines)),
            "seconds": round(self.seconds, 3),
        }


@dataclass
class Runner:
    """With no `client`, tasks run on Dask's threads in this process."""

    backend: Backend
    progress: Progress
    client: Any = None
    pool: ThreadPoolExecutor | None = None
    stages: list[Stage] = field(default_factory=list)

    @property
    def n_threads(self) -> int:
        """How many tasks can run at once. A Dask-CUDA worker has one thread."""
        return CPU_COUNT if self.client is None else max(1, sum(self.client.nthreads().values()))

    @contextlib.contextmanager
    def stage(self, name: str, *engines: str) -> Iterator[Stage]:
        """Time the work inside. Add engines that only the workers know to the stage that is yielded."""
        stage, started = Stage(name, set(engines)), time.perf_counter()
        self.stages.append(stage)
        self.progress(name, 0, 1)
        yield stage
        stage.seconds = time.perf_counter() - started
        self.progress(name, 1, 1)

    def compute(self, tasks: Sequence[Delayed]) -> list[Any]:
        """The results, brought to this process."""
        if self.client is None:
            return list(dask.compute(*tasks, **self._on_threads()))
        futures = self.client.compute(list(tasks))
        self._watch(futures)
        return self.client.gather(futures)

    def persist(self, tasks: Sequence[Delayed]) -> list[Delayed]:
        """The results, left where they were made for later tasks to use."""
        if self.client is None:
            return list(dask.persist(*tasks, **self._on_threads()))
        from distributed import futures_of

        kept = self.client.persist(list(tasks))
        self._watch(futures_of(kept))
        return kept

    def _on_threads(self) -> dict[str, Any]:
        def after_task(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
            done, left = (
                len(state["finished"]),
                sum(len(state[kind]) for kind in ("ready", "waiting", "running")),
            )
            self.progress(self.stages[-1].name, done, done + left)

        return {
            "scheduler": dask.threaded.get,
            "pool": self.pool,
            "callbacks": [(None, None, None, after_task, None)],
        }

    def _watch(self, futures: list[Any]) -> None:
        from distributed import as_completed

        for done, future in enumerate(as_completed(futures, loop=self.client.loop), 1):
            if future.status != "finished":
                future.result()  # raises the task's own error
            self.progress(self.stages[-1].name, done, len(futures))


@contextlib.contextmanager
def open_runner(
    backend: Backend = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Iterator[Runner]:
    """Threads by default, `workers` new local processes, or the cluster of `scheduler`."""
    if workers is not None and (workers < 1 or scheduler is not None):
        raise InputError("Give either --workers, with 1 or more, or --scheduler.")
    runner = Runner(backend, progress or (lambda *_: None))
    if workers is None and scheduler is None:
        use_gpu(backend, large=False)  # fail before reading anything
        runner.pool, patient = ThreadPoolExecutor(CPU_COUNT), True
        try:
            with threadpool_limits(1):
                yield runner
        except KeyboardInterrupt:
            patient = False
            raise
        finally:  # waiting keeps a failed job's tasks from writing while it cleans up
            runner.pool.shutdown(wait=patient, cancel_futures=True)
        return
    from .connect import connect

    with connect(scheduler, workers, backend) as runner.client:
        if importlib.util.find_spec("bokeh"):
            log.info("Dask dashboard: %s", runner.client.dashboard_link)
        yield runner
