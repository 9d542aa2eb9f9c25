"""The colour experiment as a Dask grid: which cells there are, and one task for each fold of each."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from dask import delayed

from ..cluster.runner import Runner, Stage
from ..kernels import standard
from ..kernels.boosting import Boosted
from ..kernels.color import as_numbers
from ..kernels.decay import DecayPNN
from ..kernels.engines import Backend
from ..kernels.nbtree import NBTree
from ..kernels.points import Lookup, crosstab
from ..kernels.specht import SpechtPNN
from .colors_sample import PALETTE_FOLDS, Sample
from .evaluation.scores import accuracy, class_means
from .options import ColorsOptions

HEADLINE = "boost"
SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)  # of the training rows, for learning curves
_BOTH = ("quantised", "raw")
_FEWEST_ROWS = 20  # in a subset that is worth scoring

# How each model is fitted, on what engine, and the encodings that it takes, its default first.
_MODELS: dict[str, tuple[Callable[..., Any], str, tuple[str, ...]]] = {
    HEADLINE: (Boosted.fit, "numba", ("perceptual",)),
    "nbtree": (NBTree.fit, "numba", _BOTH),
    "nb": (standard.naive_bayes, "scikit-learn", _BOTH),
    "tree": (standard.decision_tree, "scikit-learn", _BOTH),
    "pnn": (DecayPNN.fit, "numba", _BOTH),
    "specht": (SpechtPNN.fit, "numba", _BOTH),
    "lookup": (Lookup.fit, "numpy", _BOTH[::-1]),
}


@dataclass(frozen=True)
class Cell:
    model: str
    split: str
    subset: str
    balanced: bool
    colors: int  # the first so many
    encoding: str
    training_share: float = 1.0

    @property
    def variant(self) -> str:
        share = f", 1/{round(1 / self.training_share)} of training" * (self.training_share < 1)
        colors = f"{self.colors} colour{'s' * (self.colors > 1)}"
        return f"{self.subset}, {'' if self.balanced else 'un'}balanced, {colors}, {self.encoding}{share}"


@dataclass(frozen=True)
class Outcome:
    cell: Cell
    scores: list[dict[str, Any]]
    training_rows: int  # in a mean fold
    engines: set[str]
    confusion: np.ndarray
    probabilities: np.ndarray | None  # by row of the sample, for the headline alone


def plan(sample: Sample, options: ColorsOptions) -> list[Cell]:
    """The headline first, and each model's default before its others."""
    width, splits = sample.colors.shape[1], list(sample.folds)
    defaults = [Cell(name, splits[0], "T1", False, width, _MODELS[name][2][0]) for name in (HEADLINE, *options.models)]
    drawn = defaults if options.sweep else defaults[:2]
    groups, counts = list(itertools.product(sample.subsets, (False, True))), range(width, 0, -1)
    cells = [replace(cell, split=split) for split in splits for cell in defaults]
    for cell in drawn:
        encodings = _MODELS[cell.model][2]
        if options.sweep:
            changes = itertools.product(groups, counts, encodings)
            cells += [replace(cell, subset=s, balanced=b, colors=n, encoding=e) for (s, b), n, e in changes]
            cells += [replace(cell, subset=s, balanced=b, split=splits[-1]) for s, b in groups]
            papers = replace(cell, subset="T3", balanced=True)
            cells += [replace(papers, colors=n, training_share=share) for n in counts for share in SHARES]
        else:
            cells += [replace(cell, colors=n, encoding=e) for e in encodings for n in counts]
            cells += [replace(cell, subset=name, balanced=True) for name in sample.subsets]
        cells += [replace(cell, training_share=share) for share in SHARES]
    keys = {(cell.split, cell.subset, cell.balanced) for cell in cells if cell.subset in sample.subsets}
    usable = {key for key in keys if sample.can_score(*key, 0 if key[1:] == ("T1", False) else _FEWEST_ROWS)}
    return [cell for cell in dict.fromkeys(cells) if (cell.split, cell.subset, cell.balanced) in usable]


def omissions(sample: Sample, cells: list[Cell], classes: list[str]) -> list[str]:
    """Notes on what `plan` had too few rows for."""
    notes, balanced = [], {cell.subset for cell in cells if cell.balanced}
    for name, inside in sample.subsets.items():
        if name not in balanced and len(sizes := Counter(sample.labels[inside].tolist())) > 1:
            label, size = sizes.most_common()[-1]
            notes.append(f"{name} is too small to balance: {classes[label]!r} has {size:,} of its rows. See --where.")
    if not any(cell.split == PALETTE_FOLDS for cell in cells) and PALETTE_FOLDS in sample.folds:
        notes.append("There are no palette folds, because one would have no other palette to learn from.")
    return notes


def run_grid(runner: Runner, stage: Stage, sample: Sample, cells: list[Cell], seed: int) -> list[Outcome]:
    (shared,) = runner.hold([delayed(sample, traverse=False)])
    try_fold, score, tasks = delayed(_try_fold), delayed(_score), []
    for cell in cells:
        named, is_first = delayed(cell, traverse=False), cell is cells[0]
        folds = [try_fold(shared, named, fold, seed, runner.backend, is_first) for fold in range(sample.n_folds)]
        tasks.append(score(shared, named, seed, is_first, *folds))
    outcomes = runner.compute(tasks)
    stage.engines.update(*(outcome.engines for outcome in outcomes))
    return outcomes


def _encoded(sample: Sample, cell: Cell, rows: np.ndarray) -> np.ndarray:
    colors = (sample.ranks if cell.encoding == "quantised" else sample.colors).take(rows, axis=0)[:, : cell.colors]
    return colors if cell.model in (HEADLINE, "lookup") else as_numbers(colors)


def _try_fold(
    sample: Sample, cell: Cell, fold: int, seed: int, backend: Backend, keep: bool
) -> tuple[np.ndarray, np.ndarray, int, str] | None:
    """The fold's rows, their classes (or if `keep`, probabilities), how many rows trained, and the engine."""
    training, held = sample.sides(cell.split, cell.subset, cell.balanced, fold)
    if not len(training) or not len(held):
        return None
    training = training[: int(np.ceil(cell.training_share * len(training)))]
    fit, engine, _ = _MODELS[cell.model]
    seeded = {"seed": seed} if cell.model == HEADLINE else {}
    model, probes = (
        fit(_encoded(sample, cell, training), sample.labels[training], sample.n_classes, **seeded),
        _encoded(sample, cell, held),
    )
    if isinstance(model, SpechtPNN):
        found = model.probabilities(probes, engine := model.engine(len(held), backend))
    else:
        found = model.probabilities(probes)
    return held.astype(np.int32), found if keep else found.argmax(1).astype(np.uint8), len(training), engine


def _score(sample: Sample, cell: Cell, seed: int, keep: bool, *folds: Any) -> Outcome:
    held, answers, sizes, engines = zip(*filter(None, folds), strict=True)
    rows, found, probabilities = np.concatenate(held), np.concatenate(answers), None
    if keep:
        probabilities = np.full((len(sample.labels), sample.n_classes), np.nan)
        probabilities[rows], found = found, found.argmax(1)
    # A palette is right or wrong as a whole, so that split is only as sure as its palettes are many.
    truth, units = sample.labels[rows], (sample.palettes if cell.split == PALETTE_FOLDS else sample.authors)[rows]
    metrics = [accuracy(truth, found, units, seed), *class_means(truth, found, units, sample.n_classes, seed)]
    about = {"model": cell.model, "variant": cell.variant, "split": cell.split, "unit": "document"}
    confusion = crosstab(truth, found, sample.n_classes, sample.n_classes)
    scores = [about | metric | asdict(cell) for metric in metrics]
    return Outcome(cell, scores, round(np.mean(sizes)), set(engines), confusion, probabilities)
