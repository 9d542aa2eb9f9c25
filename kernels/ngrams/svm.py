"""Linear SVMs on sublinear tf-idf, by dual coordinate descent (Hsieh and colleagues, 2008), as in LIBLINEAR.

The tf-idf is never stored. Each model works out its own idf from its training rows, so one matrix of counts serves
every fold. The time goes to fetching weights, so eight models share each pass, with a column's in one cache line.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, overload, register_jitable

from ..dense import Arrays
from ..engines import array_module, exclusive, to_host
from ..shards import Sharded
from .blocks import MOST_COUNT, Blocks

PACK = 8
_TF = np.r_[0, 1 + np.log(np.arange(1, MOST_COUNT + 1))].astype(np.float32)
_TOLERANCE, _MOST_SWEEPS = 0.25, 200  # of the worst row's slope
_EARLY_SWEEPS = 16  # before which less is tolerated: an easy problem costs little to solve closely
_BIAS_STEPS = 3
_WINDOW_ENTRIES = 1 << 25
_AHEAD = 48  # entries, at which a line is prefetched
_OVERSHOOT = 1.3  # of each step, which reaches the same optimum in fewer sweeps
_WEIGHT, _GAIN, _LINE = 0, PACK, 2 * PACK  # in a column's line: weights times their idf, then the idf squared


@dataclass(frozen=True)
class Settings:
    n_columns: int
    lengths: np.ndarray  # of the blocks, each of which is normalised alone
    min_rows: int
    c: float
    seed: int


@dataclass(frozen=True)
class Pack:
    """Up to `PACK` models of two sides each."""

    table: np.ndarray  # a line for each column
    biases: np.ndarray
    lengths: np.ndarray

    @classmethod
    def fit(cls, matrix: Sharded, rows: np.ndarray, sides: np.ndarray, settings: Settings, gpu: bool = False) -> Pack:
        """With a squared hinge loss. `sides` is `rows` by models: 1, -1, or 0 for a row that the model must not meet.

        No model depends on which others share its pack, or on how the matrix is sharded.
        """
        signs, table = np.zeros((len(rows), PACK), np.float32), _new_table(settings.n_columns)
        signs[:, : sides.shape[1]], spans = sides, np.empty((len(rows), len(settings.lengths), 2), np.int64)
        for shard, places, at in matrix.visit(rows):
            spans[at] = shard.spans[places]
            _count_uses(spans[at], shard.columns, np.abs(signs[at]), table.ravel())
        _weigh(np.count_nonzero(signs, axis=0), settings.min_rows, table.ravel())
        scales = matrix.map(lambda shard, places: _scales(shard, shard.spans[places], table, settings.lengths), rows)
        norms = np.einsum("rbm,b->rm", scales > 0, settings.lengths**2) + 1  # the bias is a feature of value 1
        xp, rng, launch = array_module(gpu), np.random.default_rng(settings.seed), _on_a_thread
        if gpu:
            from ..gpu_kernels import sweep_in_a_block as launch
        with exclusive(xp):
            windows, is_met = _windows(xp, matrix, rows, spans), np.count_nonzero(signs, axis=1) > 0
            fixed, damping = list(map(xp.asarray, (_TF, scales.ravel(), norms, signs))), np.float64(0.5 / settings.c)
            learned, duals, state = xp.asarray(table), xp.zeros(signs.shape), xp.zeros((2, PACK))
            for n_sweeps in range(1, _MOST_SWEEPS + 1):
                order, state[1] = rng.permutation(len(rows)), 0
                for entries, own in windows(order[is_met[order]]):
                    launch(*entries, *fixed, xp.asarray(own), damping, learned.ravel(), duals, state)
                if (is_settled := state[1] <= _TOLERANCE * min(1, n_sweeps / _EARLY_SWEEPS)).all():
                    break
                fixed[-1] *= ~is_settled
            return cls(to_host(learned), to_host(state)[0, : sides.shape[1]], settings.lengths)

    def margins(self, matrix: Blocks, rows: np.ndarray) -> np.ndarray:
        """A column for each model."""
        spans = matrix.spans[rows]
        sums = _sums(spans, matrix.columns, matrix.counts, _TF, self.table.ravel(), _WEIGHT)
        sums *= _scales(matrix, spans, self.table, self.lengths)
        return sums.sum(1)[:, : len(self.biases)] + self.biases

    def centred(self, margins: np.ndarray, sides: np.ndarray, c: float) -> Pack:
        """With the best biases for its weights, given the `margins` of the rows that it learned from.

        A sweep's last rows shift every margin, which can drown a weak signal.
        """
        pairs = zip(self.biases, margins.T, sides.T, strict=True)
        return replace(self, biases=np.array([_best_bias(*pair, c) for pair in pairs]))

    def model(self, number: int) -> SparseSVM:
        idf = np.sqrt(self.table[:, _GAIN + number])
        weights = self.table[:, number] / np.where(idf > 0, idf, 1)
        return SparseSVM(idf, self.lengths, weights[:, None], self.biases[[number]])


@dataclass(frozen=True)
class SparseSVM(Arrays):
    """Each class is set against the rest. Of two, only the second has weights."""

    idf: np.ndarray  # 0 for a column that training had too seldom
    lengths: np.ndarray  # of the blocks
    weights: np.ndarray  # columns by classes
    biases: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[SparseSVM]) -> SparseSVM:
        weights, biases = np.hstack([part.weights for part in parts]), np.hstack([part.biases for part in parts])
        return cls(parts[0].idf, parts[0].lengths, weights, biases)

    @functools.cached_property
    def _packs(self) -> list[Pack]:
        packs = []
        for first in range(0, len(self.biases), PACK):
            table, weights = _new_table(len(self.idf)), self.weights[:, first : first + PACK]
            table[:, : weights.shape[1]], table[:, _GAIN:] = weights * self.idf[:, None], self.idf[:, None] ** 2
            packs.append(Pack(table, self.biases[first : first + PACK], self.lengths))
        return packs

    def margins(self, matrix: Blocks, rows: np.ndarray) -> np.ndarray:
        return by_class([pack.margins(matrix, rows) for pack in self._packs])


def modelled_classes(n_classes: int) -> range:
    return range(n_classes == 2, n_classes)


def by_class(margins: Sequence[np.ndarray]) -> np.ndarray:
    """A column for each class, from those of the `modelled_classes`."""
    whole = np.hstack(margins)
    return np.c_[-whole, whole] if whole.shape[1] == 1 else whole


def _windows(
    xp: ModuleType, matrix: Sharded, rows: np.ndarray, spans: np.ndarray
) -> Callable[[np.ndarray], Iterable[tuple[list[np.ndarray], np.ndarray]]]:
    """From a sweep's order to its runs, each with the spans, columns and counts that it needs.

    A run gathers its rows from all the shards. Sweeping shard by shard would converge many times more slowly.
    """
    if len(matrix.shards) == 1:
        whole = list(map(xp.asarray, (spans, matrix.shards[0].columns, matrix.shards[0].counts)))
        return lambda order: [(whole, order)]
    sizes = np.diff(spans).sum(axis=(1, 2))

    def gather(order: np.ndarray) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
        for own in np.split(order, np.flatnonzero(np.diff(np.cumsum(sizes[order]) // _WINDOW_ENTRIES)) + 1):
            if len(own):
                window, places = matrix.gather(rows[own], Blocks.stacked)
                spans[own] = window.spans[places]
                yield list(map(xp.asarray, (spans, window.columns, window.counts))), own

    return gather


def _best_bias(bias: float, margins: np.ndarray, sides: np.ndarray, c: float) -> float:
    """By Newton's method."""
    signs = sides[sides != 0].astype(np.float64)
    gaps = signs - margins[sides != 0] + bias
    for _ in range(_BIAS_STEPS):
        inside = gaps[signs * (gaps - bias) > 0]
        bias = inside.sum() / (len(inside) + 0.5 / c) if len(inside) else bias
    return bias


def _new_table(n_columns: int) -> np.ndarray:
    cells = np.zeros((n_columns + 1) * _LINE, np.float32)
    return cells[-cells.ctypes.data % 64 // cells.itemsize :][: n_columns * _LINE].reshape(-1, _LINE)


def _scales(matrix: Blocks, spans: np.ndarray, table: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Rows by blocks by models: what gives a block its length. An empty one gets 0."""
    squares = _sums(spans, matrix.columns, matrix.counts, _TF**2, table.ravel(), _GAIN)
    return lengths.astype(np.float32)[:, None] / np.sqrt(np.where(squares > 0, squares, np.inf))


def add_products(out: Any, at: Any, factor: Any, left: Any, left_at: Any, right: Any, right_at: Any) -> None:
    for model in range(PACK):
        out[at + model] += factor * left[left_at + model] * right[right_at + model]


@intrinsic
def _add_vectors(_: Any, out: Any, at: Any, factor: Any, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """`add_products` on a CPU. Numba would unroll its loop, and then not vectorise it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector, index = ir.VectorType(ir.FloatType(), PACK), ir.IntType(32)
        places = [
            builder.gep(context.make_array(signature.args[n])(context, builder, values[n]).data, [values[n + 1]])
            for n in (0, 3, 5)
        ]
        places = [builder.bitcast(place, vector.as_pointer()) for place in places]
        total, first, second = (builder.load(place, align=4) for place in places)
        factors = builder.insert_element(vector(None), values[2], index(0))
        factors = builder.shuffle_vector(factors, factors, ir.VectorType(index, PACK)(None))
        builder.store(builder.fadd(total, builder.fmul(builder.fmul(factors, first), second)), places[0], align=4)

    return types.void(out, types.int64, types.float32, left, types.int64, right, types.int64), generate


@overload(add_products, jit_options={"_nrt": False, "forceinline": True}, strict=False)
def _add_products(*_: Any) -> Any:
    return lambda out, at, factor, left, left_at, right, right_at: _add_vectors(
        out, at, factor, left, left_at, right, right_at
    )


@intrinsic
def prefetch(_: Any, table: Any, at: Any) -> Any:
    """Start loading a line that will soon be needed. A GPU replaces this."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [place.type, *(flag.type for flag in flags)])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [place, *flags])

    return types.void(table, types.int64), generate


def threads_wait() -> None:
    """A CPU has one thread here. A GPU replaces this."""


def pool(sums: Any, thread: Any) -> None:
    """Add all threads' sums into the first thread's. A GPU replaces this."""


def sweep(
    thread: Any,
    n_threads: int,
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
    sums: np.ndarray,
    pulls: np.ndarray,
) -> None:
    """One pass over the rows. `state` has each model's bias, and its worst slope. The last two start as zeros."""
    n_blocks = spans.shape[1]
    for turn in range(len(order)):
        row = order[turn]
        for block in range(n_blocks):
            for at in range(spans[row, block, 0] + thread, spans[row, block, 1], n_threads):
                prefetch(table, np.int64(columns[np.uint64(min(at + _AHEAD, len(columns) - 1))]) * _LINE)
                line = np.int64(columns[np.uint64(at)]) * _LINE
                add_products(
                    sums, thread * PACK, tf[counts[np.uint64(at)]], table, line, scales, (row * n_blocks + block) * PACK
                )
        pool(sums, thread)
        for model in range(thread, PACK, n_threads):
            score = state[0, model] + sums[model]
            sums[model] = 0
            slope = signs[row, model] * score - 1 + damping * duals[row, model]
            step = max(-duals[row, model], -_OVERSHOOT * slope / (norms[row, model] + damping))
            pull = step * signs[row, model]
            state[0, model] += pull
            state[1, model] = max(state[1, model], max(slope, -slope) * (pull != 0))
            duals[row, model] += pull * signs[row, model]
            for block in range(n_blocks):
                pulls[block * PACK + model] = pull * scales[(row * n_blocks + block) * PACK + model]
        threads_wait()
        for block in range(n_blocks):
            for at in range(spans[row, block, 0] + thread, spans[row, block, 1], n_threads):
                line = np.int64(columns[np.uint64(at)]) * _LINE
                add_products(table, line, tf[counts[np.uint64(at)]], table, line + _GAIN, pulls, block * PACK)
        threads_wait()


for _function in (threads_wait, pool, sweep):
    register_jitable(_nrt=False, forceinline=True)(_function)


def _on_a_thread(spans: np.ndarray, *arrays: Any) -> None:
    _sweep_alone(spans, *arrays, np.zeros(PACK, np.float32), np.zeros(spans.shape[1] * PACK, np.float32))


@njit(nogil=True, cache=True)
def _sweep_alone(*arrays: Any) -> None:
    sweep(0, 1, *arrays)


@njit(nogil=True, cache=True)
def _count_uses(spans: np.ndarray, columns: np.ndarray, trains: np.ndarray, table: np.ndarray) -> None:
    """Add each model's training rows that have a column, where its idf will be."""
    ones = np.ones(PACK, np.float32)
    for row in range(len(spans)):
        for block in range(spans.shape[1]):
            for at in range(np.uint64(spans[row, block, 0]), np.uint64(spans[row, block, 1])):
                add_products(table, np.int64(columns[at]) * _LINE + _GAIN, 1.0, trains, row * PACK, ones, 0)


@njit(nogil=True, cache=True)
def _weigh(n_rows: np.ndarray, min_rows: int, table: np.ndarray) -> None:
    """Turn those counts into each model's smoothed idf, squared."""
    logs = np.log(np.arange(1, n_rows.max() + 2))
    for line in range(_GAIN, len(table), _LINE):
        for model in range(PACK):
            uses = int(table[line + model])
            table[line + model] = (uses >= min_rows) * (1 + logs[n_rows[model]] - logs[uses]) ** 2


@njit(nogil=True, cache=True)
def _sums(
    spans: np.ndarray, columns: np.ndarray, counts: np.ndarray, tf: np.ndarray, table: np.ndarray, part: int
) -> np.ndarray:
    """Rows by blocks by models, over one `part` of the lines."""
    ones, out = np.ones(PACK, np.float32), np.zeros((len(spans), spans.shape[1], PACK), np.float32)
    for row in range(len(spans)):
        for block in range(spans.shape[1]):
            for at in range(np.uint64(spans[row, block, 0]), np.uint64(spans[row, block, 1])):
                line = np.int64(columns[at]) * _LINE + part
                add_products(out, (row * spans.shape[1] + block) * PACK, tf[counts[at]], table, line, ones, 0)
    return out
