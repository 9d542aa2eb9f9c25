"""Shapes of task graph that several jobs use."""

from collections.abc import Callable, Sequence
from typing import Any

from dask import delayed
from dask.delayed import Delayed

_FAN_IN = 8


def tree(combine: Callable[[list[Any]], Any], parts: Sequence[Delayed]) -> Delayed:
    """Reduce `parts` in order, a few at a time, so that no task holds them all."""
    level = list(parts)
    while len(level) > 1:
        level = [delayed(combine)(level[first : first + _FAN_IN]) for first in range(0, len(level), _FAN_IN)]
    return level[0]
