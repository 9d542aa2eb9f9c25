"""Mixtures of diagonal Gaussians fitted as WEKA's EM fits them, on NumPy or CuPy.

A Gaussian's log density is linear in (1, x, x²), and the same terms are its sufficient statistics. So each
step of EM is one matrix product, and the ten folds of a cross-validation advance together as one batch.
Only the E step runs on a GPU. The rest is on small arrays, where a launch costs more than the work.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from . import kmeans
from .engines import Backend, array_module, exclusive, to_host, use_gpu

_FOLDS = 10
_MAX_ITERATIONS = 100
_MIN_GAIN = 1e-6  # in mean log-likelihood
_MIN_DEVIATION = 1e-6
_START_ROWS = 1000  # k-means restarts see this many rows; the best one then meets all of them


@dataclass(frozen=True)
class Mixture:
    """A weight, and a mean and standard deviation for each feature, for each cluster."""

    weights: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    def assign(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's likeliest cluster, that cluster's posterior, and the row's log-likelihood."""
        parts = [(odds.argmax(0), 1 / total, likelihood) for odds, total, likelihood in self._weigh(points)]
        clusters, probabilities, likelihoods = (np.concatenate(column) for column in zip(*parts, strict=True))
        return clusters, probabilities, likelihoods

    def posteriors(self, points: np.ndarray) -> np.ndarray:
        """Rows by clusters."""
        return np.concatenate([(odds / total).T for odds, total, _ in self._weigh(points)])

    def _weigh(self, points: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        centre = self.weights @ self.means
        lines = _log_density(self.weights[None], (self.means - centre)[None], self.deviations[None] ** 2)
        for block in _blocks(np, max(len(points), 1), len(self.weights)):
            yield tuple(batch[0] for batch in _weigh(np, lines, _terms((points[block] - centre).T)))


@dataclass(frozen=True)
class Fit:
    """A mixture, with the held-out log-likelihood of each number of clusters that was tried, from one up."""

    mixture: Mixture
    curve: list[float]
    engine: str


def fit_mixture(
    points: np.ndarray,
    clusters: int | None,
    max_clusters: int,
    cv_sample: int,
    seed: int,
    backend: Backend,
    fewest: int = 1,
) -> Fit:
    """Fit rows of features. Without `clusters`, add clusters while the ten-fold likelihood improves.

    At least `fewest` are then fitted, whatever the likelihood says.
    """
    shuffled = points[np.random.default_rng(seed).permutation(len(points))]
    sample = shuffled[: cv_sample or None]
    gpu = use_gpu(backend, "em", len(sample) if clusters is None else 0)
    curve: list[float] = []
    xp = array_module(gpu)
    if clusters is None:
        clusters, curve = _choose_clusters(_Problem(xp, sample), max_clusters, seed)
        clusters = max(clusters, min(fewest, max_clusters))
    mixture = _Problem(xp, shuffled).fit(clusters, np.random.default_rng([seed, clusters]))
    return Fit(mixture, curve, "cuml+cupy" if gpu else "numba+numpy")


def _choose_clusters(problem: _Problem, most: int, seed: int) -> tuple[int, list[float]]:
    n_rows, curve = problem.terms.shape[1], list[float]()
    if n_rows < _FOLDS:
        return 1, curve
    for k in range(1, min(most, n_rows * (_FOLDS - 1) // _FOLDS) + 1):
        curve.append(problem.cross_validate(k, np.random.default_rng([seed, k])))
        if k > 1 and curve[-1] - curve[-2] <= _MIN_GAIN:
            return k - 1, curve
    return len(curve), curve


def _terms(features: np.ndarray) -> np.ndarray:
    return np.concatenate([np.ones((1, features.shape[1])), features, features**2])


def _blocks(xp: ModuleType, n_rows: int, height: int) -> Iterator[slice]:
    """Row ranges whose table of clusters by rows fits a CPU's cache, or fills a GPU."""
    width = max(256, (1 << 17 if xp is np else 1 << 26) // height)
    return (slice(first, first + width) for first in range(0, n_rows, width))


def _log_density(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The coefficients of the terms, as models by clusters by terms. A weight of zero never wins a row."""
    log_weights = np.where(weights > 0, np.log(np.maximum(weights, 1e-300)), -1e300)
    constant = log_weights - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(2)
    return np.concatenate([constant[..., None], means / variances, -0.5 / variances], axis=2)


def _weigh(xp: ModuleType, lines: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The E step: each cluster's odds against a row's likeliest, their total, and the log-likelihood."""
    odds = (lines.reshape(-1, len(terms)) @ terms).reshape(*lines.shape[:2], -1)
    peak = odds.max(1)
    odds -= peak[:, None]
    xp.exp(odds.clip(-200.0, 0.0, out=odds), out=odds)  # CPUs are slow on numbers near underflow
    total = odds.sum(1)
    return odds, total, peak + xp.log(total)


class _Problem:
    """Shuffled rows, standardised so that differences of squares keep their precision."""

    def __init__(self, xp: ModuleType, points: np.ndarray) -> None:
        features = np.ascontiguousarray(points.T, dtype=np.float64)
        self.xp, self.centre = xp, features.mean(1)
        spans = np.ptp(features, axis=1)
        self.scale = np.where(spans > 0, features.std(1), 1.0)
        features = features - self.centre[:, None]
        self.host_terms = _terms(features / self.scale[:, None])
        self.terms = xp.asarray(self.host_terms)
        self.ranged = features / np.where(spans > 0, spans, 1.0)[:, None]  # WEKA's k-means distance
        self.identities = np.unique(points[: 2 * _START_ROWS], axis=0, return_inverse=True)[1]
        self.least = (_MIN_DEVIATION / self.scale) ** 2

    def fit(self, k: int, rng: np.random.Generator) -> Mixture:
        rows = np.arange(self.terms.shape[1])
        centres, _ = self._restarts(rows, k, rng)
        with exclusive(self.xp):
            labels = kmeans.refine(self.ranged, centres, gpu=self.xp is not np)
        model = self._iterate(self._hard_sums(rows, labels, len(centres))[None], np.ones((1, len(rows))))
        weights, means, variances = (batch[0] for batch in model)
        order = [cluster for cluster in np.lexsort(means.T[::-1]) if weights[cluster] > 0]
        return Mixture(weights[order], means[order] * self.scale + self.centre, variances[order] ** 0.5 * self.scale)

    def cross_validate(self, k: int, rng: np.random.Generator) -> float:
        """The mean over folds of the held-out rows' mean log-likelihood."""
        training = np.arange(self.terms.shape[1]) % _FOLDS != np.arange(_FOLDS)[:, None]
        starts = []
        for fold in training:
            rows = np.flatnonzero(fold)[:_START_ROWS]
            starts.append(self._hard_sums(rows, self._restarts(rows, k, rng)[1], k))
        model = self._iterate(np.stack(starts), training.astype(float))
        _, likelihoods = self._expect(model, self.xp.asarray(1.0 - training))
        likelihoods /= np.count_nonzero(~training, axis=1)
        return float(likelihoods.mean() - np.log(self.scale).sum())

    def _restarts(self, rows: np.ndarray, k: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = rows[:_START_ROWS]
        return kmeans.best_of_restarts(self.ranged[:, rows], self.identities[rows], k, rng)

    def _hard_sums(self, rows: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
        return np.stack([np.bincount(labels, term[rows], k) for term in self.host_terms], axis=1)

    def _iterate(self, starts: np.ndarray, included: np.ndarray) -> tuple[np.ndarray, ...]:
        """Run EM for each model of a batch, on the rows it includes, until its likelihood stops rising."""
        totals = included @ self.host_terms.T
        overall = np.maximum(self._moments(totals[:, None], unbiased=True)[2], self.least)
        model, included = self._maximise(starts, overall, unbiased=True), self.xp.asarray(included)
        previous = tuple(part.copy() for part in model)
        running, reached = np.arange(len(starts)), np.full(len(starts), -np.inf)
        for _ in range(_MAX_ITERATIONS):
            sums, likelihoods = self._expect(tuple(part[running] for part in model), included)
            likelihoods /= totals[running, 0]
            gains, reached[running] = likelihoods - reached[running], likelihoods
            fell, rising = running[gains < 0], np.flatnonzero(gains >= _MIN_GAIN)
            running, included = running[rising], included if len(rising) == len(running) else included[rising]
            improved = self._maximise(sums[rising], overall[running])
            for part, before, after in zip(model, previous, improved, strict=True):
                if len(fell):
                    part[fell] = before[fell]
                before[running], part[running] = part[running], after
            if not len(running):
                break
        return model

    def _expect(self, model: tuple[np.ndarray, ...], included: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's weighted sums of the terms, and each model's total log-likelihood."""
        with exclusive(xp := self.xp):
            lines = xp.asarray(_log_density(*model))
            sums, likelihoods = xp.zeros(lines.shape), xp.zeros(len(lines))
            for block in _blocks(xp, self.terms.shape[1], model[0].size):
                odds, total, likelihood = _weigh(xp, lines, self.terms[:, block])
                odds *= (included[:, block] / total)[:, None]
                sums += (odds.reshape(-1, odds.shape[2]) @ self.terms[:, block].T).reshape(lines.shape)
                likelihoods += (likelihood * included[:, block]).sum(1)
            return to_host(sums) * (model[0] > 0)[..., None], to_host(likelihoods)

    def _moments(self, sums: np.ndarray, unbiased: bool) -> tuple[np.ndarray, ...]:
        n_features = len(self.scale)
        mass = np.maximum(sums[..., :1], 1e-300)
        means = sums[..., 1 : 1 + n_features] / mass
        variances = sums[..., 1 + n_features :] / mass - means**2
        variances *= variances > 1e-13 * means**2  # anything smaller is rounding in that subtraction
        return sums[..., 0], means, variances * mass / np.maximum(mass - 1, 1) if unbiased else variances

    def _maximise(self, sums: np.ndarray, overall: np.ndarray, unbiased: bool = False) -> tuple[np.ndarray, ...]:
        """The M step. As in WEKA, a cluster that collapses onto one value takes the feature's whole spread."""
        mass, means, variances = self._moments(sums, unbiased)
        return mass / mass.sum(1, keepdims=True), means, np.where(variances > self.least, variances, overall)
