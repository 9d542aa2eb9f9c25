"""One list of results, in ranked and named groups."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..engines import Backend, use_gpu
from . import communities, paper, reduced
from .duplicates import entries_of
from .naming import name_groups
from .terms import Terms
from .weights import indicator, scaled

OTHER = -1
_NAMED_RESULTS, _FEWEST_NAMED, _MOST_NAMED = 20_000, 20, 300  # in all, and for each group
_MOST_UNASKED = 100


@dataclass(frozen=True)
class Grouping:
    """Groups are numbered from 0, the largest first."""

    model: str
    groups: np.ndarray
    engine: str
    details: dict[str, int | bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    titles: pa.Array
    snippets: pa.Array
    query: str
    terms: Terms
    entries: np.ndarray

    @classmethod
    def of(cls, titles: pa.Array, snippets: pa.Array, query: str = "", literal: bool = False) -> Results:
        terms = Terms.of(titles, snippets, query, literal)
        return cls(titles, snippets, query, terms, entries_of(titles, snippets, np.diff(terms.titles.indptr)))

    @property
    def counts(self) -> sparse.csr_array:
        return self.terms.titles + self.terms.snippets

    def by_paper(self, backend: Backend) -> Grouping:
        gpu = use_gpu(backend, "paper_titles", len(self.titles))
        found = paper.paper_method(self.counts, gpu)
        details = {"first_k": found.first_k, "settled": found.settled}
        return Grouping("paper", _ranked(found.groups, found.groups), "cupy" if gpu else "scipy", details)

    def by_default(self, k: int | None, seed: int, backend: Backend) -> Grouping:
        """Each entry counts once. Without `k`, a list too long for a graph gets the root of half its length."""
        sizes, counts = np.bincount(self.entries), self.counts
        counts = scaled((indicator(self.entries) @ counts).sorted_indices(), 1 / sizes, np.ones(counts.shape[1]))
        if k is None and len(sizes) <= communities.MAX_ROWS:
            model, engine, groups = "graph", "numba", communities.communities(counts, seed)
            alone = np.flatnonzero((groups == OTHER) & (sizes > 1) & (np.diff(counts.indptr) > 0))
            groups[alone] = len(groups) + alone  # a story that only its own copies tell
        else:
            k = k or min(_MOST_UNASKED, round((len(sizes) / 2) ** 0.5))
            gpu = use_gpu(backend, "kmeans_titles", min(len(sizes), reduced.FITTED_ROWS) * k)
            model, engine, groups = "kmeans", "cuml" if gpu else "numpy", reduced.k_groups(counts, k, seed, gpu)
        return Grouping(model, _ranked(groups[self.entries], self.entries), engine)

    def names(self, groups: np.ndarray) -> list[str]:
        """Each from a sample of its entries. The order of the rows plays no part."""
        texts = pa.table({"group": groups, "entry": self.entries, "title": self.titles, "snippet": self.snippets})
        n_groups = int(groups.max(initial=OTHER)) + 1
        most, keys = (
            int(np.clip(_NAMED_RESULTS // max(1, n_groups), _FEWEST_NAMED, _MOST_NAMED)),
            groups << 32 | self.entries,
        )
        distinct = np.unique(keys[groups != OTHER])
        sampled = distinct[np.arange(len(distinct)) - np.searchsorted(distinct >> 32, distinct >> 32) < most]
        texts = texts.filter(pc.is_in(pa.array(keys), pa.array(sampled))).sort_by(
            [(n, "ascending") for n in texts.column_names]
        )
        by_group: list[dict[int, tuple[str, str]]] = [{} for _ in range(n_groups)]
        for group, entry, title, snippet in zip(*texts.to_pydict().values(), strict=True):
            by_group[group].setdefault(entry, (title, snippet))
        return name_groups([list(own.values()) for own in by_group], self.terms, self.query)


def _ranked(groups: np.ndarray, tiebreak: np.ndarray) -> np.ndarray:
    """By size, and then by their rows' least `tiebreak`."""
    sizes, least = np.bincount(groups + 1)[1:], np.full(groups.max(initial=OTHER) + 2, np.iinfo(np.int64).max)
    np.minimum.at(least, groups + 1, tiebreak)
    return np.r_[np.argsort(np.lexsort([least[1:], -sizes])), OTHER][groups].astype(np.int64)
