"""The one shape that every reader's tables take: `text`, `author`, and other columns by lower-case name."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from .errors import InputError, some
from .selection import Selection

PARTITION_BYTES = 32 << 20
MAX_DOCUMENT_BYTES = 32 << 20
ORIGINS = ("file", "folder")
NO_AUTHOR = "none"  # as --author

# Usual names, in tiers: a later tier counts only where no earlier name is present.
_USUAL = {
    "text": (
        ["text"],
        [
            "full_text",
            "post",
            "post_text",
            "body",
            "content",
            "tweet",
            "tweet_text",
            "message",
            "comment",
            "document",
        ],
    ),
    "author": (
        ["author"],
        ["author_id", "authorid", "user_id", "userid", "blogger_id"],
        ["user", "username", "user_name", "screen_name", "author_name", "blogger", "writer", "speaker"],
        ["name"],
        ["id"],
    ),
}


def key(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return re.sub(r"[\s_-]+", "_", name.replace("\ufeff", "").strip().casefold())


@dataclass(frozen=True)
class Columns:
    """The columns that a job asks for."""

    text: str | None = None
    author: str | None = None
    others: tuple[str, ...] = ()  # these must be present, and are read as text
    everything: bool = False  # take the remaining columns too, in their own types
    preferred: tuple[str | None, str | None] = (None, None)  # text and author names to try before the usual ones

    @classmethod
    def of(cls, selection: Selection, everything: bool = False) -> "Columns":
        others = (*([selection.label] if selection.label else []), *selection.where)
        return cls(selection.text, selection.author, others, everything)

    def for_second_corpus(self) -> "Columns":
        """It may have usual names where the first needed options."""
        return Columns(others=self.others, preferred=(self.text, self.author))

    def could_be_text(self, name: str) -> bool:
        return any(key(name) in tier for tier in self._tiers("text"))

    def _tiers(self, role: str) -> list[list[str]]:
        given, preferred = getattr(self, role), self.preferred[role == "author"]
        if role == "author" and key(given or preferred or "") == NO_AUTHOR:
            return []
        return [[key(given)]] if given else [*([[key(preferred)]] if preferred else []), *_USUAL[role]]

    def locate(self, names: Sequence[str], where: str) -> dict[str, int]:
        """The position among `names` of each column to keep, by the name it will have."""
        keys = [key(name) for name in names]

        def find(wanted: Iterable[str], remedy: str) -> int | None:
            found = [position for position, name in enumerate(keys) if name in wanted]
            if len(found) > 1:
                raise InputError(f"{where} has columns {some([names[at] for at in found])}. {remedy}")
            return found[0] if found else None

        def missing(what: str, remedy: str = "") -> InputError:
            return InputError(f"{where} has no {what}. Its columns are {some(names, 30)}.{remedy}")

        kept = {}
        for role, given in (("text", self.text), ("author", self.author)):
            for tier in self._tiers(role):
                if (at := find(tier, f"Choose the {role} with --{role}, by a name that only one has.")) is not None:
                    kept[role] = at
                    break
            if role not in kept and given and self._tiers(role):
                raise missing(f"column {given!r} (--{role})")
        if "text" not in kept:
            raise missing("text column that goes by a usual name", " Name it with --text.")
        if self.everything:
            for at in sorted(set(range(len(keys))) - set(kept.values())):
                taken = keys[at] in ("", "text", "author", *kept)
                kept[f"{keys[at] or 'column'}_{at + 1}" if taken else keys[at]] = at
        for name in self.others:
            if key(name) == "text":
                raise InputError("The text cannot also be a label or a filter. Name another column.")
            if (at := kept.get(key(name), find([key(name)], "Rename one of them."))) is not None:
                kept[key(name)] = at
            elif key(name) not in ORIGINS:
                raise missing(f"column {name!r}")
        return kept


@dataclass(frozen=True)
class Piece:
    """A part of a corpus that one task can read, on any machine that sees its files."""

    read: Callable[[Columns], pa.Table]
    size: int  # in bytes, once read
    holds_gil: bool = False


def standardise(table: pa.Table, columns: Columns, where: str, origin: Sequence[str] = ()) -> pa.Table:
    """Pick, rename and check a reader's columns. `origin` is the file and folder that all its rows share."""
    positions = columns.locate(table.column_names, where)
    kept = {name: table.column(at) for name, at in positions.items()}
    for name in {"text", "author", *map(key, columns.others)} & kept.keys():
        kept[name] = as_text(kept[name], f"Column {table.column_names[positions[name]]!r} of {where}")
    if (pc.max(pc.binary_length(kept["text"])).as_py() or 0) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{where} has a text over the limit of {MAX_DOCUMENT_BYTES >> 20} MB. Split that text.")
    if "author" in kept:
        authors = pc.utf8_trim_whitespace(kept["author"])
        kept["author"] = pc.if_else(pc.equal(authors, ""), None, authors)
    for name, value in zip(ORIGINS, origin, strict=False):
        if name not in kept and (columns.everything or name in map(key, columns.others)):
            kept[name] = pa.repeat(pa.scalar(value, pa.large_string()), len(table))
    used = {role: [table.column_names[positions[role]]] for role in _USUAL if role in positions}
    return noted(pa.table(kept), **{f"{role}_columns": names for role, names in used.items()})


def as_text(column: pa.ChunkedArray, what: str) -> pa.ChunkedArray:
    """Numbers, dates and categories as checked UTF-8. A float's NaN is a missing value."""
    try:
        if pa.types.is_floating(column.type):
            column = _floats_as_text(column, what)
        column = column.cast(pa.large_string())
        column.validate(full=True)
    except pa.ArrowException as error:
        raise InputError(f"{what} cannot be read as text ({error}). Store it as strings.") from None
    return column


def _floats_as_text(column: pa.ChunkedArray, what: str) -> pa.ChunkedArray:
    """One missing value turns pandas' integer ids into floats, which must still read as those integers."""
    exact = 2.0 ** {16: 11, 32: 24, 64: 53}[column.type.bit_width]
    wide = column.cast(pa.float64())
    wide = pc.if_else(pc.is_finite(wide), wide, None)
    if (pc.max(pc.abs(wide)).as_py() or 0) > exact:
        raise InputError(f"{what} holds floats too large to keep their last digits. Read that column as strings.")
    integers = wide.cast(pa.int64(), safe=False).cast(pa.string())
    return pc.if_else(pc.equal(pc.floor(wide), wide), integers, column.cast(pa.string()))


def noted(table: pa.Table, **notes: Iterable[str]) -> pa.Table:
    """Attach tallies of what a reader decided, such as its files' encodings."""
    tallies = {name: json.dumps(Counter(values)) for name, values in notes.items()}
    return table.replace_schema_metadata((table.schema.metadata or {}) | tallies)


def notes_of(tables: Iterable[pa.Table]) -> dict[str, Counter[str]]:
    """The sum of what `noted` attached."""
    notes: dict[str, Counter[str]] = {name: Counter() for name in ("text_columns", "author_columns", "encodings")}
    for table in tables:
        for name, tally in (table.schema.metadata or {}).items():
            notes[name.decode()].update(json.loads(tally))
    return notes


def batched(sizes: Sequence[int]) -> list[range]:
    """Runs of neighbours that together come to about one partition."""
    runs, first, total = [], 0, 0
    for at, size in enumerate(sizes):
        total += size
        if at + 1 == len(sizes) or total + sizes[at + 1] > PARTITION_BYTES:
            runs.append(range(first, at + 1))
            first, total = at + 1, 0
    return runs
