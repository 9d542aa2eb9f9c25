"""Stylometric profiles, after Basti, Jamoussi, Charfi and Ben Hamadou (WEBIST 2019).

1. Measure each author's words, characters, punctuation, parts of speech, structure, emotions, topics and profile.
2. Cross-validate an SVM, a perceptron and a forest, and choose among them on inner folds.
3. Show which features set the classes apart, and what each family of them adds.
"""

import functools
import os
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from dask import delayed

from ..cluster import streams
from ..cluster.runner import Progress, Runner, open_runner
from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.decoding import decode
from ..corpus.dictionaries import read_dictionary
from ..corpus.errors import some
from ..corpus.formats.treebanks import tagged_words
from ..corpus.sources import Sources, names_of
from ..kernels.buffers import first_within
from ..kernels.engines import Backend
from ..kernels.points import crosstab
from ..kernels.style.catalogue import Feature
from ..kernels.style.dictionary import is_symbol, is_word
from ..kernels.style.features import Style
from ..kernels.style.languages import SAMPLE, detect_languages
from ..kernels.style.tagging import CLASS_OF, Tagger, tags_in
from . import activity, runs
from .assignments import named, with_files
from .evaluation.effects import at_prevalence, effect_sizes
from .evaluation.scores import accuracy, class_means
from .evaluation.split import fold_of
from .options import StylometryOptions
from .report.stylometry import render
from .shuffling import Shuffled
from .sides import Sides, open_corpora, read_sides
from .stylometry_grid import Authors, Outcomes, fit, run_grid
from .stylometry_model import Measures, StylometryModel

FILES = ("features.parquet", "effects.csv", "assignments.parquet", "authors.parquet", "model.json", "report.html")
CHOSEN = "chosen on inner folds"
MAX_CELLS = 250_000_000  # authors times features
_NO_LANGUAGE = (
    "The text is not English or Arabic, so only the language-free features are measured. "
    "--treebank adds parts of speech, --dictionary word lists, and --language overrides this."
)


@dataclass(frozen=True)
class Result:
    """What the run's folder holds. With no models there are only the first three."""

    summary: dict[str, Any]
    features: pa.Table
    effects: pa.Table
    assignments: pa.Table | None
    authors: pa.Table | None
    model: StylometryModel | None


def run(
    inputs: Sources,
    label: str,
    *,
    output: runs.Folder | None = None,
    overwrite: bool = False,
    test: Sources | None = None,
    dictionary: str | os.PathLike[str] | None = None,
    treebank: str | os.PathLike[str] | None = None,
    backend: Backend = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Run the study on paths or tables. `settings` are the fields of `StylometryOptions`.

    Nothing is written unless `output` names a folder.
    """
    options = StylometryOptions(label=label, **settings)
    sources, output = {"inputs": inputs, "test": test}, runs.choose_folder(output, overwrite, FILES, [inputs, test])
    own_lists = read_dictionary(dictionary, options.encoding) if dictionary else {}
    own_tags = _learn_tags(treebank) if treebank else {}

    with (
        open_corpora(sources, replace(Request.of(options), activity=True)) as pieces,
        open_runner(backend, workers, scheduler, progress) as runner,
    ):
        sides = read_sides(runner, pieces["inputs"], pieces.get("test"), options, 0, options.seed, "texts")
        roster, measures = sides.roster, _choose_features(runner, sides, options, own_lists, own_tags)
        features, measured = measures.features, measures.of(runner, sides.corpus, roster)
        sides.corpus.parts.clear()  # the models need the memory

        numbers = np.unique(roster.author[roster.used])
        ids, labels = roster.ids.take(numbers), roster.author_labels()[numbers].astype(np.int64)
        is_test, folds = np.isin(numbers, roster.author[sides.scored]), fold_of(ids, options.folds, options.seed)
        about = {"author": ids, "label": pa.array(roster.classes).take(labels)}
        about |= (
            {"fold": folds + 1} if test is None else {"side": named(("train", "test"), is_test * 1).cast(pa.string())}
        )
        table = pa.table(
            about | {f.name: pa.array(c, from_pandas=True) for f, c in zip(features, measured.T, strict=True)}
        )
        effects, findings = _effects(features, measured[~is_test], labels[~is_test], roster.classes), dict[str, Any]()

        assignments = by_author = model = None
        if options.models:
            order, subsets = np.random.default_rng(options.seed).permutation(len(ids)), _subsets(features)
            authors = Authors.of(
                measured[order], labels[order], folds[order], is_test[order], len(roster.classes), options
            )
            if test is None and len(authors.scored) < 2:
                raise InputError(f"All {len(ids)} authors fall in one fold. More are needed.")
            with runner.stage("models") as stage:
                outcomes = run_grid(runner, stage, authors, list(subsets.values()))
            with runner.stage("assign") as stage:
                answers, findings = _judge(
                    authors, outcomes, list(subsets), roster.classes, "folds" if test is None else "test"
                )
                # Every author is scored once, so without a test corpus all folds are the input's inner folds.
                best = (
                    outcomes.winners[1]
                    if test is not None
                    else max(outcomes.answers, key=lambda kind: (outcomes.answers[kind] == authors.labels).sum())
                )
                final = delayed(fit)(
                    delayed(authors, traverse=False), best, authors.training(~is_test[order]), runner.backend
                )
                ((scaler, classifier, engine),) = runner.compute([final])
                stage.engines.add(engine)
                columns = {"text": options.text, "author": options.author, "label": label}
                confusion = {"author": findings["confusion"][CHOSEN]}
                model = StylometryModel(
                    roster.classes, measures, [f.name for f in features], scaler, classifier, columns, confusion
                )
                findings["saved"] = {"model": best[0], "variant": best[1]}
                assignments, by_author = _assignments(model, sides, measured, answers[np.argsort(order)], table)

    summary = runs.summarise(
        "stylometry",
        {role: names_of(sources[role]) for role in pieces}
        | asdict(options)
        | {name: path and names_of(path)[0] for name, path in (("dictionary", dictionary), ("treebank", treebank))},
        runner,
        **findings,
        **sides.tallies,
        languages=measures.style.languages,
        features=dict(Counter(feature.family for feature in features)),
    )
    if output is not None:
        report = functools.partial(render, summary, effects, roster.classes)
        contents = zip(FILES, (table, effects, assignments, by_author, model and model.to_json, report), strict=True)
        runs.write_folder(output, overwrite, {name: own for name, own in contents if own is not None}, summary)
    return Result(summary, table, effects, assignments, by_author, model)


def _learn_tags(treebank: str | os.PathLike[str]) -> dict[str, str]:
    name = str(treebank)
    words = tagged_words(decode(Path(treebank).expanduser().read_bytes(), name, "utf-8-sig")[0], name)
    if not any(tag in CLASS_OF for _, reading in words for tag in tags_in(reading)):
        raise InputError(f"{name} has no word with a universal part of speech, such as NOUN, in its fourth field.")
    return Tagger.learned(words).table()


def _choose_features(
    runner: Runner, sides: Sides, options: StylometryOptions, lists: dict[str, list[str]], tags: dict[str, str]
) -> Measures:
    read, languages = sides.tallies["input"], [name for name in options.language if name != "other"]
    if not options.language:
        with runner.stage("language", "numba"):
            sample = Shuffled.of(sides, 0).sample(lambda lengths: first_within(lengths, *SAMPLE))
            if not (languages := detect_languages(streams.sample_texts(runner, sides.corpus, sample.rows))):
                read["notes"].insert(0, _NO_LANGUAGE)
    entries = sorted({entry for own in lists.values() for entry in own})
    if unfit := [
        entry for entry, fits in zip(entries, is_word(entries), strict=True) if not fits and not is_symbol(entry)
    ]:
        read["notes"].insert(
            0, f"{len(unfit):,} dictionary entries are not one word, and match nothing: {some(unfit, 5)}."
        )
    profile = activity.usable(sides.corpus.rows, sides.roster, list(sides.tallies.values()))
    measures = Measures(Style.of(languages, lists, tags), profile, options.utc_offset)
    if (n_authors := sides.roster.count_authors(sides.roster.used)) > (most := MAX_CELLS // len(measures.features)):
        raise InputError(
            f"There are {n_authors:,} authors, and the limit for these features is {most:,}. Is --author right?"
        )
    return measures


def _effects(features: list[Feature], measured: np.ndarray, labels: np.ndarray, classes: list[str]) -> pa.Table:
    """A row for each class and feature, the largest effect first within a class."""
    sizes = effect_sizes(measured, labels, len(classes))
    columns: dict[str, Any] = {"class": np.repeat(classes, len(features))}
    columns |= {
        "feature" if part == "name" else part: [getattr(f, part) for f in features] * len(classes)
        for part in ("name", "family", "meaning")
    }
    table = pa.table(columns | {name: pa.array(values.ravel(), from_pandas=True) for name, values in sizes.items()})
    return table.take(
        np.lexsort([-np.nan_to_num(sizes["d"]).ravel(), np.repeat(np.arange(len(classes)), len(features))])
    )


def _subsets(features: list[Feature]) -> dict[str, np.ndarray]:
    families = np.array([feature.family for feature in features])
    subsets = {"all features": np.arange(len(features))}
    for family in dict.fromkeys(families.tolist()):
        subsets |= {
            f"only {family}": np.flatnonzero(families == family),
            f"without {family}": np.flatnonzero(families != family),
        }
    return subsets


def _judge(
    authors: Authors, outcomes: Outcomes, subsets: list[str], classes: list[str], split: str
) -> tuple[np.ndarray, dict[str, Any]]:
    """The headline's answers, and the summary's findings. The headline bears the name of the commonest winner."""
    chosen, options = np.full(len(authors.labels), -1), authors.options
    for fold, kind in outcomes.winners.items():
        chosen[authors.folds == fold] = outcomes.answers[kind][authors.folds == fold]
    rows, wins = np.flatnonzero(chosen >= 0), Counter(model for model, _ in outcomes.winners.values())
    truth, scores, confusion = authors.labels[rows], [], {}
    entries = {(wins.most_common(1)[0][0], CHOSEN): chosen} | outcomes.answers
    for (model, variant), answers in (
        entries | {("ridge", n): a for n, a in zip(subsets, outcomes.by_family, strict=True)}
    ).items():
        found = answers[rows].astype(np.int64)
        metrics = [accuracy(truth, found, rows, options.seed)]
        if model != "ridge":
            metrics += class_means(truth, found, rows, len(classes), options.seed)
            name = variant if variant == CHOSEN else model if variant == "default" else f"{model}, {variant}"
            confusion[name] = crosstab(truth, found, len(classes), len(classes)).tolist()
        scores += [
            {"model": model, "variant": variant, "split": split, "unit": "author"} | metric for metric in metrics
        ]
    winners = [{"model": m, "variant": v, "folds": n} for (m, v), n in Counter(outcomes.winners.values()).most_common()]
    findings = {"scores": scores, "winners": winners, "confusion": confusion}
    if options.prevalence is not None:
        table = np.array(confusion[CHOSEN])
        findings["prevalence"] = {
            name: at_prevalence(table, at, options.prevalence, options.seed)
            for at, name in enumerate(classes)
            if table[at].any()
        }
    return chosen, findings


def _assignments(
    model: StylometryModel, sides: Sides, measured: np.ndarray, answers: np.ndarray, about: pa.Table
) -> tuple[pa.Table, pa.Table]:
    """A scored author has the headline's answer. The saved model answers the rest."""
    answers[answers < 0] = model.scores(measured[answers < 0]).argmax(1)
    if "fold" not in about.column_names:
        by_row, by_author = model.assignments(sides.roster, answers, {}, sides.held)
    else:
        tables = model.assignments(sides.roster, answers, {"fold": about["fold"]}, sides.roster.used)
        by_row, by_author = (table.drop_columns("side") for table in tables)
    return with_files(by_row, sides.corpus.rows), by_author
