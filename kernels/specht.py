"""Specht's probabilistic neural network: a Gaussian of one width on every training row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .engines import Backend, array_module, exclusive, to_host, use_gpu
from .points import distinct, filled, normalised, typical

LARGEST_EXPONENT = 700.0  # beyond which a float underflows
_RUN = 1024  # centres, which then stay in a CPU's cache while every probe meets them
_SUMS = 1 << 22  # at a time
_UNROLLED_AXES = 8


@dataclass(frozen=True)
class SpechtPNN:
    """Columns are measured in standard deviations, and a missing value is its column's mean."""

    means: np.ndarray
    scales: np.ndarray
    centres: np.ndarray  # columns by distinct rows, class after class
    copies: np.ndarray
    runs: np.ndarray  # where each run of centres starts; a run has one class
    membership: np.ndarray  # classes by runs

    @classmethod
    def fit(cls, rows: np.ndarray, labels: np.ndarray, n_classes: int, sigma: float | None = None) -> SpechtPNN:
        """`sigma` is by Scott's rule if None."""
        means = typical(rows)
        rows = filled(rows, means) - means
        sigma = len(rows) ** (-1 / (rows.shape[1] + 4)) if sigma is None else sigma
        scales = 1 / (np.sqrt(2) * sigma * np.where(np.ptp(rows, axis=0) > 0, rows.std(0), np.inf))
        cells, places = distinct(np.column_stack([rows * scales, labels]))
        order = np.argsort(cells[:, -1], kind="stable")
        cells, copies = cells[order], np.bincount(places)[order].astype(float)
        runs = np.union1d(np.arange(0, len(cells), _RUN), np.searchsorted(cells[:, -1], np.arange(n_classes + 1)))
        membership = (cells[runs[:-1], -1] == np.arange(n_classes)[:, None]).astype(float)
        return cls(means, scales, np.ascontiguousarray(cells[:, :-1].T), copies, runs, membership)

    def engine(self, n_rows: int, backend: Backend) -> str:
        return "cupy" if use_gpu(backend, "specht", n_rows * len(self.copies)) else "numba"

    def probabilities(self, rows: np.ndarray, engine: str = "numba") -> np.ndarray:
        probes, places = distinct((filled(rows, self.means) - self.means) * self.scales)
        xp, launch, axes = array_module(engine == "cupy"), _on_threads, range(probes.shape[1])
        if engine == "cupy":
            from .gpu_kernels import sum_all_gaussians as launch
        scores, step = np.empty((len(probes), len(self.membership))), max(1, _SUMS // len(self.runs))
        with exclusive(xp):
            *network, membership = map(xp.asarray, (self.centres, self.copies, self.runs, self.membership))
            # A tuple's length is part of its type, so Numba unrolls that loop and vectorises the one around it.
            unrolled = tuple(axes) if xp is np and len(axes) <= _UNROLLED_AXES else xp.asarray(axes)
            for first in range(0, len(probes), step):
                some = xp.asarray(np.ascontiguousarray(probes[first : first + step].T))
                sums = xp.empty((len(self.runs) - 1, some.shape[1]))
                launch(*network, some, unrolled, sums)
                scores[first : first + step] = to_host(membership @ sums).T
        return normalised(scores, np.ones(1))[places]


def falling(exponent: Any) -> Any:
    """exp(-exponent), in arithmetic that vectorises. It stops at 1e-304, so a far row gets the classes' shares."""
    x = min(exponent, LARGEST_EXPONENT) / -1024
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))))))
    for _ in range(10):
        value *= value
    return value


def sum_gaussians(
    run: Any,
    probe: Any,
    centres: np.ndarray,
    copies: np.ndarray,
    runs: np.ndarray,
    probes: np.ndarray,
    axes: Any,
    sums: np.ndarray,
) -> None:
    total = 0.0
    for centre in range(np.uint64(runs[run]), np.uint64(runs[run + 1])):
        distance = 0.0
        for axis in range(len(axes)):
            gap = centres[axis, centre] - probes[axis, probe]
            distance += gap * gap
        total += copies[centre] * falling(distance)
    sums[run, probe] = total


for _function in (falling, sum_gaussians):
    register_jitable(_nrt=False, forceinline=True, fastmath=True)(_function)


@njit(nogil=True, cache=True, fastmath=True)
def _on_threads(
    centres: np.ndarray, copies: np.ndarray, runs: np.ndarray, probes: np.ndarray, axes: Any, sums: np.ndarray
) -> None:
    for run in range(sums.shape[0]):
        for probe in range(sums.shape[1]):
            sum_gaussians(run, probe, centres, copies, runs, probes, axes, sums)
