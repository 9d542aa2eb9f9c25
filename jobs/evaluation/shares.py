"""Each class's share of a corpus, from a classifier's answers and its known errors.

This holds if each class writes as it did where the errors were measured, however the classes' shares have changed.
"""

import numpy as np
from scipy.optimize import nnls

_DRAWS, _MANY_CLASSES = 2000, 20


def best_mixture(parts: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The shares in which the rows of `parts` come nearest to `whole`."""
    shares = nnls(np.vstack([parts.T, np.full(len(parts), 10.0)]), np.r_[whole, 10.0], maxiter=100 * len(parts))[0]
    return shares / shares.sum()


def corrected_shares(confusion: np.ndarray, called: np.ndarray) -> np.ndarray:
    """The shares, and both ends of their 95% intervals, as three rows. `called` counts the answers by class.

    The interval is for this corpus. It covers doubt about the error rates, and the luck of the errors here.
    """
    n, rng = called.sum(), np.random.default_rng(0)
    shares, drawn = best_mixture(confusion / confusion.sum(1, keepdims=True), called / n), []
    members = np.diff(np.r_[0, np.cumsum(shares * n)].round()).astype(int)
    for _ in range(_DRAWS if len(called) <= _MANY_CLASSES else _DRAWS // 10):
        rates = rng.gamma(confusion + 1 / len(called))
        rates /= rates.sum(1, keepdims=True)
        luck = rng.multinomial(members, rates).sum(0) - members @ rates
        drawn.append(best_mixture(rates, (called + luck) / n))
    low, high = np.quantile(drawn, [0.025, 0.975], axis=0)
    return np.stack([shares, np.minimum(low, shares), np.maximum(high, shares)])
