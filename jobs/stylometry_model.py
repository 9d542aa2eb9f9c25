"""What a run of `stylometry` saves: its features with their lists, their scaling, and the classifier that won."""

import functools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..cluster.authors import map_authors, sampling_notes
from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..cluster.streams import sample_texts
from ..corpus.columns import Request
from ..corpus.errors import some
from ..corpus.roster import LENGTH, Roster
from ..kernels.buffers import first_within
from ..kernels.dense import Scaler
from ..kernels.style.catalogue import Feature
from ..kernels.style.features import Style
from ..kernels.style.languages import SAMPLE, detect_languages
from ..kernels.words import UNICODE_VERSION
from . import activity
from .assignments import Assigner, named
from .runs import FORMAT, Table
from .saved_model import SavedModel
from .stylometry_grid import KINDS, Classifier


def languages_of(runner: Runner, corpus: Counted, rows: np.ndarray) -> list[str]:
    """By a sample of these rows."""
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[: first_within(corpus.rows[LENGTH].to_numpy()[rows], *SAMPLE)]
    return detect_languages(sample_texts(runner, corpus, rows))


@dataclass(frozen=True)
class Measures:
    """All the features of a run: those of the texts, then those of the profile."""

    style: Style
    profile: list[str]
    utc_offset: float | None

    @property
    def features(self) -> list[Feature]:
        return [*self.style.features, *map(activity.FEATURES.__getitem__, self.profile)]

    def check_language(self, runner: Runner, corpus: Counted, rows: np.ndarray, notes: list[str]) -> None:
        """For a second corpus. Its words would all count as nothing."""
        if self.style.languages and len(rows) and (found := languages_of(runner, corpus, rows)) != self.style.languages:
            ours, theirs = (" and ".join(own) or "another language" for own in (self.style.languages, found))
            notes.insert(
                0, f"The model is for {ours}, but this text seems to be in {theirs}. Do not rely on the answers."
            )

    def of(self, runner: Runner, corpus: Counted, roster: Roster) -> np.ndarray:
        """For each author in use, in the order of their ids."""
        with runner.stage("features", "numba"):
            from_texts = map_authors(runner, corpus, roster, self.style.measure)
            return np.hstack([from_texts, activity.measure(corpus.rows, roster, self.profile, self.utc_offset)])


@dataclass(frozen=True)
class StylometryModel(SavedModel):
    classes: list[str]
    measures: Measures
    features: list[str]  # those that the classifier takes, which a later version may measure among others
    scaler: Scaler
    classifier: Classifier
    columns: dict[str, str | None]
    confusion: dict[str, Any]

    job = "stylometry"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "job": self.job,
            "unicode": UNICODE_VERSION,
            **{name: getattr(self, name) for name in ("classes", "columns", "confusion", "features")},
            "kind": next(kind for kind, own in KINDS.items() if isinstance(self.classifier, own)),
            "measures": asdict(self.measures),
            "scaler": self.scaler.to_json(),
            "classifier": self.classifier.to_json(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> StylometryModel:
        measures = replace(Measures(**saved["measures"]), style=Style(**saved["measures"]["style"]))
        scaler, classifier = (
            Scaler.from_json(saved["scaler"]),
            KINDS[tuple(saved["kind"])].from_json(saved["classifier"]),
        )
        model = cls(
            saved["classes"], measures, saved["features"], scaler, classifier, saved["columns"], saved["confusion"]
        )
        if model.scores(np.zeros((1, len(measures.features)))).shape != (1, len(model.classes)):
            raise ValueError("its classifier does not match its classes")
        return model

    def scores(self, measured: np.ndarray) -> np.ndarray:
        places = {feature.name: at for at, feature in enumerate(self.measures.features)}
        return self.classifier.scores(self.scaler.scaled(measured[:, [places[name] for name in self.features]]))

    def request(self, request: Request, colors: Sequence[str]) -> Request:
        return replace(super().request(request, colors), activity=bool(self.measures.profile))

    def review(self, runner: Runner, corpus: Counted, roster: Roster, read: dict[str, Any]) -> None:
        profile, notes = self.measures.profile, read["notes"]
        if profile and (lacking := sorted(set(profile) - set(activity.usable(corpus.rows, roster, [read])))):
            notes.insert(0, f"The model was scored with {some(lacking)}, which are missing here. It will do worse.")
        self.measures.check_language(runner, corpus, roster.order[roster.used[roster.order]], notes)
        notes += sampling_notes(corpus, roster)

    def predict(self, runner: Runner, corpus: Counted, roster: Roster) -> tuple[Table, Table]:
        measured = self.measures.of(runner, corpus, roster)
        with runner.stage("assign", "numpy"):
            scores = self.scores(measured)
            more = {f"score_{name}": column for name, column in zip(self.classes, scores.T.copy(), strict=True)}
            return self.assignments(Assigner(runner, corpus, roster), scores.argmax(1), more)

    def assignments(self, assigner: Assigner, answers: np.ndarray, more: dict[str, Any]) -> tuple[Table, Table]:
        """Every row takes its author's class. Only authors have the columns `more`."""
        roster, columns = assigner.roster, functools.partial(_predicted, self.classes)
        of_ids = np.full(len(roster.ids), -1, np.int16)
        of_ids[np.unique(roster.author[roster.used])] = answers
        return assigner.rows(columns, of_ids[roster.author]), assigner.authors(columns, answers, **more)


def _predicted(classes: list[str], answers: np.ndarray) -> dict[str, Any]:
    return {"predicted": named(classes, answers)}
