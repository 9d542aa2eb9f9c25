"""How well a clustering agrees with labels, by the pairs of rows that each puts together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...kernels.wordlists import Z_95

METRICS = ("ari", "csim")
_RESAMPLES, _JACKKNIFE_PARTS = 2000, 20


def agreement(truth: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The adjusted Rand index, and CSIM, which is the F-score of pairs. A row of group -1 is alone."""

    def pairs(values: np.ndarray) -> float:
        sizes = np.unique(values, return_counts=True)[1].astype(float)
        return (sizes * (sizes - 1) / 2).sum()

    grouped = groups >= 0
    both, true, found = (
        pairs(truth[grouped].astype(np.int64) << 32 | groups[grouped]),
        pairs(truth),
        pairs(groups[grouped]),
    )
    mean, chance = (true + found) / 2, true * found / max(1, len(truth) * (len(truth) - 1) / 2)
    return np.array([(both - chance) / (mean - chance) if both != mean else 1.0, both / mean if mean else 1.0])


def mean_agreement(queries: Sequence[tuple[np.ndarray, np.ndarray]], seed: int) -> list[dict[str, Any]]:
    """From each query's labels and groups. The interval resamples queries, or for one, leaves out rows in turn."""
    values, rng = np.array([agreement(*query) for query in queries]), np.random.default_rng(seed)
    baselines = np.mean([agreement(truth, np.zeros_like(truth)) for truth, _ in queries], axis=0)
    if len(queries) > 1:
        means = [values[rng.integers(len(values), size=len(values))].mean(0) for _ in range(_RESAMPLES)]
        lows, highs = np.quantile(means, [0.025, 0.975], axis=0)
    else:
        (truth, groups), n_parts = queries[0], min(_JACKKNIFE_PARTS, len(queries[0][0]))
        order, parts = np.lexsort([groups, truth]), rng.permutation(len(truth)) % n_parts
        without = [agreement(truth[order[parts != part]], groups[order[parts != part]]) for part in range(n_parts)]
        margin = Z_95 * np.sqrt((n_parts - 1) * np.var(without, axis=0))
        lows, highs = np.maximum(values[0] - margin, [-0.5, 0]), np.minimum(values[0] + margin, 1)
    columns = zip(METRICS, *(own.tolist() for own in (values.mean(0), lows, highs, baselines)), strict=True)
    return [
        dict(zip(("metric", "value", "low", "high", "baseline"), own, strict=True)) | {"n": len(queries)}
        for own in columns
    ]
