"""The strongest linear model: tf-idf of word and character n-grams under an SVM, as won PAN 2017.

1. Count every author's, or every document's, n-grams once, and drop those that the whole corpus has too seldom.
2. For each fold, work out the vocabulary and idf of the other folds, fit an SVM on them, and score it.
3. Calibrate the held-out margins, fit on everyone, and list the strongest n-grams.
"""

import functools
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cluster.runner import Runner
from ..cluster.svms import Trial
from ..corpus.columns import Request
from ..corpus.sources import Sources
from ..kernels.calibration import Calibration
from ..kernels.ngrams.svm import SparseSVM, by_class
from ..kernels.points import crosstab
from . import likeness, runs
from .assignments import Assigner, author_means
from .evaluation.scores import accuracy, class_means, reliability
from .evaluation.split import check_folds, fold_of
from .job import How, open_job
from .ngram_counts import NgramCounts, settled
from .ngrams_model import NgramsModel
from .options import NgramsOptions
from .report.ngrams import render
from .sides import read_sides

FILES = ("features.csv", "assignments.parquet", "authors.parquet", "model.json", "report.html")
_LISTED, _LISTED_ROWS = 500, 5
_TEST = -1  # as a fold


@dataclass(frozen=True)
class Result:
    """What the run's folder holds."""

    summary: dict[str, Any]
    features: pa.Table
    assignments: pa.Table
    authors: pa.Table
    model: NgramsModel


def run(
    inputs: Sources,
    label: str,
    *,
    test: Sources | None = None,
    **settings: Any,
) -> Result:
    """Run the study on paths or tables. `settings` are the fields of `NgramsOptions` and `How`."""
    how = How.taken_from(settings)
    options = NgramsOptions(label=label, **settings)

    with open_job("ngrams", how, FILES, {"inputs": inputs, "test": test}, Request.of(options), options) as job:
        runner = job.runner
        sides = read_sides(job, options, "texts")
        sketch = job.folder and likeness.sketch_study(runner, sides)
        roster, per_document = sides.roster, options.unit == "document"
        options = settled(options, sides, per_document)
        counts = NgramCounts.of(runner, sides, options, per_document)
        matrix, recipe, units = counts.matrix, counts.recipe, counts.units
        folds = fold_of(roster.ids, options.folds or 0, options.seed)[units.authors]
        folds[sides.held[units.rows]] = _TEST
        margins, svm = _cross_validate(runner, counts, folds)

        with runner.stage("assign", "numpy"):
            calibrations, probabilities, findings = _judge(counts, folds, margins, options)
            spread = counts.spread(runner, folds != _TEST, np.arange(len(folds)))
            kept = svm.idf > 0
            by_block = np.split(kept, np.cumsum(list(map(len, matrix.ngrams)))[:-1])
            ngrams = [block.filter(own) for block, own in zip(matrix.ngrams, by_block, strict=True)]
            svm, columns = (
                replace(svm, idf=svm.idf[kept], weights=svm.weights[kept]),
                {"text": options.text, "author": options.author, "label": label},
            )
            model = NgramsModel(roster.classes, recipe, ngrams, svm, calibrations, columns, findings["confusion"])
            features = _strongest(model, spread[:, kept])
            assigner = Assigner(runner, sides.corpus, roster, roster.used if test is None else sides.held)
            placed = {"fold": folds[np.unique(units.authors, return_index=True)[1]] + 1} if test is None else {}
            assignments, authors = model.assignments(assigner, units, probabilities, **placed)

        summary = job.finish(
            asdict(options),
            **findings,
            **sides.tallies,
            features={f"{symbol} {n}": len(own) for (symbol, n), own in zip(recipe.blocks, ngrams, strict=True)},
        )
        contents = (
            features,
            assignments,
            authors,
            runs.model_file(model, sketch),
            functools.partial(render, summary, features, model),
        )
        assignments, authors = job.write(FILES, contents, summary)
    return Result(summary, features, assignments, authors, model)


def _cross_validate(runner: Runner, counts: NgramCounts, folds: np.ndarray) -> tuple[np.ndarray, SparseSVM]:
    """Each unit's margins from a model that did not meet its author, and the model of the whole input."""
    check_folds(present := np.unique(folds[folds != _TEST]))
    trials = [
        Trial(counts.labels, ~np.isin(folds, [fold, _TEST]), folds == fold, is_saved=fold == _TEST)
        for fold in (_TEST, *present)
    ]
    with runner.stage("learn") as stage:
        margins, (found, (svm,)) = np.empty((len(folds), counts.n_classes)), counts.fit(runner, stage, trials)
        for trial, own in zip(trials, found, strict=True):
            margins[trial.scored] = own
    return margins, svm


def _judge(
    counts: NgramCounts, all_folds: np.ndarray, margins: np.ndarray, options: NgramsOptions
) -> tuple[dict[str, Calibration], dict[str, np.ndarray], dict[str, Any]]:
    """By unit, the calibration to save and the probabilities; then the findings. A fold is calibrated on the rest."""
    means, firsts = author_means(margins[counts.order], counts.units.authors[counts.order])
    by_unit: dict[str, Any] = {"author": (means, counts.order[firsts])}
    if counts.recipe.per_document:
        by_unit["document"] = margins, slice(None)
    calibrations, probabilities, findings = {}, {}, dict[str, Any](scores=[], confusion={}, reliability={})
    is_test, seed, n_classes = (all_folds == _TEST).any(), options.seed, counts.n_classes
    for unit, (own, rows) in by_unit.items():
        labels, folds, found = counts.labels[rows].astype(np.int64), all_folds[rows], np.empty_like(own)
        for fold in np.union1d(folds, [_TEST]).tolist():
            others = ~np.isin(folds, [fold, _TEST])
            calibration = calibrations[unit, fold] = Calibration.fit(own[others], labels[others])
            found[folds == fold] = calibration.probabilities(own[folds == fold])
        probabilities[unit], scored = found, (folds == _TEST) == is_test
        judged = labels[scored], found[scored].argmax(1), counts.units.authors[rows][scored]
        about = {
            "model": "svm",
            "variant": f"trained per {options.unit}",
            "split": "test" if is_test else "folds",
        }
        metrics = [accuracy(*judged, seed), *class_means(*judged, n_classes, seed)]
        findings["scores"] += [about | {"unit": unit} | metric for metric in metrics]
        findings["confusion"][unit] = crosstab(*judged[:2], n_classes, n_classes).tolist()
        findings["reliability"][unit] = reliability(found[scored].max(1), judged[0] == judged[1])
    return {unit: calibrations[unit, _TEST] for unit in by_unit}, probabilities, findings


def _strongest(model: NgramsModel, spread: np.ndarray) -> pa.Table:
    """Each class's highest weights. An n-gram that few of its rows have may be one person's, and is not listed."""
    weights, ngrams, tables = by_class([model.svm.weights]), pa.concat_arrays(model.ngrams), []
    symbols = np.repeat([symbol == "word" for symbol, _ in model.recipe.blocks], list(map(len, model.ngrams)))
    for name, own, uses in zip(model.classes, weights.T, spread, strict=True):
        for symbol, is_kind in (("word", symbols), ("char", ~symbols)):
            listed = np.flatnonzero(is_kind & (uses >= _LISTED_ROWS) & (own > 0))
            listed = listed[own[listed] >= np.sort(own[listed])[-_LISTED:].min(initial=np.inf)]
            listed = listed[pc.sort_indices(ngrams.take(listed))]  # their columns follow the partitions
            top = listed[np.argsort(-own[listed], kind="stable")[:_LISTED]]
            columns = {"class": [name] * len(top), "kind": [symbol] * len(top)}
            tables.append(
                pa.table(
                    {n: pa.array(cells, pa.string()) for n, cells in columns.items()}
                    | {
                        "ngram": ngrams.take(top),
                        "weight": own[top],
                        "rows": uses[top],
                        "rest_rows": spread[:, top].sum(0) - uses[top],
                    }
                )
            )
    return pa.concat_tables(tables)
