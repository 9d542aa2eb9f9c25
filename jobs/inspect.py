"""What a corpus holds, and what a job would drop from it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cluster.partitions import count_corpus
from ..cluster.runner import Progress, open_runner
from ..corpus import InputError
from ..corpus.roster import LENGTH, MIN_DUPLICATE_BYTES, make_roster, number_texts
from ..corpus.schema import Columns, as_text
from ..corpus.selection import Selection
from ..corpus.sources import Sources, find_pieces
from ..kernels.engines import Backend
from .sides import tally

_COMMONEST = 12


def run(
    inputs: Sources,
    *,
    backend: Backend = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """A summary's `input` object, and more. `settings` are the fields of `Selection`."""
    selection = Selection(**settings)
    pieces = find_pieces(inputs, selection.encoding)
    with open_runner(backend, workers, scheduler, progress) as runner:
        corpus = count_corpus(runner, pieces, Columns.of(selection, everything=True))
    rows = corpus.rows
    roster = make_roster(rows, selection)

    long = rows[LENGTH].to_numpy() >= MIN_DUPLICATE_BYTES
    texts = number_texts(rows)[long].astype(np.int64)
    n_texts, n_postings = (len(pc.unique(keys)) for keys in (texts, texts * len(roster.ids) + roster.author[long]))
    return tally(corpus, roster) | {
        "documents_per_author": _spread(np.bincount(roster.author)),
        "words_per_document": _spread(corpus.words),
        "repeats": {"within_authors": len(texts) - n_postings, "across_authors": n_postings - n_texts},
        "columns": {name: _describe(rows[name]) for name in rows.column_names if not name.startswith(" ")},
    }


def _spread(values: np.ndarray) -> dict[str, float]:
    if not len(values):
        return {}
    return {"min": int(values.min()), "median": float(np.median(values)), "max": int(values.max())}


def _describe(column: pa.ChunkedArray) -> dict[str, Any]:
    """How many values a column has, and the documents with each of the commonest."""
    try:
        column = as_text(column, "")
    except InputError:  # lists, intervals and the like
        return {"distinct": None, "missing": column.null_count, "commonest": {}}
    counts = pa.Table.from_struct_array(column.drop_null().value_counts())
    commonest = counts.sort_by([("counts", "descending"), ("values", "ascending")])[:_COMMONEST]
    return {
        "distinct": len(counts),
        "missing": column.null_count,
        "commonest": {row["values"][:80]: row["counts"] for row in commonest.to_pylist()},
    }
