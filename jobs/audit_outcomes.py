"""What the audit's SVM gets right under a split, and under shuffled labels."""

from dataclasses import dataclass

import numpy as np

from ..cluster.runner import Runner
from ..kernels.calibration import Calibration
from .assignments import author_means
from .audit_splits import Split, shuffled
from .evaluation.scores import ranking_score
from .ngram_counts import NgramCounts
from .options import AuditOptions

UNITS = ("author", "document")
_MOST_MARGINS = 30_000_000  # that are held at a time
_CALIBRATION_FOLDS, _CALIBRATION_AUTHORS = 4, 5000


@dataclass(frozen=True)
class Outcome:
    """Of one unit. An author has the place of their first document."""

    right: np.ndarray  # NaN where nothing was scored
    auc: float


def outcomes_of(runner: Runner, name: str, counts: NgramCounts, splits: list[Split]) -> list[dict[str, Outcome]]:
    """By split and unit."""
    with runner.stage(name) as stage:
        found, outcomes = iter(counts.fit(runner, stage, [trial for split in splits for trial in split])[0]), []
        for split in splits:
            labels = split[0].labels
            margins = np.full((len(labels), counts.n_classes), np.nan, np.float32)
            for trial in split:
                margins[trial.scored] = next(found)
            rows = counts.among(~np.isnan(margins[:, 0]))
            means, firsts = author_means(margins[rows], counts.units.authors[rows])
            outcomes.append(
                {
                    "author": _outcome(labels, rows[firsts], means, _calibrated(means, labels[rows[firsts]])),
                    "document": _outcome(labels, rows, margins[rows], margins[rows].argmax(1)),
                }
            )
    return outcomes


def null_of(runner: Runner, counts: NgramCounts, split: Split, options: AuditOptions) -> dict[str, np.ndarray]:
    """By unit: the accuracy after each shuffle, and its AUC, as two rows."""
    found, numbers = {unit: list[tuple[float, float]]() for unit in UNITS}, range(options.permutations or 0)
    step = max(1, _MOST_MARGINS // (len(counts.labels) * counts.n_classes))
    for first in numbers[::step]:
        shuffles = [shuffled(counts, split, [options.seed, number]) for number in numbers[first : first + step]]
        for outcome in outcomes_of(runner, "shuffle", counts, shuffles):
            for unit, own in outcome.items():
                found[unit].append((float(np.nanmean(own.right)), own.auc))
    return {unit: np.transpose(own) for unit, own in found.items()}


def _outcome(labels: np.ndarray, rows: np.ndarray, margins: np.ndarray, answers: np.ndarray) -> Outcome:
    right = np.full(len(labels), np.nan)
    right[rows] = answers == labels[rows]
    return Outcome(right, ranking_score(margins, labels[rows]))


def _calibrated(means: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each author's class, by a calibration on others. A mean of many margins would nearly always be the majority's."""
    order, answers = np.random.default_rng(0).permutation(len(labels)), np.empty(len(labels), np.int64)
    for fold in range(min(_CALIBRATION_FOLDS, len(labels))):
        own, others = order[fold::_CALIBRATION_FOLDS], np.delete(order, np.s_[fold::_CALIBRATION_FOLDS])
        others = others[:_CALIBRATION_AUTHORS]
        answers[own] = Calibration.fit(means[others], labels[others]).probabilities(means[own]).argmax(1)
    return answers
