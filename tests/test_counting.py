import itertools
import os
import subprocess
import sys
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from sociolect.kernels import counting
from sociolect.kernels.counting import count_words, counting_engine, fingerprint, merge
from sociolect.kernels.sparse import Rows

from .reference import awkward_texts, words


def as_counters(counts):
    vocabulary, rows = counts.words.to_pylist(), counts.rows
    assert len(set(vocabulary)) == len(vocabulary)
    counters = [Counter() for _ in range(len(rows))]
    for row, column, count in zip(rows.row_numbers(), rows.columns, rows.counts.tolist(), strict=True):
        counters[row][vocabulary[column]] += count
    return counters


def count(texts, backend="cpu"):
    return as_counters(count_words(pa.array(texts, pa.string()), counting_engine(backend, 0)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't, I DON’T!", "i don't i don't"),
        ("'tis rock'n'roll, the dogs' ''end''", "tis rock'n'roll the dogs end"),
        ("well-known snake_case 3.14 mp3", "well known snake case 3 14 mp3"),
        ("http://example.org/a?b=1", "http example org a b 1"),
        ("Cafe\u0301 CAFÉ", "café café"),
        ("كَتَبَ، الوَلَدُ؟", "كَتَبَ الوَلَدُ"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("می\u200cخواهم\u200c", "می\u200cخواهم"),
        ("ΟΔΟΣ İstanbul Straße", "οδος istanbul straße"),
        ("co\u00adop \u200fשלום\u200f", "coop שלום"),
        ("love❤\ufe0fyou 👩\u200d👧 \u0301x", "love you x"),
        ("我 喜欢，猫", "我 喜欢 猫"),
    ],
)
def test_the_documented_rule(text, expected, backend):
    assert count([text], backend) == [Counter(expected.split())]


@pytest.mark.parametrize("seed", range(8))
def test_counts_equal_a_plain_loop(seed, backend):
    texts = awkward_texts(seed)
    assert count(texts, backend) == [Counter(words(text)) for text in texts]


def test_every_code_point_is_judged_as_the_reference_judges_it(backend):
    codes = [code for code in range(0x110000) if unicodedata.category(chr(code)) not in ("Cs", "Co", "Cn")]
    texts = [" ".join(f"{chr(code)} a{chr(code)}b" for code in codes[at::50]) for at in range(50)]
    assert count(texts, backend) == [Counter(words(text)) for text in texts]


@pytest.mark.parametrize("seed", range(3))
def test_composed_and_decomposed_text_count_alike(seed):
    forms = ([unicodedata.normalize(form, text) for text in awkward_texts(seed)] for form in ("NFC", "NFD"))
    assert count(next(forms)) == count(next(forms))


@pytest.mark.parametrize("texts", [[], [""], [None, "a", None], ["...", " "], ["a'", "b", "'c", "\u0301"]])
def test_rows_with_no_words_and_the_joins_between_rows(texts, backend):
    assert count(texts, backend) == [Counter(words(text)) for text in texts]


def test_words_of_every_length_at_every_alignment(backend):
    texts = [" " * shift + " ".join("x" * n + end for n in range(70) for end in "ab") for shift in range(65)]
    assert count(texts, backend) == [Counter(text.split()) for text in texts]


def test_large_counts_and_a_table_that_has_to_grow(backend):
    texts = [" ".join(f"w{n}" for n in range(first, first + 150_000)) for first in (0, 100_000, 0)]
    texts.append("a " * 70_000 + "b " * 255 + "c " * 256)
    assert count(texts, backend) == [Counter(text.split()) for text in texts]


def test_a_million_marks_take_linear_time():
    marks = "\u0301" * 1_000_000
    assert count([f" {marks}a", f"x{marks}'s"]) == [{"a": 1}, {f"x{marks}'s": 1}]


@pytest.mark.parametrize("seed", range(4))
def test_any_chunking_reduces_to_the_same_class_counts(seed, backend, monkeypatch):
    monkeypatch.setattr(counting, "_SLICE_BYTES", 900)
    monkeypatch.setattr(counting, "_GPU_SLICE_BYTES", 900)
    rng, texts = np.random.default_rng(seed), awkward_texts(seed)
    labels = rng.integers(-1, 3, len(texts))
    cuts = [0, *np.sort(rng.integers(len(texts), size=rng.integers(9))), len(texts)]
    whole = pa.chunked_array([texts[:70], texts[70:]])
    engine = counting_engine(backend, 0)
    parts = [count_words(whole[a:b], engine).by_group(labels[a:b], 3) for a, b in itertools.pairwise(cuts)]
    expected = [
        Counter(w for t, own in zip(texts, labels, strict=True) if own == k for w in words(t)) for k in range(3)
    ]
    assert as_counters(merge(parts)) == expected


def test_fingerprints_ignore_only_the_white_space_at_the_ends():
    near = ["x" * at + "y" + "x" * (80 - at) for at in range(81)] + ["x" * n for n in range(1, 81)]
    assert len(set(fingerprint(pa.array(near))[0])) == len(near)
    hashes, lengths = fingerprint(pa.array(["a b", "\r\n a b\t", "a  b", " ", None]))
    assert hashes[0] == hashes[1] != hashes[2]
    assert lengths.tolist() == [3, 3, 4, 0, 0]


def test_a_second_process_compiles_nothing():
    script = (
        "from numba.core import event\n"
        "from sociolect.jobs import lexicon, synthetic\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        "    lexicon.run(synthetic.generate(100), 'group', min_count=20, clusters=2)\n"
        "print(len(compiled.buffer))"
    )
    printed = [subprocess.check_output([sys.executable, "-c", script], env=os.environ, text=True) for _ in range(2)]
    assert printed[1].strip() == "0"


@pytest.mark.parametrize(("vocabulary", "expected"), [([["a"], ["b"]], [[2, 1]]), ([["b"], ["a"]], [[1, 2]])])
def test_counts_as_wide_as_a_gpus_are_selected_by_a_chunked_vocabulary(vocabulary, expected):
    counts = counting.WordCounts(pa.array(["a", "b"], pa.large_string()), Rows.of(np.array([[2, 1]], np.int32)))
    assert counts.select(pa.chunked_array(vocabulary, pa.large_string())).dense(2).tolist() == expected
