"""CSV and TSV files. Arrow parses them, and every cell stays the text it is."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .. import headers, lines
from ..color_columns import COLOR
from ..columns import UNREADABLE, Request, key
from ..files import File, Scratch, origins
from ..pieces import Piece
from ..scanning import as_bytes, quoted_rows
from ..schema import TEXT, all_names, check_width, noted, standardise, unreadable, with_rows, with_unreadable

_SEPARATORS = "\t,;|"
_ONE_COLUMN = "\x1f"  # a separator that no text holds
_SAMPLE_BYTES = 4 << 20
_LEAST_EVENNESS = 0.55  # a character that cuts fewer rows than this alike is only punctuation


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: headers.Header
    is_spaced: bool  # a space follows each separator, even before a quote
    is_quoted: bool = True


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return lines.pieces(_plan, files, request, scratch)


def is_table(head: bytes, request: Request, is_alone: bool) -> bool:
    """Whether a `.txt` file is a spreadsheet's export and not prose."""
    for separator in _SEPARATORS:
        rows = _first_rows(head, separator)
        named = headers.named_row(rows, request)
        if request.results and named and separator != "\t":  # a title may well start with "Name, rank and..."
            is_named = named[0] > 1 or "title" in map(key, rows[named[1]])
            if is_named and len(rows[named[1]]) > 1 and _evenness(rows[named[1] :]) > 0.7:
                return True
        elif (
            named
            and len(rows[named[1]]) > 1
            and (named[0] > 1 or (is_alone and separator == "\t"))
            and _evenness(rows[named[1] :])
        ):
            return True
    rows = [row for row in _first_rows(head, "\t") if any(row)]
    return is_alone and len(rows) > 1 and _evenness(rows) > 0.8 and any(row[0] for row in rows if len(row) > 1)


def _plan(file: File, request: Request, size: int) -> list[Piece]:
    layout, start = _find_layout(file, request)
    names = layout.header.names
    check_width(len(names), file.name)
    request.locate(all_names(names, origins([file])), file.name)  # a wrong header explains more than its rows can

    scans = []

    def row_end(data: pa.Buffer, least: int) -> int:
        scans.append(quoted_rows(as_bytes(data), least, ord(layout.separator), layout.is_spaced, len(names)))
        return scans[-1][0]

    blocks, broken = list(lines.cut(file, start, size, row_end)), [bounds for _, bounds, _ in scans]
    is_header_quoted = start and file.view()[:1].to_pybytes() == b'"'
    if layout.separator == "\t" and sum(evidence for _, _, evidence in scans) < 0 and not is_header_quoted:
        layout, blocks = replace(layout, is_quoted=False), list(lines.blocks(file, start, size))
        broken = [np.empty(0, np.int64)] * len(blocks)
    first, *rest = (
        Piece(functools.partial(_read, file, block, bounds, layout, request), block.stop - block.start)
        for block, bounds in zip(blocks, broken, strict=True)
    )
    return [first.noting(notes=layout.header.notes), *rest]


def _rows(head: bytes | memoryview, separator: str) -> Iterator[tuple[list[str], int]]:
    """The first rows and where each ends, for judging a layout before the parser can be set up."""
    plain = f"[^{separator}\r\n]"
    cell = re.compile(f'(?:( *)"((?:[^"]++|"")*+)"(?!{plain})|({plain}*+))([{separator}]|[\r\n]*+)'.encode())
    cells = []
    for match in cell.finditer(head):
        text = match[3] if match[2] is None else match[1] + match[2].replace(b'""', b'"')
        cells.append(text.decode(errors="replace"))
        if match[4] != separator.encode() or len(cells) > 1 << 15:
            yield cells, match.end()
            cells = []
            if match.end() == len(head):
                return


def _first_rows(head: bytes | memoryview, separator: str, n_rows: int = headers.SEARCHED_ROWS) -> list[list[str]]:
    return [cells for cells, _ in itertools.islice(_rows(head, separator), n_rows)]


def _evenness(rows: Sequence[Sequence[str]]) -> float:
    """The share of the rows that have the commonest number of cells, among those above one."""
    widths = Counter(len(row) for row in rows if any(row))
    return max((n for width, n in widths.items() if width > 1), default=0) / max(1, widths.total())


def _find_separator(head: memoryview, request: Request) -> str:
    def merit(separator: str) -> tuple[int, float]:
        rows = _first_rows(head, separator)
        named = headers.named_row(rows, request)
        if separator == _ONE_COLUMN:
            return (named[0] if named else 0), _LEAST_EVENNESS
        return (named[0] if named and len(rows[named[1]]) > 1 else 0), round(
            _evenness(rows[named[1] if named else 0 :]), 1
        )

    first = _first_rows(head, separator := max(_SEPARATORS, key=str(head[:200], "latin-1").count), 1)
    if (named := headers.named_row(first, request)) and named[0] > 1:  # the usual case, which needs no search
        return separator
    return max(
        [*(separator for separator in _SEPARATORS if re.search(f"[{separator}]".encode(), head)), _ONE_COLUMN],
        key=merit,
    )


def _find_layout(file: File, request: Request) -> tuple[_Layout, int]:
    """And where the data starts."""
    head = memoryview(file.view()[:_SAMPLE_BYTES])
    separator = _find_separator(head, request)

    def last_rows() -> list[list[str]]:
        rows = [
            cells for cells, _ in _rows(memoryview(file.view()[max(0, file.size - _SAMPLE_BYTES // 4) :]), separator)
        ]
        return rows[(len(rows) + 1) // 2 :]  # the earlier ones may start inside a cell

    header = headers.find((cells for cells, _ in _rows(head, separator)), last_rows, request, file.name, file.base)
    rows = list(itertools.islice(_rows(head, separator), header.first + 5))
    data = [cells for cells, _ in rows[header.first :] if any(cells)]
    # R's write.table leaves the row names out of its header.
    if bytes(head[:1]) == b'"' and data and all(len(row) == len(header.names) + 1 and row[0].isdigit() for row in data):
        header = replace(header, names=["", *header.names])
    cells = [cell for row in (*data, header.names if header.is_written else ()) for cell in row[1:]]
    is_spaced = bool(cells) and all(cell[:1] in " " for cell in cells) and any(cells)
    return _Layout(separator, header, is_spaced), rows[header.first - 1][1] if header.first else 0


def _read(file: File, block: slice, broken: np.ndarray, layout: _Layout, request: Request) -> pa.Table:
    data, names, place = file.view()[block], layout.header.names, origins([file])
    stand_in = f"\0{layout.separator * len(names)}\0"  # too wide, so that the parser reports its place
    stretches = [data[start:stop] for start, stop in itertools.pairwise([0, *broken, len(data)])]
    if len(broken):
        data = pa.py_buffer(stand_in.encode().join(stretches[::2]))
    data, notes = lines.repaired(data, file)
    if layout.is_spaced and layout.is_quoted:
        data = re.sub(f'(?<![^{layout.separator}\r\n]) *("(?:[^"]++|"")*+")'.encode(), rb"\1", bytes(data))
    table, ragged = _parse(data, layout)

    kept = request.locate(all_names(names, place), file.name)
    required = ("text", "author", UNREADABLE, *map(key, request.others))
    needed = {name: at for name, at in kept.items() if name in required or name.startswith(COLOR)}
    fewest_cells = 1 + max(at for at in (0, *needed.values()) if at < len(names))
    rows, failed, unpaired = {}, {}, iter(stretches[1::2])
    for row in ragged:
        if (mended := _mended(row, layout.separator, fewest_cells)) is None:
            cause, raw = f"{row.actual_columns} cell{'s' * (row.actual_columns > 1)}, not {len(names)}", row.text
            if row.text == stand_in:
                cause, raw = "a cell's quotes do not pair up", str(next(unpaired), "utf-8", "replace")
            failed[row.number - 1] = unreadable(file, cause, raw)
        else:
            rows[row.number - 1 - len(failed)] = mended
    if rows:
        table = with_rows(table, _parse("\n".join(rows.values()).encode(), layout)[0], list(rows))
    if len(void := _void_rows(table, next(iter(needed.values()), 0) % len(names), layout.header)):
        table = table.filter(~np.isin(np.arange(len(table)), void))
        failed = {at - int(np.searchsorted(void, at - n)): cell for n, (at, cell) in enumerate(failed.items())}
    table = standardise(table.rename_columns(names), request, file.name, place)
    return noted(with_unreadable(table, failed), notes=notes)


def _parse(data: pa.Buffer | bytes, layout: _Layout) -> tuple[pa.Table, list[pa.csv.InvalidRow]]:
    """The rows with the right number of cells, and the others."""
    names, ragged = [str(at) for at in range(len(layout.header.names))], []

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    table = pa.csv.read_csv(
        pa.BufferReader(data or b"\n"),
        pa.csv.ReadOptions(column_names=names, block_size=len(data) + 8, use_threads=False),
        pa.csv.ParseOptions(
            delimiter=layout.separator, quote_char=layout.is_quoted and '"', invalid_row_handler=set_aside
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
    )
    return table, ragged


def _mended(row: pa.csv.InvalidRow, separator: str, fewest_cells: int) -> str | None:
    """Spreadsheets and people add empty cells at a row's end, or leave them out."""
    surplus = row.actual_columns - row.expected_columns
    if not row.text.strip(f' \t"{separator}'):
        return " " + separator * (row.expected_columns - 1)
    if surplus < 0:
        return row.text + separator * -surplus if row.actual_columns >= fewest_cells else None
    kept, *extra = row.text.rsplit(separator, surplus)
    return None if any(cell.strip() not in ("", '""') for cell in extra) else kept


def _void_rows(table: pa.Table, text: int, header: headers.Header) -> np.ndarray:
    """Those that are blank, or are the header again where files were joined."""

    def among(rows: np.ndarray, columns: Sequence[int]) -> np.ndarray:
        cells = [(pc.utf8_trim(table[at].take(rows), " \t\xa0\ufeff"), header.names[at].strip()) for at in columns]
        is_blank = np.all([pc.equal(column, "") for column, _ in cells], axis=0)
        is_header = np.all([pc.equal(column, name) for column, name in cells], axis=0)
        return rows[is_blank | (is_header & header.is_written)]

    rows = np.flatnonzero(pc.binary_length(table[text]).to_numpy() <= len(header.names[text].encode()) + 8)
    for columns in ([text], range(table.num_columns)):
        rows = among(rows, columns) if len(rows) else rows
    return rows
