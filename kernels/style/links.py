"""Texts without their links and @mentions, which are nobody's own wording."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ..buffers import Strings, as_buffers

# How a link starts, with a space before the byte at which it is looked for. In blogs, urlLink is a whole one.
_STARTS = ("http ://", "https ://", "ftp ://", "www .", "pic .twitter.com/", "url Link")
_PATTERNS = np.array([list(start.replace(" ", "").lower().encode().ljust(16, b"\0")) for start in _STARTS], np.uint8)
_ANCHORS = np.array([start.index(" ") for start in _STARTS])
_BARE, _WHOLE = _STARTS.index("www ."), _STARTS.index("url Link")


def byte_set(members: bytes) -> np.ndarray:
    return np.isin(np.arange(256), list(members))


IS_ALPHANUMERIC = np.array([bytes([byte]).isalnum() for byte in range(256)])
_IS_ANCHOR, _IN_NAME = byte_set(b":.L@\r"), IS_ALPHANUMERIC | byte_set(b"_")
_IN_LINK, _ENDS_NO_LINK = byte_set(bytes(range(0x21, 0x7F))) & ~byte_set(b'"<>'), byte_set(b".,;:!?)]'")
_SPACE, _CR, _LF, _AT = b" \r\n@"


@dataclass(frozen=True)
class Unlinked:
    text: np.ndarray
    offsets: np.ndarray
    links: np.ndarray  # in each document
    mentions: np.ndarray

    @classmethod
    def of(cls, texts: Strings) -> Unlinked:
        """Each goes with one space after it. Every line break becomes LF."""
        text, offsets = as_buffers(texts)
        out, (bounds, links, mentions) = np.empty(len(text), np.uint8), np.zeros((3, len(offsets)), np.int64)
        _unlink(text, offsets, out, bounds, links, mentions)
        out.flags.writeable = False  # as all texts are, so that kernels compile once
        return cls(out[: bounds[-1]], bounds, links[:-1], mentions[:-1])


@register_jitable(_nrt=False)
def _link_at(text: np.ndarray, at: int, start: int, stop: int) -> tuple[int, int]:
    """Where the link that has its anchor here starts and stops, or an empty span."""
    for number in range(len(_ANCHORS)):
        first = end = at - _ANCHORS[number]
        if first < start:
            continue
        while end < stop and end - first < 16 and text[end] | 32 == _PATTERNS[number, end - first]:
            end += 1
        if end - first < 16 and _PATTERNS[number, end - first]:
            continue
        if number == _WHOLE:
            return first, end
        if number == _BARE and (
            end == stop or not _IN_NAME[text[end]] or (first > start and _IN_NAME[text[first - 1]])
        ):
            continue  # awww.
        least = end
        while end < stop and _IN_LINK[text[end]]:
            end += 1
        while end > least and _ENDS_NO_LINK[text[end - 1]]:
            end -= 1
        return first, end
    return at, at


@njit(nogil=True, cache=True, _nrt=False)
def _unlink(
    text: np.ndarray, offsets: np.ndarray, out: np.ndarray, bounds: np.ndarray, links: np.ndarray, mentions: np.ndarray
) -> None:
    filled = 0
    for document in range(len(offsets) - 1):
        at, stop = offsets[document], offsets[document + 1]
        start = at  # of the stretch that was copied unchanged
        while at < stop:
            byte = out[np.uint64(filled)] = text[np.uint64(at)]
            first = end = at
            if _IS_ANCHOR[byte]:
                if byte == _CR:
                    out[filled] = _LF
                    at += at + 1 < stop and text[at + 1] == _LF
                    start = at + 1
                elif byte != _AT:
                    first, end = _link_at(text, at, start, stop)
                    links[document] += end > first
                elif at + 1 < stop and _IN_NAME[text[at + 1]] and (at == start or not _IN_NAME[text[at - 1]]):
                    end += 1
                    while end < stop and _IN_NAME[text[end]]:
                        end += 1
                    mentions[document] += 1
            if end > first:
                filled -= at - first
                at = start = end + (end < stop and text[end] == _SPACE)
            else:
                at, filled = at + 1, filled + 1
        bounds[document + 1] = filled
