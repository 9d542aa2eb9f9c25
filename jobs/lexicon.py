"""Word lists and EM clustering, after HaCohen-Kerner, Tzach and Asis (KDIR 2016).

1. On the labelled side, list the words that each class uses more than the rest.
2. Describe every document and author by the share of its words on each list, and if asked, with each part of speech.
3. Cluster the other side with EM, without its labels, and name the clusters from the labelled side.
"""

import functools
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed

from ..cluster import wordlists as passes
from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.columns import Request, key
from ..corpus.errors import some
from ..corpus.labels import same_label
from ..corpus.sources import Sources
from ..kernels.engines import Backend
from ..kernels.points import crosstab
from ..kernels.wordlists import ListRule, word_table
from . import likeness, runs
from .assignments import Assigner
from .evaluation.scores import accuracy
from .job import How, open_job
from .lexicon_model import UNITS, LexiconModel, Sample, UnitModel, fit_unit, samples
from .options import LexiconOptions
from .report.lexicon import render
from .sides import Sides, read_sides, read_unlabelled, tally

SWEEP_RATIOS = (1.2, 1.4, 1.6, 1.8, 2.0)
FILES = ("words.csv", "assignments.parquet", "authors.parquet", "model.json", "report.html")


@dataclass(frozen=True)
class Result:
    """What the run's folder holds."""

    summary: dict[str, Any]
    words: pa.Table
    assignments: pa.Table
    authors: pa.Table
    model: LexiconModel


@dataclass(frozen=True)
class _Variant:
    """One setting to cluster with: the lists of some classes, at one ratio."""

    name: str
    ratio: float
    owners: tuple[int, ...]


@dataclass(frozen=True)
class _Outcome:
    model: UnitModel
    scores: dict[str, dict[str, Any]]
    confusion: dict[str, np.ndarray]


def run(
    inputs: Sources,
    label: str,
    *,
    target: Sources | None = None,
    test: Sources | None = None,
    **settings: Any,
) -> Result:
    """Run the study on paths or tables. `settings` are the fields of `LexiconOptions` and `How`."""
    how = How.taken_from(settings)
    options = _settle(LexiconOptions(label=label, **settings), target is not None, test is not None)

    with open_job(
        "lexicon", how, FILES, {"inputs": inputs, "test": test, "target": target}, Request.of(options), options
    ) as job:
        runner = job.runner
        if target is not None:  # first, so that a fault in the smaller corpus shows at once
            corpus, roster = read_unlabelled(job, "target", "counts")
        sides = read_sides(job, options, "counts", options.holdout or 0)
        sketch = job.folder and likeness.sketch_study(runner, sides)
        classes, tallies = sides.roster.classes, dict(sides.tallies)

        with runner.stage("lists", "numba"):
            words, selected = _distinguishing_words(runner, sides, options)
            variants, lists = _variants(words, sides, options)

        with runner.stage("shares", "numba"):
            tagging = _tagging(runner, sides, options)
            hits = passes.list_hits(runner, selected, list(lists.values()))
            hits = passes.with_tag_hits(runner, sides.corpus, hits, *tagging)
            labelled = samples(sides.roster, sides.corpus.words, hits, sides.training)
            if target is None:
                corpus, roster = sides.corpus, sides.roster
                clustered = samples(roster, corpus.words, hits, sides.scored) if sides.held.any() else labelled
            else:
                hits = passes.list_hits(
                    runner, passes.select_words(runner, corpus, selected.words), list(lists.values())
                )
                hits = passes.with_tag_hits(runner, corpus, hits, *tagging)
                clustered = samples(roster, corpus.words, hits, roster.used)
                tallies["target"] = tally(corpus, roster)

        with runner.stage("cluster") as stage:
            outcomes = _cluster(runner, variants, list(lists), labelled, clustered, sides, options)
            stage.engines.update(outcome.model.engine for outcome in outcomes.values())

        with runner.stage("assign", "numpy"):
            main = variants[0]  # its lists come first
            model = LexiconModel(
                classes,
                {classes[owner]: lists[main.ratio, owner] for owner in main.owners},
                {unit: outcomes[main, unit].model for unit in UNITS},
                {unit: outcomes[main, unit].confusion for unit in UNITS},
                {"text": options.text, "author": options.author},
                languages=tagging[0],
                tags=tagging[1],
            )
            held = sides.held if target is None else None
            own = np.r_[: len(main.owners), len(lists) : hits.shape[1]]
            assignments, authors = model.assignments(Assigner(runner, corpus, roster, held), hits[:, own])

        words = words.filter(pc.field("class").isin(main.owners) & (pc.field("ratio") >= main.ratio))
        words = words.set_column(1, "class", pa.array(classes).take(words["class"]))
        summary = job.finish(
            asdict(options),
            scores=_scores(outcomes, classes, "holdout" if test is None else "test"),
            **tallies,
            **({} if target is None else {"predicted": assignments.predicted}),
            lists={classes[owner]: len(lists.get((main.ratio, owner), ())) for owner in _chosen(classes, options)},
            features={unit: [model.features[at] for at in model.units[unit].used] for unit in UNITS},
            clusters={unit: len(model.units[unit].names) for unit in UNITS},
        )
        report = functools.partial(render, summary, words, model, {u: s.on_lists(own) for u, s in clustered.items()})
        contents = (words, assignments, authors, runs.model_file(model, sketch), report)
        assignments, authors = job.write(FILES, contents, summary)
    return Result(summary, words, assignments, authors, model)


def _settle(options: LexiconOptions, has_target: bool, has_test: bool) -> LexiconOptions:
    if has_target + has_test + bool(options.holdout) > 1:
        raise InputError("--holdout, --test and --target each say which rows to cluster. Give one of them.")
    options = options.settled(has_target or has_test)
    if options.sweep and not (options.holdout or has_test):
        raise InputError("--sweep compares scores, so it needs held-out authors or --test.")
    return options


def _tagging(runner: Runner, sides: Sides, options: LexiconOptions) -> tuple[list[str], list[str]]:
    """The languages to tag, and the tags that --features asks for."""
    if not (asked := [name for name in options.features if name != "lists"]):
        return [], []
    from ..kernels.style.languages import tags_of

    if not (languages := passes.detect_languages(runner, sides.corpus, sides.training)):
        raise InputError("--features has parts of speech only for English and Arabic, and this text is neither.")
    tags = tags_of(languages)
    if unknown := sorted(set(asked) - {"pos", *map(key, tags)}):
        raise InputError(f"--features takes lists, pos, or some of {', '.join(tags)}; not {some(unknown)}.")
    return languages, [tag for tag in tags if "pos" in asked or key(tag) in asked]


def _ratios(options: LexiconOptions) -> list[float]:
    return list(dict.fromkeys([options.ratio, *(SWEEP_RATIOS if options.sweep else ())]))


def _chosen(classes: list[str], options: LexiconOptions) -> list[int]:
    """The classes whose lists are used."""
    numbers = {same_label(name): number for number, name in enumerate(classes)}
    if unknown := [name for name in options.lists if same_label(name) not in numbers]:
        raise InputError(f"--lists names {some(unknown)}, but the classes are {some(classes)}.")
    return sorted({numbers[same_label(name)] for name in options.lists} or numbers.values())


def _distinguishing_words(runner: Runner, sides: Sides, options: LexiconOptions) -> tuple[pa.Table, passes.Selected]:
    """The lists at the lowest ratio in use, and every row's counts of the words they could hold."""
    corpus, roster, training = sides.corpus, sides.roster, sides.training
    rule = ListRule(options.min_count, min(_ratios(options)), options.raw_counts, options.min_authors)
    candidates = passes.candidate_words(runner, corpus, np.where(training, roster.label, -1), rule)
    selected = passes.select_words(runner, corpus, candidates)

    writers = np.where(training, roster.author, -1)
    classes, sizes = roster.author_labels(), np.bincount(writers + 1, corpus.words, len(roster.ids) + 1)[1:]
    sums = passes.author_sums(runner, selected, corpus.split(writers), classes, sizes)
    trained = np.unique(writers[training])
    return word_table(rule, candidates, sums, classes[trained], sizes[trained]), selected


def _variants(
    words: pa.Table, sides: Sides, options: LexiconOptions
) -> tuple[list[_Variant], dict[tuple[float, int], pa.Array]]:
    """The default setting, then the rest of the paper's Table 2; and their lists by ratio and class."""
    classes = sides.roster.classes
    owner_of, ratio_of = words["class"].to_numpy(), words["ratio"].to_numpy()
    variants, lists = [], {}
    for ratio in _ratios(options):
        owners = tuple(owner for owner in _chosen(classes, options) if (ratio_of[owner_of == owner] >= ratio).any())
        if not owners and ratio == options.ratio:
            raise InputError(
                f"No word qualifies for a list. In {sides.corpus.words[sides.training].sum():,} words of labelled "
                f"text, no {'chosen ' * bool(options.lists)}class uses a word {options.min_count} times, by "
                f"{options.min_authors} authors, and {ratio:g} times as much as the rest. "
                "Add text, or lower --min-count, --min-authors or --ratio."
                + " The threshold needs lists, even where EM does not."
                * ("lists" not in options.features)
            )
        for owner in owners:
            lists[ratio, owner] = words["word"].filter((owner_of == owner) & (ratio_of >= ratio)).combine_chunks()
        for group in filter(None, dict.fromkeys([owners, *((owner,) for owner in owners if options.sweep)])):
            name = " and ".join(classes[owner] for owner in group) + (" lists" if len(group) > 1 else " list")
            name = name if len(group) < len(classes) else "both lists" if len(group) == 2 else "all lists"
            name = ", ".join(name if asked == "lists" else asked for asked in options.features) + ", CFS" * options.cfs
            variants.append(_Variant(name if ratio == options.ratio else f"{name}, ratio {ratio:g}", ratio, group))
    return variants, lists


def _cluster(
    runner: Runner,
    variants: list[_Variant],
    columns: list[tuple[float, int]],
    labelled: dict[str, Sample],
    clustered: dict[str, Sample],
    sides: Sides,
    options: LexiconOptions,
) -> dict[tuple[_Variant, str], _Outcome]:
    """One task for each variant and unit."""
    n_classes, scored = len(sides.roster.classes), bool(sides.scored.any())
    study = functools.partial(_study, n_classes=n_classes, scored=scored, options=options, backend=runner.backend)
    shared = {unit: delayed((labelled[unit], clustered[unit]), traverse=False) for unit in UNITS}
    tags = range(len(columns), labelled["author"].hits.shape[1])
    tasks = {
        (variant, unit): delayed(study)(
            shared[unit], [*(columns.index((variant.ratio, owner)) for owner in variant.owners), *tags], variant.owners
        )
        for variant in variants
        for unit in UNITS
    }
    return dict(zip(tasks, runner.compute(list(tasks.values())), strict=True))


def _study(
    both: tuple[Sample, Sample],
    columns: list[int],
    owners: tuple[int, ...],
    n_classes: int,
    scored: bool,
    options: LexiconOptions,
    backend: Backend,
) -> _Outcome:
    labelled, clustered = (sample.on_lists(columns) for sample in both)
    outcome = _Outcome(fit_unit(labelled, clustered, np.array(owners), n_classes, options, backend), {}, {})
    if scored:
        predicted = outcome.model.predict(clustered.hits, clustered.sizes)
        for name in ("em", "threshold"):
            outcome.scores[name] = accuracy(clustered.labels, predicted[name], clustered.authors, options.seed)
            outcome.confusion[name] = crosstab(clustered.labels, predicted[name], n_classes, n_classes)
    return outcome


def _scores(outcomes: dict[tuple[_Variant, str], _Outcome], classes: list[str], split: str) -> list[dict[str, Any]]:
    return [
        {"model": name, "variant": variant.name, "split": split, "unit": unit, **score}
        | {"ratio": variant.ratio, "lists": [classes[owner] for owner in variant.owners]}
        for (variant, unit), outcome in outcomes.items()
        for name, score in outcome.scores.items()
    ]
