"""A generated corpus in which two groups differ in known ways. No person wrote any of it."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..kernels.themes import THEMES

PLANTED = {
    "gardener": "compost seedling mulch prune trellis orchard bloom harvest shed weeds bulbs frost".split(),
    "sailor": "harbour tide mooring keel anchor rudder squall jib buoy ashore galley knots".split(),
}
COLOR_COLUMNS = [f"profile_{field}_color" for field in ("background", "text", "link", "sidebar_fill", "sidebar_border")]
_SENSES = {
    "planet": "smallest planet, solar system, orbit, craters, space probe, night sky, telescope, solar wind",
    "metal": "liquid metal, poisoning, thermometers, fish, toxic vapour, periodic table, chemical element",
    "god": "Roman god, winged sandals, mythology, Roman temple, messenger, bronze statue",
    "car": "classic car, sedan, spare parts, car dealers, engine repair, coupe",
}
_GENERIC = "history guide story pictures review news study overview".split()
_COMMON = "the I and to a of it was in my we that for don't on with it's so but this day time today again".split()
_SYLLABLES = "ba ko mi ra tu ne lo si va du pe zo".split()


def generate(authors: int = 1000, posts: int = 10, seed: int = 0) -> pa.Table:
    """Columns `author`, `group` and `text`, with about `posts` posts for each author.

    Everyone uses both groups' planted words, each author in a mix of their own that leans to their group.
    Likewise, sailors more often end a post with an exclamation mark, and gardeners with an ellipsis.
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
    endings = pa.array(["...", "!"]).take(group[author] ^ (rng.random(len(author)) > leaning[author] + 0.1))
    texts = pc.binary_join(pa.ListArray.from_arrays(np.r_[0, np.cumsum(lengths)], tokens), " ")
    return pa.table(
        {
            "author": pa.array([f"synthetic-{number:05}" for number in range(authors)]).take(author),
            "group": pa.array(list(PLANTED)).take(group[author]),
            "text": pc.binary_join_element_wise(texts, endings, ""),
        }
    )


def profiles(n_profiles: int = 3000, custom: float = 0.45, seed: int = 0) -> pa.Table:
    """Columns `author`, `group` and Twitter's five colours. The share `custom` leave the ready-made themes.

    Gardeners lean to greens and sailors to blues, in links on a dark background and in the sidebar on a light one.
    """
    rng = np.random.default_rng(seed)
    group, shape = np.arange(n_profiles) % 2, (n_profiles, len(COLOR_COLUMNS))
    hue, saturation, value = rng.random(shape), rng.beta(1.6, 1, shape), rng.beta(2, 1.2, shape)
    is_dark = rng.random(n_profiles) < 0.45
    value[:, 0] = np.where(is_dark, value[:, 0] / 3, 1 - (1 - value[:, 0]) / 3)
    hue[:, 0] = np.where(is_dark, 0.6 + 0.4 * hue[:, 0], 0.6 * hue[:, 0])
    for column, leans in ((2, is_dark), (3, ~is_dark)):
        side = np.where(leans, group, 1 - group)
        is_planted = rng.random(n_profiles) < np.where(leans, 0.7, 0.25)
        hue[:, column] = np.where(is_planted, rng.normal(0.3 + 0.3 * side, 0.07) % 1, hue[:, column])
    colors = np.zeros(shape, np.int64)
    for offset in (5, 3, 1):  # red, green and blue
        sector = (offset + 6 * hue) % 6
        channel = value * (1 - saturation * np.minimum(sector, 4 - sector).clip(0, 1))
        colors = colors << 8 | np.round(255 * channel).astype(np.int64)
    theme = np.minimum(rng.geometric(np.where(group, 0.2, 0.3)), len(THEMES)) - 1
    colors = np.where(rng.random((n_profiles, 1)) < custom, colors, THEMES[theme])
    digits = np.frombuffer(b"0123456789ABCDEF", np.uint8)[colors.T[..., None] >> np.arange(20, -1, -4) & 15]
    cells = [pa.array(np.ascontiguousarray(column).view("S6").ravel()).cast(pa.string()) for column in digits]
    people = {
        "author": pc.utf8_replace_slice(pa.array(np.arange(n_profiles)).cast(pa.string()), 0, 0, "synthetic-"),
        "group": pa.array(list(PLANTED)).take(group),
    }
    return pa.table(people | dict(zip(COLOR_COLUMNS, cells, strict=True)))


def search_results(n_results: int = 100, seed: int = 0) -> pa.Table:
    """Columns `query`, `title`, `snippet`, `url` and `topic`, for a word with several senses."""
    rng, rows = np.random.default_rng(seed), []
    for number, topic in enumerate(rng.choice(list(_SENSES), n_results, p=[0.4, 0.3, 0.2, 0.1]).tolist()):
        phrases = rng.permutation(_SENSES[topic].split(", ")).tolist()
        title = f"{phrases[0]}: {rng.choice(_GENERIC)} of the {phrases[1]} | Mercury"
        snippet = f"The {rng.choice(_GENERIC)} of Mercury, with {phrases[2]} and {phrases[3]}."
        texts = {"title": title[0].upper() + title[1:], "snippet": snippet}
        rows.append({"query": "mercury", **texts, "url": f"https://example.org/{number}", "topic": topic})
    return pa.Table.from_pylist(rows)
