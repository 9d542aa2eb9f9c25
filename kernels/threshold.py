"""The plain rival to EM: a row belongs to a list's class when that list's lead passes a cut."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Threshold:
    """Each list's class and cut, and the class of a row that passes none."""

    owners: np.ndarray
    cuts: np.ndarray
    otherwise: int

    def predict(self, shares: np.ndarray) -> np.ndarray:
        predicted, widest = np.full(len(shares), self.otherwise), np.zeros(len(shares))
        for lead, owner, cut in zip(_leads(shares), self.owners, self.cuts, strict=True):
            predicted = np.where(lead - cut > widest, owner, predicted)
            widest = np.maximum(lead - cut, widest)
        return predicted


def fit_threshold(shares: np.ndarray, owners: np.ndarray, labels: np.ndarray) -> Threshold:
    """Put each cut where it best tells that list's class from the rest."""
    cuts = np.array([_best_cut(lead, labels == owner) for lead, owner in zip(_leads(shares), owners, strict=True)])
    unclaimed = labels[Threshold(owners, cuts, -1).predict(shares) < 0]
    return Threshold(owners, cuts, int(np.bincount(unclaimed if len(unclaimed) else labels).argmax()))


def _leads(shares: np.ndarray) -> Iterator[np.ndarray]:
    """Each list's share less the mean share of the other lists."""
    total = sum(shares.T)
    return (own - (total - own) / max(shares.shape[1] - 1, 1) for own in shares.T)


def _best_cut(values: np.ndarray, wanted: np.ndarray) -> float:
    """The lowest midpoint for which `values > cut` agrees with `wanted` most often."""
    order = np.argsort(values)
    values = np.r_[values[order[0]] - 1, values[order], values[order[-1]] + 1]
    gains = np.r_[0, np.cumsum(1 - 2 * wanted[order])]
    gaps = np.flatnonzero(np.diff(values) > 0)
    best = gaps[gains[gaps].argmax()]
    return float(values[best] + values[best + 1]) / 2
