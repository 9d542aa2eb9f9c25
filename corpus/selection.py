"""The options that say what a job reads. It imports nothing heavy, so that `--help` stays quick."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import InputError


def as_list(values: Any) -> list[Any]:
    """Python callers may give one value where several are allowed."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which columns and rows a job reads. Each field is the command-line option of that name."""

    label: str | None = None
    text: str | None = None
    author: str | None = None
    where: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    bins: Sequence[float] = ()
    max_per_author: int | None = None
    keep_duplicates: bool = False
    encoding: str | None = None
    sheet: Sequence[str] = ()

    def __post_init__(self) -> None:
        where = {name: [str(value) for value in as_list(values)] for name, values in (self.where or {}).items()}
        object.__setattr__(self, "where", where)
        object.__setattr__(self, "bins", [float(edge) for edge in as_list(self.bins)])
        object.__setattr__(self, "sheet", [str(name) for name in as_list(self.sheet)])
        try:
            b"?".decode(self.encoding or "ascii", "replace")
        except LookupError, UnicodeError:
            raise InputError(f"{self.encoding!r} is not an encoding. Try utf-8, utf-16, cp1252 or cp1256.") from None
        if self.bins and not self.label:
            raise InputError("--bins cuts a label into bands. Name the label with --label.")
        if self.max_per_author is not None and self.max_per_author < 1:
            raise InputError("--max-per-author is at least 1.")
