"""The graph that counts a corpus's n-grams once, and prunes them over all its partitions."""

import functools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from dask import delayed
from dask.delayed import Delayed
from dask.sizeof import sizeof

from ..kernels.buffers import Strings
from ..kernels.engines import Backend, use_gpu
from ..kernels.ngrams import pruning
from ..kernels.ngrams.blocks import Blocks
from ..kernels.ngrams.counting import GPU_BYTES, Symbol
from ..kernels.ngrams.recipe import Recipe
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
    n_shards, by_batch = -(-len(batches) // _BATCHES_PER_SHARD), list[list[Delayed]]()
    split = functools.partial(
        _split, recipe, n_shards, min_rows if len(batches) == 1 else 1, backend=runner.backend, n_bytes=n_bytes
    )
    engines = []
    for batch in batches:
        found = {symbol: delayed(split)(symbol, batch.texts, batch.bounds) for symbol in recipe.symbols}
        by_batch.append([found[symbol][0][length] for symbol, length in recipe.blocks])
        engines += [own[1] for own in found.values()]
    shards = [
        delayed(pruning.combine)([part[1][shard] for part in block], min_rows)
        for block in zip(*by_batch, strict=True)
        for shard in range(n_shards)
    ]
    sizes = delayed(list)([delayed(len)(shard[0]) for shard in shards])
    pruned = [
        delayed(_renumber)([part[0] for part in blocks], [shard[1][at] for shard in shards], sizes)
        for at, blocks in enumerate(by_batch)
    ]
    whole = delayed(Blocks.stacked)(pruned), (engines, [shard[0] for shard in shards])
    (counts,), ((used, ngrams),) = runner.split([delayed(tuple)(whole)])
    stage.engines.update(used)
    return Matrix(counts, [pa.concat_arrays(ngrams[at : at + n_shards]) for at in range(0, len(ngrams), n_shards)])


def _split(
    recipe: Recipe,
    n_shards: int,
    min_rows: int,
    symbol: Symbol,
    texts: Strings,
    bounds: np.ndarray,
    backend: Backend,
    n_bytes: int,
) -> tuple[dict[int, tuple[Rows, list[pruning.Share]]], str]:
    """By length."""
    gpu, lengths = use_gpu(backend, n_bytes >= GPU_BYTES), [n for own, n in recipe.blocks if own == symbol]
    blocks = recipe.count(symbol, texts, bounds, gpu, min_rows)
    return {length: pruning.split(blocks.pop(0), n_shards) for length in lengths}, "cupy" if gpu else "numba"


def _renumber(blocks: list[Rows], places: list[np.ndarray], sizes: list[int]) -> Blocks:
    firsts, n_shards = np.cumsum([0, *sizes]).tolist(), len(places) // len(blocks)
    shards = [slice(first, first + n_shards) for first in range(0, len(places), n_shards)]
    return Blocks.of(blocks, [pruning.columns(places[own], firsts[own]) for own in shards])
