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
    return merged([piece for file in local for piece in _plan(file, request, is_alone=len(files) == 1)])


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
        row_group_size=max(1, len(table) * 2 * sizing.PARTITION_BYTES // max(table.nbytes, 1)),
        compression="zstd",
        use_dictionary=others,
        write_statistics=others,
        write_page_checksum=True,
    )


def _version(reader: pq.ParquetFile) -> int | None:
    version = (reader.metadata.metadata or {}).get(_FORMAT_KEY)
    return int(version) if version else None


@contextlib.contextmanager
def _opened(file: File) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        try:
            yield pq.ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise InputError(
                f"{file.name} is damaged or is not a Parquet file: {' '.join(str(error).split())}"
            ) from None


def _plan(file: File, request: Request, is_alone: bool) -> list[Piece]:
    with _opened(file) as reader:
        sizes = [reader.metadata.row_group(group).total_byte_size for group in range(reader.num_row_groups)]
        if (version := _version(reader)) and version > FORMAT:
            raise InputError(f"{file.name} is in corpus format {version}, from a later sociolect. Upgrade to read it.")
    groups, runs = list(range(len(sizes))), batched(sizes)
    read = functools.partial(
        _read, file, request, use_threads=is_alone and len(runs) == 1
    )  # no other task has the cores
    return [Piece(functools.partial(read, groups[run]), sum(sizes[run])) for run in runs]


def _read(file: File, request: Request, groups: list[int], use_threads: bool) -> pa.Table:
    with _opened(file) as reader:
        leaves = [(field, name) for field in reader.schema_arrow for name in _leaf_names(field)]
        names, place = [name for _, name in leaves], origins([file])
        is_twitter = twitter.is_tweets(names) or twitter.is_users(names)  # their columns are chosen once tidied
        kept = range(len(names)) if is_twitter else request.locate(all_names(names, place), file.name).values()
        schema = pa.schema(dict.fromkeys(field for at, (field, _) in enumerate(leaves) if at in kept))
        # Batches keep a huge row group from being copied each time its buffer doubles.
        batches = reader.iter_batches(1 << 16, groups, schema.names, use_threads) if groups else []
        table = pa.Table.from_batches(list(batches) or [pa.RecordBatch.from_pylist([], schema)])
    return standardise_foreign(table, request, file.name, place)


def _leaf_names(field: pa.Field) -> list[str]:
    if not pa.types.is_struct(field.type):
        return [field.name]
    return [name for inner in field.flatten() for name in _leaf_names(inner)]
