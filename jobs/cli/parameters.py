"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ...corpus import InputError

_NUMBER_LISTS = {"bins": "18,28", "alpha": "1.01,1.05", "beta": "0.95,0.99", "margin": "0.1,1.5"}
_NAME_LISTS = ("lists", "features", "colors", "models", "language", "only")


def option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


_INPUTS = typer.Argument(
    metavar="INPUT...",
    help="Files, folders, archives, patterns or URLs: CSV, JSON, Parquet, xlsx, ARFF, txt, PAN, blogs, AMBIENT.",
)
Inputs = Annotated[list[str], _INPUTS]
OptionalInputs = Annotated[list[str] | None, _INPUTS]
LABEL_HELP = "The column with each author's class. 'folder' and 'file' work too."
Label = Annotated[str, option("Input", LABEL_HELP, metavar="COLUMN")]
Text = Annotated[str | None, option("Input", "The text column, if its name is unusual.", metavar="COLUMN")]
Author = Annotated[
    str | None, option("Input", "The author column, if its name is unusual, or 'none'.", metavar="COLUMN")
]
Colors = Annotated[str | None, option("Input", "The colour columns, if their names are unusual.", metavar="A,B")]
Where = Annotated[list[str] | None, option("Input", "Keep only these rows. Repeatable.", metavar="COLUMN=A,B")]
Bins = Annotated[str | None, option("Input", "Cut a numeric label into bands at these values.", metavar="18,28")]
MaxPerAuthor = Annotated[int | None, option("Input", "Use only each author's first N documents.", metavar="N")]
KeepDuplicates = Annotated[bool, option("Input", "Keep texts that several authors posted.", "--keep-duplicates")]
Encoding = Annotated[str | None, option("Input", "For files whose encoding is detected wrongly.", metavar="NAME")]
Sheet = Annotated[
    list[str] | None, option("Input", "The sheet of a workbook that has several. Repeatable.", metavar="NAME")
]

Words = Annotated[str, option("Features", "Lengths of word n-grams; 0 is none.", metavar="A-B")]
Chars = Annotated[str, option("Features", "Lengths of character n-grams; 0 is none.", metavar="A-B")]
Lowercase = Annotated[bool, option("Features", "Ignore letter case.", "--lowercase")]
MinRows = Annotated[int | None, option("Features", "Units that must have an n-gram.", show_default="2 to 10")]
MaxChars = Annotated[
    int | None, option("Features", "Of a unit's text, for character n-grams.", show_default="150 MB in all")
]
Cost = Annotated[float, option("Model", "The SVM's C.")]

Output = Annotated[Path, option("Output", "The folder to write.", "--output", "-o", metavar="DIR")]
Overwrite = Annotated[bool, option("Output", "Replace what an earlier run wrote there.", "--overwrite")]
Note = Annotated[str, option("Output", "A line for the top of the report.", show_default=False)]
AsJson = Annotated[bool, option("Output", "Print JSON.", "--json")]

Backend = Annotated[Literal["auto", "cpu", "gpu"], option("Compute", "auto takes a GPU only for large work.")]
Workers = Annotated[int | None, option("Compute", "Start a local Dask cluster of N processes.", metavar="N")]
Scheduler = Annotated[str | None, option("Compute", "Use a running Dask cluster.", metavar="ADDRESS|FILE")]


def job_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """A command's parameters, with those that were typed as comma-separated text taken apart."""
    parsed: dict[str, Any] = {"where": _conditions(given["where"])} if "where" in given else {}
    parsed |= {name: given[name].split(",") if given[name] else [] for name in _NAME_LISTS if name in given}
    parsed |= {name: _lengths(name, given[name]) for name in ("words", "chars") if given.get(name) is not None}
    return given | parsed | {name: _numbers(name, given[name]) for name in _NUMBER_LISTS if name in given}


def _conditions(typed: list[str] | None) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for condition in typed or ():
        column, equals, values = condition.partition("=")
        if not equals or column in where:
            raise InputError(f"--where takes COLUMN=A,B, once for each column, not {condition!r}.")
        where[column] = values.split(",")
    return where


def _numbers(name: str, typed: str | None) -> list[float]:
    try:
        return [float(number) for number in typed.split(",")] if typed else []
    except ValueError:
        raise InputError(f"--{name} takes numbers such as {_NUMBER_LISTS[name]}, not {typed!r}.") from None


def _lengths(name: str, typed: str) -> list[int]:
    try:
        return [int(end) for end in typed.split("-")]
    except ValueError:
        raise InputError(f"--{name} takes lengths such as 3-5, or 0 for none, not {typed!r}.") from None
