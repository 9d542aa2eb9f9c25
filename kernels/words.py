"""What a word is. The CPU and the GPU compile the same functions from this file.

A word starts at a letter or digit and runs on through letters, digits, combining marks and apostrophes
that have a letter or digit after them. `blank` finds that extent in the raw bytes. Case and Unicode
normalisation change a word's length, so `respell` applies them afterwards, once for each distinct word.
"""

import functools
import re
import unicodedata

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

UNICODE_VERSION = unicodedata.unidata_version
SPACE = 0x20
SEPARATOR, LETTER, MARK, APOSTROPHE = range(4)

# Soft hyphens, direction marks, word joiners and variation selectors neither split a word nor spell it.
_INVISIBLE = re.compile(
    "[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]"
)
_LOOSE_END = re.compile("(?<!\u200c)\u200c++(?![^ \n])")  # a non-joiner with nothing after it to keep apart
_JOINERS = [0x200C, 0x200D]  # part of the spelling in Persian and in Indic scripts


@functools.cache
def character_kinds() -> np.ndarray:
    """The kind of every value that four UTF-8 bytes can hold."""
    assigned = np.r_[:0xD800, 0xE000:0x34000, 0xE0000:0xE0200].astype("<u4")
    characters = assigned.tobytes().decode("utf-32-le")
    category = np.frombuffer("".join(map(unicodedata.category, characters)).encode(), "S1")[::2]
    kinds = np.full(1 << 21, SEPARATOR, np.uint8)
    kinds[assigned[(category == b"L") | (category == b"N")]] = LETTER
    kinds[assigned[category == b"M"]] = MARK
    kinds[[*map(ord, _INVISIBLE.findall(characters)), *_JOINERS]] = MARK
    kinds[[ord("'"), ord("’")]] = APOSTROPHE
    return kinds


def without_invisibles(words: str) -> str:
    """And with one kind of apostrophe."""
    return _LOOSE_END.sub("", _INVISIBLE.sub("", words)).replace("’", "'")


def respell(words: str) -> str:
    """Lower case, NFC and one kind of apostrophe, for any number of words separated by spaces or lines."""
    words = unicodedata.normalize("NFD", without_invisibles(words)).lower()
    # The Turkish dotted capital lowers to "i" and a dot, which would not match the plain "i".
    return unicodedata.normalize("NFC", words.replace("i\u0307", "i"))


def fold_ascii(byte: np.uint8) -> np.uint8:
    """Lower an ASCII letter and blank ASCII punctuation, without a branch. `blank` settles the rest."""
    lower = np.uint8(byte | 0x20)
    is_letter = (lower >= 0x61) & (lower <= 0x7A)
    is_kept = (byte >= 0x80) | ((byte >= 0x30) & (byte <= 0x39)) | (byte == 0x27)
    return lower if is_letter else byte if is_kept else np.uint8(SPACE)


def is_unsettled(byte: np.uint8) -> np.bool:
    """Whether `byte` starts a character that `fold_ascii` cannot judge alone."""
    return (byte >= 0xC0) | (byte == 0x27)


def _next(text: np.ndarray, at: int, stop: int) -> int:
    at += 1
    while at < stop and (text[at] & 0xC0) == 0x80:
        at += 1
    return at


def _previous(text: np.ndarray, at: int, start: int) -> int:
    at -= 1
    while at > start and (text[at] & 0xC0) == 0x80:
        at -= 1
    return at


def _kind(text: np.ndarray, kinds: np.ndarray, at: int, start: int, stop: int) -> np.int64:
    if at < start or at >= stop:
        return np.int64(SEPARATOR)
    code = np.int64(text[at])
    trailing = 0 if code < 0xC0 else 1 if code < 0xE0 else 2 if code < 0xF0 else 3
    if trailing > 0:
        code &= 0x3F >> trailing
    for following in range(at + 1, min(at + 1 + trailing, stop)):
        code = (code << 6) | (text[following] & 0x3F)
    return np.int64(kinds[code])


def blank(text: np.ndarray, kinds: np.ndarray, folded: np.ndarray, at: int, start: int, stop: int) -> None:
    """Write spaces over the character at `at` unless it is part of a word in `text[start:stop]`.

    It reads only `text` and writes only spaces, so characters can be settled in any order or all at once.
    """
    kind = _kind(text, kinds, at, start, stop)
    if kind == LETTER:
        return
    before = _previous(text, at, start)
    end = _next(text, at, stop)
    if kind == MARK:
        base = _kind(text, kinds, before, start, stop)
        if (base == LETTER) | (base == MARK):
            return
        while _kind(text, kinds, end, start, stop) == MARK:  # the first stray mark answers for its run
            end = _next(text, end, stop)
    elif kind == APOSTROPHE and _kind(text, kinds, end, start, stop) == LETTER:
        while _kind(text, kinds, before, start, stop) == MARK:
            before = _previous(text, before, start)
        if _kind(text, kinds, before, start, stop) == LETTER:
            return
    for position in range(at, end):
        folded[position] = np.uint8(SPACE)


RULE = (fold_ascii, is_unsettled, _next, _previous, _kind, blank)
for _function in RULE:  # CuPy wants them undecorated
    register_jitable(_nrt=False, forceinline=True)(_function)


@njit(nogil=True, cache=True)
def fold(text: np.ndarray, offsets: np.ndarray, kinds: np.ndarray, folded: np.ndarray) -> None:
    """Fill `folded` with `text`, ASCII in lower case and everything but words turned to spaces."""
    for at in range(len(text)):
        folded[at] = fold_ascii(text[at])
    flags, pending = np.zeros(4096, np.uint8), np.empty(4096 // 8 + 1, np.uint64)
    groups, document = flags.view(np.uint64), 0
    for first in range(0, len(text), len(flags)):
        block = text[first : first + len(flags)]
        flags[len(block) :] = 0
        for at in range(len(block)):
            flags[at] = is_unsettled(block[at])
        found = np.uint64(0)
        for group in range(len(groups)):  # most groups of eight bytes hold nothing to settle
            pending[found] = group
            found += np.uint64(groups[group] != 0)
        for index in range(found):
            left = groups[pending[index]]
            while left:
                at = first + int(np.int64(pending[index]) * 8 + np.int64(trailing_zeros(left)) // 8)
                left &= left - np.uint64(1)
                while offsets[document + 1] <= at:
                    document += 1
                blank(text, kinds, folded, at, offsets[document], offsets[document + 1])


@njit(nogil=True, cache=True)
def restore_case(text: np.ndarray, folded: np.ndarray) -> None:
    for at in range(len(text)):
        folded[at] = folded[at] if folded[at] == SPACE else text[at]
