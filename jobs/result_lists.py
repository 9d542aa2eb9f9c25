"""The start of `titles`: read the results, and sort them by query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed
from dask.delayed import Delayed

from ..cluster.checkpoints import anew
from ..cluster.partitions import RESULT_TEXTS, Counted
from ..corpus import InputError, labels
from ..corpus.columns import NO_AUTHOR, RESULT, UNREADABLE, Request, key
from ..corpus.pieces import compacted_table
from ..corpus.result_lists import PARTS
from ..kernels.buffers import contiguous
from .job import Job
from .options import TitlesOptions
from .sides import read_rows, reading_notes

_NONE = "none"  # as --snippet or --by
_COLUMNS = ("query", *RESULT_TEXTS, "label")


def request_for(options: TitlesOptions) -> Request:
    given = {"snippet": options.snippet, "query": options.by}
    parts = tuple((part, given.get(part)) for part in PARTS if key(given.get(part) or "") != _NONE)
    return replace(Request.of(options), author=NO_AUTHOR, results=parts)


@dataclass(frozen=True)
class ResultLists:
    corpus: Counted  # whose titles, snippets and links stay on the workers
    rows: pa.Table  # every one's query and label, where there are any
    columns: list[str]  # those of all five that there are
    queries: list[str]
    members: list[np.ndarray]  # each query's rows, but for those that --where leaves out
    labels: np.ndarray  # -1 where there is none
    more_words: str
    tally: dict[str, Any]

    @classmethod
    def read(cls, job: Job, options: TitlesOptions) -> ResultLists:
        corpus = read_rows(job, "inputs", "results")
        table, is_used = corpus.rows, np.ones(len(corpus.rows), bool)
        for name, wanted in options.where.items():
            is_used &= labels.matching(table[key(name)], name, wanted)
        if not is_used.any():
            raise InputError(f"There are no titles to group: {len(table):,} rows were read, and none is in use.")
        sources = {"query": RESULT + "query", "label": key(options.label) if options.label else RESULT + "subtopic"}
        cells = {
            name: contiguous(pc.utf8_trim_whitespace(table[own]))
            for name, own in sources.items()
            if own in table.column_names
        }
        rows = pa.table({name: own for name, own in cells.items() if pc.any(pc.not_equal(own, "")).as_py()})
        filled = [
            name for name, own in RESULT_TEXTS.items() if own in table.column_names and pc.count(table[own]).as_py()
        ]
        columns = [name for name in _COLUMNS if name in ("title", *filled, *rows.column_names)]

        has_labels, blank = "label" in rows.column_names, pa.chunked_array([pa.nulls(len(table), pa.large_string())])
        classes = labels.classes_of(rows["label"] if has_labels else blank, options.bins)[1]
        if options.label and (classes[is_used] >= 0).sum() < 2:
            raise InputError(f"Fewer than two rows in use have a value of {options.label!r}.")
        names, numbers = labels.encode(rows["query"] if "query" in rows.column_names else blank)
        used = np.flatnonzero(is_used)[np.argsort(numbers[is_used], kind="stable")]
        members = sorted(np.split(used, np.flatnonzero(np.diff(numbers[used])) + 1), key=lambda own: own[0])
        queries = [[*names, options.query][numbers[own[0]]] for own in members]
        return cls(corpus, rows, columns, queries, members, classes, options.query, _tally(corpus, is_used, classes))

    @property
    def is_labelled(self) -> bool:
        return bool(self.tally["labelled"])

    def texts(self, queries: Sequence[int]) -> tuple[Delayed, list[tuple[int, str]]]:
        """Their results one after another, then each one's number of them and the words to leave out."""
        about = [(len(self.members[at]), f"{self.queries[at]} {self.more_words}") for at in queries]
        return self.corpus.take(np.concatenate([self.members[at] for at in queries])), about

    def beside(self, found: pa.Table) -> list[Delayed]:
        """By partition: these columns, which have a value for every row, and then the input's."""
        both, ends = (
            pa.table(
                dict(zip(found.column_names + self.rows.column_names, found.columns + self.rows.columns, strict=True))
            ),
            np.cumsum(self.corpus.lengths),
        )
        return [
            delayed(_beside)(compacted_table(both[end - size : end]), anew(part), found.column_names + self.columns)
            for part, size, end in zip(self.corpus.parts, self.corpus.lengths, ends, strict=True)
        ]


def _beside(known: pa.Table, results: pa.ChunkedArray, names: list[str]) -> pa.Table:
    columns = dict(zip([*known.column_names, *RESULT_TEXTS], known.columns + results.flatten(), strict=True))
    return pa.table(columns).select(names)


def _tally(corpus: Counted, is_used: np.ndarray, classes: np.ndarray) -> dict[str, Any]:
    """A row that could not be read has nothing to go on, but is not dropped."""
    n_unreadable = pc.count(corpus.rows[UNREADABLE]).as_py() if UNREADABLE in corpus.rows.column_names else 0
    return {
        "documents": len(is_used),
        "authors": len(is_used),
        "dropped": {"filtered": int((~is_used).sum())} if not is_used.all() else {},
        "labelled": int((classes[is_used] >= 0).sum()),
        "unreadable": n_unreadable,
    } | reading_notes(corpus)
