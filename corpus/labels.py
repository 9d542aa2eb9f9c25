"""Class labels and row filters, however they were typed."""

import itertools
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .errors import InputError, some

_SHORT = {"male": "m", "female": "f"}  # the published corpora disagree


def same_label(value: str) -> str:
    """What `M`, ` m`, `M.`, a full-width `Ｍ` and `male` have in common."""
    label = " ".join(unicodedata.normalize("NFKC", value).split()).casefold().removesuffix(".")
    return _SHORT.get(label, label)


def _spellings(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    encoded = column.fill_null("").combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def classes_of(column: pa.ChunkedArray, bins: Sequence[float]) -> tuple[list[str], np.ndarray]:
    return cut(column, bins) if bins else encode(column)


def encode(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """The classes in order, each under its commonest spelling, and each row's class or -1."""
    spellings, rows = _spellings(column)
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, count in zip(spellings, np.bincount(rows).tolist(), strict=True):
        uses[same_label(spelling)][" ".join(spelling.split())] += count
    numbers = {label: number for number, label in enumerate(sorted(uses.keys() - {""}))}
    names = [max(sorted(uses[label]), key=uses[label].__getitem__) for label in numbers]
    return names, np.array([numbers.get(same_label(spelling), -1) for spelling in spellings], np.int32)[rows]


def cut(column: pa.ChunkedArray, edges: Sequence[float]) -> tuple[list[str], np.ndarray]:
    """Bands of a numeric label, and each row's band or -1."""
    if not all(map(math.isfinite, edges)) or any(low >= high for low, high in itertools.pairwise(edges)):
        raise InputError("--bins takes numbers in rising order, such as 18,28.")
    spellings, rows = _spellings(column)
    values = np.array([_number(spelling) for spelling in spellings])
    bands = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    between = [f"{low:.12g} to under {high:.12g}" for low, high in itertools.pairwise(edges)]
    return [f"under {edges[0]:.12g}", *between, f"{edges[-1]:.12g} and over"], bands.astype(np.int32)[rows]


def _number(spelling: str) -> float:
    if same_label(spelling) in ("", "na", "n/a", "null"):
        return math.nan
    try:
        return float(spelling)
    except ValueError:
        raise InputError(
            f"--bins needs a label of plain numbers, such as 17 or 17.5, but one is {spelling[:40]!r}."
        ) from None


def matching(column: pa.ChunkedArray, name: str, wanted: Sequence[str]) -> np.ndarray:
    """The rows whose value is one of `wanted`. A value that no row has is taken for a typing error."""
    spellings, rows = _spellings(column)
    present = [same_label(spelling) for spelling in spellings]
    if absent := [value for value in wanted if same_label(value) not in present]:
        known = some(sorted(pc.unique(pc.utf8_trim_whitespace(column)).drop_null().to_pylist()))
        raise InputError(f"--where: no row has {name} = {some(absent)}. Its values are {known}.")
    keep = set(map(same_label, wanted))
    return np.array([label in keep for label in present], bool)[rows]
