"""Each job's options and their defaults, shared by Python callers and the command line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..corpus import InputError
from ..corpus.selection import Selection, as_list

DEFAULT_HOLDOUT = 0.2
MAX_CLUSTERS = 100


@dataclass(frozen=True, kw_only=True)
class LexiconOptions(Selection):
    """Each field is the option of `sociolect lexicon` with that name."""

    label: str = ""
    min_count: int = 100
    ratio: float = 1.4
    raw_counts: bool = False
    min_authors: int = 5
    lists: Sequence[str] = ()
    smoothing: float = 20.0
    clusters: int | None = None
    max_clusters: int = 8
    cv_sample: int = 2000
    holdout: float | None = None  # DEFAULT_HOLDOUT, unless another corpus is clustered
    sweep: bool = False
    seed: int = 0
    note: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "lists", [str(name) for name in as_list(self.lists)])
        rules = {
            "--label names the column that holds each author's class": bool(self.label),
            "--min-count and --min-authors are at least 1": min(self.min_count, self.min_authors) >= 1,
            "--ratio is a number of at least 1": 1 <= self.ratio < math.inf,
            "--smoothing is a number of words, from 0 up": 0 <= self.smoothing < math.inf,
            f"--clusters and --max-clusters are from 1 to {MAX_CLUSTERS}": all(
                count is None or 1 <= count <= MAX_CLUSTERS for count in (self.clusters, self.max_clusters)
            ),
            "--cv-sample is 0, for all rows, or at least 10": self.cv_sample == 0 or self.cv_sample >= 10,
            "--holdout is a share of the authors, from 0 to under 1": 0 <= (self.holdout or 0) < 1,
            "--seed is a whole number, from 0 to under 2^63": 0 <= self.seed < 1 << 63,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"{rule}.")
