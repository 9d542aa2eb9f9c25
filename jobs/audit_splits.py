"""The ways in which `audit` splits one matrix of documents, from the loosest to the null."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..cluster.svms import Trial
from ..corpus import InputError, labels
from ..corpus.columns import key
from ..corpus.roster import Roster
from .evaluation.split import check_folds, deal_evenly, fold_of
from .ngram_counts import NgramCounts
from .options import AuditOptions

Split = list[Trial]
Name = tuple[str, str]  # a score's model and variant

RANDOM, AUTHORS, CLEAN = ("random-folds", "default"), ("author-folds", "default"), ("deduplicated", "default")
HELD_OUT, CONTROL, SHUFFLED = ("confounder", "default"), ("confounder", "control"), ("shuffled", "default")


def confounder_values(rows: pa.Table, roster: Roster, name: str | None) -> np.ndarray | None:
    """A number for each row's value. Having none is a value too."""
    if not name:
        return None
    values = labels.encode(rows[key(name)])[1] + 1
    if not np.ptp(values[roster.used]):
        raise InputError(f"--confounder needs two or more values, but {name!r} has one in the rows in use.")
    return values


def plan(counts: NgramCounts, roster: Roster, values: np.ndarray | None, options: AuditOptions) -> dict[Name, Split]:
    """`roster` is the one without duplicates."""
    n_folds, rng, units = options.folds or 0, np.random.default_rng(options.seed), counts.units
    by_author, is_clean = fold_of(roster.ids, n_folds, options.seed)[units.authors], roster.used[units.rows]
    at_random, everything = np.empty_like(by_author), np.ones_like(is_clean)
    at_random[counts.order] = rng.permutation(len(by_author)) % n_folds
    check_folds(by_author[is_clean])
    if len(np.unique(units.authors)) == len(by_author):  # folds of authors are then random folds of documents
        at_random = by_author
    found = {
        RANDOM: _crossed(counts, everything, at_random),
        AUTHORS: _crossed(counts, everything, by_author),
        CLEAN: _crossed(counts, is_clean, by_author),
    }
    if values is not None:
        rows = counts.among(is_clean)
        by_value, mixed = np.zeros((2, len(is_clean)), np.int64)
        by_value[rows] = deal_evenly(np.unique(values[units.rows[rows]], return_inverse=True)[1], n_folds)
        is_authors = not np.diff(by_value[rows])[np.diff(units.authors[rows]) == 0].any()
        for label in range(counts.n_classes):  # so that the control's folds have the same mix of classes
            own = rows[counts.labels[rows] == label]
            mixed[own] = _among_authors(by_value[own], units.authors[own] if is_authors else np.arange(len(own)), rng)
        for name, folds in ((HELD_OUT, by_value), (CONTROL, mixed)):
            found[name] = _crossed(counts, is_clean, folds, None if is_authors else by_author)
    return found


def shuffled(counts: NgramCounts, split: Split, seed: list[int]) -> Split:
    """With the scored authors' labels dealt out among them again."""
    rows, dealt = counts.among(np.any([trial.scored for trial in split], axis=0)), counts.labels.copy()
    dealt[rows] = _among_authors(dealt[rows], counts.units.authors[rows], np.random.default_rng(seed))
    return [replace(trial, labels=dealt) for trial in split]


def _among_authors(values: np.ndarray, authors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every row takes the value of one other author's first row."""
    _, firsts, numbers = np.unique(authors, return_index=True, return_inverse=True)
    return rng.permutation(values[firsts])[numbers]


def _crossed(counts: NgramCounts, among: np.ndarray, folds: np.ndarray, others: np.ndarray | None = None) -> Split:
    """A row is scored by a model that met no row of its fold, nor of its fold among the `others`."""
    others = folds if others is None else others
    cells = np.unique(folds[among] << 32 | others[among]).tolist()
    return [
        Trial(counts.labels, among & (folds != fold) & (others != other), among & (folds == fold) & (others == other))
        for fold, other in (divmod(cell, 1 << 32) for cell in cells)
    ]
