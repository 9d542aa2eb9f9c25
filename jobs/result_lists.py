"""The start of `titles`: read the results, and sort them by query."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cluster.partitions import Counted
from ..corpus import InputError, labels
from ..corpus.columns import NO_AUTHOR, RESULT, UNREADABLE, Request, key
from ..corpus.entities import unescape_column
from ..corpus.result_lists import PARTS
from ..kernels.buffers import contiguous
from .job import Job
from .options import TitlesOptions
from .sides import read_rows, reading_notes

_NONE = "none"  # as --snippet or --by
# How engines mark the query's words.
_HIGHLIGHT = r'(?i)<(?:b|em|strong|mark|span class="searchmatch")>([^<>]*)</(?:b|em|strong|mark|span)>'


def request_for(options: TitlesOptions) -> Request:
    given = {"snippet": options.snippet, "query": options.by}
    parts = tuple((part, given.get(part)) for part in PARTS if key(given.get(part) or "") != _NONE)
    return replace(Request.of(options), author=NO_AUTHOR, results=parts)


@dataclass(frozen=True)
class ResultLists:
    rows: pa.Table  # every one, with whichever of query, title, snippet, url and label there are
    queries: list[str]
    members: list[np.ndarray]  # each query's rows, but for those that --where leaves out
    labels: np.ndarray  # -1 where there is none
    more_words: str
    tally: dict[str, Any]

    @classmethod
    def read(cls, job: Job, options: TitlesOptions) -> "ResultLists":
        corpus = read_rows(job, "inputs", "rows")
        table, is_used = corpus.rows, np.ones(len(corpus.rows), bool)
        for name, wanted in options.where.items():
            is_used &= labels.matching(table[key(name)], name, wanted)
        if not is_used.any():
            raise InputError(f"There are no titles to group: {len(table):,} rows were read, and none is in use.")
        sources = {"query": RESULT + "query", "title": "text", "snippet": RESULT + "snippet", "url": RESULT + "url"}
        sources["label"] = key(options.label) if options.label else RESULT + "subtopic"
        rows = pa.table({name: _tidy(table, own, name) for name, own in sources.items() if own in table.column_names})
        rows = rows.select([n for n in rows.column_names if n == "title" or pc.any(pc.not_equal(rows[n], "")).as_py()])

        has_labels, blank = "label" in rows.column_names, pa.chunked_array([pa.nulls(len(rows), pa.large_string())])
        classes = labels.classes_of(rows["label"] if has_labels else blank, options.bins)[1]
        if options.label and (classes[is_used] >= 0).sum() < 2:
            raise InputError(f"Fewer than two rows in use have a value of {options.label!r}.")
        names, numbers = labels.encode(rows["query"] if "query" in rows.column_names else blank)
        used = np.flatnonzero(is_used)[np.argsort(numbers[is_used], kind="stable")]
        members = sorted(np.split(used, np.flatnonzero(np.diff(numbers[used])) + 1), key=lambda own: own[0])
        queries = [[*names, options.query][numbers[own[0]]] for own in members]
        return cls(rows, queries, members, classes, options.query, _tally(corpus, is_used, classes))

    @property
    def is_labelled(self) -> bool:
        return bool(self.tally["labelled"])

    def texts(self, query: int) -> tuple[pa.Array, pa.Array, str]:
        """Its titles, its snippets, and the words to leave out."""
        rows = self.rows.select([n for n in ("title", "snippet") if n in self.rows.column_names]).take(
            self.members[query]
        )
        snippets = rows["snippet"] if "snippet" in rows.column_names else pa.nulls(len(rows), pa.large_string())
        return contiguous(rows["title"]), contiguous(snippets), f"{self.queries[query]} {self.more_words}"


def _tidy(table: pa.Table, column: str, name: str) -> pa.Array:
    """One chunk, from which taking a query's rows is quick."""
    if name in ("title", "snippet"):
        return contiguous(
            pc.utf8_trim_whitespace(
                pc.replace_substring_regex(unescape_column(table, column)[column], _HIGHLIGHT, r"\1")
            )
        )
    return contiguous(pc.utf8_trim_whitespace(table[column]))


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
