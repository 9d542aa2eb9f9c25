"""What a run of `stylometry` reports: effect sizes, and the scores of its grid."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels.points import crosstab
from ..kernels.style.catalogue import Feature
from .evaluation.effects import at_prevalence, effect_sizes
from .evaluation.scores import accuracy, class_means
from .stylometry_grid import Authors, Outcomes

CHOSEN = "chosen on inner folds"


def effect_table(features: list[Feature], measured: np.ndarray, labels: np.ndarray, classes: list[str]) -> pa.Table:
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


def family_subsets(features: list[Feature]) -> dict[str, np.ndarray]:
    families = np.array([feature.family for feature in features])
    subsets = {"all features": np.arange(len(features))}
    for family in dict.fromkeys(families.tolist()):
        subsets |= {
            f"only {family}": np.flatnonzero(families == family),
            f"without {family}": np.flatnonzero(families != family),
        }
    return subsets


def judge(
    authors: Authors, outcomes: Outcomes, subsets: list[str], classes: list[str]
) -> tuple[np.ndarray, dict[str, Any]]:
    """The headline's answers, and the summary's findings. The headline bears the name of the commonest winner."""
    chosen, options = np.full(len(authors.labels), -1), authors.options
    for fold, kind in outcomes.winners.items():
        chosen[authors.folds == fold] = outcomes.answers[kind][authors.folds == fold]
    rows = np.flatnonzero(chosen >= 0)
    truth, scores, confusion = authors.labels[rows], [], {}
    entries = {(outcomes.best[0], CHOSEN): chosen} | outcomes.answers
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
            {
                "model": model,
                "variant": variant,
                "split": "test" if authors.is_test.any() else "folds",
                "unit": "author",
            }
            | metric
            for metric in metrics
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
