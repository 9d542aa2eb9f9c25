"""Counts and times of day, however they were written."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .activity_columns import ACTIVITY, HOUR, ZONE

_GAP = r"[\s\x{a0}\x{202f}]*"
_COUNT = (
    rf"(?i)^{_GAP}(?:(?P<grouped>[1-9]\d{{0,2}}(?:[,.'\x{{66c}} \x{{a0}}\x{{202f}}]\d{{3}})+)(?:[.,]00?)?"
    rf"|(?P<plain>\d{{1,15}}(?:[.,]\d+)?(?:e\+?\d\d?)?){_GAP}(?P<unit>[km])?)\+?{_GAP}$"
)
_TIME = (
    rf"(?i)(?:^|[\s\x{{a0}}T])(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?{_GAP}"
    rf"(?:(?P<half>[ap])\.?m\b\.?|(?P<arabic>[صم])\S*)?{_GAP}(?:(?P<utc>Z|UTC|GMT)\b)?"
    rf"{_GAP}(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?:$|\s+\d{{4}}|\s*[(\[]))?"
    r"(?P<named>(?-i:[A-Z]{2,4}T\b|[A-Z][a-z]+/))?"
)
_EPOCH = r"^(?P<seconds>1\d{9}|9\d{8})(?:\d{3}){0,3}(?:\.\d+)?$"  # or finer, since 1998


def parsed(name: str, cells: pa.ChunkedArray, is_numeric: bool) -> dict[str, np.ndarray]:
    """Numbers, with NaN for what cannot be read.

    A time gives its hour as written, and its zone's lead on UTC: NaN if it has none, and infinite if only a name.
    """
    if pc.any(pc.match_substring_regex(cells, "[٠-٩]")).as_py():
        for digit in range(10):
            cells = pc.replace_substring(cells, chr(0x660 + digit), str(digit))
    if name != ACTIVITY + HOUR:
        return {name: _numbers(_parts(cells, r"^(?P<all>\d[\d.e+-]*)$")["all"]) if is_numeric else _counts(cells)}
    time = _parts(cells, _TIME)
    hours = _numbers(time["hour"]) + _numbers(time["minute"]) / 60
    is_late, has_no_half = (
        _is(time["half"], "p") | _is(time["arabic"], "م"),
        _is(time["half"], "") & _is(time["arabic"], ""),
    )
    hours = np.where(has_no_half | (hours >= 13), hours, hours % 12 + 12 * is_late)
    zones = (_numbers(time["hours"]) + np.nan_to_num(_numbers(time["minutes"])) / 60) * (1 - 2 * _is(time["sign"], "-"))
    seconds = _numbers(_parts(cells, _EPOCH)["seconds"])
    is_utc = ~np.isnan(seconds) | ~_is(time["utc"], "")
    zones = np.select([~np.isnan(zones), is_utc, ~_is(time["named"], "")], [zones, 0, np.inf], np.nan)
    return {name: np.fmax(hours, seconds / 3600) % 24, ACTIVITY + ZONE: zones}


def _counts(cells: pa.ChunkedArray) -> np.ndarray:
    count = _parts(cells, _COUNT)
    grouped = _numbers(pc.replace_substring_regex(count["grouped"], r"\D", ""))
    units = np.select([_is(count["unit"], "k"), _is(count["unit"], "m")], [1e3, 1e6], 1)
    return np.fmax(grouped, _numbers(pc.replace_substring(count["plain"], ",", ".")) * units)


def _parts(cells: pa.ChunkedArray, pattern: str) -> dict[str, pa.ChunkedArray]:
    found = pc.extract_regex(cells, pattern)
    return {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}


def _is(cells: pa.ChunkedArray, value: str) -> np.ndarray:
    return np.asarray(pc.equal(pc.ascii_lower(cells), value))


def _numbers(digits: pa.ChunkedArray) -> np.ndarray:
    is_given, numbers = ~_is(digits, ""), np.full(len(digits), np.nan)
    numbers[is_given] = digits.filter(is_given).cast(pa.float64()).to_numpy()
    return numbers
