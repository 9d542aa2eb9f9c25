"""Arrays in, arrays out. The scikit-learn estimators load on first use, because scikit-learn is slow to import."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimators import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if not name[:1].isupper():  # a module of this package, which the import system goes on to find
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import estimators

    return getattr(estimators, name)
