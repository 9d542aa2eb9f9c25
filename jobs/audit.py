"""How many points of a score are real.

1. Count every document's n-grams once, duplicates included.
2. Score one SVM under ever stricter splits, and on shuffled labels. A significant drop between two is a leak.
3. Name the columns and n-grams that give the label away, and an input that is sorted by it.
"""

import functools
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..cluster.runner import Runner
from ..corpus.columns import Request
from ..corpus.roster import REASONS, USED
from ..corpus.sources import Sources
from . import audit_splits as splits
from . import giveaways
from .assignments import author_means
from .audit_splits import Split
from .evaluation.scores import accuracy, lead
from .job import How, open_job
from .ngram_counts import NgramCounts, settled
from .options import AuditOptions
from .report.audit import render
from .sides import Sides, read_sides

FILES = ("scores.csv", "columns.csv", "features.csv", "report.html")
UNITS = ("author", "document")
_SMALL_WORK = 40_000_000  # bytes of text, and a hundred for each row, times the models for the classes
_MOST_MARGINS = 30_000_000  # that are held at a time
_LEAST_DROP, _LEAST_ERRORS = 0.005, 4.5  # of a leak. Standard errors leave out the luck of training, so many are asked.

# By kind of leak: the split that has it, the one that does not, and what to say.
_DROPS = {
    "authors": (splits.RANDOM, splits.AUTHORS, "Random folds add {}, by recognising authors. Split by author."),
    "duplicates": (splits.AUTHORS, splits.CLEAN, "Texts that several authors posted add {}. Remove them."),
    "confounder": (splits.CONTROL, splits.HELD_OUT, "The score loses {} on values of {!r} that training has not met."),
}

Outcome = dict[str, np.ndarray]  # by unit: whether each was right, or NaN where it was not scored


@dataclass(frozen=True)
class Result:
    """What the run's folder holds."""

    summary: dict[str, Any]
    scores: pa.Table
    columns: pa.Table
    features: pa.Table


def run(
    inputs: Sources,
    label: str,
    **settings: Any,
) -> Result:
    """Audit paths or tables. `settings` are the fields of `AuditOptions` and `How`."""
    how = How.taken_from(settings)
    options = AuditOptions(label=label, **settings)
    request = Request.of(options, everything=True)
    request = replace(request, others=(*request.others, *filter(None, [options.confounder])))

    with open_job("audit", how, FILES, {"inputs": inputs}, request, options) as job:
        runner = job.runner
        clean = read_sides(job, options, "texts")
        rows, whole = clean.corpus.rows, _with_duplicates(clean)
        options, values = _settle(options, whole), splits.confounder_values(rows, clean.roster, options.confounder)
        counts = NgramCounts.of(runner, whole, options, per_document=True)
        is_clean = clean.roster.used[counts.units.rows]

        chosen = splits.plan(counts, clean.roster, values, options)
        outcomes = dict(zip(chosen, _outcomes(runner, "learn", counts, list(chosen.values())), strict=True))
        null = _null(runner, counts, chosen[splits.CLEAN], options)

        with runner.stage("giveaways", "numba"):
            columns = giveaways.columns(rows, clean.roster, options)
            features = giveaways.features(runner, counts, is_clean, clean.roster.classes)
            order = giveaways.label_order(clean.roster)

        scores, drops = _scores(counts, outcomes, null, options.seed), _drops(counts, outcomes, options.seed)
        p_value = next(score["p_value"] for score in scores if "p_value" in score)
        summary = job.finish(
            asdict(options),
            scores=sorted(scores, key=lambda score: score["model"] != splits.CLEAN[0]),
            **clean.tallies,
            p_value=p_value,
            verdict=_verdict(scores, p_value, options),
            drops=drops,
            label_order=order,
            leaks=[*_leaks(drops, options), *giveaways.leaks(columns, features, order)],
        )
        names = ("model", "variant", "unit", "n", "value", "low", "high", "baseline")
        table = pa.table({name: [score[name] for score in scores] for name in names})
        contents = table, columns, features, functools.partial(render, summary, scores, columns, features)
        job.write(FILES, contents, summary)
    return Result(summary, table, columns, features)


def _with_duplicates(sides: Sides) -> Sides:
    roster = sides.roster
    is_back = (roster.dropped == REASONS.index("duplicate")) & (roster.label >= 0)
    return replace(sides, roster=replace(roster, dropped=np.where(is_back, USED, roster.dropped)))


def _settle(options: AuditOptions, sides: Sides) -> AuditOptions:
    n_classes, size = len(sides.roster.classes), sides.corpus.n_bytes + 100 * len(sides.held)
    permutations = options.permutations or (99 if size * (n_classes if n_classes > 2 else 1) <= _SMALL_WORK else 19)
    return replace(settled(options, sides, per_document=True), permutations=permutations)


def _outcomes(runner: Runner, name: str, counts: NgramCounts, chosen: list[Split]) -> list[Outcome]:
    """An author's margins are the mean of their scored documents'."""
    with runner.stage(name) as stage:
        found, outcomes = iter(counts.fit(runner, stage, [trial for split in chosen for trial in split])[0]), []
        for split in chosen:
            labels, authors = split[0].labels, counts.units.authors
            margins = np.full((len(labels), counts.n_classes), np.nan, np.float32)
            for trial in split:
                margins[trial.scored] = next(found)
            rows, outcome = (
                counts.among(~np.isnan(margins[:, 0])),
                {unit: np.full(len(labels), np.nan) for unit in UNITS},
            )
            means, firsts = author_means(margins[rows], authors[rows])
            outcome["document"][rows] = margins[rows].argmax(1) == labels[rows]
            outcome["author"][rows[firsts]] = means.argmax(1) == labels[rows[firsts]]
            outcomes.append(outcome)
    return outcomes


def _null(runner: Runner, counts: NgramCounts, split: Split, options: AuditOptions) -> dict[str, np.ndarray]:
    """By unit, the accuracy after each shuffle."""
    found, numbers = list[list[Any]](), range(options.permutations or 0)
    step = max(1, _MOST_MARGINS // (len(counts.labels) * counts.n_classes))
    for first in numbers[::step]:
        shuffles = [splits.shuffled(counts, split, [options.seed, number]) for number in numbers[first : first + step]]
        found += [[np.nanmean(own[unit]) for unit in UNITS] for own in _outcomes(runner, "shuffle", counts, shuffles)]
    return dict(zip(UNITS, np.transpose(found), strict=True))


def _scores(
    counts: NgramCounts, outcomes: dict[splits.Name, Outcome], null: dict[str, np.ndarray], seed: int
) -> list[dict[str, Any]]:
    """By unit, from the loosest split to the null, whose interval holds 95% of the shuffles."""
    scores = []
    for unit in UNITS:
        by_name, about = {}, {"split": "folds", "unit": unit}
        for name, outcome in outcomes.items():
            rows = ~np.isnan(outcome[unit])
            truth = counts.labels[rows]
            by_name[name] = accuracy(truth, np.where(outcome[unit][rows], truth, -1), counts.units.authors[rows], seed)
        real, (low, high) = by_name[splits.CLEAN], np.quantile(null[unit], [0.025, 0.975]).tolist()
        p_value = float(1 + (null[unit] >= real["value"] - 1e-12).sum()) / (1 + len(null[unit]))
        by_name[splits.SHUFFLED] = real | {
            "value": float(null[unit].mean()),
            "low": low,
            "high": high,
            "p_value": p_value,
        }
        scores += [{"model": model, "variant": variant} | about | own for (model, variant), own in by_name.items()]
    return scores


def _drops(counts: NgramCounts, outcomes: dict[splits.Name, Outcome], seed: int) -> list[dict[str, Any]]:
    return [
        {"kind": kind, "unit": unit} | lead(outcomes[loose][unit], outcomes[strict][unit], counts.units.authors, seed)
        for kind, (loose, strict, _) in _DROPS.items()
        for unit in UNITS[::-1]
        if strict in outcomes
    ]


def _leaks(drops: list[dict[str, Any]], options: AuditOptions) -> Iterator[dict[str, Any]]:
    for kind, (_, _, message) in _DROPS.items():
        own = [drop for drop in drops if drop["kind"] == kind]
        if sure := [drop for drop in own if drop["value"] >= max(_LEAST_DROP, _LEAST_ERRORS * drop["error"])]:
            size = " and ".join(f"{100 * drop['value']:.1f} points per {drop['unit']}" for drop in sure)
            yield {"kind": kind, "message": message.format(size, options.confounder)}


def _verdict(scores: list[dict[str, Any]], p_value: float, options: AuditOptions) -> str:
    real, null = (next(s["value"] for s in scores if s["model"] == name[0]) for name in (splits.CLEAN, splits.SHUFFLED))
    test = f"p = {p_value:.2g} from {options.permutations:,} shuffles"
    if p_value > 0.05:
        return f"On new authors and without duplicates, the score is no better than on shuffled labels ({test})."
    return (
        f"On new authors and without duplicates, {100 * (real - null):.1f} points per author are above chance ({test})."
    )
