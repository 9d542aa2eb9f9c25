"""What a run of `winnow` saves: enough to predict, and to go on learning."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..cluster import streams
from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.columns import key
from ..corpus.roster import Roster
from ..corpus.selection import Selection
from ..kernels.characters import Vocabulary
from ..kernels.winnow import Learner, Setting, decide
from .assignments import Assigner
from .runs import FORMAT, Table
from .saved_model import SavedModel


@dataclass
class WinnowModel(SavedModel):
    """Averaged Modified Balanced Winnow on all features."""

    classes: list[str]
    vocabulary: Vocabulary
    learner: Learner
    columns: dict[str, str | None]
    bins: list[float]
    kept_labels: list[str]  # what --where kept of the label; empty for all
    confusion: dict[str, Any]

    job = "winnow"

    @classmethod
    def of(
        cls, options: Selection, classes: list[str], vocabulary: Vocabulary, learner: Learner, confusion: dict[str, Any]
    ) -> WinnowModel:
        columns = {"text": options.text, "author": options.author, "label": options.label}
        kept = [
            value for name, values in options.where.items() if key(name) == key(options.label or "") for value in values
        ]
        return cls(classes, vocabulary, learner, columns, list(options.bins), kept, confusion)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "job": self.job,
            "columns": self.columns,
            "bins": self.bins,
            "kept_labels": self.kept_labels,
            "classes": self.classes,
            "confusion": self.confusion,
            "ngrams": list(self.vocabulary.columns),
            "setting": asdict(self.learner.setting),
            "steps": self.learner.steps,
            "weights": self.learner.weights,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> WinnowModel:
        weights, steps = np.array(saved["weights"], float), np.array(saved["steps"], np.int64)
        learner, vocabulary = Learner(Setting(**saved["setting"]), weights, steps), Vocabulary(saved["ngrams"])
        blank = Learner.untrained(learner.setting, len(vocabulary), len(saved["classes"]))
        if (weights.shape, steps.shape) != (blank.weights.shape, blank.steps.shape):
            raise ValueError("its weights do not match its n-grams and classes")
        return cls(
            saved["classes"],
            vocabulary,
            learner,
            *(saved[name] for name in ("columns", "bins", "kept_labels", "confusion")),
        )

    def predict(self, runner: Runner, corpus: Counted, roster: Roster) -> tuple[Table, Table]:
        if len(self.classes) < 2:
            raise InputError("The model has met fewer than two classes. Resume its stream with more labelled lines.")
        with runner.stage("features") as stage:
            parts = streams.count_ngrams(runner, stage, corpus, self.vocabulary)
        with runner.stage("assign", "numba"):
            return self.assignments(Assigner(runner, corpus, roster), streams.score(runner, self.learner, parts))

    def assignments(self, assigner: Assigner, scores: np.ndarray) -> tuple[Table, Table]:
        names = ["score"] if scores.shape[1] == 1 else [f"score_{name}" for name in self.classes]
        return assigner.by_scores(scores, names, self.classes, decide)
