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
from dask import delayed

from ..cluster.authors import batch_authors
from ..cluster.ngrams import Matrix, count_ngrams
from ..cluster.runner import Progress, Runner, open_runner
from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.roster import LENGTH
from ..corpus.sources import Sources, names_of
from ..kernels.calibration import Calibration
from ..kernels.engines import Backend, use_gpu
from ..kernels.ngrams.recipe import Recipe
from ..kernels.ngrams.svm import Blocks, SparseSVM
from ..kernels.points import crosstab
from . import likeness, runs
from .assignments import author_means, with_files
from .evaluation.scores import accuracy, class_means, reliability
from .evaluation.split import fold_of
from .ngrams_model import NgramsModel, Units
from .options import NgramsOptions
from .report.ngrams import render
from .sides import Sides, open_corpora, read_sides

FILES = ("features.csv", "assignments.parquet", "authors.parquet", "model.json", "report.html")
_CHARACTER_BYTES = 150 << 20  # of text for character n-grams, which take about 10 bytes of memory for each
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


@dataclass(frozen=True)
class _Problem:
    """Arrays by unit."""

    order: np.ndarray  # of the units, which the input's own cannot affect
    labels: np.ndarray
    authors: np.ndarray
    folds: np.ndarray
    shape: tuple[int, int]
    lengths: np.ndarray
    options: NgramsOptions

    def among(self, chosen: np.ndarray) -> np.ndarray:
        return self.order[chosen[self.order]]


def run(
    inputs: Sources,
    label: str,
    *,
    output: runs.Folder | None = None,
    overwrite: bool = False,
    test: Sources | None = None,
    backend: Backend = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Run the study on paths or tables. `settings` are the fields of `NgramsOptions`.

    Nothing is written unless `output` names a folder.
    """
    options = NgramsOptions(label=label, **settings)
    sources, output = {"inputs": inputs, "test": test}, runs.choose_folder(output, overwrite, FILES, [inputs, test])

    with (
        open_corpora(sources, Request.of(options)) as pieces,
        open_runner(backend, workers, scheduler, progress) as runner,
    ):
        sides = read_sides(runner, pieces["inputs"], pieces.get("test"), options, 0, options.seed, "texts")
        sketch = output and likeness.sketch_study(runner, sides)
        roster, (options, recipe) = sides.roster, _settle(options, sides)
        with runner.stage("n-grams") as stage:
            batches = batch_authors(sides.corpus, roster, weight=2)
            matrix = count_ngrams(runner, stage, batches, recipe, options.min_rows or 1, sides.corpus.n_bytes)
            units = Units.of(batches, roster, recipe.per_document)
            del batches, sides.corpus.parts[:]  # the models need the memory

        folds = np.where(
            sides.held[units.rows], _TEST, fold_of(roster.ids, options.folds or 0, options.seed)[units.authors]
        )
        order, shape = (
            np.argsort(np.argsort(roster.order)[units.rows]),
            (sum(map(len, matrix.ngrams)), len(roster.classes)),
        )
        problem = _Problem(
            order, roster.label[units.rows].astype(np.int64), units.authors, folds, shape, recipe.lengths, options
        )
        margins, svm, spread = _cross_validate(runner, matrix, problem)

        with runner.stage("assign", "numpy"):
            calibrations, probabilities, findings = _judge(problem, margins, recipe.per_document)
            kept = svm.idf > 0
            by_block = np.split(kept, np.cumsum(list(map(len, matrix.ngrams)))[:-1])
            ngrams = [block.filter(own) for block, own in zip(matrix.ngrams, by_block, strict=True)]
            svm, columns = (
                replace(svm, idf=svm.idf[kept], weights=svm.weights[kept]),
                {"text": options.text, "author": options.author, "label": label},
            )
            model = NgramsModel(roster.classes, recipe, ngrams, svm, calibrations, columns, findings["confusion"])
            features = _strongest(model, spread[:, kept])
            assignments, authors = model.assignments(
                roster, units, probabilities, sides.held if test is not None else roster.used
            )
            if test is None:  # everyone is on both sides in turn
                of_authors = pa.array(folds[np.unique(units.authors, return_index=True)[1]] + 1)
                assignments, authors = (
                    assignments.drop_columns("side"),
                    authors.drop_columns("side").add_column(2, "fold", of_authors),
                )
            assignments = with_files(assignments, sides.corpus.rows)

    summary = runs.summarise(
        "ngrams",
        {role: names_of(sources[role]) for role in pieces} | asdict(options),
        runner,
        **findings,
        **sides.tallies,
        features={f"{symbol} {n}": len(own) for (symbol, n), own in zip(recipe.blocks, ngrams, strict=True)},
    )
    if output is not None:
        contents = (
            features,
            assignments,
            authors,
            runs.model_file(model, sketch),
            functools.partial(render, summary, features, model),
        )
        runs.write_folder(output, overwrite, dict(zip(FILES, contents, strict=True)), summary)
    return Result(summary, features, assignments, authors, model)


def _settle(options: NgramsOptions, sides: Sides) -> tuple[NgramsOptions, Recipe]:
    """The defaults that depend on the input's size. None depends on its labels."""
    sizes, per_document = sides.corpus.rows[LENGTH].to_numpy()[sides.training], options.unit == "document"
    by_author = np.bincount(np.unique(sides.roster.author[sides.training], return_inverse=True)[1], sizes)
    sizes = np.sort(sizes if per_document else by_author)
    capped = np.cumsum(sizes) + sizes * np.arange(len(sizes))[::-1]  # the whole, if each were cut to this one
    most = int(np.interp(_CHARACTER_BYTES, capped, sizes)) if capped[-1] > _CHARACTER_BYTES else 1 << 30
    options = replace(
        options,
        folds=options.folds or (10 if len(by_author) <= 5000 else 5),
        min_rows=options.min_rows or int(np.clip(len(sizes) // 4000, 2, 10)),
        max_chars=options.max_chars or max(most, 100),
    )
    return options, Recipe(
        list(options.words), list(options.chars), options.lowercase, options.max_chars or 0, per_document
    )


def _cross_validate(runner: Runner, matrix: Matrix, problem: _Problem) -> tuple[np.ndarray, SparseSVM, np.ndarray]:
    """Each unit's margins from a model that did not meet its author, and the model of the whole input.

    Last come how many of each class's units have each column.
    """
    folds = np.unique(problem.folds[problem.folds != _TEST]).tolist()
    if len(folds) < 2 or not problem.shape[0]:
        raise InputError(
            f"There is too little to learn from: {len(folds)} folds have authors, and {problem.shape[0]} n-grams "
            "are in enough rows. Add text, or lower --min-rows."
        )
    with runner.stage("learn") as stage:
        shared, margins = delayed(problem, traverse=False), np.empty((len(problem.labels), problem.shape[1]))
        tasks = [delayed(_fit)(matrix.counts, shared, fold, runner.backend) for fold in (_TEST, *folds)]
        spread, *found = runner.compute([delayed(_spread)(matrix.counts, shared), *tasks])
        for fold, (own, _, engine) in zip((_TEST, *folds), found, strict=True):
            margins[problem.among(problem.folds == fold)] = own
            stage.engines.add(engine)
    return margins, found[0][1], spread


def _fit(counts: Blocks, problem: _Problem, fold: int, backend: Backend) -> tuple[np.ndarray, SparseSVM | None, str]:
    # One warp a class is no quicker than a core, so only an explicit choice takes the GPU.
    rows, options, gpu = problem.among(~np.isin(problem.folds, [fold, _TEST])), problem.options, use_gpu(backend, False)
    settings = problem.shape, problem.lengths, options.min_rows or 1, options.cost, options.seed, gpu
    svm = SparseSVM.fit(counts, rows, problem.labels[rows], *settings)
    return (
        svm.margins(counts, problem.among(problem.folds == fold)),
        svm if fold == _TEST else None,
        "cupy" if gpu else "numba",
    )


def _spread(counts: Blocks, problem: _Problem) -> np.ndarray:
    members = (
        np.flatnonzero((problem.labels == label) & (problem.folds != _TEST)) for label in range(problem.shape[1])
    )
    return np.stack([counts.rows_with(rows, problem.shape[0]) for rows in members])


def _judge(
    problem: _Problem, margins: np.ndarray, per_document: bool
) -> tuple[dict[str, Calibration], dict[str, np.ndarray], dict[str, Any]]:
    """By unit, the calibration to save and the probabilities; then the findings. A fold is calibrated on the rest."""
    means, firsts = author_means(margins[problem.order], problem.authors[problem.order])
    by_unit = {"author": (means, problem.order[firsts])} | (
        {"document": (margins, slice(None))} if per_document else {}
    )
    calibrations, probabilities, findings = {}, {}, dict[str, Any](scores=[], confusion={}, reliability={})
    is_test, seed, n_classes = (problem.folds == _TEST).any(), problem.options.seed, problem.shape[1]
    for unit, (own, rows) in by_unit.items():
        labels, folds, found = problem.labels[rows], problem.folds[rows], np.empty_like(own)
        for fold in np.union1d(folds, [_TEST]).tolist():
            others = ~np.isin(folds, [fold, _TEST])
            calibration = calibrations[unit, fold] = Calibration.fit(own[others], labels[others])
            found[folds == fold] = calibration.probabilities(own[folds == fold])
        probabilities[unit], scored = found, (folds == _TEST) == is_test
        judged = labels[scored], found[scored].argmax(1), problem.authors[rows][scored]
        about = {
            "model": "svm",
            "variant": f"trained per {problem.options.unit}",
            "split": "test" if is_test else "folds",
        }
        metrics = [accuracy(*judged, seed), *class_means(*judged, n_classes, seed)]
        findings["scores"] += [about | {"unit": unit} | metric for metric in metrics]
        findings["confusion"][unit] = crosstab(*judged[:2], n_classes, n_classes).tolist()
        findings["reliability"][unit] = reliability(found[scored].max(1), judged[0] == judged[1])
    return {unit: calibrations[unit, _TEST] for unit in by_unit}, probabilities, findings


def _strongest(model: NgramsModel, spread: np.ndarray) -> pa.Table:
    """Each class's highest weights. An n-gram that few of its rows have may be one person's, and is not listed."""
    weights, tables = model.svm.weights, []
    weights, ngrams = np.c_[-weights, weights] if weights.shape[1] == 1 else weights, pa.concat_arrays(model.ngrams)
    symbols = np.repeat([symbol == "word" for symbol, _ in model.recipe.blocks], list(map(len, model.ngrams)))
    for name, own, uses in zip(model.classes, weights.T, spread, strict=True):
        for symbol, is_kind in (("word", symbols), ("char", ~symbols)):
            listed = np.flatnonzero(is_kind & (uses >= _LISTED_ROWS) & (own > 0))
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
