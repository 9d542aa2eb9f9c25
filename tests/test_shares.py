import json

import numpy as np
import pyarrow.compute as pc
import pytest

from sociolect.jobs import colors, lexicon, ngrams, predict, synthetic
from sociolect.jobs.evaluation import shares


def test_two_classes_by_hand():
    found = shares.corrected_shares(np.array([[80, 20], [30, 70]]), np.array([700, 300]))
    assert found[0] == pytest.approx([0.8, 0.2])  # 0.8 * 0.2 + 0.2 * 0.7 of them are called the second class
    assert shares.corrected_shares(np.array([[80, 20], [30, 70]]), np.array([990, 10]))[0] == pytest.approx([1, 0])


def test_a_classifier_that_knows_nothing_gives_an_interval_that_says_so():
    _, low, high = shares.corrected_shares(np.array([[50, 50], [50, 50]]), np.array([500, 500]))
    assert (low[0] < 0.05, high[0] > 0.95) == (True, True)


def test_intervals_cover_the_truth_as_often_as_they_say(monkeypatch):
    monkeypatch.setattr(shares, "_DRAWS", 200)
    rng, rates = np.random.default_rng(0), np.array([[0.8, 0.15, 0.05], [0.2, 0.7, 0.1], [0.1, 0.2, 0.7]])
    truth, covered = np.array([0.2, 0.3, 0.5]), []
    for _ in range(150):
        _, low, high = shares.corrected_shares(
            rng.multinomial(400, rates), rng.multinomial((600 * truth).astype(int), rates).sum(0)
        )
        covered.append((low <= truth) & (truth <= high))
    assert 0.91 < np.mean(covered) < 0.98


@pytest.fixture(scope="module")
def fresh():
    """A fifth of them sail."""
    posts = synthetic.generate(800, 5, seed=2).to_pandas()
    return posts[(posts["group"] == "gardener") | (posts["author"] < "synthetic-00200")]


def test_a_new_mix_of_classes_is_measured_and_is_no_cause_for_warning(study, fresh):
    summary = predict.run(study[1], fresh).summary
    sailors = summary["shares"]["sailor"]
    assert (summary["shares_unit"], summary["shares_warnings"]) == ("author", [])
    assert sailors["low"] < 0.2 < sailors["high"] < 0.5
    assert predict.run(study[1], fresh[["text"]]).summary["shares_unit"] == "document"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda posts: posts.drop_duplicates("author"), "The median author has"),
        (lambda posts: posts.assign(text=posts["text"].str.replace("a", "ä")), "Its words are unlike"),
    ],
)
def test_a_corpus_that_is_unlike_the_training_one_is_told_so(study, fresh, change, message):
    posts = change(fresh)
    first, *reasons = predict.run(study[1], posts.loc[[*posts.index, *posts.index[:40]]]).summary["shares_warnings"]
    assert ("too unlike" in first, [reason[: len(message)] for reason in reasons]) == (True, [message])


def test_palettes_are_compared_too(tmp_path):
    colors.run(synthetic.profiles(2000), "group", models=[], folds=3, output=tmp_path / "run")
    alike, custom = (predict.run(tmp_path / "run", synthetic.profiles(2000, own, 1)).summary for own in (0.45, 1))
    assert (alike["shares_warnings"], "palettes are unlike" in custom["shares_warnings"][1]) == ([], True)
    assert alike["shares"]["sailor"]["low"] < 0.5 < alike["shares"]["sailor"]["high"]


def test_a_run_that_scored_nothing_gives_no_shares(corpus, quick, tmp_path):
    lexicon.run(corpus, holdout=0, output=tmp_path / "run", **quick)
    summary = predict.run(tmp_path / "run", corpus.filter(pc.equal(corpus["group"], "sailor"))).summary
    assert (summary["shares"], "no shares" in summary["shares_warnings"][0]) == ({}, True)


def test_answers_that_no_mix_of_classes_explains_are_told_so(study, fresh, tmp_path):
    saved = json.loads((study[1] / "model.json").read_text())
    saved["confusion"]["author"]["em"] = [[400, 600], [100, 900]]  # 60% or more would be called sailors
    (tmp_path / "model.json").write_text(json.dumps(saved))
    assert "No mix of the classes" in predict.run(tmp_path, fresh).summary["shares_warnings"][1]


def test_there_are_no_shares_of_training_texts_or_of_a_handful(study, corpus, fresh):
    for posts, reason in ((corpus[:600], "was trained on many"), (fresh[:20], "need 30 authors")):
        summary = predict.run(study[1], posts).summary
        assert (summary["shares"], reason in summary["shares_warnings"][0]) == ({}, True)


def test_a_corpus_is_compared_with_the_one_that_was_scored(corpus, quick, fresh, tmp_path):
    short = fresh.drop_duplicates("author").assign(author=lambda posts: "new-" + posts["author"])
    lexicon.run(corpus, test=short, output=tmp_path / "run", **quick)
    assert predict.run(tmp_path / "run", short).summary["shares_warnings"] == []
    assert "The median author has" in predict.run(tmp_path / "run", fresh).summary["shares_warnings"][1]


def test_a_corpus_with_no_words_is_told_so(corpus, fresh, tmp_path):
    ngrams.run(corpus, "group", chars=[], folds=2, output=tmp_path)
    assert (
        "Its texts have no words." in predict.run(tmp_path, fresh.assign(text="!? " * 150)).summary["shares_warnings"]
    )
