"""WEKA's OneR attribute score: the cross-validated accuracy of a rule on one column."""

import numpy as np
from numba import njit

from .histograms import Levels

_FOLDS, _LEAST_MAJORITY = 10, 6


def one_r(levels: Levels, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """In percent."""
    table = levels.table(_weka_folds(labels) * n_classes + labels, _FOLDS * n_classes).reshape(-1, _FOLDS, n_classes)
    return 100 * _count_right(table, table.sum(1), levels.starts, levels.values) / len(labels)


@njit(nogil=True, cache=True)
def _weka_folds(labels: np.ndarray) -> np.ndarray:
    """The stratified folds that WEKA draws with seed 1, so that scores can be compared exactly."""
    order, state = np.arange(len(labels)), 1 ^ 0x5DEECE66D
    for last in range(len(order) - 1, 0, -1):
        bound, drawn = last + 1, 1 << 31
        while drawn - drawn % bound + last >= 1 << 31:  # java.util.Random's nextInt
            state = (state * 0x5DEECE66D + 0xB) & ((1 << 48) - 1)
            drawn = state >> 17
        other = drawn % bound if bound & last else bound * drawn >> 31
        order[last], order[other] = order[other], order[last]
    gathered = 0
    while gathered < len(order):
        label = labels[order[gathered]]
        for other in range(gathered, len(order)):
            if labels[order[other]] == label:
                order[gathered], order[other] = order[other], order[gathered]
                gathered += 1
    folds = np.empty_like(order)
    for place in range(len(order)):
        folds[order[place]] = place % _FOLDS
    return folds


@njit(nogil=True, cache=True)
def _count_right(table: np.ndarray, totals: np.ndarray, starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    right, bucket = np.zeros(len(starts) - 1, np.int64), np.empty(table.shape[2], np.int64)
    for column in range(len(right)):
        for fold in range(_FOLDS):
            tested, stop, previous, majority = starts[column], starts[column + 1], -1, 0
            bucket[:] = 0
            for level in range(tested, stop):
                own, most = 0, 0
                for label in range(len(bucket)):
                    if totals[level, label] - table[level, fold, label] > most:
                        own, most = label, totals[level, label] - table[level, fold, label]
                if not most:
                    continue
                if own != majority and bucket[majority] >= _LEAST_MAJORITY:  # the bucket is complete
                    while values[tested] < (values[previous] + values[level]) / 2:
                        right[column] += table[tested, fold, majority]
                        tested += 1
                    bucket[:] = 0
                previous, majority = level, 0
                for label in range(len(bucket)):
                    bucket[label] += totals[level, label] - table[level, fold, label]
                    if bucket[label] > bucket[majority]:
                        majority = label
            for level in range(tested, stop):
                right[column] += table[level, fold, majority]
    return right
