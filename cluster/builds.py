"""Which code is running, for workers and checkpoints to be matched against, and for a run to be repeated."""

import functools
import hashlib
import importlib.metadata
import platform
from pathlib import Path

from ..kernels.words import UNICODE_VERSION

_PARTS = ("corpus", "kernels", "cluster", "jobs")
_LIBRARIES = ("numpy", "numba", "pyarrow", "scipy", "scikit-learn", "dask", "distributed")


@functools.cache
def versions() -> dict[str, str]:
    """`source` tells apart two checkouts with one version number."""
    digest = hashlib.sha256()
    for part in _PARTS:
        for path in sorted(Path(__file__).parents[1].joinpath(part).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r", b""))
    own = {"sociolect": importlib.metadata.version("sociolect"), "source": digest.hexdigest()[:12]}
    python = {"Python": platform.python_version(), "Unicode": UNICODE_VERSION}
    return own | python | {name: importlib.metadata.version(name) for name in _LIBRARIES}
