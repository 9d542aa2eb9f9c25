"""The graph that counts a corpus's n-grams once, and prunes them over all its partitions."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from dask import delayed
from dask.delayed import Delayed
from dask.sizeof import sizeof

from ..kernels.buffers import Strings
from ..kernels.engines import Backend, use_gpu
from ..kernels.ngrams import pruning
from ..kernels.ngrams.counting import GPU_BYTES
from ..kernels.ngrams.recipe import Recipe
from ..kernels.ngrams.svm import Blocks
from ..kernels.sparse import Rows
from .authors import Batch
from .runner import Runner, Stage

_BATCHES_PER_SHARD = 6

sizeof.register(Blocks, lambda counts: counts.nbytes)  # so that workers know what to spill


@dataclass(frozen=True)
class Matrix:
    counts: Delayed  # of `Blocks`, on one worker, with the batches' rows one after another
    ngrams: list[pa.Array]  # each block's, in the order of the columns


def count_ngrams(
    runner: Runner, stage: Stage, batches: list[Batch], recipe: Recipe, min_rows: int, n_bytes: int
) -> Matrix:
    n_shards, blocks = -(-len(batches) // _BATCHES_PER_SHARD), range(len(recipe.blocks))
    parts = [delayed(_split)(b.texts, b.bounds, recipe, n_shards, runner.backend, n_bytes) for b in batches]
    keys = [(block, shard) for block in blocks for shard in range(n_shards)]
    shards = [delayed(pruning.combine)([part[1][at] for part in parts], min_rows) for at in range(len(keys))]
    sizes = delayed(list)([delayed(len)(shard[0]) for shard in shards])
    pruned = [delayed(_renumber)(part[0], [shard[1][at] for shard in shards], sizes) for at, part in enumerate(parts)]
    counts, engines, *ngrams = runner.persist(
        [delayed(Blocks.stacked)(pruned), delayed(set)([part[2] for part in parts]), *(shard[0] for shard in shards)]
    )
    engines, *ngrams = runner.compute([engines, *ngrams])
    stage.engines.update(engines)
    return Matrix(counts, [pa.concat_arrays(ngrams[block * n_shards :][:n_shards]) for block in blocks])


def _split(
    texts: Strings, bounds: np.ndarray, recipe: Recipe, n_shards: int, backend: Backend, n_bytes: int
) -> tuple[list[Rows], list[pruning.Share], str]:
    gpu = use_gpu(backend, n_bytes >= GPU_BYTES)
    rows, shares = zip(*(pruning.split(counts, n_shards) for counts in recipe.count(texts, bounds, gpu)), strict=True)
    return (
        [own.narrowed(columns=False) for own in rows],
        [share for own in shares for share in own],
        "cupy" if gpu else "numba",
    )


def _renumber(blocks: list[Rows], places: list[np.ndarray], sizes: list[int]) -> Blocks:
    firsts, n_shards = np.cumsum([0, *sizes]).tolist(), len(places) // len(blocks)
    shards = [slice(first, first + n_shards) for first in range(0, len(places), n_shards)]
    return Blocks.of(
        [pruning.renumber(rows, places[own], firsts[own]) for rows, own in zip(blocks, shards, strict=True)]
    )
