"""From titles and snippets to counts of the stems that say what they are about."""

import functools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from scipy import sparse

from ..buffers import Strings, contiguous
from ..counting import count_words
from ..style.spelling import as_array, folded, matches, plain
from .scripts import spaced
from .stopwords import STOP_WORDS, WEB_WORDS

_SCRIPTS = {"russian": "Cyrillic", "greek": "Greek", "arabic": "Arabic", "hindi": "Devanagari"}
_ELISION = "^(?:[cdjlmnst]|qu|all|dall|dell|nell|sull|un)'"  # as in l'eau
# A letter, a small number, Japanese endings, and the commonest particles of Japanese and Chinese.
_IDLE = r"^(?:[\p{Latin}\p{Cyrillic}]?|\d\d?|\p{Hiragana}+)$|[の的]"
_FEWEST_FOR_A_CAP, _MOST_SHARE = 10, 0.8


@functools.cache
def stop_words(language: str) -> pa.Array:
    return folded(plain(as_array((STOP_WORDS[language] + WEB_WORDS * (language == "english")).split())))


@dataclass(frozen=True)
class Terms:
    """Rows by stems, which are in sorted order."""

    stems: pa.Array
    titles: sparse.csr_array
    snippets: sparse.csr_array
    stopped: set[str]  # the stop words that were met, as folded words
    asked: set[str]  # likewise, the query's
    notes: list[str]

    @classmethod
    def of(cls, titles: Strings, snippets: Strings, query: str, literal: bool = False) -> Terms:
        """A stem that nearly every title has counts as the query's. With `literal`, nothing is left out."""
        texts, notes = spaced(pa.concat_arrays([contiguous(titles), contiguous(snippets), as_array([query])]))
        counts, n_rows = count_words(texts), len(titles)
        words, rows = folded(plain(counts.words)), counts.rows
        uses = sparse.csr_array((rows.counts.astype(np.float32), rows.columns, rows.indptr), (len(rows), len(words)))
        latin, is_stop = _languages(words, np.bincount(rows.columns, minlength=len(words)))
        encoded = _stems(words, latin).dictionary_encode()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        stem_of = np.argsort(order)[encoded.indices.to_numpy()]
        is_stop |= matches(words, _IDLE)
        is_kept = ~is_stop | literal
        by_stem = uses @ sparse.csr_array(
            (is_kept.astype(np.float32), (np.arange(len(words)), stem_of)), (len(words), len(order))
        )
        is_asked = np.isin(np.arange(len(order)), by_stem[[-1]].indices, kind="table")
        # Copies of one story must not make its words look like the query's.
        distinct = np.unique(pc.utf8_lower(texts[:n_rows]).dictionary_encode().indices, return_index=True)[1]
        if len(distinct) >= _FEWEST_FOR_A_CAP:
            is_asked |= np.bincount(by_stem[distinct].indices, minlength=len(order)) > _MOST_SHARE * len(distinct)
        kept = np.flatnonzero((~is_asked | literal) & (np.bincount(by_stem[:-1].indices, minlength=len(order)) > 0))
        by_stem = by_stem[:, kept].sorted_indices()
        stopped, asked = (set(words.filter(own).to_pylist()) for own in (is_stop, is_asked[stem_of]))
        return cls(encoded.dictionary.take(order[kept]), by_stem[:n_rows], by_stem[n_rows:-1], stopped, asked, notes)


def _languages(words: pa.Array, uses: np.ndarray) -> tuple[str, np.ndarray]:
    """The language in Latin letters whose stop words are used most, and which words are stop words.

    English ones always are, since they turn up in any list of results.
    """
    found = {language: np.asarray(pc.is_in(words, stop_words(language))) for language in STOP_WORDS}
    latin = max((language for language in found if language not in _SCRIPTS), key=lambda own: uses @ found[own])
    return latin, np.any([found[language] for language in ("english", latin, *_SCRIPTS)], axis=0)


def _stems(words: pa.Array, latin: str) -> pa.Array:
    if latin in ("french", "italian"):
        words = pc.replace_substring_regex(words, _ELISION, "")
    for language, script in ({latin: "Latin"} | _SCRIPTS).items():
        if (chosen := pc.match_substring_regex(words, rf"^\p{{{script}}}")).true_count:
            stems = Stemmer.Stemmer(language, 0).stemWords(words.filter(chosen).to_pylist())
            words = pc.replace_with_mask(words, chosen, as_array(stems))
    return words
