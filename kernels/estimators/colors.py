"""Colour quantisation, and the classifiers of the colour study that scikit-learn lacks."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import boosting, color, decay, nbtree
from ..engines import Backend, array_module, use_gpu
from ..points import Lookup
from ..specht import SpechtPNN
from .shared import BACKEND, POSITIVE, Classifier, as_seed

_AS_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
_SHARE = Interval(Real, 0, 1, closed="neither")


def _as_colors(estimator: Any, X: Any, reset: bool) -> np.ndarray:
    """Cells are read as the command reads them. Numbers are 0xRRGGBB instead if `fit` was given nothing else."""
    if isinstance(X, list | tuple) and not (X := np.array(X, object)).size:
        X = X.astype(float)
    if isinstance(X, pa.Table) or hasattr(X, "to_arrow"):
        columns = (X.to_arrow() if hasattr(X, "to_arrow") else X).columns
    elif hasattr(X, "iloc") and X.ndim == 2:
        columns = [column for _, column in X.items()]
    else:
        is_cells = (
            isinstance(X, np.ndarray) and X.ndim == 2 and (X.dtype.kind in "OUS" or not (reset or estimator.packed_))
        )
        columns = list(X.T) if is_cells else []
    columns = list(map(_as_arrow, columns))
    are_numbers = all(pa.types.is_primitive(column.type) for column in columns)
    if reset:
        estimator.packed_ = are_numbers and not (hasattr(X, "iloc") and np.any(X.dtypes == np.dtype(object)))
    if (estimator.packed_ and are_numbers) or not columns or not len(columns[0]):
        numbers = validate_data(estimator, X, reset=reset, **_AS_NUMBERS)
        if (numbers > 0xFFFFFF).any():
            raise ValueError("A colour that is a number is 0xRRGGBB, and so at most 16,777,215.")
        return np.where(numbers >= 0, numbers, color.EMPTY).astype(np.int32)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    colors = np.empty((len(columns), len(columns[0])), np.int32)
    for out, column in zip(colors, columns, strict=True):
        out[:] = color.settled(color.parse(column))
    return colors.T


def _as_arrow(column: Any) -> pa.Array | pa.ChunkedArray:
    try:
        return column if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
    except pa.ArrowInvalid, pa.ArrowTypeError:  # read_excel leaves numbers and dates among the strings
        return pa.array(map(str, column), pa.large_string())


class ColorQuantizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Each colour's rank by hue, value and saturation, in a palette of `bits` bits a channel. NaN is missing.

    With `bits=None` a colour stays the number 0xRRGGBB. `spectrum_` has the colour of each rank.

    >>> ColorQuantizer().fit_transform([["C0DEED", "#fff"], ["0", "1.10E+17"]]).tolist()
    [[319.0, 28.0], [0.0, nan]]
    """

    _parameter_constraints: ClassVar = {
        "bits": [Interval(Integral, 1, 8, closed="both"), None],
        "rounding": [StrOptions({"nearest", "truncate"})],
        "backend": [BACKEND],
    }

    def __init__(
        self, bits: int | None = 3, *, rounding: color.Rounding = "nearest", backend: Backend = "auto"
    ) -> None:
        self.bits = bits
        self.rounding = rounding
        self.backend = backend

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        self._validate_params()
        self.spectrum_ = None if self.bits is None else color.spectrum(int(self.bits))
        return self._ranked(_as_colors(self, X, reset=True))

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._ranked(_as_colors(self, X, reset=False))

    def _ranked(self, colors: np.ndarray) -> np.ndarray:
        if self.bits is not None:
            xp = array_module(use_gpu(self.backend, "quantise", colors.size))
            colors = color.rank(colors.T, int(self.bits), self.rounding, xp).T
        return color.as_numbers(colors)


class _Classifier(Classifier):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._scores_of(X)

    def _shuffled(self, rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        order = np.random.default_rng(as_seed(self.random_state)).permutation(len(rows))
        return rows[order], labels[order]

    def _rows(self, X: Any, reset: bool) -> np.ndarray:
        return validate_data(self, X, reset=reset, **_AS_NUMBERS)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return self.model_.probabilities(rows)


class NBTreeClassifier(_Classifier):
    """Kohavi's NBTree as WEKA builds it, on numeric columns. `model_.nodes` has its splits and leaves.

    A node of `min_rows` or more is split if that saves the share `min_gain` of its cross-validated errors.

    >>> X = [[a, b] for a in range(10) for b in range(20)]
    >>> y = [(a < 3) != (b < 5) for a, b in X]
    >>> NBTreeClassifier().fit(X, y).score(X, y)
    1.0
    """

    _parameter_constraints: ClassVar = {"min_rows": [POSITIVE], "min_gain": [_SHARE], "random_state": ["random_state"]}

    def __init__(
        self, *, min_rows: int = nbtree.MIN_ROWS, min_gain: float = nbtree.MIN_GAIN, random_state: Any = 0
    ) -> None:
        self.min_rows = min_rows
        self.min_gain = min_gain
        self.random_state = random_state

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> nbtree.NBTree:
        return nbtree.NBTree.fit(*self._shuffled(rows, labels), n_classes, self.min_rows, self.min_gain)


class PNNClassifier(_Classifier):
    """KNIME's probabilistic neural network, by Dynamic Decay Adjustment. Columns are not scaled.

    >>> PNNClassifier().fit([[0], [1], [9], [10]], list("aabb")).predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    _parameter_constraints: ClassVar = {
        "theta_minus": [_SHARE],
        "theta_plus": [_SHARE],
        "random_state": ["random_state"],
    }

    def __init__(
        self, *, theta_minus: float = decay.THETA_MINUS, theta_plus: float = decay.THETA_PLUS, random_state: Any = 0
    ) -> None:
        self.theta_minus = theta_minus
        self.theta_plus = theta_plus
        self.random_state = random_state

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> decay.DecayPNN:
        if self.theta_minus > self.theta_plus:
            raise ValueError("theta_minus must not exceed theta_plus.")
        return decay.DecayPNN.fit(*self._shuffled(rows, labels), n_classes, self.theta_minus, self.theta_plus)


class SpechtClassifier(_Classifier):
    """Specht's probabilistic neural network. `sigma` is in each column's standard deviations, or by Scott's rule."""

    _parameter_constraints: ClassVar = {
        "sigma": [Interval(Real, 0, None, closed="neither"), None],
        "backend": [BACKEND],
    }

    def __init__(self, sigma: float | None = None, *, backend: Backend = "auto") -> None:
        self.sigma = sigma
        self.backend = backend

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> SpechtPNN:
        return SpechtPNN.fit(rows, labels, n_classes, self.sigma)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return self.model_.probabilities(rows, self.model_.engine(len(rows), self.backend))


class LookupClassifier(_Classifier):
    """A baseline: the classes that the same row had in training, or else the commonest class."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def _rows(self, X: Any, reset: bool) -> np.ndarray:
        rows = super()._rows(X, reset)
        return np.where(np.isnan(rows), np.inf, rows + 0.0)  # equal values must have equal bytes

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> Lookup:
        return Lookup.fit(rows, labels, n_classes)


class BoostedColorClassifier(_Classifier):
    """Boosted trees on OKLab, with an effect for each exact colour and palette. It takes colours, not their ranks."""

    _parameter_constraints: ClassVar = {
        "n_rounds": [POSITIVE],
        "depth": [Interval(Integral, 1, boosting.MAX_DEPTH, closed="both")],
        "learning_rate": [Interval(Real, 0, 1, closed="right")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_rounds: int = boosting.ROUNDS,
        *,
        depth: int = boosting.DEPTH,
        learning_rate: float = boosting.RATE,
        random_state: Any = 0,
    ) -> None:
        self.n_rounds = n_rounds
        self.depth = depth
        self.learning_rate = learning_rate
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.classifier_tags.poor_score = True  # on the checks' small numbers, which are all black
        return tags

    def _rows(self, X: Any, reset: bool) -> np.ndarray:
        return _as_colors(self, X, reset)

    def _fit(self, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> boosting.Boosted:
        seed = as_seed(self.random_state)
        return boosting.Boosted.fit(rows, labels, n_classes, seed, self.n_rounds, self.depth, float(self.learning_rate))
