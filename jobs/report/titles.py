"""What the report of `titles` shows."""

import itertools
import re
from typing import Any

import numpy as np
import pyarrow as pa

from ...corpus.roster import rank_within
from .page import fill

_QUERIES, _GROUPS, _ENTRIES, _FEWEST_ENTRIES = 200, 200, 20_000, 10  # shown in all, for a query, in all, for a group
_WEB = re.compile(r"(?i)https?://[^\s/\x00-\x1f][^\s\x00-\x1f]*")


def rows_to_show(queries: list[dict[str, Any]], groups: pa.Table, members: list[np.ndarray]) -> list[np.ndarray]:
    """For each query on the page: the first entries of its largest groups."""
    about, shown = queries[:_QUERIES], []
    most = max(_FEWEST_ENTRIES, _ENTRIES // sum(min(own["groups"] + 1, _GROUPS) for own in about))
    numbers, entries = (groups[name].fill_null(0).to_numpy() for name in ("group", "entry"))
    for rows in members[:_QUERIES]:
        rows = rows[(entries[rows] == rows + 1) & (numbers[rows] <= _GROUPS)]
        shown.append(rows[rank_within(numbers[rows], np.ones(len(rows), bool)) < min(most, 500)])
    return shown


def render(
    summary: dict[str, Any], ranking: pa.Table, groups: pa.Table, sizes: list[int], results: pa.ChunkedArray
) -> str:
    """`groups` and `results` are of the `rows_to_show`, of which each query has its size."""
    ranked, rows, queries = iter(ranking.to_pylist()), zip(groups.to_pylist(), results.to_pylist(), strict=True), []
    for query, size in zip(summary["queries"], sizes, strict=False):
        own = [next(ranked) | {"shown": []} for _ in range(query["groups"] + bool(query["other"]))]
        by_number = {group["group"]: group for group in own if group["group"] <= _GROUPS}
        for row, result in itertools.islice(rows, size):
            link = result["url"] if _WEB.fullmatch(result["url"]) else None
            by_number[row["group"]]["shown"].append(row | result | {"link": link})
        queries.append(query | {"shown": list(by_number.values())})
    table: dict[str, dict[str, Any]] = {}
    for score in summary["scores"]:
        table.setdefault(score["model"], {})[score["metric"]] = score
    return fill("titles.html", summary=summary, options=summary["options"], queries=queries, table=table)
