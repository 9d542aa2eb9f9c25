"""What the report of `ngrams` shows."""

from typing import Any

import pyarrow as pa

from ..ngrams_model import NgramsModel
from .page import HIGH, WIDE, Axis, fill, visible


def render(summary: dict[str, Any], features: pa.Table, model: NgramsModel) -> str:
    tops, shown = dict[tuple[str, str], list[dict[str, Any]]](), 20 if len(model.classes) <= 4 else 8
    for row in features.to_pylist():
        if len(own := tops.setdefault((row["class"], row["kind"]), [])) < shown:
            own.append(row | {"shown": visible(row["ngram"]) if row["kind"] == "char" else row["ngram"]})
    least = int(10 / len(model.classes)) / 10
    return fill(
        "ngrams.html",
        summary=summary,
        options=summary["options"],
        classes=model.classes,
        tops=tops,
        scores=[score for score in summary["scores"] if score["metric"] == "accuracy"],
        x=Axis(least, 1, WIDE[0], WIDE[1] - 8),
        y=Axis(max(0, least - 0.2), 1, *HIGH),
    )
