"""The profile features: each author's counts and posting hours, from the columns beside their texts."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..corpus import InputError
from ..corpus.activity_columns import ACTIVITY, COUNTS, HOUR, ZONE
from ..corpus.errors import some
from ..corpus.roster import Roster
from ..kernels.style.catalogue import Feature

_HOURS = {f"hours_{first}_{first + 6}": first for first in range(0, 24, 6)}
_MEANINGS = {
    "friends": "Accounts followed",
    "followers": "Followers",
    "favourites": "Posts marked as favourites",
    "statuses": "Posts that the account has made",
    "retweet_count": "Mean times that a post was retweeted",
    **{name: f"Share of posts from {first}:00 to {first + 6}:00" for name, first in _HOURS.items()},
}
FEATURES = {name: Feature(name, "profile", meaning) for name, meaning in _MEANINGS.items()}


def usable(rows: pa.Table, roster: Roster, tallies: Sequence[dict[str, Any]]) -> list[str]:
    """The features that these corpora allow. One that some files lack is left out, since that would tell them apart."""
    layouts = [json.loads(layout) for read in tallies for layout in read.pop("activity_columns", [])]
    found = [part for part in (*COUNTS, HOUR) if any(part in layout for layout in layouts)]
    lacking = [
        part
        for part in found
        if not all(part in layout for layout in layouts) or roster.follows_class(np.isnan(_column(rows, part)))
    ]
    if lacking:
        tallies[0]["notes"].append(f"Profile features left out, because a file or a class lacks them: {some(lacking)}.")
    # Dates with no time, or counts that are all missing, say nothing.
    kept = [part for part in found if part not in lacking and (_column(rows, part)[roster.used] > 0).any()]
    for part in found:
        n_missing, names = (
            int(np.isnan(_column(rows, part)[roster.used]).sum()),
            sorted({own[part] for own in layouts if part in own}),
        )
        if n_missing and part not in lacking and (part in kept or names != ["date"]):
            what = "time of day" if part == HOUR else "count"
            tallies[0]["notes"].append(f"{n_missing:,} rows in use have no {what} that can be read in {some(names)}.")
    tallies[0]["profile_columns"] = {part: sorted({layout[part] for layout in layouts}) for part in kept}
    return [name for part in kept for name in (_HOURS if part == HOUR else [part])]


def measure(rows: pa.Table, roster: Roster, names: Sequence[str], utc_offset: float | None) -> np.ndarray:
    """Authors in use by `names`, with NaN where none of their rows tells."""
    present, authors = np.unique(roster.author[roster.used], return_inverse=True)
    out, hours = np.full((len(present), len(names)), np.nan), _column(rows, HOUR)
    if utc_offset is not None:
        if np.isinf(_column(rows, ZONE)[roster.used]).any() and not _HOURS.keys().isdisjoint(names):
            raise InputError("--utc-offset cannot move times whose zone is a name, such as EST. Write it as -05:00.")
        hours = (hours - np.nan_to_num(_column(rows, ZONE), posinf=0) + utc_offset) % 24
    for column, name in zip(out.T, names, strict=True):
        values = (
            np.where(np.isnan(hours), np.nan, hours // 6 == _HOURS[name] // 6)
            if name in _HOURS
            else _column(rows, name)
        )
        values = values[roster.used]
        if name in _HOURS or name == "retweet_count":
            n_known = np.bincount(authors, ~np.isnan(values))
            np.divide(np.bincount(authors, np.nan_to_num(values)), n_known, out=column, where=n_known > 0)
        else:  # these grow as an account lives
            np.fmax.at(column, authors, values)
    return out


def _column(rows: pa.Table, part: str) -> np.ndarray:
    return rows[ACTIVITY + part].to_numpy() if ACTIVITY + part in rows.column_names else np.full(len(rows), np.nan)
