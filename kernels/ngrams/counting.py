"""Every n-gram of some texts, counted without making a string for each use.

An n-gram is numbered from the number of its first n - 1 symbols and its last symbol. The pair is one exact 64-bit key,
whatever the alphabet, and only the distinct n-grams are spelled out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Literal

import numpy as np
import pyarrow.compute as pc
from numba import njit

from .. import scanner, words
from ..buffers import Strings, as_buffers, as_strings
from ..counting import WordCounts
from ..engines import array_module, exclusive, to_host
from ..sparse import Rows, tally

GPU_BYTES = 1 << 30  # an estimate of where a faster count repays starting CUDA
_SPACE_RUN = r"[\s\pZ\x0b\x1c-\x1f\x85]{2,}"  # Python's \s\s+, which scikit-learn makes one space
_CODE_POINTS, _ODD = 0x110000, np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Analyzer:
    """Any other character but a space, with its repeats, is a `word` too. No n-gram runs into the next text."""

    symbol: Literal["word", "char"]
    shortest: int
    longest: int
    lowercase: bool = False

    def count(self, texts: Strings, bounds: np.ndarray, gpu: bool = False) -> list[WordCounts]:
        """For each length, a row for each run of texts between `bounds`."""
        texts = pc.utf8_lower(texts) if self.lowercase else texts
        if self.symbol == "char":
            text, offsets = as_buffers(pc.replace_substring_regex(texts, _SPACE_RUN, " "))
            codes, starts, indptr = _characters(text, offsets)
            n_symbols, gap = _CODE_POINTS, 0
        else:
            text, offsets = _spaced(*as_buffers(texts))
            _, ends, tokens, indptr = scanner.number_words(np.pad(text, (0, scanner.PADDING)), offsets, "tokens")
            codes, starts = tokens.copy(), np.r_[0, np.flatnonzero(text == words.SPACE) + 1]
            n_symbols, gap = len(ends), 1
        xp, found = array_module(gpu and len(codes) > 0), []
        with exclusive(xp):
            for length, numbers, firsts, is_whole in self._number(xp, codes, indptr, n_symbols):
                kept = firsts[is_whole]
                spelled = as_strings(*_gather(text, starts[kept], starts[kept + length] - gap))
                found.append(
                    WordCounts(
                        spelled, _rows(xp, indptr[bounds], numbers, np.where(is_whole, np.cumsum(is_whole) - 1, -1))
                    )
                )
        return found

    def _number(
        self, xp: ModuleType, codes: np.ndarray, indptr: np.ndarray, n_symbols: int
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """For each length: the number of the n-gram at each place, where each first is, and whether it is whole."""
        last = xp.asarray(np.r_[codes, np.zeros(self.longest, codes.dtype)])
        keys, span = xp.zeros(len(codes), np.int64), 1
        for length in range(1, self.longest + 1):
            keys *= n_symbols
            keys += last[length - 1 : length - 1 + len(codes)]
            span *= n_symbols
            if length < self.shortest and span * n_symbols < 1 << 63:
                continue
            cut_short = (indptr[1:, None] - np.arange(1, length)).ravel()
            keys[xp.asarray(cut_short[cut_short >= np.repeat(indptr[:-1], length - 1)])] = -1
            if xp is np:
                numbers, firsts = _numbered(keys.view(np.uint64))
            else:
                _, firsts, numbers = xp.unique(keys, return_index=True, return_inverse=True)
            if length >= self.shortest:
                yield length, numbers, to_host(firsts), to_host(keys[firsts] >= 0)
            keys[:], span = numbers, len(firsts)


def _rows(xp: ModuleType, indptr: np.ndarray, numbers: np.ndarray, targets: np.ndarray) -> Rows:
    if xp is np:
        return tally(indptr, numbers, targets, np.int32)
    bounds, columns, width = xp.asarray(indptr), xp.asarray(targets)[numbers], len(targets)
    rows = xp.searchsorted(bounds, xp.arange(len(numbers)), side="right") - 1
    cells, counts = xp.unique((rows * width + columns)[columns >= 0], return_counts=True)
    starts = xp.searchsorted(cells, xp.arange(len(indptr)) * width)
    return Rows(to_host(starts), to_host((cells % width).astype(np.int32)), to_host(counts.astype(np.int32)))


@njit(nogil=True, cache=True)
def _numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's number, in order of first appearance, and where each number first is."""
    bits, one = np.uint64(4), np.uint64(1)
    while 1 << np.int64(bits) < 1.3 * len(keys):
        bits += one
    slots, numbers = np.zeros(one << bits, np.uint32), np.empty(len(keys), np.int32)
    known, firsts, n_known = np.zeros(len(keys) + 1, np.uint64), np.empty(len(keys), np.int64), np.uint32(0)
    for start in range(0, len(keys), 256):
        stop = min(start + 256, len(keys))
        for at in range(np.uint64(start), np.uint64(stop)):  # no branch depends on the table, so its misses overlap
            number = slots[keys[at] * _ODD >> np.uint64(64) - bits]
            numbers[at] = np.int32(number) * (known[number] == keys[at]) - 1
        for at in range(np.uint64(start), np.uint64(stop)):
            if numbers[at] < 0:
                slot = keys[at] * _ODD >> np.uint64(64) - bits
                while slots[slot] and known[slots[slot]] != keys[at]:
                    slot = slot + one & (one << bits) - one
                if not slots[slot]:
                    firsts[n_known], n_known = at, np.uint32(n_known + 1)
                    slots[slot], known[n_known] = n_known, keys[at]
                numbers[at] = np.int32(slots[slot]) - 1
    return numbers, firsts[:n_known].copy()


@njit(nogil=True, cache=True)
def _characters(text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The code points, where each starts and the last stops, and where each text starts among them."""
    codes, starts, indptr = np.empty(len(text), np.int32), np.empty(len(text) + 1, np.int64), np.zeros_like(offsets)
    n_codes = 0
    for document in range(len(offsets) - 1):
        for at in range(offsets[document], offsets[document + 1]):
            byte = text[np.uint64(at)]
            if byte & 0xC0 == 0x80:
                codes[n_codes - 1] = codes[n_codes - 1] << 6 | byte & 0x3F
            else:
                codes[n_codes] = byte & (
                    0x7F if byte < 0x80 else 0x1F if byte < 0xE0 else 0x0F if byte < 0xF0 else 0x07
                )
                starts[n_codes], n_codes = at, n_codes + 1
        indptr[document + 1] = n_codes
    starts[n_codes] = len(text)
    return codes[:n_codes], starts[: n_codes + 1], indptr


def _spaced(text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each token with one space after it."""
    folded = np.empty(len(text), np.uint8)
    words.fold(text, offsets, words.character_kinds(), folded)
    out, bounds = _space_tokens(text, offsets, folded)
    out.flags.writeable = False
    return out, bounds


@njit(nogil=True, cache=True)
def _space_tokens(text: np.ndarray, offsets: np.ndarray, folded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    out, bounds, filled = np.empty(2 * len(text), np.uint8), np.zeros_like(offsets), 0
    for document in range(len(offsets) - 1):
        at, stop = offsets[document], offsets[document + 1]
        while at < stop:
            end = at + 1
            if folded[at] != words.SPACE:
                while end < stop and folded[np.uint64(end)] != words.SPACE:
                    end += 1
            else:
                while end < stop and text[end] & 0xC0 == 0x80:
                    end += 1
                size, same = end - at, end
                while same < stop and text[same] == text[same - size]:
                    same += 1
                end += (same - end) // size * size
            if text[at] > words.SPACE and not (text[at] == 0xC2 and text[at + 1] == 0xA0):
                for place in range(np.uint64(at), np.uint64(end)):
                    out[np.uint64(filled)], filled = text[place], filled + 1
                out[filled], filled = words.SPACE, filled + 1
            at = end
        bounds[document + 1] = filled
    return out[:filled], bounds


@njit(nogil=True, cache=True)
def _gather(text: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(starts) + 1, np.int64)
    for span in range(len(starts)):
        offsets[span + 1] = offsets[span] + stops[span] - starts[span]
    out = np.empty(offsets[-1], np.uint8)
    for span in range(len(starts)):
        for step in range(stops[span] - starts[span]):
            out[np.uint64(offsets[span] + step)] = text[np.uint64(starts[span] + step)]
    return out, offsets
