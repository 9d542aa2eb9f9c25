"""JSON Lines from a pipe, handed on as they arrive."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from . import twitter
from .columns import Request, key, keys_for
from .entities import unescape_column
from .errors import some
from .formats.jsonlines import cells_of, parsed, whole
from .schema import MAX_DOCUMENT_BYTES, TEXT

_READ_BYTES = 1 << 16
_BREAK = re.compile(rb"\r\n?|\n")


@dataclass
class Line:
    number: int
    text: str = ""
    cells: tuple[str, ...] = ()  # the request's other columns; empty where a line lacks one
    id: object = None
    error: str | None = None


def arrivals(source: io.BufferedIOBase, request: Request) -> Iterator[list[Line]]:
    """The lines that are complete after each read, which waits only if none has come. Blank ones are left out."""
    usual = [name for tier in request.tiers("text") for name in tier]
    texts, number = usual if request.text else [*map(key, twitter.TEXTS), *usual], 0
    for raws in _complete_lines(source):
        lines = [_parse(raw, n, texts, request) for n, raw in enumerate(raws, number + 1) if raw is None or raw.strip()]
        number += len(raws)
        if escaped := [line for line in lines if "&" in line.text]:
            decoded = unescape_column(pa.table({"text": pa.array([line.text for line in escaped], TEXT)}))
            for line, text in zip(escaped, decoded["text"].to_pylist(), strict=True):
                line.text = text
        yield lines


def _complete_lines(source: io.BufferedIOBase) -> Iterator[list[bytes | None]]:
    """None stands for a line over the limit, which is not kept."""
    begun, size, after_cr = list[bytes](), 0, False
    while block := source.read1(_READ_BYTES):
        *ended, rest = _BREAK.split(block.removeprefix(b"\n") if after_cr else block)
        after_cr = block.endswith(b"\r")
        if ended:
            yield [b"".join([*begun, ended[0]]) if size <= MAX_DOCUMENT_BYTES else None, *ended[1:]]
            begun, size = [], 0
        if (size := size + len(rest)) <= MAX_DOCUMENT_BYTES:
            begun.append(rest)
    yield [b"".join(begun) if size <= MAX_DOCUMENT_BYTES else None]


def _parse(raw: bytes | None, number: int, texts: list[str], request: Request) -> Line:
    if raw is None:
        return Line(number, error=f"over the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
    if not isinstance(row := parsed(raw), dict):
        return Line(number, error="not a JSON object in UTF-8")
    cells = {key(name): value for name, value in cells_of(row, texts) if value is not None}
    text = next((cells[name] for name in texts if name in cells), None)
    if text is None:
        return Line(number, id=cells.get("id"), error=f"no text among the keys {some(list(row))}: see --text")
    others = tuple(whole(cells.get(own) or cells.get(users, "")) for own, users in map(keys_for, request.others))
    return Line(number, whole(text), others, cells.get("id_str", cells.get("id")))
