"""RSS and Atom feeds, an item to a row."""

import functools
import html
import io
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ..columns import Request
from ..decoding import decode
from ..errors import InputError
from ..files import File, Scratch, origins
from ..pieces import Piece, of_files
from ..schema import noted, standardise, text_table

_START = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")
_END = re.compile(r"</(?:rss|feed|rdf:RDF)\s*>|<(?:rss|feed)[^<>]*/>")
_INLINE = re.compile(r"(?i)</?(?:a|b|i|u|em|strong|span|font|mark|sub|sup)(?:\s[^<>]*)?>")
_TAG = re.compile(r"(?i)<(style|script)[^<>]*>[^<]*</\1>|<[a-z/!][^<>]*>")
_COLUMNS = ("title", "snippet", "url", "query", "author", "category", "date")


def is_feed(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and bool(_START.search(head[:2000]))


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return of_files(functools.partial(_read, request), files)


def _read(request: Request, files: Sequence[File]) -> pa.Table:
    texts, encodings = zip(*(decode(file.read(), file.name, request.encoding) for file in files), strict=True)
    items = [_items(text, file) for text, file in zip(texts, files, strict=True)]
    table = text_table(_COLUMNS, [row for own in items for row in own])
    return noted(standardise(table, request, "The feed", origins(files), list(map(len, items))), encodings=encodings)


def _items(text: str, file: File) -> list[tuple[str | None, ...]]:
    import feedparser

    if not _END.search(text[-2000:]):
        raise InputError(f"{file.name} is cut short, or is not an RSS or Atom feed.")
    # It is given a stream, because it would fetch a string that looks like an address.
    as_utf8 = {"content-type": "application/xml; charset=utf-8"}
    feed = feedparser.parse(io.BytesIO(text.encode()), response_headers=as_utf8, sanitize_html=False)
    query = feed.feed.get("opensearch_query", {})
    query = query.get("searchterms") if isinstance(query, dict) else None
    return [
        (
            _plain(item.get("title_detail")),
            _plain(item.get("summary_detail") or item.get("content", [None])[0]),
            item.get("link"),
            query,
            *(item.get(name) for name in ("author", "category", "published")),
        )
        for item in feed.entries
    ]


def _plain(detail: Any) -> str | None:
    if not detail or "html" not in detail.type:
        return detail and detail.value
    return " ".join(html.unescape(_TAG.sub(" ", _INLINE.sub("", detail.value))).split())
