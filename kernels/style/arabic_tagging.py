"""Arabic parts of speech from closed classes and affixes. Readings are as in `tagging`, in the names of its classes."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import arabic
from .spelling import IS_ARABIC, as_array, folded, matches, plain

_HEADS = list(arabic.TAGS)
_READINGS = as_array(
    f"{conjunction}{preposition}{name}{pronoun}"
    for name in _HEADS
    for conjunction in ("", "conjunction+")
    for preposition in ("", "preposition+")
    for pronoun in ("", " pronoun")
)
_NOMINAL = [_HEADS.index(name) for name in ("noun", "adjective", "proper_noun", "number")]

# What an unknown stem looks like. The first that fits decides, and the rest are nouns.
_SHAPES = (
    ("interjection", "^(ه{3,}|خ{3,}|(ها){2,})"),
    ("adjective", "^ال...+(ي|ية|يين|يون)$|^ال.[^او]ي[^ةا]ة?$|^المت...+$"),
    ("noun", "^ال|ات$|^ت..ي.$|اء$"),
    ("adjective", "^[^ي]...+ية$"),
    ("noun", "ة$"),
    ("verb", "^[سب]?ي...|^ست...|..وا$|^ت...(ون|ين)?$|^ت[تس]...+$|^ن[^ا][^اوي].$|^[^م]..+[^يو]ت$|^است..[^ا].?$"),
    ("adjective", "^[^اوي][^و]..+(ي|يا)$"),
    ("proper_noun", "^...+و$|^.*[وي].+[اوي].+[وين]|^[^مت].*[وي].+[اوي].|^[^مت][اوي]...+$"),
)


@functools.cache
def _lexicon() -> tuple[pa.Array, np.ndarray]:
    words = [(word, head) for head, name in enumerate(_HEADS) for word in arabic.TAGS[name].split()]
    return folded(plain(as_array(word for word, _ in words))), np.array([*(head for _, head in words), -1])


def _known(stems: pa.Array) -> np.ndarray:
    """Each one's class, or -1. A noun or an adjective may have the article, and an adjective an ending."""
    words, heads = _lexicon()
    keys = pc.replace_substring(pc.replace_substring(stems, "ى", "ي"), "ة", "ه")
    found = heads[pc.index_in(keys, words).fill_null(-1).to_numpy()]
    bare = _without(stems, np.asarray(pc.starts_with(stems, "ال")), 2)
    for form, allowed in ((folded(bare), _NOMINAL), (pc.utf8_rtrim(bare, "ةا"), [_HEADS.index("adjective")])):
        other = heads[pc.index_in(form, words).fill_null(-1).to_numpy()]
        found = np.where((found < 0) & np.isin(other, allowed), other, found)
    return found


def _without(words: pa.Array, chosen: np.ndarray, n_letters: int) -> pa.Array:
    return pc.if_else(chosen, pc.utf8_slice_codeunits(words, n_letters), words)


def tag_arabic(spellings: pa.Array) -> pa.Array:
    """For plain spellings. Null for a word in another script."""
    stems, heads = spellings, _known(spellings)

    def peel(pattern: str, sure: str, cut: str) -> np.ndarray:
        """Take a clitic off where it leaves a known word, or where the word is `sure` to have it."""
        nonlocal stems
        tried = np.flatnonzero((heads < 0) & matches(stems, pattern))
        rest = pc.replace_substring_regex(stems.take(tried), cut, "", max_replacements=1)
        rest = pc.if_else(pc.starts_with(stems.take(tried), "لل"), pc.utf8_replace_slice(rest, 0, 0, "ا"), rest)
        found = _known(rest)
        is_kept, peeled = (found >= 0) | matches(stems.take(tried), sure), np.zeros(len(stems), bool)
        peeled[tried[is_kept]], heads[tried[is_kept]] = True, found[is_kept]
        stems = pc.replace_with_mask(stems, pa.array(peeled), rest.filter(is_kept))
        return peeled

    conjunction = peel("^[وف]..", "^و...|^فال..|^في...", "^.")
    preposition = peel("^[بل]..|^كال..", "^[بك]ال..|^لل..|^[بل][متا]...|^ل....", "^.")
    endings = "(هما|ها|هم|هن|كم|نا|ني|ه|ك|ي)$"
    pronoun = peel(
        f"^[^ا].*{endings}|^ا[^ل].*{endings}|^الي{endings}", "...(هما|ها|هم|كم|نا|تي|ته|تك)$|^[يت]...+[هك]$", endings
    )

    unknown = np.flatnonzero(heads < 0)
    shapes = [matches(stems.take(unknown), pattern) for _, pattern in _SHAPES]
    heads[unknown] = np.select(shapes, [_HEADS.index(name) for name, _ in _SHAPES], _HEADS.index("noun"))
    is_guess = np.isin(np.arange(len(heads)), unknown, kind="table")
    heads[is_guess & pronoun & ~matches(stems, "^[بس]?ي..+[^ت]$|^ت..[^ي]?[^ي]$")] = _HEADS.index("noun")
    is_number = matches(spellings, r"^\d+[مه]?$")
    heads[is_number] = _HEADS.index("number")
    numbers = 8 * heads + 4 * conjunction + 2 * preposition + pronoun
    return _READINGS.take(pa.array(numbers, mask=~(is_number | matches(spellings, IS_ARABIC))))
