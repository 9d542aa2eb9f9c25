"""Choosing character n-grams on training texts: the paper's, those of other scripts, and a few telling longer ones."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .buffers import Strings, as_buffers, contiguous, first_within
from .characters import PAPER_NGRAMS, Vocabulary
from .histograms import information, ranked
from .points import distinct
from .sparse import tally

Alphabet = Literal["auto", "ascii", "learned"]
_Candidate = tuple[float, str, list[int]]  # a merit, negated; its n-gram; its texts in each class

MAX_LEARNED = {1: 4000, 2: 9025}  # characters and pairs beyond the keyboard's
LONG = range(3, 6)
SAMPLED_CHARACTERS = 2000  # of each text
_SAMPLED_ROWS, _SAMPLED_BYTES = 20_000, 2 << 20
_SHOWN_WORDS, _LEAST_AUTHORS, _LONGEST_WORD = 6, 3, 24
_MARKS = '.,;:!?()"'  # at a word's edge they make no other word
_CANDIDATES, _ALIKE = 4, 0.03  # for each longer n-gram wanted; the share of texts by which twins may differ
_FOREIGN_SHARE = 0.02  # of the texts
_LATIN, _LETTER = re.compile("[A-Za-z]"), re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class _Level:
    """The distinct n-grams of one length."""

    length: int
    places: np.ndarray  # where each occurs among the characters
    texts: np.ndarray  # how many texts of each class hold each


def is_foreign(text: str) -> bool:
    """Whether the keyboard lacks most of its letters."""
    return not text.isascii() and 2 * len(_LATIN.findall(text, 0, 500)) < len(_LETTER.findall(text, 0, 500))


def sample_size(lengths: np.ndarray) -> int:
    """How many texts of these lengths, in random order, are enough to choose n-grams on."""
    return first_within(np.minimum(lengths, SAMPLED_CHARACTERS), _SAMPLED_ROWS, _SAMPLED_BYTES)


def widen(vocabulary: Vocabulary, text: str) -> list[str]:
    """For a stream, which cannot be sampled first: the text's new characters and pairs, while there is room."""
    text, room = text.strip()[:SAMPLED_CHARACTERS], len(PAPER_NGRAMS) + sum(MAX_LEARNED.values()) - len(vocabulary)
    ngrams = dict.fromkeys([*text, *map(str.__add__, text, text[1:], strict=False)] if room > 0 else ())
    return [ngram for ngram in ngrams if ngram not in vocabulary.columns and not ngram.isascii()][:room]


def words_holding(texts: Strings, authors: np.ndarray, ngrams: Sequence[str]) -> list[list[str]]:
    """The commonest words, split at spaces, that each n-gram occurs in. Those of one or two authors are left out."""
    split = pc.utf8_split_whitespace(contiguous(texts))
    uses = pa.table({"word": split.flatten(), "author": authors[pc.list_parent_indices(split).to_numpy()]})
    uses = uses.group_by("word", use_threads=False).aggregate([("author", "count"), ("author", "count_distinct")])
    is_short = pc.utf8_length(pc.field("word")) <= _LONGEST_WORD
    uses = uses.filter((pc.field("author_count_distinct") >= _LEAST_AUTHORS) & is_short)
    words = uses.sort_by([("author_count", "descending"), ("word", "ascending")])["word"]
    spaced = pa.array([f" {word} " for word in words.to_pylist()], pa.string())
    found = []
    for ngram in ngrams:
        commonest, marks = words.filter(pc.match_substring(spaced, ngram))[:50].to_pylist(), set(_MARKS) - set(ngram)
        found.append(list(dict.fromkeys(word.strip("".join(marks)) for word in commonest))[:_SHOWN_WORDS])
    return found


def choose_ngrams(
    texts: Strings, labels: np.ndarray | None, alphabet: Alphabet, given: Sequence[str] | None, n_long: int
) -> Vocabulary:
    """Without a `given` list, the longer n-grams are those with most information gain, or with no labels most texts."""
    texts, ngrams, long = pc.utf8_slice_codeunits(contiguous(texts), 0, SAMPLED_CHARACTERS), list(PAPER_NGRAMS), []
    if alphabet == "auto":
        some = texts[:: 1 + len(texts) // 2000].to_pylist()
        alphabet = "learned" if sum(map(is_foreign, some)) > _FOREIGN_SHARE * len(some) else "ascii"
    longest = max(LONG) if given is None and n_long else 2 if alphabet == "learned" else 0
    classes = np.zeros(len(texts), np.int64) if labels is None else labels
    characters = as_buffers(texts)[0].tobytes().decode()
    for level in _levels(characters, pc.utf8_length(texts).to_numpy(), classes, longest):
        uses = level.texts.sum(1)
        if level.length in LONG:
            merit = uses if labels is None else _gain(level.texts, np.bincount(labels))
            long += _best(characters, level, merit, _CANDIDATES * n_long)
        elif alphabet == "learned":
            commonest = _best(characters, level, uses, MAX_LEARNED[level.length] + len(PAPER_NGRAMS))
            ngrams += [ngram for _, ngram, _ in commonest if not ngram.isascii()][: MAX_LEARNED[level.length]]
    return Vocabulary([*ngrams, *(_unlike(sorted(long), n_long) if given is None else given)])


def _unlike(candidates: list[_Candidate], count: int) -> list[str]:
    """The best, but for any that shares a pair and nearly all its texts with a better: a word has many pieces."""
    chosen, uses_by_pair = list[str](), defaultdict[str, list[np.ndarray]](list)
    for _, ngram, texts in candidates:
        if len(chosen) == count:
            break
        pairs = set(map(str.__add__, ngram, ngram[1:], strict=False))
        rivals = [uses for pair in pairs for uses in uses_by_pair[pair]]
        if not rivals or np.abs(np.subtract(rivals, texts)).sum(1).min() > _ALIKE * sum(texts):
            chosen.append(ngram)
        for pair in pairs:
            uses_by_pair[pair].append(np.array(texts))
    return chosen


def _levels(characters: str, lengths: np.ndarray, classes: np.ndarray, longest: int) -> Iterator[_Level]:
    """An n-gram is numbered by its last character and the number of the n-gram before that."""
    letters, codes = ranked(np.frombuffer(characters.encode("utf-32-le"), "<u4"))
    places, ends = np.arange(len(codes)), np.cumsum(lengths)
    left, numbers = np.repeat(ends, lengths) - places, np.zeros(len(codes), np.int64)
    n_classes = classes.max(initial=0) + 1
    for length in range(1, longest + 1):
        fits = left[places] >= length
        places = places[fits]
        keys, found = ranked(numbers[fits] * len(letters) + codes[places + length - 1])
        n_ngrams = len(keys)
        rows = tally(np.searchsorted(places, np.append(0, ends)), found, np.arange(n_ngrams), np.int32)
        cells = rows.columns.astype(np.int64) * n_classes + np.repeat(classes, np.diff(rows.indptr))
        example = np.empty(n_ngrams, np.int64)
        example[found] = places
        yield _Level(length, example, np.bincount(cells, minlength=n_ngrams * n_classes).reshape(-1, n_classes))
        is_shared = (np.bincount(rows.columns, minlength=n_ngrams) > 1)[found]  # nothing longer can be, otherwise
        places, numbers = (places, found) if length == 1 else (places[is_shared], found[is_shared])
        numbers = numbers.astype(np.int64)


def _gain(holding: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    gain, shared = np.zeros(len(holding)), np.flatnonzero(holding.sum(1) > 1)
    kinds, places = distinct(holding[shared])  # most are rare, and alike
    table = np.stack([kinds, sizes - kinds], axis=1).reshape(-1, len(sizes))
    gain[shared] = information(table, np.arange(0, len(table) + 1, 2)).gain.round(12)[places]
    return gain


def _best(characters: str, level: _Level, merit: np.ndarray, count: int) -> list[_Candidate]:
    """In order. Spelling breaks ties, so the order of the texts does not."""
    least = np.partition(merit, -count)[-count] if len(merit) > count else 0
    chosen = np.flatnonzero((merit >= least) & (merit > 0))
    spellings = (characters[place : place + level.length] for place in level.places[chosen].tolist())
    return sorted(zip((-merit[chosen]).tolist(), spellings, level.texts[chosen].tolist(), strict=True))[:count]
