"""scikit-learn estimators over the functions that the jobs call."""

from .lexicon import EMClusterer, ThresholdClassifier, WordListShares, WordVectorizer
from .selectors import CFSSelector, RankerSelector
from .winnow import CharacterVectorizer, WinnowClassifier

__all__ = [
    "CFSSelector",
    "CharacterVectorizer",
    "EMClusterer",
    "RankerSelector",
    "ThresholdClassifier",
    "WinnowClassifier",
    "WordListShares",
    "WordVectorizer",
]
