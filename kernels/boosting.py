"""Gradient boosting on how colours look, with a shrunken effect for each exact colour and palette.

The trees carry over to palettes that were never met. The effects hold what is known of the popular ones, which a tree
could single out only by bending its answer for their neighbours.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .color import oklab
from .points import crosstab, distinct, find, softmax

ROUNDS, DEPTH, RATE = 100, 5, 0.1
MAX_DEPTH = 8  # a leaf's number is one byte
_BINS, _TRIED_FEATURES, _SEARCHED_PALETTES, _EFFECT_SWEEPS = 64, 10, 12_000, 8
_LEAF_PRIOR, _COLOR_PRIOR, _PALETTE_PRIOR = 5.0, 8.0, 3.0  # one over the variance that each has, in log odds
_MOST_COPIES = 10  # to the trees, a palette counts for fewer rows than this

_helper = register_jitable(_nrt=False, error_model="numpy")


@dataclass(frozen=True)
class Boosted:
    """A tree asks one question throughout a level. Each class has a score, but the first of two has none."""

    base: np.ndarray
    splits: np.ndarray  # trees by levels, each a feature and the last bin on its left
    leaves: np.ndarray  # trees by leaves by scores
    keys: list[np.ndarray]  # what two or more rows shared: the colours of each column, then whole palettes
    effects: list[np.ndarray]

    @classmethod
    def fit(
        cls,
        colors: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        seed: int = 0,
        rounds: int = ROUNDS,
        depth: int = DEPTH,
        rate: float = RATE,
    ) -> Boosted:
        """Three classes take twice the `rounds`, and more take three times."""
        (palettes, places), rng = distinct(colors), np.random.default_rng(seed)
        order = rng.permutation(len(palettes))
        palettes, counts = palettes[order], crosstab(places, labels, len(order), n_classes)[order].astype(float)
        sizes, features = counts.sum(1), appearance(palettes)
        damping = _MOST_COPIES / (_MOST_COPIES + sizes - 1)
        logs = np.log(damping @ counts + 1)
        base, n_trees = logs[1:] - logs[0] if n_classes == 2 else logs, rounds * min(n_classes - 1, 3)
        counts, scores = counts[:, -len(base) :].copy(), np.tile(base, (len(palettes), 1))

        tried = rng.random((n_trees, depth, len(features))).argsort(axis=2)[..., :_TRIED_FEATURES].copy()
        splits, leaves = np.zeros((n_trees, depth, 2), np.int64), np.zeros((n_trees, 1 << depth, len(base)))
        firsts = rng.integers(len(palettes), size=n_trees)
        _grow(features, counts * damping[:, None], sizes * damping, tried, firsts, rate, scores, splits, leaves)

        keys, groups = [], []
        for part in _parts(palettes):
            values, members = distinct(part)
            is_shared = np.bincount(members, sizes) > 1
            keys.append(values[is_shared])
            groups.append(np.where(is_shared, np.cumsum(is_shared) - 1, -1)[members])
        effects = [np.zeros((len(values), len(base))) for values in keys]
        for _ in range(_EFFECT_SWEEPS):
            for members, own in zip(groups, effects, strict=True):
                _adjust(members, counts, sizes, _PALETTE_PRIOR if own is effects[-1] else _COLOR_PRIOR, scores, own)
        return cls(base, splits, leaves, keys, effects)

    @classmethod
    def restored(cls, saved: dict[str, Any], n_colors: int, n_classes: int) -> Boosted:
        """From its fields as nested lists. The kernels check no bounds, so everything that they index is checked."""
        n_scores, n_features = 1 if n_classes == 2 else n_classes, len(appearance(np.zeros((1, n_colors), np.int32)))
        splits, widths = np.array(saved["splits"], np.int64), [1] * n_colors + [n_colors]
        n_trees, depth, _ = splits.shape
        if splits.shape[2] != 2 or depth > MAX_DEPTH or not np.isin(splits[..., 0], range(n_features)).all():
            raise ValueError("its trees do not match its colours")
        keys = [np.array(own, np.int32).reshape(-1, width) for own, width in zip(saved["keys"], widths, strict=True)]
        effects = [
            np.array(e, float).reshape(len(own), n_scores) for e, own in zip(saved["effects"], keys, strict=True)
        ]
        leaves = np.array(saved["leaves"], float).reshape(n_trees, 1 << depth, n_scores)
        return cls(np.array(saved["base"], float).reshape(n_scores), splits, leaves, keys, effects)

    def probabilities(self, colors: np.ndarray) -> np.ndarray:
        palettes, places = distinct(colors)
        scores = np.tile(self.base, (len(palettes), 1))
        _add_trees(appearance(palettes), self.splits, self.leaves, scores)
        for part, keys, effects in zip(_parts(palettes), self.keys, self.effects, strict=True):
            found = find(part, keys)
            scores[found >= 0] += effects[found[found >= 0]]
        return softmax(np.c_[np.zeros(len(scores)), scores] if len(self.base) == 1 else scores)[places]


def _parts(palettes: np.ndarray) -> list[np.ndarray]:
    return [*np.split(palettes, palettes.shape[1], axis=1), palettes]


def appearance(palettes: np.ndarray) -> np.ndarray:
    """Features by palettes, in fixed bins: five for each colour, and four for their mean if there are several.

    Bin 0 is for a missing colour, and for the hue of a grey.
    """
    features, total = [], np.zeros((4, len(palettes)))
    for column in palettes.T:
        light, red, yellow = oklab(column)
        chroma, turn = np.sqrt(red**2 + yellow**2), np.arctan2(yellow, red) / (2 * np.pi)
        hue = np.where(chroma > 0.005, (turn - 0.1) % 1, -1)  # the circle is cut between red and orange
        features.append(_binned(light, 0.5 + red / 0.6, 0.5 + yellow / 0.6, chroma / 0.33, hue) * (column >= 0))
        total += np.stack([light, red, yellow, chroma]) * (column >= 0)
    if len(features) > 1:
        light, red, yellow, chroma = total / np.maximum((palettes >= 0).sum(1), 1)
        features.append(_binned(light, 0.5 + red / 0.4, 0.5 + yellow / 0.4, chroma / 0.25))
    return np.concatenate(features)


def _binned(*shares: np.ndarray) -> np.ndarray:
    return (1 + np.stack(shares) * (_BINS - 1)).clip(0, _BINS - 1).astype(np.uint8)


@register_jitable(_nrt=False, error_model="numpy", forceinline=True)
def _set_slopes(scores: np.ndarray, counts: np.ndarray, sizes: np.ndarray, row: int, slopes: np.ndarray) -> None:
    """The log-likelihood's slope and curvature for each of a palette's scores."""
    total = 1.0 if scores.shape[1] == 1 else 0.0
    for score in range(scores.shape[1]):
        slopes[row, score, 0] = np.exp(scores[row, score])
        total += slopes[row, score, 0]
    for score in range(scores.shape[1]):
        share = slopes[row, score, 0] / total
        slopes[row, score, 0] = counts[row, score] - sizes[row] * share
        slopes[row, score, 1] = sizes[row] * share * (1 - share)


@_helper
def _best_cut(table: np.ndarray, n_leaves: int, gains: np.ndarray) -> int:
    """From one feature's slopes and curvatures by leaf and bin."""
    for leaf in range(n_leaves):
        for bin_ in range(leaf * _BINS + 1, (leaf + 1) * _BINS):
            table[bin_, 0] += table[bin_ - 1, 0]
            table[bin_, 1] += table[bin_ - 1, 1]
        slope, curve = table[(leaf + 1) * _BINS - 1, 0], table[(leaf + 1) * _BINS - 1, 1]
        for bin_ in range(_BINS):
            left, bend = table[np.uint64(leaf * _BINS + bin_), 0], table[np.uint64(leaf * _BINS + bin_), 1]
            gain = left**2 / (bend + _LEAF_PRIOR) + (slope - left) ** 2 / (curve - bend + _LEAF_PRIOR)
            gains[bin_] = gain + (gains[bin_] if leaf else 0.0)
    best = 0
    for bin_ in range(_BINS):
        best = bin_ if gains[bin_] > gains[best] else best
    return best


@_helper
def _descend(features: np.ndarray, feature: int, last_bin: int, at: np.ndarray) -> None:
    for row in range(len(at)):
        at[row] = 2 * at[row] + (features[feature, row] > np.uint8(last_bin))


@_helper
def _add_leaves(leaves: np.ndarray, at: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(at)):
        for score in range(scores.shape[1]):
            scores[row, score] += leaves[at[row], score]


@njit(nogil=True, cache=True, error_model="numpy")
def _grow(
    features: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    tried: np.ndarray,
    firsts: np.ndarray,
    rate: float,
    scores: np.ndarray,
    splits: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """A run of palettes chooses a tree's questions, for one score, and the others give its answers for all.

    Questions that only fit noise therefore get answers near zero, and no early stopping is needed.
    """
    n_rows, n_scores = scores.shape
    slopes, n_searched = np.empty((n_rows, n_scores, 2)), min(n_rows // 2, _SEARCHED_PALETTES)
    table, gains = np.empty((leaves.shape[1] * _BINS, 2)), np.empty(_BINS)
    for tree in range(len(splits)):
        for row in range(n_rows):
            _set_slopes(scores, counts, sizes, row, slopes)
        at, first, chosen = np.zeros(n_rows, np.uint8), firsts[tree], tree % n_scores
        runs = (first, min(n_rows, first + n_searched)), (0, max(0, first + n_searched - n_rows))
        for level in range(splits.shape[1]):
            most = -1.0
            for feature in tried[tree, level]:
                table[: _BINS << level] = 0
                for start, stop in runs:
                    for searched in range(np.uint64(start), np.uint64(stop)):
                        cell = np.uint32(at[searched] * _BINS + features[feature, searched])
                        table[cell, 0] += slopes[searched, chosen, 0]
                        table[cell, 1] += slopes[searched, chosen, 1]
                cut = _best_cut(table, 1 << level, gains)
                if gains[cut] > most:
                    most, splits[tree, level, 0], splits[tree, level, 1] = gains[cut], feature, cut
            _descend(features, splits[tree, level, 0], splits[tree, level, 1], at)
        curves = np.full(leaves.shape[1:], _LEAF_PRIOR)
        for start, stop in ((runs[1][1], first), (runs[0][1], n_rows)):
            for other in range(np.uint64(start), np.uint64(stop)):
                for score in range(n_scores):
                    leaves[tree, at[other], score] += slopes[other, score, 0]
                    curves[at[other], score] += slopes[other, score, 1]
        for leaf in range(leaves.shape[1]):
            for score in range(n_scores):
                leaves[tree, leaf, score] *= rate / curves[leaf, score]
        _add_leaves(leaves[tree], at, scores)


@njit(nogil=True, cache=True, error_model="numpy")
def _adjust(
    members: np.ndarray, counts: np.ndarray, sizes: np.ndarray, prior: float, scores: np.ndarray, effects: np.ndarray
) -> None:
    """One Newton step, of limited length, for every group's effect. Group -1 has none."""
    n_rows, n_scores = scores.shape
    slopes, steps, curves = np.empty((n_rows, n_scores, 2)), np.zeros(effects.shape), np.full(effects.shape, prior)
    for row in range(n_rows):
        if members[row] >= 0:
            _set_slopes(scores, counts, sizes, row, slopes)
            for score in range(n_scores):
                steps[members[row], score] += slopes[row, score, 0]
                curves[members[row], score] += slopes[row, score, 1]
    # Several scores move at once, and their pulls on each other would make whole steps swing to and fro.
    share = 1.0 if n_scores == 1 else 0.5
    for group in range(len(effects)):
        for score in range(n_scores):
            step = (steps[group, score] - prior * effects[group, score]) / curves[group, score]
            steps[group, score] = max(-1.0, min(1.0, share * step))
            effects[group, score] += steps[group, score]
    for row in range(n_rows):
        if members[row] >= 0:
            for score in range(n_scores):
                scores[row, score] += steps[members[row], score]


@njit(nogil=True, cache=True)
def _add_trees(features: np.ndarray, splits: np.ndarray, leaves: np.ndarray, scores: np.ndarray) -> None:
    for tree in range(len(splits)):
        at = np.zeros(len(scores), np.uint8)
        for level in range(splits.shape[1]):
            _descend(features, splits[tree, level, 0], splits[tree, level, 1], at)
        _add_leaves(leaves[tree], at, scores)
