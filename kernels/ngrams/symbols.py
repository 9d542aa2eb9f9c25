"""Texts as one sequence of numbered symbols: characters, or words and marks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from .. import scanner, words
from ..buffers import Strings, as_buffers, as_strings, slices

MOST_LENGTH = 255  # of an n-gram
_CODE_POINTS, _SLICE_BYTES = 0x110000, 96 << 20
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # the last stands for all above it


@dataclass(frozen=True)
class Symbols:
    """Symbols are numbered from 1 in the order of their spellings, and a 0 ends each text."""

    codes: np.ndarray  # with `MOST_LENGTH` more zeros
    starts: np.ndarray  # of the texts, and where the last stops
    spellings: pa.Array  # by number, each with the `gap` after it
    gap: int

    @classmethod
    def of_characters(cls, texts: Strings) -> Symbols:
        """Two or more white space characters count as one space, as in scikit-learn."""
        text, offsets = as_buffers(texts)
        codes, is_met = np.zeros(len(text) + len(offsets) + MOST_LENGTH, np.uint32), np.zeros(_CODE_POINTS + 1, bool)
        starts = _decode(text, offsets, _IS_SPACE, codes, is_met)
        _renumber(codes[: starts[-1]], np.cumsum(is_met, dtype=np.uint32))
        spellings = pa.array(["", *map(chr, np.flatnonzero(is_met[1:]).tolist())], pa.large_string())
        return cls(codes[: starts[-1] + MOST_LENGTH], starts, spellings, 0)

    @classmethod
    def of_words(cls, texts: Strings) -> Symbols:
        """Any other character but a space, with its repeats, is a word too."""
        parts = [_numbered_words(*as_buffers(part)) for part in slices(texts, _SLICE_BYTES)]
        met = pa.concat_arrays([spellings for spellings, _, _ in parts])
        numbers = pc.rank(met, tiebreaker="dense").to_numpy().astype(np.uint32)
        by_part = np.split(numbers, np.cumsum([len(spellings) for spellings, _, _ in parts]))
        codes = [
            np.insert(own[tokens], bounds[1:], 0) for (_, tokens, bounds), own in zip(parts, by_part, strict=False)
        ]
        starts = np.cumsum(np.concatenate([[0], *(np.diff(bounds) + 1 for _, _, bounds in parts)]))
        places = np.zeros(numbers.max(initial=0) + 1, np.int64)
        places[numbers] = np.arange(1, len(numbers) + 1)
        spellings, nothing = pa.concat_arrays([pa.array([""], met.type), met]).take(places), pa.scalar("", met.type)
        spaced = pc.binary_join_element_wise(spellings, nothing, pa.scalar(" ", met.type))
        return cls(np.concatenate([*codes, np.zeros(MOST_LENGTH, np.uint32)]), starts, spaced, 1)

    def are_whole(self, places: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Whether the n-grams at these places lie within one text."""
        return _are_whole(self.codes, places, lengths)

    def spell(self, places: np.ndarray, lengths: np.ndarray) -> pa.Array:
        return as_strings(*_spell(self.codes, places, lengths, *as_buffers(self.spellings), self.gap))


@njit(nogil=True, cache=True)
def _decode(
    text: np.ndarray, offsets: np.ndarray, is_space: np.ndarray, codes: np.ndarray, is_met: np.ndarray
) -> np.ndarray:
    """Write each code point plus one. Returns where each text starts among them."""
    starts, filled, one = np.zeros_like(offsets), np.uint64(0), np.uint64(1)
    is_met[words.SPACE + 1] = True
    for document in range(len(offsets) - 1):
        at, stop, was_space = np.uint64(offsets[document]), np.uint64(offsets[document + 1]), False
        while at < stop:
            code: Any = np.int64(text[at])
            more = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
            if more:
                code &= 0x3F >> more
                for _ in range(more):
                    at += one
                    code = code << 6 | text[at] & 0x3F
            at += one
            space = is_space[np.uint64(min(code, len(is_space) - 1))]
            if space & was_space:
                codes[filled - one] = words.SPACE + 1
            else:
                codes[filled], is_met[np.uint64(code + 1)], filled = code + 1, True, filled + one
            was_space = space
        filled += one
        starts[document + 1] = filled
    return starts


@njit(nogil=True, cache=True)
def _renumber(codes: np.ndarray, numbers: np.ndarray) -> None:
    for at in range(len(codes)):
        codes[at] = numbers[codes[at]]


def _numbered_words(text: np.ndarray, offsets: np.ndarray) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The distinct words, each token's number among them, and where each text's tokens start."""
    folded, spaced = np.empty(len(text), np.uint8), np.zeros(2 * len(text) + scanner.PADDING, np.uint8)
    words.fold(text, offsets, words.character_kinds(), folded)
    spellings, ends, tokens, bounds = scanner.number_words(
        spaced, _space_tokens(text, offsets, folded, spaced), "tokens"
    )
    return as_strings(spellings, ends), tokens.copy(), bounds


@njit(nogil=True, cache=True)
def _space_tokens(text: np.ndarray, offsets: np.ndarray, folded: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write each token with one space after it. Returns where each text starts."""
    bounds, filled = np.zeros_like(offsets), 0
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
            code: Any = np.int64(text[at])
            if 0xC0 <= code < 0xE4:  # up to the last space
                code = (code & 0x1F) << 6 | text[at + 1] & 0x3F
                code = code << 6 | text[at + 2] & 0x3F if text[at] >= 0xE0 else code
            if code > words.SPACE and not _IS_SPACE[min(code, len(_IS_SPACE) - 1)]:
                for place in range(np.uint64(at), np.uint64(end)):
                    out[np.uint64(filled)], filled = text[place], filled + 1
                out[filled], filled = words.SPACE, filled + 1
            at = end
        bounds[document + 1] = filled
    return bounds


@njit(nogil=True, cache=True)
def _are_whole(codes: np.ndarray, places: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    whole, longest = np.ones(len(places), np.bool_), lengths.max() if len(lengths) else 0
    for at in range(len(places)):
        for step in range(longest):  # with no branch, the cache misses overlap
            whole[at] &= (codes[np.uint64(places[at] + step)] != 0) | (step >= lengths[at])
    return whole


@njit(nogil=True, cache=True)
def _spell(
    codes: np.ndarray, places: np.ndarray, lengths: np.ndarray, text: np.ndarray, bounds: np.ndarray, gap: int
) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(places) + 1, np.int64)
    for at in range(len(places)):
        offsets[at + 1] = offsets[at] - gap
        for place in range(np.uint64(places[at]), np.uint64(places[at] + lengths[at])):
            offsets[at + 1] += bounds[codes[place] + np.uint32(1)] - bounds[codes[place]]
    out = np.empty(offsets[-1] + gap, np.uint8)
    for at in range(len(places)):
        filled = np.uint64(offsets[at])
        for place in range(np.uint64(places[at]), np.uint64(places[at] + lengths[at])):
            for byte in range(np.uint64(bounds[codes[place]]), np.uint64(bounds[codes[place] + np.uint32(1)])):
                out[filled], filled = text[byte], filled + np.uint64(1)
    return out, offsets
