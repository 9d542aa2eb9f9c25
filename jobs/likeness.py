"""Whether a new corpus is like the one that a model's errors were measured on.

A run saves a sketch of its corpus: how much each unit wrote, and how each class's words fall into hashed buckets.
"""

from typing import Any

import numpy as np
from dask import delayed

from ..cluster.graphs import tree
from ..cluster.partitions import WORDS, Counted
from ..cluster.runner import Runner
from ..corpus.roster import FINGERPRINT, LENGTH, Roster
from ..kernels.counting import WordCounts, count_words, hash_each
from ..kernels.points import crosstab
from .sides import Sides

_BUCKETS, _SAMPLED_AUTHORS, _ROWS_EACH = 512, 2000, 2
_MOST_RATIO, _MOST_DISTANCE = 2.0, 0.12
_KEPT_TEXTS, _MOST_SEEN, _FEW_SEEN = 4096, 0.25, 3


def sketch_study(runner: Runner, sides: Sides) -> dict[str, Any]:
    """Of the corpus that the errors are measured on, with the lowest hashes of the training texts."""
    found = sketch(runner, sides.corpus, sides.roster, sides.scored if "test" in sides.tallies else sides.training)
    hashes = _hashes(sides.corpus, sides.training)
    if len(hashes) > _KEPT_TEXTS:
        hashes = np.partition(hashes, _KEPT_TEXTS)[:_KEPT_TEXTS]
    return found | {"texts": np.unique(hashes).tolist() if found["bytes"] else []}  # strangers share palettes


def restored(saved: dict[str, Any]) -> dict[str, Any]:
    """From a model's file. A damaged one fails here, before any corpus is read."""
    sizes = {unit: float(saved["bytes"][unit]) for unit in ("document", "author")} if saved["bytes"] else {}
    buckets = np.array(saved["buckets"], float).reshape(-1, 2, _BUCKETS)
    if not (len(buckets) and np.isfinite(buckets).all() and all(size > 0 for size in sizes.values())):
        raise ValueError("its sketch holds no sizes or no numbers")
    return {"bytes": sizes, "buckets": buckets, "texts": [int(text) for text in saved["texts"]]}


def was_trained_on(known: dict[str, Any], corpus: Counted, among: np.ndarray) -> bool:
    """Whether many of these rows trained the model. Those whose hashes are low enough to be kept are a fair sample."""
    hashes = _hashes(corpus, among)
    seen = np.isin(hashes[hashes <= max(known["texts"], default=-1)], known["texts"])
    return bool(seen.sum() >= max(_FEW_SEEN, _MOST_SEEN * len(seen)))


def _hashes(corpus: Counted, among: np.ndarray) -> np.ndarray:
    """48 bits, which any JSON reader holds exactly."""
    return (corpus.rows[FINGERPRINT].to_numpy()[among] >> np.uint64(16)).astype(np.int64)


def sketch(runner: Runner, corpus: Counted, roster: Roster, among: np.ndarray) -> dict[str, Any]:
    """Of the rows `among`. Each class has two halves of its authors, whose difference shows what chance does."""
    rows, rng = roster.order[among[roster.order]], np.random.default_rng(0)
    starts = np.flatnonzero(np.diff(roster.author[rows], prepend=-1))
    sizes, lengths = np.diff(starts, append=len(rows)), corpus.rows[LENGTH].to_numpy()[rows].astype(np.int64)
    chosen, groups = rng.permutation(len(starts))[:_SAMPLED_AUTHORS], np.full(len(among), -1)
    for turn in range(_ROWS_EACH * _SAMPLED_AUTHORS // len(chosen)):
        if not len(own := np.flatnonzero(sizes[chosen] > turn)):
            break
        taken = rows[starts[chosen[own]] + turn]
        groups[taken] = 2 * roster.label[taken].clip(0) + own % 2
    n_groups = 2 * max(1, len(roster.classes))
    if WORDS not in corpus.rows.column_names:  # colours, whose palettes stand in for words
        buckets = (corpus.rows[FINGERPRINT].to_numpy()[groups >= 0] >> np.uint64(40)).astype(int) % _BUCKETS
        return {"bytes": {}, "buckets": crosstab(groups[groups >= 0], buckets, n_groups, _BUCKETS).tolist()}
    parts = [delayed(_buckets)(*part, n_groups) for part in zip(corpus.parts, corpus.split(groups), strict=True)]
    typical = {"document": float(np.median(lengths)), "author": float(np.median(np.add.reduceat(lengths, starts)))}
    return {"bytes": typical, "buckets": runner.compute([tree(sum, parts)])[0].round(4).tolist()}


def _buckets(part: Any, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Every sampled row weighs the same, however long."""
    taken = np.flatnonzero(groups >= 0)
    if isinstance(part, WordCounts):
        words, rows = part.words, part.rows.take(taken)
    else:
        counts = count_words(part.filter(groups >= 0))
        words, rows = counts.words, counts.rows
    met, columns = np.unique(rows.columns, return_inverse=True)
    buckets, owners = (hash_each(words.take(met)) % np.uint64(_BUCKETS)).astype(int)[columns], rows.row_numbers()
    weights = rows.counts / rows.totals()[owners]
    return np.bincount(groups[taken][owners] * _BUCKETS + buckets, weights, n_groups * _BUCKETS).reshape(n_groups, -1)


def differences(known: dict[str, Any], new: dict[str, Any], unit: str) -> list[str]:
    """Sentences on how the `new` sketch is too unlike the `known` one, whatever its mix of classes."""
    from .evaluation.shares import best_mixture  # only `predict` should wait for SciPy

    found = []
    if known["bytes"] and not 1 / _MOST_RATIO <= new["bytes"][unit] / known["bytes"][unit] <= _MOST_RATIO:
        sizes = f"{new['bytes'][unit]:,.0f} bytes of text, against {known['bytes'][unit]:,.0f} where the run was scored"
        found.append(f"The median {unit} has {sizes}, so the model errs at other rates.")
    halves, own = np.reshape(known["buckets"], (-1, 2, _BUCKETS)), np.array(new["buckets"], float)
    classes, whole = _shares(halves.sum(1)), _shares(own.sum(0))
    distance = _distance(best_mixture(classes, whole) @ classes, whole)
    # Two halves are twice as far apart as their whole is from the truth.
    chance = np.hypot(_distance(*_shares(halves.sum(0))), _distance(*_shares(own))) / 2
    if halves.any() and not own.any():
        found.append("Its texts have no words.")
    elif own.any(axis=1).all() and distance**2 > chance**2 + _MOST_DISTANCE**2 and distance > 1.5 * chance:
        what = "words" if known["bytes"] else "palettes"
        found.append(f"Its {what} are unlike any mix of the run's classes: {distance:.0%} would have to change.")
    return found


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / np.maximum(counts.sum(-1, keepdims=True), 1e-9)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(first - second).sum() / 2)
