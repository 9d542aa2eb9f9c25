"""JSON Lines, and JSON files that hold a list of rows. Nested objects become columns, and every value text."""

import functools
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from .. import lines
from ..columns import Request, key
from ..errors import InputError
from ..files import File, Scratch, origins, printable
from ..pieces import Piece
from ..schema import (
    TEXT,
    all_names,
    as_text,
    check_width,
    flattened,
    join,
    noted,
    standardise,
    unreadable,
    with_unreadable,
)
from . import twitter

MAX_WHOLE_BYTES = 1 << 30  # for a file that is one JSON value, and so cannot be streamed
_SAMPLE_BYTES = 64 << 10
_RUN_BYTES = 4 << 20  # a line that Arrow refuses sends only this much the slow way
_SURROGATE = re.compile("[\ud800-\udfff]")  # half an emoji, where a text was cut
_SPACE = re.compile(r"\s*")


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return lines.pieces(_plan, files, request, scratch)


def _plan(file: File, request: Request, size: int) -> list[Piece]:
    if not _has_a_row_on_each_line(file):
        if file.size > MAX_WHOLE_BYTES:
            raise InputError(f"{file.name} is one JSON value, over the limit of 1 GB for that. Save it as JSON Lines.")
        return [Piece(functools.partial(_read_whole, file, request), file.size, holds_gil=True)]
    blocks, names = list(lines.blocks(file, 0, size)), []
    if len(blocks) > 1:  # every block must take its text and author from the same keys
        views = (file.view()[block] for block in blocks)
        samples = [_table(view[: lines.line_end(view, min(_SAMPLE_BYTES, len(view)))], file)[0] for view in views]
        names = twitter.tidied(join(samples)).column_names
        request = request.pinned(all_names(names, origins([file])), file.name)
    return [Piece(functools.partial(_read, file, block, names, request), block.stop - block.start) for block in blocks]


def _has_a_row_on_each_line(file: File) -> bool:
    first = [line[0] for line in itertools.islice(lines.LINE.finditer(file.view()[: 64 << 20]), 20) if line[0].strip()]
    if not first:
        raise InputError(f"{file.name} is empty.")
    if len(first) == 1 or first[0].lstrip().startswith(b"[") or first[0].rstrip().endswith((b"{", b"[")):
        return False
    return any(isinstance(_parsed(line), dict) for line in first)


def _read(file: File, block: slice, names: list[str], request: Request) -> pa.Table:
    data, notes = lines.repaired(file.view()[block], file)
    table, failed = _table(data, file, None if request.everything else _wanted(request))
    for name in set(names) - set(table.column_names):
        if key(name) in _wanted(request):
            table = table.append_column(name, pa.nulls(len(table), TEXT))
    return noted(with_unreadable(_standardise(table, file, request), failed), notes=notes)


def _wanted(request: Request) -> set[str]:
    others = {name for other in map(key, request.others) for name in (other, f"user_{other}")}
    return request.names("text") | request.names("author") | others


def _standardise(table: pa.Table, file: File, request: Request) -> pa.Table:
    return standardise(twitter.tidied(table), request, file.name, origins([file]))


def _table(data: pa.Buffer, file: File, wanted: set[str] | None = None) -> tuple[pa.Table, dict[int, str]]:
    """The lines' keys as columns of text, and the lines that are not objects. Unwanted lists are left empty."""
    tables: list[pa.Table] = []
    failed, n_rows, dates, names = dict[int, str](), 0, pa.schema([]), set[str]()
    while len(data):
        end = lines.line_end(data, min(_RUN_BYTES if tables else _SAMPLE_BYTES, len(data)))
        run, data = data[:end], data[end:]
        try:
            table, dates = _by_arrow(run, dates, wanted)
        except (pa.ArrowException, InputError):  # a broken line, a key with two types, or an id too long for a float
            rows = []
            for line in filter(bytes.strip, run.to_pybytes().splitlines()):
                if isinstance(row := _parsed(line), dict):
                    rows.append(row)
                else:
                    cell = unreadable(printable(file.base), "not a JSON object", line.decode(errors="replace"))
                    failed[n_rows + len(rows) + len(failed)] = cell
            table = _by_python(rows, file)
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


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line.decode(errors="replace").removeprefix("\ufeff").rstrip(", \t"), strict=False)
    except (ValueError, RecursionError):
        return None


def _by_python(rows: Sequence[dict[str, Any]], file: File) -> pa.Table:
    flat = [dict(_cells(row, "")) for row in rows]
    names = dict.fromkeys(itertools.chain.from_iterable(flat)) or [""]
    check_width(len(names), file.name)
    return pa.table({_whole(name): _strings([row.get(name) for row in flat]) for name in names})


def _cells(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    for name, value in row.items():
        if value is None or isinstance(value, str):
            yield prefix + name, value
        elif isinstance(value, dict) and prefix.count(".") < 30:
            yield from _cells(value, f"{prefix}{name}.")
        elif isinstance(value, float):
            yield prefix + name, repr(value).removesuffix(".0") if math.isfinite(value) else None
        else:
            yield prefix + name, json.dumps(value, ensure_ascii=False)


def _strings(cells: list[str | None]) -> pa.Array:
    try:
        return pa.array(cells, TEXT)
    except UnicodeEncodeError:
        return pa.array([cell and _whole(cell) for cell in cells], TEXT)


def _whole(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _read_whole(file: File, request: Request) -> pa.Table:
    data, notes = lines.repaired(file.view(), file)
    text, decoder, rows, at = str(data, "utf-8"), json.JSONDecoder(strict=False), [], 0
    try:
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            rows += _rows_in(value, request)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is cut short or is not JSON: {error}.") from None
    failed = {
        at: unreadable(printable(file.base), "not a JSON object", json.dumps(row))
        for at, row in enumerate(rows)
        if not isinstance(row, dict)
    }
    table = _by_python([row for row in rows if isinstance(row, dict)], file)
    return noted(with_unreadable(_standardise(table, file, request), failed), notes=notes)


def _rows_in(value: Any, request: Request) -> list[Any]:
    """A list of rows, bare or as an API wraps it; pandas' object of columns; or one row."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    texts = [cell for name, cell in value.items() if key(name) in request.names("text")]
    lists = [cell for cell in value.values() if isinstance(cell, list) and cell and isinstance(cell[0], dict)]
    if texts and isinstance(texts[0], dict) and all(isinstance(cell, dict) for cell in value.values()):
        return [{name: column.get(index) for name, column in value.items()} for index in texts[0]]
    is_wrapper = len(lists) == 1 and any(key(name) in request.names("text") for name in lists[0][0])
    return lists[0] if is_wrapper and not isinstance(value.get("text"), str) else [value]
