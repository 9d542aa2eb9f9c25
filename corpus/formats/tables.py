"""pandas, Polars, cuDF and Arrow tables."""

import functools
import sys
from typing import Any

import pyarrow as pa

from ..columns import Request
from ..errors import InputError
from ..pieces import Piece, partition_size
from ..schema import TEXT, ByFile, flattened, standardise


def pieces(source: Any, request: Request) -> list[Piece]:
    table = _as_arrow(source)
    step = max(1, -(-len(table) * partition_size(table.nbytes) // max(table.nbytes, 1)))
    parts = [table[first : first + step] for first in range(0, len(table), step)] or [table]
    return [
        Piece(functools.partial(standardise_foreign, part, request, "The table", {}), part.nbytes) for part in parts
    ]


def standardise_foreign(table: pa.Table, request: Request, where: str, place: ByFile) -> pa.Table:
    """For a table that another program made, whose strings need not be UTF-8."""
    table = standardise(flattened(table), request, where, place)
    try:
        table.validate(full=True)
    except pa.ArrowInvalid as error:
        raise InputError(f"{where} cannot be read as text ({error}). Store its strings as UTF-8.") from None
    return table


def _as_arrow(source: Any) -> pa.Table:
    if (polars := sys.modules.get("polars")) and isinstance(source, polars.LazyFrame):
        source = source.collect()
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        source = source.reset_index(allow_duplicates=True) if any(source.index.names) else source
        columns = [_from_pandas(column) for _, column in source.items()]
        return pa.Table.from_arrays(columns, [str(name) for name in source.columns])
    try:
        return pa.table(source.to_arrow() if hasattr(source, "to_arrow") else source)
    except (TypeError, ValueError) as error:
        raise InputError(f"The input is not a path, a URL, or a pandas, Polars, cuDF or Arrow table: {error}") from None


def _from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # read_excel, for one, leaves a post that reads 42 as a number
        return pa.array(column.astype(object).map(str), TEXT, mask=column.isna().to_numpy())
