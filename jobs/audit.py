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

from ..corpus.columns import Request
from ..corpus.roster import REASONS, USED
from ..corpus.sources import Sources
from ..kernels.ngrams.svm import modelled_classes
from . import audit_splits as splits
from . import giveaways
from .audit_outcomes import UNITS, Outcome, null_of, outcomes_of
from .evaluation.scores import accuracy, lead
from .job import How, open_job
from .ngram_counts import NgramCounts, settled
from .options import AuditOptions
from .report.audit import render
from .sides import Sides, read_sides

FILES = ("scores.csv", "columns.csv", "features.csv", "report.html")
_SMALL_WORK = 40_000_000  # bytes of text, and a hundred for each row, times the models for the classes
_UNSPACED_BYTES = 20  # for each word, above which a text has too few spaces for words to tell much
_LEAST_DROP, _LEAST_ERRORS = 0.005, 4.5  # of a leak. Standard errors leave out the luck of training, so many are asked.

# By kind of leak: the split that has it, the one that does not, and what to say.
_DROPS = {
    "authors": (splits.RANDOM, splits.AUTHORS, "Random folds add {}, by recognising authors. Split by author."),
    "duplicates": (splits.AUTHORS, splits.CLEAN, "Texts that several authors posted add {}. Remove them."),
    "confounder": (splits.CONTROL, splits.HELD_OUT, "The score loses {} on values of {!r} that training has not met."),
}

Outcomes = dict[splits.Name, dict[str, Outcome]]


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
        outcomes = dict(zip(chosen, outcomes_of(runner, "learn", counts, list(chosen.values())), strict=True))
        null = null_of(runner, counts, chosen[splits.CLEAN], options)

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
        names = ("model", "variant", "unit", "n", "value", "low", "high", "baseline", "auc")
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
    permutations = options.permutations or (99 if size * len(modelled_classes(n_classes)) <= _SMALL_WORK else 19)
    is_unspaced = sides.corpus.n_bytes > _UNSPACED_BYTES * sides.corpus.words.sum()
    chars = ([1, 2] if is_unspaced else []) if options.chars is None else options.chars
    return replace(settled(options, sides, per_document=True), permutations=permutations, chars=chars)


def _scores(counts: NgramCounts, outcomes: Outcomes, null: dict[str, np.ndarray], seed: int) -> list[dict[str, Any]]:
    """By unit, from the loosest split to the null, whose interval holds 95% of the shuffles."""
    scores = []
    for unit in UNITS:
        by_name, about = {}, {"split": "folds", "unit": unit}
        for name, outcome in outcomes.items():
            rows = ~np.isnan(right := outcome[unit].right)
            truth, authors = counts.labels[rows], counts.units.authors[rows]
            by_name[name] = accuracy(truth, np.where(right[rows], truth, -1), authors, seed) | {
                "auc": outcome[unit].auc
            }
        real, (accuracies, aucs) = by_name[splits.CLEAN], null[unit]
        by_name[splits.SHUFFLED] = real | {
            "value": float(accuracies.mean()),
            **dict(zip(("low", "high"), np.quantile(accuracies, [0.025, 0.975]).tolist(), strict=True)),
            "auc": float(aucs.mean()),
            "p_value": float(1 + (aucs >= real["auc"] - 1e-12).sum()) / (1 + len(aucs)),
        }
        scores += [{"model": model, "variant": variant} | about | own for (model, variant), own in by_name.items()]
    return scores


def _drops(counts: NgramCounts, outcomes: Outcomes, seed: int) -> list[dict[str, Any]]:
    return [
        {"kind": kind, "unit": unit}
        | lead(outcomes[loose][unit].right, outcomes[strict][unit].right, counts.units.authors, seed)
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
    real = next(score for score in scores if score["model"] == splits.CLEAN[0])
    start = "On new authors and without duplicates,"
    test = f"AUC {real['auc']:.2f}, p = {p_value:.2g} from {options.permutations:,} shuffles"
    if p_value > 0.05:
        return f"{start} the model is no better than on shuffled labels ({test})."
    if real["low"] <= real["baseline"]:
        return (
            f"{start} the text tells something of the class ({test}), but accuracy does not clearly beat the baseline."
        )
    points = 100 * (real["value"] - real["baseline"])
    return f"{start} accuracy per author is {points:.1f} points above the baseline ({test})."
