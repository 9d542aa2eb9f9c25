"""scikit-learn estimators over the functions that the jobs call."""

from .colors import (
    BoostedColorClassifier,
    ColorQuantizer,
    LookupClassifier,
    NBTreeClassifier,
    PNNClassifier,
    SpechtClassifier,
)
from .lexicon import EMClusterer, ThresholdClassifier, WordListShares, WordVectorizer
from .selectors import CFSSelector, RankerSelector
from .winnow import CharacterVectorizer, WinnowClassifier

__all__ = [
    "BoostedColorClassifier",
    "CFSSelector",
    "CharacterVectorizer",
    "ColorQuantizer",
    "EMClusterer",
    "LookupClassifier",
    "NBTreeClassifier",
    "PNNClassifier",
    "RankerSelector",
    "SpechtClassifier",
    "ThresholdClassifier",
    "WinnowClassifier",
    "WordListShares",
    "WordVectorizer",
]
