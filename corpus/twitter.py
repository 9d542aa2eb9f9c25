"""Tweet and user objects of Twitter's v1.1 API, in any format, once their keys are columns."""

import re
from collections.abc import Callable, Collection

import pyarrow as pa
import pyarrow.compute as pc

from .entities import unescape_column
from .nulls import null_if_empty

TEXTS = ("extended_tweet.full_text", "full_text", "text")  # each may be a shortened copy of the one before
# Other people's tweets, and positions in the text.
_ATTACHED = re.compile(
    r"(retweeted_status|quoted_status|status|extended_tweet|(user\.)?(extended_)?entities|display_text_range)(\.|$)"
)


def is_tweets(names: Collection[str]) -> bool:
    return any(name in names for name in TEXTS) and any(
        n in names for n in ("user.id_str", "user.screen_name", TEXTS[0])
    )


def is_users(names: Collection[str]) -> bool:
    return "id_str" in names and "screen_name" in names and not any(name in names for name in TEXTS)


def tidied(table: pa.Table, as_text: Callable[[pa.ChunkedArray, str], pa.ChunkedArray]) -> pa.Table:
    """With the whole text as `text`, and the account's lasting id as `user.id`. Other tables pass unchanged."""
    names = table.column_names
    if not is_users(names) and not is_tweets(names):
        return table
    columns = dict(zip(names, table.columns, strict=True))
    kept = {name: column for name, column in columns.items() if name not in TEXTS and not _ATTACHED.match(name)}
    if (id_name := "id_str" if is_users(names) else "user.id_str") in columns:
        kept["user.id"] = columns[id_name]
    if is_users(names):
        return pa.table(kept)
    texts = [as_text(columns[name], f"Column {name!r}") for name in TEXTS if name in columns]
    text = pc.coalesce(*map(null_if_empty, texts))
    return unescape_column(pa.table({"text": text, "retweet": is_retweet(text)} | kept))


def is_retweet(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.starts_with(texts, "RT @")
