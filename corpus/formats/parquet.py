"""Parquet files: anyone's to read, and those of `sociolect convert` to write."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .. import pieces as sizing
from .. import twitter
from ..columns import Request
from ..errors import InputError
from ..files import File, Scratch, origins
from ..pieces import Piece, batched, merged
from ..schema import all_names
from .tables import standardise_foreign

FORMAT = 1
_FORMAT_KEY = b"sociolect.corpus.format"


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    local = [scratch.local(file) if file.member else file for file in files]
    return merged([piece for file in local for piece in _plan(file, request, len(files) == 1, scratch)])


def format_of(path: Path) -> int | None:
    """The format version, if `write` made this file."""
    with _opened(File(str(path), path.as_posix(), path.stat().st_size, str(path))) as reader:
        return _version(reader)


def write(table: pa.Table, path: Path) -> None:
    """One part of a converted corpus."""
    others = [name for name in table.column_names if name != "text"]
    pq.write_table(
        table.replace_schema_metadata({_FORMAT_KEY: str(FORMAT)}),
        path,
        row_group_size=max(1, len(table) * 2 * sizing.most_bytes() // max(table.nbytes, 1)),
        compression="zstd",
        use_dictionary=others,
        write_statistics=others,
        write_page_checksum=True,
    )


def _version(reader: pq.ParquetFile) -> int | None:
    version = (reader.metadata.metadata or {}).get(_FORMAT_KEY)
    return int(version) if version else None


@contextlib.contextmanager
def _opened(file: File, buffer_size: int = 0) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        try:
            yield pq.ParquetFile(stream, buffer_size=buffer_size, pre_buffer=False, page_checksum_verification=True)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise InputError(
                f"{file.name} is damaged or is not a Parquet file: {' '.join(str(error).split())}"
            ) from None


def _plan(file: File, request: Request, is_alone: bool, scratch: Scratch) -> list[Piece]:
    with _opened(file) as reader:
        sizes = [reader.metadata.row_group(group).total_byte_size for group in range(reader.num_row_groups)]
        n_rows = reader.metadata.num_rows
        if (version := _version(reader)) and version > FORMAT:
            raise InputError(f"{file.name} is in corpus format {version}, from a later sociolect. Upgrade to read it.")
    if max(sizes, default=0) > sizing.most_group_bytes():
        return list(_recut(file, request, sum(sizes) / max(1, n_rows), scratch))
    groups, runs = list(range(len(sizes))), batched(sizes)
    use_threads = is_alone and len(runs) == 1  # no other task has the cores
    return [Piece(functools.partial(_read, file, request, groups[run], use_threads), sum(sizes[run])) for run in runs]


def _recut(file: File, request: Request, row_bytes: float, scratch: Scratch) -> Iterator[Piece]:
    """A row group can be read only from its start, so one that is too large for a task is streamed into parts."""
    with _opened(file, sizing.most_bytes() // 8) as reader:
        names, n_rows = _wanted(reader, file, request).names, max(1, int(sizing.most_bytes() / row_bytes))
        for batch in reader.iter_batches(n_rows, columns=names, use_threads=False):
            stream = pa.BufferOutputStream()
            with pa.ipc.new_stream(stream, batch.schema) as writer:
                writer.write(batch)
            yield Piece(functools.partial(_read_part, scratch.keep(file, [stream.getvalue()]), request), batch.nbytes)


def _read_part(file: File, request: Request) -> pa.Table:
    return standardise_foreign(pa.ipc.open_stream(file.view()).read_all(), request, file.name, origins([file]))


def _read(file: File, request: Request, groups: list[int], use_threads: bool) -> pa.Table:
    with _opened(file) as reader:
        schema = _wanted(reader, file, request)
        # Batches keep a huge row group from being copied each time its buffer doubles.
        batches = reader.iter_batches(1 << 16, groups, schema.names, use_threads) if groups else []
        table = pa.Table.from_batches(list(batches) or [pa.RecordBatch.from_pylist([], schema)])
    return standardise_foreign(table, request, file.name, origins([file]))


def _wanted(reader: pq.ParquetFile, file: File, request: Request) -> pa.Schema:
    leaves = [(field, name) for field in reader.schema_arrow for name in _leaf_names(field)]
    names = [name for _, name in leaves]
    is_twitter = twitter.is_tweets(names) or twitter.is_users(names)  # their columns are chosen once tidied
    kept = range(len(names)) if is_twitter else request.locate(all_names(names, origins([file])), file.name).values()
    return pa.schema(dict.fromkeys(field for at, (field, _) in enumerate(leaves) if at in kept))


def _leaf_names(field: pa.Field) -> list[str]:
    if not pa.types.is_struct(field.type):
        return [field.name]
    return [name for inner in field.flatten() for name in _leaf_names(inner)]
