"""Writing a corpus as Parquet parts in which each author's rows lie together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed

from ..corpus import parquet
from ..corpus.schema import PARTITION_BYTES, Columns, Piece, notes_of
from ..corpus.sources import find_pieces
from ..kernels.counting import hash_each
from .graphs import exchange
from .partitions import join_rows, reading
from .runner import Runner

_MAX_BUCKETS = 256  # the tasks of a shuffle grow as partitions times buckets


@dataclass(frozen=True)
class Written:
    documents: int
    authors: int
    notes: dict[str, Counter[str]]


@dataclass(frozen=True)
class _Part:
    head: pa.Table  # no rows: only the columns and the reader's notes
    documents: int
    authors: pa.Array
    anonymous: int


def write_grouped(runner: Runner, pieces: Sequence[Piece], columns: Columns, folder: Path) -> Written:
    """Stream each partition to a part. Shuffle afterwards only if an author, or a set of columns, is split."""
    with runner.stage("write", "pyarrow"), reading(runner, pieces, columns) as tables:
        paths = [folder / f"part-{number:06}.parquet" for number in range(len(tables))]
        parts = runner.compute([delayed(_write)([table], path) for table, path in zip(tables, paths, strict=True)])
    authors = pa.concat_arrays([part.authors for part in parts])
    n_authors, schema = len(pc.unique(authors)), join_rows([part.head for part in parts]).schema

    is_split = n_authors < len(authors)
    if is_split or not all(part.head.schema.equals(schema) for part in parts):
        first_pass = find_pieces(paths)
        with (
            runner.stage("regroup", "pyarrow"),
            reading(runner, first_pass, Columns(everything=True)) as tables,
        ):
            n_buckets = min(_MAX_BUCKETS, 1 + sum(piece.size for piece in first_pass) // PARTITION_BYTES)
            buckets = [[table] for table in tables]
            if is_split:
                buckets = exchange([delayed(_by_bucket)(table, n_buckets) for table in tables], n_buckets)
            runner.compute(
                [
                    delayed(_write)([schema.empty_table(), *shares], folder / f"authors-{number:06}.parquet")
                    for number, shares in enumerate(buckets)
                ]
            )
        for path in paths:
            path.unlink()
    n_authors += sum(part.anonymous for part in parts)
    return Written(sum(part.documents for part in parts), n_authors, notes_of(part.head for part in parts))


def _by_bucket(table: pa.Table, n_buckets: int) -> list[pa.Table]:
    authors = table["author"] if "author" in table.column_names else pa.nulls(len(table))
    buckets = hash_each(authors) % np.uint64(n_buckets)
    return [table.filter(buckets == bucket) for bucket in range(n_buckets)]


def _write(shares: list[pa.Table], path: Path) -> _Part:
    """Authors keep the order of their first rows, and each author's rows keep theirs."""
    table = join_rows(shares)
    authors = table["author"] if "author" in table.column_names else pa.nulls(len(table), pa.large_string())
    distinct = pc.unique(authors)
    numbers = pc.index_in(authors, distinct).to_numpy()
    parquet.write(table.take(np.argsort(numbers, kind="stable")) if (np.diff(numbers) < 0).any() else table, path)
    return _Part(table.schema.empty_table(), len(table), distinct.drop_null(), authors.null_count)
