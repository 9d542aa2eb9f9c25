"""What `predict` asks of any job's model."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from ..cluster.partitions import Counted, Keep
from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.roster import Roster
from .runs import Table


class SavedModel:
    job: ClassVar[str]
    keeps: ClassVar[Keep] = "texts"

    classes: list[str]
    columns: dict[str, str | None]  # the run's --text, --author and --label
    confusion: dict[str, Any]  # by unit: true by predicted class, where scored

    def to_json(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        raise NotImplementedError

    def check(self) -> None:
        """What all models have, which a damaged file may not."""
        if not all(isinstance(self.columns[role], str | None) for role in ("text", "author")):
            raise ValueError("its columns are not names")
        for table in self.errors.values():
            if table.size and (table.shape != (len(self.classes),) * 2 or not (table >= 0).all()):
                raise ValueError("its confusion matrix does not match its classes")

    @property
    def errors(self) -> dict[str, np.ndarray]:
        """The confusion matrices of the model that gives `predicted`."""
        return {unit: np.array(table, float) for unit, table in self.confusion.items()}

    def request(self, request: Request, colors: Sequence[str]) -> Request:
        """What to read of another corpus."""
        if colors:
            raise InputError("--colors applies only to a run of `sociolect colors`.")
        return request

    def review(self, runner: Runner, corpus: Counted, roster: Roster, read: dict[str, Any]) -> None:
        """Add to the corpus's tally what the model finds amiss in it."""

    def predict(self, runner: Runner, corpus: Counted, roster: Roster) -> tuple[Table, Table]:
        """A table of every row, and one of every author who has a row in use."""
        raise NotImplementedError
