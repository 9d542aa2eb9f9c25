"""ReliefF as WEKA has it: how much more a column differs from a row's nearest misses than from its nearest hits."""

from dataclasses import replace
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .engines import array_module, exclusive, to_host
from .histograms import Levels
from .sparse import Rows

NEIGHBOURS = 10
_PROBES = {"numba": 32, "cupy": 512}  # at a time
_PROBE_BYTES = 256 << 20


def relief_f(
    rows: Rows, levels: Levels, labels: np.ndarray, n_probes: int, n_candidates: int, seed: int, engine: str
) -> np.ndarray:
    """With more rows than `n_probes` or `n_candidates`, so many are sampled to probe and to be neighbours."""
    is_held = levels.table(np.zeros(len(rows), np.int64), 1)[:, 0] > 0
    high = np.maximum.reduceat(np.where(is_held, levels.values, -np.inf), levels.starts[:-1])
    spans = high - np.minimum.reduceat(np.where(is_held, levels.values, np.inf), levels.starts[:-1])
    shares, drawn = np.bincount(labels) / len(labels), np.random.default_rng(seed).permutation(len(rows))
    pool = np.sort(drawn[: max(n_probes, n_candidates)])
    rows, labels, probes = rows.take(pool), labels[pool], np.searchsorted(pool, np.sort(drawn[:n_probes]))
    values = rows.counts / np.where(spans > 0, spans, np.inf)[rows.columns]
    rows = replace(rows, columns=rows.columns.astype(np.int32), counts=values)

    members = [np.flatnonzero(labels == label) for label in range(len(shares))]
    weights, step = np.zeros(len(spans)), max(1, min(_PROBES[engine], _PROBE_BYTES // (8 * len(spans))))
    for some in np.split(probes, range(step, len(probes), step)):
        dense = rows.take(some).dense(len(spans)).T.copy()
        # Rounding makes ties of distances that differ only in the order of their sums. The earlier row then wins.
        keys = np.round(_distances(rows, dense, engine).T * 1e7).astype(np.int64) * len(rows) + np.arange(len(rows))
        keys[np.arange(len(some)), some] = np.iinfo(np.int64).max
        for label, candidates in enumerate(members):
            if k := min(NEIGHBOURS, len(candidates)):
                near = candidates[np.argpartition(keys[:, candidates], k - 1)[:, :k]]
                is_hit, is_other = labels[some] == label, near != some[:, None]
                sign = np.where(is_hit, -1, shares[label] / np.maximum(1 - shares[labels[some]], 1e-12))
                pull = is_other * (sign / np.maximum(is_other.sum(1), 1))[:, None]
                _add_differences(rows.indptr, rows.columns, rows.counts, dense, near, pull, weights)
                weights += np.abs(dense) @ pull.sum(1)
    return weights / len(probes)


def _distances(rows: Rows, probes: np.ndarray, engine: str) -> np.ndarray:
    """Manhattan distances, rows by probes, less each probe's own length."""
    xp, launch = array_module(engine == "cupy"), _on_threads
    if engine == "cupy":
        from .gpu_kernels import add_all_distances as launch
    with exclusive(xp):
        out = xp.zeros((len(rows), probes.shape[1]))
        launch(*map(xp.asarray, (rows.indptr, rows.columns, rows.counts, probes)), out)
        return to_host(out)


def add_distances(
    row: Any,
    lane: Any,
    width: int,
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    probes: np.ndarray,
    out: np.ndarray,
) -> None:
    """`width` lanes share the probes."""
    for entry in range(indptr[row], indptr[row + 1]):
        column = np.uint32(columns[entry])
        value = values[entry]
        for probe in range(lane, probes.shape[1], width):
            own = probes[column, np.uint64(probe)]
            out[row, np.uint64(probe)] += abs(own - value) - abs(own)


register_jitable(_nrt=False, forceinline=True)(add_distances)


@njit(nogil=True, cache=True)
def _on_threads(
    indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, probes: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(out)):
        add_distances(row, 0, 1, indptr, columns, values, probes, out)


@njit(nogil=True, cache=True)
def _add_differences(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    probes: np.ndarray,
    near: np.ndarray,
    pull: np.ndarray,
    weights: np.ndarray,
) -> None:
    for probe in range(near.shape[0]):
        for rank in range(near.shape[1]):
            for entry in range(indptr[near[probe, rank]], indptr[near[probe, rank] + 1]):
                own = probes[columns[entry], probe]
                weights[columns[entry]] += pull[probe, rank] * (abs(own - values[entry]) - abs(own))
