"""What `lexicon` learns: word lists, and named clusters and a threshold for documents and for authors."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cluster import wordlists as passes
from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..corpus.roster import Roster
from ..kernels import wordlists
from ..kernels.cfs import cfs
from ..kernels.engines import Backend
from ..kernels.mixture import Mixture, fit_mixture
from ..kernels.points import crosstab
from ..kernels.ranking import Ranking
from ..kernels.sparse import Rows
from ..kernels.threshold import Threshold, fit_threshold
from ..kernels.words import UNICODE_VERSION
from .assignments import Assigner, named
from .options import LexiconOptions
from .runs import FORMAT, Table
from .saved_model import SavedModel

UNITS = ("author", "document")
# On few rows cross-validation often settles for one cluster, which gives every row the same class.
_FEW_ROWS, _CLUSTERS_FOR_FEW_ROWS = 200, 4
_CFS_ROWS = 50_000


@dataclass(frozen=True)
class Sample:
    """Documents or authors: their words on each list, all their words, their class and their author."""

    hits: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray
    authors: np.ndarray

    def on_lists(self, lists: Sequence[int] | np.ndarray) -> Sample:
        return Sample(self.hits[:, lists], self.sizes, self.labels, self.authors)


def samples(roster: Roster, sizes: np.ndarray, hits: np.ndarray, chosen: np.ndarray) -> dict[str, Sample]:
    """The chosen rows by unit, in the roster's order, so that sorting a corpus changes no result."""
    rows = roster.order[chosen[roster.order]]
    documents = Sample(hits.take(rows, 0), sizes[rows], roster.label[rows], roster.author[rows])
    firsts = np.flatnonzero(np.diff(documents.authors, prepend=-1))
    pooled = (np.add.reduceat(counts, firsts) for counts in (documents.hits, documents.sizes))
    return {
        "author": Sample(next(pooled), next(pooled), documents.labels[firsts], documents.authors[firsts]),
        "document": documents,
    }


@dataclass(frozen=True)
class UnitModel:
    """The classifier for documents, or the one for authors."""

    prior: np.ndarray  # each list's and tag's mean share on the labelled side
    smoothing: float
    mixture: Mixture
    votes: np.ndarray  # the labelled side's rows, by cluster and class
    names: np.ndarray  # each cluster's class
    threshold: Threshold
    curve: np.ndarray  # the cross-validated log-likelihood of one cluster, of two, and so on
    engine: str
    columns: np.ndarray | None = None  # those of the lists and then the tags that EM uses, if not all

    @property
    def used(self) -> np.ndarray:
        return np.arange(len(self.prior)) if self.columns is None else self.columns

    def features(self, hits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return wordlists.shares(hits, sizes, self.prior, self.smoothing)

    def predict(self, hits: np.ndarray, sizes: np.ndarray) -> dict[str, np.ndarray]:
        """Each row's `cluster` and its `probability`, and the row's class by `em` and by `threshold`."""
        points = self.features(hits, sizes)
        clusters, probabilities, _ = self.mixture.assign(_on(points, self.columns))
        by_model = {
            "em": self.names[clusters],
            "threshold": self.threshold.predict(points[:, : len(self.threshold.owners)]),
        }
        return {"cluster": clusters, "probability": probabilities, **by_model}


def fit_unit(
    labelled: Sample,
    clustered: Sample,
    owners: np.ndarray,
    n_classes: int,
    options: LexiconOptions,
    backend: Backend,
) -> UnitModel:
    """Cluster rows without their labels, and name each cluster after most of the labelled rows it takes in."""
    prior = wordlists.shares(labelled.hits, labelled.sizes).mean(0)
    known, unknown = (wordlists.shares(s.hits, s.sizes, prior, options.smoothing) for s in (labelled, clustered))
    threshold = fit_threshold(known[:, : len(owners)], owners, labelled.labels)
    columns = _choose_columns(known, labelled.labels, len(owners), options)
    known, unknown = _on(known, columns), _on(unknown, columns)
    fewest = _CLUSTERS_FOR_FEW_ROWS if len(unknown) < _FEW_ROWS else 1
    fit = fit_mixture(unknown, options.clusters, options.max_clusters, options.cv_sample, options.seed, backend, fewest)
    votes = crosstab(fit.mixture.assign(known)[0], labelled.labels, len(fit.mixture.weights), n_classes)

    class_sizes = votes.sum(0)
    class_sums = np.stack([np.bincount(labelled.labels, column, n_classes) for column in known.T], axis=1)
    class_means = class_sums / np.maximum(class_sizes, 1)[:, None]
    distances = ((fit.mixture.means[:, None] - class_means) ** 2).sum(2)
    tied = (votes == votes.max(1, keepdims=True)) & (class_sizes > 0)
    names = np.where(tied, distances, np.inf).argmin(1)  # a tie goes to the nearest class
    curve = np.array(fit.curve)
    return UnitModel(prior, options.smoothing, fit.mixture, votes, names, threshold, curve, fit.engine, columns)


def _choose_columns(points: np.ndarray, labels: np.ndarray, n_lists: int, options: LexiconOptions) -> np.ndarray | None:
    """None stands for all. A tag that nobody uses would only give every cluster a spike."""
    if list(options.features) == ["lists"] and not options.cfs:
        return None
    columns = np.arange(0 if "lists" in options.features else n_lists, points.shape[1])
    columns = columns[points[:, columns].any(axis=0)] if points[:, columns].any() else columns
    if not options.cfs:
        return columns
    drawn = np.random.default_rng(options.seed).permutation(len(points))[:_CFS_ROWS]
    ranking = Ranking(Rows.of(points[drawn][:, columns]), len(columns), labels[drawn])
    return columns[cfs(ranking.levels, ranking.bins)[0]]


def _on(points: np.ndarray, columns: np.ndarray | None) -> np.ndarray:
    return points if columns is None else np.asfortranarray(points[:, columns])


@dataclass(frozen=True)
class LexiconModel(SavedModel):
    classes: list[str]
    lists: dict[str, pa.Array]
    units: dict[str, UnitModel]
    confusion: dict[str, dict[str, np.ndarray]]  # by unit and model: true by predicted class, where scored
    columns: dict[str, str | None]
    unicode: str = UNICODE_VERSION
    languages: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)

    job = "lexicon"
    keeps = "counts"

    @property
    def features(self) -> list[str]:
        return [*(f"{name} list" for name in self.lists), *(f"tag {tag}" for tag in self.tags)]

    @property
    def errors(self) -> dict[str, np.ndarray]:
        return {unit: np.array(tables.get("em", []), float) for unit, tables in self.confusion.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "job": self.job,
            "unicode": self.unicode,
            "columns": self.columns,
            "classes": self.classes,
            "languages": self.languages,
            "tags": self.tags,
            "confusion": self.confusion,
            "units": {unit: asdict(model) for unit, model in self.units.items()},
            "lists": {name: words.to_pylist() for name, words in self.lists.items()},
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> LexiconModel:
        def arrays(fields: dict[str, Any]) -> dict[str, Any]:
            return {name: np.array(value) if isinstance(value, list) else value for name, value in fields.items()}

        def unit_model(fields: dict[str, Any]) -> UnitModel:
            parts = arrays(fields)
            parts["mixture"] = Mixture(**arrays(fields["mixture"]))
            parts["threshold"] = Threshold(**arrays(fields["threshold"]))
            return UnitModel(**parts)

        lists = {name: pa.array(words, pa.large_string()) for name, words in saved["lists"].items()}
        units = {unit: unit_model(saved["units"][unit]) for unit in UNITS}
        confusion = {unit: arrays(tables) for unit, tables in saved["confusion"].items()}
        tagging = (saved.get(name, []) for name in ("languages", "tags"))
        return cls(saved["classes"], lists, units, confusion, saved["columns"], saved["unicode"], *tagging)

    def predict(self, runner: Runner, corpus: Counted, roster: Roster) -> tuple[Table, Table]:
        if self.unicode != UNICODE_VERSION:
            logging.getLogger("sociolect").info(
                "The model knew Unicode %s and this Python knows %s: characters that only one has may split otherwise.",
                self.unicode,
                UNICODE_VERSION,
            )
        with runner.stage("assign", "numpy"):
            lists = list(self.lists.values())
            selected = passes.select_words(runner, corpus, pc.unique(pa.concat_arrays(lists)))
            hits = passes.list_hits(runner, selected, lists)
            hits = passes.with_tag_hits(runner, corpus, hits, self.languages, self.tags)
            return self.assignments(Assigner(runner, corpus, roster), hits)

    def assignments(self, assigner: Assigner, hits: np.ndarray) -> tuple[Table, Table]:
        roster, sizes = assigner.roster, assigner.corpus.words
        authors = samples(roster, sizes, hits, roster.used)["author"]
        return (
            assigner.rows(functools.partial(self._columns, "document"), hits, sizes),
            assigner.authors(functools.partial(self._columns, "author"), authors.hits, authors.sizes),
        )

    def _columns(self, unit: str, hits: np.ndarray, sizes: np.ndarray) -> dict[str, Any]:
        predicted, names = self.units[unit].predict(hits, sizes), [*self.lists, *(f"tag_{tag}" for tag in self.tags)]
        return {
            "words": sizes,
            **{f"share_{name}": shares for name, shares in zip(names, wordlists.shares(hits, sizes).T, strict=True)},
            "cluster": predicted["cluster"].astype(np.int32),
            "probability": predicted["probability"],
            "predicted": named(self.classes, predicted["em"]),
            "threshold_predicted": named(self.classes, predicted["threshold"]),
        }
