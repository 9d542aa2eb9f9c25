"""What the index of a study shows."""

from typing import Any

from .page import fill


def render(summary: dict[str, Any], found: dict[str, dict[str, Any]]) -> str:
    """Runs are set side by side only if they have one corpus, label and metric."""
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for listed in summary["runs"]:
        own = found[listed["name"]]
        options, score = own["options"], next(iter(own["scores"]), None)
        corpus = f"{', '.join(options['inputs'][:3])} ({own['input']['documents']:,} rows)"  # names alone may coincide
        question = corpus, options["label"], tuple(options["bins"]), score and score["metric"]
        seconds = sum(stage["seconds"] for stage in own["stages"])
        groups.setdefault(question, []).append(listed | {"score": score, "seconds": seconds, "options": options})
    return fill("study.html", summary=summary, groups=groups)
