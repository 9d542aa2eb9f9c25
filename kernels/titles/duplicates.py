"""Which rows are one entry: the same title, but for case, punctuation, order, a site's name or one more word."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..counting import WordCounts, count_words, hash_each
from ..style.spelling import matches

_TELLING_TERMS = 4  # unrelated pages may well share a title with fewer, or differ by one word
_DASH = r"\s+[-–—|]\s+"
_SITE = r"^((?:\S+\s+){4,}\S+)" + _DASH + r"(?:The\s+)?(?:[^\s\d]+\s+)?[^\s\d]+\s*$"
_MATTERS = r"^(?:no|not|never|non|nicht|kein|keine|pas|não|niet|не|لا|لم|لن)$|n't$|\d"  # as the one more word


def entries_of(titles: pa.Array, snippets: pa.Array, n_terms: np.ndarray) -> np.ndarray:
    """Each row's entry. Entries are numbered by a hash of their words, and so not by the order of the rows.

    `n_terms` is how many of each title's words say something. With too few, the snippets must agree as well.
    """
    may_have_site = pc.and_(pc.match_substring_regex(titles, _DASH), n_terms > _TELLING_TERMS)
    shortened = pc.replace_substring_regex(titles.filter(may_have_site), _SITE, r"\1")
    counts = count_words(pc.replace_with_mask(titles, may_have_site, shortened))
    (hashes, keys), is_telling = _hashed(counts), n_terms >= _TELLING_TERMS
    keys[~is_telling] += _hashed(count_words(snippets.filter(~is_telling)))[1] * np.uint64(3)
    distinct, entries = np.unique(keys, return_inverse=True)

    rows = counts.rows.row_numbers()
    is_long = (n_terms[rows] > _TELLING_TERMS + 1) & ~matches(counts.words, _MATTERS)[counts.rows.columns]
    rows, without_one = rows[is_long], keys[rows[is_long]] - hashes[is_long]
    shorter = pc.index_in(pa.array(without_one), pa.array(distinct)).fill_null(-1).to_numpy()
    links = (np.ones((shorter >= 0).sum(), bool), (entries[rows[shorter >= 0]], shorter[shorter >= 0]))
    return connected_components(sparse.coo_array(links, (len(distinct),) * 2), directed=False)[1][entries]


def _hashed(counts: WordCounts) -> tuple[np.ndarray, np.ndarray]:
    """A hash for each of a row's different words, and their sum for the row."""
    hashes = hash_each(counts.words)[counts.rows.columns]
    return hashes, np.diff(np.r_[np.zeros(1, np.uint64), np.cumsum(hashes)][counts.rows.indptr])
