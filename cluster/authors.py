"""Work that needs all of an author's texts in one place."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from dask import delayed
from dask.delayed import Delayed

from ..corpus import pieces as sizing
from ..corpus.pieces import batched
from ..corpus.roster import LENGTH, Roster
from ..kernels.buffers import Strings
from .partitions import Counted
from .runner import Runner

_AUTHOR_BYTES = 1000  # the work that an author costs beyond their text

Measure = Callable[[Strings, np.ndarray], np.ndarray]  # from texts, and where each author's start, to a row for each


@dataclass(frozen=True)
class Batch:
    """Some authors' texts in use, author after author and in the roster's order within each."""

    texts: Delayed
    rows: np.ndarray  # their places in the corpus
    bounds: np.ndarray  # where each author's start


def map_authors(runner: Runner, corpus: Counted, roster: Roster, measure: Measure) -> np.ndarray:
    """A row for each author who has a text in use, in the order of their ids."""
    batches, shared = batch_authors(corpus, roster), delayed(measure, traverse=False)
    found = runner.compute([delayed(operator.call)(shared, batch.texts, batch.bounds) for batch in batches])
    authors = np.concatenate([roster.author[batch.rows[batch.bounds[:-1]]] for batch in batches])
    return np.concatenate(found)[np.argsort(authors)]


def batch_authors(corpus: Counted, roster: Roster, whole: bool = False) -> list[Batch]:
    """In the order of their first rows, so that in a corpus that is grouped by author little text moves.

    With `whole`, a corpus that fits one partition is not cut up for the sake of several cores.
    """
    rows = roster.order[roster.used[roster.order]]
    starts = np.flatnonzero(np.diff(roster.author[rows], prepend=-1))
    order, n_rows = np.argsort(np.minimum.reduceat(rows, starts)), np.diff(starts, append=len(rows))
    sizes = np.add.reduceat(corpus.rows[LENGTH].to_numpy()[rows], starts)[order] + _AUTHOR_BYTES
    rows = rows[np.argsort(np.repeat(np.argsort(order), n_rows), kind="stable")]
    bounds, firsts = np.r_[0, np.cumsum(n_rows[order])], np.cumsum([0, *corpus.lengths])

    batches = []
    is_one = whole and sizes.sum() < 1.5 * sizing.PARTITION_BYTES
    for batch in [slice(0, len(sizes))] if is_one else batched(sizes):
        own = bounds[batch.start : batch.stop + 1]
        wanted = np.sort(rows[own[0] : own[-1]])
        by_part = zip(corpus.parts, firsts, np.split(wanted, np.searchsorted(wanted, firsts[1:-1])), strict=False)
        shares = [delayed(_share)(part, some - first) for part, first, some in by_part if len(some)]
        ordered = rows[own[0] : own[-1]]
        batches.append(Batch(delayed(_in_order)(np.searchsorted(wanted, ordered), *shares), ordered, own - own[0]))
    return batches


def _share(texts: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    span = texts[rows[0] : rows[-1] + 1]
    return span.filter(np.bincount(rows - rows[0]) > 0)


def _in_order(order: np.ndarray, *shares: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for share in shares for chunk in share.chunks]).take(order)
