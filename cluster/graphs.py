"""Shapes of task graph that several jobs use."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dask import delayed
from dask.delayed import Delayed

from ..kernels.shards import Sharded
from .checkpoints import in_turn

_FAN_IN = 8


def tree(combine: Callable[[list[Any]], Any], parts: Sequence[Delayed]) -> Delayed:
    """Reduce `parts` in order, a few at a time, so that no task holds them all."""
    level = list(parts)
    while len(level) > 1:
        level = [delayed(combine)(level[first : first + _FAN_IN]) for first in range(0, len(level), _FAN_IN)]
    return level[0]


def sharded(parts: Sequence[Delayed], lengths: Sequence[int]) -> Sharded:
    """An argument for tasks that need a whole matrix, from its persisted runs of rows."""
    return Sharded(in_turn(parts), delayed(np.repeat)(np.arange(len(parts), dtype=np.int32), np.array(lengths)))
