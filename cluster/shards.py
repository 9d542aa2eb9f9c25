"""Dealing the partitions of a matrix into shards, for learners whose order of rows runs across partitions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dask import delayed
from dask.delayed import Delayed

from ..kernels.shards import Sharded
from .checkpoints import in_turn


def deal(
    parts: Sequence[Delayed], lengths: Sequence[int], homes: np.ndarray, stack: Callable[..., Any]
) -> list[Delayed]:
    """The task that makes each shard. A part has `take`, and `stack` joins several."""
    if (n_shards := int(homes.max()) + 1) == 1:
        return [delayed(stack)(list(parts))]
    by_part = zip(parts, np.split(homes, np.cumsum(lengths)[:-1]), strict=True)
    pieces = [delayed(_cut)(part, own, n_shards) for part, own in by_part]
    return [delayed(stack)([own[shard] for own in pieces]) for shard in range(n_shards)]


def sharded(shards: Sequence[Delayed], homes: np.ndarray) -> Sharded:
    """An argument for tasks, from shards that were persisted."""
    return Sharded(in_turn(shards), delayed(homes))


def _cut(part: Any, homes: np.ndarray, n_shards: int) -> list[Any]:
    return [part.take(np.flatnonzero(homes == shard)) for shard in range(n_shards)]
