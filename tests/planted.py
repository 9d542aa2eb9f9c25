"""Generated corpora with one kind of leak each. `python -m tests.planted` counts what `audit` finds over many seeds."""

from collections import Counter

import numpy as np
import pandas as pd

from sociolect.jobs import audit

KINDS = ("authors", "duplicates", "confounder", "column", "feature", "order")


def planted(kind, seed, signal=0.03, n_authors=200, n_posts=6, n_classes=2):
    """Every class has the share `signal` of words that it prefers. Authors differ in nothing else."""
    rng = np.random.default_rng(seed)
    group, topic = rng.integers(n_classes, size=n_authors), rng.integers(10, size=n_authors)
    if kind == "confounder":
        topic = np.where(rng.random(n_authors) < 0.9, topic // n_classes * n_classes + group, topic)
    author = rng.permutation(np.repeat(np.arange(n_authors), n_posts))
    words = rng.integers(1500, size=(len(author), 30))
    words = np.where(rng.random(words.shape) < signal, words % 40 + 40 * group[author, None], words)
    if kind in ("authors", "confounder"):
        words[:, :3] = 2000 + 3 * (author if kind == "authors" else topic[author])[:, None] + np.arange(3)
    if kind == "duplicates":
        for label in range(n_classes):
            rows = np.flatnonzero(group[author] == label)
            words[rows[::2]] = words[rng.choice(rows[1::2][:30], len(rows[::2]))]
    posts = pd.DataFrame({"author": author, "group": group[author], "topic": topic[author]})
    posts["text"] = [
        " ".join(f"w{chr(97 + n // 676)}{chr(97 + n // 26 % 26)}{chr(97 + n % 26)}" for n in row) for row in words
    ]
    posts["batch"] = rng.integers(1000, size=len(posts)) + (kind == "column") * 1000 * posts["group"]
    if kind == "feature":
        posts.loc[(posts["group"] == 1) & (rng.random(len(posts)) < 0.3), "text"] += " viaphone"
    return posts.sort_values("group", kind="stable") if kind == "order" else posts


def found(posts, **settings):
    return audit.run(posts, "group", **{"confounder": "topic", "permutations": 19} | settings)


if __name__ == "__main__":
    for kind, signal, n_seeds in [*((kind, 0.03, 20) for kind in KINDS), ("clean", 0.03, 100), ("clean", 0, 100)]:
        summaries = [found(planted(kind, seed, signal), seed=seed).summary for seed in range(1000, 1000 + n_seeds)]
        leaks = Counter(kind for own in summaries for kind in {leak["kind"] for leak in own["leaks"]})
        print(kind, signal, f"of {n_seeds}:", dict(leaks), "p <= 0.05:", sum(s["p_value"] <= 0.05 for s in summaries))
