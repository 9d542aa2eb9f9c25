"""Spaces for text that has too few: Korean by its morphemes, and other such scripts by runs of characters."""

import functools
import importlib.util
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..buffers import slices
from ..style.spelling import as_array

HANGUL = "\uac00-\ud7a3"
IDEOGRAPHS = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"  # with kana
SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese and Khmer
UNSPACED = IDEOGRAPHS + SOUTHEAST_ASIAN

NO_KIWI = (
    'Korean is read as pairs of syllables. For its morphemes, run pip install ".[korean]" in the sociolect folder.'
)
BY_CHARACTERS = "Text in a script with no spaces is read as runs of two or three characters."
_MEANINGFUL = ("NNG", "NNP", "SL", "SH", "VV", "VA", "XR", "W_")  # nouns, foreign words, verbs, adjectives, roots, tags
_starting = threading.Lock()


def has_kiwi() -> bool:
    return importlib.util.find_spec("kiwipiepy") is not None


def spaced(texts: pa.Array) -> tuple[pa.Array, list[str]]:
    """And what to tell the user."""
    notes, by_characters = [], UNSPACED
    if (is_korean := pc.match_substring_regex(texts, f"[{HANGUL}]")).true_count:
        if has_kiwi():
            texts = _rewritten(texts, is_korean, _morphemes)
        else:
            notes, by_characters = [NO_KIWI], UNSPACED + HANGUL
    is_unspaced = pc.match_substring_regex(texts, f"[{by_characters}]")
    if pc.and_not(is_unspaced, is_korean).true_count:
        notes.append(BY_CHARACTERS)
    return _rewritten(texts, is_unspaced, functools.partial(_runs, by_characters)), notes


def _rewritten(texts: pa.Array, chosen: pa.Array, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    if not chosen.true_count:
        return texts
    parts = [rewrite(part) for part in slices(texts.filter(chosen), 4 << 20)]
    return pc.replace_with_mask(texts, chosen, pa.concat_arrays(parts))


@functools.cache
def _kiwi() -> Any:
    import kiwipiepy

    return kiwipiepy.Kiwi(load_multi_dict=False, load_typo_dict=False)


def _morphemes(texts: pa.Array) -> pa.Array:
    with _starting:  # it runs its own threads
        analysed = _kiwi().tokenize(texts.to_pylist())
        return as_array(" ".join(m.form for m in own if m.tag.startswith(_MEANINGFUL)) for own in analysed)


@functools.cache
def _run_lengths(ranges: str) -> np.ndarray:
    lengths = np.zeros(0x110000, np.uint8)
    for first, last in zip(ranges[::3], ranges[2::3], strict=True):
        lengths[ord(first) : ord(last) + 1] = 3 if first in SOUTHEAST_ASIAN else 2
    return lengths


def _runs(ranges: str, texts: pa.Array) -> pa.Array:
    """`ABC` becomes ` AB  BC `. A stretch that is shorter than a run stays whole."""
    lines = "\n".join(pc.replace_substring(texts, "\n", " ").to_pylist())
    codes = np.frombuffer(f" {lines}  ".encode("utf-32-le"), "<u4")
    lengths, space = _run_lengths(ranges)[codes], np.full(len(codes) - 3, ord(" "), "<u4")
    before, own, second, third = (lengths[at : len(codes) - 3 + at] for at in range(4))
    has_second = (own > 0) & (second == own)
    has_third = has_second & (third == own) & (own == 3)
    starts = (own > 0) & ((before != own) | np.where(own == 3, has_third, has_second))
    cells = np.stack([space, codes[1:-2], codes[2:-1], codes[3:], space], axis=1)
    kept = np.stack([starts, starts | (own == 0), starts & has_second, starts & has_third, starts], axis=1)
    return as_array(cells[kept].tobytes().decode("utf-32-le").split("\n"))
