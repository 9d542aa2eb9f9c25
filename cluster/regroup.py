"""Writing a corpus as Parquet parts in which each author's rows lie together, without holding it in memory."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed

from ..corpus import pieces as sizing
from ..corpus.columns import UNREADABLE, key
from ..corpus.formats import parquet
from ..corpus.pieces import Piece, batched
from ..corpus.schema import TEXT, common_schema, conform, notes_of
from .checkpoints import whole_or_not_at_all
from .partitions import reading
from .runner import Runner


@dataclass(frozen=True)
class Written:
    documents: int
    authors: int
    unreadable: int
    notes: dict[str, Counter[str]]


@dataclass(frozen=True)
class _Spilled:
    """A partition on disk, and what it takes to order its rows."""

    head: pa.Table  # no rows: only the columns and the reader's notes
    authors: pa.Array
    sizes: np.ndarray
    unreadable: int
    nobody: int  # rows with neither an author nor a text


def write_grouped(runner: Runner, pieces: Sequence[Piece], folder: Path, spills: Path, no_author: bool) -> Written:
    """Authors keep the order of their first rows, and each author's rows keep theirs.

    `no_author` stores an empty author column, so that later readings do not take another for it.
    """
    with runner.stage("read", "pyarrow"), reading(runner, pieces) as tables:
        paths = [Path(spills, f"{number}.arrows") for number in range(len(tables))]
        parts = runner.compute([delayed(_spill)(table, path) for table, path in zip(tables, paths, strict=True)])
    notes = notes_of(part.head for part in parts)
    with runner.stage("write", "pyarrow"):
        groups = _number_groups(pa.concat_arrays([part.authors for part in parts]))
        order, ends = np.argsort(groups, kind="stable"), np.r_[0, np.cumsum(np.bincount(groups))]
        sizes = np.concatenate([part.sizes for part in parts])
        is_huge = np.bincount(groups, sizes) > 2 * sizing.most_bytes()  # such an author is cut between any two rows
        cuts = np.union1d(ends, np.flatnonzero(is_huge[groups[order]]))
        runs = batched(np.diff(np.r_[0, np.cumsum(sizes[order])][cuts]))
        schema = common_schema(
            [*(part.head.schema for part in parts), pa.schema({"author": TEXT} if no_author else {})]
        )
        firsts = np.cumsum([0, *(len(part.sizes) for part in parts)])
        # An `id` that differs on every row may only number them, and under that name a study will ask.
        is_id = len(ends) > len(groups) and set(map(key, notes["author_columns"])) == {"id"}
        names = ["id" if is_id and name == "author" and "id" not in schema.names else name for name in schema.names]
        sources = delayed((paths, firsts, schema, names), traverse=False)
        runner.compute(
            [
                delayed(_write)(sources, order[cuts[run.start] : cuts[run.stop]], folder / f"part-{at:06}.parquet")
                for at, run in enumerate(runs)
            ]
        )
    n_authors, unreadable = len(ends) - 1 - sum(part.nobody for part in parts), sum(part.unreadable for part in parts)
    return Written(len(groups), n_authors, unreadable, notes)


def _spill(table: pa.Table, path: Path) -> _Spilled:
    with (
        whole_or_not_at_all(path) as new,
        pa.OSFile(os.fsencode(new), "wb") as file,
        pa.ipc.new_stream(file, table.schema) as stream,
    ):
        stream.write_table(table)
    authors = table["author"].combine_chunks() if "author" in table.column_names else pa.nulls(len(table), TEXT)
    lengths = pc.binary_length(table["text"]).fill_null(0).to_numpy()
    sizes = lengths + (table.nbytes - lengths.sum()) // max(1, len(table))
    unreadable = pc.count(table[UNREADABLE]).as_py() if UNREADABLE in table.column_names else 0
    texts = pc.ascii_trim_whitespace(table["text"].filter(authors.is_null()).fill_null(""))
    return _Spilled(
        table.schema.empty_table(), authors, sizes, unreadable, pc.equal(texts, "").combine_chunks().true_count
    )


def _number_groups(authors: pa.Array) -> np.ndarray:
    """In the order of their first rows. A row with no author is a group of its own."""
    codes = authors.dictionary_encode().indices.fill_null(-1).to_numpy()
    distinct = np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
    return pa.array(distinct).dictionary_encode().indices.to_numpy()


def _write(sources: tuple[list[Path], np.ndarray, pa.Schema, list[str]], rows: np.ndarray, path: Path) -> None:
    paths, firsts, schema, names = sources
    ordered, shares = np.sort(rows), [schema.empty_table()]
    for source, first, wanted in zip(
        paths, firsts, np.split(ordered, np.searchsorted(ordered, firsts[1:-1])), strict=False
    ):
        if len(wanted):
            with pa.memory_map(os.fsencode(source)) as file:
                table = conform(pa.ipc.open_stream(file).read_all(), schema)
            is_run = wanted[-1] - wanted[0] == len(wanted) - 1
            shares.append(
                table.slice(wanted[0] - first, len(wanted))
                if is_run
                else table.filter(_mask(wanted - first, len(table)))
            )
    table = pa.concat_tables(shares).rename_columns(names)
    with whole_or_not_at_all(path) as new:
        parquet.write(table if np.array_equal(rows, ordered) else table.take(np.searchsorted(ordered, rows)), new)


def _mask(rows: np.ndarray, length: int) -> np.ndarray:
    """For `filter`, since `take` would first join all of a table's chunks."""
    return np.bincount(rows, minlength=length) > 0
