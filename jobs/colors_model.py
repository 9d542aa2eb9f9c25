"""What a run of `colors` saves: the boosted model, and which colours it reads."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.color_columns import slots_for
from ..corpus.columns import Request, key
from ..corpus.errors import some
from ..corpus.roster import Roster
from ..kernels.boosting import Boosted
from ..kernels.color import Rounding
from .assignments import Assigner, highest
from .profiles import Profiles, tally_colors
from .runs import FORMAT, Table
from .saved_model import SavedModel


@dataclass(frozen=True)
class ColorsModel(SavedModel):
    classes: list[str]
    boosted: Boosted
    columns: dict[str, str | None]
    colors: dict[str, str]  # each slot, in order, with the column that filled it
    bits: int  # with `rounding`, for the ranks that are written beside predictions
    rounding: Rounding
    confusion: dict[str, Any]

    job = "colors"
    keeps = "colors"

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "job": self.job, **asdict(self)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> ColorsModel:
        boosted = Boosted.restored(saved["boosted"], len(saved["colors"]), len(saved["classes"]))
        rest = ("columns", "colors", "bits", "rounding", "confusion")
        if saved["bits"] not in range(1, 9):
            raise ValueError("its bits are not from 1 to 8")
        return cls(saved["classes"], boosted, *(saved[name] for name in rest))

    def request(self, request: Request, named: Sequence[str]) -> Request:
        """For another corpus. Columns that are `named` fill the slots in order, unless their names say otherwise."""
        names = list(map(key, named or self.colors.values()))
        if request.text or len(names) != len(self.colors):
            raise InputError(
                f"The model reads no text, but one column for each of the colours {some(list(self.colors))}."
            )
        slots = dict(slots_for(names))
        if not named or slots.keys() != self.colors.keys():
            slots = dict(zip(self.colors, names, strict=True))
        return replace(request, colors=tuple((slot, slots[slot]) for slot in self.colors), is_second=not named)

    def review(self, runner: Runner, corpus: Counted, roster: Roster, read: dict[str, Any]) -> None:
        tally_colors(corpus, roster, [read], list(self.colors))

    def predict(self, runner: Runner, corpus: Counted, roster: Roster) -> tuple[Table, Table]:
        profiles = Profiles.of(runner, corpus, list(self.colors), self.bits, self.rounding)
        with runner.stage("assign", "numba"):
            probabilities = self.boosted.probabilities(profiles.colors)
            return self.assignments(Assigner(runner, corpus, roster), probabilities, profiles.columns())

    def assignments(self, assigner: Assigner, probabilities: np.ndarray, more: dict[str, Any]) -> tuple[Table, Table]:
        """Only rows have the columns `more`."""
        names = [f"probability_{name}" for name in self.classes]
        return assigner.by_scores(probabilities, names, self.classes, highest, **more)
