"""Reading a corpus as partitions. Texts and their counts stay on the workers; a few numbers a row come back."""

import contextlib
import functools
import json
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed
from dask.delayed import Delayed
from dask.system import CPU_COUNT

from ..corpus import pieces as sizing
from ..corpus.color_columns import COLOR
from ..corpus.columns import RESULT
from ..corpus.entities import unescape_column, without_markup
from ..corpus.pieces import Piece
from ..corpus.roster import FINGERPRINT, LENGTH
from ..corpus.schema import join, noted, notes_of
from ..kernels import color
from ..kernels.buffers import contiguous
from ..kernels.counting import WordCounts, count_words, counting_engine, fingerprint, hash_each
from ..kernels.engines import Backend
from .checkpoints import anew
from .runner import Runner

WORDS = " words"
# Counts, texts or search results stay on the workers. Otherwise numbers of words, or parsed colours, come back.
Keep = Literal["counts", "texts", "results", "words", "colors"]
RESULT_TEXTS = {"title": "text", "snippet": RESULT + "snippet", "url": RESULT + "url"}
_PROCESS_BYTES = 96 << 20  # below this, starting reader processes costs more than they save


@dataclass(frozen=True)
class Counted:
    """A corpus after one reading: word counts or texts by partition, and everything but the text by row."""

    parts: list[Delayed]
    lengths: list[int]
    rows: pa.Table
    notes: dict[str, Counter[str]]

    @property
    def words(self) -> np.ndarray:
        return self.rows[WORDS].to_numpy()

    @functools.cached_property
    def n_bytes(self) -> int:
        return int(self.rows[LENGTH].to_numpy().sum())

    def split(self, by_row: np.ndarray) -> list[np.ndarray]:
        """An array with a value for each row, cut to match `parts`."""
        return np.split(by_row, np.cumsum(self.lengths)[:-1])

    def take(self, rows: np.ndarray) -> Delayed:
        """These rows' texts in this order, from the partitions that have them. No row may come twice."""
        wanted, firsts = np.sort(rows), np.cumsum([0, *self.lengths])
        by_part = zip(self.parts, firsts, np.split(wanted, np.searchsorted(wanted, firsts[1:-1])), strict=False)
        shares = [delayed(_share)(anew(part), at - first) for part, first, at in by_part if len(at)]
        return delayed(_in_order)(np.searchsorted(wanted, rows), *shares)

    def followed_by(self, other: Counted) -> Counted:
        """Both corpora as one. The notes stay this one's."""
        rows = join([self.rows, other.rows])
        return Counted(self.parts + other.parts, self.lengths + other.lengths, rows, self.notes)


@contextlib.contextmanager
def reading(
    runner: Runner, pieces: Sequence[Piece], then: Callable[[pa.Table], Any] = lambda table: table
) -> Iterator[list[Delayed]]:
    """A task for each partition, to be run inside this block. One task reads and does `then`, so no text is sent on."""
    with contextlib.ExitStack() as stack:
        processes = None
        if runner.client is None and CPU_COUNT > 1 and sum(p.size for p in pieces if p.holds_gil) > _PROCESS_BYTES:
            import loky  # unlike multiprocessing, it does not run the caller's script again

            deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}  # Ctrl-C is for us
            processes = stack.enter_context(loky.ProcessPoolExecutor(min(CPU_COUNT, len(pieces)), **deaf))
        tables = []
        for piece in pieces:
            read = piece.read
            if processes and piece.holds_gil:
                read = functools.partial(_in_process, processes, read)
            # On a cluster, sending half a piece to another worker costs as much as it saves.
            if (n_slices := round(piece.size / sizing.most_bytes())) > (2 if runner.workers else 1):
                table = delayed(read, name="read")()
                tables += [delayed(then, name="part")(delayed(_slice)(table, at, n_slices)) for at in range(n_slices)]
            else:
                tables.append(delayed(functools.partial(_read_then, read, then), name="read")())
        yield tables


def count_corpus(runner: Runner, pieces: Sequence[Piece], stage_name: str = "count", keep: Keep = "counts") -> Counted:
    """Read, fingerprint and count every text, once, or else parse every colour."""
    size = sum(piece.size for piece in pieces)
    count = functools.partial(_count, backend=runner.backend, corpus_bytes=size, keep=keep)
    with runner.stage(stage_name) as stage, reading(runner, pieces, count) as tasks:
        parts, found = runner.split(tasks)
        rows, engines = zip(*found, strict=True)
        stage.engines.update(engines)
    return Counted(parts, [len(table) for table in rows], join(rows), notes_of(rows))


def with_counts(runner: Runner, corpus: Counted) -> Counted:
    """From a corpus whose texts were kept."""
    with runner.stage("words") as stage:
        tasks = [delayed(_count_texts)(part, runner.backend, corpus.n_bytes) for part in corpus.parts]
        parts, engines = runner.split(tasks)
        stage.engines.update(engines)
    return replace(corpus, parts=parts)


def _count_texts(texts: pa.ChunkedArray, backend: Backend, corpus_bytes: int) -> tuple[WordCounts, str]:
    engine = counting_engine(backend, corpus_bytes)
    return count_words(texts, engine), engine


def _share(texts: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    span = texts[rows[0] : rows[-1] + 1]
    return span.filter(np.bincount(rows - rows[0]) > 0)


def _in_order(order: np.ndarray, *shares: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for share in shares for chunk in share.chunks]).take(order)


def _read_then(read: Callable[[], pa.Table], then: Callable[[pa.Table], Any]) -> Any:
    return then(read())


def _in_process(processes: Any, read: Callable[[], pa.Table]) -> pa.Table:
    return processes.submit(read).result()


def _slice(table: pa.Table, at: int, n_slices: int) -> pa.Table:
    part = sizing.compacted_table(table[len(table) * at // n_slices : len(table) * (at + 1) // n_slices])
    return part.replace_schema_metadata() if at else part  # the reader's notes count once


def _count(table: pa.Table, backend: Backend, corpus_bytes: int, keep: Keep) -> tuple[Any, tuple[pa.Table, str]]:
    if keep == "results":
        results, rows = _part_results(table)
        return results, (rows, "pyarrow")
    if keep == "colors":
        return None, (_parse_colors(table), "numba")
    table = unescape_column(table)
    (counts, engine), (hashes, lengths) = _count_texts(table["text"], backend, corpus_bytes), fingerprint(table["text"])
    rows = table.drop_columns("text")
    for name, values in ((FINGERPRINT, hashes), (LENGTH, lengths), (WORDS, counts.rows.totals())):
        rows = rows.append_column(name, pa.array(values))
    return {"texts": table["text"], "counts": counts}.get(keep), (rows, engine)


def _part_results(table: pa.Table) -> tuple[pa.ChunkedArray, pa.Table]:
    """Each row's `RESULT_TEXTS` as a struct. In the table, each gives way to its hash, or to null if it is empty."""
    texts = {}
    for name, column in RESULT_TEXTS.items():
        if (at := table.schema.get_field_index(column)) < 0:
            texts[name] = contiguous(pa.nulls(len(table)))
            continue
        texts[name] = contiguous(
            pc.utf8_trim_whitespace(table[column] if name == "url" else without_markup(table, column))
        )
        is_empty = pc.binary_length(texts[name]).to_numpy() == 0
        table = table.set_column(at, column, pa.array(hash_each(table[column]), mask=is_empty))
    return pa.chunked_array([pa.StructArray.from_arrays(texts.values(), list(texts))]), table


def _parse_colors(table: pa.Table) -> pa.Table:
    """A profile stands in for a text that is never empty, and too short to be a duplicate."""
    mixed = np.zeros(len(table), np.uint64)
    for name in sorted(name for name in table.column_names if name.startswith(COLOR)):
        parsed = color.parse(table[name])
        odd = table[name].take(np.flatnonzero(parsed == color.UNREADABLE)[:3]).to_pylist()
        table = noted(table, odd_colors=[json.dumps([name.removeprefix(COLOR), cell[:20]]) for cell in odd])
        table = table.set_column(table.schema.get_field_index(name), name, pa.array(parsed))
        mixed = (mixed + color.settled(parsed).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return table.append_column(FINGERPRINT, pa.array(mixed)).append_column(LENGTH, pa.array(np.ones(len(table), "i1")))
