"""NBTree (Kohavi, 1996) as WEKA builds it: a decision tree with naive Bayes in its leaves.

A node is split where cross-validation shows that two naive Bayes models make 5% fewer errors than one.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from .histograms import mdl_cuts, ranked, weighted_logs
from .points import softmax

MIN_ROWS, MIN_GAIN, FOLDS = 30, 0.05, 5
_MISSING = -1


@dataclass(frozen=True)
class Leaf:
    """Naive Bayes on binned columns."""

    cuts: list[np.ndarray]
    counts: list[np.ndarray]  # for each column, bins by classes
    sizes: np.ndarray

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        logs = np.tile(np.log(self.sizes + 1.0), (len(rows), 1))
        for column, cuts, counts in zip(rows.T, self.cuts, self.counts, strict=True):
            if len(cuts):
                likelihoods = np.log((counts + 1) / (counts.sum(0) + len(counts)))
                logs += likelihoods[np.searchsorted(cuts, column)] * ~np.isnan(column)[:, None]
        return softmax(logs)


@dataclass(frozen=True)
class Split:
    column: int
    threshold: float
    missing_goes_right: bool  # with most of the rows
    left: int  # its place among the nodes; the right child follows it

    def goes_right(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), self.missing_goes_right, values > self.threshold)


@dataclass(frozen=True)
class NBTree:
    nodes: list[Leaf | Split]
    n_classes: int

    @classmethod
    def fit(
        cls, rows: np.ndarray, labels: np.ndarray, n_classes: int, min_rows: int = MIN_ROWS, min_gain: float = MIN_GAIN
    ) -> NBTree:
        """The order of the rows makes the inner folds, so shuffle them. NaN is a missing value."""
        nodes, pending = list[Leaf | Split](), [_Node.of(rows, labels, n_classes)]
        while pending:  # breadth first, so that children lie side by side
            level, pending, first = pending, [], len(nodes) + len(pending)
            for node in level:
                if split := node.best_split(min_rows, min_gain, first + len(pending), not nodes):
                    right = node.goes_right(split)
                    pending += [node.part(~right), node.part(right)]
                nodes.append(split or node.leaf())
        return cls(nodes, n_classes)

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        out, pending = np.empty((len(rows), self.n_classes)), [(0, np.arange(len(rows)))]
        while pending:
            number, held = pending.pop()
            if isinstance(node := self.nodes[number], Leaf):
                out[held] = node.probabilities(rows[held])
            elif len(held):
                right = node.goes_right(rows[held, node.column])
                pending += [(node.left, held[~right]), (node.left + 1, held[right])]
        return out


@dataclass(frozen=True)
class _Node:
    """Some training rows. Their distinct values are numbered as levels, column after column and rising in each."""

    levels: np.ndarray  # rows by columns
    values: np.ndarray
    starts: np.ndarray
    labels: np.ndarray
    table: np.ndarray  # levels by classes

    @classmethod
    def of(cls, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> _Node:
        levels, values, starts = np.empty(rows.shape, np.int32), [], [0]
        for at, column in enumerate(rows.T):
            distinct, codes = ranked(column + 0.0)  # -0.0 becomes 0.0, and NaN sorts last
            values.append(distinct[~np.isnan(distinct)])
            levels[:, at] = np.where(codes < len(values[-1]), codes + starts[-1], _MISSING)
            starts.append(starts[-1] + len(values[-1]))
        labels = labels.astype(np.int32)
        table = _tabulate(levels, labels, np.arange(len(rows)), starts[-1], n_classes)
        return cls(levels, np.concatenate(values), np.array(starts), labels, table)

    def part(self, mask: np.ndarray) -> _Node:
        table = self._table_of(np.flatnonzero(mask))
        is_held = table.any(axis=1)
        renumbered = np.r_[np.cumsum(is_held) - 1, _MISSING].astype(np.int32)
        starts = np.r_[0, renumbered[:-1] + 1][self.starts]
        return _Node(renumbered[self.levels[mask]], self.values[is_held], starts, self.labels[mask], table[is_held])

    def goes_right(self, split: Split) -> np.ndarray:
        return split.goes_right(np.r_[self.values, np.nan][self.levels[:, split.column]])

    def best_split(self, min_rows: int, min_gain: float, left: int, is_root: bool) -> Split | None:
        n_rows = len(self.labels)
        if n_rows < min_rows or not (
            errors := self._errors(self._as_weka_leaves_them(is_root), self.table, stratify=False)
        ):
            return None
        best, fewest, logs = None, errors, weighted_logs(n_rows)
        for column, (first, stop) in enumerate(zip(self.starts, self.starts[1:], strict=False)):
            if not (cut := _c45_cut(self.table[first:stop], n_rows, logs)):
                continue
            is_larger = self.table[first + cut : stop].sum() > self.table[first : first + cut].sum()
            split = Split(column, float(self._midpoints(first + cut)), bool(is_larger), left)
            right = self.goes_right(split)
            smaller, larger = sorted((np.flatnonzero(right), np.flatnonzero(~right)), key=len)
            if len(smaller) > FOLDS:
                table = self._table_of(smaller)
                if (found := self._errors(smaller, table) + self._errors(larger, self.table - table)) < fewest:
                    best, fewest = split, found
        return best if (errors - fewest) / errors >= min_gain else None

    def leaf(self) -> Leaf:
        opens, cuts, counts = mdl_cuts(self.table, self.starts, True), [], []
        for first, stop in zip(self.starts, self.starts[1:], strict=False):
            firsts = np.flatnonzero(opens[first:stop])
            cuts.append(self._midpoints(first + firsts[1:]))
            counts.append(np.add.reduceat(self.table[first:stop], firsts) if len(firsts) else self.table[:0])
        return Leaf(cuts, counts, np.bincount(self.labels, minlength=self.table.shape[1]))

    def _as_weka_leaves_them(self, is_root: bool) -> np.ndarray:
        """Its search sorts the rows by each column in turn, so below the root they lie in the last column's order.

        A node's own errors then run high, and trees grow deeper than Kohavi's. Published results depend on it.
        """
        if is_root:
            return np.arange(len(self.labels))
        return np.argsort(self.levels[:, -1].astype(np.uint32), kind="stable")  # missing values last

    def _midpoints(self, levels: np.ndarray) -> np.ndarray:
        below, above = self.values[levels - 1], self.values[levels]
        middle = below / 2 + above / 2
        return np.where(middle < above, middle, below)  # neighbouring floats have nothing between them

    def _table_of(self, rows: np.ndarray) -> np.ndarray:
        return _tabulate(self.levels, self.labels, rows, *self.table.shape)

    def _errors(self, rows: np.ndarray, table: np.ndarray, stratify: bool = True) -> int:
        """WEKA stratifies the folds of a split's children, and cuts the node's own as the rows lie."""
        opens = mdl_cuts(table, self.starts, True)
        return _held_out_errors(self.levels, self.labels, rows, opens, self.starts, table.shape[1], stratify)


@njit(nogil=True, cache=True)
def _tabulate(levels: np.ndarray, labels: np.ndarray, rows: np.ndarray, n_levels: int, n_classes: int) -> np.ndarray:
    table = np.zeros((n_levels + 1, n_classes), np.int64)  # missing values fall in the last row
    for row in rows:
        for column in range(levels.shape[1]):
            table[levels[row, column], labels[row]] += 1
    return table[:n_levels]


@njit(nogil=True, cache=True)
def _c45_cut(table: np.ndarray, n_rows: int, logs: np.ndarray) -> int:
    """The first level above C4.5's threshold, or 0. `n_rows` includes those that lack this column."""
    n_classes = table.shape[1]
    left, sizes, n_known, n_left = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64), 0, 0
    for level in range(len(table)):
        for label in range(n_classes):
            sizes[label] += table[level, label]
            n_known += table[level, label]
    whole, least = logs[n_known], max(2.0, min(25.0, 0.1 * n_known / n_classes))
    for size in sizes:
        whole -= logs[size]
    best, cut, n_cuts = 0.0, 0, 0
    for level in range(len(table) - 1):
        gain = whole
        for label in range(n_classes):
            left[label] += table[level, label]
            n_left += table[level, label]
            gain += logs[left[label]] + logs[sizes[label] - left[label]]
        if min(n_left, n_known - n_left) >= least:
            gain, n_cuts = (gain - logs[n_left] - logs[n_known - n_left]) / n_rows, n_cuts + 1
            if gain > best + 1e-6:  # WEKA's tolerance
                best, cut = gain, level + 1
    return cut if cut and best - np.log2(n_cuts) / n_rows > 1e-6 else 0


@njit(nogil=True, cache=True)
def _held_out_errors(
    levels: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    opens: np.ndarray,
    starts: np.ndarray,
    n_classes: int,
    stratify: bool,
) -> int:
    """Of naive Bayes under cross-validation. The bins are those of all `rows`, as in WEKA."""
    n_columns, bins, firsts = levels.shape[1], np.zeros(len(opens) + 1, np.uint32), np.empty(len(starts), np.int64)
    firsts[0] = 1  # bin 0 is for missing values, and says nothing
    for column in range(n_columns):
        firsts[column + 1] = firsts[column]
        for level in range(starts[column], starts[column + 1]):
            firsts[column + 1] += opens[level]
            bins[level] = firsts[column + 1] - 1

    sizes, folds = np.zeros((FOLDS + 1, n_classes), np.int64), np.empty(len(rows), np.uint8)
    counts = np.zeros((FOLDS + 1, firsts[-1], n_classes), np.int64)  # each fold's, then the whole's
    for at, row in enumerate(rows):
        label = labels[row]
        fold = folds[at] = (sizes[FOLDS, label] + label) % FOLDS if stratify else at * FOLDS // len(rows)
        sizes[fold, label] += 1
        sizes[FOLDS, label] += 1
        for column in range(n_columns):
            counts[fold, bins[levels[row, column]], label] += 1

    logs, priors = np.zeros((FOLDS, firsts[-1], n_classes)), np.empty((FOLDS, n_classes))
    for label in range(n_classes):
        for fold in range(FOLDS):
            for bin_ in range(firsts[-1]):
                counts[FOLDS, bin_, label] += counts[fold, bin_, label]
        for fold in range(FOLDS):
            priors[fold, label] = np.log(sizes[FOLDS, label] - sizes[fold, label] + 1)
            for column in range(n_columns):
                total = 0
                for bin_ in range(firsts[column], firsts[column + 1]):
                    total += counts[FOLDS, bin_, label] - counts[fold, bin_, label] + 1
                for bin_ in range(firsts[column], firsts[column + 1]):
                    logs[fold, bin_, label] = np.log(
                        (counts[FOLDS, bin_, label] - counts[fold, bin_, label] + 1) / total
                    )

    errors, own = 0, np.empty(n_columns, np.uint32)
    for at, row in enumerate(rows):
        for column in range(n_columns):
            own[column] = bins[levels[row, column]]
        best, guess = -np.inf, 0
        for label in range(n_classes):
            score = priors[folds[at], label]
            for column in range(n_columns):
                score += logs[folds[at], own[column], label]
            best, guess = (score, label) if score > best else (best, guess)
        errors += guess != labels[row]
    return errors
