"""Sums over sparse rows of counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np
from numba import njit

from .buffers import scratch
from .engines import to_host


@dataclass(frozen=True)
class Rows:
    """Compressed sparse rows of positive counts, whose columns are in no particular order.

    A corpus's counts are single bytes, to save memory, so a large one repeats its column.
    `move` and `by_group` give each column once.
    """

    indptr: np.ndarray
    columns: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray) -> Rows:
        is_held, columns = table != 0, np.broadcast_to(np.arange(table.shape[1], dtype=np.int32), table.shape)
        return cls(np.r_[0, np.cumsum(np.count_nonzero(is_held, axis=1))], columns[is_held], table[is_held])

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
        return _row_totals(self.indptr, self.counts)

    def column_sizes(self, n_columns: int) -> np.ndarray:
        """How many entries each has."""
        sizes = np.zeros(n_columns, np.int64)
        _count_columns(self.indptr, self.columns, np.arange(len(self)), sizes)
        return sizes

    def is_tidy(self, n_columns: int) -> bool:
        """Whether no entry is zero, and no row gives a column twice."""
        return _is_tidy(self.indptr, self.columns, self.counts, n_columns)

    def narrowed(self, columns: bool = True) -> Rows:
        """With 16-bit counts unless one is larger, and 16-bit `columns` where the caller knows them to be enough."""
        counts = self.counts.astype(np.uint32 if len(self.counts) and self.counts.max() >> 16 else np.uint16)
        return Rows(self.indptr, self.columns.astype(np.uint16, copy=False) if columns else self.columns, counts)

    def on_host(self) -> Rows:
        return Rows(*map(to_host, (self.indptr, self.columns, self.counts)))

    def between(self, first: int, stop: int) -> Rows:
        entries = slice(self.indptr[first], self.indptr[stop])
        return Rows(self.indptr[first : stop + 1] - entries.start, self.columns[entries], self.counts[entries])

    def take(self, rows: np.ndarray) -> Rows:
        starts, stops = self.indptr[rows], self.indptr[rows + 1]
        entries = (joined_spans(own, starts, stops) for own in (self.columns, self.counts))
        return Rows(np.r_[0, np.cumsum(stops - starts)], *entries)

    def transposed(self, n_columns: int) -> Rows:
        return transpose([(self, np.arange(len(self)))], n_columns)

    def dense(self, n_columns: int) -> np.ndarray:
        """For rows that give each column once."""
        table = np.zeros((len(self), n_columns), self.counts.dtype)
        table[self.row_numbers(), self.columns] = self.counts
        return table

    def move(self, targets: np.ndarray) -> Rows:
        """Column `c` becomes `targets[c]`, or is dropped for -1."""
        dtype = np.promote_types(self.counts.dtype, np.int32)
        return _add_up(self.indptr, self.columns, self.counts, targets, dtype)

    def by_group(self, groups: np.ndarray, n_groups: int) -> Rows:
        """One row of 64-bit sums for each group, leaving out the rows of group -1."""
        targets = np.arange(int(self.columns.max(initial=0)) + 1)
        members = np.argsort(groups, kind="stable")
        bounds = np.searchsorted(groups[members], np.arange(n_groups + 1))
        return _add_up(self.indptr, self.columns, self.counts, targets, np.dtype(np.int64), (members, bounds))

    def times(self, members: np.ndarray) -> np.ndarray:
        """Each row's total over each set of columns. `members` is a Boolean table of columns by sets."""
        out = np.zeros((len(self), members.shape[1]), np.promote_types(self.counts.dtype, np.int32))
        _multiply(self.indptr, self.columns, self.counts, np.ascontiguousarray(members), out)
        return out


def tally(indptr: np.ndarray, tokens: np.ndarray, targets: np.ndarray, dtype: type = np.uint8) -> Rows:
    """Count each row's tokens, with token `t` in column `targets[t]`."""
    return _add_up(indptr, tokens, None, targets, np.dtype(dtype))


def tally_spans(starts: np.ndarray, stops: np.ndarray, tokens: np.ndarray, width: int) -> Rows:
    """A row of counts for each span of `tokens`. Spans may overlap."""
    members, bounds = np.arange(0, 2 * len(starts), 2), np.arange(len(starts) + 1)
    indptr, targets = np.stack([starts, stops], axis=1).ravel(), np.arange(width, dtype=np.int32)
    return _add_up(indptr, tokens, None, targets, np.dtype(np.int32), (members, bounds), int((stops - starts).sum()))


def tally_at_once(xp: ModuleType, starts: np.ndarray, stops: np.ndarray, tokens: np.ndarray, width: int) -> Rows:
    """`tally_spans` for a GPU, where the rows stay."""
    ends = xp.cumsum(stops - starts)
    steps = xp.arange(int(ends[-1]) if len(ends) else 0)
    spans = xp.searchsorted(ends, steps, side="right")
    cells, counts = xp.unique(spans * width + tokens[steps + (stops - ends)[spans]], return_counts=True)
    indptr = xp.searchsorted(cells, xp.arange(len(starts) + 1) * width)
    return Rows(indptr, (cells % width).astype(np.int32), counts.astype(np.int32))


def transpose(parts: Sequence[tuple[Rows, np.ndarray]], n_columns: int) -> Rows:
    """The chosen rows of each part become the columns, in order."""
    sizes = np.zeros(n_columns + 1, np.int64)
    for rows, chosen in parts:
        _count_columns(rows.indptr, rows.columns, chosen, sizes[1:])
    indptr, first = np.cumsum(sizes), 0
    out, free = (
        Rows(indptr, np.empty(indptr[-1], np.int32), np.empty(indptr[-1], parts[0][0].counts.dtype)),
        indptr.copy(),
    )
    for rows, chosen in parts:
        _spread(rows.indptr, rows.columns, rows.counts, chosen, first, free, out.columns, out.counts)
        first += len(chosen)
    return out


def transpose_at_once(xp: ModuleType, rows: Rows, chosen: np.ndarray, n_columns: int) -> Rows:
    """`transpose` of one part, for a GPU."""
    numbers = xp.full(len(rows), -1, np.int32)
    numbers[xp.asarray(chosen)] = xp.arange(len(chosen), dtype=np.int32)
    numbers = numbers[xp.searchsorted(rows.indptr, xp.arange(len(rows.columns)), side="right") - 1]
    entries = xp.flatnonzero(numbers >= 0)
    entries = entries[xp.argsort(rows.columns[entries], kind="stable")]
    indptr = xp.searchsorted(rows.columns[entries], xp.arange(n_columns + 1, dtype=np.int32))
    return Rows(indptr, numbers[entries], rows.counts[entries])


def side_by_side(parts: Sequence[Rows], widths: Sequence[int]) -> Rows:
    """The columns of all parts, in order."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *widths]).tolist()
    whole = stack(
        [Rows(own.indptr, own.columns + first, own.counts) for own, first in zip(parts, firsts, strict=False)]
    )
    whole = whole.take(np.arange(len(whole)).reshape(len(parts), -1).T.ravel())
    return Rows(whole.indptr[:: len(parts)].copy(), whole.columns, whole.counts)


def stack(parts: Sequence[Rows]) -> Rows:
    """The rows of all parts, in order."""
    if len(parts) == 1:
        return parts[0]
    return Rows(
        np.cumsum(np.concatenate([[0], *(np.diff(part.indptr) for part in parts)])),
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.counts for part in parts]),
    )


def joined_spans(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """`values[start:stop]` for each pair, one after another."""
    out, source = np.empty((stops - starts).sum(), values.dtype), np.ascontiguousarray(values).view(np.uint8)
    source.flags.writeable = False  # as bytes, and of one kind, so that it compiles once
    _copy_spans(source, *(ends.astype(np.int64) * out.itemsize for ends in (starts, stops)), out.view(np.uint8))
    return out


@njit(nogil=True, cache=True)
def _copy_spans(source: np.ndarray, starts: np.ndarray, stops: np.ndarray, out: np.ndarray) -> None:
    filled = 0
    for span in range(len(starts)):
        own, target = source[starts[span] : stops[span]], out[filled:]
        for at in range(len(own)):
            target[at] = own[at]
        filled += len(own)


@njit(nogil=True, cache=True)
def _row_totals(indptr: np.ndarray, counts: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(indptr) - 1, np.int64)
    for row in range(len(totals)):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            totals[row] += counts[at]
    return totals


@njit(nogil=True, cache=True)
def _count_columns(indptr: np.ndarray, columns: np.ndarray, rows: np.ndarray, sizes: np.ndarray) -> None:
    for row in rows:
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            sizes[np.uint32(columns[at])] += 1


@njit(nogil=True, cache=True)
def _spread(
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    first: int,
    free: np.ndarray,
    out_columns: np.ndarray,
    out_counts: np.ndarray,
) -> None:
    for number, row in enumerate(rows):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            place = np.uint64(free[np.uint32(columns[at])])
            out_columns[place], out_counts[place] = first + number, counts[at]
            free[np.uint32(columns[at])] += 1


@njit(nogil=True, cache=True)
def _is_tidy(indptr: np.ndarray, columns: np.ndarray, counts: np.ndarray, n_columns: int) -> bool:
    last_row, is_tidy = np.full(n_columns, -1), True
    for row in range(len(indptr) - 1):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            is_tidy &= (last_row[np.uint32(columns[at])] != row) & (counts[at] != 0)
            last_row[np.uint32(columns[at])] = row
    return is_tidy


@njit(nogil=True, cache=True)
def _multiply(
    indptr: np.ndarray, columns: np.ndarray, counts: np.ndarray, members: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(out)):
        for at in range(indptr[row], indptr[row + 1]):
            for target in range(out.shape[1]):
                out[row, target] += counts[at] * members[columns[at], target]


@njit(nogil=True, cache=True)
def _accumulate(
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
    largest = np.iinfo(out_counts.dtype).max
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
            column = np.uint32(out_columns[at])
            total, totals[column] = totals[column], 0
            while total > largest:
                out_columns[filled], out_counts[filled] = column, largest
                filled, total = filled + np.uint64(1), total - largest
            out_counts[at] = total
        out_indptr[group + 1] = filled


def _add_up(
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray | None,
    targets: np.ndarray,
    dtype: np.dtype,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
    n_entries: int | None = None,
) -> Rows:
    """`groups` gives the rows in their groups' order, and where each group starts among them."""
    members, bounds = groups or (np.arange(len(indptr) - 1), np.arange(len(indptr)))
    totals = np.zeros(targets.max(initial=0) + 1, np.int64)
    most = (len(columns) if n_entries is None else n_entries) + 1
    out = np.zeros(len(bounds), np.int64), scratch("columns", most, np.int32), scratch("counts", most, dtype)
    _accumulate(indptr, columns, counts, members, bounds, targets.astype(np.int32), totals, out)
    return Rows(out[0], *(entries[: out[0][-1]].copy() for entries in out[1:]))
