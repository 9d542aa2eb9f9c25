"""The parts of a corpus that tasks read, and how large they are."""

import contextlib
import contextvars
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from .errors import InputError
from .files import File
from .schema import join, noted

PARTITION_BYTES = 32 << 20
MAX_FILE_BYTES = 256 << 20
_LEAST_BYTES, _FEWEST = 2 << 20, 4  # a small corpus is cut finer, so that it too keeps several cores busy
_MEMORY_PER_BYTE = 48  # that a partition may take, which character n-grams come nearest to
_GROUP_PARTITIONS, _GROUP_BYTES = 4, 1 << 30
_limit = contextvars.ContextVar("limit", default=0)


@dataclass(frozen=True)
class Piece:
    """A part of a corpus that one task can read, on any machine that sees its files."""

    read: Callable[[], pa.Table]
    size: int  # in bytes, once read
    holds_gil: bool = False

    def noting(self, **notes: Iterable[str]) -> Piece:
        return replace(self, read=functools.partial(_noting, self.read, notes))


def fitting(memory: int) -> int:
    """The largest partition for a task with so much memory: a power of two, so that like workers agree. 0 is plenty."""
    return memory and min(PARTITION_BYTES, 1 << max(_LEAST_BYTES, memory // _MEMORY_PER_BYTE).bit_length() - 1)


@contextlib.contextmanager
def limited_to(partition_bytes: int) -> Iterator[None]:
    token = _limit.set(partition_bytes)
    try:
        yield
    finally:
        _limit.reset(token)


def most_bytes() -> int:
    """Of a partition."""
    return _limit.get() or PARTITION_BYTES


def most_group_bytes() -> int:
    """Of what must be read whole before it is cut into partitions."""
    return _GROUP_PARTITIONS * _limit.get() or _GROUP_BYTES


def compacted(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A slice keeps all of its parent in memory, and a pickle of it holds all of that."""
    if isinstance(cells, pa.ChunkedArray):
        return pa.chunked_array(list(map(compacted, cells.chunks)), cells.type)
    return pa.concat_arrays([cells]) if cells.get_total_buffer_size() > 1.5 * cells.nbytes + 1024 else cells


def compacted_table(table: pa.Table) -> pa.Table:
    return pa.Table.from_arrays(list(map(compacted, table.columns)), schema=table.schema)


def partition_size(total: int) -> int:
    """The size of each of the equal parts of `total` bytes."""
    n_parts = max(1, -(-total // most_bytes()), min(_FEWEST, total // _LEAST_BYTES))
    return max(1, -(-total // n_parts))


def batched(sizes: Sequence[int] | np.ndarray) -> list[slice]:
    """Runs of neighbours that each come to about one partition."""
    ends = np.cumsum(sizes)
    parts = (ends - np.asarray(sizes) // 2 - 1).clip(0) // partition_size(int(np.sum(sizes)))
    cuts = [0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), len(sizes)]
    return list(itertools.starmap(slice, itertools.pairwise(cuts)))


def of_files(read: Callable[[Sequence[File]], pa.Table], files: Sequence[File]) -> list[Piece]:
    """For formats whose files are small, and are parsed by Python many at a time."""
    check_whole(files)
    sizes = [file.size for file in files]
    return [Piece(functools.partial(read, files[run]), sum(sizes[run]), holds_gil=True) for run in batched(sizes)]


def check_whole(files: Iterable[File]) -> None:
    """For files that are read in one go."""
    for file in files:
        if file.size > MAX_FILE_BYTES:
            raise InputError(f"{file.name} is over the limit of {MAX_FILE_BYTES >> 20} MB for its format. Split it.")


def merged(pieces: Sequence[Piece]) -> list[Piece]:
    """With small neighbours made into one."""
    runs = (pieces[run] for run in batched([piece.size for piece in pieces]))
    return [
        Piece(functools.partial(read_all, run), sum(p.size for p in run), any(p.holds_gil for p in run)) for run in runs
    ]


def read_all(pieces: Sequence[Piece]) -> pa.Table:
    tables = [piece.read() for piece in pieces]
    return tables[0] if len(tables) == 1 else join(tables)


def _noting(read: Callable[[], pa.Table], notes: dict[str, Iterable[str]]) -> pa.Table:
    return noted(read(), **notes)
