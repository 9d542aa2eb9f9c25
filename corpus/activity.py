"""Counts and times of day, however they were written."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .activity_columns import ACTIVITY, HOUR, ZONE

_COUNT = (
    r"(?i)^\s*(?:(?P<grouped>\d{1,3}(?:[,.' \x{a0}\x{202f}]\d{3})+)"
    r"|(?P<plain>\d{1,15}(?:[.,]\d+)?) ?(?P<unit>[km])?)\s*$"
)
_TIME = (
    r"(?i)(?:^|[\sT])(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?\s*(?P<half>[ap])?(?:\.?m\.?)?"
    r"\s*(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)


def parsed(name: str, cells: pa.ChunkedArray) -> dict[str, np.ndarray]:
    """Numbers, with NaN for what cannot be read. A time gives its hour as written, and its zone's lead on UTC."""
    if name != ACTIVITY + HOUR:
        count = _parts(cells, _COUNT)
        grouped = _numbers(pc.replace_substring_regex(count["grouped"], r"\D", ""))
        units = np.select([_is(count["unit"], "k"), _is(count["unit"], "m")], [1e3, 1e6], 1)
        return {name: np.fmax(grouped, _numbers(pc.replace_substring(count["plain"], ",", ".")) * units)}
    time = _parts(cells, _TIME)
    hours = _numbers(time["hour"]) + _numbers(time["minute"]) / 60
    hours = np.where(_is(time["half"], ""), hours, hours % 12 + 12 * _is(time["half"], "p"))
    zones = (_numbers(time["hours"]) + np.nan_to_num(_numbers(time["minutes"])) / 60) * (1 - 2 * _is(time["sign"], "-"))
    epoch = _parts(cells, r"^(?P<seconds>1\d{9}|9\d{8})(?:\d{3}){0,3}(?:\.\d+)?$")["seconds"]  # or finer, since 1998
    is_utc = ~np.isnan(seconds := _numbers(epoch)) | ~_is(time["utc"], "")
    return {name: np.fmax(hours, seconds / 3600) % 24, ACTIVITY + ZONE: np.where(is_utc & np.isnan(zones), 0, zones)}


def _parts(cells: pa.ChunkedArray, pattern: str) -> dict[str, pa.ChunkedArray]:
    found = pc.extract_regex(cells, pattern)
    return {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}


def _is(cells: pa.ChunkedArray, value: str) -> np.ndarray:
    return np.asarray(pc.equal(pc.ascii_lower(cells), value))


def _numbers(digits: pa.ChunkedArray) -> np.ndarray:
    is_given, numbers = ~_is(digits, ""), np.full(len(digits), np.nan)
    numbers[is_given] = digits.filter(is_given).cast(pa.float64()).to_numpy()
    return numbers
