"""Generated inputs that are unlike those the code was tuned on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sociolect.jobs import synthetic

GREEK, CYRILLIC = "αβγδεζηθικλμνξοπρστυφχψω", "абвгдежзийклмнопрстуфхцчшщыэюя"
# The alphabet, authors, posts each, words a post, and classes.
SIZES = {
    "small": (GREEK, 400, 12, 8, 2),
    "large": (CYRILLIC, 900, 2, 900, 6),
    "tenfold": (CYRILLIC, 9000, 2, 900, 6),
}
ROWS = {"small": 2000, "large": 20_000, "tenfold": 200_000}  # of profiles and of titles


def posts(alphabet, n_authors, n_posts, n_words, n_classes, seed=0):
    """Zipf's law over a vocabulary that grows with the corpus. Each class swaps some common words for its own."""
    rng, total = np.random.default_rng(seed), n_authors * n_posts * n_words
    width = int(40 * total**0.55)
    spellings = ["".join(rng.choice(list(alphabet), 2 + int(np.log(rank + 1) / 1.8))) for rank in range(width)]
    author, zipf = np.repeat(np.arange(n_authors), n_posts), 1 / np.arange(2, width + 2)
    words = rng.choice(width, total, p=zipf / zipf.sum())
    own = 50 + words % 8 + 8 * np.repeat(author % n_classes, n_words)
    words = np.where(rng.random(total) < 0.4 / n_words**0.5, own, words)
    texts = pc.binary_join(
        pa.ListArray.from_arrays(np.arange(0, total + 1, n_words), pa.array(spellings).take(words)), " "
    )
    return pa.table({"author": author.astype(str), "group": (author % n_classes).astype(str), "text": texts})


def write(folder):
    """`posts`, `profiles` and `titles` of each size, as Parquet."""
    for size, (alphabet, *shape) in SIZES.items():
        tables = {
            "posts": posts(alphabet, *shape),
            "profiles": synthetic.profiles(ROWS[size], seed=7),
            "titles": posts(alphabet, ROWS[size], 1, 9, shape[-1]).rename_columns({"text": "title"}),
        }
        for name, table in tables.items():
            pq.write_table(table, folder / f"{name}-{size}.parquet", row_group_size=-(-len(table) // 8))
