"""WEKA's ARFF, to read and to write."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from .. import lines
from ..columns import Request, key
from ..errors import InputError
from ..files import File, Scratch, origins
from ..pieces import Piece
from ..schema import TEXT, check_width, noted, standardise, text_table, unreadable, with_unreadable

_MARK = b"% Written by sociolect, corpus format 1\n"

_VALUE = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[^\s,{}%'"][^\s,{}%]*+"""
_TOKEN = re.compile(rf"[\s,]*+(?:({_VALUE}|\S)|$)")
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_VALUE})\s*(.*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPE = re.compile(r"\\(u00[01][0-9A-Fa-f]|.)")


@dataclass(frozen=True)
class _Attribute:
    name: str
    is_string: bool
    unwritten: str | None  # the value that a sparse row means by leaving it out


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return [replace(piece, holds_gil=True) for piece in lines.pieces(_plan, files, request, scratch)]


def _plan(file: File, request: Request, size: int) -> list[Piece]:
    attributes = []
    for line in lines.LINE.finditer(file.view()):
        if (text := line[0].decode(errors="replace")).strip().lower().startswith("@data"):
            break
        if declared := _ATTRIBUTE.match(text):
            attributes.append(_attribute(declared[1], declared[2].lower(), _tokens(declared[2]), file))
            check_width(len(attributes), file.name)
    else:
        raise InputError(f"{file.name} is cut short or is not ARFF: it has no @data line.")
    strings = [attribute.name for attribute in attributes if attribute.is_string]
    if len(strings) == 1 and not request.text and request.names("text").isdisjoint(key(a.name) for a in attributes):
        request = replace(request, text=strings[0])
    return [
        Piece(functools.partial(_read, file, block, attributes, request), block.stop - block.start)
        for block in lines.blocks(file, line.end(), size)
    ]


def _attribute(name: str, kind: str, tokens: list[str], file: File) -> _Attribute:
    if kind.startswith("relational"):
        raise InputError(f"{file.name} has the relational attribute {name}. Flatten it in WEKA first.")
    unwritten = _value(tokens[1]) if kind.startswith("{") and len(tokens) > 2 else "0"
    is_string = kind.startswith("string")
    # WEKA's folder loader calls the label @@class@@.
    return _Attribute((_value(name) or "").strip("@"), is_string, None if is_string else unwritten)


def _tokens(line: str) -> list[str]:
    """Up to any comment."""
    tokens = [token for token in _TOKEN.findall(line) if token]
    return tokens[: tokens.index("%")] if "%" in tokens else tokens


def _value(token: str) -> str | None:
    if len(token) < 2 or token[0] not in "'\"":
        return None if token == "?" else token
    return _ESCAPE.sub(lambda e: chr(int(e[1][1:], 16)) if len(e[1]) > 1 else _ESCAPES.get(e[1], e[1]), token[1:-1])


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[str | None] | None:
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":  # a weight
        tokens = tokens[:-3]
    if "'" in tokens or '"' in tokens:
        return None
    if tokens[0] != "{":
        return list(map(_value, tokens)) if len(tokens) == len(attributes) else None
    written = dict(zip(tokens[1:-1:2], tokens[2:-1:2], strict=False))
    row = [_value(written.pop(str(at))) if str(at) in written else a.unwritten for at, a in enumerate(attributes)]
    return row if tokens[-1] == "}" and len(tokens) % 2 == 0 and not written else None


def _read(file: File, block: slice, attributes: list[_Attribute], request: Request) -> pa.Table:
    data, notes = lines.repaired(file.view()[block], file)
    rows, failed = list[list[str | None]](), dict[int, str]()
    for line in map(bytes.decode, data.to_pybytes().splitlines()):
        if not (tokens := _tokens(line)):
            continue
        if (row := _row(tokens, attributes)) is None:
            failed[len(rows) + len(failed)] = unreadable(file, f"not {len(attributes)} values", line)
        else:
            rows.append(row)
    table = standardise(text_table([a.name for a in attributes], rows), request, file.name, origins([file]))
    return noted(with_unreadable(table, failed), notes=notes)


def was_written_here(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK


def write(tables: Iterable[pa.Table], kinds: Mapping[str, str | Sequence[str]], path: Path) -> None:
    """`kinds` gives each column of text, in order, as `string`, `numeric` or its nominal values."""
    with path.open("wb") as file:
        file.write(_MARK + b"@relation corpus\n\n")
        for name, kind in kinds.items():
            name, *values = _quoted(pa.array([name, *(() if isinstance(kind, str) else kind)], TEXT)).to_pylist()
            file.write(
                f"@attribute {name} {kind if isinstance(kind, str) else '{' + ','.join(values) + '}'}\n".encode()
            )
        file.write(b"\n@data\n")
        for table in filter(len, tables):
            cells = [table[name] if kind == "numeric" else _quoted(table[name]) for name, kind in kinds.items()]
            rows = pc.binary_join_element_wise(*(column.fill_null("?") for column in cells), pa.scalar(",", TEXT))
            file.write(b"\n".join([*rows.cast(pa.large_binary()).to_pylist(), b""]))


def _quoted(strings: pa.ChunkedArray) -> pa.ChunkedArray:
    for plain, escaped in {"\\": "\\", "'": "'", **{plain: letter for letter, plain in _ESCAPES.items()}}.items():
        strings = pc.replace_substring(strings, plain, f"\\{escaped}")
    quote = pa.scalar("'", TEXT)
    return pc.binary_join_element_wise(quote, strings, quote, pa.scalar("", TEXT))
