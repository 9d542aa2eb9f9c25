"""Tasks' results on disk, so that a killed run resumes and a large one need not fit in memory.

A job asks for the same results in the same order each time, so their numbers name them. They are pickles, and are read
only from a private folder that this user's earlier attempt made in the same place.
"""

import contextlib
import io
import os
import pickle
import shutil
import struct
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from dask import delayed
from dask.delayed import Delayed

from ..corpus.pieces import compacted

_ALIGNMENT = 64
_TRAILER = struct.Struct("<QQ")  # where the index starts, and the file's size
_SPARE_BYTES = 1 << 30  # of the disk, which optional checkpoints leave for the run's own files


class Stored(Delayed):
    """The first part of a saved pair, which is loaded whenever it is needed and never held."""

    __slots__ = ("path",)
    path: Path

    @classmethod
    def at(cls, path: Path) -> Stored:
        task = delayed(_load_first)(path)
        stored = cls(task.key, task.dask)
        object.__setattr__(stored, "path", path)
        return stored


def anew(part: Delayed) -> Delayed:
    """Tasks that share one loading keep it in memory until the last of them has run."""
    return Stored.at(part.path) if isinstance(part, Stored) else part


def in_turn(parts: Sequence[Delayed]) -> Sequence[Any]:
    """An argument for a task that goes through all the parts. Those on disk are loaded as it reaches them."""
    paths = [part.path for part in parts if isinstance(part, Stored)]
    return _OnDisk(paths) if len(paths) == len(parts) else list(parts)


class _OnDisk(Sequence[Any]):
    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, at: Any) -> Any:
        return _load(self.paths[at], is_mapped=True)[0]


@dataclass
class Checkpoints:
    folder: Path
    not_before: float  # by the clock: what is done earlier is quicker to redo than to save
    n_calls: int = 0

    def attach(self, tasks: Sequence[Delayed], must_save: bool = False) -> list[tuple[Delayed, Path, bool]]:
        """For each task: one that saves its result or loads it, the file, and whether an earlier attempt saved it."""
        self.n_calls += 1
        found = []
        for number, task in enumerate(tasks):
            path = self.folder / f"{self.n_calls}-{len(tasks)}-{number}.checkpoint"
            if _is_whole(path):
                found.append((delayed(_load)(path), path, True))
            else:
                found.append((delayed(_saved)(task, path, None if must_save else self.not_before), path, False))
        return found


@contextlib.contextmanager
def whole_or_not_at_all(path: Path) -> Iterator[Path]:
    """A path to write, which then replaces `path`. A worker that was given up for lost may be writing it too."""
    unfinished = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        is_arrow = isinstance(value, pa.Array | pa.ChunkedArray)
        return compacted(value).__reduce__() if is_arrow else NotImplemented


def _saved(value: Any, path: Path, not_before: float | None) -> Any:
    if not_before is not None and time.time() < not_before:
        return value
    head, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
    _Pickler(head, 5, buffer_callback=buffers.append).dump(value)
    views = [buffer.raw() for buffer in buffers]
    if not_before is not None and shutil.disk_usage(path.parent).free < _SPARE_BYTES + sum(map(len, views)):
        return value
    with whole_or_not_at_all(path) as unfinished, unfinished.open("wb") as file:
        index = []
        for buffer, view in zip(buffers, views, strict=True):
            file.write(bytes(-file.tell() % _ALIGNMENT))
            index.append((file.tell(), len(view), isinstance(memoryview(buffer).obj, pa.Buffer)))
            file.write(view)
        start = file.tell()
        pickle.dump((index, head.getvalue()), file)
        file.write(_TRAILER.pack(start, file.tell() + _TRAILER.size))
    return value


def _is_whole(path: Path) -> bool:
    """A power cut can leave a renamed file short."""
    if not path.exists() or (size := path.stat().st_size) < _TRAILER.size:
        return False
    with path.open("rb") as file:
        file.seek(size - _TRAILER.size)
        return _TRAILER.unpack(file.read())[1] == size


def _load(path: Path, is_mapped: bool = False) -> Any:
    """Arrow's buffers stay mapped. NumPy's are read unless `is_mapped`, since a writable map holds its file open."""
    with pa.memory_map(os.fsencode(path)) as file:
        data = file.read_buffer()
    index, head = pickle.loads(data[_TRAILER.unpack(data[data.size - _TRAILER.size :])[0] :])
    mapped = np.memmap(path, "u1", "c") if is_mapped else None

    def array(at: int, size: int) -> np.ndarray:
        return np.fromfile(path, "u1", size, offset=at) if mapped is None else mapped[at : at + size]

    buffers = (data.slice(at, size) if is_arrow else array(at, size) for at, size, is_arrow in index)
    return pickle.loads(head, buffers=buffers)


def _load_first(path: Path) -> Any:
    return _load(path)[0]
