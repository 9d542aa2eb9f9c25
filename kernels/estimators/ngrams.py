"""Word and character n-grams, in place of scikit-learn's vectorisers."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from ..buffers import contiguous
from ..counting import WordCounts
from ..engines import Backend, use_gpu
from ..ngrams.counting import Analyzer
from ..ngrams.symbols import MOST_LENGTH
from .shared import BACKEND, POSITIVE, TextTransformer, as_matrix, as_strings, on_threads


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
        if not self.ngram_range or not 1 <= self.ngram_range[0] <= self.ngram_range[-1] <= MOST_LENGTH:
            raise ValueError(f"ngram_range is the shortest and the longest length, from 1 to {MOST_LENGTH}.")
        found = self._count(X, self.min_df)
        if not len(found.words):
            raise ValueError("No n-gram is left. The texts have none, or min_df is too high.")
        self.ngrams_, counts = found.words, as_matrix(found.rows, len(found.words))
        is_weighted = self.use_idf or self.sublinear_tf
        self.weigher_ = TfidfTransformer(use_idf=self.use_idf, sublinear_tf=self.sublinear_tf) if is_weighted else None
        return self.weigher_.fit_transform(counts) if self.weigher_ else counts

    def transform(self, X: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        counts = as_matrix(self._count(X, 1).select(self.ngrams_), len(self.ngrams_))
        return self.weigher_.transform(counts) if self.weigher_ else counts

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.ngrams_.to_numpy(zero_copy_only=False)

    def _count(self, X: Any, min_rows: int) -> WordCounts:
        texts, lengths = as_strings(X), range(self.ngram_range[0], self.ngram_range[-1] + 1)
        if self.lowercase and pc.any(is_special := pc.match_substring_regex(texts, "[İΣ]")).as_py():
            texts, is_special = contiguous(texts), np.asarray(is_special.fill_null(False))
            lowered = [text.lower() for text in texts.filter(is_special).to_pylist()]  # as Python does, and Arrow not
            texts = pc.replace_with_mask(texts, is_special, pa.array(lowered, texts.type))
        analyzer = Analyzer(self.analyzer, [lengths], self.lowercase, min_rows)
        with on_threads() as each:
            gpu = use_gpu(self.backend, "ngrams", texts.nbytes)
            return analyzer.count(texts, np.arange(len(texts) + 1), gpu, each)[0]
