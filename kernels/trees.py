"""Growing a random forest's trees on the CPU, by Gini impurity over binned columns.

Sorting each node's rows is what makes exact trees slow. A node counts them into bins, and visits only those in use.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

_BINS = 256
_START, _STOP, _COLUMN, _CUT, _CHILD = range(5)  # of a node
_ROW, _LABEL, _COPIES = range(3)  # of a member


@dataclass(frozen=True)
class Tree:
    """Its nodes, with the root first. A row goes to the second child if its value is above the threshold."""

    columns: np.ndarray  # -1 for a leaf
    thresholds: np.ndarray
    children: np.ndarray
    weights: np.ndarray  # leaves by classes


@dataclass(frozen=True)
class Binned:
    bins: np.ndarray  # columns by rows
    edges: np.ndarray  # columns by bins: the threshold above each

    @classmethod
    def of(cls, rows: np.ndarray) -> Binned:
        """Each of a column's values has its own bin if they are few enough."""
        binned = cls(np.empty(rows.shape[::-1], np.uint8), np.zeros((rows.shape[1], _BINS)))
        for column, bins, edges in zip(np.ascontiguousarray(rows.T), binned.bins, binned.edges, strict=True):
            values = column[order := np.argsort(column)].astype(float)
            cuts = np.flatnonzero(np.diff(values)) + 1
            if len(cuts) >= _BINS:
                cuts = _thinned(cuts, len(values))
            edges[: len(cuts)] = (values[cuts - 1] + values[cuts]) / 2
            bins[order] = np.repeat(np.arange(len(cuts) + 1), np.diff(np.r_[0, cuts, len(values)]))
        return binned

    def grow(self, labels: np.ndarray, n_classes: int, n_tried: int, rng: np.random.Generator) -> Tree:
        """On a bootstrap sample, until each leaf has one class or its rows cannot be told apart."""
        copies = np.bincount(rng.integers(len(labels), size=len(labels)), minlength=len(labels))
        drawn = np.flatnonzero(copies)
        members = np.stack([drawn, labels[drawn], copies[drawn]], axis=1).astype(np.uint32)
        nodes, weights = np.zeros((2 * len(drawn), 5), np.int64), np.zeros((len(drawn), n_classes), np.int64)
        spare = np.zeros((_BINS + 1, n_classes), np.int64), np.zeros(_BINS // 64, np.uint64), np.arange(len(self.bins))
        nodes[0, _STOP] = len(drawn)
        n_nodes = _grow(self.bins, members, n_tried, rng.integers(1 << 64, dtype=np.uint64), nodes, weights, *spare)
        columns, cuts, firsts = nodes[:n_nodes, _COLUMN:].T
        return Tree(columns, self.edges[columns, cuts], np.c_[firsts, firsts + 1], weights[: (n_nodes + 1) // 2])


def _thinned(cuts: np.ndarray, n_rows: int) -> np.ndarray:
    """Quantiles that lie closer in the tails. A common value, such as zero, weighs no more than one bin."""
    reached = np.cumsum(np.diff(np.r_[0, cuts, n_rows]).clip(max=-(-n_rows // _BINS)))
    wanted = reached[-1] * (1 - np.cos(np.arange(1, _BINS) * np.pi / _BINS)) / 2
    turns = np.arange(len(wanted))  # quantiles that fall on one cut take its neighbours, so that no bin goes unused
    skipped = (np.searchsorted(reached, wanted) - turns).clip(0, len(cuts) - len(wanted))
    return cuts[turns + np.maximum.accumulate(skipped)]


@register_jitable(_nrt=False, forceinline=True, error_model="numpy")
def _best_cut(table: np.ndarray, used: np.ndarray, whole: np.ndarray, size: int) -> tuple[float, np.int64]:
    """Its merit, or -1 if one bin has every row, and the last bin on its left. It zeroes `table` and `used`."""
    left, best, merit = table[_BINS], -1.0, -1.0
    cut = before = np.int64(0)
    for word in range(len(used)):
        bits, used[word] = used[word], 0
        while bits:
            bin_, bits = 64 * word + np.int64(trailing_zeros(bits)), bits & (bits - np.uint64(1))
            if merit > best:
                best, cut = merit, (before + bin_ - 1) // 2  # halfway between the two bins in use
            left_squares = right_squares = n_left = 0
            for label in range(np.uint64(len(whole))):
                own = left[label] + table[np.uint64(bin_), label]
                left[label], table[np.uint64(bin_), label] = own, 0
                n_left, left_squares = n_left + own, left_squares + own * own
                right_squares += (whole[label] - own) ** 2
            merit, before = left_squares / n_left + right_squares / (size - n_left), bin_
    for label in range(len(whole)):
        left[label] = 0
    return best, cut


@njit(nogil=True, cache=True, error_model="numpy")
def _grow(
    bins: np.ndarray,
    members: np.ndarray,
    n_tried: int,
    state: np.uint64,
    nodes: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    used: np.ndarray,
    columns: np.ndarray,
) -> int:
    """Returns the number of nodes. A column that cannot split a node does not count as tried."""
    n_nodes, n_leaves, node = 1, 0, 0
    while node < n_nodes:
        start, stop, whole = np.uint64(nodes[node, _START]), np.uint64(nodes[node, _STOP]), weights[n_leaves]
        size = most = 0
        for at in range(start, stop):
            whole[members[at, _LABEL]] += members[at, _COPIES]
        for label in range(len(whole)):
            size, most = size + whole[label], max(most, whole[label])
        best, left_to_try, nodes[node, _COLUMN] = -1.0, n_tried if most < size else 0, -1
        for turn in range(len(columns)):
            if not left_to_try:
                break
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = turn + np.int64((state >> np.uint64(32)) * np.uint64(len(columns) - turn) >> np.uint64(32))
            columns[turn], columns[other] = columns[other], columns[turn]
            own = bins[columns[turn]]
            for at in range(start, stop):
                bin_ = np.uint64(own[members[at, _ROW]])
                table[bin_, members[at, _LABEL]] += members[at, _COPIES]
                used[bin_ >> np.uint64(6)] |= np.uint64(1) << (bin_ & np.uint64(63))
            merit, cut = _best_cut(table, used, whole, size)
            left_to_try -= merit >= 0
            if merit > best:
                best, nodes[node, _COLUMN], nodes[node, _CUT] = merit, columns[turn], cut
        if best < 0:
            n_leaves += 1
        else:
            own, middle = bins[nodes[node, _COLUMN]], start
            for at in range(start, stop):
                goes_left = own[members[at, _ROW]] <= nodes[node, _CUT]
                for part in range(3):
                    members[at, part], members[middle, part] = members[middle, part], members[at, part]
                middle += np.uint64(goes_left)
            for label in range(len(whole)):
                whole[label] = 0
            nodes[n_nodes, _START], nodes[n_nodes, _STOP] = start, middle
            nodes[n_nodes + 1, _START], nodes[n_nodes + 1, _STOP] = middle, stop
            nodes[node, _CHILD], n_nodes = n_nodes, n_nodes + 2
        node += 1
    return n_nodes
