"""A set number of groups for a large collection: k-means on a few spectral dimensions, then refined on the terms."""

import numpy as np
from scipy import sparse

from ..engines import array_module, exclusive, from_cuml, to_host
from .weights import indicator, scaled, tf_idf

MAX_CLUSTERS, FITTED_ROWS = 1000, 100_000
_RESTARTS, _FEW_CLUSTERS = 4, 30  # on a small sample; many clusters even out a poor start
_POWERS, _SPARE_DIMENSIONS, _ROUNDS = 5, 10, 15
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
    uses = presence.sum(0)
    matrix = scaled(presence, presence.sum(1) ** -0.5, (uses + uses.mean()) ** -0.5)
    points = _unit(spectral_points(matrix, int(np.clip(2 * k, *_DIMENSIONS)), rng), axis=1)
    candidates = points[rng.permutation(len(points))[: 20 * k + 3000]]
    runs = [lloyd(candidates, _spread(candidates, k, rng)) for _ in range(_RESTARTS if k <= _FEW_CLUSTERS else 1)]
    start = min(runs, key=lambda run: np.square(candidates - run[0][run[1]]).sum())[0]
    if not gpu:
        return lloyd(points, start)[1]
    with exclusive(array_module(gpu)):
        model = from_cuml("cluster", "KMeans", n_clusters=len(start), init=start, n_init=1, max_iter=_ROUNDS)
        return to_host(model.fit(points).labels_)


# The next three are scikit-learn's methods. Importing it would take longer than grouping 20,000 titles.
def spectral_points(matrix: sparse.csr_array, width: int, rng: np.random.Generator) -> np.ndarray:
    """The rows on up to `width` of their strongest singular vectors, by subspace iteration."""
    basis = rng.standard_normal((matrix.shape[1], width + _SPARE_DIMENSIONS), np.float32)
    for _ in range(_POWERS):
        axes, lengths = _principal(basis := matrix.T @ (matrix @ basis))
        basis = basis @ (axes / lengths)
    return (points := matrix @ basis) @ _principal(points)[0][:, -width:]


def _principal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their axes and singular values, the strongest last, without those that are only rounding."""
    squares, axes = np.linalg.eigh(columns.T @ columns)
    is_real = squares > 1e-6 * squares[-1]
    return axes[:, is_real], np.sqrt(squares[is_real])


def _spread(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `k` of these unit vectors, by greedy k-means++."""
    chosen, gaps = list[int](), np.ones(len(points), np.float32)
    while len(chosen) < k and gaps.any():
        ends = np.cumsum(gaps, dtype=float)
        tried = np.searchsorted(ends, (1 - rng.random(2 + int(np.log(k)))) * ends[-1])
        left = np.minimum(gaps if chosen else np.inf, 1 - points[tried] @ points.T)
        chosen.append(tried[best := left.sum(1).argmin()])
        gaps = left[best] * (left[best] > 1e-5)
    return points[chosen]


def lloyd(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres and labels after a few rounds. With so many dimensions, a matrix product beats `kmeans.refine`."""
    labels, step = np.full(len(points), -1), _SCORES // len(centres)
    for _ in range(_ROUNDS):
        before, halves = labels, np.square(centres).sum(1) / 2
        scores = (points[first : first + step] @ centres.T - halves for first in range(0, len(points), step))
        if ((labels := np.concatenate([own.argmax(1) for own in scores])) == before).all():
            break
        sizes = np.bincount(labels, minlength=len(centres)).astype(np.float32)[:, None]
        centres = np.where(sizes > 0, indicator(labels, len(centres)) @ points / np.maximum(sizes, 1), centres)
    return centres, labels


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
