"""Lloyd's k-means, as the start of EM. Points are columns: arrays are features by rows."""

import numpy as np
from numba import njit

from .engines import from_cuml

_RESTARTS = 10
_MAX_ROUNDS = 500


@njit(nogil=True, cache=True)
def _lloyd(points: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> float:
    """Move `centres` until no label changes, and return the squared error. An emptied centre is retired."""
    n_features, n_points = points.shape
    distance, least, nearest = np.empty(512), np.empty(512), np.zeros(512, np.int64)
    error = 0.0
    for _ in range(_MAX_ROUNDS):
        sums, sizes = np.zeros(centres.shape), np.zeros(len(centres))
        error, moved = 0.0, 0
        for first in range(0, n_points, len(least)):  # in blocks, so that the inner loops become SIMD
            size = min(len(least), n_points - first)
            least[:] = np.inf
            for cluster in range(len(centres)):
                distance[:] = 0.0
                for feature in range(n_features):
                    values, centre = points[feature, first : first + size], centres[cluster, feature]
                    for at in range(size):
                        distance[at] += (values[at] - centre) ** 2
                for at in range(size):
                    nearest[at] = cluster if distance[at] < least[at] else nearest[at]
                    least[at] = min(distance[at], least[at])
            for at in range(size):
                row, joined = np.uint64(first + at), np.uint64(nearest[at])
                error += least[at]
                moved += labels[row] != nearest[at]
                labels[row] = nearest[at]
                sizes[joined] += 1
                for feature in range(n_features):
                    sums[joined, feature] += points[feature, row]
        for cluster in range(len(centres)):
            for feature in range(n_features):
                centres[cluster, feature] = sums[cluster, feature] / sizes[cluster] if sizes[cluster] else np.inf
        if not moved:
            break
    return error


def refine(points: np.ndarray, centres: np.ndarray, gpu: bool = False) -> np.ndarray:
    """Every point's cluster once k-means has converged from `centres`."""
    if gpu:
        settings = {"n_clusters": len(centres), "init": centres, "n_init": 1, "max_iter": _MAX_ROUNDS, "tol": 1e-12}
        model = from_cuml("cluster", "KMeans", **settings)
        return model.fit(np.ascontiguousarray(points.T)).labels_
    labels = np.full(points.shape[1], -1)
    _lloyd(np.ascontiguousarray(points), centres.copy(), labels)
    return labels


def best_of_restarts(
    points: np.ndarray, identities: np.ndarray, k: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The centres and labels of the best of ten runs, each started at up to `k` random, distinct points.

    Equal points share a number in `identities`.
    """
    points = np.ascontiguousarray(points)
    _, distinct, repeats = np.unique(identities, return_index=True, return_counts=True)
    arrivals = rng.exponential(size=(_RESTARTS, len(distinct))) / repeats  # as if rows were drawn in turn
    runs = []
    for chosen in np.argsort(arrivals)[:, :k]:
        centres, labels = points.T[distinct[chosen]], np.full(len(identities), -1)
        runs.append((_lloyd(points, centres, labels), centres, labels))
    _, centres, labels = min(runs, key=lambda run: run[0])
    return centres[np.isfinite(centres[:, 0])], labels
