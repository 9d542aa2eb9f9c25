"""Plain text files, one document each, or one title a line."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from ..columns import Request, key
from ..decoding import decode
from ..files import File, Scratch, origins, printable
from ..pieces import Piece, of_files
from ..schema import TEXT, noted, standardise


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    if request.results:
        return of_files(functools.partial(_read_lines, request), files)
    request = replace(request, others=(*request.others, "folder", "file"))  # all that tells these documents apart
    return of_files(functools.partial(_read, request), files)


def _read(request: Request, files: Sequence[File]) -> pa.Table:
    texts, encodings = zip(*(decode(file.read(), file.name, request.encoding) for file in files), strict=True)
    above = [printable(file.folder).rpartition("/")[0].rpartition("/")[2] for file in files]
    by_file = origins(files) | {"parent_folder": above}
    table = standardise(pa.table({"text": pa.array(texts, TEXT)}), request, "Plain text", by_file, [1] * len(files))
    return noted(table, encodings=encodings)


def _read_lines(request: Request, files: Sequence[File]) -> pa.Table:
    texts, encodings = zip(*(decode(file.read(), file.name, request.encoding) for file in files), strict=True)
    lists = [list(filter(str.strip, re.split(r"[\r\n]+", text))) for text in texts]
    lists = [lines[bool(lines) and key(lines[0]) == "title" :] for lines in lists]  # a column saved with its header
    table = pa.table({"title": pa.array(itertools.chain.from_iterable(lists), TEXT)})
    return noted(standardise(table, request, "Plain text", origins(files), list(map(len, lists))), encodings=encodings)
