"""Each job's options and their defaults, shared by Python callers and the command line."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import ClassVar, Literal, Self, cast

from ..corpus import InputError
from ..corpus.columns import key
from ..corpus.selection import Selection, as_list

DEFAULT_HOLDOUT = 0.2
MAX_CLUSTERS, MAX_SETTINGS, MAX_PERMUTATIONS = 100, 100_000, 9999
MAX_COLORS, MAX_FOLDS, MAX_GROUPS, MAX_NGRAM = 32, 100, 1000, 8
COLOR_MODELS = ("nbtree", "nb", "tree", "pnn", "specht", "lookup")
STYLE_MODELS = ("svm", "mlp", "forest")
MARGINS = (0.05, 0.3, 1.5)
SELECTORS = "combined chi_squared info_gain gain_ratio symmetrical_uncertainty one_r relief_f filtered cfs".split()


def _is_whole(value: object, least: int, most: int) -> bool:
    return isinstance(value, Integral) and least <= int(value) <= most


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Selection):
    """Each field is the command-line option with that name."""

    label: str = ""
    seed: int = 0
    note: str = ""

    needs_label: ClassVar[bool] = True

    def _check(self, rules: dict[str, bool]) -> None:
        shared = {
            "--label names the column that holds each author's class": bool(self.label) or not self.needs_label,
            "--seed is a whole number, from 0 to under 2^63": 0 <= self.seed < 1 << 63,
        }
        for rule, holds in (shared | rules).items():
            if not holds:
                raise InputError(f"{rule}.")


@dataclass(frozen=True, kw_only=True)
class HoldoutOptions(StudyOptions):
    holdout: float | None = None  # DEFAULT_HOLDOUT, unless another corpus is scored or clustered

    def settled(self, has_second_corpus: bool) -> Self:
        """With the holdout that applies if none was given."""
        default = 0.0 if has_second_corpus else DEFAULT_HOLDOUT
        return self if self.holdout is not None else replace(self, holdout=default)

    def _check(self, rules: dict[str, bool]) -> None:
        super()._check({"--holdout is a share of the authors, from 0 to under 1": 0 <= (self.holdout or 0) < 1} | rules)


@dataclass(frozen=True, kw_only=True)
class LexiconOptions(HoldoutOptions):
    min_count: int = 100
    ratio: float = 1.4
    raw_counts: bool = False
    min_authors: int = 5
    lists: Sequence[str] = ()
    features: Sequence[str] = ("lists",)
    cfs: bool = False
    smoothing: float = 20.0
    clusters: int | None = None
    max_clusters: int = 8
    cv_sample: int = 2000
    sweep: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "lists", [str(name) for name in as_list(self.lists)])
        object.__setattr__(self, "features", list(dict.fromkeys(map(key, as_list(self.features)))))
        rules = {
            "--features takes lists, pos or single tags": bool(self.features),
            "--sweep and --lists vary the lists, so --features must have them": "lists" in self.features
            or not (self.sweep or self.lists),
            "--min-count and --min-authors are at least 1": min(self.min_count, self.min_authors) >= 1,
            "--ratio is a number of at least 1": 1 <= self.ratio < math.inf,
            "--smoothing is a number of words, from 0 up": 0 <= self.smoothing < math.inf,
            f"--clusters and --max-clusters are from 1 to {MAX_CLUSTERS}": all(
                count is None or 1 <= count <= MAX_CLUSTERS for count in (self.clusters, self.max_clusters)
            ),
            "--cv-sample is 0, for all rows, or at least 10": self.cv_sample == 0 or self.cv_sample >= 10,
        }
        self._check(rules)


@dataclass(frozen=True, kw_only=True)
class WinnowOptions(HoldoutOptions):
    ngrams: str | os.PathLike[str] | Sequence[str] | None = None  # a file, or the n-grams themselves
    long_ngrams: int = 50
    alphabet: Literal["auto", "ascii", "learned"] = "auto"
    select: int = 53
    selector: str = "combined"
    alpha: Sequence[float] = ()
    beta: Sequence[float] = ()
    margin: Sequence[float] = ()
    grid: int = 7
    tune_rows: int | None = None

    @property
    def own_ngrams(self) -> list[str] | None:
        """`ngrams`, once any file has been read."""
        return cast(list[str] | None, self.ngrams)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("alpha", "beta", "margin"):
            object.__setattr__(self, name, list(dict.fromkeys(map(float, as_list(getattr(self, name))))))
        object.__setattr__(self, "selector", self.selector.lower().replace("-", "_"))
        n_settings = (
            len(self.alpha or range(self.grid)) * len(self.beta or range(self.grid)) * len(self.margin or MARGINS)
        )
        rules = {
            "--long-ngrams is from 0 to 5,000": 0 <= self.long_ngrams <= 5000,
            "--alphabet is auto, ascii or learned": self.alphabet in ("auto", "ascii", "learned"),
            "--select is a number of features, or 0 for no selection": self.select >= 0,
            f"--selector is one of {', '.join(SELECTORS)}": self.selector in SELECTORS,
            "--alpha takes numbers above 1, up to 1,000": all(1 < alpha <= 1000 for alpha in self.alpha),
            "--beta takes numbers between 0 and 1": all(0 < beta < 1 for beta in self.beta),
            "--margin takes numbers from 0 up": all(0 <= margin < math.inf for margin in self.margin),
            f"--grid is at least 2, and the settings at most {MAX_SETTINGS:,}": self.grid > 1
            and n_settings <= MAX_SETTINGS,
            "--tune-rows is at least 100": self.tune_rows is None or self.tune_rows >= 100,
        }
        self._check(rules)


@dataclass(frozen=True, kw_only=True)
class ColorsOptions(StudyOptions):
    colors: Sequence[str] = ()
    bits: int = 3
    rounding: Literal["nearest", "truncate"] = "nearest"
    models: Sequence[str] = COLOR_MODELS  # beside the headline
    folds: int = 10
    sweep: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        models = dict.fromkeys(key(name) for name in as_list(self.models))
        object.__setattr__(self, "models", [name for name in models if name != "boost"])
        object.__setattr__(self, "colors", [str(name) for name in as_list(self.colors)])
        n_named = len(set(map(key, self.colors)) - {""})
        rules = {
            "--text does not apply, since no text is read": self.text is None,
            f"--colors names up to {MAX_COLORS} columns, each once": n_named == len(self.colors) <= MAX_COLORS,
            "--bits is a whole number from 1 to 8": _is_whole(self.bits, 1, 8),
            "--rounding is nearest or truncate": self.rounding in ("nearest", "truncate"),
            f"--models takes some of boost, {', '.join(COLOR_MODELS)}": set(self.models) <= set(COLOR_MODELS),
            f"--folds is from 2 to {MAX_FOLDS}": _is_whole(self.folds, 2, MAX_FOLDS),
        }
        self._check(rules)


@dataclass(frozen=True, kw_only=True)
class StylometryOptions(StudyOptions):
    language: Sequence[str] = ()  # detected if none is given
    utc_offset: float | None = None
    models: Sequence[str] = STYLE_MODELS
    folds: int = 10
    svm_rows: int = 8000
    balance: bool = False
    prevalence: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, nothing in (("models", "none"), ("language", "auto")):
            names = dict.fromkeys(key(name) for given in as_list(getattr(self, option)) for name in given.split(","))
            object.__setattr__(self, option, [name for name in names if name != nothing])
        rules = {
            "--language is auto, en, ar, en,ar or other": set(self.language) <= {"en", "ar", "other"},
            "--utc-offset is in hours, from -12 to 14": -12 <= (self.utc_offset or 0) <= 14,
            f"--models takes some of {', '.join(STYLE_MODELS)}, or none": set(self.models) <= set(STYLE_MODELS),
            f"--folds is from 3 to {MAX_FOLDS}": _is_whole(self.folds, 3, MAX_FOLDS),
            "--svm-rows is 0, for all, or at least 100": self.svm_rows == 0 or self.svm_rows >= 100,
            "--prevalence is a share between 0 and 1, such as 0.01, and needs a model": self.prevalence is None
            or (0 < self.prevalence < 1 and bool(self.models)),
        }
        self._check(rules)


@dataclass(frozen=True, kw_only=True)
class TitlesOptions(StudyOptions):
    query: str = ""
    snippet: str | None = None
    by: str | None = None
    method: Literal["default", "paper"] = "default"
    clusters: int | None = None
    literal: bool = False

    needs_label = False

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "query", " ".join(as_list(self.query)))
        rules = {
            "--author and --max-per-author do not apply to titles": not self.author and not self.max_per_author,
            "--method is default or paper": self.method in ("default", "paper"),
            f"--clusters is from 1 to {MAX_GROUPS:,}": self.clusters is None or _is_whole(self.clusters, 1, MAX_GROUPS),
            "--clusters does not go with --method paper, which sets its own": not self.clusters
            or self.method != "paper",
        }
        self._check(rules)


@dataclass(frozen=True, kw_only=True)
class SVMOptions(StudyOptions):
    words: Sequence[int] = (1, 2)  # the shortest and the longest, or none
    chars: Sequence[int] | None = (3, 5)
    lowercase: bool = False
    min_rows: int | None = None  # None here and below: by the input's size
    max_chars: int | None = None
    folds: int | None = None
    cost: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("words", "chars"):
            if (ends := getattr(self, name)) is not None:
                object.__setattr__(self, name, [end for end in as_list(ends) if end])
        are_ranges = all(
            len(ends) <= 2 and all(_is_whole(end, 1, MAX_NGRAM) for end in ends) and list(ends) == sorted(ends)
            for ends in (self.words or (), self.chars or ())
        )
        rules = {
            f"--words and --chars take lengths up to {MAX_NGRAM}, such as 3-5, or one of them 0": are_ranges
            and bool(self.words or self.chars),
            "--min-rows and --max-chars are at least 1": all(
                count is None or _is_whole(count, 1, 1 << 30) for count in (self.min_rows, self.max_chars)
            ),
            f"--folds is from 2 to {MAX_FOLDS}": self.folds is None or _is_whole(self.folds, 2, MAX_FOLDS),
            "--cost is above 0, up to 1,000": 0 < self.cost <= 1000,
        }
        self._check(rules)


@dataclass(frozen=True, kw_only=True)
class NgramsOptions(SVMOptions):
    unit: Literal["author", "document"] = "author"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check({"--unit is author or document": self.unit in ("author", "document")})


@dataclass(frozen=True, kw_only=True)
class AuditOptions(SVMOptions):
    words: Sequence[int] = (1,)
    chars: Sequence[int] | None = None  # 1 and 2 for a script with no spaces
    folds: int | None = 5
    confounder: str | None = None
    permutations: int | None = None  # by the input's size

    def __post_init__(self) -> None:
        super().__post_init__()
        rules = {
            "--keep-duplicates does not apply, since the audit scores with and without them": not self.keep_duplicates,
            "--confounder names a column other than the label": key(self.confounder or "") != key(self.label),
            f"--permutations is from 19, the fewest that can reach p = 0.05, to {MAX_PERMUTATIONS:,}": (
                self.permutations is None or _is_whole(self.permutations, 19, MAX_PERMUTATIONS)
            ),
        }
        self._check(rules)
