"""The classifiers of `stylometry` on a Dask grid of models and folds, with the choice among them on inner folds."""

import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask import delayed

from ..cluster.runner import Runner, Stage
from ..corpus.roster import rank_within
from ..kernels.dense import Linear, Scaler, ridge_answers
from ..kernels.engines import Backend, use_gpu
from ..kernels.forest import Forest
from ..kernels.mlp import MLP
from ..kernels.svm import KernelSVM, fit_linear
from .options import StylometryOptions

Kind = tuple[str, str]  # a model and its variant
KINDS: dict[Kind, Any] = {
    ("svm", "rbf"): KernelSVM,
    ("svm", "linear"): Linear,
    ("mlp", "default"): MLP,
    ("forest", "default"): Forest,
}
Classifier = KernelSVM | Linear | MLP | Forest

_ENGINES = {"mlp": ("numpy", "cupy"), "forest": ("numba", "cuml")}
_GROUPS, _INNER_ROWS = 5, 4000


@dataclass(frozen=True)
class Authors:
    """In a shuffled order, so that the first so many are a sample."""

    features: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    groups: np.ndarray  # of whole folds, or with a test corpus, of the input's authors and then the test's
    scored: list[int]  # the folds
    n_classes: int
    options: StylometryOptions

    @classmethod
    def of(
        cls,
        features: np.ndarray,
        labels: np.ndarray,
        folds: np.ndarray,
        is_test: np.ndarray,
        n_classes: int,
        options: StylometryOptions,
    ) -> Authors:
        if is_test.any():
            return cls(
                features, labels, is_test * 1, np.where(is_test, _GROUPS, folds % _GROUPS), [1], n_classes, options
            )
        return cls(features, labels, folds, folds % _GROUPS, np.unique(folds).tolist(), n_classes, options)

    @property
    def is_test(self) -> np.ndarray:
        return self.groups == _GROUPS

    def training(self, among: np.ndarray) -> np.ndarray:
        """With --balance, as many of each class as of the rarest."""
        if self.options.balance and among.any():
            among = among & (
                rank_within(self.labels, among) < np.unique(self.labels[among], return_counts=True)[1].min()
            )
        return np.flatnonzero(among)


@dataclass(frozen=True)
class Outcomes:
    """Classes by author, or -1 for one who is not scored."""

    answers: dict[Kind, np.ndarray]
    winners: dict[int, Kind]  # by fold
    by_family: np.ndarray  # for each subset of the features

    @property
    def best(self) -> Kind:
        return Counter(self.winners.values()).most_common(1)[0][0]


def fit(authors: Authors, kind: Kind, rows: np.ndarray, backend: Backend) -> tuple[Scaler, Classifier, str]:
    """Also returns the engine."""
    options, scaler = authors.options, Scaler.fit(authors.features[rows])
    is_rbf = KINDS[kind] is KernelSVM
    rows = rows[: options.svm_rows or None] if is_rbf else rows
    labels, gpu = authors.labels[rows], use_gpu(backend, f"{kind[1]}_svm" if kind[0] == "svm" else kind[0], len(rows))
    if labels.min() == labels.max():
        return scaler, Linear.of(np.zeros((len(scaler.means), 1)), np.zeros(1), labels[:1], authors.n_classes), "numpy"
    given = scaler.scaled(authors.features[rows]), labels, authors.n_classes, gpu
    if KINDS[kind] is Linear:
        return scaler, fit_linear(*given), "cuml" if gpu else "scipy"
    if is_rbf:
        return scaler, KernelSVM.fit(*given), "cuml" if gpu else "numba"
    return scaler, KINDS[kind].fit(*given, options.seed), _ENGINES[kind[0]][gpu]


def run_grid(runner: Runner, stage: Stage, authors: Authors, subsets: list[np.ndarray]) -> Outcomes:
    """A model that left out two groups judges each for the other's folds, so ten inner fits serve all folds."""
    kinds, groups = [kind for kind in KINDS if kind[0] in authors.options.models], authors.groups
    group_of = {fold: groups[authors.folds == fold][0] for fold in authors.scored}
    pairs = [
        p for p in itertools.combinations(np.unique(groups), 2) if len(kinds) > 1 and set(p) & set(group_of.values())
    ]
    (shared,) = runner.hold([delayed(authors, traverse=False)])
    tasks: dict[tuple[Any, Any], Any] = {}
    for kind in kinds:
        for fold in authors.scored:
            tasks[kind, fold] = delayed(_answer)(shared, kind, authors.folds == fold, None, runner.backend)
        for pair in pairs:
            tasks[kind, pair] = delayed(_answer)(shared, kind, np.isin(groups, pair), _INNER_ROWS, runner.backend)
    tasks |= {("ridge", fold): delayed(_by_family)(shared, fold, subsets) for fold in authors.scored}
    found = dict(zip(tasks, runner.compute(list(tasks.values())), strict=True))
    stage.engines.update(engine for _, engine in found.values())

    def whole(kind: Any) -> np.ndarray:
        return np.max([found[kind, fold][0] for fold in authors.scored], axis=0)

    def inner_score(kind: Kind, group: int) -> int:
        is_right = [found[kind, pair][0] == authors.labels for pair in pairs if group in pair]
        return sum(int(right[groups != group].sum()) for right in is_right)

    winners = {fold: max(kinds, key=lambda kind: inner_score(kind, group)) for fold, group in group_of.items()}
    return Outcomes({kind: whole(kind) for kind in kinds}, winners, whole("ridge"))


def _answer(
    authors: Authors, kind: Kind, held: np.ndarray, most: int | None, backend: Backend
) -> tuple[np.ndarray, str]:
    answers, engine = np.full(len(held), -1, np.int16), "numpy"
    if len(rows := authors.training(~held)[:most]):
        scaler, model, engine = fit(authors, kind, rows, backend)
        answers[held] = model.scores(scaler.scaled(authors.features[held])).argmax(1)
    return answers, engine


def _by_family(authors: Authors, fold: int, subsets: list[np.ndarray]) -> tuple[np.ndarray, str]:
    held, answers = authors.folds == fold, np.full((len(subsets), len(authors.labels)), -1, np.int16)
    rows = authors.training(~held)
    scaled = Scaler.fit(authors.features[rows]).scaled(authors.features)
    answers[:, held] = ridge_answers(scaled[rows], authors.labels[rows], authors.n_classes, scaled[held], subsets)
    return answers, "numpy"
