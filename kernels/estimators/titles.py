"""Grouping one list of titles."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval, StrOptions

from ..buffers import contiguous
from ..engines import Backend
from ..titles.grouping import Results
from ..titles.reduced import MAX_CLUSTERS
from .shared import BACKEND, as_seed, as_strings


class TitleClusterer(ClusterMixin, BaseEstimator):
    """`labels_` are from 0, the largest group first, or -1 for "other". `names_` has each group's phrase.

    >>> titles = ["Jaguar sports car", "Used Jaguar sports car", "The jaguar, a big cat", "Big cat facts", "Jaguar"]
    >>> model = TitleClusterer(query="jaguar", method="paper").fit(titles)
    >>> model.labels_.tolist(), model.names_
    ([0, 0, 1, 1, -1], ['Jaguar sports car', 'Big cat'])
    """

    _parameter_constraints: ClassVar = {
        "n_clusters": [Interval(Integral, 1, MAX_CLUSTERS, closed="both"), None],
        "query": [str],
        "method": [StrOptions({"default", "paper"})],
        "literal": ["boolean"],
        "random_state": ["random_state"],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        query: str = "",
        method: str = "default",
        literal: bool = False,
        random_state: Any = 0,
        backend: Backend = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.query = query
        self.method = method
        self.literal = literal
        self.random_state = random_state
        self.backend = backend

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, X: Any, y: Any = None, snippets: Any = None) -> Self:
        self._validate_params()
        titles = contiguous(as_strings(X))
        snippets = contiguous(pa.nulls(len(titles)) if snippets is None else as_strings(snippets))
        if not len(titles) or len(snippets) != len(titles):
            raise ValueError("There must be one title or more, and as many snippets if there are any.")
        if self.method == "paper" and self.n_clusters:
            raise ValueError("The paper's method sets its own number of groups, so n_clusters must be None.")
        results = Results.of(titles, snippets, self.query, self.literal)
        if self.method == "paper":
            self.labels_: np.ndarray = results.by_paper(self.backend).groups
        else:
            self.labels_ = results.by_default(self.n_clusters, as_seed(self.random_state), self.backend).groups
        self.names_, self.entries_ = results.names(self.labels_), results.entries
        return self
