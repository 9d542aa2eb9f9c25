"""A matrix of n-gram counts, whose rows are made of a block for each kind and length of n-gram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from ..shards import Sharded
from ..sparse import Rows, joined_spans

MOST_COUNT = (1 << 16) - 1


@dataclass(frozen=True)
class Blocks:
    spans: np.ndarray  # rows by blocks: where the entries start and stop
    columns: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, blocks: Sequence[Rows], targets: Sequence[np.ndarray]) -> Blocks:
        """Each block's column `c` becomes its `targets[c]`, or is dropped for -1."""
        size = sum(block.column_sizes(len(own))[own >= 0].sum() for block, own in zip(blocks, targets, strict=True))
        spans, filled = np.empty((len(blocks[0]), len(blocks), 2), np.int64), 0
        columns, counts = np.empty(size + 1, np.int32), np.empty(size + 1, np.uint16)
        for at, (block, own) in enumerate(zip(blocks, targets, strict=True)):
            filled = _move(
                block.indptr, block.columns, block.counts, own.astype(np.int32), filled, spans, at, columns, counts
            )
        return cls(spans, columns[:size], counts[:size])

    @classmethod
    def stacked(cls, parts: Sequence[Blocks]) -> Blocks:
        if len(parts) == 1:
            return parts[0]
        firsts = np.cumsum([0, *(len(part.columns) for part in parts)])
        spans = np.concatenate([part.spans + first for part, first in zip(parts, firsts, strict=False)])
        return cls(spans, *(np.concatenate([getattr(part, name) for part in parts]) for name in ("columns", "counts")))

    @property
    def nbytes(self) -> int:
        return self.spans.nbytes + self.columns.nbytes + self.counts.nbytes

    def take(self, rows: np.ndarray) -> Blocks:
        starts, stops = self.spans[rows].reshape(-1, 2).T
        ends = np.cumsum(stops - starts)
        spans = np.stack([ends - (stops - starts), ends], axis=1).reshape(len(rows), *self.spans.shape[1:])
        return Blocks(spans, *(joined_spans(own, starts, stops) for own in (self.columns, self.counts)))


def groups_with(matrix: Sharded, rows: np.ndarray, groups: np.ndarray, n_columns: int) -> np.ndarray:
    """How many of these rows' groups have each column. The rows go shard by shard, with a group's together."""
    found = np.zeros((n_columns, 2), np.int32)  # the count, and one more than the last group
    for shard, places, at in matrix.visit(rows):
        _add_groups(shard.spans, shard.columns, places, groups[at].astype(np.int32), found)
    return found[:, 0].copy()


@njit(nogil=True, cache=True)
def _move(
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    targets: np.ndarray,
    filled: int,
    spans: np.ndarray,
    block: int,
    out_columns: np.ndarray,
    out_counts: np.ndarray,
) -> int:
    for row in range(len(spans)):
        spans[row, block, 0] = filled
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            target = targets[np.uint32(columns[at])]
            out_columns[np.uint64(filled)], out_counts[np.uint64(filled)] = target, min(counts[at], MOST_COUNT)
            filled += target >= 0
        spans[row, block, 1] = filled
    return filled


@njit(nogil=True, cache=True)
def _add_groups(
    spans: np.ndarray, columns: np.ndarray, rows: np.ndarray, groups: np.ndarray, found: np.ndarray
) -> None:
    for place, row in enumerate(rows):
        for block in range(spans.shape[1]):
            for at in range(np.uint64(spans[row, block, 0]), np.uint64(spans[row, block, 1])):
                column = np.uint32(columns[at])
                found[column, 0] += found[column, 1] != groups[place] + 1
                found[column, 1] = groups[place] + 1
