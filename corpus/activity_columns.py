"""Which columns hold an account's counts, and the time of a post."""

from collections.abc import Sequence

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


def locate(keys: Sequence[str], text: int) -> dict[str, int]:
    """Where the text is an account's description, its time is when the account was made, and is left out."""
    joined = [name.replace("_", "") for name in keys]  # as in followersCount
    wanted = {part: [name.replace("_", "") for name in names] for part, names in _NAMES.items()}
    found = {part: next((joined.index(n) for n in names if n in joined), None) for part, names in wanted.items()}
    is_account = keys[text] in ("description", "bio")
    return {ACTIVITY + part: at for part, at in found.items() if at is not None and not (part == HOUR and is_account)}
