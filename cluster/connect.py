"""Starting or joining a dask.distributed cluster."""

import contextlib
import importlib.util
import logging
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask
import distributed
from dask.system import CPU_COUNT
from distributed.utils import silence_logging_cmgr

from ..corpus import InputError
from ..kernels.engines import Backend, gpu_count, insists_on_gpu
from .runner import log
from .workers import WORKER_SECONDS, ClusterError

# `host` alone would leave both dashboards listening on every interface.
_LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}
_CONNECT_SECONDS = 5


@contextlib.contextmanager
def connect(scheduler: Any, workers: int | None, backend: Backend) -> Iterator[distributed.Client]:
    """A client for an address, a scheduler file or a new local cluster. A caller's own client stays open."""
    with contextlib.ExitStack() as stack:
        # The arrays of labels and list shares that tasks carry are large only beside Dask's 10 MB.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}))
        if isinstance(scheduler, distributed.Client):
            client = scheduler
        elif workers:
            with _children_ignore_interrupts():
                local = stack.enter_context(_local_cluster(workers, backend))
            client = stack.enter_context(distributed.Client(local, set_as_default=False))
        else:
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # a lost connection gets one plain error
            client = stack.enter_context(_join(str(scheduler)))
        if client is not scheduler and (not workers or importlib.util.find_spec("bokeh")):
            log.info("Dask dashboard: %s", client.dashboard_link)
        if not client.nthreads():
            log.info("Waiting for a worker to join.")
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise ClusterError(f"No worker joined the scheduler in {WORKER_SECONDS} s. Start `dask worker`.") from None
        yield client


@contextlib.contextmanager
def _children_ignore_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process of a terminal. Those started in here leave it to their parent."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _local_cluster(workers: int, backend: Backend) -> Any:
    if insists_on_gpu(backend):
        from dask_cuda import LocalCUDACluster

        if workers > gpu_count():
            raise InputError(f"--workers {workers} needs one GPU for each worker, and there are {gpu_count()}.")
        return LocalCUDACluster(n_workers=workers, rmm_async=True, silence_logs=logging.CRITICAL, **_LOOPBACK)
    threads = max(1, CPU_COUNT // workers)
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=threads, silence_logs=logging.CRITICAL, **_LOOPBACK
    )


class _ClosedOnFailure(distributed.Client):
    """Dask leaves that to the garbage collector, which can deadlock as the next client starts its thread."""

    def start(self, **settings: Any) -> None:
        try:
            super().start(**settings)
        except BaseException:
            self.close()
            raise


def _join(scheduler: str) -> distributed.Client:
    is_file = Path(scheduler).is_file()
    if not is_file and ":" not in scheduler:
        raise InputError(f"--scheduler takes an address such as tcp://HOST:8786 or a file; {scheduler} is neither.")
    place = {"scheduler_file" if is_file else "address": scheduler}
    try:
        return _ClosedOnFailure(**place, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (TypeError, RuntimeError) as error:
        raise ClusterError(
            f"The scheduler at {scheduler} cannot be used: {error}. Check that address or file, and that Dask's "
            "distributed.comm.tls and require-encryption are set here as they are there."
        ) from None
    except (OSError, ValueError, AssertionError) as error:
        raise ClusterError(
            f"The scheduler at {scheduler} cannot be reached: {str(error) or 'the file names no address'}"
        ) from None
