"""What the report of `audit` shows."""

from typing import Any

import pyarrow as pa

from .page import Axis, fill, visible

_SHOWN = 20


def render(summary: dict[str, Any], scores: list[dict[str, Any]], columns: pa.Table, features: pa.Table) -> str:
    low, high = (pick(score[end] for score in scores for end in ("low", "high", "baseline")) for pick in (min, max))
    return fill(
        "audit.html",
        summary=summary,
        options=summary["options"],
        by_unit={unit: [score for score in scores if score["unit"] == unit] for unit in ("document", "author")},
        axis=Axis(max(0, low - 0.02), min(1, high + 0.02), 140, 445),
        columns=columns[:_SHOWN].to_pylist(),
        features=[row | {"shown": visible(row["ngram"])} for row in features[:_SHOWN].to_pylist()],
    )
