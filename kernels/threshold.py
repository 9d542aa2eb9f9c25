"""The plain rival to EM: a row belongs to a list's class when that list's lead passes a cut."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Threshold:
    """Each list's class and cut, and the class of a row that passes none."""

    owners: np.ndarray
    cuts: np.ndarray
    otherwise: int

    def predict(self, shares: np.ndarray) -> np.ndarray:
        excess = _leads(shares) - self.cuts[:, None]
        return np.where(excess.max(0) > 0, self.owners[excess.argmax(0)], self.otherwise)


def fit_threshold(shares: np.ndarray, owners: np.ndarray, labels: np.ndarray) -> Threshold:
    """Put each cut where it best tells that list's class from the rest."""
    leads = _leads(shares)
    cuts = np.array([_best_cut(lead, labels == owner) for lead, owner in zip(leads, owners, strict=True)])
    unclaimed = labels[(leads <= cuts[:, None]).all(0)]
    return Threshold(owners, cuts, int(np.bincount(unclaimed if len(unclaimed) else labels).argmax()))


def _leads(shares: np.ndarray) -> np.ndarray:
    """Each list's share less the mean share of the other lists, as lists by rows."""
    own = np.ascontiguousarray(shares.T)
    return own - (own.sum(0) - own) / max(len(own) - 1, 1)


def _best_cut(values: np.ndarray, wanted: np.ndarray) -> float:
    """The lowest midpoint for which `values > cut` agrees with `wanted` most often."""
    order = np.argsort(values)
    values = np.r_[values[order[0]] - 1, values[order], values[order[-1]] + 1]
    gains = np.r_[0, np.cumsum(1 - 2 * wanted[order])]
    gaps = np.flatnonzero(np.diff(values) > 0)
    best = gaps[gains[gaps].argmax()]
    return float(values[best] + values[best + 1]) / 2
