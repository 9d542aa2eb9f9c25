"""What tells a row's label without any study of its author: another column, a tag in the text, or its place."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import bdtrc

from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.columns import UNREADABLE, key
from ..corpus.errors import some
from ..corpus.roster import Roster
from ..corpus.schema import as_text
from .evaluation.split import fold_of
from .ngram_counts import NgramCounts
from .options import AuditOptions

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_LEAST_GAIN, _LEAST_RUNS = 0.7, 0.25  # of the way from chance to certainty: for a column, and for the order
_LEAST_ERRORS = 4.0  # standard errors above chance
_LEAST_COVER, _LEAST_RATIO, _FALSE_ALARMS = 0.1, 50, 0.001
_MOST_FEATURES = 500

_COLUMNS = pa.schema(
    {"column": pa.string(), "accuracy": pa.float64(), "baseline": pa.float64(), "gives_away": pa.bool_()}
)


def columns(rows: pa.Table, roster: Roster, options: AuditOptions) -> pa.Table:
    """How well each other column alone tells the class of held-out authors, the best first.

    An author counts once, spread over their rows.
    """
    used, found = roster.order[roster.used[roster.order]], []
    labels, authors = roster.label[used], roster.author[used]
    weights, folds = 1 / np.bincount(authors)[authors], fold_of(roster.ids, options.folds or 0, options.seed)[authors]
    baseline = float(np.bincount(labels, weights).max() / weights.sum())
    for name in rows.column_names:
        if name.startswith(" ") or name in (UNREADABLE, key(options.label)):
            continue
        try:
            ranks = _ranks(as_text(rows[name], name))[used]
        except InputError:  # lists and the like
            continue
        answers = _by_nearest_value(ranks, labels, weights, folds)
        right = float(np.average(answers == labels, weights=weights))
        telling = right >= baseline + _LEAST_GAIN * (1 - baseline) and _beats_chance(labels, answers, weights)
        found.append({"column": name, "accuracy": right, "baseline": baseline, "gives_away": telling})
    return pa.Table.from_pylist(sorted(found, key=lambda row: (-row["accuracy"], row["column"])), _COLUMNS)


def _ranks(cells: pa.ChunkedArray) -> np.ndarray:
    """Of the distinct values: numbers by size and then the rest by spelling."""
    encoded = pc.utf8_trim_whitespace(cells.fill_null("")).combine_chunks().dictionary_encode()
    values = encoded.dictionary
    numbers = pc.if_else(pc.match_substring_regex(values, _NUMBER), values, None).cast(pa.float64())
    order = pc.sort_indices(pa.table({"n": numbers, "v": values}), [("n", "ascending"), ("v", "ascending")])
    return np.argsort(order.to_numpy())[encoded.indices.to_numpy()]


def _by_nearest_value(ranks: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The other folds' commonest class for a row's value, or for the next value up, which finds ranges of ids."""
    answers, n_classes = np.empty_like(labels), labels.max() + 1
    cells, places = np.unique(ranks * n_classes + labels, return_inverse=True)
    for fold in np.unique(folds):
        votes = np.bincount(places, weights * (folds != fold))
        best = np.flatnonzero(votes)
        best = cells[best[np.lexsort([-votes[best], cells[best] // n_classes])]]
        values, firsts = np.unique(best // n_classes, return_index=True)
        nearest = np.searchsorted(values, ranks[folds == fold]).clip(max=len(values) - 1)
        answers[folds == fold] = best[firsts[nearest]] % n_classes
    return answers


def features(runner: Runner, counts: NgramCounts, chosen: np.ndarray, classes: list[str]) -> pa.Table:
    """N-grams that many of one class's documents have and hardly any other does, from too many authors for chance."""
    documents, authors = (counts.spread(runner, chosen, own) for own in (np.arange(len(chosen)), counts.units.authors))
    sizes = np.bincount(counts.labels[chosen], minlength=len(classes))[:, None]
    firsts = np.unique(counts.units.authors[chosen], return_index=True)[1]
    chance = np.bincount(counts.labels[chosen][firsts], minlength=len(classes)) / len(firsts)
    owners, found = np.nonzero(documents >= _LEAST_COVER * sizes)
    uses, size = documents[owners, found], sizes[owners, 0]
    share, rest = uses / size, (documents[:, found].sum(0) - uses) / (sizes.sum() - size)

    writers = authors[owners, found]
    by_chance = bdtrc(writers - 1, authors[:, found].sum(0), chance[owners]) * documents.size
    kept = np.flatnonzero((share >= _LEAST_RATIO * rest) & (by_chance <= _FALSE_ALARMS))
    kinds = np.repeat([kind for kind, _ in counts.recipe.blocks], list(map(len, counts.matrix.ngrams)))
    table = {
        "ngram": pa.concat_arrays(counts.matrix.ngrams).take(found),
        "kind": kinds[found],
        "class": pa.array(classes).take(owners),
        "share": share,
        "rest_share": rest,
        "authors": writers,
    }
    order = [("share", "descending"), ("kind", "descending"), ("ngram", "ascending")]
    return pa.table(table).take(kept).sort_by(order)[:_MOST_FEATURES]


def label_order(roster: Roster) -> dict[str, Any]:
    """How often a row has the class of the row before it, where their authors differ."""
    labels, authors = roster.label[roster.used], roster.author[roster.used]
    labels = labels[np.diff(authors, prepend=-1) != 0]
    same, chance = float((np.diff(labels) == 0).mean()), float(((np.bincount(labels) / len(labels)) ** 2).sum())
    has_runs = same >= chance + _LEAST_RUNS * (1 - chance)
    is_sorted = has_runs and _beats_chance(labels[1:], labels[:-1], np.ones(len(labels) - 1))
    return {"same_as_before": same, "chance": chance, "is_sorted": is_sorted}


def _beats_chance(labels: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> bool:
    """By the test for Cohen's kappa, which holds for a rare class too."""
    n, n_classes = weights.sum(), max(labels.max(), answers.max()) + 1
    true, called = (np.bincount(own, weights, n_classes) / n for own in (labels, answers))
    chance = true @ called
    variance = max(0, chance + chance**2 - (true * called) @ (true + called)) / n
    return bool(np.average(answers == labels, weights=weights) - chance > _LEAST_ERRORS * variance**0.5 + 1e-9)


def leaks(by_column: pa.Table, by_feature: pa.Table, order: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for row in by_column.filter(by_column["gives_away"]).to_pylist():
        message = f"Column {row['column']!r} alone gives the class of {row['accuracy']:.1%} of held-out authors."
        yield {"kind": "column", "names": [row["column"]], "message": f"{message} Keep it out of any model."}
    if names := by_feature["ngram"].to_pylist():
        message = f"One class has {some(names, 5)} in many documents, and the others hardly ever."
        yield {"kind": "feature", "names": names, "message": f"{message} Remove any that is a tag, and not language."}
    if order["is_sorted"]:
        message = (
            f"The input is sorted by label: {order['same_as_before']:.1%} of rows have the class of the author before, "
            f"against {order['chance']:.1%} by chance. Shuffle it before any stream or split by position."
        )
        yield {"kind": "order", "message": message}
