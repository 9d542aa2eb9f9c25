"""Accuracy, with the majority baseline and an interval from resampling authors."""

from typing import Any

import numpy as np

_RESAMPLES = 1000


def accuracy(truth: np.ndarray, predicted: np.ndarray, authors: np.ndarray, seed: int) -> dict[str, Any]:
    """The keys of a score in `summary.json` that come from the predictions."""
    rows, right = np.bincount(authors), np.bincount(authors, truth == predicted).astype(np.int64)
    # Authors with the same record are interchangeable, so a resample is one multinomial draw over records.
    base = rows.max() + 1
    records, n_authors = np.unique((rows * base + right)[rows > 0], return_counts=True)
    drawn = np.random.default_rng(seed).multinomial(n_authors.sum(), n_authors / n_authors.sum(), _RESAMPLES)
    low, high = np.quantile((drawn @ (records % base)) / (drawn @ (records // base)), [0.025, 0.975])
    return {
        "metric": "accuracy",
        "value": float(right.sum() / len(truth)),
        "low": float(low),
        "high": float(high),
        "baseline": float(np.bincount(truth).max() / len(truth)),
        "n": len(truth),
    }


def crosstab(rows: np.ndarray, columns: np.ndarray, n_rows: int, n_columns: int) -> np.ndarray:
    """How often each pair occurs: a confusion matrix, given true and predicted classes."""
    return np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns).reshape(n_rows, n_columns)
