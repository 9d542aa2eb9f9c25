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

from ..cluster.authors import sampling_notes
from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.decoding import decode
from ..corpus.dictionaries import read_dictionary
from ..corpus.errors import some
from ..corpus.formats.treebanks import tagged_words
from ..corpus.sources import Sources, names_of
from ..kernels.style.dictionary import is_symbol, is_word
from ..kernels.style.features import Style
from ..kernels.style.tagging import CLASS_OF, Tagger, tags_in
from . import activity, likeness, runs
from .assignments import Assigner
from .evaluation.split import check_folds, fold_of
from .job import How, open_job
from .options import StylometryOptions
from .report.stylometry import render
from .sides import Sides, read_sides
from .stylometry_findings import CHOSEN, effect_table, family_subsets, judge
from .stylometry_grid import Authors, fit, run_grid
from .stylometry_model import Measures, StylometryModel, languages_of

FILES = ("features.parquet", "effects.csv", "assignments.parquet", "authors.parquet", "model.json", "report.html")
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
    test: Sources | None = None,
    dictionary: str | os.PathLike[str] | None = None,
    treebank: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Run the study on paths or tables. `settings` are the fields of `StylometryOptions` and `How`."""
    how = How.taken_from(settings)
    options = StylometryOptions(label=label, **settings)
    own_lists = read_dictionary(dictionary, options.encoding) if dictionary else {}
    own_tags = _learn_tags(treebank) if treebank else {}
    request, given = replace(Request.of(options), activity=True), {"dictionary": own_lists, "treebank": own_tags}

    with open_job("stylometry", how, FILES, {"inputs": inputs, "test": test}, request, options, given=given) as job:
        runner = job.runner
        sides = read_sides(job, options, "texts")
        sketch = job.folder and likeness.sketch_study(runner, sides)
        roster, measures = sides.roster, _choose_features(runner, sides, options, own_lists, own_tags)
        features, measured = measures.features, measures.of(runner, sides.corpus, roster)
        sides.tallies["input"]["notes"] += sampling_notes(sides.corpus, roster)
        sides.corpus.parts.clear()  # the models need the memory

        numbers = np.unique(roster.author[roster.used])
        ids, labels = roster.ids.take(numbers), roster.author_labels()[numbers].astype(np.int64)
        is_test, folds = np.isin(numbers, roster.author[sides.scored]), fold_of(ids, options.folds, options.seed)
        place = {"fold": folds + 1} if test is None else {"side": np.where(is_test, "test", "train")}
        columns = {f.name: pa.array(own, from_pandas=True) for f, own in zip(features, measured.T, strict=True)}
        table = pa.table({"author": ids, "label": pa.array(roster.classes).take(labels)} | place | columns)
        effects = effect_table(features, measured[~is_test], labels[~is_test], roster.classes)

        findings, assignments, by_author, model = dict[str, Any](), None, None, None
        if options.models:
            order = np.random.default_rng(options.seed).permutation(len(ids))
            shuffled = measured[order], labels[order], folds[order], is_test[order]
            answers, findings, model = _classify(
                runner, Authors.of(*shuffled, len(roster.classes), options), measures, roster.classes
            )
            assigner = Assigner(runner, sides.corpus, roster, roster.used if test is None else sides.held)
            assignments, by_author = model.assignments(
                assigner, answers[np.argsort(order)], place if test is None else {}
            )

        summary = job.finish(
            asdict(options)
            | {name: path and names_of(path)[0] for name, path in (("dictionary", dictionary), ("treebank", treebank))},
            **findings,
            **sides.tallies,
            languages=measures.style.languages,
            features=dict(Counter(feature.family for feature in features)),
        )
        report = functools.partial(render, summary, effects, roster.classes)
        contents = table, effects, assignments, by_author, model and runs.model_file(model, sketch), report
        assignments, by_author = job.write(FILES, contents, summary) or (None, None)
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
    order = sides.roster.order
    if not options.language:
        with runner.stage("language", "numba"):
            if not (languages := languages_of(runner, sides.corpus, order[sides.training[order]])):
                read["notes"].insert(0, _NO_LANGUAGE)
    if lists:
        read["notes"].insert(0, f"The dictionary has the categories {some(list(lists))}.")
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
    if "test" in sides.tallies and not options.language:
        measures.check_language(runner, sides.corpus, order[sides.scored[order]], sides.tallies["test"]["notes"])
    return measures


def _classify(
    runner: Runner, authors: Authors, measures: Measures, classes: list[str]
) -> tuple[np.ndarray, dict[str, Any], StylometryModel]:
    """A scored author has the headline's answer. The saved model, the commonest winner, answers the rest."""
    subsets, options = family_subsets(measures.features), authors.options
    check_folds(authors.folds)
    with runner.stage("models") as stage:
        outcomes = run_grid(runner, stage, authors, list(subsets.values()))
    with runner.stage("assign") as stage:
        answers, findings = judge(authors, outcomes, list(subsets), classes)
        final = delayed(fit)(
            delayed(authors, traverse=False), outcomes.best, authors.training(~authors.is_test), runner.backend
        )
        ((scaler, classifier, engine),) = runner.compute([final])
        stage.engines.add(engine)
        names, confusion = [feature.name for feature in measures.features], {"author": findings["confusion"][CHOSEN]}
        columns = {"text": options.text, "author": options.author, "label": options.label}
        model = StylometryModel(classes, measures, names, scaler, classifier, columns, confusion)
        answers[answers < 0] = model.scores(authors.features[answers < 0]).argmax(1)
    return answers, findings, model
