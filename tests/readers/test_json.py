import json
import random

import pandas as pd
import pytest

from sociolect.corpus import InputError, pieces
from sociolect.corpus.formats import jsonlines
from sociolect.jobs import inspect

from .samples import EXPECTED, column, read, write


def as_lines(rows, ending="\n", **how):
    return "".join(json.dumps(row, **how) + ending for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        as_lines(EXPECTED),
        as_lines(EXPECTED, "\r\n\r\n").encode("utf-8-sig"),
        as_lines(EXPECTED, "\r", ensure_ascii=False).encode("utf-16"),
        as_lines(EXPECTED, ensure_ascii=False).encode("cp1252"),
        as_lines([{name.upper(): value for name, value in row.items()} for row in EXPECTED]),
        as_lines(EXPECTED, ",\n"),
        as_lines(EXPECTED, indent=2),
        json.dumps(EXPECTED),
        json.dumps(EXPECTED, indent=1),
        json.dumps({"statuses": EXPECTED, "search_metadata": {"count": 4}}),
        json.dumps({"title": "An export", "users": [{"id": 1}], "posts": EXPECTED}),
        json.dumps(pd.DataFrame(EXPECTED).to_dict("list")),
        as_lines([row | {"text": row["text"].split("\n")} for row in EXPECTED]),
        pd.DataFrame(EXPECTED).to_json(),
    ],
    ids=range(14),
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.JSON"])
def test_json_saved_another_way_reads_the_same(tmp_path, name, content):
    assert read(write(tmp_path / name, content), "group") == EXPECTED


@pytest.mark.parametrize("seed", range(12))
def test_arrows_parser_and_pythons_give_the_same_text_for_any_cut(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(pieces, "PARTITION_BYTES", rng.randrange(60, 900))
    spelled = [
        *((text, text) for text in ("2020-01-01", "2020-01-01T10:00:00", "007", "é\n😀")),
        *((7, "7"), (2**63 + 1, str(2**63 + 1)), (2**53 + 1, str(2**53 + 1)), (2.0, "2"), (0.25, "0.25")),
        *((True, "true"), (None, None), (float("nan"), None), (["é", 1], '["é", 1]'), ("half \ud83d", "half \ufffd")),
    ]
    values = rng.choices(rng.sample(spelled, rng.randrange(1, 4)), k=40)
    path = write(tmp_path / "a.jsonl", as_lines({"text": "x", "a": value, "b": {"c": value}} for value, _ in values))
    assert column(path, "a") == column(path, "b_c") == [text for _, text in values]


def test_every_block_takes_its_author_from_the_same_key(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", 100)
    rows = [{"text": "x", "name": "n"}] * 20 + [{"text": "x", "name": "n", "author": "a", "group": "g"}] * 20
    found = read(write(tmp_path / "a.jsonl", as_lines(rows)), "group")
    assert [(row["author"], row["group"]) for row in found] == [(None, None)] * 20 + [("a", "g")] * 20


def test_a_rare_author_key_is_never_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", 300)
    monkeypatch.setattr(jsonlines, "_SAMPLE_BYTES", 1)
    rows = [{"text": "x", "id": n} | ({"author": "a"} if n == 3 else {}) for n in range(40)]
    with pytest.raises(InputError, match=r"'author' on few lines.*--author"):
        read(path := write(tmp_path / "a.jsonl", as_lines(rows)))
    assert [row["author"] for row in read(path, author="author")] == [row.get("author") for row in rows]


@pytest.mark.parametrize(
    "bad", ['{"text": "cut sho', "null", "[1]", "7", "Export", '{"a":' + "[" * 200_000 + "1"], ids=range(6)
)
@pytest.mark.parametrize("at", [0, 2, 4])
def test_a_line_that_is_no_object_is_counted_and_costs_no_other(tmp_path, bad, at):
    lines, texts = as_lines(EXPECTED).splitlines(), [row["text"] for row in EXPECTED]
    path = write(tmp_path / "a.jsonl", "\n".join([*lines[:at], bad, *lines[at:]]))
    assert column(path) == [*texts[:at], None, *texts[at:]]
    assert inspect.run(path)["dropped"] in ({"unreadable": 1}, {"empty": bad == "null"})  # older Arrows read null


USER = {"id": 2**60 + 1, "id_str": str(2**60 + 1), "name": "Pen Name", "screen_name": "pen", "description": "a bio"}
USER |= {"lang": "en", "profile_link_color": "000123", "entities": {"description": {"urls": []}}, "gender": "f"}


def test_tweets_give_their_whole_text_and_their_accounts_id(tmp_path):
    tweet = {"id": 1, "id_str": "1", "user": USER, "entities": {"hashtags": [{"text": "tag"}]}}
    tweets = [
        tweet | {"text": "fish &amp; chips"},
        tweet | {"text": "cut…", "extended_tweet": {"full_text": "cut no longer"}},
        tweet | {"full_text": "RT @other: hi", "retweeted_status": {"text": "hi", "user": {"id_str": "2"}}},
        {"delete": {"status": {"id": 3, "user_id": 4}}},
    ]
    path, texts = write(tmp_path / "tweets.txt", as_lines(tweets)), ["fish & chips", "cut no longer", "RT @other: hi"]
    pd.json_normalize(tweets).to_csv(tmp_path / "a.csv")
    pd.DataFrame(tweets).drop(columns="user").assign(user=[USER | {"entities": 0}] * 4).to_parquet(tmp_path / "a.pq")
    for source in (path, pd.DataFrame(tweets), tmp_path / "a.csv", tmp_path / "a.pq"):
        assert read(source, "gender")[:3] == [{"text": text, "author": USER["id_str"], "gender": "f"} for text in texts]
    assert column(path, "user_profile_link_color")[0] == "000123"
    found = inspect.run(path, where={"retweet": ["false", ""]})
    assert (found["authors"], found["dropped"]) == (1, {"filtered": 1, "empty": 1})


def test_user_objects_give_their_description(tmp_path):
    path = write(tmp_path / "users.jsonl", as_lines([USER | {"status": {"text": "a tweet"}}] * 2))
    assert read(path, "profile_link_color")[0] == {
        "text": "a bio",
        "author": USER["id_str"],
        "profile_link_color": "000123",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "is empty"),
        (json.dumps(EXPECTED, indent=1)[:-30], "is cut short or is not JSON.*line"),
        ("[" * 100_000, "is not JSON"),
        (as_lines({"text": "x", "counts": {f"word{n}": 1}} for n in range(3000)), "over 2,000 columns"),
        (as_lines([{"story": "x"}] * 2), "no text column.*'story'"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.json .*{message}"):
        read(write(tmp_path / "a.json", content))


def test_one_huge_value_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonlines, "MAX_WHOLE_BYTES", 50)
    with pytest.raises(InputError, match="Save it as JSON Lines"):
        read(write(tmp_path / "a.json", json.dumps(EXPECTED)))
