"""LIBSVM's solver (Fan, Chen and Lin, 2005) on a whole kernel matrix, in loops that the CPU can vectorise."""

import numpy as np
from numba import njit
from numba.extending import register_jitable

_TOLERANCE, _LEAST_CURVE, _SHUT = 1e-3, np.float32(1e-6), np.float32(-1e30)
_MOST_STEPS, _ROUNDING = 10_000_000, 1e-12


def solve(kernel: np.ndarray, is_positive: np.ndarray, c: float) -> tuple[np.ndarray, float]:
    """Each row's signed weight, and the bias. `kernel` has single precision, and ones on its diagonal."""
    duals, gaps = np.zeros(len(kernel)), np.where(is_positive, 1, -1).astype(np.float32)
    lowest, highest = np.where(is_positive, 0.0, -c), np.where(is_positive, float(c), 0.0)
    rising, falling = (np.where(can, np.float32(0), _SHUT) for can in (is_positive, ~is_positive))
    _solve(kernel, lowest, highest, duals, gaps, rising, falling, np.empty_like(gaps))
    is_free = (rising == 0) & (falling == 0)
    ends = (gaps + rising).max(), (gaps - falling).min()
    return np.where(np.abs(duals) > _ROUNDING, duals, 0), float(
        np.mean(gaps[is_free] if is_free.any() else ends, dtype=float)
    )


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
) -> None:
    """`gaps` are each row's side less its score. `rising` and `falling` are 0 where its weight can still move so."""
    zero, one, floor = np.float32(0), np.float32(1), np.float32(-1)
    for _ in range(_MOST_STEPS):
        for row in range(len(gaps)):
            merits[row] = gaps[row] + rising[row] - floor
        up = _highest(merits)
        top, first, n_violations = gaps[up], kernel[up], np.int64(0)
        for row in range(len(gaps)):
            lead = max(top - gaps[row] + falling[row], zero)
            n_violations += lead > np.float32(_TOLERANCE)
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
