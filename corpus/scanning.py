"""Compiled searches through raw bytes, for the readers. They share a file so that Numba's cache sees every edit."""

import numpy as np
import pyarrow as pa
from numba import njit, types
from numba.extending import register_jitable

_TAB, _LF, _CR, _SPACE, _QUOTE, _AMPERSAND, _SEMICOLON, _HASH, _BRACKET = b'\t\n\r "&;#]'
_OPEN, _END, _CLOSE = (np.frombuffer(tag, np.uint8) for tag in (b"<document><![CDATA[", b"]]>", b"</document>"))
_NBSP, _LONGEST_ENTITY = np.frombuffer(b"nbsp", np.uint8), 32

_memchr = types.ExternalFunction("memchr", types.uintp(types.uintp, types.intc, types.uintp))


def as_bytes(data: pa.Buffer | np.ndarray | bytes) -> np.ndarray:
    """Always read-only, since Numba would compile again for a writable array."""
    array = np.frombuffer(data, np.uint8)
    array.flags.writeable = False
    return array


def uncut(strings: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of `cut_at`."""
    _, offsets, data = strings.buffers()
    bounds = (
        np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1] if len(strings) else np.zeros(1, int)
    )
    return as_bytes(data or b""), as_bytes(bounds).view(np.int64)


def cut_at(data: np.ndarray | bytes, bounds: np.ndarray) -> pa.Array:
    """The strings between neighbouring bounds, without copying."""
    offsets = pa.py_buffer(np.ascontiguousarray(bounds, np.int64))
    return pa.LargeStringArray.from_buffers(len(bounds) - 1, offsets, pa.py_buffer(data))


@register_jitable
def _find(data: np.ndarray, byte: int, start: int, stop: int) -> int:
    """Where `byte` first is, or `stop`."""
    if start >= stop:
        return stop
    address = np.uintp(data.ctypes.data)
    found = _memchr(address + np.uintp(start), np.intc(byte), np.uintp(stop - start))
    return int(np.int64(found - address)) if found else stop


@register_jitable
def _line_end(data: np.ndarray, start: int, stop: int) -> int:
    while start < stop and data[start] != _LF and data[start] != _CR:
        start += 1
    return start


@register_jitable
def _is_edge(data: np.ndarray, at: int, separator: int) -> bool:
    return at < 0 or at >= len(data) or data[at] == separator or data[at] == _LF or data[at] == _CR


@register_jitable
def _has(data: np.ndarray, at: int, wanted: np.ndarray) -> bool:
    if at + len(wanted) > len(data):
        return False
    same = True
    for step in range(len(wanted)):
        same &= data[at + step] == wanted[step]
    return same


def is_utf8(data: pa.Buffer | np.ndarray | bytes) -> bool:
    """Arrow's own check takes as long as parsing does, once the script is not Latin."""
    array, margin = as_bytes(data), bytes(3)
    edges = (margin + array[:3].tobytes(), margin + array[-3:].tobytes() + margin)
    return (
        _is_sound(as_bytes(edges[0]), 3)
        and _is_sound(array, 3)
        and _is_sound(as_bytes(edges[1]), min(len(array), 3) + 3)
    )


@njit(nogil=True, cache=True)
def _is_sound(data: np.ndarray, first: int) -> bool:
    """Whether each byte from `first` on may follow the three before it. With no branch, the loop is vectorised."""
    bytes_, once, twice, thrice = data[first:], data[first - 1 :], data[first - 2 :], data[first - 3 :]
    wrong = False
    for at in range(len(bytes_)):
        byte, last = bytes_[at], once[at]
        wrong |= ((last >= 0xC0) | (twice[at] >= 0xE0) | (thrice[at] >= 0xF0)) != ((byte >= 0x80) & (byte < 0xC0))
        wrong |= (byte == 0xC0) | (byte == 0xC1) | (byte > 0xF4)
        wrong |= (last == 0xE0) & (byte < 0xA0) | (last == 0xED) & (byte > 0x9F)
        wrong |= (last == 0xF0) & (byte < 0x90) | (last == 0xF4) & (byte > 0x8F)
    return not wrong


@register_jitable
def _quoting_evidence(data: np.ndarray, start: int, stop: int, width: int) -> int:
    """1 if a quoted cell of a tab-separated file needed its quotes, -1 if it swallows whole rows, else 0."""
    breaks, tabs, is_indent = 0, 0, False
    if _find(data, _LF, start, stop) == stop and _find(data, _CR, start, stop) == stop:
        return int(_find(data, _QUOTE, start, stop) < stop)
    for at in range(start, stop):
        is_break = data[at] == _LF or data[at] == _CR
        breaks += is_break and not is_indent
        is_indent = is_break or (is_indent and data[at] == _TAB)
        tabs += data[at] == _TAB and not is_indent
    return -1 if tabs >= breaks * max(1, width - 2) else 1


@njit(nogil=True, cache=True)
def quoted_rows(data: np.ndarray, least: int, separator: int, spaced: bool, width: int) -> tuple[int, np.ndarray, int]:
    """Follow the quotes of CSV rows, up to the first row that ends at `least` or later.

    Returns that end, the bounds of the rows whose quotes do not pair up, and for tab-separated rows the balance of
    evidence that their writer quoted at all. A broken row ends with its line: a parser would run on, and swallow the
    sound rows after it.
    """
    size, row, at, evidence = len(data), 0, 0, 0
    broken = [0][:0]
    while True:
        quote = _find(data, _QUOTE, at, least) if at < least else at
        if quote >= least:
            while quote < size and data[quote] != _QUOTE and data[quote] != _LF and data[quote] != _CR:
                quote += 1
            if quote >= size or data[quote] != _QUOTE:
                return min(quote + 1, size), np.array(broken, np.int64), evidence
        for before in range(quote - 1, at - 1, -1):
            if data[before] == _LF or data[before] == _CR:
                row = before + 1
                break
        before, at = quote - 1, quote + 1
        while spaced and before >= 0 and data[before] == _SPACE:
            before -= 1
        if not _is_edge(data, before, separator):
            continue
        close = _find(data, _QUOTE, at, size)
        while close + 1 < size and data[close + 1] == _QUOTE:
            close = _find(data, _QUOTE, close + 2, size)
        after = close + 1
        while after < size and data[after] == _SPACE:
            after += 1
        if close < size and _is_edge(data, after, separator):
            evidence += _quoting_evidence(data, at, close, width) if separator == _TAB else 0
            at = close + 1
        else:
            at, evidence = _line_end(data, at, size), evidence - 1
            broken.extend((row, at))


@njit(nogil=True, cache=True)
def entity_bounds(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The start and end of everything like `&name;`, `&#39;` or `&amp;name;` within the strings at `offsets`."""
    bounds = [0][:0]
    string, start = 0, _find(data, _AMPERSAND, offsets[0], offsets[-1])
    while start < offsets[-1]:
        while offsets[string] <= start:
            string += 1
        end = at = start + 1
        while at < offsets[string] and at - end <= _LONGEST_ENTITY:
            byte = data[at]
            if byte == _SEMICOLON and at > end:
                end = at + 1
            elif not (97 <= (byte | 32) <= 122 or 48 <= byte <= 57 or byte == _HASH):
                break
            at += 1
        if at >= end + len(_NBSP) and _has(data, end, _NBSP):  # often typed without its semicolon
            end += len(_NBSP)
        if end > start + 1:
            bounds.extend((start, end))
        start = _find(data, _AMPERSAND, end, offsets[-1])
    return np.array(bounds, np.int64)


@njit(nogil=True, cache=True)
def cdata_bounds(data: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of the trimmed texts in stretches that are only `<document><![CDATA[...]]></document>` elements.

    Also how many texts each stretch has, or -1 if it holds anything else.
    """
    bounds = [0][:0]
    counts = np.zeros(len(starts), np.int64)
    for stretch in range(len(starts)):
        at, stop, earlier = starts[stretch], stops[stretch], len(bounds)
        while at < stop:
            if data[at] <= _SPACE:
                at += 1
                continue
            first = at + len(_OPEN)
            last = _find(data, _BRACKET, first, stop)
            while last < stop and not _has(data, last, _END):
                last = _find(data, _BRACKET, last + 1, stop)
            if not (last < stop and _has(data, at, _OPEN) and _has(data, last + len(_END), _CLOSE)):
                break
            at = last + len(_END) + len(_CLOSE)
            while first < last and data[first] <= _SPACE:
                first += 1
            while first < last and data[last - 1] <= _SPACE:
                last -= 1
            bounds.extend((first, last))
        if at != stop:
            del bounds[earlier:]
        counts[stretch] = (len(bounds) - earlier) // 2 if at == stop else -1
    return np.array(bounds, np.int64), counts
