"""Support vector machines, kept as plain arrays.

Each class is set against the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import smo
from .dense import Arrays, Linear
from .engines import array_module, exclusive, from_cuml, to_host

LINEAR_C, RBF_C = 0.003, 2.0
GRAM_ROWS = 12_000  # up to which a CPU holds the whole kernel, in 576 MB
_WORKING_ROWS = 2048  # of more rows, those that are solved for at a time
_GRAM_STEP, _LEAST_GAIN = 256, 1e-8
_NEAR = 100.0  # the squared length up to which single precision has the kernel within about 1e-5
_LEAST_EXPONENT = -60.0  # CPUs are slow on numbers near underflow
_BLOCK = 1 << 22  # kernel values at a time
_Solver = Callable[[np.ndarray], tuple[np.ndarray, float]]  # from who is in the class, to weights and a bias


def fit_linear(rows: np.ndarray, labels: np.ndarray, n_classes: int, gpu: bool = False, c: float = LINEAR_C) -> Linear:
    """With a squared hinge loss, and no penalty on the bias."""
    present = np.unique(labels)
    if not gpu:
        return Linear.of(*_by_lbfgs(rows, np.where(labels[:, None] == _sides(present), 1, -1), c), present, n_classes)
    with exclusive(array_module(gpu)):
        model = from_cuml("svm", "LinearSVC", C=c, penalized_intercept=False).fit(rows, labels.astype(np.int32))
        return Linear.of(to_host(model.coef_).T, np.ravel(to_host(model.intercept_)), present, n_classes)


def _by_lbfgs(rows: np.ndarray, signs: np.ndarray, c: float) -> tuple[np.ndarray, np.ndarray]:
    """All classes share each matrix product. The columns are centred and scaled for the search, and back after it."""
    from scipy.optimize import minimize  # only fitting should wait for it

    centred = rows - (means := rows.mean(0, dtype=float).astype(np.result_type(rows, np.float32)))
    paces = 1 / np.sqrt(1 + 2 * c * np.r_[np.einsum("rc,rc->c", centred, centred, dtype=float), len(rows)])[:, None]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = np.split(point.reshape(len(paces), -1) * paces, [-1])
        misses = signs * np.maximum(1 - signs * (centred @ weights.astype(centred.dtype) + biases), 0)
        slopes = np.r_[
            weights - 2 * c * (misses.T.astype(centred.dtype) @ centred).T, -2 * c * misses.sum(0, keepdims=True)
        ]
        return np.square(weights).sum() / 2 + c * np.square(misses).sum(), (slopes * paces).ravel()

    start, limits = np.zeros(len(paces) * signs.shape[1]), {"ftol": _LEAST_GAIN, "gtol": 0, "maxiter": 1000}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options=limits).x.reshape(len(paces), -1) * paces
    return found[:-1], found[-1] - means @ found[:-1]


def _sides(present: np.ndarray) -> np.ndarray:
    """The classes that get a model."""
    return present[1:] if len(present) == 2 else present


@dataclass(frozen=True)
class KernelSVM(Arrays):
    support: np.ndarray
    gamma: np.ndarray
    weights: np.ndarray  # support vectors by classes
    biases: np.ndarray

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        gpu: bool = False,
        c: float = RBF_C,
        gamma: float | None = None,
    ) -> KernelSVM:
        """Without `gamma`, it is scikit-learn's `scale`."""
        gamma, present = gamma or 1 / (rows.shape[1] * float(rows.var(dtype=float)) or 1), np.unique(labels)
        solve = _solver_on_gpu if gpu else _solver
        duals, biases = map(np.array, zip(*map(solve(rows, gamma, c), labels == _sides(present)[:, None]), strict=True))
        duals = duals.T.astype(rows.dtype)
        kept = duals.any(axis=1)
        output = Linear.of(duals[kept], biases, present, n_classes)
        return cls(rows[kept], np.array(gamma), output.weights, output.biases)

    def scores(self, rows: np.ndarray, gpu: bool = False) -> np.ndarray:
        xp, out = array_module(gpu), np.empty((len(rows), len(self.biases)))
        step = max(1, _BLOCK * (64 if gpu else 1) // max(1, len(self.support)))
        centre = self.support.sum(0, dtype=float) / max(1, len(self.support))
        placed = _placed(self.support, centre, float(self.gamma), self.support.dtype)
        with exclusive(xp):
            support, weights = xp.asarray(placed), xp.asarray(self.weights)
            for first in range(0, len(rows), step):
                some = xp.asarray(_placed(rows[first : first + step], centre, float(self.gamma), placed.dtype))
                out[first : first + step] = to_host(_kernel(some, support) @ weights)
        return out + self.biases


def _solver(rows: np.ndarray, gamma: float, c: float) -> _Solver:
    """Few rows share one whole kernel between the classes."""
    rows = _placed(rows, rows.mean(0, dtype=float), gamma, np.dtype(np.float32))
    whole = _gram(rows) if len(rows) <= GRAM_ROWS else None

    def among(working: np.ndarray) -> np.ndarray:
        return _gram(rows[working]) if whole is None else whole

    def scores(moved: np.ndarray, weights: np.ndarray) -> np.ndarray:
        support, weights = rows[moved], weights.astype(rows.dtype)
        blocks = np.array_split(rows, 1 + len(rows) * len(moved) // _BLOCK)
        return np.concatenate([_kernel(block, support) @ weights for block in blocks])

    return lambda is_positive: smo.solve(among, scores, is_positive, c, _WORKING_ROWS if whole is None else len(rows))


def _solver_on_gpu(rows: np.ndarray, gamma: float, c: float) -> _Solver:
    def solve(is_positive: np.ndarray) -> tuple[np.ndarray, float]:
        duals = np.zeros(len(rows))
        with exclusive(array_module(True)):
            model = from_cuml("svm", "SVC", C=c, gamma=gamma).fit(rows, is_positive.astype(np.int32))
            duals[to_host(model.support_)] = to_host(model.dual_coef_).ravel()
            return duals, float(np.ravel(to_host(model.intercept_))[0])

    return solve


def _placed(rows: np.ndarray, centre: np.ndarray, gamma: float, precision: np.dtype) -> np.ndarray:
    """Moved so that gamma is 1. The kernel subtracts squared lengths, so long ones need double precision."""
    placed = (rows - centre) * np.sqrt(gamma)
    return placed.astype(precision) if np.einsum("rc,rc->r", placed, placed).max(initial=0) < _NEAR else placed


def _gram(rows: np.ndarray) -> np.ndarray:
    """Of all pairs of rows. Half is worked out, and mirrored."""
    gram = np.empty((len(rows), len(rows)), np.float32)
    for first in range(0, len(rows), _GRAM_STEP):
        some, so_far = slice(first, first + _GRAM_STEP), slice(first + _GRAM_STEP)
        gram[some, so_far] = block = _kernel(rows[some], rows[so_far])
        gram[:first, some] = block[:, :first].T
    np.fill_diagonal(gram, 1)
    return gram


def _kernel(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Of placed rows, on whichever device holds them."""
    values = (2 * rows) @ others.T
    values -= (rows**2).sum(1)[:, None]
    values -= (others**2).sum(1)
    return np.exp(values.clip(_LEAST_EXPONENT, 0, out=values), out=values)
