"""The error for anything a user can put right."""

from collections.abc import Sequence


class InputError(ValueError):
    """Says what failed, the likely cause and the remedy. The command line prints it with no traceback."""


def some(values: Sequence[object], most: int = 12) -> str:
    """The first few values, short enough for a message."""
    shown = ", ".join(repr(str(value)[:40]) for value in values[:most]) or "none"
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")
