import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sociolect.corpus.formats.treebanks import tagged_words
from sociolect.kernels import StyleVectorizer
from sociolect.kernels.style import arabic, english, symbols
from sociolect.kernels.style.catalogue import fixed_features
from sociolect.kernels.style.dictionary import is_word
from sociolect.kernels.style.spelling import as_array, folded, plain
from sociolect.kernels.style.surface import SPECIALS

from .reference import awkward_texts


def measured(author, language="en,ar", **settings):
    vectorizer = StyleVectorizer(language, **settings).fit([author])
    return dict(zip(vectorizer.get_feature_names_out(), vectorizer.transform([author])[0].tolist(), strict=True))


def counted(author, *names, **settings):
    """Rates per word, as counts."""
    row = measured(author, **settings)
    return [round(row[name] * row["words"], 9) for name in names]


def test_the_worked_example():
    expected = {"yule_k": 2222.22, "simpson_d": 0.266667, "sichel_s": 1 / 3, "honore_r": 268.764, "entropy": 1.011404}
    row = measured("a a a b b c")
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("author", [[], [""], [None], [" \n"], "http://example.org", "ـــ"])
def test_an_author_with_no_words_has_zeros(author):
    assert {name for name, value in measured(author).items() if value} <= {
        "documents",
        "characters",
        "sentence_phrases",
    }


def test_an_author_of_one_word():
    row = measured("Hello")
    expected = {
        "words": 1,
        "types": 1,
        "hapaxes": 1,
        "word_length": 5,
        "sentence_words": 1,
        "lines": 1,
        "paragraphs": 1,
    }
    expected |= dict.fromkeys(["yule_k", "simpson_d", "sichel_s", "honore_r", "entropy", "bigrams", "trigrams"], 0)
    assert {name: row[name] for name in expected} == expected
    assert all(map(math.isfinite, row.values()))


def plain_richness(documents):
    def entropy(words):
        return -sum(n / len(words) * math.log(n / len(words)) for n in Counter(words).values())

    words = [word for document in documents for word in document]
    n, f = len(words), list(Counter(words).values())
    found = {
        "words": n,
        "types": len(f) / n,
        "hapaxes": f.count(1),
        "dislegomena": f.count(2),
        "yule_k": 1e4 * (sum(c * c for c in f) - n) / n**2,
        "simpson_d": sum(c * (c - 1) for c in f) / max(1, n * (n - 1)),
        "sichel_s": f.count(2) / len(f),
        "honore_r": 100 * math.log(n) / (1 - min(f.count(1), len(f) - 0.5) / len(f)),
        "entropy": entropy(words),
        "document_entropy": np.mean([entropy(document) for document in documents if document]),
        "word_length": np.mean(list(map(len, words))),
        "long_words": sum(len(word) >= 6 for word in words) / n,
        "short_words": sum(len(word) <= 3 for word in words) / n,
        "elongated_words": sum(bool(re.search(r"(\D)\1\1", word)) for word in words) / n,
        "document_words": n / len(documents),
    }
    for name, size in (("bigrams", 2), ("trigrams", 3)):
        grams = Counter(tuple(d[at : at + size]) for d in documents for at in range(len(d) - size + 1))
        found |= {name: len(grams) / n, f"single_{name}": list(grams.values()).count(1) / n}
    return found


@pytest.mark.parametrize("seed", range(3))
def test_word_measures_equal_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    vocabulary = ["".join(rng.choice(list("abéж0"), rng.integers(1, 9))) for _ in range(300)]
    sizes = [[1 + rng.integers(most), *rng.integers(most, size=rng.integers(5))] for most in [1, 3, 30, 300, 3000] * 3]
    authors = [[[vocabulary[at % 300] for at in rng.zipf(1.5, n)] for n in own] for own in sizes]
    texts = [[" ".join(w.upper() if rng.random() < 0.2 else w for w in words) for words in own] for own in authors]
    vectorizer = StyleVectorizer("other").fit(texts)
    rows = pd.DataFrame(vectorizer.transform(texts), columns=vectorizer.get_feature_names_out())
    expected = pd.DataFrame(map(plain_richness, authors))
    pd.testing.assert_frame_equal(rows[expected.columns], expected.astype(float), atol=1e-9)


def test_characters_equal_a_plain_loop():
    marks = [mark for mark in SPECIALS.values() if mark != "@"]
    text = "x" + "".join(np.random.default_rng(0).choice([*marks, *"aZéÉжЖ中ب٣7 \t\xa0.,،:;؛?؟!'’\"«(😀"], 4000)) + "x"
    tests = {"letters": str.isalpha, "capitals": str.isupper, "digits": str.isdigit, "spaces": str.isspace}
    groups = {f"char_{name}": mark for name, mark in SPECIALS.items()} | {
        "latin_letters": "xaZéÉ",
        "arabic_letters": "ب",
    }
    groups |= {
        "full_stops": ".",
        "commas": ",،",
        "colons": ":",
        "semicolons": ";؛",
        "question_marks": "?؟",
        "emoji": "😀",
    }
    groups |= {"exclamation_marks": "!", "apostrophes": "'’", "quotes": '"«', "parentheses": "(", "arabic_marks": "،؛؟"}
    tests |= {name: group.__contains__ for name, group in groups.items()}
    assert counted(text, *tests) == [sum(map(test, text)) for test in tests.values()]
    assert measured(text)["characters"] == len(text)


def test_structure_by_hand():
    author = [
        "  Well, it costs 3.50 at 10:30... Really?! Yes???\r\nNO!!!\r\n\r\n \r\n---\nAnd… more; done  ",
        "RT @a: ok",
    ]
    names = "lines blank_lines paragraphs ellipses question_runs exclamation_runs capitalised_words shouted_words"
    assert counted(author, *names.split()) == [5, 2, 3, 2, 1, 1, 6, 2]
    row = measured(author)
    assert (row["words"], row["documents"], row["retweets"], row["document_sentences"]) == (16, 2, 0.5, 3.5)
    assert (row["sentence_words"], row["sentence_phrases"]) == pytest.approx((16 / 7, 10 / 7))
    assert row["sentence_characters"] == row["characters"] / 7


@pytest.mark.parametrize(
    ("text", "without", "links", "mentions"),
    [
        ("see https://t.co/a_b?c=1:) now", "see :) now", 1, 0),
        ("(WWW.example.org/x). urlLink HTTP://a.b pic.twitter.com/Zz end", "(). end", 4, 0),
        ("@ann_1 hi @bob, mail me@example.org", "hi , mail me@example.org", 0, 2),
        ("awww.so www. http:/ x", "awww.so www. http:/ x", 0, 0),
        ("شوف http://t.co/xهذا", "شوف هذا", 1, 0),
    ],
)
def test_links_and_mentions_are_counted_and_leave_no_trace(text, without, links, mentions):
    assert counted(text, "links", "mentions") == [links, mentions]
    assert measured(text) | {"links": 0, "mentions": 0} == measured(without)


def test_emoticons_emoji_and_hashtags():
    text = "x:) :-( :Dear 10:3 <3 ❤️ 😂😂 🌹 #tag #1 a#b #وسم"
    names = (
        "emoticons emoji emoji_hearts emoji_laughing emoji_flowers hashtags emotion_happy emotion_sad emotion_romantic"
    )
    assert counted(text, *names.split(), "emotion_gleeful", language="other") == [3, 4, 1, 2, 1, 2, 1, 1, 3, 2]


def test_arabic_spellings_are_one_word_but_are_counted_first():
    text = "أَحْمَد احمد ﺃﺣﻤﺪ احـــمد إحمد\u200f مدرسة مدرسه على علي ٢٠١٧ 2017 ـــ"
    names = "types diacritics tatweels presentation_forms hamza_alefs ta_marbutas alef_maqsuras arabic_digits"
    assert counted(text, *names.split(), "elongated_words") == [4, 3, 6, 4, 2, 1, 1, 4, 0]
    assert measured(text)["words"] == 11


def test_arabic_in_latin_letters():
    assert counted("7abibi 3ala ma3 so2al yalla mp3 2nd 5pm 2day 3d hello 2017 covid19 ps2", "arabizi_words") == [5]


def test_lists_take_inflections_but_not_words_that_only_share_a_stem():
    assert counted("Crying sadly activism active kids kidding", "emotion_sad", "topic_politics", "topic_family") == [
        2,
        1,
        1,
    ]
    text = "وَالحُزْن حزينة تبكي الناس الأرض معاك للمباراة"
    assert counted(text, "emotion_sad", "emotion_gleeful", "emotion_satisfied", "topic_sport") == [3, 0, 0, 1]


@pytest.mark.parametrize("language", [english, arabic])
def test_every_listed_word_finds_itself(language):
    vectorizer = StyleVectorizer("en,ar").fit([""])
    names = vectorizer.get_feature_names_out().tolist()
    for name, listed in language.LISTS.items():
        words = listed.replace("=", "").split()
        assert len(words) >= (25 if name.startswith("gendered") else 60)
        assert is_word(words).all()
        assert [
            w for w, row in zip(words, vectorizer.transform(words), strict=True) if not row[names.index(name)]
        ] == []
    assert set(symbols.EMOTIONS) == {name for name in language.LISTS if name.startswith("emotion")}


def test_a_users_dictionary_works_as_liwcs_does():
    lists = {"a": ["happ*", "ice cream", "كتاب", ":)"], "b": ["happen*", "HAPPY", "e*"], "c": ["happy", "👍"]}
    text = "happy happily happened hap ice cream كِتَاب :) 👍 é"
    assert counted(text, "dict_a", "dict_b", "dict_c", dictionary=lists) == [3, 2, 2]


def test_a_users_symbols_and_the_built_in_ones_do_not_hide_each_other():
    lists = {"x": ["👍🏽", ":)", "❤️\u200d🔥", "#a", ""]}
    names = "dict_x", "emotion_satisfied", "emotion_gleeful", "emoticons"
    assert counted("a 👍🏽 :)) ❤️\u200d🔥 #a :DD", *names, dictionary=lists) == [3, 1, 2, 2]


def test_no_two_function_words_are_one():
    words = folded(plain(as_array(arabic.FUNCTION_WORDS + english.FUNCTION_WORDS))).to_pylist()
    assert [word for word, count in Counter(words).items() if count > 1] == []


def test_parts_of_speech():
    tags = {
        **{"The": "DT", "children": "NNS", "quickly": "RB", "London": "NNP", "london": "NNP", "2": "CD", "1987": "CD"},
        **{"don’t": "VBP RB", "it's": "PRP VBZ", "Mary's": "NNP POS", "blorfing": "VBG", "Zorblat": "NNP", "кот": None},
        **{"في": "preposition", "وبالكتاب": "conjunction+preposition+noun", "منهم": "preposition pronoun"},
        **{"يَكْتُبُونَ": "verb", "الاقتصادية": "adjective", "سيارتها": "noun pronoun", "للبيت": "preposition+noun"},
    }
    assert StyleVectorizer("en,ar").fit([""]).tag(list(tags)) == list(tags.values())
    names = (
        "pos_pronoun pos_verb pos_noun pos_conjunction tag_PRPS pos_abbreviation gendered_feminine suffix_ed word_her"
    )
    assert counted("She's walked her dog etc وبالكتاب", *names.split()) == [2, 2, 2, 1, 1, 1, 2, 1, 1]


CONLLU = """# text = Il parle du chat-l'eau.
1 Il _ PRON _ _ _ _ _ _
2 parlait _ VERB _ _ _ _ _ _
3-4 du _ _ _ _ _ _ _ _
3 de _ ADP _ _ _ _ _ _
4 le _ DET _ _ _ _ _ _
5 chat _ NOUN _ _ _ _ _ SpaceAfter=No
6 - _ PUNCT _ _ _ _ _ SpaceAfter=No
7 l' _ DET _ _ _ _ _ SpaceAfter=No
8 eau _ NOUN _ _ _ _ _ _
8.1 x _ X _ _ _ _ _ _
""".replace(" ", "\t")


def test_a_treebank_teaches_words_as_they_are_written_and_their_endings():
    words = tagged_words(CONLLU, "sample")
    assert words == [("Il", "PRON"), ("parlait", "VERB"), ("du", "ADP DET"), ("chat", "NOUN"), ("l'eau", "DET NOUN")]
    names = "pos_pronoun pos_verb pos_determiner pos_noun pos_preposition".split()
    assert counted("il mangeait du L’eau", *names, language="other", treebank=words) == [1, 1, 2, 1, 1]


@pytest.mark.parametrize(
    ("text", "languages"),
    [
        ("I think that the dog is in my garden", ["en"]),
        ("ذهبت إلى السوق في الصباح", ["ar"]),
        ("Ik denk dat de hond in mijn tuin is", []),
        ("من امروز به بازار رفتم و نان خریدم", []),
    ],
)
def test_the_language_is_detected(text, languages):
    vectorizer = StyleVectorizer().fit([text])
    assert (vectorizer.languages_, "topic_sport" in vectorizer.get_feature_names_out()) == (languages, bool(languages))


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series])
def test_an_authors_row_does_not_depend_on_the_others(container):
    texts = awkward_texts(0)
    authors = [texts[first : first + 3] for first in range(0, 60, 3)]
    vectorizer = StyleVectorizer("en,ar").fit(authors)
    rows = vectorizer.transform(container(authors))
    assert np.isfinite(rows).all()
    np.testing.assert_array_equal(rows, np.concatenate([vectorizer.transform([own]) for own in authors]))


def test_the_manual_names_every_feature():
    manual = (Path(__file__).parent.parent / "docs" / "features.md").read_text()
    names = [f.name for f in fixed_features(True)] + list(english.LISTS)
    assert [n for n in names if f"`{n}`" not in manual and f"`{n.partition('_')[2]}`" not in manual] == []
