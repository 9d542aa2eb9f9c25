"""Work that needs all of an author's texts in one place."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from dask import delayed

from ..corpus.pieces import batched
from ..corpus.roster import LENGTH, Roster
from ..kernels.buffers import Strings
from .partitions import Counted
from .runner import Runner

_AUTHOR_BYTES = 1000  # the work that an author costs beyond their text

Measure = Callable[[Strings, np.ndarray], np.ndarray]  # from texts, and where each author's start, to a row for each


def map_authors(runner: Runner, corpus: Counted, roster: Roster, measure: Measure) -> np.ndarray:
    """A row for each author who has a text in use, in the order of their ids.

    Authors are batched in the order of their first rows, so in a corpus that is grouped by author little text moves.
    """
    rows = roster.order[roster.used[roster.order]]
    starts = np.flatnonzero(np.diff(roster.author[rows], prepend=-1))
    order, n_rows = np.argsort(np.minimum.reduceat(rows, starts)), np.diff(starts, append=len(rows))
    sizes = np.add.reduceat(corpus.rows[LENGTH].to_numpy()[rows], starts)[order] + _AUTHOR_BYTES
    rows = rows[np.argsort(np.repeat(np.argsort(order), n_rows), kind="stable")]
    bounds, firsts = np.r_[0, np.cumsum(n_rows[order])], np.cumsum([0, *corpus.lengths])

    shared, tasks = delayed(measure, traverse=False), []
    for batch in batched(sizes):
        own = bounds[batch.start : batch.stop + 1]
        wanted = np.sort(rows[own[0] : own[-1]])
        by_part = zip(corpus.parts, firsts, np.split(wanted, np.searchsorted(wanted, firsts[1:-1])), strict=False)
        shares = [delayed(_share)(part, some - first) for part, first, some in by_part if len(some)]
        tasks.append(delayed(_measure)(shared, np.searchsorted(wanted, rows[own[0] : own[-1]]), own - own[0], *shares))
    return np.concatenate(runner.compute(tasks))[np.argsort(order)]


def _share(texts: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    span = texts[rows[0] : rows[-1] + 1]
    return span.filter(np.bincount(rows - rows[0]) > 0)


def _measure(measure: Measure, order: np.ndarray, bounds: np.ndarray, *shares: pa.ChunkedArray) -> np.ndarray:
    return measure(pa.chunked_array([chunk for share in shares for chunk in share.chunks]).take(order), bounds)
