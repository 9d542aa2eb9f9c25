"""Correlation-based feature selection (Hall, 1999) with WEKA's best-first search and locally predictive step."""

import functools
from collections.abc import Callable

import numpy as np

from .histograms import Bins, Levels, information

_PATIENCE, _LEAST_GAIN, _NONE = 5, 1e-5, 1e-6

Correlations = Callable[[int], np.ndarray]  # one column's with all


def cfs(levels: Levels, bins: Bins) -> tuple[list[int], float]:
    """The chosen columns in rising order, and the merit of the subset that the search ended with."""
    relevance = _as_weka_keeps(information(bins.table, bins.starts).symmetrical_uncertainty)
    correlations = _correlations(levels, bins)
    best, merit = _best_first(relevance, correlations)
    chosen, closest = list(best), np.max([np.zeros(len(relevance)), *map(correlations, best)], axis=0)
    for column in np.argsort(-relevance, kind="stable").tolist():
        if column not in best and closest[column] <= relevance[column]:
            chosen.append(column)
            closest = np.maximum(closest, correlations(column))
    return sorted(chosen), merit


def _as_weka_keeps(values: np.ndarray) -> np.ndarray:
    return np.where(values < _NONE, 0, values).astype(np.float32).astype(float)


def _correlations(levels: Levels, bins: Bins) -> Correlations:
    """Only columns with several bins are counted, and of those only the entries outside the bin of zero."""
    n_bins, sizes = np.diff(bins.starts), bins.table.sum(1)
    varying, usual = np.flatnonzero(n_bins > 1), bins.of_level[levels.zeros]
    number = np.cumsum(np.repeat(n_bins > 1, n_bins)) - 1  # a bin's place among those of varying columns
    starts, sizes = np.r_[0, np.cumsum(n_bins[varying])], sizes[np.repeat(n_bins > 1, n_bins)]
    rows = levels.rows.move(np.where(np.isin(bins.of_level, usual), -1, number[bins.of_level]))
    by_bin = rows.transposed(len(sizes))

    @functools.cache
    def of(column: int) -> np.ndarray:
        found = np.zeros(len(n_bins))
        if n_bins[column] > 1:
            own = by_bin.take(number[bins.starts[column] : bins.starts[column + 1]])
            groups = np.full(len(rows), -1)
            groups[own.columns] = own.row_numbers()
            table = rows.by_group(groups, len(own)).dense(len(sizes)).T
            table[number[usual[varying]]] = np.diff(own.indptr) - np.add.reduceat(table, starts[:-1])
            table[:, usual[column] - bins.starts[column]] = sizes - table.sum(1)
            found[varying] = _as_weka_keeps(information(table, starts).symmetrical_uncertainty)
        return np.where(found > 0, found, 1.0)  # WEKA takes no correlation for a perfect one

    return of


def _best_first(relevance: np.ndarray, correlations: Correlations) -> tuple[tuple[int, ...], float]:
    best: tuple[int, ...] = ()
    best_merit, stale = 0.0, 0
    # With each subset go the sums under its merit's root: among its members, and from them to each column.
    pending = [(0.0, best, 0.0, np.zeros(len(relevance)))]
    while pending and stale < _PATIENCE:
        _, subset, within, towards = pending.pop(0)
        towards = towards + correlations(subset[-1]) if subset else towards
        spreads = within + 1 + 2 * towards
        merits = (relevance[list(subset)].sum() + relevance) / np.sqrt(spreads)
        merits[list(subset)], stale = -np.inf, stale + 1
        for column in np.flatnonzero(merits > best_merit + _LEAST_GAIN).tolist():
            if merits[column] > best_merit + _LEAST_GAIN:
                best, best_merit, stale = (*subset, column), float(merits[column]), 0
        top = np.argsort(-merits, kind="stable")[: min(_PATIENCE, len(merits) - len(subset))].tolist()
        pending += [(merits[column], (*subset, column), spreads[column], towards) for column in top]
        pending = sorted(pending, key=lambda entry: -entry[0])[:_PATIENCE]
    return best, best_merit
