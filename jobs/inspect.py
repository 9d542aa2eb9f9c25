"""What a corpus holds, and what a job would drop from it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus import InputError, labels
from ..corpus.columns import UNREADABLE, Request, key
from ..corpus.nulls import null_where
from ..corpus.roster import LENGTH, MIN_DUPLICATE_BYTES, Roster, make_roster, number_texts
from ..corpus.schema import as_text
from ..corpus.selection import Selection
from ..corpus.sources import Sources
from .job import How, open_job
from .sides import tally

_COMMONEST = 12


def run(inputs: Sources, **settings: Any) -> dict[str, Any]:
    """A summary's `input` object, and more. `settings` are the fields of `Selection` and `How`."""
    how, selection = How.taken_from(settings), Selection(**settings)
    with open_job("inspect", how, (), {"inputs": inputs}, Request.of(selection, everything=True), selection) as job:
        corpus = job.read("inputs", "words")
    rows = corpus.rows
    roster, texts, lengths = make_roster(rows, selection), number_texts(rows), rows[LENGTH].to_numpy()
    names = [name for name in rows.column_names if not name.startswith(" ") and name != UNREADABLE]
    return tally(corpus, roster, quoting=True) | {
        "classes_read": _classes_read(rows, roster, selection),
        "documents_per_author": _spread(np.bincount(roster.author)),
        "words_per_document": _spread(corpus.words),
        "repeats": _repeats(texts, roster, lengths > 0),
        "long_repeats": _repeats(texts, roster, lengths >= MIN_DUPLICATE_BYTES),
        "columns": {name: _describe(rows[name]) for name in names},
    }


def _classes_read(rows: pa.Table, roster: Roster, selection: Selection) -> dict[str, dict[str, int]]:
    """Before any row is dropped, as a corpus's own description counts them."""
    if not selection.label:
        return {}
    column = rows[key(selection.label)]
    if selection.bins:  # rows that --where leaves out need not be numbers
        column = null_where(roster.filtered, column)
    names, label = labels.classes_of(column, selection.bins)
    writers = np.unique((label + 1).astype(np.int64) << 32 | roster.author) >> 32
    sizes = (np.bincount(values, minlength=len(names) + 1)[1:].tolist() for values in (label + 1, writers))
    return {name: {"documents": n, "authors": authors} for name, n, authors in zip(names, *sizes, strict=True) if n}


def _repeats(texts: np.ndarray, roster: Roster, among: np.ndarray) -> dict[str, int]:
    """Rows whose text their own author had posted, and first postings of a text that another author had."""
    texts = texts[among].astype(np.int64)
    n_texts, n_postings = (len(pc.unique(keys)) for keys in (texts, texts * len(roster.ids) + roster.author[among]))
    return {"within_authors": len(texts) - n_postings, "across_authors": n_postings - n_texts}


def _spread(values: np.ndarray) -> dict[str, float]:
    if not len(values):
        return {}
    return {"min": int(values.min()), "median": float(np.median(values)), "max": int(values.max())}


def _describe(column: pa.ChunkedArray) -> dict[str, Any]:
    """How many values a column has, and the documents with each of the commonest."""
    n_rows = len(column)
    try:
        column = as_text(column, "")
    except InputError:  # lists, intervals and the like
        return {"distinct": None, "missing": column.null_count, "commonest": {}}
    column = column.filter(pc.not_equal(column, ""))
    counts = pa.Table.from_struct_array(column.value_counts())
    commonest = counts.sort_by([("counts", "descending"), ("values", "ascending")])[:_COMMONEST]
    return {
        "distinct": len(counts),
        "missing": n_rows - len(column),
        "commonest": {row["values"][:80]: row["counts"] for row in commonest.to_pylist()},
    }
