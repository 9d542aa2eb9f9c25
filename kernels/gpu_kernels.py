"""Launches of the plain functions that Numba compiles for the CPU, compiled by CuPy instead."""

import functools
import types
import warnings
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cupyx import jit

from . import characters, relief, specht, winnow, words
from .ngrams import svm
from .ngrams.svm import PACK
from .sparse import Rows, tally_at_once

THREADS, _WARP = 128, 32
SWEEPERS, _HALVINGS = 512, 9  # more threads could run out of registers


def _fold(text: Any, offsets: Any, kinds: Any, folded: Any) -> None:
    """One block for each document, as `words.fold` does on a CPU."""
    start = offsets[jit.blockIdx.x]
    stop = offsets[jit.blockIdx.x + 1]
    for at in range(start + jit.threadIdx.x, stop, THREADS):
        folded[at] = words.fold_ascii(text[at])
    jit.syncthreads()
    for at in range(start + jit.threadIdx.x, stop, THREADS):
        if words.is_unsettled(text[at]):
            words.blank(text, kinds, folded, at, start, stop)


def _match(text: Any, offsets: Any, trie: Any, found: Any, places: Any, keep: Any) -> None:
    """One block for each document. It moves each byte's place in `found` on past the n-grams that start there."""
    stop = offsets[jit.blockIdx.x + 1]
    for at in range(offsets[jit.blockIdx.x] + jit.threadIdx.x, stop, THREADS):
        places[at] = characters.match(text, at, stop, trie, found, places[at], keep)


def _read_streams(
    indptr: Any,
    columns: Any,
    counts: Any,
    order: Any,
    labels: Any,
    settings: Any,
    weights: Any,
    steps: Any,
    scores: Any,
) -> None:
    """One warp for each model."""
    model = np.int64(jit.blockIdx.x) * (THREADS // _WARP) + jit.threadIdx.x // _WARP
    lane = np.int64(jit.threadIdx.x % _WARP)
    if model < len(steps):
        winnow.read_stream(model, lane, _WARP, indptr, columns, counts, order, labels, settings, weights, steps, scores)


def lanes_sum(value: Any) -> Any:
    for power in range(5):
        value += jit.shfl_xor_sync(0xFFFFFFFF, value, 1 << power)
    return value


def lanes_wait() -> None:
    jit.syncwarp()


def threads_wait() -> None:
    jit.syncthreads()


def pool(sums: Any, thread: Any) -> None:
    for halving in range(1, _HALVINGS + 1):
        jit.syncthreads()
        half = SWEEPERS * PACK >> halving
        for at in range(thread, half, SWEEPERS):
            sums[at] += sums[at + half]
            sums[at + half] = 0
    jit.syncthreads()


def prefetch(table: Any, at: Any) -> None:
    pass


def _add_distances(indptr: Any, columns: Any, values: Any, probes: Any, out: Any) -> None:
    """One block for each row."""
    row = np.int64(jit.blockIdx.x)
    relief.add_distances(row, np.int64(jit.threadIdx.x), THREADS, indptr, columns, values, probes, out)


def _sum_gaussians(centres: Any, copies: Any, runs: Any, probes: Any, axes: Any, sums: Any) -> None:
    """One thread for each probe and run of centres. A warp reads the same centre at once."""
    probe = np.int64(jit.blockIdx.x) * THREADS + jit.threadIdx.x
    if probe < sums.shape[1]:
        specht.sum_gaussians(np.int64(jit.blockIdx.y), probe, centres, copies, runs, probes, axes, sums)


def _sweep(
    spans: Any,
    columns: Any,
    counts: Any,
    tf: Any,
    scales: Any,
    norms: Any,
    signs: Any,
    order: Any,
    damping: Any,
    table: Any,
    duals: Any,
    state: Any,
    pulls: Any,
) -> None:
    """One block, whose threads share out each row's n-grams."""
    me = np.int64(jit.threadIdx.x)
    sums = jit.shared_memory(np.float32, SWEEPERS * PACK)
    for model in range(PACK):
        sums[me * PACK + model] = 0
    svm.sweep(
        me, SWEEPERS, spans, columns, counts, tf, scales, norms, signs, order, damping, table, duals, state, sums, pulls
    )


_SHARED: dict[str, tuple[Callable[..., None], types.ModuleType, tuple[Callable[..., Any], ...]]] = {
    "fold": (_fold, words, words.RULE),
    "match": (_match, characters, (characters.match,)),
    "winnow": (_read_streams, winnow, (lanes_sum, lanes_wait, winnow.update, winnow.read_stream)),
    "relief": (_add_distances, relief, (relief.add_distances,)),
    "specht": (_sum_gaussians, specht, (specht.falling, specht.sum_gaussians)),
    "svm": (_sweep, svm, (threads_wait, pool, prefetch, svm.add_products, svm.sweep)),
}


@functools.cache
def kernel(name: str) -> Any:
    """With its module's functions rebuilt as device functions that call each other."""
    entry, module, functions = _SHARED[name]
    scope = globals() | vars(module) | {"abs": cupy.absolute}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # CuPy calls its compiler experimental
        for function in functions:
            rebuilt = types.FunctionType(function.__code__, scope)
            scope[function.__name__] = jit.rawkernel(mode="numpy", device=True)(rebuilt)
        rebound = {module.__name__.rpartition(".")[2]: types.SimpleNamespace(**scope)}
        return jit.rawkernel(mode="numpy")(types.FunctionType(entry.__code__, globals() | rebound))


def count_ngrams(text: np.ndarray, offsets: np.ndarray, trie: np.ndarray, width: int) -> Rows:
    """One launch sizes the matches and a second writes them. Only counts leave the device."""
    n_rows, (bytes_, bounds, nodes) = len(offsets) - 1, map(cupy.asarray, (text, offsets, trie))
    places = cupy.zeros(len(text) + 1, np.int64)
    kernel("match")[n_rows, THREADS](bytes_, bounds, nodes, cupy.empty(1, np.uint16), places[1:], np.False_)
    places = cupy.cumsum(places)
    firsts, found = places[bounds], cupy.empty(int(places[-1]) + 1, np.uint16)
    kernel("match")[n_rows, THREADS](bytes_, bounds, nodes, found, places, np.True_)
    return tally_at_once(cupy, firsts[:-1], firsts[1:], found, width).narrowed().on_host()


def read_streams(*arrays: Any) -> None:
    kernel("winnow")[-(-len(arrays[-1]) * _WARP // THREADS), THREADS](*arrays)


def add_all_distances(*arrays: Any) -> None:
    kernel("relief")[len(arrays[-1]), THREADS](*arrays)


def sum_all_gaussians(*arrays: Any) -> None:
    n_runs, n_probes = arrays[-1].shape
    kernel("specht")[(-(-n_probes // THREADS), n_runs), THREADS](*arrays)


def sweep_in_a_block(spans: Any, *arrays: Any) -> None:
    kernel("svm")[1, SWEEPERS](spans, *arrays, cupy.zeros(spans.shape[1] * PACK, np.float32))
