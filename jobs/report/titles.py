"""What the report of `titles` shows."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from ...corpus.roster import rank_within
from .page import fill

_QUERIES, _GROUPS, _ENTRIES, _FEWEST_ENTRIES = 200, 200, 20_000, 10  # shown in all, for a query, in all, for a group
_WEB = re.compile(r"(?i)https?://[^\s/\x00-\x1f][^\s\x00-\x1f]*")


def render(summary: dict[str, Any], groups: pa.Table, ranking: pa.Table, members: list[np.ndarray]) -> str:
    about, ranked, queries = summary["queries"][:_QUERIES], iter(ranking.to_pylist()), []
    most = max(_FEWEST_ENTRIES, _ENTRIES // sum(min(own["groups"] + 1, _GROUPS) for own in about))
    numbers, entries = (groups[name].fill_null(0).to_numpy() for name in ("group", "entry"))
    for query, rows in zip(about, members, strict=False):
        own = [next(ranked) | {"shown": []} for _ in range(query["groups"] + bool(query["other"]))]
        by_number = {group["group"]: group for group in own if group["group"] <= _GROUPS}
        rows = rows[(entries[rows] == rows + 1) & (numbers[rows] <= _GROUPS)]
        for row in groups.take(rows[rank_within(numbers[rows], np.ones(len(rows), bool)) < min(most, 500)]).to_pylist():
            link = row.get("url") if _WEB.fullmatch(row.get("url", "")) else None
            by_number[row["group"]]["shown"].append(row | {"link": link})
        queries.append(query | {"shown": list(by_number.values())})
    table: dict[str, dict[str, Any]] = {}
    for score in summary["scores"]:
        table.setdefault(score["model"], {})[score["metric"]] = score
    return fill("titles.html", summary=summary, options=summary["options"], queries=queries, table=table)
