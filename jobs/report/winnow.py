"""What the report of `winnow` shows."""

from typing import Any

import pyarrow as pa

from ..winnow_model import WinnowModel
from .page import HIGH, WIDE, Axis, fill, visible

_SHOWN_FEATURES, _SHOWN_CLASSES = 100, 8


def render(
    summary: dict[str, Any],
    features: pa.Table,
    tuning: pa.Table,
    model: WinnowModel,
    curves: dict[tuple[str, str], list[tuple[int, float]]],
    class_sizes: list[int],
) -> str:
    headline = summary["settings"][0]["model"]
    chosen = [setting for setting in summary["settings"] if setting["model"] == headline]
    lines = {setting["variant"]: curves[setting["variant"], headline] for setting in chosen}
    errors = [error for line in lines.values() for _, error in line]
    n_rows = next(iter(lines.values()))[-1][0]
    table: dict[tuple[str, ...], dict[str, Any]] = {}
    for score in summary["scores"]:
        table.setdefault(tuple(score[key] for key in ("split", "unit", "variant", "model")), {})[score["metric"]] = (
            score
        )
    return fill(
        "winnow.html",
        summary=summary,
        options=summary["options"],
        model=model,
        table=table,
        maps=[_heat_map(tuning, setting) for setting in chosen],
        curves=lines,
        n_training=sum(class_sizes),
        x=Axis(0, n_rows, *WIDE),
        y=Axis(max(0, min(errors) - 0.03), min(1, max(errors) + 0.03), *HIGH),
        features=[
            _feature(row, dict(zip(model.classes, class_sizes, strict=True)))
            for row in features[:_SHOWN_FEATURES].to_pylist()
        ],
        counted=model.classes if len(model.classes) <= _SHOWN_CLASSES else [],
    )


def _heat_map(tuning: pa.Table, setting: dict[str, Any]) -> dict[str, Any]:
    """Alpha by beta, at the chosen margin."""
    rows = [
        row for row in tuning.to_pylist() if all(row[key] == setting[key] for key in ("variant", "model", "margin"))
    ]
    cells = {(row["alpha"], row["beta"]): row["accuracy"] for row in rows}
    return {
        "setting": setting,
        "cells": cells,
        "alphas": sorted({alpha for alpha, _ in cells}),
        "betas": sorted({beta for _, beta in cells}, reverse=True),
        "least": min(cells.values()),
        "span": (max(cells.values()) - min(cells.values())) or 1,
    }


def _feature(row: dict[str, Any], sizes: dict[str, int]) -> dict[str, Any]:
    favoured = max(sizes, key=lambda name: row[f"count_{name}"] / max(1, sizes[name]))
    return row | {"shown": visible(row["ngram"]), "favoured": favoured}
