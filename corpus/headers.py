"""Which row of a sheet or a CSV file names its columns, and what they hold if none does."""

import itertools
import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .columns import PLACES, Request, key
from .errors import InputError
from .files import printable
from .labels import same_label

SEARCHED_ROWS, SAMPLED_ROWS = 50, 2000
Row = Sequence[str]

_DATA = re.compile(r"[-+]?\d[\d.,:/ -]*|(\S+\s+){4}.*", re.S)  # a number, a date or a sentence


@dataclass(frozen=True)
class Header:
    names: list[str]
    first: int  # the first row of data
    is_written: bool
    notes: list[str]


def named_row(rows: Sequence[Row], request: Request) -> tuple[int, int] | None:
    """How many known names the likeliest header has, and where it is."""
    contents = {name for name in request.content if not name.isdigit()}
    asked = contents | {
        name for name in map(key, (*request.others, request.author or "")) if name and not name.isdigit()
    }
    known, found = asked | request.names("author") | {n for n in request.result_names if not n.isdigit()}, []
    fullest, is_one_column = 0, all(_filled(row) < 2 for row in rows)
    for at, row in enumerate(rows):
        keys = [key(cell) if len(cell) < 400 else "" for cell in row]
        n_known, filled = len(known.intersection(keys)), _filled(row)
        # One name alone may be a title, or data: below a row like itself, or in a column that repeats it.
        stands_out = (filled > 1 or is_one_column) and fullest < max(2 - is_one_column, filled - 1)
        if not asked.isdisjoint(keys) and (n_known > 1 or (stands_out and not _recurs(rows[at:]))):
            found.append((n_known, -at))
        fullest = max(fullest, filled)
    return (max(found)[0], -max(found)[1]) if found else None


def find(
    rows: Iterable[Row], last_rows: Callable[[], Sequence[Row]], request: Request, where: str, base: str
) -> Header:
    """`last_rows` tell what a sorted file's first ones do not. `where` is for errors, and `base` for notes."""
    rows, base = iter(rows), printable(base)
    head = list(itertools.islice(rows, SEARCHED_ROWS))
    if not any(map(_filled, head)):
        raise InputError(f"{where} is empty.")
    if named := named_row(head, request):
        at = named[1]
    else:
        usual = statistics.median_high(filter(None, map(_filled, head)))
        at = next(at for at, row in enumerate(head) if _filled(row) >= min(2, usual) and len(row) >= usual)
    titles = sum(_filled(row) > 0 for row in head[:at])
    notes = [f"{base}: {titles} title {'row was' if titles == 1 else 'rows were'} passed over."] if titles else []
    sample = [] if named else [*head[at:], *itertools.islice(rows, SAMPLED_ROWS)]
    is_bare_list = bool(request.results) and all(_filled(row) < 2 for row in head)
    if named or not (is_bare_list or _starts_with_data(sample)):
        return Header(list(head[at]), at + 1, True, notes)

    is_counted = [cell for cell in sample[0] if cell] == [str(n) for n in range(max(2, _filled(sample[0])))]  # pandas
    width = statistics.mode(len(row) for row in sample if _filled(row))
    sample = [*sample[is_counted:], *last_rows()[-SAMPLED_ROWS:]]
    names = _guess([row for row in sample if len(row) == width and _filled(row)], width, request, where)
    choices = ", ".join(f"column {n} is read as {name!r}" for n, name in enumerate(names, 1) if name != str(n))
    return Header(names, at + is_counted, False, [*notes, f"{base} has no header{': ' * bool(choices)}{choices}."])


def _filled(row: Row) -> int:
    return sum(bool(cell) and not cell.isspace() for cell in row)


def _starts_with_data(rows: Sequence[Row]) -> bool:
    """A survey's questions look like data too, but are none of their columns' few answers."""
    if _recurs(rows):
        return True
    for at, cell in enumerate(rows[0]):
        answers = [same_label(row[at][:400]) for row in rows[1:] if at < len(row) and row[at].strip()]
        if (
            cell.strip()
            and not cell.isdigit()
            and 0 < 5 * len(set(answers)) <= len(answers)
            and same_label(cell) not in answers
        ):
            return False
    return any(_DATA.fullmatch(cell.strip()) for cell in rows[0])


def _recurs(rows: Sequence[Row]) -> bool:
    """Whether a cell of the first row comes again in its column, other than in a copy of that row."""
    first = dict(enumerate(same_label(cell[:400]) for cell in rows[0]))
    return any(
        label and at < len(row) and len(row[at]) < 400 and same_label(row[at]) == label
        for row in rows[1:SEARCHED_ROWS]
        if list(map(same_label, row[:2])) != list(map(same_label, rows[0][:2]))
        for at, label in first.items()
    )


def _guess(rows: Sequence[Row], width: int, request: Request, where: str) -> list[str]:
    """Columns go by their numbers, but for a text, an author and a label that only one of them can be."""
    names = [str(number) for number in range(1, width + 1)]
    columns = {name: [row[at] for row in rows] for at, name in enumerate(names)}
    columns = {name: cells for name, cells in columns.items() if _filled(cells) > len(rows) // 20}

    def unclear(what: str, option: str) -> InputError:
        examples = (f"{name} ({next(filter(str.strip, cells)).strip()[:20]!r})" for name, cells in columns.items())
        return InputError(
            f"{where} has no header, and {what} could be any of columns {', '.join(examples)}. "
            f"Give its number with {option}, or add a header."
        )

    roles, (earlier_text, earlier_author) = {}, request.preferred
    if (text := key(request.text or "")) not in names and not request.colors:
        words = {name: sum(len(cell.split()) + len(cell) / 20 for cell in cells) for name, cells in columns.items()}
        text, *rest = sorted(words, key=words.__getitem__, reverse=True) or names
        if rest and words[text] < 1.5 * words[rest[0]]:
            if earlier_text not in names:
                raise unclear("the text", "--text")
            text = earlier_text
        roles[text] = "text"
    author = key(request.author or "")
    if earlier_author in names and earlier_author != text and earlier_text in (None, text):  # the same layout
        roles[author := earlier_author] = "author"
    if request.colors and request.content.isdisjoint(names):
        raise unclear("the colours", "--colors")
    for name in (text, author, *dict(request.colors).values()):
        columns.pop(name, None)

    values = {name: [same_label(cell) for cell in cells] for name, cells in columns.items()}
    wanted = [name for name in map(key, request.others) if name not in (*names, *PLACES)]
    label = next((name for name in map(key, request.others[:1]) if name in values), None)
    if not label and len(values) in (1, 2):
        label, *other = sorted(values, key=lambda name: len(set(values[name])))
        if other and (not _varies(values[label]) or not _follows(values[label], values[other[0]])):
            label = None
    if wanted:
        if not label or len(wanted) > 1 or label in map(key, request.others):
            raise unclear(repr(wanted[0]), "--label or --where" if len(request.others) > 1 else "--label")
        roles[label] = wanted[0]
    if label and not author and request.tiers("author"):
        authors = [name for name in values if name != label and _decides(values[name], values[label])]
        if len(authors) > 1 or (authors and not _varies(values[label])):
            columns = {name: columns[name] for name in authors}
            raise unclear("the author", "--author (or --author none)")
        roles |= dict.fromkeys(authors, "id")
    return [roles.get(name, name) for name in names]


def _varies(column: Sequence[str]) -> bool:
    return len(set(column) - {""}) > 1


def _follows(label: Sequence[str], column: Sequence[str]) -> bool:
    return _decides(column, label) and not _decides(label, column)


def _decides(column: Sequence[str], label: Sequence[str]) -> bool:
    """Whether nearly all rows that agree in `column` agree in `label`, as one author's do."""
    pairs = {pair for pair in zip(column, label, strict=True) if all(pair)}
    return len(pairs) <= 1.05 * len({value for value, _ in pairs})
