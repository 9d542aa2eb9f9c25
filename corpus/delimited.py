"""CSV and TSV files with a header row. Every cell is read as the text it is."""

import codecs
import csv
import functools
import io
import itertools
import re
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .decoding import detect
from .errors import InputError
from .schema import MAX_DOCUMENT_BYTES, Columns, Piece, noted, standardise

_SEPARATORS = ",;\t|"
_LINE = re.compile(rb"([^\r\n]+)[\r\n]*")
_HEADER_LINES, _HEADER_BYTES = 30, 1 << 17


def from_file(path: Path, encoding: str | None) -> list[Piece]:
    return [Piece(functools.partial(_read, path, encoding), path.stat().st_size)]


def _read(path: Path, encoding: str | None, columns: Columns) -> pa.Table:
    data, encoding = _as_utf8(path, encoding)
    separator, names, start = _find_header(data, columns, path)
    columns.locate(names, str(path))  # a wrong header explains more than the ragged rows it would cause
    table = _parse(data, start, separator, len(names), path).rename_columns(names)

    def all_cells(matches: list[pa.ChunkedArray]) -> pa.ChunkedArray:
        return functools.reduce(pc.and_, matches)

    blank = all_cells([pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)) for cells in table.columns])
    header_again = all_cells([pc.equal(cells, name) for cells, name in zip(table.columns, names, strict=True)])
    if pc.any(no_document := pc.or_(blank, header_again)).as_py():
        table = table.filter(pc.invert(no_document))
    return noted(standardise(table, columns, str(path), (path.name, path.parent.name)), encodings=[encoding])


def _as_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    raw, recoded = path.read_bytes(), io.BytesIO()
    encoding = encoding or detect(raw, str(path))
    # In blocks, because one emoji makes a Python string take four bytes for every character.
    blocks = (raw[first : first + (1 << 20)] for first in range(0, len(raw), 1 << 20))
    recoded.writelines(text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
    data = recoded.getvalue().removeprefix(codecs.BOM_UTF8)
    return data, "ascii" if data.isascii() else encoding


def _find_header(data: bytes, columns: Columns, path: Path) -> tuple[str, list[str], int]:
    """The separator, the names and the end of the first line that names a text column among others."""
    candidates, fullest = [], Counter[tuple[str, int]]()
    for line in itertools.islice(_LINE.finditer(data, 0, _HEADER_BYTES), _HEADER_LINES):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[1].decode(errors="ignore")], delimiter=separator))
            filled, shape = sum(bool(cell.strip()) for cell in cells), (separator, len(cells))
            if fullest[shape] < max(2, filled - 1):  # below a line like itself it is data, even if it reads "post"
                merit = (any(map(columns.could_be_text, cells)), filled > 1, -line.start(), len(cells))
                candidates.append((merit, (separator, cells, line.end())))
            fullest[shape] = max(fullest[shape], filled)
    if not candidates:
        raise InputError(f"{path} is empty.")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _broken_quote(data: bytes, start: int, separator: str) -> int | None:
    """The line of the first quoted cell that does not end where a cell ends. Arrow would merge its rows."""
    plain = f"[^{re.escape(separator)}\r\n]"
    sound = re.compile(f'(?:[^"]++|(?<={plain})"|"(?:[^"]++|"")*+"(?!{plain}))*+'.encode())
    end = match.end() if (match := sound.match(data, start)) else start
    return None if end == len(data) else 1 + (data.count(b"\n", 0, end) or data.count(b"\r", 0, end))


def _parse(data: bytes, start: int, separator: str, width: int, path: Path) -> pa.Table:
    line = _broken_quote(data, start, separator)
    if line and (separator != "\t" or data.startswith(b'"')):  # many TSV writers never quote
        raise InputError(
            f'{path}, line {line}: a cell starts with " but does not end with one. '
            'Is the file cut short? Inside a quoted cell, write " as "".'
        )
    ragged = []

    def judge(row: pa.csv.InvalidRow) -> str:
        if row.text.strip(f' \t"{separator}'):
            ragged.append(row)
        return "error" if ragged else "skip"

    names = [str(position) for position in range(width)]
    try:
        return pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:] if start < len(data) else b"\n"),
            pa.csv.ReadOptions(column_names=names, block_size=2 * MAX_DOCUMENT_BYTES, use_threads=False),
            pa.csv.ParseOptions(
                delimiter=separator,
                quote_char=False if line else '"',
                newlines_in_values=True,
                invalid_row_handler=judge,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path} has a row over the limit of {MAX_DOCUMENT_BYTES >> 20} MB: {error}") from None
        row = ragged[0]
        raise InputError(
            f"{path}: row {row.number} below the header has {row.actual_columns} cells, not {width}: "
            f"{row.text[:60]!r}. Quote cells that hold {separator!r} or a line break, or remove the row."
        ) from None
