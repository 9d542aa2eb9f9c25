"""Missing values in columns of strings."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


def null_where(mask: Any, strings: pa.ChunkedArray) -> pa.ChunkedArray:
    """Given a bare None instead of a column of them, PyArrow 21 corrupts a slice's offsets."""
    return pc.if_else(mask, pa.nulls(len(strings), strings.type), strings)


def null_if_empty(strings: pa.ChunkedArray) -> pa.ChunkedArray:
    is_empty = pc.equal(pc.binary_length(strings), 0)
    return null_where(is_empty, strings) if pc.any(is_empty).as_py() else strings
