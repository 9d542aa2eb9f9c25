"""From what a user names to the pieces that read it."""

import contextlib
import hashlib
import itertools
import os
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import locations
from .archives import unpack_all
from .columns import Request
from .errors import InputError, some
from .files import File, Scratch, forget_zips, printable
from .formats import tables
from .pieces import Piece
from .recognising import KNOWN, READERS, is_about_the_data, kinds_of, unknown

Source = str | os.PathLike[str] | Any  # a path, a pattern, a URL, or a table that Arrow can take over
Sources = Source | Sequence[Source]


@dataclass(frozen=True)
class _Named:
    """The files that one path or URL stands for."""

    name: str
    files: list[File]
    is_folder: bool  # or an archive of several files


@dataclass(frozen=True)
class Plan:
    pieces: list[Piece]
    stamp: str  # which changes if any file does. A table in memory never has the same one twice.


def plan_corpus(sources: Sources, request: Request, folder: str) -> Plan:
    """The pieces of all sources, in order, with `folder` for what is unpacked. A file named twice is read once."""
    pieces, stamps, scratch = list[Piece](), list[Any](), Scratch(folder)
    for are_paths, run in itertools.groupby(_listed(sources), _is_path):
        if are_paths:
            pieces += _file_pieces([os.fspath(source) for source in run], request, scratch, stamps)
        else:
            pieces += [piece for table in run for piece in tables.pieces(table, request)]
            stamps.append(uuid.uuid4())
    if not pieces:
        raise InputError("No input was given.")
    return Plan(pieces, hashlib.sha256(ascii(stamps).encode()).hexdigest())


@contextlib.contextmanager
def open_corpus(sources: Sources, request: Request) -> Iterator[list[Piece]]:
    """The pieces, to be read inside this block."""
    with tempfile.TemporaryDirectory(prefix="sociolect-") as folder:
        try:
            yield plan_corpus(sources, request, folder).pieces
        finally:
            forget_zips()


def local_paths(sources: Sources) -> list[Path]:
    """The files and folders on this machine that they name."""
    paths = [os.fspath(source) for source in _listed(sources) if _is_path(source)]
    found = itertools.chain.from_iterable(locations.matches(path) for path in paths if not locations.is_url(path))
    return [Path(path).expanduser().absolute() for path in found if path != locations.STDIN]


def portable(sources: Sources) -> list[str] | None:
    """As another process must name them, unless one is a table, standard input or missing."""
    if not all(_is_path(source) and os.fspath(source) not in ("", locations.STDIN) for source in _listed(sources)):
        return None
    paths = [os.fspath(source) for source in _listed(sources)]
    named = [own for path in paths for own in ([path] if locations.is_url(path) else map(str, local_paths(path)))]
    return named if all(locations.is_url(own) or Path(own).exists() for own in named) else None


def check_outside(output: Path, sources: Sources) -> None:
    """What is written inside an input folder would be read as part of the corpus next time."""
    for path in local_paths(sources):
        if path.resolve() in output.resolve().parents:
            raise InputError(f"The output would lie inside the input folder {path}. Choose an -o outside it.")


def names_of(sources: Sources) -> list[str]:
    """What to call the inputs in a summary that may be passed on: no folders above them, and no passwords."""
    paths = [os.fspath(source) if _is_path(source) else "table" for source in _listed(sources)]
    return [printable(Path(locations.public(path)).absolute().name) for path in paths]


def _listed(sources: Sources) -> list[Source]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _file_pieces(sources: list[str], request: Request, scratch: Scratch, stamps: list[Any]) -> list[Piece]:
    notes: list[str] = []
    named = _gather(sources, scratch, notes, stamps)
    loose = [file for source in named if not source.is_folder for file in source.files]
    loose_kinds, found = iter(kinds_of(loose, request, in_folder=False)), list[tuple[File, str | None]]()
    for source in named:
        if source.is_folder:
            kinds = kinds_of(source.files, request, in_folder=True)
            _check_one_kind(source, kinds)
        else:
            kinds = [next(loose_kinds) for _ in source.files]
            for file, kind in zip(source.files, kinds, strict=True):
                if kind is None and not is_about_the_data(file):
                    raise unknown(file)
        found += zip(source.files, kinds, strict=True)

    if passed := [file for file, kind in found if kind is None]:
        notes.append(f"Files passed over as not data: {some([printable(file.base) for file in passed], 5)}.")
    pieces = [
        piece
        for kind, alike in itertools.groupby((pair for pair in found if pair[1]), lambda pair: pair[1])
        for piece in READERS[kind or ""]([file for file, _ in alike], request, scratch)
    ]
    if not pieces:
        raise InputError(f"No corpus is in {', '.join(source.name for source in named[:3])}. {KNOWN}.")
    return [pieces[0].noting(notes=notes), *pieces[1:]]


def _gather(sources: list[str], scratch: Scratch, notes: list[str], stamps: list[Any]) -> list[_Named]:
    listed, seen = [], dict[tuple[str, Any], File]()
    for path in itertools.chain.from_iterable(map(locations.matches, dict.fromkeys(sources))):
        files, is_folder = locations.find(path, scratch)
        stamps += [_stamp(file, scratch) for file in files]
        fresh = [file for file in files if seen.setdefault((file.path, file.filesystem), file) is file]
        if links := [file.base for file in files if seen[file.path, file.filesystem].place != file.place]:
            notes.append(f"Files passed over as links to others: {some(list(map(printable, links)), 5)}.")
        if fresh or not files:
            listed.append(_Named(locations.public(path), fresh, is_folder))

    contents = unpack_all([file for source in listed for file in source.files], scratch, notes)
    named = []
    for source in listed:
        files = [member for file in source.files for member in contents.get(file, [file])] if contents else source.files
        named.append(_Named(source.name, files, source.is_folder or len(files) > len(source.files)))
    return named


def _stamp(file: File, scratch: Scratch) -> tuple[Any, ...]:
    """No edit can keep a file's inode and the time of its last change."""
    if file.filesystem is not None:
        return file.place, file.filesystem.ukey(file.path)
    if file.path.startswith(scratch.folder):
        return file.place, hashlib.sha256(file.view()).hexdigest()
    if not file.size:  # it may be a link that leads nowhere
        return (file.place,)
    about = os.stat(file.path)  # noqa: PTH116 (a `Path` for each of 19,320 files is slow)
    return file.place, about.st_size, about.st_ino, about.st_mtime_ns, about.st_ctime_ns


def _check_one_kind(source: _Named, kinds: list[str | None]) -> None:
    """A folder often holds one corpus in two formats, or a corpus and what was made from it."""
    examples = {kind: file.base for file, kind in zip(source.files[::-1], kinds[::-1], strict=True) if kind}
    if not examples:
        raise InputError(f"{source.name} holds no corpus. {KNOWN}.")
    if len(examples) > 1:
        found = " and ".join(f"{kind} files such as {name}" for kind, name in sorted(examples.items()))
        raise InputError(f"{source.name} holds {found}. Name the files to read, once any archive is unpacked.")
