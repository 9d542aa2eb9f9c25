import html
import itertools
import random

import pyarrow as pa
import pytest

from sociolect.corpus.entities import unescape_column
from sociolect.corpus.scanning import is_utf8
from sociolect.jobs import inspect


def test_utf8_is_what_python_decodes():
    edges = bytes.fromhex("00 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ed ef f0 f1 f4 f5")
    rng = random.Random(0)
    short = [bytes(some) for length in range(4) for some in itertools.product(edges, repeat=length)]
    long = [
        b"a" * rng.randrange(99) + bytes(rng.choices(edges[-4:]) + rng.choices(edges[1:9], k=3)) for _ in range(3000)
    ]
    for raw in short + long + [raw + "é".encode() * 40 for raw in long]:
        assert is_utf8(raw) == (raw.decode(errors="ignore").encode() == raw), raw


@pytest.mark.parametrize("seed", range(10))
def test_entities_are_decoded_as_often_as_they_were_escaped(seed):
    rng = random.Random(seed)
    plain = ["".join(rng.choices(["a ", "<", "& ", '"', "'", "é", ";"], k=rng.randrange(6))) for _ in range(50)]
    escaped = plain
    for _ in range(rng.randrange(4)):
        escaped = [html.escape(text) if rng.random() < 0.7 else text for text in escaped]
    texts = pa.chunked_array([[None, *escaped[:20]], [], [*escaped[20:], None]], pa.large_string())[2:]
    assert unescape_column(pa.table({"text": texts}))["text"].to_pylist() == [*plain[1:], None]


def test_what_only_looks_like_an_entity_stays():
    texts = ["R&D; &copy=1 &; &#; &#99999999999;", "ends in &am", "p; starts so", "&" * 9]
    assert unescape_column(pa.table({"text": pa.array(texts, pa.large_string())}))["text"].to_pylist() == texts


def test_entities_are_not_words_in_any_format():
    assert inspect.run(pa.table({"text": ["fish&nbsp;&amp;amp; &nbsp&amp;nbspchips &nbsp"]}))["words"] == 2
