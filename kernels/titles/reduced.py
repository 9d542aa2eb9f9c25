"""A set number of groups for a large collection: k-means on a few spectral dimensions, then refined on the terms."""

from typing import Any

import numpy as np
from scipy import sparse

from ..engines import array_module, exclusive, to_host
from ..standard import estimator_for, from_scikit_learn
from .weights import indicator, scaled, tf_idf

MAX_CLUSTERS, FITTED_ROWS = 1000, 100_000
GPU_WORK = 20_000_000  # rows times clusters: an estimate of where a GPU repays starting CUDA
_RESTARTS, _FEW_CLUSTERS = 4, 30  # on a small sample; many clusters even out a poor start
_MOST_TERMS, _DIMENSIONS, _REFINEMENTS, _SCORES = 50_000, (12, 100), 6, 1 << 22


def k_groups(counts: sparse.csr_array, k: int, seed: int, gpu: bool = False) -> np.ndarray:
    """Up to `k`, with -1 for a row that shares no term. Centres are fitted on a sample of the rows."""
    uses = np.bincount(counts.indices, minlength=counts.shape[1])
    common = np.sort(np.argsort(-uses, kind="stable")[: min(_MOST_TERMS, np.count_nonzero(uses > 1))])
    counts, groups, rng = counts[:, common], np.full(counts.shape[0], -1), np.random.default_rng(seed)
    if not len(rows := np.flatnonzero(np.diff(counts.indptr))):
        return groups
    vectors, drawn = tf_idf(counts[rows]), np.sort(rng.permutation(len(rows))[:FITTED_ROWS])
    sample, labels = vectors[drawn], _start(counts[rows[drawn]].sign(), k, rng, gpu)
    for _ in range(_REFINEMENTS):
        labels = _nearest(sample, centres := _centres(sample, labels))
    groups[rows] = labels if len(drawn) == len(rows) else _nearest(vectors, centres)
    return groups


def _start(presence: sparse.csr_array, k: int, rng: np.random.Generator, gpu: bool) -> np.ndarray:
    """Terms are scaled as in regularised spectral clustering. Under tf-idf's scaling, a few frequent words or a few
    near copies would each take a dimension.
    """
    uses, seed = presence.sum(0), int(rng.integers(1 << 30))
    matrix = scaled(presence, presence.sum(1) ** -0.5, (uses + uses.mean()) ** -0.5)
    width = min(int(np.clip(2 * k, *_DIMENSIONS)), *matrix.shape)
    axes = from_scikit_learn("utils.extmath", "randomized_svd")(
        matrix, width, n_iter=5, transpose=True, random_state=seed
    )[2]
    points = _unit(matrix @ axes.T, axis=1)
    candidates, runs = points[rng.permutation(len(points))[: 20 * k + 3000]], []
    k = min(k, len(np.unique(candidates.round(3), axis=0)))
    for run in range(_RESTARTS if k <= _FEW_CLUSTERS else 1):
        start = from_scikit_learn("cluster", "kmeans_plusplus")(candidates, k, random_state=seed + run)[0]
        runs.append(_k_means(candidates, start, False))
    return to_host(_k_means(points, min(runs, key=lambda run: run.inertia_).cluster_centers_, gpu).labels_)


def _k_means(points: np.ndarray, start: np.ndarray, gpu: bool) -> Any:
    with exclusive(array_module(gpu)):
        return estimator_for(gpu, "cluster", "KMeans", n_clusters=len(start), init=start, n_init=1, max_iter=15).fit(
            points
        )


def _centres(vectors: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Terms by groups. Roots keep one frequent word from standing for its whole group."""
    return _unit((indicator(labels[labels >= 0]) @ vectors[labels >= 0]).sqrt().T.toarray(order="C"), axis=0)


def _nearest(vectors: sparse.csr_array, centres: np.ndarray) -> np.ndarray:
    step = _SCORES // centres.shape[1]
    scores = (vectors[first : first + step] @ centres for first in range(0, vectors.shape[0], step))
    return np.concatenate([np.where(own.any(axis=1), own.argmax(1), -1) for own in scores])


def _unit(matrix: np.ndarray, axis: int) -> np.ndarray:
    matrix /= np.maximum(np.linalg.norm(matrix, axis=axis, keepdims=True), 1e-12)
    return matrix
