"""Counts of listed character n-grams, straight from UTF-8 bytes. The CPU and the GPU compile the same matcher."""

import itertools
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc
from numba import njit
from numba.extending import register_jitable

from .buffers import Strings, as_buffers, scratch, slices
from .engines import Backend, array_module, exclusive, use_gpu
from .sparse import Rows, stack

MAX_NGRAMS, MAX_LENGTH = 65_535, 40  # columns are 16-bit; a length is in characters
MAX_GIVEN_BYTES = 80_000  # of the user's own, each of which may cost the trie 2 KB
KEYBOARD = [chr(code) for code in range(0x20, 0x7F)]
PAPER_NGRAMS = (*KEYBOARD, *map("".join, itertools.product(KEYBOARD, repeat=2)))

_SLICE_BYTES = 32 << 20


class Vocabulary:
    """N-grams in column order, and a trie of their bytes.

    `trie[node, byte]` holds the next node in its upper half, and in its lower half the column, plus one, of the
    n-gram that ends there. Zero is neither.
    """

    def __init__(self, ngrams: Iterable[str]) -> None:
        self.columns: dict[str, int] = {}
        self.trie, self._n_nodes = np.zeros((128, 256), np.int64), 1
        self.longest = 0
        for ngram in ngrams:
            self.add(ngram)

    def __len__(self) -> int:
        return len(self.columns)

    def add(self, ngram: str) -> None:
        """An n-gram that is already there keeps its column."""
        if ngram in self.columns:
            return
        if not 0 < len(ngram) <= MAX_LENGTH or len(self) == MAX_NGRAMS:
            raise ValueError(
                f"There may be {MAX_NGRAMS:,} n-grams of 1 to {MAX_LENGTH} characters: not {ngram[:50]!r}."
            )
        node, (*path, last) = 0, ngram.encode()
        for byte in path:
            if not self.trie[node, byte] >> 32:
                if self._n_nodes == len(self.trie):
                    self.trie = np.concatenate([self.trie, np.zeros_like(self.trie)])
                self.trie[node, byte] += self._n_nodes << 32
                self._n_nodes += 1
            node = int(self.trie[node, byte]) >> 32
        self.columns[ngram] = len(self)
        self.trie[node, last] += len(self)
        self.longest = max(self.longest, len(ngram))

    def count(self, texts: Strings, engine: str = "numba") -> Rows:
        """One row for each text. N-grams overlap, and letter case counts."""
        count = self._count_on_gpu if engine == "cupy" else self._count_on_cpu
        parts = [count(*as_buffers(part)) for part in slices(texts, _SLICE_BYTES)]
        return parts[0] if len(parts) == 1 else stack(parts)

    def _count_on_cpu(self, text: np.ndarray, offsets: np.ndarray) -> Rows:
        most = int(np.minimum(np.diff(offsets) * self.longest, len(self)).sum()) + 1
        columns, counts = scratch("ngrams", most, np.uint16), scratch("ngram counts", most, np.uint32)
        indptr = _count(text, offsets, self.trie, len(self), columns, counts)
        return Rows(indptr, columns[: indptr[-1]].copy(), counts[: indptr[-1]]).narrowed()

    def _count_on_gpu(self, text: np.ndarray, offsets: np.ndarray) -> Rows:
        from . import gpu_kernels

        if not len(text):
            return self._count_on_cpu(text, offsets)  # CUDA refuses an empty launch
        with exclusive(array_module(gpu=True)):
            return gpu_kernels.count_ngrams(text, offsets, self.trie, len(self))


def evened(texts: Strings) -> Strings:
    """Without the padding and line endings that depend on how a corpus was saved."""
    return pc.replace_substring(pc.ascii_trim_whitespace(texts), "\r\n", "\n")


def ngram_engine(backend: Backend, corpus_bytes: int) -> str:
    """`cupy` or `numba`."""
    return "cupy" if use_gpu(backend, "characters", corpus_bytes) else "numba"


def match(text: np.ndarray, at: int, stop: int, trie: np.ndarray, found: np.ndarray, filled: int, keep: bool) -> int:
    """Move `filled` on for each n-gram that starts at `at`, and if `keep`, put its column into `found`."""
    node = np.uint32(0)
    while at < stop:
        entry = trie[node, text[np.uint64(at)]]
        if entry & 0xFFFF:
            if keep:
                found[np.uint64(filled)] = np.uint16((entry & 0xFFFF) - 1)
            filled += 1
        node = np.uint32(entry >> 32)
        at = at + 1 if node else stop
    return filled


register_jitable(_nrt=False, forceinline=True)(match)


@njit(nogil=True, cache=True)
def _count(
    text: np.ndarray, offsets: np.ndarray, trie: np.ndarray, width: int, columns: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    indptr, totals = np.zeros(len(offsets), np.int64), np.zeros(width, np.uint32)
    stretch = 512
    found, filled = np.empty(stretch * MAX_LENGTH, np.uint16), np.uint64(0)
    for row in range(len(offsets) - 1):
        stop, earlier = offsets[row + 1], filled
        for first in range(offsets[row], stop, stretch):
            n_found = 0
            for at in range(first, min(first + stretch, stop)):
                n_found = match(text, at, stop, trie, found, n_found, True)
            for index in range(np.uint64(n_found)):
                column = found[index]
                columns[filled] = column
                filled += np.uint64(totals[column] == 0)  # keeps the column just written only if it is new
                totals[column] += np.uint32(1)
        for entry in range(earlier, filled):
            counts[entry], totals[columns[entry]] = totals[columns[entry]], 0
        indptr[row + 1] = filled
    return indptr
