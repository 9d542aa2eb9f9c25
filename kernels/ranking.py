"""WEKA's seven attribute rankers on a sparse matrix, and their combination."""

import functools
from dataclasses import dataclass

import numpy as np

from .cfs import cfs
from .engines import Backend, use_gpu
from .histograms import Bins, Information, Levels, information
from .oner import one_r
from .relief import relief_f
from .sparse import Rows

RANKERS = ("chi_squared", "info_gain", "gain_ratio", "symmetrical_uncertainty", "one_r", "relief_f", "filtered")
RELIEF_ROWS = 2000
_CANDIDATES_PER_PROBE = 2


@dataclass(frozen=True)
class Ranking:
    """A labelled matrix, whose levels and bins are worked out once for all that ask."""

    rows: Rows
    n_columns: int
    labels: np.ndarray
    relief_rows: int | None = RELIEF_ROWS
    seed: int = 0
    backend: Backend = "auto"

    @functools.cached_property
    def levels(self) -> Levels:
        return Levels.of(self.rows, self.n_columns)

    @functools.cached_property
    def bins(self) -> Bins:
        return Bins.of(self.levels, self.levels.table(self.labels, self.labels.max() + 1))

    @functools.cached_property
    def information(self) -> Information:
        return information(self.bins.table, self.bins.starts)

    @property
    def relief_engine(self) -> str:
        n_probes = min(self.relief_rows or len(self.rows), len(self.rows))
        share = min(1, _CANDIDATES_PER_PROBE * n_probes / len(self.rows))
        return "cupy" if use_gpu(self.backend, "relief", n_probes * share * len(self.rows.counts)) else "numba"

    def select(self, selector: str, count: int) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The chosen columns, the best first; every column's mean rank; and the scores behind that.

        `selector` is a ranker, `combined` for all seven, or `cfs`, which sets its own count.
        """
        rankers = {"combined": RANKERS, "cfs": ("symmetrical_uncertainty",)}.get(selector, (selector,))
        scores = {ranker: self.scores(ranker) for ranker in rankers}
        ranks = _mean_ranks(list(scores.values()))
        order = np.argsort(ranks, kind="stable")
        return (
            order[np.isin(order, cfs(self.levels, self.bins)[0])] if selector == "cfs" else order[:count],
            ranks,
            scores,
        )

    def scores(self, ranker: str) -> np.ndarray:
        """One for each column. Higher is better."""
        if ranker == "chi_squared":
            return self.bins.chi_squared()
        if ranker == "one_r":
            return one_r(self.levels, self.labels, self.labels.max() + 1)
        if ranker == "relief_f":
            n_probes = self.relief_rows or len(self.rows)
            sizes = n_probes, _CANDIDATES_PER_PROBE * n_probes
            return relief_f(self.rows, self.levels, self.labels, *sizes, self.seed, self.relief_engine)
        if ranker in ("info_gain", "filtered"):  # WEKA's default filter keeps every row
            return self.information.gain
        return getattr(self.information, ranker)


def _mean_ranks(scores: list[np.ndarray]) -> np.ndarray:
    """From 1, for the best. Tied columns share the mean of their ranks."""
    ranks = []
    for values in scores:
        _, level, sizes = np.unique(-values.round(12), return_inverse=True, return_counts=True)
        ranks.append((np.cumsum(sizes) - (sizes - 1) / 2)[level])
    return np.mean(ranks, axis=0)
