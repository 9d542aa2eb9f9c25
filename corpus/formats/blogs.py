"""The Blog Authorship Corpus: one file for each author, which looks like XML but is not well formed."""

import functools
import re
from collections.abc import Sequence

import pyarrow as pa

from ..columns import Request
from ..decoding import decode
from ..entities import unescape_column
from ..errors import InputError
from ..files import File, Scratch, origins, printable
from ..pieces import Piece, of_files
from ..schema import TEXT, noted, standardise

_FIELDS = ("author", "gender", "age", "industry", "sign")
_DATE = re.compile(r"<date>([^<]*)</date>")


def is_blog(file: File) -> bool:
    """By its name: ID.GENDER.AGE.INDUSTRY.SIGN.xml."""
    return file.base.count(".") == len(_FIELDS)


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return of_files(functools.partial(_read, request), files)


def _read(request: Request, files: Sequence[File]) -> pa.Table:
    blogs, encodings = [], []
    for file in files:
        blog, encoding = decode(file.read(), file.name, request.encoding)
        encodings.append(encoding)
        blogs.append(_parse(blog, file.name))
    table = pa.table(
        {
            "date": pa.array([date for _, dates in blogs for date in dates], TEXT),
            "text": pa.array([text for texts, _ in blogs for text in texts], TEXT),
        }
    )
    described = dict(zip(_FIELDS, zip(*(printable(file.base).split(".") for file in files), strict=True), strict=False))
    lengths = [len(texts) for texts, _ in blogs]
    table = standardise(table, request, "The blog corpus", origins(files) | described, lengths)
    return noted(unescape_column(table), encodings=encodings)


def _parse(blog: str, name: str) -> tuple[list[str], list[str | None]]:
    """The posts and their dates. Between its two tags, a post may hold any character."""
    head, *entries = blog.split("<post>")
    if "<!ENTITY" in head:
        raise InputError(f"{name} declares XML entities, which can expand without limit. Remove its DOCTYPE.")
    texts, dates = [], []
    for entry in entries:
        dates.append(date[1].strip() if (date := _DATE.search(head)) else None)
        text, closed, head = entry.rpartition("</post>")
        if not closed:
            raise InputError(f"{name} is cut short or damaged: post {len(dates)} has no </post>.")
        texts.append(text.strip(" \t\r\n\v\f"))
    if "</blog>" not in head.lower() or "</post>" in head.lower():
        raise InputError(f"{name} is cut short, or is not a blog file: <Blog>, <post> entries, then </Blog>.")
    return texts, dates
