"""The one shape that every reader's tables take: `text`, `author`, and other columns by lower-case name."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import activity, twitter
from .activity_columns import ACTIVITY
from .color_columns import COLOR
from .columns import RESULT, UNREADABLE, Request, key
from .errors import InputError
from .files import File, printable
from .nulls import null_if_empty

MAX_DOCUMENT_BYTES = 32 << 20
MAX_COLUMNS = 2000
TEXT = pa.large_string()

ByFile = Mapping[str, Sequence[str | None]]  # columns with one value for each file


def standardise(
    table: pa.Table, request: Request, where: str, by_file: ByFile, lengths: Sequence[int] | None = None
) -> pa.Table:
    """Pick, rename and check a reader's columns. `lengths` are the rows of each file, where there are several."""
    table = twitter.tidied(table, as_text)
    names, lengths = all_names(table.column_names, by_file), [len(table)] if lengths is None else lengths
    positions, kept = request.locate(names, where), {}
    for name, at in positions.items():
        if at < table.num_columns:
            kept[name] = table.column(at)
        else:
            kept[name] = pa.array(by_file[names[at]], TEXT).take(np.repeat(np.arange(len(lengths)), lengths))
    colors = {slot: names[positions[COLOR + slot]] for slot, _ in request.colors if COLOR + slot in kept}
    parts = [name for name in kept if name.startswith((COLOR, RESULT))]
    for name in {"text", "author", UNREADABLE, *map(key, request.others), *parts} & kept.keys():
        kept[name] = as_text(kept[name], f"Column {names[positions[name]]!r} of {where}")
    if "author" in kept:
        kept["author"] = null_if_empty(pc.utf8_trim_whitespace(kept["author"]))
    used = {f"{role}_columns": [names[positions[role]]] for role in ("text", "author") if role in positions}
    if request.activity:
        found = {name: kept.pop(name) for name in positions if name.startswith(ACTIVITY)}
        found = {name: cells for name, cells in found.items() if not pa.types.is_nested(cells.type)}
        for name, cells in found.items():
            is_numeric, cells = (
                pa.types.is_floating(cells.type),
                as_text(cells, f"Column {names[positions[name]]!r} of {where}"),
            )
            kept |= activity.parsed(name, cells, is_numeric)
        used["activity_columns"] = [json.dumps({n.removeprefix(ACTIVITY): names[positions[n]] for n in found})]
    if colors:
        used["color_columns"] = [json.dumps(colors)]
    elif "text" not in kept:
        kept = {"text": pa.nulls(sum(lengths), TEXT)} | kept
        used["notes"] = ["There are colours but no text, so only `sociolect colors` will use the rows without one."]
    elif (pc.max(pc.binary_length(kept["text"])).as_py() or 0) > MAX_DOCUMENT_BYTES:
        raise too_long(where)
    return noted(pa.table(kept), **used)


def all_names(names: Sequence[str], by_file: Iterable[str]) -> list[str]:
    """A file's own columns, then those of its place that they do not hide."""
    own = set(map(key, names))
    return [*names, *(name for name in by_file if key(name) not in own)]


def too_long(where: str) -> InputError:
    return InputError(f"{where} has a document over the limit of {MAX_DOCUMENT_BYTES >> 20} MB. Split that text.")


def check_width(n_columns: int, where: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"{where} has over {MAX_COLUMNS:,} columns, which is the limit. Save it with fewer.")


def text_table(names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.Table.from_arrays([pa.array(column, TEXT) for column in columns], list(names))


def flattened(table: pa.Table) -> pa.Table:
    """With the fields of nested objects as columns, named like `user.id`."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def as_text(column: pa.ChunkedArray, what: str) -> pa.ChunkedArray:
    """Numbers, dates and categories as strings. A float's NaN is a missing value."""
    if column.type == TEXT:
        return column
    try:
        return (_floats_as_text(column, what) if pa.types.is_floating(column.type) else column).cast(TEXT)
    except pa.ArrowException as error:
        raise InputError(f"{what} cannot be read as text ({error}). Store it as strings.") from None


def _floats_as_text(column: pa.ChunkedArray, what: str) -> pa.ChunkedArray:
    """One missing value turns pandas' integer ids into floats, which must still read as those integers."""
    exact = 2.0 ** {16: 11, 32: 24, 64: 53}[column.type.bit_width]
    wide = column.cast(pa.float64())
    wide = pc.if_else(pc.is_finite(wide), wide, None)
    if (pc.max(pc.abs(wide)).as_py() or 0) > exact:
        raise InputError(f"{what} holds floats too large to keep their last digits. Read that column as strings.")
    integers = wide.cast(pa.int64(), safe=False).cast(pa.string())
    return pc.if_else(pc.equal(pc.floor(wide), wide), integers, column.cast(pa.string()))


def unreadable(file: File, cause: str, row: str) -> str:
    """The cell that stands for a row which could not be read."""
    return f"{' '.join(printable(file.base).splitlines())}: {cause}\n{row}"


def with_rows(table: pa.Table, more: pa.Table, places: Sequence[int] | np.ndarray) -> pa.Table:
    """With the rows of `more` put in, so that they come to lie at `places`."""
    if not len(more):
        return table
    is_new = np.zeros(len(table) + len(more), bool)
    is_new[np.asarray(places)] = True
    return join([table, more]).take(np.where(is_new, len(table) + np.cumsum(is_new), np.cumsum(~is_new)) - 1)


def with_unreadable(table: pa.Table, cells: Mapping[int, str]) -> pa.Table:
    """A row that could not be read keeps its place, so that it is counted and later rows keep their numbers."""
    return with_rows(table, pa.table({UNREADABLE: pa.array(cells.values(), TEXT)}), list(cells))


def join(tables: Sequence[pa.Table]) -> pa.Table:
    """One table with all the notes, and with nulls where a part lacks a column."""
    if not all(table.schema.equals(tables[0].schema) for table in tables):
        schema = common_schema([table.schema for table in tables])
        tables = [conform(table, schema) for table in tables]
    return noted(pa.concat_tables(tables).replace_schema_metadata(), **notes_of(tables))


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """A column that has different types in different parts is text."""
    kinds = defaultdict(set)
    for schema in schemas:
        for name, kind in zip(schema.names, schema.types, strict=True):
            kinds[name].add(kind)
    known = {name: found - {pa.null()} for name, found in kinds.items()}
    return pa.schema({name: found.pop() if len(found) == 1 else TEXT for name, found in known.items()})


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    def column(field: pa.Field) -> pa.ChunkedArray:
        if field.name not in present or present[field.name].type == pa.null():
            return pa.nulls(len(table), field.type)
        cells = present[field.name]
        return cells if cells.type == field.type else as_text(cells, f"Column {field.name!r}, whose types differ,")

    present = dict(zip(table.column_names, table.columns, strict=True))
    return pa.Table.from_arrays(list(map(column, schema)), schema.names, metadata=table.schema.metadata)


def noted(table: pa.Table, **notes: Iterable[str]) -> pa.Table:
    """Add to the tallies of what a reader decided, such as its files' encodings."""
    tallies = notes_of([table])
    for name, values in notes.items():
        tallies.setdefault(name, Counter()).update(values)
    return table.replace_schema_metadata({name: json.dumps(tally) for name, tally in tallies.items() if tally})


def notes_of(tables: Iterable[pa.Table]) -> dict[str, Counter[str]]:
    """The sum of what `noted` attached. `notes` are sentences for the user."""
    notes = {name: Counter[str]() for name in ("text_columns", "author_columns", "encodings", "notes")}
    for table in tables:
        for name, tally in (table.schema.metadata or {}).items():
            notes.setdefault(name.decode(), Counter()).update(json.loads(tally))
    return notes
