"""A study's n-grams as one matrix, for `ngrams` and `audit` to fit their models on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from dask import delayed

from ..cluster.authors import batch_authors, sampling_notes
from ..cluster.ngrams import Matrix, count_ngrams
from ..cluster.runner import Runner, Stage
from ..cluster.svms import Trial, fit_trials
from ..corpus import InputError
from ..corpus.roster import LENGTH
from ..kernels.ngrams.blocks import groups_with
from ..kernels.ngrams.recipe import Recipe
from ..kernels.ngrams.svm import Settings, SparseSVM
from .ngrams_model import Units
from .options import SVMOptions
from .sides import Sides

_CHARACTER_BYTES = 150 << 20  # of text for character n-grams, which take about 10 bytes of memory for each


@dataclass(frozen=True)
class NgramCounts:
    """Arrays are by unit."""

    matrix: Matrix
    recipe: Recipe
    settings: Settings
    units: Units
    labels: np.ndarray
    n_classes: int
    order: np.ndarray  # of the units, by author, which the input's own cannot affect

    @classmethod
    def of(cls, runner: Runner, sides: Sides, options: SVMOptions, per_document: bool) -> NgramCounts:
        """The corpus gives up its texts. `options` must be `settled`."""
        recipe = Recipe(
            list(options.words or ()),
            list(options.chars or ()),
            options.lowercase,
            options.max_chars or 0,
            per_document,
        )
        roster, min_rows = sides.roster, options.min_rows or 1
        with runner.stage("n-grams") as stage:
            batches = batch_authors(sides.corpus, roster, whole=True, by_document=per_document)
            sides.tallies["input"]["notes"] += [] if per_document else sampling_notes(sides.corpus, roster)
            units = Units.of(batches, roster, per_document)
            lengths = sides.corpus.rows[LENGTH].to_numpy().astype(np.int64)
            sizes = (
                lengths[units.rows]
                if per_document
                else np.bincount(roster.author, lengths * roster.used)[units.authors]
            )
            matrix = count_ngrams(runner, stage, batches, recipe, min_rows, sizes)
            sides.corpus.parts.clear()
        if not (n_columns := sum(map(len, matrix.ngrams))):
            raise InputError(
                f"There is too little to learn from: no n-gram is in {min_rows:,} rows. Add text, or lower --min-rows."
            )
        settings = Settings(n_columns, recipe.lengths, min_rows, options.cost, options.seed)
        order = np.argsort(np.argsort(roster.order)[units.rows])
        return cls(
            matrix, recipe, settings, units, roster.label[units.rows].astype(np.int16), len(roster.classes), order
        )

    def among(self, chosen: np.ndarray) -> np.ndarray:
        return self.order[chosen[self.order]]

    def fit(self, runner: Runner, stage: Stage, trials: Sequence[Trial]) -> tuple[list[np.ndarray], list[SparseSVM]]:
        order = self.among(np.any([trial.training for trial in trials], axis=0))
        return fit_trials(runner, stage, self.matrix.counts, order, trials, self.n_classes, self.settings)

    def spread(self, runner: Runner, chosen: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Classes by columns: how many groups of the chosen units have the n-gram. A group is within one author."""
        members = (np.flatnonzero(chosen & (self.labels == label)) for label in range(self.n_classes))
        count, n_columns = delayed(groups_with), self.settings.n_columns
        return np.stack(runner.compute([count(self.matrix.counts, rows, groups[rows], n_columns) for rows in members]))


def settled[Options: SVMOptions](options: Options, sides: Sides, per_document: bool) -> Options:
    """With the defaults that depend on the input's size. None depends on its labels."""
    sizes = sides.corpus.rows[LENGTH].to_numpy()[sides.training]
    by_author = np.bincount(np.unique(sides.roster.author[sides.training], return_inverse=True)[1], sizes)
    sizes = np.sort(sizes if per_document else by_author)
    capped = np.cumsum(sizes) + sizes * np.arange(len(sizes))[::-1]  # the whole, if each were cut to this one
    most = int(np.interp(_CHARACTER_BYTES, capped, sizes)) if capped[-1] > _CHARACTER_BYTES else 1 << 30
    return replace(
        options,
        folds=options.folds or (10 if len(by_author) <= 5000 else 5),
        min_rows=options.min_rows or int(np.clip(len(sizes) // 4000, 2, 10)),
        max_chars=options.max_chars or max(most, 100),
    )
