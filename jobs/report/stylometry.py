"""What the report of `stylometry` shows."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .page import Axis, fill

_SHOWN_CLASSES = 12


def render(summary: dict[str, Any], effects: pa.Table, classes: list[str]) -> str:
    shown, table = 15 if len(classes) <= 4 else 8, dict[tuple[str, str], dict[str, Any]]()
    tops = {
        name: effects.filter((pc.field("class") == name) & (pc.field("low") > 0))[:shown].to_pylist()
        for name in classes[: 4 * _SHOWN_CLASSES]
    }
    for score in summary["scores"]:
        table.setdefault((score["model"], score["variant"]), {})[score["metric"]] = score
    ridge = {variant: row["accuracy"] for (model, variant), row in table.items() if model == "ridge"}
    return fill(
        "stylometry.html",
        summary=summary,
        options=summary["options"],
        classes=classes,
        tops=tops,
        effect_axis=Axis(0, max([0.5, *(row["high"] for rows in tops.values() for row in rows)]), 6, 84),
        table={kind: row for kind, row in table.items() if kind[0] != "ridge"},
        ridge=ridge,
        families=sorted(summary["features"], key=lambda family: -ridge[f"only {family}"]["value"]) if ridge else [],
        confusion=summary.get("confusion", {}) if len(classes) <= _SHOWN_CLASSES else {},
    )
