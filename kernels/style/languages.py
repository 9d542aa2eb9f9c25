"""The languages that have built-in lists and taggers, and which of them a corpus is in."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..buffers import Strings
from ..counting import WordCounts, count_words
from . import arabic, english, tagging
from .arabic_tagging import tag_arabic
from .spelling import IS_ARABIC, as_array, folded, matches, plain

LANGUAGES = {"en": english, "ar": arabic}
SAMPLE = 20_000, 2 << 20  # the texts, or else the bytes, that are enough to tell
_MARKER_SHARES = {"en": 0.04, "ar": 0.015}  # about a quarter of what each language's own text has
_TAGGERS = {"en": (r"^[\p{Latin}\d]", tagging.tag_english), "ar": (rf"{IS_ARABIC}|^\d", tag_arabic)}


def marker_counts(counts: WordCounts) -> np.ndarray:
    """The uses of each language's commonest words, then of all words."""
    words, uses = folded(plain(counts.words)), np.bincount(counts.rows.columns, counts.rows.counts, len(counts.words))
    markers = [np.asarray(pc.is_in(words, folded(as_array(own.MARKERS)))) for own in LANGUAGES.values()]
    return np.r_[markers @ uses, uses.sum()]


def languages_by(markers: np.ndarray) -> list[str]:
    return [name for name, uses in zip(LANGUAGES, markers, strict=False) if uses > _MARKER_SHARES[name] * markers[-1]]


def detect_languages(sample: Strings) -> list[str]:
    return languages_by(marker_counts(count_words(sample)))


def tag_words(spellings: pa.Array, languages: Sequence[str]) -> pa.Array:
    """Each plain spelling's reading, by the tagger for its script. Null where there is none."""
    readings = pa.nulls(len(spellings), spellings.type)
    for pattern, tag in map(_TAGGERS.__getitem__, languages):
        chosen = pa.array(matches(spellings, pattern) & np.asarray(readings.is_null()))
        readings = pc.replace_with_mask(readings, chosen, tag(spellings.filter(chosen)))
    return readings


def tag_counts(readings: pa.Array, counted_as: Callable[[str], list[str]]) -> tuple[list[str], sparse.csr_array]:
    """How often each reading counts under each name. Every Penn tag and class has its names, met or not."""
    encoded = readings.dictionary_encode()
    names = list(dict.fromkeys(name for tag in (*tagging.PENN, *tagging.CLASSES) for name in counted_as(tag)))
    table = np.zeros((len(encoded.dictionary) + 1, len(names)))
    for row, reading in zip(table, encoded.dictionary.to_pylist(), strict=False):
        np.add.at(row, [names.index(name) for tag in tagging.tags_in(reading) for name in counted_as(tag)], 1)
    return names, sparse.csr_array(table)[encoded.indices.fill_null(-1).to_numpy()]


def tags_of(languages: Sequence[str]) -> list[str]:
    """The finest that all of these have."""
    return tagging.PENN if list(languages) == ["en"] else list(tagging.CLASSES)


def count_tags(counts: WordCounts, languages: Sequence[str], tags: Sequence[str]) -> np.ndarray:
    """Rows by `tags`. Counted words are in lower case, so a name is a proper noun only if the lexicon knows it."""

    def counted_as(tag: str) -> list[str]:
        return [name for name in {tag, tagging.CLASS_OF.get(tag, tag)} if name in tags]

    (names, weights), rows = tag_counts(tag_words(plain(counts.words), languages), counted_as), counts.rows
    uses = sparse.csr_array((rows.counts.astype(np.int32), rows.columns, rows.indptr), (len(rows), len(counts.words)))
    return (uses @ weights.astype(np.int32)).toarray()[:, [names.index(tag) for tag in tags]]
