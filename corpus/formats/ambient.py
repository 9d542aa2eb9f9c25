"""AMBIENT's four files of search results, and other collections in its layout."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from ..columns import Request
from ..decoding import decode
from ..entities import unescape_column
from ..errors import InputError
from ..files import File, Scratch, origins
from ..pieces import Piece, check_whole
from ..schema import noted, standardise, text_table, unreadable, with_unreadable

NAMES = ("results.txt", "topics.txt", "subtopics.txt", "strel.txt")
_COLUMNS = ("id", "url", "title", "snippet", "query", "subtopic", "subtopic_description", "n_subtopics")
_ROW = re.compile(r"(?:^|(?<=[\r\n])) *\d[^\r\n]*")  # every row starts with an id, and no header or title does


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    check_whole(files)
    sets = [{f.base.lower(): f for f in alike} for _, alike in itertools.groupby(files, lambda file: file.folder)]
    for found in sets:
        if absent := [name for name in NAMES if name not in found]:
            raise InputError(f"{next(iter(found.values())).name} is in AMBIENT's layout, but {absent[0]} is missing.")
    return [Piece(functools.partial(_read, found, request), found[NAMES[0]].size, holds_gil=True) for found in sets]


def _read(files: dict[str, File], request: Request) -> pa.Table:
    texts, encodings = zip(*(decode(files[n].read(), files[n].name, request.encoding) for n in NAMES), strict=True)
    queries, descriptions, judged = ([_pair(line) for line in _ROW.findall(text)] for text in texts[1:])
    query_of, described, subtopics = dict(queries), dict(descriptions), defaultdict(set)
    for subtopic, result in judged:
        subtopics[result].add(subtopic)

    results, rows, failed = files[NAMES[0]], [], {}
    lines = [line for line in re.split(r"[\r\n]+", texts[0]) if line.strip()]
    for at, line in enumerate(itertools.dropwhile(lambda line: not _ROW.match(line), lines)):
        id_, url, title, snippet = map(str.strip, [*line.split("\t", 3), "", "", ""][:4])
        if "\t" not in line or not _ROW.match(line):
            failed[at] = unreadable(results, "not an id, a URL, a title and a snippet", line)
            continue
        labels = sorted(subtopics[id_])
        meanings = " + ".join(described.get(label, "") for label in labels)
        query = query_of.get(id_.partition(".")[0])
        rows.append((id_, url, title, snippet, query, "+".join(labels) or None, meanings or None, str(len(labels))))
    table = unescape_column(unescape_column(text_table(_COLUMNS, rows), "title"), "snippet")
    return noted(
        with_unreadable(standardise(table, request, results.name, origins([results])), failed), encodings=encodings
    )


def _pair(line: str) -> tuple[str, str]:
    first, _, second = line.partition("\t")
    return first.strip(), second.strip()
