"""A study's rows as one stream, and samples of it that no prolific author dominates."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..corpus.roster import LENGTH, rank_within
from .sides import Sides

_LEAST_CAP, _TIMES_THE_MEDIAN = 20, 5


@dataclass(frozen=True)
class Shuffled:
    """The rows in use, with the training side's first."""

    rows: np.ndarray
    labels: np.ndarray
    authors: np.ndarray
    lengths: np.ndarray
    n_training: int
    n_classes: int

    @classmethod
    def of(cls, sides: Sides, seed: int) -> Shuffled:
        """It starts from the roster's own order, so no order of the input, such as by label, can reach the stream."""
        roster, random = sides.roster, np.random.default_rng(seed)
        training, held = (random.permutation(roster.order[of[roster.order]]) for of in (sides.training, sides.scored))
        rows = np.r_[training, held]
        lengths = sides.corpus.rows[LENGTH].to_numpy()[rows]
        return cls(rows, roster.label[rows], roster.author[rows], lengths, len(training), len(roster.classes))

    @functools.cached_property
    def _in_turn(self) -> np.ndarray:
        """Places on the training side: every author's first, then every author's second, and so on up to the cap."""
        authors = self.authors[: self.n_training]
        turns, documents = rank_within(authors, np.ones(len(authors), bool)), np.bincount(authors)
        cap = max(_LEAST_CAP, _TIMES_THE_MEDIAN * np.median(documents[documents > 0]))
        return np.argsort(turns, kind="stable")[: np.count_nonzero(turns < cap)]

    def sample(self, size: Callable[[np.ndarray], int]) -> Shuffled:
        """Training rows, taken from each author in turn. `size` says how many to take, given their lengths."""
        taken = self._in_turn[: size(self.lengths[self._in_turn])]
        taken = np.random.default_rng(0).permutation(taken)  # a stream of its own
        rows, labels, lengths = self.rows[taken], self.labels[taken], self.lengths[taken]
        return Shuffled(rows, labels, self.authors[taken], lengths, len(taken), self.n_classes)
