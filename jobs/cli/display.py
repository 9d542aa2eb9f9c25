"""What the commands print. Results go to standard output, and progress to standard error."""

import contextlib
import itertools
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

_SHOWN_CLASSES, _SHOWN_NOTES = 12, 5
_SCORE_HEADINGS = ("Scored", "Accuracy", "95% interval", "Baseline")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

console = Console(markup=False, highlight=False, emoji=False)  # a corpus's text is never markup


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for the current stage, on a terminal."""
    from rich import progress as bars

    errors = Console(stderr=True, markup=False, highlight=False)
    columns = (bars.SpinnerColumn(), "{task.description:<12}", bars.BarColumn(), bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        show_notices()
        task = bar.add_task("starting", total=None)
        # One more than the total, because Rich stops the clock of a bar that is full.
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total + 1)


def show_notices() -> None:
    log = logging.getLogger("sociolect")
    log.handlers, log.level, log.propagate = [logging.StreamHandler()], logging.INFO, False


def lexicon(result: Any, folder: Path) -> None:
    summary, words = result.summary, result.words
    _corpora(summary)
    first_rows = itertools.accumulate(summary["lists"].values(), initial=0)
    lists = [
        (name, f"{size:,}", " ".join(words["word"][first : first + min(size, 8)].to_pylist()))
        for (name, size), first in zip(summary["lists"].items(), first_rows, strict=False)
    ]
    _table(("List", "Words", "Surest"), lists, most=_SHOWN_CLASSES)
    scores = [score for score in summary["scores"] if score["variant"] == summary["scores"][0]["variant"]]
    _table(("Model", "Per", *_SCORE_HEADINGS), [(s["model"], s["unit"], *_score_cells(s)) for s in scores])
    _predicted(summary)
    _say(f"Clusters: {_pairs({f'per {unit}': count for unit, count in summary['clusters'].items()})}.")
    _say(f"Report: {folder / 'report.html'}")


def winnow(result: Any, folder: Path) -> None:
    summary, first = result.summary, result.summary["settings"][0]
    _corpora(summary)
    rows = [
        (
            f"{summary['features'][s['variant']]:,}",
            "learning" if s["split"] == "stream" else "frozen",
            s["unit"],
            *_score_cells(s),
        )
        for s in summary["scores"]
        if (s["model"], s["metric"]) == (first["model"], "accuracy")
    ]
    _table(("Features", "Weights", "Per", *_SCORE_HEADINGS), rows)
    tuned = _pairs({key: first[key] for key in ("alpha", "beta", "margin")})
    _say(f"Averaged Modified Balanced Winnow, tuned to {tuned}.")
    if "document" in result.model.confusion and (result.model.confusion["document"].sum(0) > 0).sum() == 1:
        _say("It gives every document the same class, so it has found nothing.", style="bold yellow")
    if best := result.features["ngram"][:12].to_pylist():
        _say(f"Best features: {' '.join(map(repr, best))}")
    _say(f"Report: {folder / 'report.html'}")


def colors(result: Any, folder: Path) -> None:
    summary, first = result.summary, result.summary["scores"][0]
    _corpora(summary)
    _say(f"Designs: {_pairs({name: sum(sizes.values()) for name, sizes in summary['designs'].items()})}.")
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for s in summary["scores"]:
        if s["metric"] == "accuracy":
            found.setdefault((s["split"], s["model"]), s)
    rows = [
        (
            model,
            *_score_cells(s),
            *([f"{other['value']:.1%}"] if (other := found.get(("palette-folds", model))) else []),
        )
        for (split, model), s in found.items()
        if split == first["split"]
    ]
    _table(("Model", *_SCORE_HEADINGS, "On new palettes")[: len(rows[0])], rows)
    _say(f"Report: {folder / 'report.html'}")


def stylometry(result: Any, folder: Path) -> None:
    summary = result.summary
    _corpora(summary)
    _say(f"Languages: {', '.join(summary['languages']) or 'other'}. Features: {sum(summary['features'].values()):,}.")
    tops: dict[str, list[str]] = {}
    for row in result.effects.select(["class", "feature", "low"]).to_pylist():
        tops.setdefault(row["class"], []).extend([row["feature"]] * ((row["low"] or 0) > 0))
    _table(("Class", "Highest in"), [(name, " ".join(own[:5])) for name, own in tops.items()], most=_SHOWN_CLASSES)
    scores = [s for s in summary["scores"] if s["metric"] == "accuracy" and s["model"] != "ridge"]
    _table(
        ("Model", *_SCORE_HEADINGS),
        [(f"{s['model']}, {s['variant']}".removesuffix(", default"), *_score_cells(s)) for s in scores],
    )
    for name, rare in [*summary.get("prevalence", {}).items()][:_SHOWN_CLASSES]:
        found = "it is never predicted: try --balance"
        if rare["precision"] is not None:
            found = f"expect a precision of {rare['precision']:.1%} ({100 * rare['low']:.1f}-{rare['high']:.1%})"
        _say(f"If {name} is {100 * summary['options']['prevalence']:g}% of everyone, {found}.")
    _say(f"Report: {folder / 'report.html'}")


def titles(result: Any, folder: Path) -> None:
    summary, read, first = result.summary, result.summary["input"], result.summary["queries"][0]
    if summary["options"]["note"]:
        _say(summary["options"]["note"], style="bold yellow")
    many = f" for {len(summary['queries']):,} queries, of which the first is {first['query']!r}"
    _say(f"Input: {read['documents']:,} rows{many if summary['queries'][1:] else ''}.")
    _losses(read)
    _reading(read)
    groups = result.ranking[: first["groups"] + bool(first["other"])].to_pylist()
    _table(("Share", "Rows", "Group"), [(f"{g['share']:.1%}", f"{g['rows']:,}", g["name"]) for g in groups], most=20)
    scores = [
        (s["model"], s["metric"], f"{s['value']:.3f}", f"{s['low']:.3f} to {s['high']:.3f}", f"{s['baseline']:.3f}")
        for s in summary["scores"]
    ]
    _table(("Method", "Metric", "Score", "95% interval", "One cluster"), scores)
    _say(f"Report: {folder / 'report.html'}")


def ngrams(result: Any, folder: Path) -> None:
    _corpora(result.summary)
    tops: dict[str, list[str]] = {}
    for row in result.features.to_pylist():
        tops.setdefault(row["class"], []).append(repr(row["ngram"]))
    _table(("Class", "Strongest"), [(name, " ".join(own[:6])) for name, own in tops.items()], most=_SHOWN_CLASSES)
    _table(
        ("Per", *_SCORE_HEADINGS),
        [(s["unit"], *_score_cells(s)) for s in result.summary["scores"] if s["metric"] == "accuracy"],
    )
    _say(f"N-grams: {sum(result.summary['features'].values()):,}.")
    _say(f"Report: {folder / 'report.html'}")


def audit(result: Any, folder: Path) -> None:
    summary, rows = result.summary, list[tuple[str, ...]]()
    _corpora(summary)
    for s in result.scores.to_pylist():
        rows.append((s["model"] + ", control" * (s["variant"] == "control"), s["unit"], *_score_cells(s)))
    _table(("Split", "Per", *_SCORE_HEADINGS), rows)
    _say(summary["verdict"])
    for leak in summary["leaks"]:
        _say(leak["message"], style="bold yellow")
    _say(f"{'' if summary['leaks'] else 'No leak was found. '}Report: {folder / 'report.html'}")


def study(summary: dict[str, Any], folder: Path) -> None:
    rows = [
        (s["run"], s["unit"], s["metric"], *(f"{s[name]:.3f}" for name in ("value", "low", "high", "baseline")))
        for s in summary["scores"]
    ]
    _table(("Run", "Per", "Metric", "Score", "Low", "High", "Baseline"), rows)
    _say(f"Index: {folder / 'index.html'}")


def stream(summary: dict[str, Any], folder: Path | None) -> None:
    """On standard error, since the answers have standard output."""
    tally = summary["stream"]
    lines = [f"Read: {_pairs({name: tally[name] for name in ('lines', 'unreadable', 'learned')})}."]
    if tally["learned"]:
        right, same = (tally[key] / tally["learned"] for key in ("right", "same_label_as_before"))
        lines.append(f"Right before learning: {right:.1%}. Repeating the previous label would give {same:.1%}.")
    lines.append(f"Model: {folder / 'model.json'}" if folder else "The model was not saved: -o DIR would keep it.")
    print(*lines, sep="\n", file=sys.stderr)


def prediction(summary: dict[str, Any], folder: Path) -> None:
    _tally("Input", summary["input"])
    _predicted(summary)
    shares = [
        (name, f"{own['uncorrected']:.1%}", f"{own['value']:.1%}", f"{100 * own['low']:.1f}-{own['high']:.1%}")
        for name, own in summary["shares"].items()
    ]
    _table(("Class", f"Of {summary.get('shares_unit')}s, called so", "Corrected share", "95% interval"), shares)
    for warning in summary["shares_warnings"]:
        _say(warning, style="bold yellow")
    _say(f"Assignments: {folder / 'assignments.parquet'}")


def inspection(found: dict[str, Any]) -> None:
    from ...corpus.labels import same_label

    _tally("Input", found)
    for name in ("documents_per_author", "words_per_document", "repeats"):
        _say(f"{name.replace('_', ' ').capitalize()}: {_pairs(found[name])}.")
    _say(f"Repeats long enough to be duplicates: {_pairs(found['long_repeats'])}.")
    used = {same_label(name): sizes for name, sizes in found["classes"].items()}
    classes = [
        (name, *(f"{sizes.get(unit, 0):,}" for sizes in (read, used.get(same_label(name), {})) for unit in read))
        for name, read in found["classes_read"].items()
    ]
    _table(("Class", "Documents", "Authors", "Documents used", "Authors used"), classes, most=4 * _SHOWN_CLASSES)
    columns = [
        (
            name,
            f"{about['distinct'] or 0:,}",
            ", ".join(f"{v[:20]} ({n:,})" for v, n in [*about["commonest"].items()][:3]),
        )
        for name, about in found["columns"].items()
    ]
    _table(("Column", "Values", "Commonest (documents)"), columns)


def conversion(written: dict[str, Any], folder: Path) -> None:
    size = f"{written['bytes'] / 1e6:,.1f} MB"
    _say(f"{written['documents']:,} documents by {written['authors']:,} authors: {size} in {folder}")
    if written["unreadable"]:
        _say(f"{written['unreadable']:,} of them could not be read, and are kept raw. `sociolect inspect` lists them.")
    _reading(written)


def health(found: dict[str, Any]) -> None:
    _table(
        ("Part", "Version"),
        [(name, version or "not installed") for name, version in found["versions"].items()],
    )
    _table(("Stage", "Engines here"), [(stage, ", ".join(names)) for stage, names in found["engines"].items()])
    _say(f"CPU cores: {found['cores']}. GPUs in use: {', '.join(found['gpus']) or 'none'}.")
    for line in found["advice"]:
        _say(line)


def _corpora(summary: dict[str, Any]) -> None:
    if summary["options"]["note"]:
        _say(summary["options"]["note"], style="bold yellow")
    for role in ("input", "test", "target"):
        if role in summary:
            _tally(role.capitalize(), summary[role])


def _score_cells(s: dict[str, Any]) -> tuple[str, ...]:
    return f"{s['n']:,}", f"{s['value']:.1%}", f"{100 * s['low']:.1f}-{s['high']:.1%}", f"{s['baseline']:.1%}"


def _predicted(summary: dict[str, Any]) -> None:
    _table(("Predicted", "Documents"), [(name, f"{n:,}") for name, n in summary.get("predicted", {}).items()])


def _tally(role: str, read: dict[str, Any]) -> None:
    words = f", {read['words']:,} words" if "words" in read else ""
    _say(f"{role}: {_so_many(read['documents'], 'document')} by {_so_many(read['authors'], 'author')}{words}.")
    for slot, cells in read.get("colors", {}).items():
        mended = {"zeros restored": cells["restored"], "missing": cells["empty"] + cells["unreadable"]}
        counts = {"read": cells["read"]} | {name: count for name, count in mended.items() if count}
        _say(f"Colour {slot}, in column {', '.join(cells['columns'])}: {_pairs(counts)}.")
    for part in ("text", "author"):
        if set(read[f"{part}_columns"]) - {part}:
            _say(f"The {part} is in column {', '.join(read[f'{part}_columns'])}.")
    _losses(read)
    if torn := read["conflicting_authors"]["count"]:
        first = ", ".join(read["conflicting_authors"]["first"][:_SHOWN_NOTES])
        _say(f"Authors left out for conflicting labels: {torn:,}{', such as' if torn > _SHOWN_NOTES else ':'} {first}.")
    if read["rows_are_authors"]:
        each = (
            "Nearly each" if read["author_columns"] and read["used"]["authors"] < read["used"]["documents"] else "Each"
        )
        _say(f"{each} row counts as its own author. If some share one, name that column with --author.")
    elif read["documents_without_author"]:
        _say(f"{read['documents_without_author']:,} rows name no author, and each counts as its own author.")
    _reading(read)


def _losses(read: dict[str, Any]) -> None:
    if read["dropped"]:
        _say(f"Dropped: {_pairs(read['dropped'])}.")
    for row in read["unreadable_rows"][:_SHOWN_NOTES]:
        _say(f"Unreadable: {row}")


def _reading(read: dict[str, Any]) -> None:
    if others := {name: n for name, n in read["encodings"].items() if name not in ("ascii", "utf-8", "utf-8-sig")}:
        _say(f"Files not read as UTF-8: {_pairs(dict(sorted(others.items(), key=lambda pair: -pair[1])))}.")
    for note in read["notes"][:_SHOWN_NOTES]:
        _say(note)
    if read["notes"][_SHOWN_NOTES:]:
        _say("`sociolect inspect --json` has more notes.")


def _so_many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _pairs(counts: dict[str, float]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,.12g}" for name, count in counts.items()) or "none"


def _say(line: str, style: str | None = None) -> None:
    console.print(_CONTROL.sub(" ", line), style=style, soft_wrap=True)


def _table(headings: Sequence[str], rows: Sequence[Iterable[str]], most: int | None = None) -> None:
    if rows:
        hidden = len(rows) - len(rows[:most])
        table = Table(*headings, box=box.SIMPLE_HEAD, caption=f"and {hidden:,} more" if hidden else None)
        table.columns[0].overflow = "fold"  # a name must not lose its end
        for row in rows[:most]:
            table.add_row(*(_CONTROL.sub(" ", cell) for cell in row))
        console.print(table)
