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
from .ngrams import NgramVectorizer
from .selectors import CFSSelector, RankerSelector
from .style import ForestClassifier, MLPClassifier, StyleScaler, StyleVectorizer, SVMClassifier
from .titles import TitleClusterer
from .winnow import CharacterVectorizer, WinnowClassifier

__all__ = [
    "BoostedColorClassifier",
    "CFSSelector",
    "CharacterVectorizer",
    "ColorQuantizer",
    "EMClusterer",
    "ForestClassifier",
    "LookupClassifier",
    "MLPClassifier",
    "NBTreeClassifier",
    "NgramVectorizer",
    "PNNClassifier",
    "RankerSelector",
    "SVMClassifier",
    "SpechtClassifier",
    "StyleScaler",
    "StyleVectorizer",
    "ThresholdClassifier",
    "TitleClusterer",
    "WinnowClassifier",
    "WordListShares",
    "WordVectorizer",
]
