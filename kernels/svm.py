"""Support vector machines, kept as plain arrays.

Each class is set against the rest.
"""

from dataclasses import dataclass

import numpy as np

from . import smo
from .dense import Arrays, Linear
from .engines import array_module, exclusive, to_host
from .standard import estimator_for

LINEAR_C, RBF_C = 0.003, 2.0
GRAM_ROWS = 12_000  # up to which a CPU holds the whole kernel, in 576 MB; above, scikit-learn takes over
_GRAM_STEP, _LEAST_GAIN = 256, 1e-8
_BLOCK = 1 << 22  # kernel values at a time


def fit_linear(rows: np.ndarray, labels: np.ndarray, n_classes: int, gpu: bool = False, c: float = LINEAR_C) -> Linear:
    """With a squared hinge loss, and no penalty on the bias."""
    present = np.unique(labels)
    if not gpu:
        return Linear.of(*_by_lbfgs(rows, np.where(labels[:, None] == _sides(present), 1, -1), c), present, n_classes)
    with exclusive(array_module(gpu)):
        model = estimator_for(gpu, "svm", "LinearSVC", C=c, penalized_intercept=False).fit(
            rows, labels.astype(np.int32)
        )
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
    ) -> "KernelSVM":
        """Without `gamma`, it is scikit-learn's `scale`."""
        gamma, present = gamma or 1 / (rows.shape[1] * float(rows.var()) or 1), np.unique(labels)
        gram = None if gpu or len(rows) > GRAM_ROWS else _gram(rows, gamma)
        duals, biases = np.zeros((len(rows), len(sides := _sides(present))), rows.dtype), np.zeros(len(sides))
        for at, side in enumerate(sides):
            if gram is not None:
                duals[:, at], biases[at] = smo.solve(gram, labels == side, c)
                continue
            with exclusive(array_module(gpu)):
                model = estimator_for(gpu, "svm", "SVC", C=c, gamma=gamma).fit(rows, (labels == side).astype(np.int32))
                duals[to_host(model.support_), at] = to_host(model.dual_coef_).ravel()
                biases[at] = np.ravel(to_host(model.intercept_))[0]
        kept = duals.any(axis=1)
        output = Linear.of(duals[kept], biases, present, n_classes)
        return cls(rows[kept], np.array(gamma), output.weights, output.biases)

    def scores(self, rows: np.ndarray, gpu: bool = False) -> np.ndarray:
        xp, out = array_module(gpu), np.empty((len(rows), len(self.biases)))
        step = max(1, _BLOCK * (64 if gpu else 1) // max(1, len(self.support)))
        with exclusive(xp):
            support, weights = xp.asarray(self.support), xp.asarray(self.weights)
            for first in range(0, len(rows), step):
                some = xp.asarray(rows[first : first + step], self.support.dtype)
                out[first : first + step] = to_host(_kernel(some, support, float(self.gamma)) @ weights)
        return out + self.biases


def _gram(rows: np.ndarray, gamma: float) -> np.ndarray:
    """Of all pairs of rows, in single precision. Half is worked out, and mirrored."""
    gram, rows = np.empty((len(rows), len(rows)), np.float32), (rows - rows.mean(0)).astype(np.float32)
    for first in range(0, len(rows), _GRAM_STEP):
        some, so_far = slice(first, first + _GRAM_STEP), slice(first + _GRAM_STEP)
        gram[some, so_far] = block = _kernel(rows[some], rows[so_far], gamma)
        gram[:first, some] = block[:, :first].T
    np.fill_diagonal(gram, 1)
    return gram


def _kernel(rows: np.ndarray, others: np.ndarray, gamma: float) -> np.ndarray:
    """On whichever device holds them."""
    values = (2 * gamma * rows) @ others.T
    values -= gamma * (rows**2).sum(1)[:, None]
    values -= gamma * (others**2).sum(1)
    return np.exp(values, out=values)
