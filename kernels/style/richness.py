"""How varied an author's words, and their pairs and triples, are."""

import numpy as np
from numba import njit
from numba.extending import register_jitable

_SUMS = "words types once twice squares logs entropies documents pairs single_pairs triples single_triples".split()
_WORDS, _TYPES, _ONCE, _TWICE, _SQUARES, _LOGS, _ENTROPIES, _DOCUMENTS, _PAIRS, _, _TRIPLES, _ = range(len(_SUMS))
_ODD, _AGAIN = np.uint64(0x9E3779B97F4A7C15), np.uint64(1 << 63)
_LOGS_KNOWN = np.arange(1024) * np.log(np.maximum(np.arange(1024), 1))


def ratio(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Zero where the total is."""
    return counts / np.where(totals > 0, totals, np.inf)


def richness(tokens: np.ndarray, indptr: np.ndarray, bounds: np.ndarray, word_of: np.ndarray) -> dict[str, np.ndarray]:
    """`indptr` cuts tokens into documents, and `bounds` those into authors. A token whose word is -1 is passed over."""
    sums, most = np.zeros((len(bounds) - 1, len(_SUMS))), int(np.diff(indptr[bounds]).max(initial=0))
    tables, counts = np.empty((2, 4 * most + 4), np.uint64), np.zeros((2, word_of.max(initial=0) + 1), np.int32)
    _tally(tokens, indptr, bounds, word_of, tables, counts, np.empty((3, most + 1), np.uint32), sums)
    n, types, once, twice, squares, logs, entropies, documents, *ngrams = sums.T
    log_n = np.log(np.maximum(n, 1))
    return {
        "words": n,
        "types": ratio(types, n),
        "hapaxes": once,
        "dislegomena": twice,
        "yule_k": ratio(1e4 * (squares - n), n**2),
        "simpson_d": ratio(squares - n, n * (n - 1)),
        "sichel_s": ratio(twice, types),
        "honore_r": ratio(100 * log_n * types, np.maximum(types - once, 0.5)),
        "entropy": np.maximum(log_n - ratio(logs, n), 0),
        "document_entropy": np.maximum(ratio(entropies, documents), 0),
        **{
            name: ratio(count, n)
            for name, count in zip(("bigrams", "single_bigrams", "trigrams", "single_trigrams"), ngrams, strict=True)
        },
    }


@register_jitable(_nrt=False, forceinline=True)
def _weighted_log(count: int) -> float:
    return _LOGS_KNOWN[np.uint64(count)] if count < len(_LOGS_KNOWN) else count * np.log(count)


@register_jitable(_nrt=False, forceinline=True)
def _enter(tables: np.ndarray, table: int, bits: np.uint64, first: np.uint64, second: np.uint64) -> np.uint64:
    """The slot that holds this pair of numbers, and so is a number for it. Its top bit says that it came again."""
    key = first + np.uint64(1) << np.uint64(32) | second
    slot = key * _ODD >> np.uint64(64) - bits
    while (tables[table, slot] != 0) & (tables[table, slot] & ~_AGAIN != key):
        slot = slot + np.uint64(1) & (np.uint64(1) << bits) - np.uint64(1)
    tables[table, slot] = key | np.uint64(tables[table, slot] != 0) << np.uint64(63)
    return slot


@njit(nogil=True, cache=True, _nrt=False)
def _tally(
    tokens: np.ndarray,
    indptr: np.ndarray,
    bounds: np.ndarray,
    word_of: np.ndarray,
    tables: np.ndarray,
    counts: np.ndarray,
    lists: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`counts` and `lists` hold the words of the document, then of the author. The last list is the text itself."""
    one = np.uint64(1)
    for author in range(len(sums)):
        bits, n_types = one, np.uint64(0)
        while 1 << np.int64(bits) < 2 * (indptr[bounds[author + 1]] - indptr[bounds[author]]):
            bits += one
        tables[:, : one << bits] = 0
        for document in range(bounds[author], bounds[author + 1]):
            length = n_own = np.uint64(0)
            for at in range(np.uint64(indptr[document]), np.uint64(indptr[document + 1])):
                if word_of[np.uint32(tokens[at])] >= 0:
                    word = lists[2, length] = lists[0, n_own] = np.uint32(word_of[np.uint32(tokens[at])])
                    length, n_own = length + one, n_own + np.uint64(counts[0, word] == 0)
                    counts[0, word] += 1
            logs = 0.0
            for at in range(n_own):
                word = lists[1, n_types] = lists[0, at]
                logs, n_types = logs + _weighted_log(counts[0, word]), n_types + np.uint64(counts[1, word] == 0)
                counts[1, word], counts[0, word] = counts[1, word] + counts[0, word], 0
            if length:
                sums[author, _ENTROPIES] += np.log(length) - logs / length
                sums[author, _DOCUMENTS] += 1
            for at in range(one, length):  # a triple is the number of its first pair, and a word
                lists[0, at] = _enter(tables, 0, bits, np.uint64(lists[2, at - one]), np.uint64(lists[2, at]))
            for at in range(one + one, length):
                _enter(tables, 1, bits, np.uint64(lists[0, at - one]), np.uint64(lists[2, at]))
        for at in range(n_types):
            count, counts[1, lists[1, at]] = np.int64(counts[1, lists[1, at]]), 0
            sums[author, _WORDS] += count
            sums[author, _ONCE] += count == 1
            sums[author, _TWICE] += count == 2
            sums[author, _SQUARES] += count * count
            sums[author, _LOGS] += _weighted_log(count)
        sums[author, _TYPES] = n_types
        for table, column in ((0, _PAIRS), (1, _TRIPLES)):
            n_met = n_again = 0
            for slot in range(one << bits):
                n_met, n_again = n_met + (tables[table, slot] != 0), n_again + (tables[table, slot] >= _AGAIN)
            sums[author, column], sums[author, column + 1] = n_met, n_met - n_again
