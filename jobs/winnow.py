"""Winnow on character n-grams, after Deitrick and colleagues (2012).

1. Count characters, their pairs and a few longer n-grams in every document.
2. On the training side, rank the features and keep the best, and tune alpha, beta and the margin.
3. Learn from the training side as one shuffled stream.
4. Score the other side with the weights frozen, and again as the rest of the stream, learning after each answer.
"""

import functools
import itertools
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from dask import delayed

from ..cluster import streams
from ..cluster.runner import Runner, Stage
from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.decoding import decode
from ..corpus.sources import Sources
from ..kernels.alphabet import choose_ngrams, sample_size, words_holding
from ..kernels.buffers import first_within
from ..kernels.characters import MAX_GIVEN_BYTES, MAX_LENGTH
from ..kernels.points import crosstab
from ..kernels.ranking import Ranking
from ..kernels.shards import Sharded
from ..kernels.winnow import UNLABELLED, Learner, Setting, decide
from . import likeness, runs
from .assignments import Assigner, author_means
from .evaluation.scores import accuracy, class_means
from .job import How, open_job
from .options import WinnowOptions
from .report.winnow import render
from .shuffling import Shuffled
from .sides import read_sides
from .winnow_model import WinnowModel
from .winnow_tuning import MODELS, tune

FILES = (
    "features.csv",
    "rankings.parquet",
    "tuning.csv",
    "assignments.parquet",
    "authors.parquet",
    "model.json",
    "report.html",
)
ALL, SELECTED = "all features", "selected features"

_RANKED_ROWS, _RANKED_BYTES = 50_000, 6 << 20
_CURVE_POINTS = 50


@dataclass(frozen=True)
class Result:
    """What the run's folder holds."""

    summary: dict[str, Any]
    features: pa.Table
    rankings: pa.Table
    tuning: pa.Table
    assignments: pa.Table
    authors: pa.Table
    model: WinnowModel


@dataclass(frozen=True)
class _Outcome:
    learner: Learner  # as the training side left it
    curve: list[tuple[int, float]]
    scores: list[dict[str, Any]]
    confusion: dict[str, np.ndarray]


def run(
    inputs: Sources,
    label: str,
    *,
    test: Sources | None = None,
    **settings: Any,
) -> Result:
    """Run the study on paths or tables. `settings` are the fields of `WinnowOptions` and `How`."""
    how = How.taken_from(settings)
    options = _settle(WinnowOptions(label=label, **settings), test is not None)

    with open_job("winnow", how, FILES, {"inputs": inputs, "test": test}, Request.of(options), options) as job:
        runner = job.runner
        sides = read_sides(job, options, "texts", options.holdout or 0)
        sketch = job.folder and likeness.sketch_study(runner, sides)
        stream, classes = Shuffled.of(sides, options.seed), sides.roster.classes

        with runner.stage("n-grams", "numba"):
            sample = stream.sample(sample_size)
            texts = streams.sample_texts(runner, sides.corpus, sample.rows)
            vocabulary = choose_ngrams(texts, sample.labels, options.alphabet, options.own_ngrams, options.long_ngrams)
        with runner.stage("features") as stage:
            counts = streams.Stream.of(runner, stage, sides.corpus, vocabulary, stream.rows)
            variants, names = {ALL: counts}, pa.array(list(vocabulary.columns))

        features = rankings = pa.table({"ngram": names[:0]})
        if options.select:
            with runner.stage("select", "numba") as stage:
                chosen, rankings = _select(runner, stage, counts, names, stream, options)
                variants[SELECTED] = counts.of_columns(runner, chosen)
                features = _with_counts(runner, rankings.take(chosen), variants[SELECTED], stream, classes)
                words = words_holding(texts, sample.authors, features["ngram"].to_pylist())
                features = features.append_column("words", pa.array(map(" ".join, words)))

        with runner.stage("tune") as stage:
            best, tuning = tune(runner, stage, variants, stream, options)

        with runner.stage("learn", "numba"):
            shared, split = delayed(stream, traverse=False), "holdout" if test is None else "test"
            whole = {variant: own.counts for variant, own in variants.items()}
            tasks = [
                delayed(_study)(
                    whole[variant], variants[variant].width, shared, setting, name, variant, split, options.seed
                )
                for (variant, name), setting in best.items()
            ]
            outcomes = dict(zip(best, runner.compute(tasks), strict=True))

        with runner.stage("assign", "numba"):
            first = next(iter(outcomes.values()))
            model = WinnowModel.of(options, classes, vocabulary, first.learner, first.confusion)
            scores = streams.score(runner, first.learner, counts.shards)
            scores[np.argsort(counts.homes, kind="stable")] = scores.copy()
            assignments, authors = model.assignments(Assigner(runner, sides.corpus, sides.roster, sides.held), scores)

        summary = job.finish(
            asdict(options),
            scores=[score for outcome in outcomes.values() for score in outcome.scores],
            **sides.tallies,
            features={variant: own.width for variant, own in variants.items()},
            settings=[
                {"model": name, "variant": variant, **asdict(setting)} for (variant, name), setting in best.items()
            ],
        )
        curves = {key: outcome.curve for key, outcome in outcomes.items()}
        sizes = np.bincount(stream.labels[: stream.n_training], minlength=len(classes)).tolist()
        report = functools.partial(render, summary, features, tuning, model, curves, sizes)
        contents = (features, rankings, tuning, assignments, authors, runs.model_file(model, sketch), report)
        assignments, authors = job.write(FILES, contents, summary)
    return Result(summary, features, rankings, tuning, assignments, authors, model)


def with_ngrams_read(options: WinnowOptions) -> WinnowOptions:
    """With the user's own longer n-grams as a list. A file has one on each line, and its spaces count."""
    given = options.ngrams
    if isinstance(given, str | os.PathLike):
        lines = decode(Path(given).expanduser().read_bytes(), str(given), options.encoding)[0]
        given = list(filter(None, lines.replace("\r", "\n").split("\n")))
    if given and (len("".join(given).encode()) > MAX_GIVEN_BYTES or not all(0 < len(n) <= MAX_LENGTH for n in given)):
        raise InputError(
            f"--ngrams takes one to a line, of up to {MAX_LENGTH} characters, and {MAX_GIVEN_BYTES:,} bytes in all."
        )
    return replace(options, ngrams=None if given is None else list(given))


def _settle(options: WinnowOptions, has_test: bool) -> WinnowOptions:
    if has_test and options.holdout:
        raise InputError("--holdout and --test each say which rows to score. Give one of them.")
    return with_ngrams_read(options.settled(has_test))


def _select(
    runner: Runner, stage: Stage, counts: streams.Stream, names: pa.Array, stream: Shuffled, options: WinnowOptions
) -> tuple[np.ndarray, pa.Table]:
    """The chosen columns, the best first, and every column's scores."""
    sample = stream.sample(lambda lengths: first_within(lengths, _RANKED_ROWS, _RANKED_BYTES))
    ranking = delayed(Ranking)(
        counts.take(sample.rows), len(names), sample.labels, seed=options.seed, backend=runner.backend
    )
    (chosen, ranks, scores), engine = runner.compute(
        [ranking.select(options.selector, options.select), ranking.relief_engine]
    )
    stage.engines.update([engine] if "relief_f" in scores else [])
    return chosen, pa.table({"ngram": names, "mean_rank": ranks} | scores)


def _with_counts(
    runner: Runner, features: pa.Table, counts: streams.Stream, stream: Shuffled, classes: list[str]
) -> pa.Table:
    """In each class's training rows."""
    labels = np.full(len(counts.homes), -1, np.int16)
    labels[stream.rows[: stream.n_training]] = stream.labels[: stream.n_training]
    for name, column in zip(classes, counts.by_group(runner, labels, len(classes)), strict=True):
        features = features.append_column(f"count_{name}", pa.array(column))
    return features


def _read(learner: Learner, counts: Sharded, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`Learner.read`, over a run of the stream."""
    scores = np.empty((2, len(rows), len(learner.steps)))
    for shard, places, at in counts.visit(rows):
        scores[:, at] = learner.read(shard, labels[at], places)
    return scores


def _study(
    counts: Sharded, width: int, stream: Shuffled, setting: Setting, name: str, variant: str, split: str, seed: int
) -> _Outcome:
    kind, learner = MODELS[name][1], Learner.untrained(setting, width, stream.n_classes)
    (training, held), (known, truth) = (
        np.split(values, [stream.n_training]) for values in (stream.rows, stream.labels)
    )
    early = _read(learner, counts, known, training)[kind]
    answers = {
        way: _read(learner.copy(), counts, told, held)[kind]
        for way, told in ((split, np.full_like(truth, UNLABELLED)), ("stream", truth))
    }

    wrong = decide(np.concatenate([early, answers["stream"]])) != stream.labels
    windows = np.array_split(wrong, max(1, min(_CURVE_POINTS, len(wrong) // 20)))
    curve = list(
        zip(itertools.accumulate(map(len, windows)), (float(window.mean()) for window in windows), strict=True)
    )

    outcome, authors = _Outcome(learner, curve, [], {}), stream.authors[stream.n_training :]
    for way, scores in answers.items() if len(held) else ():
        means, firsts = author_means(scores, authors)
        for unit, guesses, rows in (("document", decide(scores), slice(None)), ("author", decide(means), firsts)):
            judged = truth[rows], guesses, authors[rows]
            about = {"model": name, "variant": variant, "split": way, "unit": unit}
            metrics = [accuracy(*judged, seed), *class_means(*judged, stream.n_classes, seed)]
            outcome.scores.extend(about | metric for metric in metrics)
            if way == split:
                outcome.confusion[unit] = crosstab(truth[rows], guesses, stream.n_classes, stream.n_classes)
    return outcome
