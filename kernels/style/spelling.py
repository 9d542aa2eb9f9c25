"""One spelling for the many ways to write a word, above all in Arabic."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import words

TEXT = pa.large_string()
IS_ARABIC = "^[ء-ي]"

# Diacritics, Quranic signs and tatweel, and the spaces that a ligature for a whole phrase expands to.
_UNSPOKEN = re.compile("[\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u08d3-\u08ff ]+")
_VARIANTS = {"ا": "آأإٱ", "ي": "ی", "ك": "ک"} | {str(n): chr(0x660 + n) + chr(0x6F0 + n) for n in range(10)}
_ENDINGS = {"ي": "ى", "ه": "ة"}  # informal writing does not keep these apart


def as_array(strings: Iterable[str]) -> pa.Array:
    return pa.array(list(strings), TEXT)


def matches(strings: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(strings, pattern))


def plain(spellings: pa.Array) -> pa.Array:
    """In NFKC, without Arabic marks, and with one alef and ASCII digits. Case stays. A bare tatweel becomes empty."""

    def rewrite(lines: str) -> str:
        lines = _UNSPOKEN.sub("", unicodedata.normalize("NFKC", lines))
        return _unified(words.without_invisibles(lines), _VARIANTS)

    return _beyond_ascii(spellings, rewrite)


def folded(spellings: pa.Array) -> pa.Array:
    """From plain spellings to words: in lower case, with one ya, and with ha for ta marbuta."""
    return _beyond_ascii(pc.ascii_lower(spellings), lambda lines: _unified(words.respell(lines), _ENDINGS))


def _unified(lines: str, variants: dict[str, str]) -> str:
    for usual, others in variants.items():
        for other in others:
            lines = lines.replace(other, usual)
    return lines


def _beyond_ascii(strings: pa.Array, rewrite: Callable[[str], str]) -> pa.Array:
    """They are rewritten as the lines of one string, so that Python never loops over them."""
    chosen = pc.invert(pc.string_is_ascii(strings))
    if not (some := strings.filter(chosen)):
        return strings
    lines = pc.binary_join(pa.LargeListArray.from_arrays([0, len(some)], some), pa.scalar("\n", TEXT))[0].as_py()
    return pc.replace_with_mask(strings, chosen, pc.split_pattern(as_array([rewrite(lines)]), "\n").flatten())
