"""The graph that fits many sparse SVMs on one matrix of counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from dask import delayed

from ..kernels.engines import Backend, use_gpu
from ..kernels.ngrams.svm import PACK, Pack, Settings, SparseSVM, by_class, modelled_classes
from ..kernels.shards import Sharded
from .runner import Runner, Stage


@dataclass(frozen=True)
class Trial:
    """Arrays with a value for each row of the matrix."""

    labels: np.ndarray
    training: np.ndarray
    scored: np.ndarray
    is_saved: bool = False


def fit_trials(
    runner: Runner,
    stage: Stage,
    counts: Sharded,
    order: np.ndarray,
    trials: Sequence[Trial],
    n_classes: int,
    settings: Settings,
) -> tuple[list[np.ndarray], list[SparseSVM]]:
    """Each trial's margins on its scored rows, and the saved trials' models. `order` has every row that trains."""
    classes = modelled_classes(n_classes)
    models = [(trial, label) for trial in trials for label in classes]
    n_packs, shared = -(-len(models) // PACK), delayed((order, settings), traverse=False)
    packs = [models[len(models) * at // n_packs : len(models) * (at + 1) // n_packs] for at in range(n_packs)]
    found = runner.compute(
        [delayed(_fit)(counts, shared, delayed(own, traverse=False), runner.backend) for own in packs]
    )
    stage.engines.update(engine for _, _, engine in found)
    margins, saved = ([item for own in found for item in own[part]] for part in (0, 1))
    return (
        [by_class(margins[first : first + len(classes)]) for first in range(0, len(margins), len(classes))],
        [SparseSVM.joined(saved[first : first + len(classes)]) for first in range(0, len(saved), len(classes))],
    )


def _fit(
    counts: Sharded, shared: tuple[np.ndarray, Settings], models: list[tuple[Trial, int]], backend: Backend
) -> tuple[list[np.ndarray], list[SparseSVM], str]:
    order, settings = shared
    gpu = use_gpu(backend, "sparse_svm", len(order))
    sides = [np.where(trial.labels == label, np.int8(1), np.int8(-1)) * trial.training for trial, label in models]
    learned = np.stack(sides, axis=1)[order]
    rough = Pack.fit(counts, order, learned, settings, gpu)
    margins = counts.map(rough.margins, np.arange(len(sides[0])))
    pack = rough.centred(margins[order], learned, settings.c)
    margins = (margins + pack.biases - rough.biases).astype(np.float32)
    return (
        [margins[trial.scored, at, None] for at, (trial, _) in enumerate(models)],
        [pack.model(at) for at, (trial, _) in enumerate(models) if trial.is_saved],
        "cupy" if gpu else "numba",
    )
