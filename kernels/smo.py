"""LIBSVM's solver (Fan, Chen and Lin, 2005), on as much of a kernel matrix as is held, in loops that vectorise."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

_TOLERANCE, _LEAST_CURVE, _SHUT = 1e-3, np.float32(1e-6), np.float32(-1e30)
_LOOSENESS = 0.1
_MOST_STEPS, _MOST_ROUNDS, _ROUNDING = 10_000_000, 10_000, 1e-12


def solve(
    among: Callable[[np.ndarray], np.ndarray],
    scores: Callable[[np.ndarray, np.ndarray], np.ndarray],
    is_positive: np.ndarray,
    c: float,
    n_working: int,
) -> tuple[np.ndarray, float]:
    """Each row's signed weight, and the bias. Up to `n_working` rows are solved for at a time.

    `among(rows)` is their kernel, in single precision and with ones on its diagonal. `scores(rows, weights)` is what
    they add to the score of every row.
    """
    duals, gaps = np.zeros(len(is_positive)), np.where(is_positive, 1, -1).astype(np.float32)
    lowest, highest = np.where(is_positive, 0.0, -c), np.where(is_positive, float(c), 0.0)
    rising, falling = (np.where(can, np.float32(0), _SHUT) for can in (is_positive, ~is_positive))
    working = np.arange(0)
    for _ in range(_MOST_ROUNDS):
        ends: tuple[Any, Any] = (gaps + rising).max(), (gaps - falling).min()
        if ends[0] - ends[1] <= _TOLERANCE or len(working) == len(gaps):
            break
        is_free = (rising[working] == 0) & (falling[working] == 0)
        working = _next_rows(working[is_free], gaps + rising, gaps - falling, n_working)
        own = [values[working] for values in (lowest, highest, duals, gaps, rising, falling)]
        # The other rows will move again, so solving a part exactly would be wasted.
        tolerance = np.float32(max(_TOLERANCE, _LOOSENESS * (ends[0] - ends[1]) * (len(working) < len(gaps))))
        _solve(among(working), *own, np.empty(len(working), np.float32), ends[0] - np.float32(1), tolerance)
        steps, (duals[working], solved, rising[working], falling[working]) = own[2] - duals[working], own[2:]
        if not steps.any():
            break
        if len(working) < len(gaps):
            gaps -= scores(working[steps != 0], steps[steps != 0])
        gaps[working] = solved
    is_free = (rising == 0) & (falling == 0)
    bias = np.mean(gaps[is_free] if is_free.any() else ends, dtype=float)
    return np.where(np.abs(duals) > _ROUNDING, duals, 0), float(bias)


def _next_rows(free: np.ndarray, upward: np.ndarray, downward: np.ndarray, count: int) -> np.ndarray:
    """Those that most need to rise or fall. Up to half are last time's `free` ones, or the steps would zigzag."""
    if len(upward) <= count:
        return np.arange(len(upward))
    kept = free[:: 1 + 2 * len(free) // count]
    each = (count - len(kept)) // 2
    return np.unique(np.r_[kept, np.argpartition(-upward, each)[:each], np.argpartition(downward, each)[:each]])


@register_jitable(_nrt=False, forceinline=True)
def _highest(merits: np.ndarray) -> np.int32:
    """The place of the highest, which must be positive. Such floats rank as their bits do, and integers vectorise."""
    bits, most, place = merits.view(np.int32), np.int32(0), np.int32(0)
    for row in range(len(bits)):
        most = max(most, bits[row])
    for row in range(len(bits)):
        place = max(place, np.int32(row) if bits[row] == most else np.int32(0))
    return place


@njit(nogil=True, cache=True, error_model="numpy")
def _solve(
    kernel: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    duals: np.ndarray,
    gaps: np.ndarray,
    rising: np.ndarray,
    falling: np.ndarray,
    merits: np.ndarray,
    floor: np.float32,
    tolerance: np.float32,
) -> None:
    """`gaps` are each row's side less its score. `rising` and `falling` are 0 where its weight can still move so.

    `floor` lies under the gap of some row that can rise.
    """
    zero, one = np.float32(0), np.float32(1)
    for _ in range(_MOST_STEPS):
        for row in range(len(gaps)):
            merits[row] = gaps[row] + rising[row] - floor
        up = _highest(merits)
        top, first, n_violations = gaps[up], kernel[up], np.int64(0)
        for row in range(len(gaps)):
            lead = max(top - gaps[row] + falling[row], zero)
            n_violations += lead > tolerance
            merits[row] = lead * lead / max(one - first[row], _LEAST_CURVE)
        if not n_violations:
            return
        down = _highest(merits)
        best = np.float64(top - gaps[down]) / (2 * max(one - first[down], _LEAST_CURVE))
        step = min(best, highest[up] - duals[up], duals[down] - lowest[down])
        for moved, change in ((up, step), (down, -step)):
            duals[moved] += change
            rising[moved] = zero if duals[moved] < highest[moved] - _ROUNDING else _SHUT
            falling[moved] = zero if duals[moved] > lowest[moved] + _ROUNDING else _SHUT
        second, pull = kernel[down], np.float32(step)
        for row in range(len(gaps)):
            gaps[row] -= pull * (first[row] - second[row])
        floor = gaps[down] - one  # that row can rise again, so some merit will be positive
