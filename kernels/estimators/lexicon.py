"""Word counts, word lists, EM and the threshold."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
from sklearn.utils import check_consistent_length
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import wordlists
from ..counting import WordCounts, count_words, counting_engine
from ..engines import Backend
from ..mixture import fit_mixture
from ..threshold import fit_threshold
from .shared import BACKEND, POSITIVE, TextTransformer, as_matrix, as_seed, as_strings


class _WordTransformer(TextTransformer):
    backend: Backend

    def _count(self, texts: Any) -> WordCounts:
        self._validate_params()
        strings = as_strings(texts)
        return count_words(strings, counting_engine(self.backend, strings.nbytes))


class WordVectorizer(_WordTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Texts to a sparse matrix of word counts, in place of `CountVectorizer`.

    Without a `vocabulary`, it keeps the words of at least `min_df` texts, then the `max_features` commonest.

    >>> WordVectorizer().fit(["I don’t know.", "Café, I said"]).get_feature_names_out().tolist()
    ['café', "don't", 'i', 'know', 'said']
    """

    _parameter_constraints: ClassVar = {
        "min_df": [POSITIVE],
        "max_features": [POSITIVE, None],
        "vocabulary": ["array-like", None],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        *,
        min_df: int = 1,
        max_features: int | None = None,
        vocabulary: Iterable[str] | None = None,
        backend: Backend = "auto",
    ) -> None:
        self.min_df = min_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_matrix:
        counts = self._count(X)
        self.words_ = self._prune(counts) if self.vocabulary is None else self._given_words()
        if not len(self.words_):
            raise ValueError("No word is left. The texts have none, or min_df is too high.")
        return self._matrix(counts)

    def transform(self, X: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self._matrix(self._count(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.words_.to_numpy(zero_copy_only=False)

    def _given_words(self) -> pa.Array:
        given = self.vocabulary  # a mapping gives each word's column, as for `CountVectorizer`
        words = as_strings(sorted(given, key=given.__getitem__) if isinstance(given, dict) else given)
        if len(pc.unique(words)) < len(words):
            raise ValueError("The vocabulary holds a word twice.")
        if strays := words.filter(pc.invert(pc.is_in(words, count_words(words).words))).to_pylist():
            raise ValueError(f"The vocabulary holds {strays[0]!r}, which is not one word in lower case and NFC.")
        return words

    def _prune(self, counts: WordCounts) -> pa.Array:
        kept = pc.sort_indices(counts.words).to_numpy().astype(np.int64)
        if self.min_df > 1 or self.max_features:
            rows = counts.rows.move(np.arange(len(kept)))
            kept = kept[np.bincount(rows.columns, minlength=len(kept))[kept] >= self.min_df]
            commonest = np.argsort(-np.bincount(rows.columns, rows.counts)[kept], kind="stable")
            kept = kept[np.sort(commonest[: self.max_features])]
        return counts.words.take(kept)

    def _matrix(self, counts: WordCounts) -> sparse.csr_matrix:
        return as_matrix(counts.select(self.words_), len(self.words_))


class WordListShares(_WordTransformer):
    """Texts to the share of their words on each class's list of distinguishing words.

    After `fit`, `words_` is the table that `sociolect lexicon` writes as `words.csv`.
    """

    _parameter_constraints: ClassVar = {
        "min_count": [POSITIVE],
        "ratio": [Interval(Real, 1, None, closed="left")],
        "raw_counts": ["boolean"],
        "min_authors": [POSITIVE],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        *,
        min_count: int = 100,
        ratio: float = 1.4,
        raw_counts: bool = False,
        min_authors: int = 5,
        backend: Backend = "auto",
    ) -> None:
        self.min_count = min_count
        self.ratio = ratio
        self.raw_counts = raw_counts
        self.min_authors = min_authors
        self.backend = backend

    def fit(self, X: Any, y: Any, authors: Any = None) -> Self:
        """Without `authors`, each text is its own author."""
        self._make_lists(self._count(X), y, authors)
        return self

    def fit_transform(self, X: Any, y: Any = None, authors: Any = None) -> np.ndarray:
        self._make_lists(counts := self._count(X), y, authors)
        return self._shares(counts)

    def _make_lists(self, counts: WordCounts, y: Any, authors: Any) -> None:
        if y is None:
            raise ValueError("WordListShares needs y, each text's class.")
        for name, values in (("label", y), ("author", [] if authors is None else authors)):
            if pa.array(np.asarray(values, dtype=object), from_pandas=True).null_count:
                raise ValueError(f"Some texts have no {name}. Leave them out.")
        writers = np.arange(len(counts.rows)) if authors is None else np.unique(authors, return_inverse=True)[1]
        check_consistent_length(counts.rows.indptr[1:], y, writers)
        self.classes_, labels = np.unique(y, return_inverse=True)
        classes = labels[np.unique(writers, return_index=True)[1]]
        if len(self.classes_) < 2 or (classes[writers] != labels).any():
            raise ValueError("Two or more classes are needed, and each author must keep to one.")

        rule = wordlists.ListRule(self.min_count, self.ratio, self.raw_counts, self.min_authors)
        by_class = counts.by_group(labels, len(self.classes_))
        candidates = rule.candidates(by_class, by_class.rows.totals())
        by_author = counts.select(candidates).by_group(writers, len(classes))
        sizes = np.bincount(writers, counts.rows.totals())
        sums = wordlists.author_sums(by_author, classes, sizes, (len(self.classes_), len(candidates)))
        words = wordlists.word_table(rule, candidates, sums, classes, sizes)
        if not len(words):
            raise ValueError("No word qualifies for a list. Lower min_count, min_authors or ratio.")
        owners = words["class"].to_numpy()
        self.lists_ = [words["word"].filter(owners == owner).combine_chunks() for owner in range(len(self.classes_))]
        self.words_ = words.set_column(1, "class", pa.array(self.classes_[owners]))

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._shares(self._count(X))

    def _shares(self, counts: WordCounts) -> np.ndarray:
        hits = counts.rows.times(wordlists.membership(counts.words, self.lists_))
        return wordlists.shares(hits, counts.rows.totals())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"share_{name}" for name in self.classes_], dtype=object)


class EMClusterer(ClusterMixin, BaseEstimator):
    """WEKA's EM: diagonal Gaussians, started by k-means. Without `n_clusters`, cross-validation sets their number.

    >>> rows = np.r_[np.random.default_rng(0).normal(0, 1, (200, 2)), np.random.default_rng(1).normal(9, 1, (200, 2))]
    >>> EMClusterer().fit(rows).means_.round().astype(int).tolist()
    [[0, 0], [9, 9]]
    """

    _parameter_constraints: ClassVar = {
        "n_clusters": [POSITIVE, None],
        "max_clusters": [POSITIVE],
        "cv_sample": [Interval(Integral, 0, None, closed="left")],
        "random_state": ["random_state"],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int = 8,
        cv_sample: int = 2000,
        random_state: Any = 0,
        backend: Backend = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.cv_sample = cv_sample
        self.random_state = random_state
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        points, seed = validate_data(self, X, dtype=np.float64), as_seed(self.random_state)
        fit = fit_mixture(points, self.n_clusters, self.max_clusters, self.cv_sample, seed, self.backend)
        self.mixture_, self.cv_log_likelihoods_ = fit.mixture, fit.curve
        self.weights_, self.means_, self.deviations_ = (
            fit.mixture.weights,
            fit.mixture.means,
            fit.mixture.deviations,
        )
        self.n_clusters_, self.labels_ = len(self.weights_), fit.mixture.assign(points)[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        points = _checked(self, X)
        return self.mixture_.assign(points)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        points = _checked(self, X)
        return self.mixture_.posteriors(points)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of a row."""
        points = _checked(self, X)
        return float(self.mixture_.assign(points)[2].mean())


class ThresholdClassifier(ClassifierMixin, BaseEstimator):
    """One cut for each column of list shares. A column speaks for the class whose mean is highest in it."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on features that are not list shares
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        shares, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        owners = np.argmax([shares[labels == label].mean(0) for label in range(len(self.classes_))], axis=0)
        self.threshold_ = fit_threshold(shares, owners, labels)
        return self

    def predict(self, X: Any) -> np.ndarray:
        shares = _checked(self, X)
        return self.classes_[self.threshold_.predict(shares)]


def _checked(estimator: BaseEstimator, X: Any) -> np.ndarray:
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=np.float64, reset=False)
