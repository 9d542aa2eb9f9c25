"""Stylometric features, parts of speech, and the classifiers that `stylometry` puts on them."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import dense, forest, mlp, svm
from ..buffers import Strings, contiguous, first_within
from ..engines import Backend, use_gpu
from ..style.features import Style
from ..style.languages import SAMPLE, detect_languages
from ..style.spelling import plain
from ..style.tagging import Tagger
from .shared import BACKEND, POSITIVE, Classifier, TextTransformer, as_seed, as_strings, on_threads

_ABOVE_ZERO = Interval(Real, 0, None, closed="neither")


def _by_author(authors: Any) -> tuple[Strings, np.ndarray]:
    """All the texts, and where each author's start."""
    is_column = (
        not isinstance(authors, str | bytes) and getattr(authors, "ndim", 1) == 1 and not hasattr(authors, "columns")
    )
    if is_column and not isinstance(authors, pa.Array | pa.ChunkedArray):
        authors = (
            authors.to_arrow()
            if hasattr(authors, "to_arrow")
            else pa.array([[own] if isinstance(own, str) else own for own in authors], from_pandas=True)
        )
    if is_column and pa.types.is_nested(authors.type):
        return as_strings(pc.list_flatten(authors)), np.r_[0, np.cumsum(pc.list_value_length(authors).fill_null(0))]
    texts = as_strings(authors)
    return texts, np.arange(len(texts) + 1)


class StyleVectorizer(TextTransformer):
    """A row of stylometric features for each author, who is one text or a list of texts.

    `fit` only settles the languages. `dictionary` maps categories to words, which may end in `*`, and `treebank` is a
    list of words and their universal tags.

    >>> vectorizer = StyleVectorizer("en").fit(["a a a b b c"])
    >>> row = dict(zip(vectorizer.get_feature_names_out(), vectorizer.transform(["a a a b b c"])[0].tolist()))
    >>> round(row["yule_k"], 2), round(row["honore_r"], 3)
    (2222.22, 268.764)
    """

    _parameter_constraints: ClassVar = {
        "language": [StrOptions({"auto", "en", "ar", "en,ar", "ar,en", "other"})],
        "dictionary": [Mapping, None],
        "treebank": [Sequence, None],
    }

    def __init__(
        self,
        language: str = "auto",
        *,
        dictionary: Mapping[str, Sequence[str]] | None = None,
        treebank: Sequence[tuple[str, str]] | None = None,
    ) -> None:
        self.language = language
        self.dictionary = dictionary
        self.treebank = treebank

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        languages = [name for name in self.language.split(",") if name != "other"]
        if self.language == "auto":
            texts = _by_author(X)[0]
            drawn = np.random.default_rng(0).permutation(len(texts))
            lengths = pc.binary_length(texts).fill_null(0).to_numpy()
            languages = detect_languages(texts.take(drawn[: first_within(lengths[drawn], *SAMPLE)]))
        if any(isinstance(words, str) for words in (self.dictionary or {}).values()):
            raise ValueError("dictionary maps each category to a list of words, not to one string.")
        tags = Tagger.learned(self.treebank).table() if self.treebank else {}
        self.style_ = Style.of(languages, self.dictionary or {}, tags)
        self.languages_ = self.style_.languages
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.style_.measure(*_by_author(X))

    def tag(self, words: Any) -> list[str | None]:
        """Each word's part of speech, as the features count it. See the manual for words that have several."""
        check_is_fitted(self)
        return self.style_.tag(plain(contiguous(as_strings(words)))).to_pylist()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([feature.name for feature in self.style_.features], object)


class StyleScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """For rates and counts: log(1 + x / the column's mean), standardised, cut at five deviations. NaN is the mean."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        self.scaler_ = dense.Scaler.fit(self._rows(X, reset=True))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.scaler_.scaled(self._rows(X, reset=False))

    def _rows(self, X: Any, reset: bool) -> np.ndarray:
        rows = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        if (rows < 0).any():
            raise ValueError("Negative values in data passed to StyleScaler, which is for rates and counts.")
        return rows


class _DenseClassifier(Classifier):
    backend: Backend
    _precisions: ClassVar = [np.float64, np.float32]

    def _rows(self, X: Any, reset: bool) -> np.ndarray:
        return validate_data(self, X, reset=reset, dtype=self._precisions)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return self.model_.scores(rows)


class SVMClassifier(_DenseClassifier):
    """An SVM for scaled columns. Each class is set against the rest.

    >>> SVMClassifier().fit([[0], [1], [2], [3]], list("aabb")).predict([[0.5], [2.5]]).tolist()
    ['a', 'b']
    """

    _parameter_constraints: ClassVar = {
        "kernel": [StrOptions({"rbf", "linear"})],
        "C": [_ABOVE_ZERO, None],
        "gamma": [_ABOVE_ZERO, StrOptions({"scale"})],
        "backend": [BACKEND],
    }

    def __init__(
        self, kernel: str = "rbf", *, C: float | None = None, gamma: float | str = "scale", backend: Backend = "auto"
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.backend = backend

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores_of(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> svm.KernelSVM | dense.Linear:
        gpu = use_gpu(self.backend, f"{self.kernel}_svm", len(rows))
        if self.kernel == "linear":
            return svm.fit_linear(rows, labels, n_classes, gpu, self.C or svm.LINEAR_C)
        gamma = None if self.gamma == "scale" else float(self.gamma)
        return svm.KernelSVM.fit(rows, labels, n_classes, gpu, self.C or svm.RBF_C, gamma)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        if self.kernel == "linear":
            return self.model_.scores(rows)
        return self.model_.scores(rows, use_gpu(self.backend, "rbf_scores", len(rows) * len(self.model_.support)))


class MLPClassifier(_DenseClassifier):
    """One hidden layer of rectifiers for scaled columns, trained by Adam with dropout on NumPy or CuPy."""

    _parameter_constraints: ClassVar = {
        "hidden": [POSITIVE],
        "epochs": [POSITIVE],
        "learning_rate": [_ABOVE_ZERO],
        "dropout": [Interval(Real, 0, 1, closed="left")],
        "random_state": ["random_state"],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        hidden: int = mlp.HIDDEN,
        *,
        epochs: int = mlp.EPOCHS,
        learning_rate: float = mlp.RATE,
        dropout: float = mlp.DROPOUT,
        random_state: Any = 0,
        backend: Backend = "auto",
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.random_state = random_state
        self.backend = backend

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._scores_of(X)

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> mlp.MLP:
        settings = self.hidden, self.epochs, self.learning_rate, self.dropout
        gpu = use_gpu(self.backend, "mlp", len(rows))
        return mlp.MLP.fit(rows, labels, n_classes, gpu, as_seed(self.random_state), *settings)


class ForestClassifier(_DenseClassifier):
    """A random forest with WEKA's settings, grown on all cores or by cuML."""

    _parameter_constraints: ClassVar = {"n_trees": [POSITIVE], "random_state": ["random_state"], "backend": [BACKEND]}
    _precisions: ClassVar = [np.float32]

    def __init__(self, n_trees: int = forest.TREES, *, random_state: Any = 0, backend: Backend = "auto") -> None:
        self.n_trees = n_trees
        self.random_state = random_state
        self.backend = backend

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._scores_of(X)

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> forest.Forest:
        with on_threads() as each:
            settings = as_seed(self.random_state), self.n_trees, each
            return forest.Forest.fit(rows, labels, n_classes, use_gpu(self.backend, "forest", len(rows)), *settings)
