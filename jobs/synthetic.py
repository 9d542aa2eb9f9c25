"""A generated corpus in which two groups differ in known ways. No person wrote any of it."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PLANTED = {
    "gardener": "compost seedling mulch prune trellis orchard bloom harvest shed weeds bulbs frost".split(),
    "sailor": "harbour tide mooring keel anchor rudder squall jib buoy ashore galley knots".split(),
}
_COMMON = "the I and to a of it was in my we that for don't on with it's so but this day time today again".split()
_SYLLABLES = "ba ko mi ra tu ne lo si va du pe zo".split()


def generate(authors: int = 1000, posts: int = 10, seed: int = 0) -> pa.Table:
    """Columns `author`, `group` and `text`, with about `posts` posts for each author.

    Everyone uses both groups' planted words, each author in a mix of their own that leans to their group.
    """
    rng = np.random.default_rng(seed)
    filler = _COMMON + ["".join(word) for word in itertools.product(_SYLLABLES, repeat=3)]
    planted = np.array(list(PLANTED.values()))
    group = np.arange(authors) % 2
    leaning, interest = rng.beta(5, 2.5, authors), rng.beta(4, 60, authors)

    author = np.repeat(np.arange(authors), 1 + rng.poisson(posts - 1, authors))
    lengths = 5 + rng.negative_binomial(3, 0.035, len(author))
    writer = np.repeat(author, lengths)
    zipf = 1 / np.arange(3, len(filler) + 3)
    words = rng.choice(len(filler), len(writer), p=zipf / zipf.sum())
    topic = group[writer] ^ (rng.random(len(writer)) > leaning[writer])
    on_topic = len(filler) + topic * planted.shape[1] + rng.integers(planted.shape[1], size=len(writer))
    words = np.where(rng.random(len(writer)) < interest[writer], on_topic, words)

    tokens = pa.array([*filler, *planted.ravel().tolist()]).take(words)
    return pa.table(
        {
            "author": pa.array([f"synthetic-{number:05}" for number in range(authors)]).take(author),
            "group": pa.array(list(PLANTED)).take(group[author]),
            "text": pc.binary_join(pa.ListArray.from_arrays(np.r_[0, np.cumsum(lengths)], tokens), " "),
        }
    )
