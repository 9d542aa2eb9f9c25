"""A matrix that is gone through a shard at a time, so that it need not fit in memory."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Sharded:
    """A shard keeps its rows in the matrix's order. Reaching one of the `shards` may load it."""

    shards: Sequence[Any]
    homes: Any  # each row's shard

    def locate(self, rows: np.ndarray) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each shard with some of `rows`: its number, their places in it, and their places in `rows`."""
        if len(self.shards) == 1:
            return [(0, rows, np.arange(len(rows)))]
        homes = self.homes[rows]
        by_shard = np.split(np.argsort(homes, kind="stable"), np.bincount(homes).cumsum()[:-1])
        return [(number, self._places[rows[at]], at) for number, at in enumerate(by_shard) if len(at)]

    @functools.cached_property
    def _places(self) -> np.ndarray:
        places, sizes = np.empty(len(self.homes), np.int64), np.bincount(self.homes)
        places[np.argsort(self.homes, kind="stable")] = np.arange(len(places)) - np.repeat(
            sizes.cumsum() - sizes, sizes
        )
        return places

    def visit(self, rows: np.ndarray) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
        """`locate`, with each shard itself."""
        return ((self.shards[number], places, at) for number, places, at in self.locate(rows))

    def map(self, function: Callable[[Any, np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """What `function` gives for each of `rows`, from a shard and their places in it."""
        found, places = zip(*((function(shard, own), at) for shard, own, at in self.visit(rows)), strict=True)
        return np.concatenate(found)[np.argsort(np.concatenate(places), kind="stable")]

    def gather(self, rows: np.ndarray, stack: Callable[[Sequence[Any]], Any]) -> tuple[Any, np.ndarray]:
        """A matrix of just these rows, and the place of each in it."""
        order = np.argsort(rows)  # a file is best read forwards
        pieces, places = zip(*((shard.take(own), at) for shard, own, at in self.visit(rows[order])), strict=True)
        return stack(pieces), np.argsort(order[np.concatenate(places)])


def homes_of(order: np.ndarray, sizes: np.ndarray, most: int) -> np.ndarray:
    """Each row's shard, where `order` is cut into equal runs of up to about `most`. `sizes` are by row."""
    ends, homes = np.cumsum(sizes[order]), np.empty(len(order), np.uint16)
    n_shards = min(max(1, -(-int(ends[-1]) // most)), 1 << 16)
    runs = (ends - 1).clip(0) // (int(ends[-1]) // n_shards + 1)
    homes[order] = np.cumsum(np.diff(runs, prepend=runs[0]) > 0)
    return homes
