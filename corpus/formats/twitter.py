"""Tweet and user objects of Twitter's v1.1 API, once their keys are columns."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from ..entities import unescape_column

_TEXTS = ("extended_tweet.full_text", "full_text", "text")  # each may be a shortened copy of the one before
# Other people's tweets, and positions in the text.
_ATTACHED = re.compile(
    r"(retweeted_status|quoted_status|status|extended_tweet|(user\.)?(extended_)?entities|display_text_range)(\.|$)"
)


def tidied(table: pa.Table) -> pa.Table:
    """With the whole text as `text`, and the account's lasting id as `user.id`. Other tables pass unchanged."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    texts = [columns[name] for name in _TEXTS if name in columns]
    is_user = not texts and {"id_str", "screen_name"} <= columns.keys()
    is_tweet = bool(texts) and not columns.keys().isdisjoint({"user.id_str", "user.screen_name", _TEXTS[0]})
    if not is_user and not is_tweet:
        return table

    kept = {name: column for name, column in columns.items() if name not in _TEXTS and not _ATTACHED.match(name)}
    if ids := [columns[name] for name in (["id_str"] if is_user else ["user.id_str", "user.id"]) if name in columns]:
        kept["user.id"] = pc.coalesce(*ids)
    if is_user:
        return pa.table(kept)
    text = pc.coalesce(*texts)
    return unescape_column(pa.table({"text": text, "retweet": is_retweet(text)} | kept))


def is_retweet(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.starts_with(texts, "RT @")
