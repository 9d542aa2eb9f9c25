"""The start of a study: read a labelled corpus once, and put its authors on two sides."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cluster.partitions import WORDS, Counted, Keep
from ..corpus import InputError
from ..corpus.columns import UNREADABLE, key
from ..corpus.errors import some
from ..corpus.roster import EXAMPLES, Roster, make_roster
from ..corpus.selection import Selection
from .evaluation.split import held_out
from .job import Job
from .options import StudyOptions

MAX_CLASSES = 256
_FEW_UNREADABLE, _UNREADABLE_SHARE = 10, 0.1

_HINTS = {
    "conflicting_labels": "An author must keep to one class: is --author the right column?",
    "author_in_test": "An author id that is also in the test corpus cannot train.",
    "duplicate": "--keep-duplicates keeps texts that several authors posted.",
}


@dataclass(frozen=True)
class Sides:
    """A counted corpus. `held` marks the rows of the side that nothing is learned from."""

    corpus: Counted
    roster: Roster
    held: np.ndarray
    tallies: dict[str, Any]

    @property
    def training(self) -> np.ndarray:
        return self.roster.used & ~self.held

    @property
    def scored(self) -> np.ndarray:
        return self.roster.used & self.held


def tally(corpus: Counted, roster: Roster, first_row: int = 0, quoting: bool = False) -> dict[str, Any]:
    """The `input` object of a summary, for a corpus whose rows start at `first_row` of the roster."""
    notes = reading_notes(corpus, quoting)
    rows = slice(first_row, first_row + len(corpus.rows))
    found: dict[str, Any] = {"words": int(corpus.words.sum())} if WORDS in corpus.rows.column_names else {}
    read = roster.tally(rows)
    n_written = read["documents"] - sum(read["dropped"].get(reason, 0) for reason in ("unreadable", "empty"))
    found["rows_are_authors"] = not notes["author_columns"] or read["authors"] >= max(2, 0.98 * n_written)
    return read | found | notes


def reading_notes(corpus: Counted, quoting: bool = False) -> dict[str, Any]:
    """What the readers chose, and the first rows that they could not read."""
    notes = {name: dict(counts) if name == "encodings" else sorted(counts) for name, counts in corpus.notes.items()}
    if len(notes["notes"]) > EXAMPLES:
        notes["notes"] = [*sorted(notes["notes"])[:EXAMPLES], f"And {len(notes['notes']) - EXAMPLES:,} more notes."]
    return {"unreadable_rows": _unreadable(corpus, quoting)[1], **notes}


def _unreadable(corpus: Counted, quoting: bool) -> tuple[int, list[str]]:
    """How many rows could not be read, and the first of them. Only `inspect` and errors quote a row."""
    if UNREADABLE not in corpus.rows.column_names:
        return 0, []
    cells = corpus.rows[UNREADABLE]
    rows = np.flatnonzero(cells.is_valid())
    first = [(row + 1, *cells[row].as_py().partition("\n")[::2]) for row in rows[:EXAMPLES].tolist()]
    return len(rows), [f"row {row:,}, in {cause}" + f": {raw[:60]!r}" * quoting for row, cause, raw in first]


def read_rows(job: Job, role: str, keep: Keep) -> Counted:
    """A few broken rows are counted and left out. Many mean that the file was misunderstood."""
    corpus = job.read(role, keep)
    count, first = _unreadable(corpus, quoting=True)
    if count > max(_FEW_UNREADABLE, len(corpus.rows) * _UNREADABLE_SHARE):
        raise InputError(
            f"{count:,} of {len(corpus.rows):,} rows cannot be read, such as {first[0]}. In a CSV file, quote cells "
            'that hold the separator or a line break, and write " inside them as "". `sociolect inspect` lists more.'
        )
    return corpus


def read_unlabelled(job: Job, role: str, keep: Keep) -> tuple[Counted, Roster]:
    """A corpus to be labelled, in which every text takes part."""
    corpus = read_rows(job, role, keep)
    roster = make_roster(corpus.rows, Selection(keep_duplicates=True))
    if not (corpus.words if keep == "counts" else roster.used).any():
        raise InputError(f"The corpus to label has no words in its {len(corpus.rows):,} rows.")
    return corpus, roster


def read_sides(job: Job, selection: StudyOptions, keep: Keep, holdout: float = 0) -> Sides:
    """Hold out a share of the authors, or else the whole of the `test` corpus."""
    first = read_rows(job, "inputs", keep)
    second = read_rows(job, "test", keep) if "test" in job.sources else None
    with job.runner.stage("split", "numpy"):
        if second:
            corpus, n_first = first.followed_by(second), len(first.rows)
            roster = make_roster(corpus.rows, selection, test_from=n_first)
            tallies = {"input": tally(first, roster), "test": tally(second, roster, n_first)}
            _check_shared_ids(tallies, selection)
            sides = Sides(corpus, roster, np.arange(len(corpus.rows)) >= n_first, tallies)
        else:
            roster = make_roster(first.rows, selection)
            held = held_out(roster.ids, holdout, selection.seed)[roster.author]
            sides = Sides(first, roster, held, {"input": tally(first, roster)})
        _check(sides, selection, holdout)
    return sides


def _check_shared_ids(tallies: dict[str, Any], selection: Selection) -> None:
    read = tallies["input"]
    if (theirs := tallies["test"]["author_columns"]) != read["author_columns"]:
        tallies["test"]["notes"].append(
            f"The input's authors are in {some(read['author_columns'])} and the test corpus's in {some(theirs)}. "
            "Someone who is in both under different ids is not kept out of training."
        )
    one_row_each = all(side["rows_are_authors"] for side in tallies.values())
    is_guess = not selection.author and any(key(name) == "id" for name in read["author_columns"])
    if is_guess and one_row_each and "author_in_test" in read["dropped"]:
        raise InputError(
            "The input and the test corpus share values of 'id', which differs on every row. "
            "If it names people, say --author id. If it numbers rows, say --author none."
        )


def _check(sides: Sides, selection: Selection, holdout: float) -> None:
    roster, read = sides.roster, sides.tallies["input"]
    classes = [name for name, sizes in read["classes"].items() if sizes["documents"]]
    if len(classes) < 2:
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in read["dropped"].items())
        hint = "".join(f" {_HINTS[reason]}" for reason in read["dropped"] if reason in _HINTS)
        raise InputError(
            f"Two or more classes are needed, but the rows in use have {len(classes)} of {selection.label!r}: "
            f"{some(classes)}. {read['documents']:,} rows were read and {dropped or 'none'} dropped.{hint}"
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{selection.label!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            "Cut numbers into bands with --bins, or keep some classes with --where."
        )
    if unknown := [name for name in roster.classes if name not in classes]:
        raise InputError(
            f"The test corpus has classes {some(unknown)}, but the input has {some(classes)}. "
            "Give a class the same name in both, or leave the others out with --where."
        )
    if "test" in sides.tallies and not sides.scored.any():
        raise InputError(f"The test corpus has no row left to score. Dropped: {sides.tallies['test']['dropped']}.")
    trained = np.bincount(roster.label[sides.training], minlength=len(classes)) > 0
    if trained.sum() < 2 or (holdout and not trained[roster.label[sides.scored]].any()):
        raise InputError(
            f"{read['used']['authors']:,} authors in {len(classes)} classes are too few to hold out {holdout:.0%}: "
            "two classes must train, and one of them be scored. Change --holdout; 0 learns from everyone."
        )
