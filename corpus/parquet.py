"""Parquet files: anyone's to read, and those of `sociolect convert` to write."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .errors import InputError
from .schema import PARTITION_BYTES, Columns, Piece, batched, standardise

FORMAT = 1
_FORMAT_KEY = b"sociolect.corpus.format"


def from_file(path: Path) -> list[Piece]:
    with _opened(path) as file:
        sizes = [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]
    if (version := format_of(path)) and version > FORMAT:
        raise InputError(f"{path} is in corpus format {version}, from a later sociolect. Upgrade to read it.")
    return [
        Piece(functools.partial(_read, path, list(run)), sum(sizes[group] for group in run))
        for run in batched(sizes) or [range(0)]
    ]


def format_of(path: Path) -> int | None:
    """The format version, if `write` made this file."""
    with _opened(path) as file:
        version = (file.metadata.metadata or {}).get(_FORMAT_KEY)
    return int(version) if version else None


def write(table: pa.Table, path: Path) -> None:
    """One part of a converted corpus."""
    others = [name for name in table.column_names if name != "text"]
    pq.write_table(
        table.replace_schema_metadata({_FORMAT_KEY: str(FORMAT)}),
        path,
        row_group_size=max(1, len(table) * 2 * PARTITION_BYTES // max(table.nbytes, 1)),
        compression="zstd",
        use_dictionary=others,
        write_statistics=others,
        write_page_checksum=True,
    )


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is damaged or is not a Parquet file: {error}") from None


def _read(path: Path, groups: list[int], columns: Columns) -> pa.Table:
    with _opened(path) as file:
        schema = file.schema_arrow
        wanted = sorted(set(columns.locate(schema.names, str(path)).values()))
        schema = pa.schema([schema.field(position) for position in wanted])
        # Batches keep a huge row group from being copied each time its buffer doubles.
        batches = file.iter_batches(1 << 16, groups, schema.names, use_threads=False) if groups else []
        table = pa.Table.from_batches(list(batches) or [pa.RecordBatch.from_pylist([], schema)])
    return standardise(table, columns, str(path), (path.name, path.parent.name))
