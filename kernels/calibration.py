"""From a classifier's margins to probabilities: one slope, and an offset for each class."""

from dataclasses import dataclass

import numpy as np

from .dense import Arrays
from .points import softmax

_STEPS, _SETTLED = 25, 1e-6


@dataclass(frozen=True)
class Calibration(Arrays):
    slope: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(cls, margins: np.ndarray, labels: np.ndarray) -> Calibration:
        """On held-out margins, by Newton's method. Platt's softened targets keep clean margins from being certain."""
        n_classes = margins.shape[1]
        doubt = (1 / (np.bincount(labels, minlength=n_classes) + 2))[labels, None]
        targets = np.where(np.arange(n_classes) == labels[:, None], 1 - doubt, doubt / (n_classes - 1))
        values = np.zeros(1 + n_classes)
        for _ in range(_STEPS):
            shares = softmax(values[0] * margins + values[1:])
            spread, errors = margins - (shares * margins).sum(1, keepdims=True), shares - targets
            curve = np.zeros((len(values), len(values)))
            curve[0, 0], curve[1:, 1:] = (shares * spread**2).sum(), np.diag(shares.sum(0)) - shares.T @ shares
            curve[0, 1:] = curve[1:, 0] = (shares * spread).sum(0)
            step = np.linalg.solve(curve + 1e-6 * np.eye(len(values)), np.r_[(errors * margins).sum(), errors.sum(0)])
            values -= step / max(1, np.abs(step).max() / 2)
            if np.abs(step).max() < _SETTLED:
                break
        return cls(np.array(max(values[0], 0.0)), values[1:])

    def probabilities(self, margins: np.ndarray) -> np.ndarray:
        return softmax(self.slope * margins + self.offsets)
