"""The profiles that the colour experiment uses, shuffled and dealt into folds."""

from dataclasses import dataclass

import numpy as np

from ..corpus.roster import rank_within
from ..kernels import themes
from ..kernels.points import crosstab, distinct
from .evaluation.split import deal_evenly, fold_of
from .profiles import Profiles
from .sides import Sides

FOLDS, PALETTE_FOLDS, TEST = "folds", "palette-folds", "test"
_NEVER_SCORED = -1


@dataclass(frozen=True)
class Sample:
    """Arrays with a value for each row in use, in an order that the input's own cannot affect."""

    rows: np.ndarray  # their places in the corpus
    colors: np.ndarray
    ranks: np.ndarray
    labels: np.ndarray
    authors: np.ndarray
    palettes: np.ndarray  # a number for each
    folds: dict[str, np.ndarray]  # by split
    subsets: dict[str, np.ndarray]
    members: dict[tuple[str, bool], np.ndarray]  # by subset, and whether it is balanced
    n_classes: int
    n_folds: int

    @classmethod
    def of(cls, sides: Sides, profiles: Profiles, n_folds: int, seed: int) -> Sample:
        """With a test corpus there is one fold, and the input is never scored."""
        roster, n_classes = sides.roster, len(sides.roster.classes)
        rows = np.random.default_rng(seed).permutation(roster.order[roster.used[roster.order]])
        colors, labels, authors = profiles.colors[rows], roster.label[rows].astype(np.int64), roster.author[rows]
        palettes = distinct(colors)[1]
        if "test" in sides.tallies:
            folds, n_folds = {TEST: np.where(sides.held[rows], 0, _NEVER_SCORED)}, 1
        else:
            _, firsts, places = np.unique(authors, return_index=True, return_inverse=True)
            by_palette = deal_evenly(palettes[firsts[places]], n_folds)  # an author goes with one of theirs
            folds = {FOLDS: fold_of(roster.ids, n_folds, seed)[authors], PALETTE_FOLDS: by_palette}
        subsets, members = themes.subsets(colors, profiles.fields, profiles.designs[rows]), {}
        for name, inside in subsets.items():
            members[name, False] = inside
            members[name, True] = np.zeros(len(rows), bool)
            for side in (sides.held[rows], ~sides.held[rows]):  # with a test corpus, each is balanced by itself
                members[name, True] |= _balanced(inside & side, labels, n_classes, next(iter(folds.values())).clip(0))
        ranks = profiles.ranks[rows]
        return cls(rows, colors, ranks, labels, authors, palettes, folds, subsets, members, n_classes, n_folds)

    @property
    def learned(self) -> np.ndarray:
        """The rows that the saved model learns from."""
        return self.folds[TEST] == _NEVER_SCORED if TEST in self.folds else self.subsets["T1"]

    def sides(self, split: str, subset: str, balanced: bool, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that train, and those that are scored."""
        inside, is_held = self.members[subset, balanced], self.folds[split] == fold
        held = np.flatnonzero(inside & is_held)
        if split == PALETTE_FOLDS:  # an author's other palettes may be in any fold
            is_held = np.isin(self.palettes, self.palettes[held], kind="table") | is_held
        return np.flatnonzero(inside & ~is_held), held

    def can_score(self, split: str, subset: str, balanced: bool, fewest: int) -> bool:
        """Whether it has `fewest` rows and two classes, and every fold has something to learn from."""
        labels = self.labels[self.members[subset, balanced]]
        if len(labels) < max(2, fewest) or labels.min() == labels.max():
            return False
        sizes = [list(map(len, self.sides(split, subset, balanced, fold))) for fold in range(self.n_folds)]
        return any(held for _, held in sizes) and all(training for training, held in sizes if held)


def _balanced(inside: np.ndarray, labels: np.ndarray, n_classes: int, folds: np.ndarray) -> np.ndarray:
    """As many rows of each class as the rarest has, spread over the folds as nearly like its rows as can be.

    Otherwise one fold's minority would be its training's majority, and weak models would score below chance.
    """
    counts = crosstab(folds[inside], labels[inside], folds.max() + 1, n_classes)
    rarest = counts[:, np.where(counts.any(axis=0), counts.sum(0), len(labels) + 1).argmin()]
    surplus = rank_within(folds * n_classes + labels, inside) - rarest[folds]
    order, kept = np.argsort(surplus, kind="stable"), inside.copy()
    kept[order] &= rank_within(labels[order], inside[order]) < rarest.sum()
    return kept
