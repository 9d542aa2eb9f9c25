"""Arrays in, arrays out. The scikit-learn estimators load on first use, because scikit-learn is slow to import."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimators import EMClusterer, ThresholdClassifier, WordListShares, WordVectorizer

__all__ = ["EMClusterer", "ThresholdClassifier", "WordListShares", "WordVectorizer"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import estimators

    return getattr(estimators, name)
