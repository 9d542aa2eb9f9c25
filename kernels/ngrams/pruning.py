"""One vocabulary for many partitions: `split` each by a hash, `combine` each bucket, then find their `columns`.

An n-gram's rows are counted over the whole corpus, but no step holds more than a bucket of its n-grams.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..counting import WordCounts, hash_each
from ..sparse import Rows


@dataclass(frozen=True)
class Share:
    """A partition's n-grams of one bucket."""

    ngrams: pa.Array
    n_rows: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.ngrams.nbytes + self.n_rows.nbytes


def split(counts: WordCounts, n_buckets: int) -> tuple[Rows, list[Share]]:
    """The rows come back with their columns numbered bucket after bucket."""
    rows, n_rows = counts.rows.narrowed(columns=False), counts.rows.column_sizes(len(counts.words)).astype(np.int32)
    if n_buckets == 1:
        return rows, [Share(counts.words, n_rows)]
    buckets = ((hash_each(counts.words) >> np.uint64(32)) % np.uint64(n_buckets)).astype(np.uint16)
    order, places = np.argsort(buckets, kind="stable"), np.empty(len(buckets), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    parts = np.split(order, np.cumsum(np.bincount(buckets, minlength=n_buckets))[:-1])
    return replace(rows, columns=places[rows.columns]), [Share(counts.words.take(own), n_rows[own]) for own in parts]


def combine(shares: Sequence[Share], min_rows: int) -> tuple[pa.Array, list[np.ndarray]]:
    """The bucket's n-grams that are in `min_rows` rows, and for each share, its n-grams' places among them or -1."""
    ngrams, numbers = shares[0].ngrams, np.arange(len(shares[0].ngrams))
    if shares[1:]:
        encoded = pa.concat_arrays([share.ngrams for share in shares]).dictionary_encode()
        ngrams, numbers = encoded.dictionary, encoded.indices.to_numpy()
    n_rows = np.bincount(numbers, np.concatenate([share.n_rows for share in shares]))
    is_kept = n_rows >= min_rows
    kept, places = ngrams.filter(is_kept), np.full(len(is_kept), -1, np.int32)
    order = np.argsort(-np.log2(n_rows[is_kept]).astype(np.int8), kind="stable")  # the commonest share memory pages
    places[np.flatnonzero(is_kept)[order]] = np.arange(len(order))
    return kept.take(order), np.split(places[numbers], np.cumsum([len(share.ngrams) for share in shares])[:-1])


def columns(places: Sequence[np.ndarray], firsts: Sequence[int]) -> np.ndarray:
    """Where a partition's go, or -1. `places` are from each bucket's `combine`; its n-grams start at `firsts`."""
    return np.concatenate([np.where(own < 0, -1, own + first) for own, first in zip(places, firsts, strict=True)])
