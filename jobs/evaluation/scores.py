"""Accuracy, precision, recall and F-score, with the majority baseline and an interval from resampling authors."""

import functools
from typing import Any

import numpy as np

from ...kernels.points import crosstab
from ...kernels.wordlists import Z_95

_RESAMPLES = 1000
_FEW_AUTHORS = 30
_GROUPS = 1024


def accuracy(truth: np.ndarray, predicted: np.ndarray, authors: np.ndarray, seed: int) -> dict[str, Any]:
    """The keys of a score in `summary.json` that come from the predictions."""
    groups = _groups(authors)
    drawn = _draws(groups.max() + 1, seed)
    value, *resampled = (drawn @ np.bincount(groups, truth == predicted)) / (drawn @ np.bincount(groups))
    low, high = _interval(value, resampled, groups.max() + 1)
    return _score("accuracy", value, low, high, np.bincount(truth).max() / len(truth), len(truth))


def ranking_score(margins: np.ndarray, labels: np.ndarray) -> float:
    """The area under the ROC curve, as a mean over classes. Unlike accuracy, it does not overlook a rare class."""
    areas = []
    for label in np.unique(labels)[margins.shape[1] == 2 :]:
        own, rest = (np.sort(margins[(labels == label) == side, label]) for side in (True, False))
        below = sum(np.searchsorted(rest, own, side).mean() for side in ("left", "right"))
        areas.append(below / 2 / max(1, len(rest)))
    return float(np.mean(areas)) if areas else 0.5


def lead(first: np.ndarray, second: np.ndarray, authors: np.ndarray, seed: int) -> dict[str, float]:
    """How far one accuracy is above another, by resampling the same authors for both.

    Each says of every row whether it was right, with NaN where it was not scored.
    """
    groups = _groups(authors)
    drawn, values = _draws(groups.max() + 1, seed), []
    for right in (first, second):
        n_scored = drawn @ np.bincount(groups, ~np.isnan(right))
        values.append(drawn @ np.bincount(groups, right == 1) / np.maximum(n_scored, 1))
    value, *resampled = values[0] - values[1]
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return {"value": float(value), "low": low, "high": high, "error": float(np.std(resampled))}


def class_means(
    truth: np.ndarray, predicted: np.ndarray, authors: np.ndarray, n_classes: int, seed: int
) -> list[dict[str, Any]]:
    """Precision, recall and F-score, as means over the classes that have rows. One never predicted has precision 0."""
    groups = _groups(authors)
    n_groups, is_right = groups.max() + 1, truth == predicted
    right, called, actual = (
        crosstab(groups[rows], classes[rows], n_groups, n_classes).astype(float)
        for rows, classes in ((is_right, truth), (slice(None), predicted), (slice(None), truth))
    )
    drawn, n_present, scores = _draws(n_groups, seed), np.count_nonzero(actual.sum(0)), []
    majority, (right, called, actual) = actual.sum(0).max() / len(truth), (drawn @ t for t in (right, called, actual))
    present = actual > 0
    for metric, out_of, share in (
        ("precision", called, majority),
        ("recall", actual, 1.0),
        ("f_score", (called + actual) / 2, 2 * majority / (1 + majority)),
    ):
        value, *resampled = (present * right / np.maximum(out_of, 0.5)).sum(1) / present.sum(1)
        low, high = _interval(value, resampled, n_groups)
        scores.append(_score(metric, value, low, high, share / n_present, len(truth)))
    return scores


def _groups(authors: np.ndarray) -> np.ndarray:
    """Each row's unit of resampling: its author, or for speed a group of whole authors where they are many."""
    return (np.cumsum(np.bincount(authors) > 0) - 1)[authors] % _GROUPS


@functools.lru_cache(maxsize=2)
def _draws(n_groups: int, seed: int) -> np.ndarray:
    """How often each group is in each resample. The first is the sample itself."""
    drawn = np.random.default_rng(seed).integers(n_groups, size=_RESAMPLES * n_groups)
    times = crosstab(np.repeat(np.arange(_RESAMPLES), n_groups), drawn, _RESAMPLES, n_groups)
    return np.vstack([np.ones(n_groups), times])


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


def reliability(sureness: np.ndarray, is_right: np.ndarray) -> list[dict[str, Any]]:
    """By tenths of probability: how many answers there are, how sure they are, and how often right."""
    tenths = np.minimum(10 * sureness, 9).astype(int)
    members = (tenths == tenth for tenth in np.unique(tenths))
    return [
        {"n": int(own.sum()), "probability": float(sureness[own].mean()), "right": float(is_right[own].mean())}
        for own in members
    ]
