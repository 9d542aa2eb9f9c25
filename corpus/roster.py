"""Who wrote each row, its class, and whether it is used or why it is not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import labels
from .columns import UNREADABLE, key
from .nulls import null_where
from .selection import Selection

MIN_DUPLICATE_BYTES = 50  # two people may well write a shorter text by chance
FINGERPRINT, LENGTH = " fingerprint", " length"  # no column's key starts with a space

# A row is counted under the first of these that applies.
REASONS = (
    "unreadable",
    "filtered",
    "empty",
    "unlabelled",
    "author_in_test",
    "conflicting_labels",
    "over_limit",
    "duplicate",
)
USED = -1
EXAMPLES = 20
_TELLING_ROWS, _TELLING_GAP = 20, 1 / 3


@dataclass(frozen=True)
class Roster:
    """Arrays with one value for each row. Authors are numbered in the order of their sorted `ids`."""

    ids: pa.Array
    classes: list[str]
    author: np.ndarray
    label: np.ndarray  # -1 where there is none
    dropped: np.ndarray  # a position in REASONS, or USED
    anonymous: np.ndarray
    order: np.ndarray  # the rows by author and text, which is the same however the input was sorted

    @property
    def used(self) -> np.ndarray:
        return self.dropped == USED

    @property
    def filtered(self) -> np.ndarray:
        return self.dropped == REASONS.index("filtered")

    def author_labels(self) -> np.ndarray:
        """Each author's class, or -1 where none of their rows is used."""
        classes = np.full(len(self.ids), -1, np.int32)
        classes[self.author[self.used]] = self.label[self.used]
        return classes

    def follows_class(self, is_missing: np.ndarray) -> bool:
        """Whether far more of one class's rows lack a value than of another's, as when their files differ."""
        labels = self.label[self.used] + 1
        sizes, missing = np.bincount(labels)[1:], np.bincount(labels, is_missing[self.used])[1:]
        shares = (missing / np.maximum(sizes, 1))[sizes >= _TELLING_ROWS]
        return len(shares) > 1 and bool(np.ptp(shares) > _TELLING_GAP)

    def count_authors(self, rows: np.ndarray | slice) -> int:
        return int(np.count_nonzero(np.bincount(self.author[rows])))

    def tally(self, rows: slice = slice(None)) -> dict[str, Any]:
        """What was read, what was dropped and why, and what is left of each class."""
        reasons = np.bincount(self.dropped[rows] + 1, minlength=len(REASONS) + 1).tolist()
        used = np.arange(len(self.author))[rows][self.used[rows]]
        of_class = self.label[used] + 1
        authors = self.author_labels()[np.flatnonzero(np.bincount(self.author[used]))] + 1
        sizes = (np.bincount(values, minlength=len(self.classes) + 1)[1:].tolist() for values in (of_class, authors))
        is_void = np.isin(self.dropped[rows], [REASONS.index("unreadable"), REASONS.index("empty")])
        is_nobody = self.anonymous[rows] & is_void
        torn = np.unique(self.author[rows][self.dropped[rows] == REASONS.index("conflicting_labels")])
        return {
            "documents": sum(reasons),
            "authors": self.count_authors(rows) - int(is_nobody.sum()),
            "dropped": {reason: count for reason, count in zip(REASONS, reasons[1:], strict=True) if count},
            "used": {"documents": len(used), "authors": len(authors)},
            "classes": {
                name: {"documents": documents, "authors": writers}
                for name, documents, writers in zip(self.classes, *sizes, strict=True)
            },
            "documents_without_author": int(self.anonymous[rows].sum() - is_nobody.sum()),
            "conflicting_authors": {"count": len(torn), "first": self.ids.take(torn[:EXAMPLES]).to_pylist()},
        }


def make_roster(rows: pa.Table, selection: Selection, test_from: int | None = None) -> Roster:
    """Apply `selection` to a corpus's rows. Rows from `test_from` on belong to a separate test corpus."""
    ids, author, anonymous = _number_authors(rows)
    dropped = np.full(len(rows), USED, np.int8)

    def drop(reason: str, mask: np.ndarray) -> None:
        dropped[mask & (dropped == USED)] = REASONS.index(reason)

    if UNREADABLE in rows.column_names:
        drop("unreadable", np.asarray(rows[UNREADABLE].is_valid()))
    for name, wanted in selection.where.items():
        drop("filtered", ~labels.matching(rows[key(name)], name, wanted))
    lengths = rows[LENGTH].to_numpy()
    drop("empty", lengths == 0)

    classes, label = list[str](), np.full(len(rows), -1, np.int32)
    if selection.label:
        column = null_where(dropped == REASONS.index("filtered"), rows[key(selection.label)])
        classes, label = labels.classes_of(column, selection.bins)
        drop("unlabelled", label < 0)
    if test_from is not None:
        tested = np.isin(author, author[test_from:][dropped[test_from:] == USED])
        drop("author_in_test", tested & (np.arange(len(rows)) < test_from))
    drop("conflicting_labels", _disagree(author, label, dropped == USED))
    if selection.max_per_author:
        drop("over_limit", rank_within(author, dropped == USED) >= selection.max_per_author)
    if not selection.keep_duplicates:
        eligible, text = (dropped == USED) & (lengths >= MIN_DUPLICATE_BYTES), number_texts(rows)
        drop(
            "duplicate",
            eligible & ((author != _least(text, author, eligible)) | _disagree(text, label, eligible)),
        )

    present = np.bincount(label[dropped == USED] + 1, minlength=len(classes) + 1)[1:] > 0
    renumbered = np.r_[np.where(present, np.cumsum(present) - 1, -1), -1].astype(np.int32)
    classes = [name for name, kept in zip(classes, present, strict=True) if kept]
    order = np.argsort(author.astype(np.uint64) << 32 | rows[FINGERPRINT].to_numpy() >> 32)
    return Roster(ids, classes, author, renumbered[label], dropped, anonymous, order)


def number_texts(rows: pa.Table) -> np.ndarray:
    """The same number for rows whose trimmed texts are the same."""
    return np.unique(rows[FINGERPRINT].to_numpy(), return_inverse=True)[1]


def _number_authors(rows: pa.Table) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """A row with no author is its own, named after its place so that the first sorts first."""
    named = "author" in rows.column_names
    authors = rows["author"].combine_chunks() if named else pa.nulls(len(rows), pa.large_string())
    anonymous = np.asarray(authors.is_null())
    if anonymous.any():
        places = pc.utf8_lpad(pa.array(np.arange(1, len(rows) + 1)).cast(pa.large_string()), 10, "0")
        authors = pc.coalesce(authors, pc.utf8_replace_slice(places, 0, 0, "row "))
    encoded = authors.dictionary_encode()
    order = pc.sort_indices(encoded.dictionary)
    ranks = np.argsort(order.to_numpy()).astype(np.int32)
    return encoded.dictionary.take(order), ranks[encoded.indices.to_numpy()], anonymous


def _least(groups: np.ndarray, values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each row, the smallest value in its group."""
    least = np.full(groups.max(initial=0) + 1, np.iinfo(values.dtype).max, values.dtype)
    np.minimum.at(least, groups[among], values[among])
    return least[groups]


def _disagree(groups: np.ndarray, values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each row, whether its group holds more than one value."""
    return _least(groups, values, among) < -_least(groups, -values, among)


def rank_within(groups: np.ndarray, among: np.ndarray) -> np.ndarray:
    """How many earlier rows each row's group has."""
    rows = np.flatnonzero(among)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    ranks = np.zeros(len(groups), np.int64)
    ranks[rows] = np.arange(len(rows)) - np.searchsorted(groups[rows], groups[rows])
    return ranks
