"""From what a user names to the pieces that read it."""

import functools
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from . import blogs, delimited, parquet
from .errors import InputError
from .schema import PARTITION_BYTES, Columns, Piece, standardise

Source = str | os.PathLike[str] | Any  # a path, or a table that Arrow can take over
Sources = Source | Sequence[Source]

_FORMATS = {
    ".xml": "blog",
    ".zip": "zip",
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".csv": "CSV",
    ".tsv": "CSV",
}
_KNOWN = "sociolect reads the blog corpus (.xml files, or a .zip of them), .parquet, .csv and .tsv"


def listed(sources: Sources) -> list[Source]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def check_outside(output: Path, sources: Sources) -> None:
    """What is written inside an input folder would be read as part of the corpus next time."""
    for source in filter(_is_path, listed(sources)):
        if Path(source).expanduser().resolve() in output.resolve().parents:
            raise InputError(f"The output would lie inside the input folder {source}. Choose an -o outside it.")


def names_of(sources: Sources) -> list[str]:
    """What to call the inputs in a summary that may be passed on: no folders above them."""
    return [Path(source).absolute().name if _is_path(source) else "table" for source in listed(sources)]


def find_pieces(sources: Sources, encoding: str | None = None) -> list[Piece]:
    """The pieces of all sources, in order. A file that is named twice is read once."""
    try:
        b"?".decode(encoding or "ascii", "replace")
    except (LookupError, UnicodeError):
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8, utf-16, cp1252 or cp1256.") from None
    pieces: list[Piece] = []
    for are_paths, run in itertools.groupby(listed(sources), _is_path):
        if are_paths:
            files = dict.fromkeys(file for source in run for file in _files_in(source))
            for kind, alike in itertools.groupby(files, _format):
                pieces += _file_pieces(kind, list(alike), encoding)
        else:
            pieces += [piece for table in run for piece in _table_pieces(table)]
    if not pieces:
        raise InputError("No input was given.")
    return pieces


def _is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _format(path: Path) -> str | None:
    return _FORMATS.get(path.suffix.lower())


def _files_in(source: Source) -> list[Path]:
    path = Path(os.path.abspath(Path(source).expanduser()))  # noqa: PTH100 (`resolve` would rename links)
    if not path.exists():
        raise InputError(f"{source} does not exist.")
    if not path.is_dir():
        if _format(path) is None:
            raise InputError(f"{source} is not a kind of file that is known by its name. {_KNOWN}.")
        return [path]

    def fail(error: OSError) -> None:
        raise error

    files, seen = [], set()
    for folder, folders, names in os.walk(path, onerror=fail, followlinks=True):
        if (real := Path(folder).resolve()) in seen:  # a link back, or a second link to one folder
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        parent = Path(folder)
        files += [parent / name for name in sorted(names) if not name.startswith((".", "~$"))]
    files = [file for file in files if _format(file)]
    kinds = {_format(file): file.name for file in files}
    if not kinds:
        raise InputError(f"The folder {source} holds no corpus. {_KNOWN}.")
    if len(kinds) > 1:
        found = " and ".join(f"{kind} files such as {name}" for kind, name in kinds.items())
        raise InputError(f"The folder {source} holds {found}. Name the files to read, or move the others.")
    return files


def _file_pieces(kind: str | None, paths: list[Path], encoding: str | None) -> list[Piece]:
    if kind == "blog":
        return blogs.from_files(paths, encoding)
    if kind == "Parquet":
        return [piece for path in paths for piece in parquet.from_file(path)]
    reader = blogs.from_zip if kind == "zip" else delimited.from_file
    return [piece for path in paths for piece in reader(path, encoding)]


def _table_pieces(source: Any) -> list[Piece]:
    try:
        table = pa.table(source.to_arrow() if hasattr(source, "to_arrow") else source)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The input is not a path, or a pandas, Polars, cuDF or Arrow table with one type in each column: {error}"
        ) from None
    step = max(1, len(table) * PARTITION_BYTES // max(table.nbytes, 1))
    parts = [table[first : first + step] for first in range(0, len(table), step)] or [table]
    return [Piece(functools.partial(_read_table, part), part.nbytes) for part in parts]


def _read_table(table: pa.Table, columns: Columns) -> pa.Table:
    return standardise(table, columns, "The table", ("", ""))
