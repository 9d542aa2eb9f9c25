"""Plain text files, one document each."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from ..columns import Request
from ..decoding import decode
from ..files import File, Scratch, origins, printable
from ..pieces import Piece, of_files
from ..schema import TEXT, noted, standardise


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    request = replace(request, others=(*request.others, "folder", "file"))  # all that tells these documents apart
    return of_files(functools.partial(_read, request), files)


def _read(request: Request, files: Sequence[File]) -> pa.Table:
    texts, encodings = zip(*(decode(file.read(), file.name, request.encoding) for file in files), strict=True)
    above = [printable(file.folder).rpartition("/")[0].rpartition("/")[2] for file in files]
    by_file = origins(files) | {"parent_folder": above}
    table = standardise(pa.table({"text": pa.array(texts, TEXT)}), request, "Plain text", by_file, [1] * len(files))
    return noted(table, encodings=encodings)
