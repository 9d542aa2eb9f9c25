"""Sparing a command the imports that its libraries make only to see what is installed."""

import importlib.abc
import importlib.util
import sys
from typing import Any

_PROBED = ("pandas", "scipy.linalg")  # by PyArrow and by Numba: a fifth of a small run


class _Hider(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name in _PROBED:
            raise ModuleNotFoundError(name)


def load_lightly() -> None:
    """A command passes no pandas object, and no kernel calls BLAS. Both can still be imported afterwards."""
    if importlib.util.find_spec("cudf"):  # which does use pandas with PyArrow
        return
    sys.meta_path.insert(0, hider := _Hider())
    try:
        import pyarrow
        from numba.core.registry import cpu_target

        pyarrow.array([])
        cpu_target.target_context.refresh()
    finally:
        sys.meta_path.remove(hider)
