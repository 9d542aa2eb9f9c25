"""Support vector machines, fitted by scikit-learn or cuML and kept as plain arrays.

Each class is set against the rest.
"""

from dataclasses import dataclass

import numpy as np

from .dense import Arrays, Linear
from .engines import array_module, exclusive, to_host
from .standard import estimator_for

LINEAR_C, RBF_C = 0.003, 2.0
GRAM_ROWS = 8000  # up to which a CPU's kernel is one matrix product, of 512 MB
_BLOCK = 1 << 22  # kernel values at a time


def fit_linear(rows: np.ndarray, labels: np.ndarray, n_classes: int, gpu: bool = False, c: float = LINEAR_C) -> Linear:
    # scikit-learn always penalises the bias, which matters less the more it is scaled up.
    own = {"penalized_intercept": False} if gpu else {"dual": False, "intercept_scaling": 10, "tol": 1e-3}
    with exclusive(array_module(gpu)):
        model = estimator_for(gpu, "svm", "LinearSVC", C=c, **own).fit(rows, labels.astype(np.int32))
        return Linear.of(to_host(model.coef_).T, np.ravel(to_host(model.intercept_)), np.unique(labels), n_classes)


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
        given, kernel = rows, "rbf"
        if not gpu and len(rows) <= GRAM_ROWS:
            given, kernel, step = np.empty((len(rows), len(rows))), "precomputed", max(1, _BLOCK // len(rows))
            for first in range(0, len(rows), step):
                given[first : first + step] = _kernel(rows[first : first + step], rows, gamma)
        sides = present[1:] if len(present) == 2 else present
        duals, biases = np.zeros((len(rows), len(sides)), rows.dtype), np.zeros(len(sides))
        with exclusive(array_module(gpu)):
            for at, side in enumerate(sides):
                model = estimator_for(gpu, "svm", "SVC", C=c, kernel=kernel, gamma=gamma)
                model.fit(given, (labels == side).astype(np.int32))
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


def _kernel(rows: np.ndarray, others: np.ndarray, gamma: float) -> np.ndarray:
    """On whichever device holds them."""
    values = (2 * gamma * rows) @ others.T
    values -= gamma * (rows**2).sum(1)[:, None]
    values -= gamma * (others**2).sum(1)
    return np.exp(values, out=values)
