"""Each column's distinct values counted by group, what they say about a class, and their MDL bins."""

import functools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numba import njit
from numba.extending import register_jitable

from .sparse import Rows

_TIE = 1e-12
_TABLE_CELLS = 8  # for each value, up to which a table of all whole numbers beats hashing


@dataclass(frozen=True)
class Levels:
    """The distinct values of a sparse matrix, column after column and rising in each. Every column has a zero."""

    starts: np.ndarray
    values: np.ndarray
    zeros: np.ndarray  # each column's level for zero, which may hold no row
    rows: Rows  # the matrix, with each entry's level as its column

    @classmethod
    def of(cls, rows: Rows, n_columns: int) -> Levels:
        values, codes = ranked(np.r_[np.zeros(1, rows.counts.dtype), rows.counts])
        keys, levels = ranked(
            np.r_[
                np.arange(n_columns) * len(values) + codes[0], rows.columns.astype(np.int64) * len(values) + codes[1:]
            ]
        )
        starts = np.searchsorted(keys, np.arange(n_columns + 1) * len(values))
        by_level = Rows(rows.indptr, levels[n_columns:], np.ones(len(rows.counts), np.uint8))
        return cls(starts, values[keys % len(values)].astype(float), levels[:n_columns], by_level)

    def table(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """The rows of each group at each level."""
        table = self.rows.by_group(groups, n_groups).dense(len(self.values)).T.copy()
        table[self.zeros] += np.bincount(groups, minlength=n_groups) - np.add.reduceat(table, self.starts[:-1])
        return table


@dataclass(frozen=True)
class Information:
    """Entropies in bits, for each column."""

    own: np.ndarray
    of_class: np.ndarray
    gain: np.ndarray

    @property
    def gain_ratio(self) -> np.ndarray:
        return self.gain / np.where(self.own > _TIE, self.own, np.inf)

    @property
    def symmetrical_uncertainty(self) -> np.ndarray:
        return 2 * self.gain / np.where(self.own + self.of_class > _TIE, self.own + self.of_class, np.inf)


def information(table: np.ndarray, starts: np.ndarray) -> Information:
    """From a table of bins by classes, in which each column's bins begin at `starts` and hold all rows."""

    def weighted(counts: np.ndarray) -> np.ndarray:
        return counts * np.log2(np.maximum(counts, 1))

    if not len(table):
        return Information(*np.empty((3, 0)))
    sizes = table[: starts[1]].sum(0)
    own, joint, of_class = (
        np.log2(sizes.sum()) - summed / sizes.sum()
        for summed in (
            np.add.reduceat(weighted(table.sum(1)), starts[:-1]),
            np.add.reduceat(weighted(table).sum(1), starts[:-1]),
            weighted(sizes).sum(),
        )
    )
    gain = own + of_class - joint
    return Information(own, of_class, np.where(gain > _TIE, gain, 0.0))


@dataclass(frozen=True)
class Bins:
    """Columns cut by Fayyad and Irani's MDL rule, as WEKA's attribute evaluators apply it."""

    starts: np.ndarray
    of_level: np.ndarray
    table: np.ndarray  # bins by classes

    @classmethod
    def of(cls, levels: Levels, table: np.ndarray) -> Bins:
        opens = mdl_cuts(table, levels.starts, False)
        of_level = np.cumsum(opens) - 1
        starts = np.r_[of_level[levels.starts[:-1]], of_level[-1] + 1]
        return cls(starts, of_level, np.add.reduceat(table, np.flatnonzero(opens)))

    def chi_squared(self) -> np.ndarray:
        sizes = self.table[: self.starts[1]].sum(0)
        expected = np.outer(self.table.sum(1), sizes) / sizes.sum()
        terms = (self.table - expected) ** 2 / np.where(expected > 0, expected, np.inf)
        return np.where(np.diff(self.starts) > 1, np.add.reduceat(terms.sum(1), self.starts[:-1]), 0.0)


def ranked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with its inverse, but only the distinct values are sorted."""
    if values.dtype.kind in "iu" and values.min(initial=0) == 0 and values.max(initial=0) < _TABLE_CELLS * len(values):
        is_held = np.zeros(int(values.max()) + 1, bool)
        is_held[values] = True
        return np.flatnonzero(is_held), (np.cumsum(is_held, dtype=np.int32) - 1)[values]
    encoded = pa.array(values).dictionary_encode()
    distinct = encoded.dictionary.to_numpy()
    order = np.argsort(distinct)
    return distinct[order], np.argsort(order).astype(np.int32)[encoded.indices.to_numpy()]


def weighted_logs(n_rows: int) -> np.ndarray:
    """n lg n, for every count up to `n_rows` at least."""
    return _weighted_logs(n_rows.bit_length())


@functools.cache
def _weighted_logs(n_bits: int) -> np.ndarray:
    counts = np.arange(1 << n_bits)
    return counts * np.log2(np.maximum(counts, 1))


def mdl_cuts(table: np.ndarray, starts: np.ndarray, is_textbook: bool) -> np.ndarray:
    """Whether each level is the first of a bin.

    The textbook charges a cut for its choice among all rows, and WEKA's evaluators for that among distinct values.
    """
    n_rows = np.diff(np.r_[0, np.cumsum(table.ravel())][starts * table.shape[1]]).max(initial=0)
    return _mdl_cuts(table, starts, is_textbook, weighted_logs(int(n_rows)))


@register_jitable(_nrt=False, forceinline=True)
def _entropy(counts: np.ndarray, logs: np.ndarray) -> tuple[float, int, int]:
    """In bits for all the rows together, with the number of rows and of classes present."""
    weighted, n_rows, n_classes = 0.0, 0, 0
    for group in range(len(counts)):
        count = counts[group]
        weighted, n_rows, n_classes = weighted + logs[np.uint64(count)], n_rows + count, n_classes + (count > 0)
    return logs[n_rows] - weighted, n_rows, n_classes


@njit(nogil=True, cache=True)
def _mdl_cuts(table: np.ndarray, starts: np.ndarray, is_textbook: bool, logs: np.ndarray) -> np.ndarray:
    opens = np.zeros(len(table), np.bool_)
    left, right = np.empty(table.shape[1], np.int64), np.empty(table.shape[1], np.int64)
    pending = [(starts[at], starts[at + 1]) for at in range(len(starts) - 1) if starts[at] < starts[at + 1]]
    while pending:
        first, stop = pending.pop()
        opens[first], left[:], right[:] = True, 0, 0
        for level in range(first, stop):
            for group in range(len(right)):
                right[group] += table[level, group]
        whole, n_rows, k = _entropy(right, logs)
        best, cut, n_cuts, cost, behind = whole, -1, 0, 0.0, 0
        for level in range(first, stop - 1):
            for group in range(len(right)):
                left[group] += table[level, group]
                right[group] -= table[level, group]
            (below, n_below, k_below), (above, n_above, k_above) = _entropy(left, logs), _entropy(right, logs)
            if n_below > behind and n_above:
                behind, n_cuts = n_below, n_cuts + 1
                if below + above < best - _TIE * n_rows:
                    best, cut = below + above, level + 1
                    cost = k_below * below / n_below + k_above * above / n_above - k * whole / n_rows
        if cut >= 0 and whole - best > np.log2(n_rows - 1 if is_textbook else n_cuts) + np.log2(3.0**k - 2) + cost:
            pending.extend([(first, cut), (cut, stop)])
    return opens
