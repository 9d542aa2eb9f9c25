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
from ..kernels.ngrams.counting import Symbol
from ..kernels.ngrams.recipe import Recipe
from ..kernels.shards import Sharded
from ..kernels.sparse import Rows
from .authors import Batch
from .graphs import sharded
from .runner import Runner, Stage

_BATCHES_PER_BUCKET = 6

for kind in (Blocks, pruning.Share):  # so that workers know what to spill
    sizeof.register(kind, lambda counts: counts.nbytes)


@dataclass(frozen=True)
class Matrix:
    counts: Sharded  # of `Blocks`, with the batches' rows one after another
    ngrams: list[pa.Array]  # each block's, in the order of the columns


def count_ngrams(
    runner: Runner, stage: Stage, batches: list[Batch], recipe: Recipe, min_rows: int, sizes: np.ndarray
) -> Matrix:
    """`sizes` has the bytes of text in each row. Counts that may not fit a worker stay on disk, batch by batch."""
    n_bytes, most_bytes = int(sizes.sum()), int(recipe.most_bytes(sizes).sum())
    n_buckets, by_batch = -(-len(batches) // _BATCHES_PER_BUCKET), list[list[Delayed]]()
    split = functools.partial(
        _split, recipe, n_buckets, min_rows if len(batches) == 1 else 1, backend=runner.backend, n_bytes=n_bytes
    )
    engines = []
    for batch in batches:
        found = {symbol: delayed(split)(symbol, batch.texts, batch.bounds) for symbol in recipe.symbols}
        by_batch.append([found[symbol][0][length] for symbol, length in recipe.blocks])
        engines += [own[1] for own in found.values()]
    buckets = [
        delayed(pruning.combine)([part[1][bucket] for part in block], min_rows)
        for block in zip(*by_batch, strict=True)
        for bucket in range(n_buckets)
    ]
    widths = delayed(list)([delayed(len)(bucket[0]) for bucket in buckets])
    pruned = [
        delayed(_renumber)([part[0] for part in blocks], [bucket[1][at] for bucket in buckets], widths)
        for at, blocks in enumerate(by_batch)
    ]
    lengths = [len(batch.rows) if recipe.per_document else len(batch.bounds) - 1 for batch in batches]
    if runner.checkpoints is None or runner.can_hold(most_bytes, in_one_place=True):
        pruned, lengths = [delayed(Blocks.stacked)(pruned)], [len(sizes)]
    pairs = [*((shard, None) for shard in pruned), (None, (engines, [bucket[0] for bucket in buckets]))]
    (*shards, _), (*_, (used, ngrams)) = runner.split(list(map(delayed(tuple), pairs)), most_bytes)
    stage.engines.update(used)
    by_block = [pa.concat_arrays(ngrams[at : at + n_buckets]) for at in range(0, len(ngrams), n_buckets)]
    return Matrix(sharded(shards, lengths), by_block)


def _split(
    recipe: Recipe,
    n_buckets: int,
    min_rows: int,
    symbol: Symbol,
    texts: Strings,
    bounds: np.ndarray,
    backend: Backend,
    n_bytes: int,
) -> tuple[dict[int, tuple[Rows, list[pruning.Share]]], str]:
    """By length."""
    gpu, lengths = use_gpu(backend, "ngrams", n_bytes), [n for own, n in recipe.blocks if own == symbol]
    blocks = recipe.count(symbol, texts, bounds, gpu, min_rows)
    return {length: pruning.split(blocks.pop(0), n_buckets) for length in lengths}, "cupy" if gpu else "numba"


def _renumber(blocks: list[Rows], places: list[np.ndarray], widths: list[int]) -> Blocks:
    firsts, n_buckets = np.cumsum([0, *widths]).tolist(), len(places) // len(blocks)
    buckets = [slice(first, first + n_buckets) for first in range(0, len(places), n_buckets)]
    return Blocks.of(blocks, [pruning.columns(places[own], firsts[own]) for own in buckets])
