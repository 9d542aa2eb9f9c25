"""The `sociolect` command. Jobs are imported only when they run, so that `--help` answers at once."""

import gc
import io
import os
import signal
import sys

from ...corpus import InputError
from .commands import app

_INTERRUPTED = 130


def main() -> None:
    # Dask supplies the parallelism, and idle BLAS threads spin on the cores that it needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # loading Numba makes a million objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a class's name may not fit the terminal's encoding
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a batch queue's kill must leave no temporary files
    try:
        app(prog_name="sociolect")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            os._exit(_INTERRUPTED)  # all is cleaned up, and a normal exit would wait for running tasks
        raise
    except Exception as error:
        from ...kernels.engines import EngineError

        if not isinstance(error, InputError | EngineError | OSError):
            raise
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # spares the collector a last walk over everything
