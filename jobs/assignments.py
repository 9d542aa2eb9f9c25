"""The columns that every study's tables of rows and of authors start with."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..corpus.roster import REASONS, Roster

_SIDES = ("train", "test")


def identities(roster: Roster, held: np.ndarray | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """For every row, and for every author who has a row in use. `held` marks a labelled corpus's scored side."""
    documents = np.bincount(roster.author[roster.used])
    authors, scored = np.flatnonzero(documents), roster.used & (False if held is None else held)
    by_row = {"row": np.arange(1, len(scored) + 1), "author": named(roster.ids, roster.author)}
    by_author, author_scored = {"author": roster.ids.take(authors)}, np.bincount(roster.author, scored)[authors] > 0
    if held is not None:
        by_row["label"] = named(roster.classes, roster.label)
        by_author["label"] = named(roster.classes, roster.author_labels()[authors])
        if (scored != roster.used).any():  # under cross-validation everyone is on both sides in turn
            by_row["side"], by_author["side"] = named(_SIDES, held), named(_SIDES, author_scored)
    by_row |= {"scored": scored, "dropped": named(REASONS, roster.dropped)}
    return by_row, by_author | {"scored": author_scored, "documents": documents[authors]}


def by_scores(
    roster: Roster,
    held: np.ndarray | None,
    scores: np.ndarray,
    names: Sequence[str],
    classes: Sequence[str],
    decide: Callable[[np.ndarray], np.ndarray],
    more: dict[str, Any],
) -> tuple[pa.Table, pa.Table]:
    """Both tables, for a model that gives an author the mean of their rows' scores. Only rows have `more`."""

    def columns(values: np.ndarray) -> dict[str, Any]:
        return dict(zip(names, values.T.copy(), strict=True)) | {"predicted": named(classes, decide(values))}

    by_row, by_author = identities(roster, held)
    means = author_means(scores[roster.used], roster.author[roster.used])[0]
    return pa.table(by_row | more | columns(scores)), pa.table(by_author | columns(means))


def author_means(scores: np.ndarray, authors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean scores of each author present, in rising order of their numbers, and a row of each."""
    _, first, numbers = np.unique(authors, return_index=True, return_inverse=True)
    sums = np.stack([np.bincount(numbers, column) for column in scores.T], axis=1)
    return sums / np.bincount(numbers)[:, None], first


def with_files(by_row: pa.Table, rows: pa.Table) -> pa.Table:
    """The reader of text files always keeps their names, since a row's number would not tell which it is."""
    if {"folder", "file"} <= set(rows.column_names):
        return by_row.add_column(1, "folder", rows["folder"]).add_column(2, "file", rows["file"])
    return by_row


def predicted_counts(assignments: pa.Table) -> dict[str, int]:
    """How many of the rows in use went to each class."""
    counts = assignments["predicted"].filter(assignments["dropped"].is_null()).value_counts()
    return dict(sorted((row["values"], row["counts"]) for row in counts.to_pylist()))


def named(names: Sequence[str], numbers: np.ndarray) -> pa.Array:
    """The name of each number, or null for -1."""
    return pa.DictionaryArray.from_arrays(pa.array(numbers.astype(np.int32), mask=numbers < 0), pa.array(names))
