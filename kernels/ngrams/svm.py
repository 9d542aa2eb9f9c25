"""A linear SVM on sublinear tf-idf, by dual coordinate descent (Hsieh and colleagues, 2008), as in LIBLINEAR.

The tf-idf is never stored. Each fit works out its own idf from its training rows, so one matrix of counts serves every
fold. `sweep` is one class's pass: Numba compiles it for a CPU thread, and CuPy for a warp.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ..dense import Arrays
from ..engines import array_module, exclusive, to_host
from ..sparse import Rows

MOST_COUNT = (1 << 16) - 1
_TF = np.r_[0, 1 + np.log(np.arange(1, MOST_COUNT + 1))].astype(np.float32)
_TOLERANCE, _MOST_SWEEPS = 0.25, 200  # the worst row's slope, at which margins are within about 0.01


@dataclass(frozen=True)
class Blocks:
    """Counts whose rows are made of blocks, each of which is normalised alone."""

    spans: np.ndarray  # rows by blocks: where the entries start and stop
    columns: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, blocks: Sequence[Rows]) -> "Blocks":
        """Their columns must already differ."""
        firsts = np.cumsum([0, *(len(block.columns) for block in blocks)])
        spans = [
            np.c_[block.indptr[:-1], block.indptr[1:]] + first for block, first in zip(blocks, firsts, strict=False)
        ]
        counts = [np.minimum(block.counts, MOST_COUNT).astype(np.uint16) for block in blocks]
        return cls(np.stack(spans, axis=1), np.concatenate([block.columns for block in blocks]), np.concatenate(counts))

    @classmethod
    def stacked(cls, parts: Sequence["Blocks"]) -> "Blocks":
        firsts = np.cumsum([0, *(len(part.columns) for part in parts)])
        spans = np.concatenate([part.spans + first for part, first in zip(parts, firsts, strict=False)])
        return cls(spans, *(np.concatenate([getattr(part, name) for part in parts]) for name in ("columns", "counts")))

    @property
    def nbytes(self) -> int:
        return self.spans.nbytes + self.columns.nbytes + self.counts.nbytes

    def rows_with(self, rows: np.ndarray, n_columns: int) -> np.ndarray:
        """How many of these rows have each column."""
        return _rows_with(self.spans, self.columns, rows, n_columns)

    def scales(self, rows: np.ndarray, idf: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """What gives each of their blocks its length. An empty one gets 0."""
        squares = _sums(self.spans, self.columns, self.counts, rows, _TF**2, (idf**2)[:, None])[..., 0]
        return lengths / np.sqrt(np.where(squares > 0, squares, np.inf))


@dataclass(frozen=True)
class SparseSVM(Arrays):
    """Each class is set against the rest. Of two, only the second has weights."""

    idf: np.ndarray  # 0 for a column that training had too seldom
    lengths: np.ndarray  # of the blocks
    weights: np.ndarray  # columns by classes
    biases: np.ndarray

    @classmethod
    def fit(
        cls,
        matrix: Blocks,
        rows: np.ndarray,
        labels: np.ndarray,
        shape: tuple[int, int],
        lengths: np.ndarray,
        min_rows: int,
        c: float,
        seed: int,
        gpu: bool = False,
    ) -> "SparseSVM":
        """On these rows and their labels, with a squared hinge loss. `shape` is the numbers of columns and classes."""
        n_rows, (n_columns, n_classes) = matrix.rows_with(rows, shape[0]), shape
        idf = np.where(n_rows >= min_rows, 1 + np.log((1 + len(rows)) / (1 + n_rows)), 0).astype(np.float32)
        scales, sides = matrix.scales(rows, idf, lengths), np.arange(n_classes == 2, n_classes)
        norms = ((scales > 0) * lengths**2).sum(1) + 1  # with the bias, which is a feature of value 1
        signs = np.where(labels == sides[:, None], 1.0, -1.0)
        xp, launch, rng = array_module(gpu), _on_a_thread, np.random.default_rng(seed)
        if gpu:
            from ..gpu_kernels import sweep_all as launch
        with exclusive(xp):
            fixed = list(
                map(xp.asarray, (matrix.spans[rows], matrix.columns, matrix.counts, _TF, scales, norms, signs))
            )
            table, duals = xp.zeros((len(sides), n_columns, 2), np.float32), xp.zeros((len(sides), len(rows)))
            table[..., 1], state = xp.asarray(idf**2), xp.asarray(np.tile([0, np.inf], (len(sides), 1)))
            for _ in range(_MOST_SWEEPS):
                launch(*fixed, xp.asarray(rng.permutation(len(rows))), np.float64(0.5 / c), table, duals, state)
                state[:, 1] *= state[:, 1] > _TOLERANCE  # a class that has settled is passed over
                if not state[:, 1].any():
                    break
            weights, biases = to_host(table[..., 0]).T / np.where(idf > 0, idf, 1)[:, None], to_host(state[:, 0]).copy()
        return cls(idf, lengths, np.ascontiguousarray(weights, np.float32), biases)

    def margins(self, matrix: Blocks, rows: np.ndarray) -> np.ndarray:
        """A column for each class."""
        sums = _sums(matrix.spans, matrix.columns, matrix.counts, rows, _TF, self.weights * self.idf[:, None])
        margins = (sums * matrix.scales(rows, self.idf, self.lengths)[..., None]).sum(1) + self.biases
        return np.c_[-margins, margins] if len(self.biases) == 1 else margins


def lanes_sum(value: Any) -> Any:
    """A thread is one lane. A warp replaces this function and the next."""
    return value


def lanes_wait() -> None:
    pass


def sweep(
    side: Any,
    lane: Any,
    width: int,
    spans: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    tf: np.ndarray,
    scales: np.ndarray,
    norms: np.ndarray,
    signs: np.ndarray,
    order: np.ndarray,
    damping: float,
    table: np.ndarray,
    duals: np.ndarray,
    state: np.ndarray,
) -> None:
    """`table` has each column's weight times its idf, and its idf squared. `state` has the bias and the worst slope."""
    bias = state[side, 0]
    worst = 0.0
    for turn in range(len(order) if state[side, 1] > 0 else 0):
        row = order[turn]
        dual = duals[side, row]
        score = 0.0
        for block in range(spans.shape[1]):
            part = np.float32(0)
            for at in range(spans[row, block, 0] + lane, spans[row, block, 1], width):
                part += tf[counts[np.uint64(at)]] * table[side, np.uint32(columns[np.uint64(at)]), 0]
            score += part * scales[row, block]
        slope = signs[side, row] * (lanes_sum(score) + bias) - 1 + damping * dual
        if dual > 0 or slope < 0:
            worst = max(worst, max(slope, -slope))
            step = max(-dual, -slope / (norms[row] + damping))
            bias += step * signs[side, row]
            duals[side, row] = dual + step
            for block in range(spans.shape[1]):
                pull = np.float32(step * signs[side, row] * scales[row, block])
                for at in range(spans[row, block, 0] + lane, spans[row, block, 1], width):
                    column = np.uint32(columns[np.uint64(at)])
                    table[side, column, 0] += pull * tf[counts[np.uint64(at)]] * table[side, column, 1]
        lanes_wait()
    state[side, 0] = bias
    state[side, 1] = worst


for _function in (lanes_sum, lanes_wait, sweep):
    register_jitable(_nrt=False, forceinline=True)(_function)


@njit(nogil=True, cache=True)
def _on_a_thread(
    spans: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    tf: np.ndarray,
    scales: np.ndarray,
    norms: np.ndarray,
    signs: np.ndarray,
    order: np.ndarray,
    damping: float,
    table: np.ndarray,
    duals: np.ndarray,
    state: np.ndarray,
) -> None:
    for side in range(len(state)):
        sweep(side, 0, 1, spans, columns, counts, tf, scales, norms, signs, order, damping, table, duals, state)


@njit(nogil=True, cache=True)
def _rows_with(spans: np.ndarray, columns: np.ndarray, rows: np.ndarray, n_columns: int) -> np.ndarray:
    out = np.zeros(n_columns, np.int32)
    for row in rows:
        for block in range(spans.shape[1]):
            for at in range(np.uint64(spans[row, block, 0]), np.uint64(spans[row, block, 1])):
                out[np.uint32(columns[at])] += 1
    return out


@njit(nogil=True, cache=True)
def _sums(
    spans: np.ndarray, columns: np.ndarray, counts: np.ndarray, rows: np.ndarray, tf: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Rows by blocks by the columns of `values`."""
    out = np.zeros((len(rows), spans.shape[1], values.shape[1]))
    for place, row in enumerate(rows):
        for block in range(spans.shape[1]):
            for own in range(values.shape[1]):
                total = 0.0
                for at in range(np.uint64(spans[row, block, 0]), np.uint64(spans[row, block, 1])):
                    total += tf[counts[at]] * values[np.uint32(columns[at]), own]
                out[place, block, own] = total
    return out
