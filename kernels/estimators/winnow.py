"""Character n-grams and Winnow."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow.compute as pc
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import _check_partial_fit_first_call, check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ..alphabet import Alphabet, choose_ngrams, sample_size
from ..characters import ngram_engine
from ..engines import Backend
from ..sparse import Rows
from ..winnow import AVERAGED, PLAIN, UNTUNED, Learner, Setting, decide
from .shared import AS_MATRIX, BACKEND, TextTransformer, as_matrix, as_rows, as_seed, as_strings


class CharacterVectorizer(TextTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Texts to a sparse matrix of counts: 95 characters, their 9,025 pairs, and longer n-grams.

    Those are `ngrams`, or else the `n_long` with most information gain. Other scripts add an alphabet of their own.

    >>> vectorizer = CharacterVectorizer(ngrams=["love"]).fit(["I love you"])
    >>> vectorizer.get_feature_names_out()[vectorizer.transform(["love"]).indices].tolist()
    ['l', 'lo', 'love', 'o', 'ov', 'v', 've', 'e']
    """

    _parameter_constraints: ClassVar = {
        "ngrams": ["array-like", None],
        "n_long": [Interval(Integral, 0, None, closed="left")],
        "alphabet": [StrOptions({"auto", "ascii", "learned"})],
        "random_state": ["random_state"],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        *,
        ngrams: Iterable[str] | None = None,
        n_long: int = 50,
        alphabet: Alphabet = "auto",
        random_state: Any = 0,
        backend: Backend = "auto",
    ) -> None:
        self.ngrams = ngrams
        self.n_long = n_long
        self.alphabet = alphabet
        self.random_state = random_state
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        texts, labels = as_strings(X), None if y is None else np.unique(y, return_inverse=True)[1]
        order = np.random.default_rng(as_seed(self.random_state)).permutation(len(texts))
        check_consistent_length(order, labels)
        order = order[: sample_size(pc.binary_length(texts).fill_null(0).to_numpy()[order])]
        given = None if self.ngrams is None else list(self.ngrams)
        sampled = None if labels is None else labels[order]
        self.vocabulary_ = choose_ngrams(texts.take(order), sampled, self.alphabet, given, self.n_long)
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        texts = as_strings(X)
        rows = self.vocabulary_.count(texts, ngram_engine(self.backend, texts.nbytes))
        return as_matrix(Rows(rows.indptr, rows.columns, rows.counts.astype(np.int32)), len(self.vocabulary_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.vocabulary_.columns), dtype=object)


class WinnowClassifier(ClassifierMixin, BaseEstimator):
    """Modified Balanced Winnow, or Balanced Winnow, on counts. `fit` is one pass, and `partial_fit` keeps the order.

    The textbook's Balanced Winnow is `alpha=1.5, beta=0.5, margin=0, modified=False, averaged=False`.

    >>> WinnowClassifier().fit([[3, 0], [0, 3]] * 50, ["a", "b"] * 50).predict([[1, 4]]).tolist()
    ['b']
    """

    _parameter_constraints: ClassVar = {
        "alpha": [Interval(Real, 1, None, closed="neither")],
        "beta": [Interval(Real, 0, 1, closed="neither")],
        "margin": [Interval(Real, 0, None, closed="left")],
        "threshold": [Interval(Real, None, None, closed="neither")],
        "modified": ["boolean"],
        "averaged": ["boolean"],
        "shuffle": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        alpha: float = UNTUNED.alpha,
        beta: float = UNTUNED.beta,
        margin: float = UNTUNED.margin,
        threshold: float = 1.0,
        modified: bool = True,
        averaged: bool = True,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.margin = margin
        self.threshold = threshold
        self.modified = modified
        self.averaged = averaged
        self.shuffle = shuffle
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # one pass over a few rows, each scaled to sum to 1
        return tags

    @property
    def coef_(self) -> np.ndarray:
        """u - v, for the second class or for each of more than two."""
        return self.learner_.net(self.averaged)[:, 1:]

    def fit(self, X: Any, y: Any) -> Self:
        rows, y = self._labelled(X, y, is_first=True)
        self.classes_ = np.unique(y)
        order = np.random.default_rng(as_seed(self.random_state)).permutation(len(y)) if self.shuffle else None
        self._learn(rows, y, order, is_first=True)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        self.predict_then_fit(X, y, classes)
        return self

    def predict_then_fit(self, X: Any, y: Any, classes: Any = None) -> np.ndarray:
        """`partial_fit`, returning what was predicted for each row just before learning from it."""
        is_first = _check_partial_fit_first_call(self, classes) or not hasattr(self, "learner_")
        return self.classes_[decide(self._learn(*self._labelled(X, y, is_first), None, is_first))]

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        chosen = decide(self._scores(X))
        return self.classes_[chosen]

    def _labelled(self, X: Any, y: Any, is_first: bool) -> tuple[Rows, np.ndarray]:
        self._validate_params()
        X, y = validate_data(self, X, y, reset=is_first, **AS_MATRIX)
        check_non_negative(X, "WinnowClassifier")
        check_classification_targets(y)
        return as_rows(X), y

    def _learn(self, rows: Rows, y: np.ndarray, order: np.ndarray | None, is_first: bool) -> np.ndarray:
        labels = np.searchsorted(self.classes_, y).clip(max=len(self.classes_) - 1)
        if len(self.classes_) < 2:
            raise ValueError("The labels have only one class, and two or more are needed.")
        if (self.classes_[labels] != y).any():
            raise ValueError(f"After the first call, every label must be among {self.classes_.tolist()}.")
        setting = Setting(self.alpha, self.beta, self.margin, self.modified, self.threshold)
        if is_first:
            self.learner_ = Learner.untrained(setting, self.n_features_in_, len(self.classes_))
        self.learner_.setting = setting
        return self.learner_.read(rows, labels if order is None else labels[order], order)[self._kind]

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "learner_")
        X = validate_data(self, X, reset=False, **AS_MATRIX)
        check_non_negative(X, "WinnowClassifier")
        return self.learner_.score(as_rows(X))[self._kind]

    @property
    def _kind(self) -> int:
        return AVERAGED if self.averaged else PLAIN
