"""Which categories each word is in."""

import functools
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from scipy import sparse

from .spelling import IS_ARABIC, as_array, folded, matches, plain

STEMMED, WILDCARD = "~", "*"  # before an entry, and after it
_IS_WORD = r"^[\pL\pN][\pL\pN\pM\x{200c}\x{200d}]*(['’][\pL\pN][\pL\pN\pM]*)*\*?$"
_PROCLITICS = ("", "و", "ف", "ب", "ل", "ال", "وال", "بال", "لل", "يا")


def is_word(entries: Iterable[str]) -> np.ndarray:
    """Whether each could match: a phrase, or one with a hyphen, is several words."""
    return matches(as_array(entries), _IS_WORD)


def is_symbol(entry: str) -> bool:
    """Whether a dictionary's entry is looked for as typed, like an emoticon."""
    return len(entry) <= 20 and not entry[0].isalnum() and entry[0] != "*" and len(entry.split()) == 1


def built_in(listed: str) -> list[str]:
    """Entries, from the notation of this package's own lists."""
    return [
        entry
        for word in listed.split()
        for entry in (
            [STEMMED + word]
            if word[0] != "="
            else [clitic + word[1:] for clitic in (_PROCLITICS if not word.isascii() else [""])]
        )
    ]


def stems(words: pa.Array) -> pa.Array:
    """By Snowball, for folded words: its Arabic stemmer for that script, and otherwise its English one."""
    is_arabic = matches(words, IS_ARABIC)
    for language, chosen in (("arabic", is_arabic), ("english", ~is_arabic)):
        found = Stemmer.Stemmer(language, 0).stemWords(words.filter(chosen).to_pylist())
        words = pc.replace_with_mask(words, pa.array(chosen), as_array(found))
    return words


class Dictionary:
    """As in LIWC, a word takes the categories of its own entry, or else of the longest wildcard that fits.

    Failing both, it takes those of the stemmed entries that share its stem.
    """

    def __init__(self, categories: Mapping[str, Iterable[str]], unstemmed: Iterable[str] = ()) -> None:
        pairs = [(entry, number) for number, entries in enumerate(categories.values()) for entry in entries]
        entries, numbers = as_array(entry for entry, _ in pairs), np.array([number for _, number in pairs], np.int64)
        is_stemmed = np.asarray(pc.starts_with(entries, STEMMED))
        is_wild = np.asarray(pc.ends_with(entries, WILDCARD))
        words = folded(plain(pc.utf8_trim(entries, STEMMED + WILDCARD)))
        keys = pc.replace_with_mask(words, pa.array(is_stemmed), stems(words.filter(is_stemmed)))

        self.keys, rows, first = [], np.empty(len(pairs), np.int64), 0
        for chosen in (~is_stemmed & ~is_wild, is_wild, is_stemmed):
            encoded = keys.filter(chosen).dictionary_encode()
            self.keys.append((encoded.dictionary, first))
            rows[chosen], first = first + encoded.indices.to_numpy(), first + len(encoded.dictionary)
        # The last row, which is empty, is for words that match nothing.
        self.table = sparse.csr_array((np.ones(len(rows)), (rows, numbers)), (first + 1, len(categories))).sign()
        self.unstemmed = folded(plain(as_array(unstemmed)))

    def categories_of(self, words: pa.Array) -> sparse.csr_array:
        """Folded words by categories."""
        (exact, _), (wild, first_wild), (stemmed, first_stemmed) = self.keys
        rows = _places(words, exact)
        left = np.flatnonzero(rows < 0)
        found = _longest_prefixes(words.take(left), wild)
        rows[left] = np.where(found < 0, -1, first_wild + found)
        if len(stemmed):
            # Stemming is slow, and an English stem less its last letter starts every word that has it.
            may_match = matches(words, IS_ARABIC) | (_longest_prefixes(words, self._starts) >= 0)
            left = np.flatnonzero((rows < 0) & may_match & (_places(words, self.unstemmed) < 0))
            found = _places(stems(words.take(left)), stemmed)
            rows[left] = np.where(found < 0, -1, first_stemmed + found)
        return self.table[rows]

    @functools.cached_property
    def _starts(self) -> pa.Array:
        """Stems such as `happi` and `abil` end in letters that their words lack."""
        return as_array(
            {stem[: min(5, max(2, len(stem) - 1))] for stem in self.keys[2][0].to_pylist() if stem.isascii()}
        )


def _places(words: pa.Array, among: pa.Array) -> np.ndarray:
    return pc.index_in(words, among).fill_null(-1).to_numpy().astype(np.int64)


def _longest_prefixes(words: pa.Array, prefixes: pa.Array) -> np.ndarray:
    """Each word's place among them, or -1. Words drop out as soon as no prefix starts as they do."""
    found, left, lengths = np.full(len(words), -1), np.arange(len(words)), pc.utf8_length(prefixes).to_numpy()
    for length in np.unique(lengths).tolist():
        starts = pc.utf8_slice_codeunits(words.take(left), 0, length)
        places = _places(starts, prefixes)
        found[left[places >= 0]] = places[places >= 0]
        left = left[_places(starts, pc.utf8_slice_codeunits(prefixes.filter(lengths > length), 0, length)) >= 0]
    return found
