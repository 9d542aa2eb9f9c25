"""What the report of `lexicon` shows."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...kernels.points import crosstab
from ..lexicon_model import UNITS, LexiconModel, Sample
from .page import HIGH, WIDE, Axis, fill

_DOTS = 1200


def render(summary: dict[str, Any], words: pa.Table, model: LexiconModel, clustered: dict[str, Sample]) -> str:
    scores = summary["scores"]
    shown = 25 if len(model.lists) <= 4 else 10
    lists = []
    for name, size in summary["lists"].items():
        own = words.filter(words["class"].to_numpy() == name)
        commonest = own.sort_by([("count", "descending"), ("word", "ascending")])["word"][:12].to_pylist()
        lists.append({"name": name, "size": size, "top": own[:shown].to_pylist(), "commonest": commonest})
    ends = [word[end] for entry in lists for word in entry["top"] for end in ("low", "ratio")]
    return fill(
        "lexicon.html",
        summary=summary,
        options=summary["options"],
        model=model,
        scores=[score for score in scores if score["variant"] == scores[0]["variant"]],
        lists=lists,
        ratio_axis=Axis(1, 2 * max(2, *(end for end in ends if np.isfinite(end))), 6, 144, log=True),
        clusters={unit: _clusters(model, unit, clustered[unit], bool(scores)) for unit in UNITS},
        sweep={unit: _sweep(scores, unit, model.classes) for unit in UNITS} if summary["options"]["sweep"] else {},
    )


def _clusters(model: LexiconModel, unit: str, sample: Sample, scored: bool) -> dict[str, Any]:
    """A row for each cluster, and a plot of the two features that cover most words, lists before tags."""
    fitted = model.units[unit]
    points, names = (
        fitted.features(sample.hits, sample.sizes)[:, fitted.used],
        [model.features[at] for at in fitted.used],
    )
    members = fitted.mixture.assign(points)[0]
    classes = sample.labels if scored else fitted.names[members]
    found = crosstab(members, classes, len(fitted.names), len(model.classes))
    shown = sorted(np.lexsort([-fitted.prior[fitted.used], fitted.used >= len(model.lists)])[:2])
    rows = [
        {
            "name": name,
            "size": int(found[cluster].sum()),
            "means": fitted.mixture.means[cluster, shown],
            "deviations": fitted.mixture.deviations[cluster, shown],
            "votes": _part(fitted.votes[cluster], name),
            "right": _part(found[cluster], name) if scored else None,
        }
        for cluster, name in enumerate(fitted.names)
    ]
    across, *up = (
        Axis(0, max(np.quantile(points[:, at], 0.99) * 1.15, 1e-4), *span)
        for at, span in zip(shown, (WIDE, HIGH), strict=False)
    )
    heights = points[:, shown[1]] if up else sample.sizes
    y = up[0] if up else Axis(1, 2.0 * max(heights.max(), 1), *HIGH, log=True)
    dots = np.random.default_rng(0).permutation(len(points))[:_DOTS]
    return {
        "rows": rows,
        "lists": [names[at] for at in shown],
        "x": across,
        "y": y,
        "dots": [(across(points[at, shown[0]]), y(heights[at]), classes[at]) for at in dots],
        "total": len(points),
        "curve": fitted.curve.tolist(),
    }


def _part(counts: np.ndarray, which: int) -> float | None:
    return counts[which] / counts.sum() if counts.any() else None


def _sweep(scores: list[dict[str, Any]], unit: str, classes: list[str]) -> dict[str, Any]:
    """The paper's Table 2: for each choice of lists, both models' scores by ratio."""
    scores = sorted((score for score in scores if score["unit"] == unit), key=lambda score: score["ratio"])
    lines: dict[tuple[str, ...], dict[str, Any]] = {}
    for score in scores:
        lists = tuple(score["lists"])
        line = {
            "name": score["variant"].removesuffix(f", ratio {score['ratio']:g}"),
            "em": {},
            "threshold": {},
        }
        line["class"] = classes.index(lists[0]) if len(lists) == 1 else None
        lines.setdefault(lists, line)[score["model"]][score["ratio"]] = score
    ratios = sorted({score["ratio"] for score in scores})
    values = [score[end] for score in scores for end in ("value", "baseline")]
    return {
        "lines": list(lines.values()),
        "ratios": ratios,
        "baseline": scores[0]["baseline"],
        "x": Axis(ratios[0] - 0.05, ratios[-1] + 0.05, *WIDE),
        "y": Axis(max(0, min(values) - 0.02), min(1, max(values) + 0.04), *HIGH),
    }
