"""Arrow strings as plain arrays, and back, without copying."""

import itertools
import threading
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

type Strings = pa.Array | pa.ChunkedArray

_workspace = threading.local()


def contiguous(strings: Strings) -> pa.Array:
    """One array with 64-bit offsets, in which a null has become an empty string."""
    strings = strings.cast(pa.large_string())
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.chunk(0) if strings.num_chunks == 1 else strings.combine_chunks()
    return strings.fill_null("") if strings.null_count else strings


def as_buffers(strings: Strings) -> tuple[np.ndarray, np.ndarray]:
    """UTF-8 bytes, and offsets that start at zero."""
    strings = contiguous(strings)
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int64)[strings.offset : strings.offset + len(strings) + 1]
    text = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    text.flags.writeable = False  # Numba would otherwise compile once for each of the two kinds
    return text, offsets - offsets[0]


def as_strings(text: np.ndarray, offsets: np.ndarray) -> pa.Array:
    """The reverse of `as_buffers`."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))


def slices(strings: Strings, size: int) -> Iterator[pa.Array]:
    """At least one run of whole strings, each run of about `size` bytes."""
    blocks = np.cumsum(pc.binary_length(strings).fill_null(0).to_numpy()) // size
    for start, stop in itertools.pairwise([0, *np.flatnonzero(np.diff(blocks)) + 1, len(strings)]):
        yield contiguous(strings[start:stop])


def first_within(lengths: np.ndarray, most_rows: float, most_bytes: float) -> int:
    """How many of the first rows fit both limits. A hundred always do, however long they are."""
    return int(min(len(lengths), most_rows, max(100, int(np.searchsorted(np.cumsum(lengths), most_bytes)))))


def scratch(name: str, length: int, dtype: type | np.dtype) -> np.ndarray:
    """An uninitialised array that this thread's next call with `name` hands out again.

    Faulting in fresh pages for every partition can cost more than counting it.
    """
    kept, size = vars(_workspace), length * np.dtype(dtype).itemsize
    if name not in kept or len(kept[name]) < size:
        kept[name] = np.empty(2 * size, np.uint8)  # pages that are never written take no memory
    return kept[name][:size].view(dtype)
