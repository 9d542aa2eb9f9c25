"""Word and character n-grams, in place of scikit-learn's vectorisers."""

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from ..buffers import slices
from ..counting import WordCounts
from ..engines import Backend, use_gpu
from ..ngrams import pruning
from ..ngrams.counting import GPU_BYTES, Analyzer
from ..sparse import Rows, stack
from .shared import BACKEND, POSITIVE, TextTransformer, as_matrix, as_strings

_SLICE_BYTES, _SHARDS = 12 << 20, 4


class NgramVectorizer(TextTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """`CountVectorizer`'s matrix, or with `use_idf` that of `TfidfVectorizer`, with the columns in the same order.

    Words are this package's, and every other character but a space is a word too.

    >>> NgramVectorizer(ngram_range=(1, 2)).fit(["So good!!"]).get_feature_names_out().tolist()
    ['!!', 'good', 'good !!', 'so', 'so good']
    """

    _parameter_constraints: ClassVar = {
        "analyzer": [StrOptions({"word", "char"})],
        "ngram_range": [tuple],
        "lowercase": ["boolean"],
        "min_df": [POSITIVE],
        "use_idf": ["boolean"],
        "sublinear_tf": ["boolean"],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        *,
        analyzer: Literal["word", "char"] = "word",
        ngram_range: tuple[int, int] = (1, 1),
        lowercase: bool = True,
        min_df: int = 1,
        use_idf: bool = False,
        sublinear_tf: bool = False,
        backend: Backend = "auto",
    ) -> None:
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.lowercase = lowercase
        self.min_df = min_df
        self.use_idf = use_idf
        self.sublinear_tf = sublinear_tf
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_matrix:
        self._validate_params()
        if not 1 <= self.ngram_range[0] <= self.ngram_range[-1]:
            raise ValueError("ngram_range is the shortest and the longest length, from 1 up.")
        rows, shares = zip(*self._count(X, lambda counts: pruning.split(counts, _SHARDS)), strict=True)
        shards = _on_threads(lambda own: pruning.combine(own, self.min_df), list(zip(*shares, strict=True)))
        ngrams, firsts = pa.concat_arrays([own for own, _ in shards]), np.cumsum([0, *(len(own) for own, _ in shards)])
        if not len(ngrams):
            raise ValueError("No n-gram is left. The texts have none, or min_df is too high.")
        order = pc.sort_indices(ngrams).to_numpy()
        self.ngrams_, columns = ngrams.take(order), np.argsort(order).astype(np.int32)

        def renumbered(at: int) -> Rows:
            own = pruning.renumber(rows[at], [places[at] for _, places in shards], firsts[:-1].tolist())
            return Rows(own.indptr, columns[own.columns], own.counts)

        counts = as_matrix(stack(_on_threads(renumbered, list(range(len(rows))))), len(ngrams))
        is_weighted = self.use_idf or self.sublinear_tf
        self.weigher_ = TfidfTransformer(use_idf=self.use_idf, sublinear_tf=self.sublinear_tf) if is_weighted else None
        return self.weigher_.fit_transform(counts) if self.weigher_ else counts

    def transform(self, X: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        counts = as_matrix(stack(self._count(X, lambda own: own.select(self.ngrams_))), len(self.ngrams_))
        return self.weigher_.transform(counts) if self.weigher_ else counts

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.ngrams_.to_numpy(zero_copy_only=False)

    def _count(self, X: Any, then: Callable[[WordCounts], Any]) -> list[Any]:
        texts, analyzer = (
            as_strings(X),
            Analyzer(self.analyzer, self.ngram_range[0], self.ngram_range[-1], self.lowercase),
        )
        gpu = use_gpu(self.backend, texts.nbytes >= GPU_BYTES)

        def count(part: pa.Array) -> Any:
            blocks = analyzer.count(part, np.arange(len(part) + 1), gpu)
            firsts = itertools.accumulate((len(block.words) for block in blocks), initial=0)
            moved = [
                Rows(b.rows.indptr, b.rows.columns + first, b.rows.counts)
                for b, first in zip(blocks, firsts, strict=False)
            ]
            rows = stack(moved).by_group(np.tile(np.arange(len(part)), len(blocks)), len(part))
            return then(WordCounts(pa.concat_arrays([block.words for block in blocks]), rows))

        return _on_threads(count, list(slices(texts, _SLICE_BYTES * (8 if gpu else 1))))


def _on_threads(work: Callable[[Any], Any], parts: list[Any]) -> list[Any]:
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(work, parts))
