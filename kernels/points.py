"""The distinct rows of a small dense matrix. Most profiles share their palette, so the models work on these."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def _keys(rows: np.ndarray) -> pa.Array:
    rows = np.ascontiguousarray(rows)
    return pa.Array.from_buffers(pa.binary(rows.shape[1] * rows.itemsize), len(rows), [None, pa.py_buffer(rows)])


def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those that differ in their bytes, in order of first appearance, and each row's place among them."""
    encoded = _keys(rows).dictionary_encode()
    places, first = encoded.indices.to_numpy(), np.empty(len(encoded.dictionary), np.int64)
    first[places[::-1]] = np.arange(len(rows))[::-1]
    return rows[first], places.astype(np.int64)


def find(rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each row's place in `known`, or -1."""
    return pc.index_in(_keys(rows), _keys(known.astype(rows.dtype, copy=False))).fill_null(-1).to_numpy()


def crosstab(rows: np.ndarray, columns: np.ndarray, n_rows: int, n_columns: int) -> np.ndarray:
    """How often each pair occurs: a confusion matrix, given true and predicted classes."""
    return np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns).reshape(n_rows, n_columns)


def typical(rows: np.ndarray) -> np.ndarray:
    """Each column's mean without its NaNs, or 0."""
    if not np.isnan(sums := rows.sum(0)).any():
        return sums / max(len(rows), 1)
    return np.nansum(rows, axis=0) / np.maximum(len(rows) - np.isnan(rows).sum(0), 1)


def filled(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """With each column's value in place of its NaNs."""
    return np.where(np.isnan(rows), values, rows)


def normalised(scores: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Rows that sum to 1. A row of zeros takes `fallback`."""
    scores = np.where(scores.any(axis=1, keepdims=True), scores, fallback)
    return scores / scores.sum(axis=1, keepdims=True)


def softmax(logs: np.ndarray) -> np.ndarray:
    odds = np.exp(logs - logs.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


@dataclass(frozen=True)
class Lookup:
    """The baseline that only remembers: a row's classes in training, or all rows' if it was not met."""

    points: np.ndarray
    counts: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> Lookup:
        points, places = distinct(rows)
        return cls(points, crosstab(places, labels, len(points), n_classes))

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        places, sizes = find(rows, self.points), self.counts.sum(0)
        return normalised(self.counts[places] * (places >= 0)[:, None] + 1e-9 * sizes / sizes.sum(), sizes)  # for ties
