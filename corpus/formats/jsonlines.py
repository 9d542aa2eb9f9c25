"""JSON Lines, and JSON files that hold a list of rows. Nested objects become columns, and every value text."""

import functools
import itertools
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from .. import lines
from ..columns import Request, key, keys_for
from ..errors import InputError, some
from ..files import File, Scratch, origins
from ..pieces import Piece
from ..result_lists import TITLES, results_in
from ..schema import (
    TEXT,
    as_text,
    check_width,
    flattened,
    join,
    noted,
    notes_of,
    standardise,
    unreadable,
    with_unreadable,
)

MAX_WHOLE_BYTES = 1 << 30  # for a file that is one JSON value, and so cannot be streamed
_SAMPLE_BYTES = 64 << 10
_RUN_BYTES = 4 << 20  # a line that Arrow refuses sends only this much the slow way
_SURROGATE = re.compile("[\ud800-\udfff]")  # half an emoji, where a text was cut
_SPACE = re.compile(r"\s*")


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return lines.pieces(_plan, files, request, scratch)


def _plan(file: File, request: Request, size: int) -> list[Piece]:
    if not _has_a_row_on_each_line(file, request):
        if file.size > MAX_WHOLE_BYTES:
            raise InputError(f"{file.name} is one JSON value, over the limit of 1 GB for that. Save it as JSON Lines.")
        return [Piece(functools.partial(_read_whole, file, request), file.size, holds_gil=True)]
    blocks = list(lines.blocks(file, 0, size))
    names = _agreed_names(file, blocks, request) if len(blocks) > 1 else []
    return [Piece(functools.partial(_read, file, block, names, request), block.stop - block.start) for block in blocks]


def _agreed_names(file: File, blocks: list[slice], request: Request) -> list[str]:
    """The keys that every block is given, so that all take their text and author from the same ones."""

    def among(n_bytes: int) -> list[str]:
        views = (file.view()[block] for block in blocks)
        heads = (lines.repaired(view[: lines.line_end(view, min(n_bytes, len(view)))], file)[0] for view in views)
        names = list(dict.fromkeys(name for head in heads for name in _table(head, file, request)[0].column_names))
        _standardise(_with_names(pa.table({}), names), file, request)
        return names

    try:
        return among(_SAMPLE_BYTES)
    except InputError:  # a key that the job needs may be rare
        return among(file.size)


def _with_names(table: pa.Table, names: list[str]) -> pa.Table:
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return pa.table(dict.fromkeys(names, pa.nulls(len(table), TEXT)) | columns)


def _has_a_row_on_each_line(file: File, request: Request) -> bool:
    first = [line[0] for line in itertools.islice(lines.LINE.finditer(file.view()[: 64 << 20]), 20) if line[0].strip()]
    if not first:
        raise InputError(f"{file.name} is empty.")
    if len(first) == 1 or first[0].lstrip().startswith(b"[") or first[0].rstrip().endswith((b"{", b"[")):
        return False
    rows = [row for row in map(parsed, first) if isinstance(row, dict)]
    return bool(rows) and all(_results_in(row, request, file) is None for row in rows)


def _read(file: File, block: slice, names: list[str], request: Request) -> pa.Table:
    data, notes = lines.repaired(file.view()[block], file)
    table, failed = _table(data, file, request)
    table = _standardise(_with_names(table, names), file, request)
    if names:
        chosen, agreed = notes_of([table]), notes_of([_standardise(_with_names(pa.table({}), names), file, request)])
        for role in ("text", "author"):
            if (found := chosen[f"{role}_columns"]) != agreed[f"{role}_columns"]:
                raise InputError(f"{file.name} has the key {some(list(found))} on few lines. Choose with --{role}.")
    return noted(with_unreadable(table, failed), notes=notes)


def _wanted(request: Request) -> set[str]:
    others = {name for other in request.others for name in keys_for(other)}
    return request.content | request.names("author") | others


def _standardise(table: pa.Table, file: File, request: Request) -> pa.Table:
    return standardise(table, request, file.name, origins([file]))


def _table(data: pa.Buffer, file: File, request: Request) -> tuple[pa.Table, dict[int, str]]:
    """The lines' keys as columns of text, and the lines that are not objects. Unwanted lists are left out."""
    tables: list[pa.Table] = []
    wanted = None if request.everything else _wanted(request)
    failed, n_rows, dates, names = dict[int, str](), 0, pa.schema([]), set[str]()
    while len(data):
        end = lines.line_end(data, min(_RUN_BYTES if tables else _SAMPLE_BYTES, len(data)))
        run, data = data[:end], data[end:]
        try:
            table, dates = _by_arrow(run, dates, wanted)
        except pa.ArrowException, InputError:  # a broken line, a key with two types, or an id too long for a float
            rows = []
            for line in filter(bytes.strip, run.to_pybytes().splitlines()):
                if isinstance(row := parsed(line), dict):
                    rows.append(row)
                else:
                    cell = unreadable(file, "not a JSON object", line.decode(errors="replace"))
                    failed[n_rows + len(rows) + len(failed)] = cell
            table = _by_python(rows, file, request)
        names.update(table.column_names)
        check_width(len(names), file.name)
        tables.append(table)
        n_rows += len(table)
    return join(tables or [pa.table({})]), failed


def _by_arrow(run: pa.Buffer, dates: pa.Schema, wanted: set[str] | None) -> tuple[pa.Table, pa.Schema]:
    """`dates` names the keys whose strings Arrow would otherwise turn into times, and so respell."""
    if re.match(rb"\s*null", run):
        raise pa.ArrowInvalid("PyArrow 21 crashes on this")
    while True:
        table = pa.json.read_json(
            pa.BufferReader(run),
            pa.json.ReadOptions(use_threads=False, block_size=len(run) + 1),
            pa.json.ParseOptions(explicit_schema=dates),
        )
        if not (more := _dated(table.schema)):
            break
        dates = pa.unify_schemas([dates, pa.schema(more)])
    table, columns = flattened(table), {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        is_unwanted_list = wanted is not None and pa.types.is_nested(column.type) and key(name) not in wanted
        if name in columns or not is_unwanted_list:
            columns[name] = as_text(column, name)  # a list fails here, and is written out as JSON the slow way
    return pa.table(columns or {"": pa.nulls(len(table), TEXT)}), dates


def _dated(fields: Iterable[pa.Field]) -> list[pa.Field]:
    found = []
    for field in fields:
        if pa.types.is_timestamp(field.type):
            found.append(pa.field(field.name, pa.string()))
        elif pa.types.is_struct(field.type) and (inner := _dated(field.type)):
            found.append(pa.field(field.name, pa.struct(inner)))
    return found


def parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode(errors="replace").removeprefix("\ufeff").rstrip(", \t"), strict=False)
    except ValueError, RecursionError:
        return None


def _by_python(rows: Sequence[dict[str, Any]], file: File, request: Request) -> pa.Table:
    texts = request.names("text")
    flat = [dict(cells_of(row, texts)) for row in rows]
    names = dict.fromkeys(itertools.chain.from_iterable(flat)) or [""]
    check_width(len(names), file.name)
    return pa.table({whole(name): _strings([row.get(name) for row in flat]) for name in names})


def cells_of(row: dict[str, Any], texts: Collection[str], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    """An object's values as text, by their columns' names. A list of strings under one of `texts` is its lines."""
    for name, value in row.items():
        if value is None or isinstance(value, str):
            yield prefix + name, value
        elif isinstance(value, dict) and prefix.count(".") < 30:
            yield from cells_of(value, texts, f"{prefix}{name}.")
        elif isinstance(value, list) and key(prefix + name) in texts and all(isinstance(line, str) for line in value):
            yield prefix + name, "\n".join(value)
        elif isinstance(value, float):
            yield prefix + name, repr(value).removesuffix(".0") if math.isfinite(value) else None
        else:
            yield prefix + name, json.dumps(value, ensure_ascii=False)


def _strings(cells: list[str | None]) -> pa.Array:
    try:
        return pa.array(cells, TEXT)
    except UnicodeEncodeError:
        return pa.array([cell and whole(cell) for cell in cells], TEXT)


def whole(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _read_whole(file: File, request: Request) -> pa.Table:
    data, notes = lines.repaired(file.view(), file)
    text, decoder, rows, at = str(data, "utf-8"), json.JSONDecoder(strict=False), [], 0
    try:
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            rows += _rows_in(value, request, file)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file.name} is cut short or is not JSON: {error}.") from None
    failed = {
        at: unreadable(file, "not a JSON object", json.dumps(row))
        for at, row in enumerate(rows)
        if not isinstance(row, dict)
    }
    table = _by_python([row for row in rows if isinstance(row, dict)], file, request)
    if request.results and not rows:  # a search that found nothing
        table = _with_names(table, [request.text or "title", *request.others])
    return noted(with_unreadable(_standardise(table, file, request), failed), notes=notes)


def _results_in(value: Any, request: Request, file: File) -> list[Any] | None:
    def is_result(row: dict[str, Any]) -> bool:
        return any(key(name) in request.content and cell and not _holds_objects(cell) for name, cell in row.items())

    return results_in(value, is_result, file.name) if request.results and isinstance(value, dict) else None


def _holds_objects(cell: Any) -> bool:
    return isinstance(cell[0] if isinstance(cell, list) else cell, dict)


def _rows_in(value: Any, request: Request, file: File) -> list[Any]:
    """A list of rows, bare or as an API wraps it; an object of columns, as pandas writes; or one row."""
    titles = [cell for name, cell in value.items() if key(name) in TITLES] if isinstance(value, dict) else []
    is_columns = bool(titles) and all(isinstance(cell, dict | list) for cell in value.values())
    if request.results and not is_columns:
        rows = list[Any]()  # from titles, results or whole responses
        for row in value if isinstance(value, list) else [value]:
            found = _results_in(row, request, file)
            rows += [{"title": row} if isinstance(row, str) else row] if found is None else found
        return rows
    if not isinstance(value, dict) or isinstance(value.get("text"), str) or isinstance(value.get("full_text"), str):
        return value if isinstance(value, list) else [value]
    lists = {
        name: cell for name, cell in value.items() if isinstance(cell, list) and cell and isinstance(cell[0], dict)
    }
    with_text = [name for name, rows in lists.items() if not request.content.isdisjoint(map(key, rows[0]))]
    if len(lists) > 1 and len(with_text) != 1:
        raise InputError(f"{file.name} holds the lists {some(list(lists))}. Name the text's key with --text.")
    if lists:
        return lists[(with_text or list(lists))[0]]
    if not value or not all(isinstance(cell, dict | list) for cell in value.values()):
        return [value]
    columns = {name: dict(enumerate(cell)) if isinstance(cell, list) else cell for name, cell in value.items()}
    indices = dict.fromkeys(itertools.chain.from_iterable(columns.values()))
    return [{name: column.get(index) for name, column in columns.items()} for index in indices]
