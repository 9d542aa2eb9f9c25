"""The Blog Authorship Corpus: one file for each author, which looks like XML but is not well formed."""

import functools
import html
import html.entities
import os
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from .decoding import detect
from .errors import InputError
from .schema import Columns, Piece, batched, noted, standardise

MAX_FILE_BYTES = 256 << 20
MAX_EXPANSION = 200  # of a zip that unpacks to more than one such file; the real one is under 3

_FIELDS = ("author", "gender", "age", "industry", "sign")
_DATE = re.compile(r"<date>([^<]*)</date>")
# Only with its semicolon: a bare "&copy=1" or "R&notes" is the author's own text.
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def from_files(paths: Sequence[Path], encoding: str | None) -> list[Piece]:
    return _pieces(None, [str(path) for path in paths], [path.stat().st_size for path in paths], encoding)


def from_zip(path: Path, encoding: str | None) -> list[Piece]:
    try:
        listed = _open_zip(path, path.stat().st_mtime_ns, os.getpid()).infolist()
    except _BAD_ZIP as error:
        raise InputError(f"{path} is not a whole zip file ({error}). Download it again.") from None
    hidden = re.compile(r"(^|/)\.[^/]*$")  # macOS adds a "._" twin for every file
    sizes = {
        member.filename: member.file_size
        for member in sorted(listed, key=lambda member: member.filename)
        if member.filename.lower().endswith(".xml") and not hidden.search(member.filename)
    }
    if not sizes:
        raise InputError(f"{path} holds no blog files (.xml). For CSV or Parquet, unpack it first.")
    if sum(sizes.values()) > max(MAX_FILE_BYTES, MAX_EXPANSION * path.stat().st_size):
        raise InputError(f"{path} unpacks to over {MAX_EXPANSION} times its size, which is the limit.")
    return _pieces(path, list(sizes), list(sizes.values()), encoding)


def _pieces(archive: Path | None, names: list[str], sizes: list[int], encoding: str | None) -> list[Piece]:
    for name, size in zip(names, sizes, strict=True):
        _describe(name)
        if size > MAX_FILE_BYTES:
            raise InputError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MB for one blog.")
    return [
        Piece(
            functools.partial(_read, archive, names[run.start : run.stop], encoding),
            sum(sizes[run.start : run.stop]),
            holds_gil=True,
        )
        for run in batched(sizes)
    ]


@functools.lru_cache(maxsize=1)
def _open_zip(path: Path, modified: int, process: int) -> zipfile.ZipFile:
    """Listing 19,320 members takes a tenth of a second, so the tasks of one process share the result."""
    return zipfile.ZipFile(path)


def _describe(name: str) -> list[str]:
    """The fields in a file's name, then its file and folder."""
    *_, folder, file = ["", *name.replace("\\", "/").split("/")]
    fields = file.split(".")[:-1]
    if len(fields) != len(_FIELDS):
        raise InputError(f"{name} is not named like a blog file: ID.GENDER.AGE.INDUSTRY.SIGN.xml.")
    return [*fields, file, folder]


def _load(archive: Path | None, name: str) -> bytes:
    if archive is None:
        return Path(name).read_bytes()
    try:
        return _open_zip(archive, archive.stat().st_mtime_ns, os.getpid()).read(name)
    except _BAD_ZIP as error:
        raise InputError(f"{name} cannot be unpacked from {archive} ({error}). Download it again.") from None


def _read(archive: Path | None, names: list[str], encoding: str | None, columns: Columns) -> pa.Table:
    blogs, encodings = [], []
    for name in names:
        raw = _load(archive, name)
        used = encoding or detect(raw, name)
        blog = raw.decode(used, "replace")
        encodings.append("ascii" if blog.isascii() else used)
        blogs.append(_parse(blog, name))
    file_of_post = np.repeat(np.arange(len(names)), [len(texts) for texts, _ in blogs])
    described = zip((*_FIELDS, "file", "folder"), zip(*map(_describe, names), strict=True), strict=True)
    table = pa.table(
        {name: pa.array(values, pa.large_string()).take(file_of_post) for name, values in described}
        | {"date": pa.array([date for _, dates in blogs for date in dates], pa.large_string())}
        | {"text": pa.array([text for texts, _ in blogs for text in texts], pa.large_string())}
    )
    return noted(standardise(table, columns, "The blog corpus"), encodings=encodings)


def _parse(blog: str, name: str) -> tuple[list[str], list[str | None]]:
    """The posts and their dates. Between its two tags, a post may hold any character."""
    head, *entries = blog.split("<post>")
    texts, dates = [], []
    for entry in entries:
        dates.append(date[1].strip() if (date := _DATE.search(head)) else None)
        text, closed, head = entry.rpartition("</post>")
        if not closed:
            raise InputError(f"{name} is cut short or damaged: post {len(dates)} has no </post>.")
        text = text.strip(" \t\r\n\v\f")
        texts.append(_ENTITY.sub(_unescape, text.replace("&nbsp;", "\xa0")) if "&" in text else text)
    if "</blog>" not in head.lower() or "</post>" in head.lower():
        raise InputError(f"{name} is cut short, or is not a blog file: <Blog>, <post> entries, then </Blog>.")
    return texts, dates


def _unescape(entity: re.Match[str]) -> str:
    if entity[0][1] == "#":
        return html.unescape(entity[0])
    return html.entities.html5.get(entity[0][1:], entity[0])
