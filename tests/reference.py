"""Plain Python versions of what the kernels compute, and the small corpora that tests share."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np

INVISIBLE = set("\u00ad\u061c\u200e\u200f\u2060\ufeff") | {
    chr(code)
    for first, last in [(0x202A, 0x202E), (0x2066, 0x2069), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF)]
    for code in range(first, last + 1)
}


def kind(character):
    category = unicodedata.category(character)[0]
    if category == "M" or character in INVISIBLE or character in "\u200c\u200d":
        return "m"
    return "l" if category in "LN" else "'" if character in "'’" else " "


def words(text):
    """The documented rule, as a regular expression over the kinds of the characters."""
    found = []
    for match in re.finditer(r"l[lm]*(?:'l[lm]*)*", "".join(map(kind, text or ""))):
        word = "".join(c for c in text[match.start() : match.end()] if c not in INVISIBLE).replace("’", "'")
        word = unicodedata.normalize("NFD", word.rstrip("\u200c")).lower().replace("i\u0307", "i")
        found.append(unicodedata.normalize("NFC", word))
    return found


def word_lists(rows, min_count, ratio, min_authors, raw_counts=False):
    """From (author, class, text) rows to {(class, word): (count, rest's count, authors, ratio)}."""
    counts, users = defaultdict(Counter), defaultdict(set)
    for author, label, text in rows:
        for word in words(text):
            counts[label][word] += 1
            users[label, word].add(author)
    lists = {}
    for label, own in counts.items():
        rest = sum((other for name, other in counts.items() if name != label), Counter())
        own_size, rest_size = (1, 1) if raw_counts else (own.total(), rest.total())
        for word, count in own.items():
            value = count * rest_size / (rest[word] * own_size) if rest[word] else float("inf")
            if count >= min_count and value >= ratio and len(users[label, word]) >= min_authors:
                lists[label, word] = (count, rest[word], len(users[label, word]), value)
    return lists


def awkward_texts(seed, n=300):
    """Random strings over the characters on which tokenisers disagree."""
    alphabet = [
        *"abcIZ019   ''’’.,-_@`[{/:\n\t\x00\x7f",
        *"éÉßẞİıΣσςЖж日本한ᄒ\u1161ﷲ٣²\u212a𝐀𐐀😀❤…\xa0",
        *"\u0301\u0307\u0323\u064e\u094d\u093f\u200c\u200d\u200b\u00ad\ufe0f\u200f\U000e0100",
        "supercalifragilistic",
        "supercalifragilistiC",
        "fifteen4letters",
    ]
    rng = np.random.default_rng(seed)
    return ["".join(alphabet[i] for i in rng.integers(len(alphabet), size=rng.geometric(0.03) - 1)) for _ in range(n)]


def em_cases():
    """Data on which WEKA's EM was run, by name. `fixtures/weka_em.py` records its answers."""
    rng, index = np.random.default_rng(7), np.arange(80)
    blobs = [
        rng.normal(mean, spread, (n, 2))
        for mean, spread, n in [((0, 0), 1, 200), ((7, 1), 0.5, 120), ((3, 9), 1.5, 80)]
    ]
    zeros = np.r_[np.zeros(150), rng.gamma(30, 0.002, 250)]
    return {
        "integers": np.c_[index % 4 + 10 * (index // 40), index % 7, index**2 % 11].astype(float),
        "blobs": np.concatenate(blobs).round(6),
        "overlapping": np.r_[rng.normal(0, 1, 400), rng.normal(3, 0.6, 200)].round(6)[:, None],
        "zeros": np.c_[zeros, np.r_[rng.normal(0.1, 0.01, 150), rng.normal(0.03, 0.01, 250)]].round(6),
    }


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def blog(*posts):
    entries = "".join(
        f"<date>0{n},May,2004</date>\r\n<post>\r\n\t {text} \r\n</post>\r\n" for n, text in enumerate(posts)
    )
    return f"<Blog>\r\n\r\n{entries}</Blog>"


def selection_cases():
    """Matrices and labels whose rankings WEKA has recorded. RandomState's stream is frozen across NumPy's versions."""
    random, cases = np.random.RandomState(0), {}
    for name, n_rows, n_classes in (("counts", 300, 2), ("three classes", 256, 3), ("few rows", 23, 2)):
        labels = random.permutation(np.arange(n_rows) % (n_classes + 1) % n_classes)
        rates = random.gamma(1.0, 1.0, 24) * np.exp(random.normal(0, 0.5, (n_classes, 24)))
        counts = random.poisson(rates[labels]).astype(float)
        counts[:, 0], counts[:, 1] = 0, counts[:, 2] + random.poisson(0.3, n_rows)
        counts[:, 3] += random.uniform(1, 2, n_rows).round(4)  # never zero, and it keeps distances from tying
        cases[name] = counts, labels
    labels = random.randint(0, 3, 200)
    cases["signed"] = (random.normal(0, 1, (200, 10)) + np.outer(labels, np.linspace(-3, 1, 10))).round(2), labels
    cases["noise"] = random.normal(0, 1, (60, 5)).round(3), np.arange(60) % 2
    return cases


def winnow(rows, signs, alpha, beta, margin, modified, threshold=1.0):
    """Carvalho's loop, averaged by counters: each row's score before it is learned, u - v, and its average."""
    u, v = np.full(len(rows[0]) + 1, 2.0), np.full(len(rows[0]) + 1, 1.0)
    summed, survived, scores = 0.0, 0, []
    for row, sign in zip(rows, signs, strict=True):
        x = np.r_[1.0, row] / (1 + sum(row))
        score = x @ u - x @ v - threshold
        scores.append(score if abs(score) >= 1e-12 else 0.0)
        if sign * scores[-1] > margin:
            survived += 1
            continue
        summed, survived = summed + max(survived, 1) * (u - v), 1
        up, down = (u, v) if sign > 0 else (v, u)
        for at in np.flatnonzero(x):
            tilt = x[at] if modified and any(row) else 0
            up[at] = min(up[at] * alpha * (1 + tilt), 2.0**200)
            down[at] = max(down[at] * beta * (1 - tilt), 2.0**-200)
    return np.array(scores), u - v, (summed + survived * (u - v)) / len(rows)


def nbtree_cases():
    """Rows, labels and which rows are held out. Each has a clear best tree, whatever the inner folds."""
    rng, n = np.random.default_rng(0), 3000
    three, normal, grid = rng.integers(3, size=n), rng.normal(size=(n, 3)), rng.integers(512, size=(n, 4))
    shifted = (normal + np.eye(3)[three]).round(2)
    crossed = ((grid[:, 0] < 170) != (grid[:, 2] < 400)) != (rng.random(n) < 0.1)
    nested = np.where(grid[:, 1] < 100, grid[:, 3] < 150, (grid[:, 0] < 170) != (grid[:, 3] < 400))
    cases = {
        "one leaf": (shifted, three),
        "missing": (np.where(rng.random((n, 3)) < 0.1, np.nan, shifted), three),
        "crossed": (grid, crossed),
        "nested": (grid, nested),
    }
    return {name: (rows, labels.astype(int), np.arange(n) < 40) for name, (rows, labels) in cases.items()}
