"""Sums over sparse rows of counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit


@dataclass(frozen=True)
class Rows:
    """Compressed sparse rows of positive counts, whose columns are in no particular order."""

    indptr: np.ndarray
    columns: np.ndarray
    counts: np.ndarray

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def nbytes(self) -> int:
        return self.indptr.nbytes + self.columns.nbytes + self.counts.nbytes

    def row_numbers(self) -> np.ndarray:
        """The row of every entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.indptr))

    def totals(self) -> np.ndarray:
        """The sum of every row."""
        totals, filled = np.zeros(len(self), np.int64), np.diff(self.indptr) > 0
        totals[filled] = np.add.reduceat(self.counts, self.indptr[:-1][filled], dtype=self.counts.dtype)
        return totals

    def move(self, targets: np.ndarray) -> "Rows":
        """Column `c` becomes `targets[c]`, or is dropped for -1."""
        return add_up(self.indptr, self.columns, self.counts, targets)

    def by_group(self, groups: np.ndarray, n_groups: int) -> "Rows":
        """One row of 64-bit sums for each group, leaving out the rows of group -1."""
        targets = np.arange(self.columns.max(initial=0) + 1)
        return add_up(self.indptr, self.columns, self.counts, targets, groups, n_groups)

    def times(self, members: np.ndarray) -> np.ndarray:
        """Each row's total over each set of columns. `members` is a Boolean table of columns by sets."""
        out = np.zeros((len(self), members.shape[1]), np.int64)
        _multiply(self.indptr, self.columns, self.counts, np.ascontiguousarray(members), out)
        return out


def stack(parts: Sequence[Rows]) -> Rows:
    """The rows of all parts, in order."""
    return Rows(
        np.cumsum(np.concatenate([[0], *(np.diff(part.indptr) for part in parts)])),
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.counts for part in parts]),
    )


@njit(nogil=True, cache=True)
def _multiply(
    indptr: np.ndarray, columns: np.ndarray, counts: np.ndarray, members: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(out)):
        for at in range(indptr[row], indptr[row + 1]):
            for target in range(out.shape[1]):
                out[row, target] += counts[at] * members[columns[at], target]


@njit(nogil=True, cache=True)
def _add_up(
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray | None,
    members: np.ndarray,
    bounds: np.ndarray,
    targets: np.ndarray,
    totals: np.ndarray,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    out_indptr, out_columns, out_counts = out
    filled = np.uint64(0)
    for group in range(len(bounds) - 1):
        first = filled
        for member in range(bounds[group], bounds[group + 1]):
            row = members[member]
            for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                target = targets[np.uint32(columns[at])]
                if target >= 0:
                    total = totals[np.uint32(target)]
                    out_columns[filled] = target
                    filled += np.uint64(total == 0)  # keeps the column just written only if it is new
                    totals[np.uint32(target)] = total + (1 if counts is None else counts[at])
        for at in range(first, filled):
            out_counts[at] = totals[np.uint32(out_columns[at])]
            totals[np.uint32(out_columns[at])] = 0
        out_indptr[group + 1] = filled


def add_up(
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray | None,
    targets: np.ndarray,
    groups: np.ndarray | None = None,
    n_groups: int = 0,
) -> Rows:
    """Move column `c` to `targets[c]` and row `r` to `groups[r]`, adding what meets and dropping -1.

    Without `counts`, every entry counts once. Without `groups`, rows stay as they are.
    """
    dtype: type | np.dtype = np.int64
    if groups is None:
        members, bounds = np.arange(len(indptr) - 1), np.arange(len(indptr))
        dtype = np.int32 if counts is None else counts.dtype
    else:
        members = np.argsort(groups, kind="stable")
        bounds = np.searchsorted(groups[members], np.arange(n_groups + 1))
    totals = np.zeros(targets.max(initial=0) + 1, dtype)
    most = min(len(columns), (len(bounds) - 1) * len(totals)) + 1
    out = np.zeros(len(bounds), np.int64), np.empty(most, np.int32), np.empty(most, dtype)
    _add_up(indptr, columns, counts, members, bounds, targets.astype(np.int32), totals, out)
    filled = out[0][-1]
    return Rows(out[0], out[1][:filled], out[2][:filled])
