"""Accuracy, with the majority baseline and an interval from resampling authors."""

from typing import Any

import numpy as np

from ...kernels.wordlists import Z_95

_RESAMPLES = 1000
_FEW_AUTHORS = 30


def accuracy(truth: np.ndarray, predicted: np.ndarray, authors: np.ndarray, seed: int) -> dict[str, Any]:
    """The keys of a score in `summary.json` that come from the predictions."""
    rows, right = np.bincount(authors), np.bincount(authors, truth == predicted).astype(np.int64)
    # Authors with the same record are interchangeable, so a resample is one multinomial draw over records.
    base = rows.max() + 1
    records, n_authors = np.unique((rows * base + right)[rows > 0], return_counts=True)
    drawn = np.random.default_rng(seed).multinomial(n_authors.sum(), n_authors / n_authors.sum(), _RESAMPLES)
    low, high = np.quantile((drawn @ (records % base)) / (drawn @ (records // base)), [0.025, 0.975])
    value = right.sum() / len(truth)
    if n_authors.sum() < _FEW_AUTHORS or low == high:  # resampling cannot show outcomes that it never saw
        floor, ceiling = _wilson(value, n_authors.sum())
        low, high = min(low, floor), max(high, ceiling)
    return {
        "metric": "accuracy",
        "value": float(value),
        "low": float(low),
        "high": float(high),
        "baseline": float(np.bincount(truth).max() / len(truth)),
        "n": len(truth),
    }


def _wilson(share: float, n: int) -> np.ndarray:
    slack = Z_95**2 / n
    margin = np.sqrt(slack * share * (1 - share) + slack**2 / 4)
    return np.clip((share + slack / 2 + np.array([-margin, margin])) / (1 + slack), 0, 1)


def crosstab(rows: np.ndarray, columns: np.ndarray, n_rows: int, n_columns: int) -> np.ndarray:
    """How often each pair occurs: a confusion matrix, given true and predicted classes."""
    return np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns).reshape(n_rows, n_columns)
