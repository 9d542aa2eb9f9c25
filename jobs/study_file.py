"""A study's TOML file, as the runs that it asks for. Every option is checked before any run starts."""

import difflib
import itertools
import math
import os
import re
import tomllib
import typing
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ..corpus import InputError, locations
from ..corpus.errors import some
from ..corpus.selection import as_list
from ..corpus.sources import names_of
from . import options as o

MAX_RUNS = 1000
OPTIONS: dict[str, type[o.StudyOptions]] = {
    "lexicon": o.LexiconOptions,
    "winnow": o.WinnowOptions,
    "colors": o.ColorsOptions,
    "stylometry": o.StylometryOptions,
    "titles": o.TitlesOptions,
    "ngrams": o.NgramsOptions,
    "audit": o.AuditOptions,
}
# Each job's arguments that name files, but for `inputs`.
_CORPORA = {"lexicon": ("test", "target"), "titles": (), "audit": ()}
_FILES = {"stylometry": ("dictionary", "treebank"), "winnow": ("ngrams",)}
_NOT_FOR = {"colors": {"text", "keep_duplicates"}, "audit": {"keep_duplicates"}, "titles": {"author", "max_per_author"}}


@dataclass(frozen=True)
class Run:
    name: str  # of its folder
    table: str  # the name of its [[run]]
    job: str
    arguments: dict[str, Any]  # of the job's `run`
    options: o.StudyOptions
    varied: dict[str, Any]  # its place in the grid, as a summary may show it

    @property
    def corpora(self) -> list[str]:
        return [path for name in ("inputs", "test", "target") for path in self.arguments.get(name, [])]

    @property
    def files(self) -> list[str]:
        """The others that it reads."""
        return [path for name in _FILES.get(self.job, ()) if isinstance(path := self.arguments.get(name), str)]


def read_study(path: Path, data: Path | None) -> list[Run]:
    """Relative paths start at `data`, or else at the file's folder."""
    try:
        shared = _spelled(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
    tables = shared.pop("run", None)
    if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise InputError(f'{path} lists no runs. Start each with a line [[run]], and then one such as job = "lexicon".')
    runs, seen = list[Run](), Counter[str]()
    for number, table in enumerate(map(_spelled, tables), 1):
        try:
            runs += _expand(table, shared, seen, data or path.parent, MAX_RUNS - len(runs))
        except InputError as error:
            raise InputError(f"Run {number} of {path}: {error}") from None
    known = {name for run in runs for name in _hints(run.job)}
    if unknown := sorted(set(shared) - known):
        raise InputError(f"{path}: none of its jobs has the option {unknown[0]!r}.{_suggestion(unknown[0], known)}")
    if twice := [name for name, count in Counter(run.name.casefold() for run in runs).items() if count > 1]:
        raise InputError(f"{path}: two runs would share the folder {twice[0]!r}. Give each its own name or values.")
    return runs


def _expand(table: dict[str, Any], shared: dict[str, Any], seen: Counter[str], base: Path, room: int) -> Iterator[Run]:
    if (job := str(table.pop("job", "")).lower()) not in OPTIONS:
        raise InputError(f"job is one of {', '.join(OPTIONS)}, not {job!r}.")
    seen[job] += "name" not in table
    name, grid = str(table.pop("name", job if seen[job] == 1 else f"{job}-{seen[job]}")), table.pop("vary", {})
    if not re.fullmatch(r"\w[\w-]{0,60}", name):
        raise InputError(f"A name is a short word of letters, digits and hyphens, not {name!r}.")
    if not isinstance(grid, dict) or not all(isinstance(values, list) and values for values in grid.values()):
        raise InputError("vary gives a list of values for each option, such as vary = { seed = [0, 1] }.")
    if math.prod(map(len, (grid := _spelled(grid)).values())) > room:
        raise InputError(f"A study has at most {MAX_RUNS:,} runs.")
    hints = _hints(job)
    for cell in itertools.product(*grid.values()):
        varied = dict(zip(grid, cell, strict=True))
        arguments = {option: value for option, value in shared.items() if option in hints} | table | varied
        for option, value in arguments.items():
            if option not in hints:
                raise InputError(f"{job} has no option {option!r}.{_suggestion(option, set(hints))}")
            if not _fits(value, hints[option]):
                raise InputError(f"{option} cannot be {value!r}. Write numbers without quotes, and lists as [1, 2].")
        if not arguments.get("inputs"):
            raise InputError('It has no inputs. Add a line such as inputs = "posts.csv".')
        for option in arguments.keys() & {"inputs", "test", "target"}:
            arguments[option] = [_located(path, base) for path in as_list(arguments[option])]
        for option in arguments.keys() & set(_FILES.get(job, ())):
            if isinstance(arguments[option], str):
                arguments[option] = _located(arguments[option], base)
        settings = {own.name: arguments[own.name] for own in fields(OPTIONS[job]) if own.name in arguments}
        parts = (_part_of_name(job, option, value, grid[option]) for option, value in varied.items())
        shown = {option: _shown(job, option, value) for option, value in varied.items()}
        yield Run("_".join([name, *parts]), name, job, arguments, OPTIONS[job](**settings), shown)


def _shown(job: str, option: str, value: Any) -> Any:
    """Paths lose their folders and passwords, as in any summary."""
    is_file = option in _FILES.get(job, ()) and isinstance(value, str)
    return names_of(value) if is_file or option in ("inputs", "test", "target") else value


def _part_of_name(job: str, option: str, value: Any, values: list[Any]) -> str:
    """A value's place in its list stands for it if it is long, or is spelled like another."""
    spellings = [re.sub(r"[^\w.+]+", "-", str(_shown(job, option, own))).strip("-.").casefold() for own in values]
    is_plain = len(set(spellings)) == len(values) and all(0 < len(own) <= 30 for own in spellings)
    return f"{option}-{spellings[values.index(value)] if is_plain else values.index(value) + 1}"


def _hints(job: str) -> dict[str, Any]:
    paths = dict.fromkeys(("inputs", *_CORPORA.get(job, ("test",))), Sequence[str]) | dict.fromkeys(
        _FILES.get(job, ()), str
    )
    hints = paths | typing.get_type_hints(OPTIONS[job])
    return {name: hint for name, hint in hints.items() if name not in {"needs_label", *_NOT_FOR.get(job, ())}}


def _fits(value: Any, hint: Any) -> bool:
    kind, parts = typing.get_origin(hint), typing.get_args(hint)
    if kind is Sequence:
        return not isinstance(value, dict) and all(_fits(item, parts[0]) for item in as_list(value))
    if kind is Mapping:
        return isinstance(value, dict)
    if kind in (typing.Literal, os.PathLike):
        return isinstance(value, str)
    return any(_fits(value, part) for part in parts) if parts else type(value) in (hint, int if hint is float else hint)


def _spelled(table: dict[str, Any]) -> dict[str, Any]:
    """An option may have the command line's hyphens."""
    spelled = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if len(spelled) < len(table):
        raise InputError(f"An option is given twice among {some(list(table))}.")
    return spelled


def _located(path: str, base: Path) -> str:
    if path in ("", locations.STDIN):
        raise InputError("A study reads files and URLs, not standard input.")
    return path if locations.is_url(path) else str(base.expanduser() / Path(path).expanduser())


def _suggestion(name: str, known: set[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, sorted(known), 1))
