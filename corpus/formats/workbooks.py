"""Excel workbooks."""

import contextlib
import datetime
import functools
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from .. import headers
from ..archives import Allowance
from ..columns import Request, key
from ..errors import InputError, some
from ..files import File, Scratch, origins, printable
from ..pieces import Piece
from ..schema import check_width, join, noted, standardise, text_table

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # how Excel stores a control character, such as a carriage return


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return [Piece(functools.partial(_read, file, request), 3 * file.size, holds_gil=True) for file in files]


def _read(file: File, request: Request) -> pa.Table:
    sheets, tables = _load(file, bool(request.colors) or request.everything), []
    for title in _chosen(sheets, request, file):
        rows, where = sheets[title], f"{file.name}, sheet {title!r},"
        header = headers.find(rows, rows[1 + len(rows) // 2 :].copy, request, where, file.base)
        body = [row for row in rows[header.first :] if row != header.names]
        for at, name in enumerate(header.names):
            if key(name) in request.color_names:
                for row in body:
                    row[at] = f"{float(row[at]):.2E}" if isinstance(row[at], _Power) else row[at]
        table = standardise(text_table(header.names, body), request, where, origins([file]) | {"sheet": [title]})
        tables.append(noted(table, notes=header.notes))
    unread = [f"{printable(file.base)}: only some of the sheets {some(list(sheets))} were read. See --sheet."]
    return noted(join(tables), notes=unread if len(tables) < len(sheets) else [])


def _chosen(sheets: dict[str, list[list[str]]], request: Request, file: File) -> list[str]:
    if len(sheets) == 1 and (request.is_second or not request.sheets):
        return list(sheets)
    titles = {key(title): title for title in sheets}
    if absent := [name for name in request.sheets if key(name) not in titles]:
        raise InputError(f"{file.name} has no sheet {some(absent)} with cells in it. It has {some(list(sheets))}.")
    if request.sheets:
        return list(dict.fromkeys(titles[key(name)] for name in request.sheets))
    found = {title: headers.named_row(rows[: headers.SEARCHED_ROWS], request) for title, rows in sheets.items()}
    n_known = {title: named[0] for title, named in found.items() if named}
    likely = [title for title, count in n_known.items() if count > 1] or list(n_known) or list(sheets)
    longest = max(sheets, key=lambda title: len(sheets[title]))  # a code book may have the only header
    if len(likely := list(dict.fromkeys([*likely, longest]))) > 1:
        raise InputError(f"{file.name} has the sheets {some(likely)}. Choose with --sheet, once for each to read.")
    return likely


def _load(file: File, with_formats: bool) -> dict[str, list[list[str]]]:
    """The rows of each sheet that has any."""
    import openpyxl

    raw = io.BytesIO(file.read())
    try:
        Allowance(file).spend(sum(member.file_size for member in zipfile.ZipFile(raw).infolist()))
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and charts that it would not save
        with contextlib.closing(openpyxl.load_workbook(raw, read_only=True, data_only=True, keep_links=False)) as book:
            sheets = {sheet.title: rows for sheet in book.worksheets if (rows := _rows(sheet, file, with_formats))}
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile and the XML parser raise
        cause = error.__cause__ or error
        raise InputError(f"{file.name} is damaged, has a password or is not an xlsx workbook: {cause!r}") from None
    if not sheets:
        raise InputError(f"{file.name} is empty.")
    return sheets


def _rows(sheet: Any, file: File, with_formats: bool) -> list[list[str]]:
    """Without empty rows and columns: a sheet may claim thousands of them."""
    sheet.reset_dimensions()
    values = (map(_marked, row) for row in sheet.iter_rows()) if with_formats else sheet.iter_rows(values_only=True)
    cells = ({at: _text(v) for at, v in enumerate(row) if v is not None} for row in values)
    rows = [row for row in cells if any(map(str.strip, row.values()))]
    columns = sorted({at for row in rows for at in row})
    check_width(len(columns), file.name)
    return [[row.get(at, "") for at in columns] for row in rows]


class _Power(str):
    """Excel stores the colour 0013E2 as the number 1300, and only the cell's format tells that it was not 001300."""


def _marked(cell: Any) -> Any:
    is_power = type(cell.value) in (int, float) and "E+" in cell.number_format
    return _Power(_text(cell.value)) if is_power else cell.value


def _text(value: Any) -> str:
    if isinstance(value, _Power):
        return value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda escaped: chr(int(escaped[1], 16)), value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")
