"""The places of a sequence, sorted by the symbols that follow, so that each n-gram's uses lie together.

A place has its row in its upper 32 bits. Beside each is how many symbols it `shares` with the place before it.
"""

import itertools
from types import ModuleType
from typing import Any

import numpy as np
from numba import njit

PLACE_BITS = 32
_RUN = 1 << 15  # places whose keys stay in a CPU's cache
u64: Any = np.uint64


def by_first_symbol(codes: np.ndarray, bounds: np.ndarray, n_symbols: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of all symbols but 0, and their shares. `bounds` are where each row starts in `codes`."""
    sizes = _sizes(codes, n_symbols)[1:]
    places, shares, firsts = np.empty(sizes.sum(), np.uint64), np.ones(sizes.sum(), np.uint8), np.cumsum(sizes) - sizes
    shares[firsts[sizes > 0]] = 0
    _scatter(codes, bounds, firsts, places)
    return places, shares


def runs(shares: np.ndarray, depth: int, size: int) -> list[slice]:
    """Cut between n-grams of length `depth`. A run is either under twice `size`, or the uses of one n-gram."""
    if len(shares) <= size:
        return [slice(0, len(shares))]
    bounds = np.r_[np.flatnonzero(shares < depth), len(shares)]
    cuts = bounds[np.searchsorted(bounds, np.arange(0, len(shares), size))], bounds[:-1][np.diff(bounds) > size]
    return list(itertools.starmap(slice, itertools.pairwise(np.unique(np.r_[*cuts, len(shares)]).tolist())))


def sort_further(
    codes: np.ndarray, bits: int, places: np.ndarray, shares: np.ndarray, depth: int, longest: int
) -> None:
    """From `depth` symbols of so many `bits` to `longest`, in place. A round takes as many as fit one 64-bit key."""
    for run in runs(shares, depth, _RUN) if depth < longest else ():
        own, common = places[run], shares[run]
        index_bits, group_bits = len(own).bit_length(), int(np.count_nonzero(common[1:] < depth)).bit_length()
        n_more = min(longest - depth, (64 - index_bits - group_bits) // bits)
        keys = _pack(codes, own, common, depth, n_more, bits, index_bits)
        keys.sort()
        _unpack(keys, own, common, depth, n_more, bits, index_bits)
        sort_further(codes, bits, own, common, depth + n_more, longest)


def symbol_runs(codes: np.ndarray, n_symbols: int, size: int) -> list[range]:
    """All symbols but 0, cut so that a run has `size` uses at most besides those of its first."""
    cuts = np.flatnonzero(np.diff(np.cumsum(_sizes(codes, n_symbols)[1:]) // size)) + 2
    return list(itertools.starmap(range, itertools.pairwise([1, *cuts.tolist(), n_symbols])))


def sort_at_once(xp: ModuleType, codes: np.ndarray, firsts: range, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """For a GPU: the places of the symbols `firsts`, without their rows, and their shares."""
    codes = xp.asarray(codes)
    places = xp.flatnonzero((codes >= firsts.start) & (codes < firsts.stop))
    for step in reversed(range(longest)):
        places = places[xp.argsort(codes[step:][places], kind="stable")]
    shares, is_same = xp.zeros(len(places), np.uint8), True
    for step in range(longest):
        symbols = codes[step:][places]
        is_same = is_same & (symbols[1:] == symbols[:-1])
        shares[1:] += is_same
    return places, shares


@njit(nogil=True, cache=True)
def _sizes(codes: np.ndarray, n_symbols: int) -> np.ndarray:
    sizes = np.zeros(n_symbols, np.int64)
    for code in codes:
        sizes[code] += 1
    return sizes


@njit(nogil=True, cache=True)
def _scatter(codes: np.ndarray, bounds: np.ndarray, free: np.ndarray, places: np.ndarray) -> None:
    for row in range(len(bounds) - 1):
        for place in range(u64(bounds[row]), u64(bounds[row + 1])):
            if codes[place]:
                symbol = u64(codes[place] - 1)
                places[u64(free[symbol])] = u64(row) << u64(PLACE_BITS) | place
                free[symbol] += 1


@njit(nogil=True, cache=True)
def _pack(
    codes: np.ndarray, places: np.ndarray, shares: np.ndarray, depth: int, n_more: int, bits: int, index_bits: int
) -> np.ndarray:
    """Each key has the n-gram so far, the symbols after it, and the place's index."""
    keys, group = np.empty(len(places), np.uint64), u64(0)
    for first in range(0, len(places), 256):
        own, starts = keys[first : first + 256], places[first : first + 256]
        for at in range(len(own)):
            group += u64((first + at > 0) & (shares[u64(first + at)] < depth))
            own[at] = group
        for step in range(depth, depth + n_more):  # a short loop lets the cache misses overlap
            for at in range(len(own)):
                own[at] = own[at] << u64(bits) | u64(codes[u64(np.uint32(starts[at])) + u64(step)])
        for at in range(len(own)):
            own[at] = own[at] << u64(index_bits) | u64(first + at)
    return keys


@njit(nogil=True, cache=True)
def _unpack(
    keys: np.ndarray, places: np.ndarray, shares: np.ndarray, depth: int, n_more: int, bits: int, index_bits: int
) -> None:
    for step in range(n_more):
        shift, reached = u64(index_bits + (n_more - 1 - step) * bits), np.uint8(depth + step)
        before, after, own = keys[:-1], keys[1:], shares[1:]
        for at in range(len(own)):
            own[at] += (own[at] == reached) & ((before[at] ^ after[at]) >> shift == u64(0))
    mask = (u64(1) << u64(index_bits)) - u64(1)
    for at in range(len(keys)):
        keys[at] = places[keys[at] & mask]
    for at in range(len(keys)):
        places[at] = keys[at]
