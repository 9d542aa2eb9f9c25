"""pandas, Polars, cuDF and Arrow tables."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import Request
from ..errors import InputError
from ..pieces import Piece, compacted_table, partition_size
from ..scanning import is_utf8, uncut
from ..schema import TEXT, ByFile, flattened, standardise


def pieces(source: Any, request: Request) -> list[Piece]:
    table = _plain(_as_arrow(source))
    step = max(1, -(-len(table) * partition_size(table.nbytes) // max(table.nbytes, 1)))
    parts = [table[first : first + step] for first in range(0, len(table), step)] or [table]
    return [Piece(_Part(part, request), part.nbytes) for part in parts]


@dataclass(frozen=True)
class _Part:
    table: pa.Table
    request: Request

    def __call__(self) -> pa.Table:
        return standardise_foreign(self.table, self.request, "The table", {})

    def __reduce__(self) -> tuple[Any, ...]:
        return _Part, (compacted_table(self.table), self.request)


def standardise_foreign(table: pa.Table, request: Request, where: str, place: ByFile) -> pa.Table:
    """For a table that another program made, whose strings need not be UTF-8."""
    table = standardise(_plain(table), request, where, place)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if (
            name not in place
            and column.type in (pa.string(), TEXT)
            and not all(map(_holds_utf8, column.cast(TEXT).chunks))
        ):
            raise InputError(f"Column {name!r} of {where} cannot be read as text. Store its strings as UTF-8.")
    return table


def _plain(table: pa.Table) -> pa.Table:
    table = flattened(table)
    return pa.Table.from_arrays([cells.cast(_without_views(cells.type)) for cells in table.columns], table.column_names)


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Few of Arrow's functions take Polars' own kind of string."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    return TEXT if pa.types.is_string_view(kind) else kind


def _holds_utf8(strings: pa.Array) -> bool:
    data, bounds = uncut(strings)
    data = data[: bounds[-1]]
    firsts = data[bounds[: np.searchsorted(bounds, len(data))]]
    return is_utf8(data[bounds[0] :]) and not (firsts & 0xC0 == 0x80).any()  # none starts within a character


def _as_arrow(source: Any) -> pa.Table:
    if (polars := sys.modules.get("polars")) and isinstance(source, polars.LazyFrame):
        source = source.collect()
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        if levels := [name for name in source.index.names if name and name not in source.columns]:
            source = source.reset_index(levels)
        columns = [_from_pandas(column) for _, column in source.items()]
        return pa.Table.from_arrays(columns, [str(name) for name in source.columns])
    try:
        return pa.table(source.to_arrow() if hasattr(source, "to_arrow") else source)
    except (TypeError, ValueError) as error:
        raise InputError(f"The input is not a path, a URL, or a pandas, Polars, cuDF or Arrow table: {error}") from None


def _from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError:  # read_excel, for one, leaves a post that reads 42 as a number
        return pa.array(list(map(str, column)), TEXT, mask=column.isna().to_numpy())
