"""Runs one Dask graph on threads or on a distributed cluster, and keeps the time of each stage."""

import contextlib
import logging
import queue
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import dask
import dask.threaded
from dask import delayed
from dask.delayed import Delayed
from dask.sizeof import sizeof
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from ..corpus import InputError
from ..corpus import pieces as sizing
from ..kernels.counting import WordCounts
from ..kernels.engines import GPU_LIBRARIES, Backend, insists_on_gpu
from ..kernels.sparse import Rows
from .checkpoints import Checkpoints, Stored
from .workers import WORKER_SECONDS, ClusterError, Workers

Progress = Callable[[str, int, int], None]  # a stage's name, its finished tasks, and all its tasks

log = logging.getLogger("sociolect")

_HELD_SHARE, _ALWAYS_HELD = 0.2, 1 << 30  # of the memory, and in bytes
_POLL_SECONDS = 5
_RERUN = "The same command resumes from what was finished."

for kind in (Rows, WordCounts):  # so that workers know what to spill
    sizeof.register(kind, lambda counts: counts.nbytes)


@dataclass
class Stage:
    name: str
    engines: set[str]
    seconds: float = 0.0
    resumed: int = 0  # results that an earlier attempt saved

    def summary(self) -> dict[str, Any]:
        about = {"name": self.name, "engine": ", ".join(sorted(self.engines)), "seconds": round(self.seconds, 3)}
        return about | ({"resumed": self.resumed} if self.resumed else {})


@dataclass
class Runner:
    """With no `workers`, tasks run on Dask's threads in this process."""

    backend: Backend
    progress: Progress
    workers: Workers | None = None
    pool: ThreadPoolExecutor | None = None
    checkpoints: Checkpoints | None = None
    on_disk: bool = False  # what is persisted lies only in its checkpoint
    stages: list[Stage] = field(default_factory=list)

    @property
    def client(self) -> Any:
        return self.workers and self.workers.client

    @property
    def n_threads(self) -> int:
        """How many tasks can run at once. A Dask-CUDA worker has one thread."""
        return CPU_COUNT if self.client is None else max(1, sum(self.client.nthreads().values()))

    def can_hold(self, n_bytes: int, in_one_place: bool = False) -> bool:
        """Whether data of this size, and what is made of it, may stay in memory."""
        if self.workers:
            return n_bytes <= (min if in_one_place else sum)(self.workers.memories) * _HELD_SHARE
        if n_bytes <= _ALWAYS_HELD:
            return True
        from distributed.system import MEMORY_LIMIT  # it knows a batch queue's limit, but is slow to import

        return n_bytes <= MEMORY_LIMIT * _HELD_SHARE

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
        return self.gather([task for task, _ in self._checkpointed(tasks, False)])

    def persist(self, tasks: Sequence[Delayed], wanted_together: int = 0) -> list[Delayed]:
        """The results, left where they were made for later tasks to use.

        `wanted_together` is their size in bytes if one task will need them all. Too much is left on disk for `in_turn`.
        """
        return self.split([delayed(tuple)([task, None]) for task in tasks], wanted_together)[0]

    def split(self, pairs: Sequence[Delayed], wanted_together: int = 0) -> tuple[list[Delayed], list[Any]]:
        """Of tasks that give two results, `persist` the first and `compute` the second."""
        tasks = self._checkpointed(pairs, self.on_disk or not self.can_hold(wanted_together, True))
        held = self.hold([*(task[1] for task, _ in tasks), *(task[0] for task, stored in tasks if stored is None)])
        firsts = iter(held[len(tasks) :])
        return [next(firsts) if own is None else own for _, own in tasks], self.gather(held[: len(tasks)])

    def hold(self, tasks: Sequence[Delayed]) -> list[Delayed]:
        """`persist` with no checkpoint, for what this process can make again."""
        if self.workers is None:
            return list(dask.persist(*tasks, **self._on_threads()))
        from distributed import futures_of

        with self._failures_named():
            held = self.client.persist(list(tasks), workers=self.workers.chosen)
            self._watch(self.workers, futures_of(held))
        return held

    def _checkpointed(self, tasks: Sequence[Delayed], on_disk: bool) -> list[tuple[Delayed, Stored | None]]:
        if self.checkpoints is None:
            return [(task, None) for task in tasks]
        attached = self.checkpoints.attach(tasks, on_disk)
        self.stages[-1].resumed += sum(is_saved for _, _, is_saved in attached)
        return [(task, Stored.at(path) if is_saved or on_disk else None) for task, path, is_saved in attached]

    def gather(self, tasks: Sequence[Delayed]) -> list[Any]:
        """`compute` with no checkpoint."""
        if self.workers is None:
            return list(dask.compute(*tasks, **self._on_threads()))
        with self._failures_named():
            futures = self.client.compute(list(tasks), workers=self.workers.chosen)
            self._watch(self.workers, futures)
            return self.client.gather(futures)

    def _on_threads(self) -> dict[str, Any]:
        def after_task(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
            done, left = len(state["finished"]), sum(len(state[kind]) for kind in ("ready", "waiting", "running"))
            self.progress(self.stages[-1].name, done, done + left)

        return {"scheduler": dask.threaded.get, "pool": self.pool, "callbacks": [(None, None, None, after_task, None)]}

    def _watch(self, workers: Workers, futures: list[Any]) -> None:
        finished, done, last_seen = queue.SimpleQueue[Any](), 0, time.monotonic()
        for future in futures:
            future.add_done_callback(finished.put)
        chosen = workers.chosen
        while done < len(futures):
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if workers.any_at_work(chosen):
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > WORKER_SECONDS:
                    raise ClusterError(
                        f"For {WORKER_SECONDS} s no task has run: the workers are gone, or paused for want of memory. "
                        + _RERUN
                    ) from None
                continue
            if future.status not in ("finished", "lost", "pending"):  # Dask makes a lost result again
                future.result()  # raises the task's own error
            self.progress(self.stages[-1].name, done := done + 1, len(futures))
        try:
            workers.admit()
        except ClusterError:  # the newcomer may have done some of the work
            if self.checkpoints:
                shutil.rmtree(self.checkpoints.folder, ignore_errors=True)
            raise

    @contextlib.contextmanager
    def _failures_named(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker:
            raise ClusterError(
                f"A task of the stage {self.stages[-1].name!r} killed its worker several times, most likely for want "
                f"of memory. Give each worker more, or fewer threads. {_RERUN}"
            ) from None
        except CancelledError, CommClosedError, ClosedClientError:
            raise ClusterError(f"The connection to the scheduler was lost. {_RERUN}") from None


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
    is_threads = workers is None and scheduler is None
    # Dask supplies the parallelism, and the last digits of a BLAS sum depend on its threads.
    with threadpool_limits(1), _on_threads(runner) if is_threads else _on_cluster(runner, workers, scheduler):
        yield runner


@contextlib.contextmanager
def _on_threads(runner: Runner) -> Iterator[None]:
    insists_on_gpu(runner.backend, *GPU_LIBRARIES)  # fail before reading anything
    runner.pool, patient = ThreadPoolExecutor(CPU_COUNT), True
    try:
        yield
    except KeyboardInterrupt:
        patient = False
        raise
    finally:  # waiting keeps a failed job's tasks from writing while it cleans up
        runner.pool.shutdown(wait=patient, cancel_futures=True)


@contextlib.contextmanager
def _on_cluster(runner: Runner, n_workers: int | None, scheduler: Any) -> Iterator[None]:
    from .connect import connect

    with connect(scheduler, n_workers, runner.backend) as client:
        runner.workers = workers = Workers(client, runner.backend)
        workers.check_scheduler()
        workers.admit()
        workers.check_gpus()
        with sizing.limited_to(sizing.fitting(workers.memory_per_task)):
            yield
