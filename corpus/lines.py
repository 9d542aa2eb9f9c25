"""Formats with a row on each line, or nearly: how one large file becomes many pieces."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from .columns import Request
from .decoding import as_utf8
from .files import File, Scratch, in_threads, printable
from .pieces import Piece, merged, partition_size, read_all
from .scanning import is_utf8
from .schema import MAX_DOCUMENT_BYTES, too_long

Plan = Callable[[File, Request, int], list[Piece]]  # cuts a UTF-8 file into one or more pieces of about that size

MAX_ROW_BYTES = 6 * MAX_DOCUMENT_BYTES  # JSON may spend six bytes on one
LINE = re.compile(rb"[^\r\n]+")
_BREAK = re.compile(rb"[\r\n]")


def pieces(plan: Plan, files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    """Large files are planned here, and small ones by the task that reads them."""
    size = partition_size(sum(file.size for file in files))

    def of(file: File) -> list[Piece]:
        if file.size <= size:
            return [Piece(functools.partial(_read_small, plan, file, request), file.size)]
        return _planned(plan, scratch.local(file), request, size, scratch)

    return merged([piece for some in in_threads(of, files) for piece in some])


def blocks(file: File, start: int, size: int) -> Iterator[slice]:
    """At least one run of whole lines."""
    return cut(file, start, size, line_end)


def cut(file: File, start: int, size: int, row_end: Callable[[pa.Buffer, int], int]) -> Iterator[slice]:
    """`row_end` is given the bytes from a row's start on, and finds the first end of a row from a position on."""
    while True:
        least = min(size, file.size - start)
        length = row_end(file.view()[start:], least)  # a new view lets go of the pages seen so far
        if length - least > MAX_ROW_BYTES:
            raise too_long(file.name)
        yield slice(start, start + length)
        if (start := start + length) >= file.size:
            return


def line_end(data: pa.Buffer, least: int) -> int:
    found = _BREAK.search(data, least, least + MAX_ROW_BYTES + 1)
    return found.end() if found else len(data)


def repaired(data: pa.Buffer, file: File) -> tuple[pa.Buffer, list[str]]:
    """Valid UTF-8, and a note if it was not."""
    if is_utf8(data):
        return data, []
    note = f"{printable(file.base)} has bytes that are not UTF-8, which became U+FFFD."
    return pa.py_buffer(str(data, "utf-8", "replace").encode()), [note]


def _planned(plan: Plan, file: File, request: Request, size: int, scratch: Scratch | None) -> list[Piece]:
    file, encoding = as_utf8(file, request.encoding, scratch)
    first, *rest = plan(file, request, size)
    return [first.noting(encodings=[encoding]), *rest]


def _read_small(plan: Plan, file: File, request: Request) -> pa.Table:
    return read_all(_planned(plan, file.holding(file.read()), request, 4 * file.size + 1, None))
