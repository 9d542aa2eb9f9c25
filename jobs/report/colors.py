"""What the report of `colors` shows."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...kernels import color
from ..colors_model import ColorsModel
from .page import HIGH, WIDE, Axis, fill

_SHOWN_CLASSES, _SHOWN_FIELDS, _SWATCHES, _PALETTES = 8, 8, 6, 8
_STRIPES = 512  # in a strip, at most

Row = dict[str, Any]


def render(summary: dict[str, Any], scores: pa.Table, colors: pa.Table, palettes: pa.Table, model: ColorsModel) -> str:
    sizes, cells = summary["subsets"]["T1"], scores.to_pylist()
    classes = [name for name in sizes if name in sorted(sizes, key=sizes.get, reverse=True)[:_SHOWN_CLASSES]]
    spectrum, first = color.spectrum(model.bits), cells[0]
    defaults = {cell["model"]: cell["encoding"] for cell in reversed(cells)}
    models = list(dict.fromkeys(cell["model"] for cell in cells))

    def where(**wanted: Any) -> list[Row]:
        """The cells that differ from the headline's only as is `wanted`. None stands for any value."""
        wanted = {name: first[name] for name in ("split", "subset", "balanced", "colors", "training_share")} | wanted
        encodings = wanted.pop("encoding", defaults)
        return [
            cell
            for cell in cells
            if all(value is None or cell[name] == value for name, value in wanted.items())
            and (encodings is None or cell["encoding"] == encodings[cell["model"]])
        ]

    groups = {"All profiles": {}, "Custom designs, balanced (the paper's T3)": {"subset": "T3", "balanced": True}}
    charts = [
        chart | {"title": title}
        for title, group in groups.items()
        for chart in (
            _chart(where(**group, colors=None, encoding=None), "colors", "Colours used", models),
            _chart(where(**group, training_share=None), "training_rows", "Training profiles", models),
        )
        if chart
    ]
    return fill(
        "colors.html",
        summary=summary,
        options=summary["options"],
        model=model,
        classes=classes,
        models=models,
        spectrum=list(map(color.as_hex, spectrum[:: max(1, len(spectrum) // _STRIPES)])),
        n_ranks=len(spectrum),
        fields={
            slot: _usage(colors.filter(pc.field("field") == slot), classes, len(spectrum))
            for slot in list(model.colors)[:_SHOWN_FIELDS]
        },
        palettes=palettes[:_PALETTES].to_pylist(),
        usual={cell["model"]: cell for cell in where()},
        grouped={cell["model"]: cell for cell in where(split="palette-folds")},
        by_subset=_by_subset(where(subset=None, balanced=None)),
        charts=charts,
    )


def _usage(table: pa.Table, classes: list[str], n_ranks: int) -> dict[tuple[str, str], dict[str, Any]]:
    """For each class, in all its profiles and in its custom ones: a strip in the spectrum's order, and swatches."""
    usage, names, bands = {}, table["color"].to_pylist(), table["rank"].to_numpy() // max(1, n_ranks // _STRIPES)
    for among in ("count", "custom"):
        for name in classes:
            if (counts := table[f"{among}_{name}"].to_numpy()).any():
                shares = counts / counts.sum()
                order = np.argsort(-shares, kind="stable")[: np.count_nonzero(counts)]
                held, commonest = np.unique(bands[order], return_index=True)
                widths = np.bincount(bands, shares)[held]
                usage[among, name] = {
                    "strip": list(zip([names[at] for at in order[commonest]], widths.cumsum() - widths, strict=True)),
                    "popular": [(names[at], shares[at]) for at in order[:_SWATCHES]],
                }
    return usage


def _by_subset(cells: list[Row]) -> dict[tuple[str, bool], dict[str, Row]]:
    table: dict[tuple[str, bool], dict[str, Row]] = {}
    for cell in cells:
        table.setdefault((cell["subset"], cell["balanced"]), {})[cell["model"]] = cell
    return dict(sorted(table.items()))


def _chart(cells: list[Row], across: str, caption: str, models: list[str]) -> dict[str, Any] | None:
    """A line for each model and encoding that has two points or more."""
    lines: dict[tuple[str, str], dict[int, float]] = {}
    for cell in sorted(cells, key=lambda cell: (models.index(cell["model"]), cell[across])):
        lines.setdefault((cell["model"], cell["encoding"]), {})[cell[across]] = cell["accuracy"]
    if not (lines := {name: points for name, points in lines.items() if len(points) > 1}):
        return None
    baseline, places = cells[0]["accuracy_baseline"], [x for points in lines.values() for x in points]
    heights = [baseline, *(y for points in lines.values() for y in points.values())]
    return {
        "lines": lines,
        "caption": caption,
        "baseline": baseline,
        "x": Axis(min(places), max(places), WIDE[0] + 10, WIDE[1] - 15, log=across != "colors", whole=True),
        "y": Axis(max(0, min(heights) - 0.01), min(1, max(heights) + 0.01), *HIGH),
    }
