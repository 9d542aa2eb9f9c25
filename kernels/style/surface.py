"""What can be counted in a text as it was typed: characters, marks, emoticons, sentences and lines."""

import functools
import string
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .. import words
from ..characters import Vocabulary
from ..scanner import trimmed_spans
from .links import IS_ALPHANUMERIC, Unlinked
from .symbols import EMOJI

SPECIALS = dict(
    zip(
        "tilde at hash dollar percent caret ampersand asterisk hyphen underscore equals plus greater less "
        "open_square close_square open_curly close_curly slash backslash bar backtick".split(),
        "~@#$%^&*-_=+><[]{}/\\|`",
        strict=True,
    )
)
# Beyond ASCII, a character is counted as one of these kinds. A later one takes a character from an earlier one.
_SPELLING = {
    "latin": "À-Ö Ø-ö ø-ɏ Ḁ-ỿ",
    "arabic": "ء-ي ٮ-ٯ ٱ-ۓ ݐ-ݿ",
    "hamza_alef": "آ-أ إ",
    "ta_marbuta": "ة",
    "alef_maqsura": "ى",
    "presentation": "ﭐ-ﴽ ﵐ-ﷻ ﹰ-ﻼ",
    "arabic_digit": "٠-٩ ۰-۹",
}
_MARKS = {
    "tatweel": "ـ",
    "diacritic": "\u064b-\u065f \u0670",
    "space": "\x85 \xa0 \u2000-\u200a \u2028-\u2029 \u202f \u205f \u3000",
    "apostrophe": "‘-’",
    "quote": "“-„ « »",
    "ellipsis": "…",
    "arabic_comma": "،",
    "arabic_semicolon": "؛",
    "arabic_question": "؟",
    "wide_stop": "。 । ۔",
    "wide_comma": "， 、",
    "wide_question": "？",
    "wide_exclamation": "！",
}
_LETTERS = ["letter", "capital", "latin_capital", "digit", *_SPELLING]
_KINDS = [*map(chr, range(128)), *_LETTERS, "other", *_MARKS, *(f"emoji_{name}" for name in EMOJI)]
_TALLIES = "phrases sentences lines blank_lines paragraphs dot_runs question_runs exclamation_runs hashtags".split()
_PHRASES, _SENTENCES, _LINES, _BLANKS, _PARAGRAPHS, _DOTS, _, _, _HASHTAGS = range(
    len(_KINDS), len(_KINDS) + len(_TALLIES)
)

_ARABIC = ["arabic", "hamza_alef", "ta_marbuta", "alef_maqsura", "presentation"]
_LATIN = [*string.ascii_letters, "latin", "latin_capital"]
_QUESTIONS, _EXCLAMATIONS = ["?", "arabic_question", "wide_question"], ["!", "wide_exclamation"]
_SPACES = [*string.whitespace, "space"]
SUMS: dict[str, Sequence[str]] = {
    "characters": _KINDS,
    "letters": ["letter", "capital", *_ARABIC, *_LATIN],
    "capitals": [*string.ascii_uppercase, "capital", "latin_capital"],
    "latin_letters": _LATIN,
    "arabic_letters": _ARABIC,
    "digits": [*string.digits, "digit", "arabic_digit"],
    "spaces": _SPACES,
    "arabic_digits": ["arabic_digit"],
    "diacritics": ["diacritic"],
    "tatweels": ["tatweel"],
    "presentation_forms": ["presentation"],
    "hamza_alefs": ["hamza_alef"],
    "ta_marbutas": ["ta_marbuta"],
    "alef_maqsuras": ["alef_maqsura"],
    **{f"char_{name}": [character] for name, character in SPECIALS.items()},
    "apostrophes": ["'", "apostrophe"],
    "full_stops": [".", "wide_stop"],
    "commas": [",", "arabic_comma", "wide_comma"],
    "colons": [":"],
    "semicolons": [";", "arabic_semicolon"],
    "question_marks": _QUESTIONS,
    "exclamation_marks": _EXCLAMATIONS,
    "quotes": ['"', "quote"],
    "parentheses": ["(", ")"],
    "arabic_marks": ["arabic_comma", "arabic_semicolon", "arabic_question"],
    "ellipses": ["ellipsis", "dot_runs"],
    "emoji": [f"emoji_{name}" for name in EMOJI],
    **{f"emoji_{name}": [f"emoji_{name}"] for name in EMOJI},
    **{name: [name] for name in _TALLIES},
}


def _by_kind(*groups: Sequence[str]) -> np.ndarray:
    """For each kind, the number from 1 of the last group that has it."""
    return np.array([max((at for at, g in enumerate(groups, 1) if kind in g), default=0) for kind in _KINDS], np.uint8)


# What is open at a place in the text.
_IN_PHRASE, _IN_SENTENCE, _IN_LINE, _IN_PARAGRAPH = 1, 2, 4, 8
_ALL = 15
_OPENS = np.array([_IN_LINE | _IN_PARAGRAPH, _ALL, 0], np.uint8)[
    _by_kind([*string.ascii_letters, *string.digits, *_LETTERS], _SPACES)
]
_CLOSES = np.array([0, _IN_PHRASE, _IN_PHRASE | _IN_SENTENCE], np.uint8)[
    _by_kind(
        [*SUMS["commas"], *SUMS["semicolons"], ":"], [*SUMS["full_stops"], *_QUESTIONS, *_EXCLAMATIONS, "ellipsis"]
    )
]
_RUNS, _JOINS = _by_kind(["."], _QUESTIONS, _EXCLAMATIONS), _by_kind(".,:")  # as in 3.14, 1,000 and 10:30
_IS_PLAIN = IS_ALPHANUMERIC | (np.arange(256) == ord(" "))
_LF, _HASH = b"\n#"


def _spread(ranges: str) -> list[int]:
    return [code for span in ranges.split(" ") for code in range(ord(span[0]), ord(span[-1]) + 1)]


@functools.cache
def _character_kinds() -> np.ndarray:
    kinds = np.where(words.character_kinds() == words.LETTER, *map(_KINDS.index, ("letter", "other"))).astype(np.uint8)
    category = np.array([*map(unicodedata.category, map(chr, range(0x2000)))])  # where the cased scripts are
    for name, codes in (("capital", category == "Lu"), ("digit", category == "Nd")):
        kinds[:0x2000][codes] = _KINDS.index(name)
    for name, ranges in (_SPELLING | _MARKS | {f"emoji_{name}": own for name, own in EMOJI.items()}).items():
        kinds[_spread(ranges)] = _KINDS.index(name)
    kinds[:0x2000][(category == "Lu") & (kinds[:0x2000] == _KINDS.index("latin"))] = _KINDS.index("latin_capital")
    kinds[:128] = range(128)
    return kinds


def count_surface(
    texts: Unlinked, owners: np.ndarray, n_authors: int, symbols: Vocabulary
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each author's totals for the names of `SUMS`, and their counts of each symbol. Texts are trimmed first."""
    columns = {name: at for at, name in enumerate([*_KINDS, *_TALLIES])}
    counts, found = np.zeros((n_authors, len(columns)), np.int32), np.zeros((n_authors, len(symbols)), np.int32)
    _scan(
        texts.text, *trimmed_spans(texts.text, texts.offsets), owners, _character_kinds(), symbols.trie, counts, found
    )
    return {name: counts[:, [columns[part] for part in parts]].sum(1) for name, parts in SUMS.items()}, found


@register_jitable(_nrt=False, forceinline=True)
def _decoded(text: np.ndarray, at: int) -> tuple[Any, int]:
    """The code point here, in valid UTF-8, and where the next starts."""
    code = np.int64(text[np.uint64(at)])
    trailing = 0 if code < 0x80 else 1 if code < 0xE0 else 2 if code < 0xF0 else 3
    code &= 0x3F >> trailing if trailing else 0x7F
    for following in range(at + 1, at + 1 + trailing):
        code = code << 6 | text[np.uint64(following)] & 0x3F
    return code, at + 1 + trailing


@register_jitable(_nrt=False)
def _runs_on(text: np.ndarray, last: int, stop: int) -> bool:
    """Into a word. Its last character may repeat first, as in <333."""
    after = last + 1
    while after < stop and text[after] == text[last] and IS_ALPHANUMERIC[text[last]]:
        after += 1
    return after < stop and IS_ALPHANUMERIC[text[after]]


@register_jitable(_nrt=False)
def _symbol_at(text: np.ndarray, at: int, start: int, stop: int, trie: np.ndarray) -> tuple[int, int]:
    """The longest one's number, or -1, and its end. An emoticon does not run on into a word, or follow a digit."""
    is_typed, node, found, end = text[at] < 0x80, 0, -1, at
    if is_typed and at > start and 0x30 <= text[at - 1] <= 0x39:
        return found, end
    for place in range(at, stop):
        entry = trie[node, text[place]]
        if entry & 0xFFFF and not (is_typed and _runs_on(text, place, stop)):
            found, end = (entry & 0xFFFF) - 1, place + 1
        node = entry >> 32
        if not node:
            break
    return found, end


@register_jitable(_nrt=False, forceinline=True)
def _close(counts: np.ndarray, owner: int, is_open: int, closed: int) -> int:
    for bit, tally in (
        (_IN_PHRASE, _PHRASES),
        (_IN_SENTENCE, _SENTENCES),
        (_IN_LINE, _LINES),
        (_IN_PARAGRAPH, _PARAGRAPHS),
    ):
        counts[owner, tally] += is_open & closed & bit > 0
    return is_open & ~closed


@njit(nogil=True, cache=True, _nrt=False)
def _scan(
    text: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    owners: np.ndarray,
    kinds: np.ndarray,
    trie: np.ndarray,
    counts: np.ndarray,
    symbols: np.ndarray,
) -> None:
    for document in range(len(starts)):
        at, stop, owner = starts[document], stops[document], np.uint64(owners[document])
        is_open = run = run_length = run_end = symbol_end = 0
        while at < stop:
            byte = text[np.uint64(at)]
            if _IS_PLAIN[byte]:
                counts[owner, byte] += 1
                at, is_open = at + 1, is_open | _OPENS[byte]
                continue
            code, after = _decoded(text, at)
            kind = kinds[np.uint64(code)]
            counts[owner, kind] += 1
            is_open |= _OPENS[kind]
            if kind == _LF:
                counts[owner, _BLANKS] += not is_open & _IN_LINE
                is_open = _close(counts, owner, is_open, _ALL - _IN_PARAGRAPH if is_open & _IN_LINE else _ALL)
            elif _OPENS[kind] == _IN_LINE | _IN_PARAGRAPH:
                if at >= symbol_end:
                    symbol, symbol_end = _symbol_at(text, at, starts[document], stop, trie)
                    if symbol >= 0:
                        symbols[owner, symbol] += 1
                if _CLOSES[kind] and not (_JOINS[kind] and after < stop and IS_ALPHANUMERIC[text[after]]):
                    is_open = _close(counts, owner, is_open, int(_CLOSES[kind]))
                if _RUNS[kind]:
                    run_length = run_length + 1 if run_end == at and run == _RUNS[kind] else 1
                    run, run_end = int(_RUNS[kind]), after
                    counts[owner, _DOTS + run - 1] += run_length == 2
                if kind == _HASH and after < stop and (at == starts[document] or not IS_ALPHANUMERIC[text[at - 1]]):
                    following = _decoded(text, after)[0]
                    counts[owner, _HASHTAGS] += following > 0x39 and _OPENS[kinds[following]] == _ALL
            at = after
        _close(counts, owner, is_open, _ALL)


@njit(nogil=True, cache=True)
def _shapes(text: np.ndarray, offsets: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths, is_elongated = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.bool_)
    for word in range(len(lengths)):
        at, last, run = offsets[word], 0, 0
        while at < offsets[word + 1]:
            code, at = _decoded(text, at)
            last, run = code, run + 1 if code == last else 1
            lengths[word] += 1
            is_elongated[word] |= run == 3 and code > 0x39 and kinds[code] == words.LETTER
    return lengths, is_elongated


def shapes(text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's characters, and whether it has one letter three times running."""
    return _shapes(text, offsets, words.character_kinds())
