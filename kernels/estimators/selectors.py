"""WEKA's feature selection, on sparse or dense input."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..cfs import cfs
from ..engines import Backend
from ..ranking import RANKERS, RELIEF_ROWS, Ranking
from .shared import AS_MATRIX, BACKEND, POSITIVE, as_rows, as_seed


class _Selector(SelectorMixin, BaseEstimator):
    selected_: np.ndarray

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _ranking(self, X: Any, y: Any, **settings: Any) -> Ranking:
        X, y = validate_data(self, X, y, **AS_MATRIX)
        check_classification_targets(y)
        # WEKA breaks OneR's ties towards the class that is declared first: here the first in sorted order.
        return Ranking(as_rows(X), X.shape[1], np.unique(y, return_inverse=True)[1], **settings)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


class RankerSelector(_Selector):
    """The `k` best columns by one of WEKA's seven rankers, or by their mean rank.

    `scores_` maps each ranker that was run to its scores, `ranks_` has the mean ranks, and `selected_` the best first.

    >>> X, y = [[n % 3, n % 2] for n in range(40)], [n % 2 for n in range(40)]
    >>> RankerSelector("info_gain", k=1).fit(X, y).scores_["info_gain"].round(9).tolist()
    [0.0, 1.0]
    """

    _parameter_constraints: ClassVar = {
        "ranker": [StrOptions({"combined", *RANKERS})],
        "k": [POSITIVE],
        "relief_rows": [POSITIVE, None],
        "random_state": ["random_state"],
        "backend": [BACKEND],
    }

    def __init__(
        self,
        ranker: str = "combined",
        *,
        k: int = 53,
        relief_rows: int | None = RELIEF_ROWS,
        random_state: Any = 0,
        backend: Backend = "auto",
    ) -> None:
        self.ranker = ranker
        self.k = k
        self.relief_rows = relief_rows
        self.random_state = random_state
        self.backend = backend

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        how = {"relief_rows": self.relief_rows, "seed": as_seed(self.random_state), "backend": self.backend}
        self.selected_, self.ranks_, self.scores_ = self._ranking(X, y, **how).select(self.ranker, self.k)
        return self


class CFSSelector(_Selector):
    """Columns that predict the class but not each other: WEKA's `CfsSubsetEval` with `BestFirst`.

    >>> CFSSelector().fit([[n % 3, n % 2] for n in range(40)], [n % 2 for n in range(40)]).selected_.tolist()
    [1]
    """

    def fit(self, X: Any, y: Any) -> Self:
        ranking = self._ranking(X, y)
        chosen, self.merit_ = cfs(ranking.levels, ranking.bins)
        self.selected_ = np.array(chosen)
        return self
