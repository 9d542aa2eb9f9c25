"""Between scikit-learn's conventions and the kernels' arrays."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any, Self

import numpy as np
import pyarrow as pa
from joblib import cpu_count
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from ..buffers import Strings
from ..sparse import Rows

POSITIVE = Interval(Integral, 1, None, closed="left")
BACKEND = StrOptions({"auto", "cpu", "gpu"})
AS_MATRIX: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32, np.int64, np.int32]}


class TextTransformer(TransformerMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class Classifier(ClassifierMixin, BaseEstimator):
    """Over a kernel's model. Subclasses check `_rows`, `_fit` numbered classes, and give `_scores` for each."""

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        y, rows = validate_data(self, y=column_or_1d(y, warn=True)), self._rows(X, reset=True)
        check_consistent_length(rows, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Two or more classes are needed, but y has one class.")
        self.model_ = self._fit(rows, labels, len(self.classes_))
        return self

    def predict(self, X: Any) -> np.ndarray:
        best = self._scores_of(X).argmax(1)
        return self.classes_[best]

    def _scores_of(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._scores(self._rows(X, reset=False))


def as_strings(texts: Any) -> Strings:
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1 or hasattr(texts, "columns"):
        raise ValueError("Expected one column of texts, such as a list of strings or frame['text'].")
    texts = texts.to_arrow() if hasattr(texts, "to_arrow") else texts
    if not isinstance(texts, pa.Array | pa.ChunkedArray):
        texts = pa.array(texts if hasattr(texts, "__len__") else list(texts), from_pandas=True)
    return texts.cast(pa.large_string())


def as_rows(matrix: Any) -> Rows:
    """SciPy would sort every row to find repeated columns, which takes longer than learning from them."""
    if not sparse.issparse(matrix):
        return Rows.of(matrix)
    matrix = sparse.csr_matrix(matrix)
    rows = Rows(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    if rows.is_tidy(matrix.shape[1]):
        return rows
    matrix = matrix.copy()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return Rows(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)


def as_matrix(rows: Rows, n_columns: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((rows.counts, rows.columns, rows.indptr), shape=(len(rows), n_columns))


@contextlib.contextmanager
def on_threads() -> Iterator[Callable[..., Iterable[Any]]]:
    """A `map` over all the cores."""
    with ThreadPoolExecutor(cpu_count()) as threads:
        yield threads.map


def as_seed(random_state: Any) -> int:
    return int(
        random_state if isinstance(random_state, Integral) else check_random_state(random_state).randint(1 << 30)
    )
