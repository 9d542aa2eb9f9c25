"""The shares in the summary of `predict`: whether a corpus gets any, and whether they hold."""

from typing import Any

import numpy as np

from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..corpus.roster import Roster
from . import likeness
from .evaluation.shares import corrected_shares
from .saved_model import SavedModel

_FEWEST_UNITS = 30  # below which the intervals are too narrow


def estimate_shares(
    runner: Runner,
    corpus: Counted,
    roster: Roster,
    model: SavedModel,
    known: dict[str, Any] | None,
    answers: dict[str, dict[str, int]],
    rows_are_authors: bool,
) -> dict[str, Any]:
    """Of the authors, or of the documents where each stands alone and the model was scored on documents.

    `known` is the sketch that the model's run saved, and `answers` how many of each unit went to each class.
    """
    if known and likeness.was_trained_on(known, corpus, roster.used):
        return _no_shares("the model was trained on many of these texts, so it errs less here than the run measured")
    tables = model.errors
    unit = "document" if rows_are_authors and "document" in tables else "author"
    confusion = tables.get(unit, tables.get("document", np.empty(0)))  # an author's colours are as one profile's
    if confusion.shape != (len(model.classes),) * 2 or not confusion.any(axis=1).all():
        return _no_shares("the run did not score every class on held-out authors")
    called = np.array([answers[unit].get(name, 0) for name in model.classes])
    if called.sum() < _FEWEST_UNITS:
        return _no_shares(f"they need {_FEWEST_UNITS} {unit}s or more")

    found = corrected_shares(confusion, called).T.tolist()
    if known:
        warnings = likeness.differences(known, likeness.sketch(runner, corpus, roster, roster.used), unit)
    else:
        warnings = ["The model holds no sketch of its corpus to compare this one with."]
    if any(count and high < 1e-6 for count, (_, _, high) in zip(called, found, strict=True)):
        warnings.append("No mix of the classes gives these answers at the error rates that the run measured.")
    if warnings and known:
        warnings.insert(0, "This corpus is too unlike the run's for the shares and their intervals to hold.")
    return {
        "shares": {
            name: dict(zip(("value", "low", "high"), own, strict=True)) | {"uncorrected": float(raw)}
            for name, own, raw in zip(model.classes, found, called / called.sum(), strict=True)
        },
        "shares_unit": unit,
        "shares_warnings": warnings,
    }


def _no_shares(reason: str) -> dict[str, Any]:
    return {"shares": {}, "shares_warnings": [f"There are no shares: {reason}."]}
