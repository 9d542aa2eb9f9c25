"""The paper's method: one pass sets the number of groups, then titles move to the centre with the largest dot product.

A product is a whole number over a group's size. Division rounds equal fractions alike and keeps unequal ones of this
size apart, so ties are exact, on either device.
"""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from ..engines import array_module, exclusive, to_host

MAX_ROUNDS, MAX_ROWS = 100, 100_000
_PRODUCTS = 1 << 22  # at most, at a time


@dataclass(frozen=True)
class Clustering:
    groups: np.ndarray  # -1 for a title with no term
    first_k: int  # a group may empty later
    settled: bool


def paper_method(counts: sparse.csr_array, gpu: bool = False) -> Clustering:
    """The result depends on the order of the rows. A round that repeats an earlier one ends it, unsettled."""
    groups, rows = np.full(counts.shape[0], -1), np.flatnonzero(np.diff(counts.indptr))
    if not len(rows):
        return Clustering(groups, 0, True)
    vectors = counts[rows].sign().astype(float)
    starts = np.r_[0, np.cumsum(np.bincount(vectors.indices, minlength=vectors.shape[1]))]
    homes = _first_pass(vectors.indptr.astype(np.int64), vectors.indices.astype(np.int64), starts)
    xp, first_k, seen, settled = array_module(gpu), int(homes.max()) + 1, set[bytes](), False
    matrices = importlib.import_module("cupyx.scipy.sparse") if gpu else sparse
    with exclusive(xp):
        vectors = matrices.csr_matrix(
            tuple(map(xp.asarray, (vectors.data, vectors.indices, vectors.indptr))), vectors.shape
        )
        while not settled and len(seen) < MAX_ROUNDS and homes.tobytes() not in seen:
            seen.add(homes.tobytes())
            moved = to_host(_move(xp, matrices, vectors, xp.asarray(homes), first_k))
            homes, settled = moved, np.array_equal(moved, homes)
    groups[rows] = homes
    return Clustering(groups, first_k, settled)


@njit(nogil=True, cache=True)
def _first_pass(indptr: np.ndarray, terms: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """From its place in `starts`, a term lists the groups that have it, and how often."""
    n_rows, ends = len(indptr) - 1, starts[:-1].copy()
    holders, times = np.empty(len(terms), np.int64), np.zeros(len(terms), np.int64)
    homes, sizes, sums = np.empty(n_rows, np.int64), np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64)
    n_groups = 0
    for row in range(n_rows):
        own, best, most = terms[indptr[row] : indptr[row + 1]], n_groups, 0.0
        for term in own:
            for at in range(starts[term], ends[term]):
                sums[holders[at]] += times[at]
        for term in own:
            for at in range(starts[term], ends[term]):
                group = holders[at]
                product, sums[group] = sums[group] / sizes[group], 0
                if product > most or (product == most and group < best):
                    best, most = group, product
        homes[row], sizes[best], n_groups = best, sizes[best] + 1, max(n_groups, best + 1)
        for term in own:
            at = starts[term]
            while at < ends[term] and holders[at] != best:
                at += 1
            holders[at], times[at], ends[term] = best, times[at] + 1, max(ends[term], at + 1)
    return homes


def _move(xp: Any, matrices: Any, vectors: Any, homes: Any, n_groups: int) -> Any:
    """Each title's best group. On a tie it stays, or else takes the oldest."""
    n_rows, step, moved = len(homes), max(1, _PRODUCTS // n_groups), xp.empty_like(homes)
    members = matrices.csr_matrix((xp.ones(n_rows), homes, xp.arange(n_rows + 1)), (n_rows, n_groups))
    sums, sizes = (vectors.T @ members).tocsr(), xp.bincount(homes, minlength=n_groups)
    for first in range(0, n_rows, step):
        found, own = (vectors[first : first + step] @ sums).tocoo(), homes[first : first + step]
        products, most, best = found.data / sizes[found.col], xp.zeros(len(own)), xp.full(len(own), n_groups, np.int32)
        xp.maximum.at(most, found.row, products)
        rows, groups = (part[products == most[found.row]] for part in (found.row, found.col))
        xp.minimum.at(best, rows, xp.where(groups == own[rows], -1, groups).astype(np.int32))
        moved[first : first + step] = xp.where(best < 0, own, best)
    return moved
