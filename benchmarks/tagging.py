"""Score the built-in taggers: python benchmarks/tagging.py TREEBANK_FOLDER

The folder holds UD English EWT, UD Arabic PUD and Darwish and colleagues' dialect tweets.
"""

import itertools
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from sociolect.corpus.formats.treebanks import tagged_words
from sociolect.kernels.style.arabic_tagging import tag_arabic
from sociolect.kernels.style.spelling import as_array, plain
from sociolect.kernels.style.tagging import CLASS_OF, Tagger, head, tag_english, tags_in

# The paper has no class for determiners. PUD's are demonstratives and quantifiers, and count as wrong.
DIALECT = {"V": "verb", "PREP": "preposition", "CONJ": "conjunction", "PART": "particle"} | CLASS_OF
# Punctuation is no word here, so its tags are only looked up to compare with figures that include it.
MARKS = {".": ".!?", ",": ",;", "HYPH": "-", ":": ":", "``": '"', "-LRB-": "([", "-RRB-": ")]", "$": "$", "SYM": "/"}


def sentences(path):
    blocks = ([line.split("\t") for line in block.splitlines()] for block in path.read_text().split("\n\n"))
    return [[row for row in block if row[0].isdigit()] for block in blocks]


def is_word(form):
    return any(map(str.isalnum, form))


def heads(tag, forms):
    return [head(reading or "") for reading in tag(plain(as_array(forms))).to_pylist()]


def show(name, truth, found):
    print(f"| {name} | {len(truth):,} | {np.mean(np.array(truth) == np.array(found)):.1%} |")


def english(path):
    rows = list(itertools.chain.from_iterable(sentences(path)))
    found = heads(tag_english, [row[1] for row in rows])
    words = [(row[4], tag) for row, tag in zip(rows, found, strict=True) if is_word(row[1])]
    marks = [(r[4], next((t for t in MARKS if r[1][0] in MARKS[t]), "NFP")) for r in rows if not is_word(r[1])]
    show(f"{path.name}: Penn tags, words", *zip(*words, strict=True))
    show(f"{path.name}: Penn tags, with punctuation", *zip(*words, *marks, strict=True))


def standard_arabic(name, blocks):
    rows = [row for block in blocks for row in block if is_word(row[1])]
    show(name, [CLASS_OF.get(row[3], row[3]) for row in rows], heads(tag_arabic, [row[1] for row in rows]))


def as_written(name, tag, words):
    """The share of the true classes that the readings of unsplit words hold, each counted once."""
    forms, truths = zip(*words, strict=True)
    found = tag(plain(as_array(forms))).to_pylist()
    true, ours = ([Counter(CLASS_OF.get(t, t) for t in tags_in(r or "")) for r in own] for own in (truths, found))
    right, most = np.sum([((a & b).total(), max(a.total(), b.total())) for a, b in zip(true, ours, strict=True)], 0)
    print(f"| {name} | {sum(map(Counter.total, true)):,} | {right / most:.1%} |")


def dialects(paths):
    rows = [line.split("\t") for path in paths for line in path.read_text().splitlines()[1:] if line.strip()]
    pairs = []
    for row in rows:
        tags = row[6].split("+")
        stem = next((t for t in tags if t in ("V", "NOUN", "ADJ", "ADV", "NUM")), None)
        stem = stem or next((t for t in tags if t in ("PREP", "PART", "PRON")), tags[0])
        if stem in DIALECT:
            pairs.append((row[4], DIALECT[stem]))
    found = ["noun" if tag == "proper_noun" else tag for tag in heads(tag_arabic, [form for form, _ in pairs])]
    show("Dialect tweets: each word's main class", [truth for _, truth in pairs], found)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print("| Text | Tags | Right |\n|---|--:|--:|")
    for part in ("dev", "test"):
        english(folder / f"en_ewt-ud-{part}.conllu")
    pud = folder / "ar_pud-ud-test.conllu"
    standard_arabic("PUD: first 500 sentences", sentences(pud)[:500])
    standard_arabic("PUD: last 500 sentences", sentences(pud)[500:])
    as_written("PUD: clitics joined, as written", tag_arabic, tagged_words(pud.read_text(), pud.name))
    dialects(sorted(folder.glob("seg_plus_pos_*.txt")))
    dev, test = (tagged_words((folder / f"en_ewt-ud-{part}.conllu").read_text(), part) for part in ("dev", "test"))
    as_written("--treebank EWT dev, on its test: classes", Tagger.learned(dev).tag, test)
