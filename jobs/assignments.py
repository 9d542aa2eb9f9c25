"""A study's tables of rows and of authors, which the workers make a part at a time."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from dask import delayed

from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..corpus.pieces import compacted
from ..corpus.roster import REASONS, USED, Roster
from .runs import Table

Columns = Callable[..., dict[str, Any]]  # from a part of each array, to that part of the columns

PART_ROWS = 1 << 18
_SIDES, _PLACES = ("train", "test"), ("folder", "file")
_ROW_BYTES = 60  # beyond the arrays that a row is made from


@dataclass(frozen=True)
class Assigner:
    """`held` marks a labelled corpus's scored side."""

    runner: Runner
    corpus: Counted
    roster: Roster
    held: np.ndarray | None = None

    def rows(self, columns: Columns, *arrays: Any, **more: Any) -> Table:
        """Of every row: who wrote it and its side, then `more`, then the `columns` of the `arrays`."""
        roster, cells = self.roster, self.corpus.rows
        known = {"author": roster.author, "label": roster.label, "side": self.held, "scored": self._scored}
        # The reader of text files always keeps their names, since a row's number would not tell which it is.
        places = {name: cells[name] for name in _PLACES} if set(_PLACES) <= set(cells.column_names) else {}
        return self._table(places | known | {"dropped": roster.dropped} | more, columns, arrays, is_numbered=True)

    def authors(self, columns: Columns, *arrays: Any, **more: Any) -> Table:
        """Likewise, of every author who has a row in use, in the order of their ids."""
        roster, documents = self.roster, np.bincount(self.roster.author[self.roster.used])
        authors = np.flatnonzero(documents)
        scored = np.bincount(roster.author, self._scored)[authors] > 0
        known = {"author": authors.astype(np.int32), "label": roster.author_labels()[authors], "side": scored}
        return self._table(known | {"scored": scored, "documents": documents[authors]} | more, columns, arrays)

    def by_scores(
        self,
        scores: np.ndarray,
        names: Sequence[str],
        classes: Sequence[str],
        decide: Callable[[np.ndarray], np.ndarray],
        **more: Any,
    ) -> tuple[Table, Table]:
        """Both tables, for a model that gives an author the mean of their rows' scores. Only rows have `more`."""
        columns, used = functools.partial(score_columns, names, classes, decide), self.roster.used
        means = author_means(scores[used], self.roster.author[used])[0]
        return self.rows(columns, scores, **more), self.authors(columns, means)

    @functools.cached_property
    def _scored(self) -> np.ndarray:
        return self.roster.used & (False if self.held is None else self.held)

    def _table(
        self, given: dict[str, Any], columns: Columns, arrays: Sequence[Any], is_numbered: bool = False
    ) -> Table:
        if self.held is None:
            del given["label"]
        if self.held is None or (self._scored == self.roster.used).all():  # cross-validation puts everyone on both
            del given["side"]
        names = {"author": self.roster.ids, "label": self.roster.classes, "side": _SIDES, "dropped": REASONS}
        shared, n_rows, tasks = delayed((names, columns), traverse=False), len(given["author"]), []
        for first in range(0, n_rows, PART_ROWS):
            own = {name: _cut(cells, first) for name, cells in given.items()}, [_cut(array, first) for array in arrays]
            tasks.append(delayed(_part)(shared, delayed(own, traverse=False), first if is_numbered else None))
        parts, counts = self.runner.split(tasks, n_rows * _ROW_BYTES + sum(array.nbytes for array in arrays))
        return Table(parts, {name: sum(own.get(name, 0) for own in counts) for name in sorted(set().union(*counts))})


def score_columns(
    names: Sequence[str], classes: Sequence[str], decide: Callable[[np.ndarray], np.ndarray], scores: np.ndarray
) -> dict[str, Any]:
    """NaN stands for a row with no answer."""
    columns = {name: pa.array(own, from_pandas=True) for name, own in zip(names, scores.T.copy(), strict=True)}
    return columns | {"predicted": named(classes, np.where(np.isnan(scores[:, 0]), -1, decide(scores)))}


def highest(scores: np.ndarray) -> np.ndarray:
    return scores.argmax(1)


def author_means(scores: np.ndarray, authors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean scores of each author present, in rising order of their numbers, and a row of each."""
    _, first, numbers = np.unique(authors, return_index=True, return_inverse=True)
    sums = np.stack([np.bincount(numbers, column) for column in scores.T], axis=1)
    return sums / np.bincount(numbers)[:, None], first


def named(names: Sequence[str], numbers: np.ndarray) -> pa.Array:
    """The name of each number, or null for -1."""
    return pa.DictionaryArray.from_arrays(pa.array(numbers.astype(np.int32), mask=numbers < 0), pa.array(names))


def _cut(cells: Any, first: int) -> Any:
    part = cells[first : first + PART_ROWS]
    return part if isinstance(part, np.ndarray) else compacted(part)


def _part(
    shared: tuple[dict[str, Any], Columns], own: tuple[dict[str, Any], list[Any]], first: int | None
) -> tuple[pa.Table, dict[str, int]]:
    """And how many of its rows in use went to each class."""
    (names, columns), (given, arrays) = shared, own
    cells = {name: named(names[name], given[name]) for name in given.keys() & names.keys() - {"author"}}
    if first is None:
        numbers, cells["author"] = {}, names["author"].take(given["author"])
    else:
        numbers, met = (
            {"row": first + 1 + np.arange(len(given["author"]))},
            pa.array(given["author"]).dictionary_encode(),
        )
        cells["author"] = pa.DictionaryArray.from_arrays(met.indices, names["author"].take(met.dictionary))
    table = pa.table(numbers | given | cells | columns(*arrays))
    answers = table["predicted"] if first is None else table["predicted"].filter(given["dropped"] == USED)
    return table, {row["values"]: row["counts"] for row in answers.value_counts().to_pylist()}
