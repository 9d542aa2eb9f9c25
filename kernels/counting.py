"""Word counts as a reduction: `count_words` on each chunk of text, `WordCounts.by_group`, then `merge`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import scanner, words
from .buffers import Strings, as_buffers, as_strings, contiguous, scratch, slices
from .engines import Backend, array_module, exclusive, gpu_memory, use_gpu
from .sparse import Rows, stack, tally

_SLICE_BYTES = 96 << 20  # bounds the scratch memory, and keeps offsets within 32 bits
_GPU_SLICE_BYTES, _GPU_SHARE = 1 << 30, 48  # the same, with at most that part of a GPU's memory
_BUCKETS = 1 << 18


@dataclass(frozen=True)
class WordCounts:
    """How often each word occurs in each row. Column `c` of `rows` is `words[c]`."""

    words: pa.Array
    rows: Rows

    @property
    def nbytes(self) -> int:
        return self.words.nbytes + self.rows.nbytes

    def by_group(self, groups: np.ndarray, n_groups: int) -> WordCounts:
        """One row for each group, leaving out the rows of group -1."""
        return WordCounts(self.words, self.rows.by_group(groups, n_groups))

    def select(self, vocabulary: Strings) -> Rows:
        """The counts of these words alone, in their order."""
        if self.rows.counts.dtype == np.int32 and self.words.equals(contiguous(vocabulary)):
            return self.rows
        return self.rows.move(pc.index_in(self.words, vocabulary).fill_null(-1).to_numpy())

    def buckets(self) -> np.ndarray:
        """A number for each word, the same in every partition. Many words share one."""
        return (hash_each(self.words) % np.uint64(_BUCKETS)).astype(np.int32)

    def ceilings(self, buckets: np.ndarray) -> np.ndarray:
        """Each bucket's total, which none of its words can exceed."""
        return np.bincount(buckets[self.rows.columns], self.rows.counts, _BUCKETS)

    def pruned(self, buckets: np.ndarray, ceilings: np.ndarray, min_count: int) -> WordCounts:
        """Without the words that the whole corpus's `ceilings` show to be rarer than `min_count`."""
        kept = ceilings[buckets] >= min_count
        return WordCounts(self.words.filter(kept), self.rows.move(np.where(kept, np.cumsum(kept) - 1, -1)))


def counting_engine(backend: Backend, corpus_bytes: int) -> str:
    """`cudf` or `numba`."""
    return "cudf" if use_gpu(backend, "words", corpus_bytes) else "numba"


def count_words(texts: Strings, engine: str = "numba") -> WordCounts:
    """One row for each text."""
    count, size = _count_on_cpu, _SLICE_BYTES
    if engine == "cudf":
        count, size = _count_on_gpu, min(_GPU_SLICE_BYTES, gpu_memory() // _GPU_SHARE)
    return concatenate([count(*as_buffers(part)) for part in slices(texts, size)])


def concatenate(parts: Sequence[WordCounts]) -> WordCounts:
    """The rows of all parts, over one vocabulary."""
    if len(parts) == 1:
        return parts[0]
    vocabulary, numbers = distinct_words(pa.concat_arrays([part.words for part in parts]))
    by_part = np.split(numbers, np.cumsum([len(part.words) for part in parts]))
    moved = [
        replace(part.rows, columns=targets[part.rows.columns]) for part, targets in zip(parts, by_part, strict=False)
    ]
    return WordCounts(vocabulary, stack(moved))


def merge(parts: Sequence[WordCounts]) -> WordCounts:
    """Add parts that have the same rows, such as one for each class."""
    whole, n_rows = concatenate(parts), len(parts[0].rows)
    return whole.by_group(np.tile(np.arange(n_rows), len(parts)), n_rows)


def hash_each(strings: Strings, seed: int = 0) -> np.ndarray:
    """64 bits for each string, the same on every machine."""
    text, offsets = as_buffers(strings)
    return scanner.hash_strings(text, offsets[:-1], offsets[1:], seed)


def fingerprint(texts: Strings) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each text and its length in bytes, both without the white space at its ends."""
    text, offsets = as_buffers(texts)
    starts, stops = scanner.trimmed_spans(text, offsets)
    return scanner.hash_strings(text, starts, stops, 0), stops - starts


def distinct_words(strings: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Like Arrow's `dictionary_encode`, but quicker: runs of the words are scanned as documents."""
    empty, space = (pa.scalar(text, strings.type) for text in ("", " "))
    text, offsets = as_buffers(pc.binary_join_element_wise(strings, empty, space))
    runs = np.r_[offsets[:-1:256], offsets[-1]]
    spellings, bounds, numbers, _ = scanner.number_words(np.pad(text, (0, scanner.PADDING)), runs, "numbers")
    return as_strings(spellings, bounds), numbers.copy()


def _respelled(spellings: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The words that folded spellings stand for, and each spelling's place among them."""
    unsettled = pc.invert(pc.string_is_ascii(spellings))
    if not unsettled.true_count:
        return spellings, np.arange(len(spellings), dtype=np.int32)
    joined = words.respell(" ".join(spellings.filter(unsettled).to_pylist()))
    settled = pc.split_pattern(pa.array([joined], spellings.type), " ").flatten()
    # Few ASCII spellings can coincide with a respelled one, as "don't" does, and the rest need no second look.
    twins = pc.is_in(spellings, settled.filter(pc.string_is_ascii(settled)))
    merged, places = distinct_words(pa.concat_arrays([settled, spellings.filter(twins)]))
    unsettled, twins = np.asarray(unsettled), np.asarray(twins)
    numbers, alone = np.empty(len(spellings), np.int32), ~(unsettled | twins)
    numbers[unsettled], numbers[twins] = np.split(places, [len(settled)])
    numbers[alone] = len(merged) + np.arange(alone.sum())
    return pa.concat_arrays([merged, spellings.filter(alone)]), numbers


def tokenise(text: np.ndarray, offsets: np.ndarray, keep_case: bool = True) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The distinct spellings, each token's number among them, and where each document's tokens start.

    The numbers last until this thread's next call.
    """
    folded = scratch("folded", len(text) + scanner.PADDING, np.uint8)
    words.fold(text, offsets, words.character_kinds(), folded)
    if keep_case:
        words.restore_case(text, folded)
    spellings, bounds, tokens, indptr = scanner.number_words(folded, offsets, "tokens")
    return as_strings(spellings, bounds), tokens, indptr


def _count_on_cpu(text: np.ndarray, offsets: np.ndarray) -> WordCounts:
    spellings, tokens, indptr = tokenise(text, offsets, keep_case=False)
    vocabulary, numbers = _respelled(spellings)
    return WordCounts(vocabulary, tally(indptr, tokens, numbers))


def _count_on_gpu(text: np.ndarray, offsets: np.ndarray) -> WordCounts:
    from . import gpu_counting

    if not len(text):
        return _count_on_cpu(text, offsets)  # CUDA refuses an empty launch
    with exclusive(array_module(gpu=True)):
        return WordCounts(*gpu_counting.count(text, offsets, _respelled))
