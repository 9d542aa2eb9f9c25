"""Accuracy, precision and recall, with the majority baseline and an interval from resampling authors."""

import functools
from typing import Any

import numpy as np

from ...kernels.wordlists import Z_95

_RESAMPLES = 1000
_FEW_AUTHORS = 30
_GROUPS = 256


def accuracy(truth: np.ndarray, predicted: np.ndarray, authors: np.ndarray, seed: int) -> dict[str, Any]:
    """The keys of a score in `summary.json` that come from the predictions."""
    rows, right = np.bincount(authors), np.bincount(authors, truth == predicted).astype(np.int64)
    # Authors with the same record are interchangeable, so a resample is one multinomial draw over records.
    base = rows.max() + 1
    records, n_authors = np.unique((rows * base + right)[rows > 0], return_counts=True)
    drawn = np.random.default_rng(seed).multinomial(n_authors.sum(), n_authors / n_authors.sum(), _RESAMPLES)
    value = right.sum() / len(truth)
    low, high = _interval(value, (drawn @ (records % base)) / (drawn @ (records // base)), n_authors.sum())
    return _score("accuracy", value, low, high, np.bincount(truth).max() / len(truth), len(truth))


def precision_and_recall(
    truth: np.ndarray, predicted: np.ndarray, authors: np.ndarray, n_classes: int, seed: int
) -> list[dict[str, Any]]:
    """As `accuracy`. Each is the mean over the classes that have rows, and a class never predicted has precision 0."""
    groups = np.unique(authors, return_inverse=True)[1] % _GROUPS  # many authors are resampled in groups, for speed
    n_groups, is_right = groups.max() + 1, truth == predicted
    right, called, actual = (
        crosstab(groups[rows], classes[rows], n_groups, n_classes).astype(float)
        for rows, classes in ((is_right, truth), (slice(None), predicted), (slice(None), truth))
    )
    drawn, n_present, scores = _draws(n_groups, seed), np.count_nonzero(actual.sum(0)), []
    present = drawn @ actual > 0
    for metric, out_of, share in (("precision", called, actual.sum(0).max() / len(truth)), ("recall", actual, 1.0)):
        value, *resampled = (present * (drawn @ right) / np.maximum(drawn @ out_of, 1)).sum(1) / present.sum(1)
        low, high = _interval(value, resampled, n_groups)
        scores.append(_score(metric, value, low, high, share / n_present, len(truth)))
    return scores


@functools.lru_cache(maxsize=2)
def _draws(n_groups: int, seed: int) -> np.ndarray:
    """How often each group is in each resample. The first is the sample itself."""
    drawn = np.random.default_rng(seed).multinomial(n_groups, np.full(n_groups, 1 / n_groups), _RESAMPLES)
    return np.vstack([np.ones(n_groups), drawn])


def _interval(value: float, resampled: Any, n_authors: int) -> tuple[float, float]:
    low, high = np.quantile(resampled, [0.025, 0.975])
    if n_authors < _FEW_AUTHORS or low == high:  # resampling cannot show outcomes that it never saw
        floor, ceiling = _wilson(value, n_authors)
        low, high = min(low, floor), max(high, ceiling)
    return low, high


def _score(metric: str, value: float, low: float, high: float, baseline: float, n: int) -> dict[str, Any]:
    shares = {"value": value, "low": low, "high": high, "baseline": baseline}
    return {"metric": metric, **{name: float(share) for name, share in shares.items()}, "n": n}


def _wilson(share: float, n: int) -> np.ndarray:
    slack = Z_95**2 / n
    margin = np.sqrt(slack * share * (1 - share) + slack**2 / 4)
    return np.clip((share + slack / 2 + np.array([-margin, margin])) / (1 + slack), 0, 1)


def crosstab(rows: np.ndarray, columns: np.ndarray, n_rows: int, n_columns: int) -> np.ndarray:
    """How often each pair occurs: a confusion matrix, given true and predicted classes."""
    return np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns).reshape(n_rows, n_columns)
