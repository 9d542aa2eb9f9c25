"""A user's word lists: a LIWC `.dic` file, or a table."""

import os
import re
from collections import defaultdict
from pathlib import Path

from .columns import NO_AUTHOR, PLACES, UNREADABLE, Request, key
from .decoding import decode
from .errors import InputError, some
from .pieces import read_all
from .schema import as_text
from .sources import open_corpus

MAX_CATEGORIES = 1000
_WORDS = ("word", "term", "dicterm", "entry", "token", "1")  # the last is for a file with no header
_CATEGORIES = ("category", "class", "label", "list", "topic", "emotion", "sentiment")
_MARKS = dict.fromkeys(("x", "1", "true", "yes", "y", "✓"), True) | dict.fromkeys(
    ("", "0", "false", "no", "n", "na"), False
)
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\s*")
_CONDITION = re.compile(r"[(<][^)>]*[)>]\s*\d*/?")  # LIWC 2007 has `(02 134)125/464`, of which the last is the usual


def read_dictionary(path: str | os.PathLike[str], encoding: str | None) -> dict[str, list[str]]:
    """Each category's entries. Categories are named as columns are."""
    path = Path(path).expanduser()
    pairs = _liwc(path, encoding) if path.suffix.lower() == ".dic" else _table(path, encoding)
    categories = defaultdict(list)
    for entry, category in pairs:
        if entry.strip() and category.strip():
            categories[key(category)].append(entry.strip())
    if not 0 < len(categories) <= MAX_CATEGORIES:
        raise InputError(
            f"{path} has words in {len(categories):,} categories. From 1 to {MAX_CATEGORIES:,} are allowed."
        )
    return dict(sorted(categories.items()))


def _liwc(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    lines = "\n".join(decode(path.read_bytes(), str(path), encoding)[0].splitlines())
    parts = re.split(r"(?m)^\s*%\s*$", lines, maxsplit=2)
    if len(parts) < 3:
        raise InputError(f"{path} is not a LIWC dictionary, whose numbered categories stand between two lines of %.")
    names, pairs = {int(n): name for n, name in re.findall(r"(?m)^\s*(\d+)[ \t]+([^(\t\n]+)", parts[1])}, []
    for line in filter(str.strip, parts[2].split("\n")):
        if not (found := re.fullmatch(r"\s*([^\t]+?)\s*(?:\t| (?=[\d ]+$))(.*)", line)):
            raise InputError(f"{path} gives no category on the line {line[:60]!r}.")
        numbers = _CONDITION.sub(" ", found[2]).split()
        if unknown := [number for number in numbers if not number.isdecimal() or int(number) not in names]:
            raise InputError(f"{path} gives {found[1][:40]!r} the categories {some(unknown)}, which it does not list.")
        pairs += [(found[1], names[int(number)]) for number in numbers]
    return pairs


def _table(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    """A word and a category on each row, or a word and a mark under each of its categories."""
    errors = []
    for name in _WORDS:
        try:
            with open_corpus(path, Request(name, NO_AUTHOR, everything=True, encoding=encoding)) as pieces:
                table = read_all(pieces)
            break
        except InputError as error:
            errors.append(str(error).replace(" (--text)", ""))
    else:
        raise InputError(f"{errors[0]} A dictionary has the columns word and category, or is a LIWC .dic file.")
    names = [name for name in table.column_names if name not in PLACES and not name.startswith("column")]
    columns = {name: as_text(table[name], f"{path}: {name}").fill_null("").to_pylist() for name in names}
    if broken := list(filter(None, columns.pop(UNREADABLE, ()))):
        raise InputError(f"A row of the dictionary cannot be read, in {' '.join(broken[0].split())[:200]}")
    words, marks = columns.pop("text"), {name: list(map(_mark, cells)) for name, cells in columns.items()}
    if not (named := [name for name in columns if None in marks[name] or not words]):
        return [(word, name) for name, own in marks.items() for word, mark in zip(words, own, strict=True) if mark]
    category = named[0] if len(named) == 1 else next((name for name in _CATEGORIES if name in named), None)
    flags = [own for name, own in marks.items() if name not in named]
    if (
        category is None
        or len(flags) > 1
        or (columns[category] and all(map(_NUMBER.fullmatch, columns[category])) and category not in _CATEGORIES)
    ):
        raise InputError(
            f"{path} has the columns {some(list(columns))} beside its words. Give one column named category, or one "
            "for each category that holds only X or 1 against its words. Scores and weights cannot be used."
        )
    rows = zip(words, columns[category], flags[0] if flags else [True] * len(words), strict=True)
    return [(word, name) for word, name, is_marked in rows if is_marked]  # the NRC lexicons have a column of 0 and 1


def _mark(cell: str) -> bool | None:
    """None if it is neither a mark nor the lack of one."""
    return _MARKS.get(re.sub(r"[.,]0+$", "", cell.strip().lower()))
