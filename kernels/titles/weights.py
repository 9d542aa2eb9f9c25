"""Scaling sparse rows of terms."""

import numpy as np
from scipy import sparse


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values.astype(matrix.dtype, copy=False), matrix.indices, matrix.indptr), matrix.shape)


def scaled(matrix: sparse.csr_array, by_row: np.ndarray, by_column: np.ndarray) -> sparse.csr_array:
    return with_values(matrix, matrix.data * np.repeat(by_row, np.diff(matrix.indptr)) * by_column[matrix.indices])


def tf_idf(counts: sparse.csr_array, power: float = 1.0) -> sparse.csr_array:
    """Sublinear and smoothed, in rows of length 1. The idf is raised to `power`."""
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=counts.shape[1])))
    weights = with_values(counts, (1 + np.log(np.maximum(counts.data, 1))) * (rarity**power)[counts.indices])
    lengths = np.sqrt(with_values(weights, weights.data**2).sum(1))
    return with_values(weights, weights.data / np.repeat(lengths, np.diff(counts.indptr)))


def indicator(groups: np.ndarray, n_groups: int | None = None) -> sparse.csr_array:
    """Groups by rows, so that multiplying by it adds up each group's."""
    shape = int(groups.max(initial=-1)) + 1 if n_groups is None else n_groups, len(groups)
    return sparse.csc_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)), shape).tocsr()
