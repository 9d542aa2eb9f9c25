import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import mutual_info_score

from sociolect.kernels import CharacterVectorizer
from sociolect.kernels.alphabet import words_holding
from sociolect.kernels.characters import PAPER_NGRAMS

from .readers.samples import ARABIC
from .reference import awkward_texts


@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_a_plain_loop(seed, backend):
    texts = [text or "" for text in awkward_texts(seed)] + ["", "aaaa", "a" * 70_000, "é😀é😀é " * 300]
    vectorizer = CharacterVectorizer(ngrams=["aaa", "a", "é😀é", "aaaaa"], alphabet="learned", backend=backend)
    matrix, names = vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()
    known = set(names)
    for text, row in zip(texts, matrix, strict=True):
        every = Counter(text[at : at + n] for n in range(1, 6) for at in range(len(text) - n + 1))
        assert dict(zip(names[row.indices], row.data, strict=True)) == {g: n for g, n in every.items() if g in known}


def test_english_gets_the_papers_features_and_a_pair_across_another_character_is_skipped(corpus):
    vectorizer = CharacterVectorizer().fit(corpus["text"], corpus["group"].to_pylist())
    names = vectorizer.get_feature_names_out()
    assert (len(names), tuple(names[:9120])) == (9170, PAPER_NGRAMS)
    assert sorted(names[vectorizer.transform(["Aéb", None]).indices]) == ["A", "b"]


def test_the_longer_ngrams_have_the_most_information_gain():
    rng, labels = random.Random(0), np.arange(120) % 3
    texts = ["".join(rng.choices("abc", [1 + label, 2, 2], k=25)) for label in labels]
    chosen = CharacterVectorizer(n_long=10).fit(texts, labels).get_feature_names_out()[9120:]
    every = CountVectorizer(analyzer="char", ngram_range=(3, 5), binary=True, min_df=2)
    columns = every.fit_transform(texts).toarray().T
    gains = dict(zip(every.get_feature_names_out(), (mutual_info_score(labels, c) for c in columns), strict=True))
    assert [gains[ngram] for ngram in chosen] == pytest.approx(sorted(gains.values(), reverse=True)[:10])


def test_the_pieces_of_one_word_count_as_one_longer_ngram():
    vectorizer = CharacterVectorizer(n_long=2).fit(["urlLink"] * 9 + ["lovely"] * 5 + ["-"] * 9, [0] * 9 + [1] * 14)
    assert vectorizer.get_feature_names_out()[9120:].tolist() == ["Lin", "ely"]


@pytest.mark.parametrize("text", [ARABIC, "인천 핀란드 항공기 결항", "你好世界"])
def test_other_scripts_get_an_alphabet_and_no_empty_rows(text):
    texts = ["plain English"] * 9 + [text]
    vectorizer = CharacterVectorizer(n_long=0).fit(texts)
    assert vectorizer.transform([text]).sum() == 2 * len(text) - 1
    assert len(CharacterVectorizer(n_long=0, alphabet="ascii").fit(texts).get_feature_names_out()) == 9120


def test_an_ngrams_words_leave_out_those_of_few_authors():
    texts = pa.array(["my lovely glove", "my glove", "my glove lovely lovely lovely", "tummy"])
    assert words_holding(texts, np.arange(4), ["ove", " my", "y g"]) == [["glove"], ["my"], []]
