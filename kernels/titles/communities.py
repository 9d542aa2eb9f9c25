"""Communities in the graph of titles' similarities, by the Louvain method (Blondel and colleagues, 2008)."""

import numpy as np
from numba import njit
from scipy import sparse

from .weights import indicator, scaled, tf_idf

MAX_ROWS = 3000  # the graph may join every pair
_RUNS = 8
_RARITY = 0.5  # in one list, the frequent terms are those that mark its large subjects


@njit(nogil=True, cache=True)
def _move_nodes(indptr: np.ndarray, others: np.ndarray, weights: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each node in turn joins the community that gains most modularity, until none moves."""
    n_nodes = len(order)
    degrees, pulls, homes, whole = np.zeros(n_nodes), np.zeros(n_nodes), np.arange(n_nodes), 1e-300
    for node in range(n_nodes):
        for edge in range(indptr[node], indptr[node + 1]):
            degrees[node] += weights[edge]
        whole += degrees[node]
    totals, moved = degrees.copy(), True
    while moved:
        moved = False
        for node in order:
            for edge in range(indptr[node], indptr[node + 1]):
                pulls[homes[others[edge]]] += weights[edge] * (others[edge] != node)
            best, cost = homes[node], degrees[node] / whole
            totals[best] -= degrees[node]
            most = pulls[best] - cost * totals[best]
            for edge in range(indptr[node], indptr[node + 1]):
                home = homes[others[edge]]
                if pulls[home] and pulls[home] - cost * totals[home] > most + 1e-12:
                    best, most = home, pulls[home] - cost * totals[home]
                pulls[home] = 0
            totals[best] += degrees[node]
            homes[node], moved = best, moved or best != homes[node]
    return homes


def louvain(graph: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Each node's community, in a symmetric graph."""
    found = np.arange(graph.shape[0])
    while True:
        n_nodes = graph.shape[0]
        ends = (own.astype(np.int64, copy=False) for own in (graph.indptr, graph.indices))
        homes = np.unique(_move_nodes(*ends, graph.data, rng.permutation(n_nodes)), return_inverse=True)[1]
        if homes.max(initial=-1) + 1 == n_nodes:
            return found
        members = indicator(homes)
        found, graph = homes[found], (members @ graph @ members.T).tocsr()


def modularity(graph: sparse.csr_array, found: np.ndarray) -> float:
    between = indicator(found) @ graph @ indicator(found).T / graph.sum()
    return float(between.trace() - (between.sum(0) ** 2).sum())


def communities(counts: sparse.csr_array, seed: int) -> np.ndarray:
    """Of rows by their cosines, or -1 for a row that shares no term. The best of several runs is kept.

    Edges are divided by the roots of their ends' degrees, so that a wordy or generic result is no hub.
    """
    vectors = tf_idf(counts[:, np.flatnonzero(np.bincount(counts.indices) > 1)].astype(float), _RARITY)
    graph = vectors @ vectors.T
    graph = (sparse.triu(graph, 1) + sparse.triu(graph, 1).T).tocsr()
    found, linked = np.full(graph.shape[0], -1), np.flatnonzero(np.diff(graph.indptr))
    if len(linked):
        graph, rng = graph[linked][:, linked], np.random.default_rng(seed)
        graph = scaled(graph, *[graph.sum(0) ** -0.5] * 2)
        found[linked] = max((louvain(graph, rng) for _ in range(_RUNS)), key=lambda own: modularity(graph, own))
    return found
