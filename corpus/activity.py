"""An account's counts and the hour of a post, where a corpus has them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ACTIVITY = " activity "  # before the name of what a column holds
HOUR, ZONE = "hour", "zone"

_OF_ACCOUNTS = {
    "friends": "friends_count following_count friends",
    "followers": "followers_count follower_count followers",
    "favourites": "favourites_count favorites_count fav_number",
    "statuses": "statuses_count tweet_count",
}
_OWNERS = ("", "user_", "author_", "author_public_metrics_", "user_public_metrics_")
_NAMES = {
    **{part: [owner + name for name in names.split() for owner in _OWNERS] for part, names in _OF_ACCOUNTS.items()},
    "retweet_count": "retweet_count retweets_count public_metrics_retweet_count".split(),
    HOUR: "created_at tweet_created posted_at created_utc timestamp timestamp_ms datetime time date".split(),
}
COUNTS = [part for part in _NAMES if part != HOUR]
_COUNT = (
    r"(?i)^\s*(?:(?P<grouped>\d{1,3}(?:[,.' \x{a0}\x{202f}]\d{3})+)"
    r"|(?P<plain>\d{1,15}(?:[.,]\d+)?) ?(?P<unit>[km])?)\s*$"
)
_TIME = (
    r"(?i)(?:^|[\sT])(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?\s*(?P<half>[ap])?(?:\.?m\.?)?"
    r"\s*(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)


def locate(keys: Sequence[str], text: int) -> dict[str, int]:
    """Where the text is an account's description, its time is when the account was made, and is left out."""
    found = {part: next((keys.index(name) for name in names if name in keys), None) for part, names in _NAMES.items()}
    is_account = keys[text] in ("description", "bio")
    return {ACTIVITY + part: at for part, at in found.items() if at is not None and not (part == HOUR and is_account)}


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
