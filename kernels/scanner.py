"""Numba loops over raw text: number its words, and fingerprint its documents.

The intrinsics live beside the loops because Numba's cache only notices edits to a kernel's own file.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, register_jitable

from .buffers import scratch

PADDING = 64  # `number_words` loads this many bytes at once, so it looks past the end of the text

u64: Any = np.uint64  # unsigned indices spare Numba the check for negative ones
_ODD, _OTHER_ODD = u64(0x9E3779B97F4A7C15), u64(0xD6E8FEB86659FD93)
_LOW_BYTES = np.array([(1 << 8 * min(max(n, 0), 8)) - 1 for n in range(-8, 17)], np.uint64)
_SHORT = 15  # a word up to this length is its own 16-byte key
_LONG_MARK = u64(0xFF << 56)  # no short key uses its last byte


def _load(kind: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer()), align=1)


@intrinsic
def _eight_bytes(_: Any, text: Any, at: Any) -> Any:
    return types.uint64(text, types.uint64), lambda *call: _load(ir.IntType(64), *call)


@intrinsic
def _count_ones(_: Any, bits: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def _non_spaces(_: Any, text: Any, at: Any) -> Any:
    """One bit for each of 64 bytes, set unless it is a space."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        block = _load(vector, context, builder, signature, arguments)
        return builder.bitcast(builder.icmp_unsigned("!=", block, vector([0x20] * 64)), ir.IntType(64))

    return types.uint64(text, types.uint64), generate


@register_jitable(_nrt=False)
def _mix(state: Any, value: Any) -> Any:
    state = (state ^ value) * _ODD
    return (state ^ (state >> u64(32))) * _OTHER_ODD


@register_jitable(_nrt=False)
def _hash(text: np.ndarray, start: Any, stop: Any, seed: Any) -> Any:
    state = other = _mix(seed, _ODD) + (stop - start)
    while start + u64(16) <= stop:  # two lanes, so that the multiplications overlap
        state = _mix(state, _eight_bytes(text, start))
        other = _mix(other, _eight_bytes(text, start + u64(8)))
        start += u64(16)
    for at in range(start, stop):
        state = _mix(state, u64(text[at]))
    state = _mix(_mix(state, _OTHER_ODD), other)
    return state ^ (state >> u64(32))


@njit(nogil=True, cache=True)
def hash_strings(text: np.ndarray, starts: np.ndarray, stops: np.ndarray, seed: int) -> np.ndarray:
    """A 64-bit hash of each span that is the same in every process. Splits depend on its exact values."""
    hashes = np.empty(len(starts), np.uint64)
    for row in range(len(starts)):
        hashes[row] = _hash(text, u64(starts[row]), u64(stops[row]), u64(seed))
    return hashes


@njit(nogil=True, cache=True)
def trimmed_spans(text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each string starts and stops once ASCII white space and control bytes are cut from its ends."""
    starts, stops = offsets[:-1].copy(), offsets[1:].copy()
    for row in range(len(starts)):
        while starts[row] < stops[row] and text[starts[row]] <= 0x20:
            starts[row] += 1
        while starts[row] < stops[row] and text[stops[row] - 1] <= 0x20:
            stops[row] -= 1
    return starts, stops


@register_jitable(_nrt=False)
def _find_edges(folded: np.ndarray, start: Any, stop: Any, edges: np.ndarray) -> Any:
    """Write where each word starts and stops, in turn, and return the number of words."""
    found = inside = u64(0)
    for at in range(start, stop + u64(1), u64(64)):
        letters = _non_spaces(folded, at)
        if stop - at < u64(64):
            letters &= (u64(1) << (stop - at)) - u64(1)
        changes = letters ^ ((letters << u64(1)) | inside)
        inside = letters >> u64(63)
        ahead, found = found, found + _count_ones(changes)
        while ahead < found:  # overshooting costs less than a loop of unpredictable length
            for _ in range(32):
                edges[ahead] = at + trailing_zeros(changes)
                ahead += u64(1)
                changes &= changes - u64(1)
    return found >> u64(1)


@register_jitable(_nrt=False, forceinline=True)
def _key(folded: np.ndarray, start: Any, stop: Any) -> tuple[Any, Any]:
    length, low = stop - start, _eight_bytes(folded, start)
    if length > _SHORT:
        return low, _hash(folded, start, stop, u64(0)) | _LONG_MARK
    return low & _LOW_BYTES[length + u64(8)], _eight_bytes(folded, start + u64(8)) & _LOW_BYTES[length]


@register_jitable(_nrt=False)
def _slot(low: Any, high: Any, shift: Any) -> Any:
    return ((low ^ (high * _OTHER_ODD)) * _ODD) >> shift


@register_jitable(_nrt=False)
def _same(folded: np.ndarray, start: Any, stop: Any, spellings: np.ndarray, first: int, last: int) -> bool:
    same = u64(last - first) == stop - start
    for step in range(last - first if same else 0):
        same &= spellings[first + step] == folded[start + u64(step)]
    return same


@njit(nogil=True, cache=True, _nrt=False)  # no reference counts in the inner loops
def _number(
    folded: np.ndarray,
    offsets: np.ndarray,
    edges: np.ndarray,
    misses: np.ndarray,
    slots: np.ndarray,
    keys: np.ndarray,
    spellings: np.ndarray,
    bounds: np.ndarray,
    tokens: np.ndarray,
    indptr: np.ndarray,
) -> int:
    one, two = u64(1), u64(2)
    words = written = u64(0)
    keys[0] = keys[1] = bounds[0] = 0
    bits = u64(0)
    for document in range(len(offsets) - 1):
        found = _find_edges(folded, u64(offsets[document]), u64(offsets[document + 1]), edges)
        missed = u64(0)
        # A sparse table keeps misses rare, and a large first one is seldom rebuilt.
        wanted = u64(4) * max(words + found, u64(min(len(tokens), 1 << 17)))
        if wanted > one << bits:
            while wanted > one << bits:
                bits += one
            slots[: one << bits] = 0
            for word in range(one, words + one):
                slot = _slot(keys[two * word], keys[two * word + one], u64(64) - bits)
                while slots[slot]:
                    slot = (slot + one) & ((one << bits) - one)
                slots[slot] = word
        for index in range(found):  # no branch depends on the table here, so its cache misses overlap
            start, stop = u64(edges[two * index]), u64(edges[two * index + one])
            low, high = _key(folded, start, stop)
            word = u64(slots[_slot(low, high, u64(64) - bits)])
            known = ((keys[two * word] ^ low) | (keys[two * word + one] ^ high) == 0) & (high < _LONG_MARK)
            tokens[written + index] = word - one
            misses[missed] = index
            missed += u64(not known)
        for miss in range(missed):
            index = u64(misses[miss])
            start, stop = u64(edges[two * index]), u64(edges[two * index + one])
            length = stop - start
            low, high = _key(folded, start, stop)
            slot = _slot(low, high, u64(64) - bits)
            while True:
                word = u64(slots[slot])  # counted from one; the key of word zero matches nothing
                if (keys[two * word] ^ low) | (keys[two * word + one] ^ high) == 0 and (
                    length <= _SHORT or _same(folded, start, stop, spellings, bounds[word - one], bounds[word])
                ):
                    break
                if word == 0:
                    word = words = words + one
                    slots[slot], keys[two * word], keys[two * word + one] = word, low, high
                    first = u64(bounds[word - one])
                    for step in range(length):
                        spellings[first + step] = folded[start + step]
                    bounds[word] = first + length
                    break
                slot = (slot + one) & ((one << bits) - one)
            tokens[written + index] = word - one
        written += found
        indptr[document + 1] = written
    return int(words)


def number_words(folded: np.ndarray, offsets: np.ndarray, workspace: str) -> tuple[np.ndarray, ...]:
    """Split padded text on spaces.

    Returns the distinct words as bytes and offsets, every token's word number, and where each document's
    tokens start. The numbers lie in the scratch array named `workspace`.
    """
    most = int(offsets[-1]) // 2 + len(offsets)  # the worst case; pages that are never written take no memory
    edges = np.empty(np.diff(offsets).max(initial=0) + PADDING, np.uint32)
    slots, keys = scratch("slots", 8 * most, np.uint32), scratch("keys", 2 * most + 2, np.uint64)
    spellings, bounds = scratch("spellings", offsets[-1], np.uint8), scratch("bounds", most + 1, np.int64)
    tokens, indptr = scratch(workspace, most, np.int32), np.zeros(len(offsets), np.int64)
    words = _number(folded, offsets, edges, np.empty_like(edges), slots, keys, spellings, bounds, tokens, indptr)
    return spellings[: bounds[words]].copy(), bounds[: words + 1].copy(), tokens[: indptr[-1]], indptr
