"""Choosing alpha, beta and the margin, on training authors that a model did not learn from."""

import itertools

import numpy as np
import pyarrow as pa

from ..cluster import streams
from ..cluster.runner import Runner, Stage
from ..kernels.buffers import first_within
from ..kernels.winnow import AVERAGED, PLAIN, Setting
from .options import MARGINS, WinnowOptions
from .shuffling import Shuffled

# Whether each is modified, and which of its scores counts. The headline comes first.
MODELS = {
    "averaged-mbw": (True, AVERAGED),
    "mbw": (True, PLAIN),
    "averaged-bw": (False, AVERAGED),
    "bw": (False, PLAIN),
}

_ROWS, _BYTES, _FOLDS = 40_000, 5 << 20, 4
_ENOUGH_AUTHORS = 800  # to check on, before a further fold is saved


def tune(
    runner: Runner, stage: Stage, variants: dict[str, streams.Stream], stream: Shuffled, options: WinnowOptions
) -> tuple[dict[tuple[str, str], Setting], pa.Table]:
    """The best setting by variant and model, and every setting's accuracy."""
    fraction = 1 / min(8, stream.n_classes if stream.n_classes > 2 else 1)
    most_rows, most_bytes = (options.tune_rows, np.inf) if options.tune_rows else (_ROWS * fraction, _BYTES * fraction)
    sample, grid = stream.sample(lambda lengths: first_within(lengths, most_rows, most_bytes)), _grid(options)
    authors, numbers = np.unique(sample.authors, return_inverse=True)
    fold = np.random.default_rng(options.seed).permutation(len(authors))[numbers] % _FOLDS
    affordable = min(most_rows / len(fold), most_bytes / sample.lengths.sum())
    n_folds = min(_FOLDS, len(authors), int(max(affordable, np.ceil(_FOLDS * _ENOUGH_AUTHORS / len(authors)))))
    checked = [fold == number for number in range(n_folds)]

    best, tried = {}, []
    for variant, counts in variants.items():
        (rows,) = runner.persist([counts.take(sample.rows)])
        right = streams.tune(runner, stage, rows, sample.labels, (counts.width, stream.n_classes), checked, grid)
        for name, (modified, kind) in MODELS.items():
            cells = {cell: right[at, kind].item() for at, cell in enumerate(grid) if cell.modified == modified}
            best[variant, name] = max(cells, key=cells.__getitem__)
            tried += [(variant, name, cell.alpha, cell.beta, cell.margin, share) for cell, share in cells.items()]
    names = ("variant", "model", "alpha", "beta", "margin", "accuracy")
    return best, pa.table(dict(zip(names, zip(*tried, strict=True), strict=True)))


def _grid(options: WinnowOptions) -> list[Setting]:
    steps = [float(f"{step:.3g}") for step in np.geomspace(0.005, 0.5, options.grid)]
    alphas, betas = options.alpha or [round(1 + s, 9) for s in steps], options.beta or [round(1 - s, 9) for s in steps]
    rules = [*((margin, True) for margin in options.margin or MARGINS), (0.0, False)]
    return [Setting(alpha, beta, *rule) for rule, alpha, beta in itertools.product(rules, alphas, betas)]
