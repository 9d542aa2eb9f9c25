"""Which categories each word is in."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from scipy import sparse

from .spelling import IS_ARABIC, as_array, folded, matches, plain

STEMMED, WILDCARD = "~", "*"  # before an entry, and after it
_IS_WORD = r"^[\pL\pN][\pL\pN\pM\x{200c}\x{200d}]*(['’][\pL\pN][\pL\pN\pM]*)*\*?$"
_HAS_WORD = re.compile(r"^[#@*]?[^\W_]|[^\W\d_]{2}")
_PROCLITICS = ("", "و", "ب", "ل", "ال", "وال", "بال", "لل", "يا")
_NOT_VERBS = "يائس ياليت ياريت يتيم يورو يهودي يوفنتوس".split()
_PEELINGS = ("^$", "^[وف]?(?:[بك]?ال|لل)", "^[وف]?[بلك]?")  # Snowball takes only some of these off


def is_word(entries: Iterable[str]) -> np.ndarray:
    """Whether each could match: a phrase, or one with a hyphen, is several words."""
    return matches(as_array(entries), _IS_WORD)


def is_symbol(entry: str) -> bool:
    """Whether a dictionary's entry is looked for as typed, like an emoticon."""
    return 0 < len(entry.strip("\ufe0f")) <= 20 and len(entry.split()) == 1 and not _HAS_WORD.search(entry)


def built_in(listed: str) -> list[str]:
    """Entries, from the notation of this package's own lists. An Arabic verb in `ي` takes the other persons too."""
    entries = []
    for word in listed.split():
        if word[0] == "=":
            entries += [clitic + word[1:] for clitic in ([""] if word.isascii() else _PROCLITICS)]
        elif word[0] == "ي" and len(word) > 3 and word not in _NOT_VERBS:
            entries += [STEMMED + person + word[1:] for person in "يتن"]
        else:
            entries.append(STEMMED + word)
    return entries


def stems(words: pa.Array) -> pa.Array:
    """By Snowball, for folded words: its Arabic stemmer for that script, and otherwise its English one."""
    is_arabic = matches(words, IS_ARABIC)
    for language, chosen in (("arabic", is_arabic), ("english", ~is_arabic)):
        found = Stemmer.Stemmer(language, 0).stemWords(words.filter(chosen).to_pylist())
        words = pc.replace_with_mask(words, pa.array(chosen), as_array(found))
    return words


class Dictionary:
    """As in LIWC, a word takes the categories of its own entry, or else of the longest wildcard that fits.

    It also takes those of the stemmed entries that have its stem and that it is built on. The stem alone
    would join `active` to `activism`, and in Arabic far more.
    """

    def __init__(self, categories: Mapping[str, Iterable[str]]) -> None:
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
        self.patterns = dict[int, list[str]]()
        for word, number in zip(words.filter(is_stemmed).to_pylist(), numbers[is_stemmed].tolist(), strict=True):
            self.patterns.setdefault(number, []).append(word)

    def categories_of(self, words: pa.Array) -> sparse.csr_array:
        """Folded words by categories."""
        (exact, _), (wild, first_wild), (stemmed, first_stemmed) = self.keys
        rows = _places(words, exact)
        left = np.flatnonzero(rows < 0)
        found = _longest_prefixes(words.take(left), wild)
        rows[left] = np.where(found < 0, -1, first_wild + found)
        if not self.patterns:
            return self.table[rows]
        may_match = matches(words, _built_on(word for own in self.patterns.values() for word in own))
        left = np.flatnonzero(may_match)
        tried, by_stem = words.take(left), np.zeros((len(left), self.table.shape[1]), bool)
        for proclitics in _PEELINGS if matches(tried, IS_ARABIC).any() else _PEELINGS[:1]:
            found = _places(stems(pc.replace_substring_regex(tried, proclitics, "", max_replacements=1)), stemmed)
            by_stem[self.table[np.where(found < 0, -1, first_stemmed + found)].nonzero()] = True
        for number, own in self.patterns.items():
            some = np.flatnonzero(by_stem[:, number])
            by_stem[some, number] = matches(tried.take(some), _built_on(own))
        places, numbers = np.nonzero(by_stem)
        whole = self.table[rows]
        return whole.maximum(sparse.csr_array((np.ones(len(places)), (left[places], numbers)), whole.shape))


def _built_on(entries: Iterable[str]) -> str:
    """A pattern for words that start as an entry does, allowing for Arabic proclitics and feminine endings."""
    english, arabic = set[str](), set[str]()
    for entry in map(re.escape, entries):
        if entry.isascii():
            english.add(entry[:-1] if entry[-1] in "ey" else entry)
        else:
            arabic.add(re.sub("ه$", "(?:ه|ت|ات)", entry))
    proclitics = ["[وف]?[بلك]?(?:ال|ل)?(?:" + "|".join(sorted(arabic)) + ")"] * bool(arabic)
    return f"^(?:{'|'.join([*sorted(english), *proclitics])})"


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
