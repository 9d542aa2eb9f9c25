"""Work that needs all of an author's texts in one place."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from dask import delayed
from dask.delayed import Delayed

from ..corpus import pieces as sizing
from ..corpus.errors import some
from ..corpus.pieces import batched
from ..corpus.roster import LENGTH, Roster
from ..kernels.buffers import Strings
from .partitions import Counted
from .runner import Runner

MAX_AUTHOR_BYTES = 32 << 20  # the most prolific blogger has 3 MB
_AUTHOR_BYTES, _DOCUMENT_BYTES = 1000, 20  # the work that each costs beyond its text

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


def batch_authors(corpus: Counted, roster: Roster, whole: bool = False, by_document: bool = False) -> list[Batch]:
    """In the order of their first rows, so that in a corpus that is grouped by author little text moves.

    With `whole`, a corpus that fits one partition is not cut up for the sake of several cores. `by_document` lets an
    author run over several batches. Otherwise only their first `MAX_AUTHOR_BYTES` are taken.
    """
    rows, lengths = roster.order[roster.used[roster.order]], corpus.rows[LENGTH].to_numpy().astype(np.int64)
    starts = np.flatnonzero(np.diff(roster.author[rows], prepend=-1))
    rows = rows[
        np.argsort(np.repeat(np.minimum.reduceat(rows, starts), np.diff(starts, append=len(rows))), kind="stable")
    ]
    if not by_document:
        rows = rows[_bytes_before(roster.author[rows], lengths[rows]) < MAX_AUTHOR_BYTES]
    starts = np.arange(len(rows)) if by_document else np.flatnonzero(np.diff(roster.author[rows], prepend=-1))
    sizes = np.add.reduceat(lengths[rows], starts) + (_DOCUMENT_BYTES if by_document else _AUTHOR_BYTES)
    bounds = np.r_[starts, len(rows)]

    batches, is_one = [], whole and sizes.sum() < 1.5 * sizing.most_bytes()
    for batch in [slice(0, len(sizes))] if is_one else batched(sizes):
        own = bounds[batch.start : batch.stop + 1]
        ordered = rows[own[0] : own[-1]]
        batches.append(Batch(corpus.take(ordered), ordered, own - own[0]))
    return batches


def sampling_notes(corpus: Counted, roster: Roster) -> list[str]:
    """On the authors whose texts `batch_authors` does not take whole."""
    sizes = np.bincount(roster.author, corpus.rows[LENGTH].to_numpy() * roster.used)
    large = roster.ids.take(np.flatnonzero(sizes > MAX_AUTHOR_BYTES)).to_pylist()
    note = (
        f"Authors with over {MAX_AUTHOR_BYTES >> 20} MB are measured on a fixed sample of that size: {some(large, 5)}."
    )
    return [note] if large else []


def _bytes_before(authors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    before = np.cumsum(lengths) - lengths
    return before - np.maximum.accumulate(before * (np.diff(authors, prepend=-1) != 0))
