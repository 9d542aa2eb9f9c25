"""Colours as the integers 0xRRGGBB: read from text, quantised and ranked, and described as the eye sees them."""

import functools
from types import ModuleType
from typing import Literal

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .buffers import Strings, as_buffers
from .engines import exclusive, to_host

EMPTY, UNREADABLE = -1, -2  # every negative colour is missing
RESTORED = 1 << 24  # flags a number that lacked its leading zeros

Rounding = Literal["nearest", "truncate"]

_DIGITS = np.array([int(chr(byte), 16) if chr(byte) in "0123456789abcdefABCDEF" else 16 for byte in range(256)], "u1")
_IS_PADDING = np.isin(np.arange(256), list(b" \t\r\n\xc2\xa0\"'=;"))  # spreadsheets keep zeros as '0099 or ="0099"
_HASH, _POINT, _PERCENT, _CLOSE, _ZERO = b"#.%)0"
_B, _G, _R, _X = b"bgrx"
_NOTHING = tuple(int.from_bytes(word) for word in (b"", b"null", b"none", b"nan", b"na", b"n/a"))
_LOWER, _BLOCK = 32, 1 << 15


def parse(cells: Strings) -> np.ndarray:
    """Each cell's colour, with the flag `RESTORED`, or else `EMPTY` or `UNREADABLE`."""
    out, first = np.empty(len(cells), np.int32), 0
    for chunk in getattr(cells, "chunks", [cells]):
        _parse_all(*as_buffers(chunk), out[first : (first := first + len(chunk))])
    return out


def settled(parsed: np.ndarray) -> np.ndarray:
    """Plain colours, and `EMPTY` for whatever is missing."""
    return np.maximum(parsed, EMPTY) & (parsed >> 31 | RESTORED - 1)


def as_hex(color: int) -> str | None:
    return None if color < 0 else f"#{color:06X}"


@njit(nogil=True, cache=True)
def _parse_all(text: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        start, stop = offsets[row], offsets[row + 1]
        value, wrong = 0, 16
        if stop - start == 6 or (stop - start == 7 and text[start] == _HASH):  # nearly every cell, without branches
            wrong = 0
            for back in range(6):
                digit = _DIGITS[text[np.uint64(stop - 6 + back)]]
                value, wrong = value << 4 | digit, wrong | digit
        out[row] = value if wrong < 16 else _parse_one(text, start, stop)


@register_jitable(_nrt=False)
def _parse_one(text: np.ndarray, start: int, stop: int) -> int:
    while start < stop and _IS_PADDING[text[start]]:
        start += 1
    while start < stop and _IS_PADDING[text[stop - 1]]:
        stop -= 1
    word = 0
    for letter in range(start, min(stop, start + 5)):
        word = word << 8 | text[letter] | _LOWER
    if word in _NOTHING:
        return EMPTY
    if stop - start > 9 and (text[start] | _LOWER, text[start + 1] | _LOWER, text[start + 2] | _LOWER) == (_R, _G, _B):
        return _parse_rgb(text, start + 3, stop)
    is_css, is_literal = (
        text[start] == _HASH,
        stop - start == 8 and text[start] == _ZERO and text[start + 1] | _LOWER == _X,
    )
    start += is_css + 2 * is_literal
    at, value, is_decimal = start, 0, not is_css
    while at < min(stop, start + 8) and _DIGITS[text[at]] < 16:
        at, value, is_decimal = at + 1, value << 4 | _DIGITS[text[at]], is_decimal and _DIGITS[text[at]] < 10
    n_digits = at - start
    if is_decimal and stop - at == 2 and text[at] == _POINT and text[at + 1] == _ZERO:  # as pandas writes a float
        at = stop
    if at < stop or n_digits == 0:
        return UNREADABLE
    if is_css and (n_digits == 4 or n_digits == 8):  # the last digits are the opacity
        value, n_digits = value >> n_digits, n_digits * 3 // 4
    if n_digits == 6:
        return value
    if is_decimal and n_digits < 6:
        return value | RESTORED
    red, green, blue = value >> 8, value >> 4 & 15, value & 15
    if n_digits == 3 and (is_css or green != 14 or max(red, blue) > 9):  # a bare 1e5 may be a number
        return (red << 16 | green << 8 | blue) * 17
    return UNREADABLE


@register_jitable(_nrt=False)
def _parse_rgb(text: np.ndarray, at: int, stop: int) -> int:
    """What follows `rgb`: three numbers or percentages in brackets, and perhaps an opacity."""
    value, at = 0, at + (text[at] | _LOWER == ord("a"))
    if text[at] != ord("(") or text[stop - 1] != _CLOSE:
        return UNREADABLE
    at += 1
    for _ in range(3):
        while text[at] == ord(" ") or text[at] == ord(","):
            at += 1
        first, number, scale = at, 0.0, 0.0
        while _DIGITS[text[at]] < 10 or (text[at] == _POINT and not scale):
            number, scale = (number, 1.0) if text[at] == _POINT else (10 * number + _DIGITS[text[at]], 10 * scale)
            at += 1
        number /= max(scale, 1.0)
        if at - first == (scale > 0):  # no digit
            return UNREADABLE
        if text[at] == _PERCENT:
            number, at = number * 255 / 100, at + 1
        if not number <= 255:
            return UNREADABLE
        value = value << 8 | int(number + 0.5)
    while text[at] == ord(" "):
        at += 1
    return value if text[at] == _CLOSE or text[at] == ord(",") or text[at] == ord("/") else UNREADABLE


@functools.lru_cache(maxsize=2)
def _ranks(bits: int) -> np.ndarray:
    """Of each colour of the palette, by hue, then value, then saturation. Whole numbers keep ties exact."""
    red, green, blue = np.indices((1 << bits,) * 3, np.int16).reshape(3, -1)
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    sixths = np.select(
        [red == value, green == value], [green - blue, 2 * chroma + blue - red], 4 * chroma + red - green
    )
    sixths += 6 * chroma * (sixths < 0)
    hue = (sixths.astype(np.int64) << 20) // np.maximum(chroma, 1)  # hues differ by at least 1 / 255^2
    ranks = np.empty(len(hue), np.int32)
    ranks[np.argsort((hue << 8 | value) << 8 | chroma)] = np.arange(len(hue), dtype=np.int32)
    return ranks


def spectrum(bits: int) -> np.ndarray:
    """The colour that each rank stands for."""
    top, order = (1 << bits) - 1, np.argsort(_ranks(bits)).astype(np.int32)
    return sum(((order >> at * bits & top) * 510 + top) // (2 * top) << 8 * at for at in range(3))  # type: ignore[return-value]


def rank(colors: np.ndarray, bits: int, rounding: Rounding = "nearest", xp: ModuleType = np) -> np.ndarray:
    """Each colour's place in the sorted palette of `bits` bits a channel, or `EMPTY` where it is missing."""
    channel = np.arange(256)
    level = (channel * ((2 << bits) - 2) + 255) // 510 if rounding == "nearest" else channel >> 8 - bits
    flat, out = colors.ravel(), np.empty(colors.size, np.int32)
    step = _BLOCK if xp is np else _BLOCK << 11  # a CPU's block stays in its cache
    with exclusive(xp):
        red_green = xp.asarray(((level[:, None] << bits | level) << bits).ravel())
        blue, ranks = xp.asarray(level), xp.asarray(_ranks(bits))
        for first in range(0, len(flat), step):
            some = xp.asarray(flat[first : first + step]).astype(np.int64)
            found = ranks.take(red_green.take(some >> 8 & 0xFFFF) + blue.take(some & 0xFF))
            out[first : first + step] = to_host(found | some >> 63)
    return out.reshape(colors.shape)


def as_numbers(colors: np.ndarray) -> np.ndarray:
    """Colours or ranks as a classifier takes them: NaN where missing."""
    return np.where(colors < 0, np.nan, colors)


# Björn Ottosson's OKLab: from linear sRGB to cone responses, and from their cube roots to lightness and two opponents.
_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_LAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def oklab(colors: np.ndarray) -> np.ndarray:
    """Lightness, green to red and blue to yellow, as three rows."""
    encoded = np.arange(256) / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return _TO_LAB @ np.cbrt(_TO_CONES @ linear[np.stack([colors >> shift & 255 for shift in (16, 8, 0)])])
