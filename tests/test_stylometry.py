import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from sociolect.corpus import InputError, activity
from sociolect.corpus.activity_columns import ACTIVITY, HOUR
from sociolect.corpus.dictionaries import read_dictionary
from sociolect.jobs import lexicon, predict, stylometry, stylometry_grid, synthetic
from sociolect.kernels import StyleScaler, StyleVectorizer, SVMClassifier

from .test_style import CONLLU

QUICK = {"models": "svm", "folds": 3}


@pytest.fixture(scope="module")
def posts(corpus):
    return corpus.to_pandas()


@pytest.fixture(scope="module")
def studied(posts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stylometry") / "run"
    return stylometry.run(posts, "group", output=folder, prevalence=0.01, folds=5), folder


def features_of(rows, **settings):
    return stylometry.run(rows, "group", models="none", **settings).features.to_pandas().set_index("author")


def test_the_planted_habits_are_found(studied):
    result, authors = studied[0], studied[0].authors.to_pandas()
    headline = result.summary["scores"][0]
    assert (headline["variant"], headline["unit"], headline["n"]) == ("chosen on inner folds", "author", 240)
    assert headline["value"] == (authors["label"].astype(str) == authors["predicted"].astype(str)).mean()
    assert headline["low"] > headline["baseline"]
    assert {score["model"] for score in result.summary["scores"]} == {"svm", "mlp", "forest", "ridge"}
    top = result.effects.to_pandas().groupby("class").head(3).groupby("class")["feature"].agg(set)
    assert ("exclamation_marks" in top["sailor"], "ellipses" in top["gardener"]) == (True, True)
    ridge = {s["variant"]: s["value"] for s in result.summary["scores"] if s["model"] == "ridge"}
    assert ridge["only punctuation"] > ridge["only function_words"] + 0.1
    assert result.summary["prevalence"]["sailor"]["precision"] < 0.2


def test_the_estimators_give_the_jobs_features_and_score(studied, posts):
    table = pd.read_parquet(studied[1] / "features.parquet")
    rows = StyleVectorizer().fit_transform(posts.groupby("author")["text"].agg(list)[table["author"]])
    np.testing.assert_allclose(rows, table.iloc[:, 3:], rtol=1e-12)
    pipeline, folds = make_pipeline(StyleScaler(), SVMClassifier()), PredefinedSplit(table["fold"])
    right = cross_val_predict(pipeline, rows, table["label"], cv=folds) == table["label"]
    assert next(s["value"] for s in studied[0].summary["scores"] if s["variant"] == "rbf") == right.mean()


def test_no_fit_meets_the_fold_that_it_scores_or_chooses_for(posts, monkeypatch):
    def scores_with(labels):
        """What fold 1 is told, and by which model."""
        seen, run_grid = [], stylometry_grid.run_grid
        monkeypatch.setattr(stylometry, "run_grid", lambda *given: seen.append(run_grid(*given)) or seen[0])
        authors = stylometry.run(
            posts.assign(group=labels), "group", models=["svm", "mlp"], folds=3
        ).authors.to_pandas()
        return authors.query("fold == 1"), seen[0].winners[0]

    before, winner = scores_with(posts["group"])
    swapped = posts["group"].map({"sailor": "gardener", "gardener": "sailor"})
    after, again = scores_with(swapped.where(posts["author"].isin(before["author"]), posts["group"]))
    assert (after["predicted"].tolist(), again) == (before["predicted"].tolist(), winner)


def test_row_order_partitions_and_workers_change_nothing(posts, small_partitions, monkeypatch):
    results = [stylometry.run(posts.sample(frac=1, random_state=0), "group", **QUICK)]
    monkeypatch.undo()
    results += [stylometry.run(posts, "group", **QUICK, **how) for how in ({}, {"workers": 1})]
    assert all(result.features.equals(results[0].features) for result in results)
    assert all(result.summary["scores"] == results[0].summary["scores"] for result in results)


@pytest.mark.parametrize("model", ["svm", "mlp", "forest"])
def test_a_test_corpus_is_scored_by_the_saved_model(posts, tmp_path, model, backend):
    known, unknown = posts[posts["author"] < "synthetic-00160"], posts[posts["author"] >= "synthetic-00160"]
    result = stylometry.run(known, "group", test=unknown, models=model, output=tmp_path / "run", backend=backend)
    assert {(s["split"], s["n"]) for s in result.summary["scores"]} == {("test", 80)}
    again = predict.run(tmp_path / "run", unknown[["author", "text"]], backend="cpu")
    assert again.assignments["predicted"].to_pylist() == result.assignments["predicted"].to_pylist()[len(known) :]


def test_balance_lets_a_rare_class_be_found(posts):
    rare = posts[(posts["group"] == "gardener") | (posts["author"] < "synthetic-00030")]
    found = [stylometry.run(rare, "group", **QUICK, balance=own, prevalence=0.1).summary for own in (False, True)]
    usual, balanced = (summary["prevalence"]["sailor"]["sensitivity"] for summary in found)
    assert balanced > usual + 0.2


def test_profile_counts_and_hours_in_any_spelling():
    times = [
        "Tue Jun 11 23:20:35 +0000 2013",
        "2013-06-11T05:59:00+03:00",
        "10/26/15 12:40 AM",
        "1370952000",
        "2013-06-11",
    ]
    counts = ["1,200", "1.2K", "1 200", "1200.0", "NULL"]
    rows = pd.DataFrame({"author": [*"abcde", "a"], "group": [*"xyxyx", "x"], "text": "hi", "retweet_count": range(6)})
    rows = rows.assign(created_at=[*times, "6/11/2013 1:05 pm"], **{"user.followers_count": [*counts, "7"]})
    found = features_of(rows)
    np.testing.assert_array_equal(found["followers"], [1200] * 4 + [np.nan])
    assert found["retweet_count"].tolist() == [2.5, 1, 2, 3, 4]
    expected = [[0, 0, 0.5, 0.5], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [np.nan] * 4]
    np.testing.assert_array_equal(found.filter(like="hours"), expected)
    assert features_of(rows, utc_offset=6).filter(like="hours")[:4].to_numpy().argmax(1).tolist() == [0, 1, 1, 3]
    assert not features_of(rows.rename(columns={"text": "description"})).filter(like="hours").size


@pytest.mark.parametrize(
    ("cell", "hour", "zone"),
    [
        ("2020-03-14 14:30:00 AST", 14.5, np.inf),
        ("2020-03-14 20:00 Asia/Riyadh", 20, np.inf),
        ("14:30 Apr 3, 2020", 14.5, np.nan),
        ("8:30\u202fPM -10 Oct", 20.5, np.nan),
        ("٨:٣٠ م", 20.5, np.nan),
        ("12:00 a.m. GMT +3", 0, 3),
        ("2020-03-14T08:30:00.000Z", 8.5, 0),
        ("Sat Mar 14 2020 08:30:00 GMT-0530 (Somewhere)", 8.5, -5.5),
    ],
)
def test_a_time(cell, hour, zone):
    found = activity.parsed(ACTIVITY + HOUR, pa.chunked_array([[cell]], pa.large_string()), False)
    np.testing.assert_array_equal(list(found.values()), [[hour], [zone]])


def test_counts_as_r_and_excel_write_them():
    counts = {
        "1e+05": 1e5,
        "1.2E+06": 1.2e6,
        "1,200.00": 1200,
        "١٢٠٠": 1200,
        "10K+": 1e4,
        "0.333": 0.333,
        "many": np.nan,
    }
    rows = pd.DataFrame({"group": [*"xyxyxyx"], "text": "hi", "followersCount": list(counts), "retweet_count": 2.125})
    result = stylometry.run(rows, "group", models=[])
    np.testing.assert_array_equal(result.features["followers"], list(counts.values()))
    assert set(result.features["retweet_count"].to_pylist()) == {2.125}
    assert "1 rows in use have no count that can be read in 'followersCount'." in result.summary["input"]["notes"]


def test_a_model_says_when_a_text_is_in_another_language(studied):
    notes = predict.run(studied[1], pd.DataFrame({"text": ["ذهبت إلى السوق في الصباح"]})).summary["input"]["notes"]
    assert notes[0].startswith("The model is for en, but this text seems to be in ar.")


def test_a_profile_column_cannot_give_the_label_away(posts):
    rows = posts.assign(followers_count=np.where(posts["group"] == "sailor", 10.0, np.nan), friends_count=1)
    rows = rows.assign(statuses_count=(posts["group"] == "sailor") * 100 + 1)
    result = stylometry.run(rows, "statuses_count", bins=[50], models=[])
    assert {"followers", "friends", "statuses"} & set(result.features.column_names) == {"friends"}
    assert "'followers'" in result.summary["input"]["notes"][-1]


DICTIONARIES = {
    "long.csv": "Word;Category\nkeel;Sea\ntid*;Sea\nbulbs;Land\nkeel;land\n",
    "bare.tsv": "keel\tsea\t1\nbulbs\tsea\t0\ntid*\tsea\t1\nbulbs\tland\t1\nkeel\tland\t1\n",
    "flagged.csv": "word,group,value\nkeel,sea,1\nbulbs,sea,0.00\ntid*,sea,1\nbulbs,land,1\nkeel,land,1.0\n",
    "wide.csv": "DicTerm,sea,land\nbulbs,,X\nkeel,X,X\ntid*,X,\n",
    "liwc.dic": "\ufeff%\r\n01\tsea (The sea)\r\n\t2\tland\r\n%\r\n"
    "\r\nbulbs\t(02 1)1/2\r\nkeel 1 02\r\ntid* \t\t1\t\r\n",
}


@pytest.mark.parametrize("name", DICTIONARIES)
def test_a_dictionary_in_each_form(name, tmp_path):
    (tmp_path / name).write_bytes(DICTIONARIES[name].encode())
    assert read_dictionary(tmp_path / name, None) == {"land": ["bulbs", "keel"], "sea": ["keel", "tid*"]}


def test_own_lists_and_tags_are_saved_with_the_model(posts, tmp_path):
    lines = [f"{word},<b>{group}" for group, words in synthetic.PLANTED.items() for word in (*words, "two words")]
    (tmp_path / "own.csv").write_text("\n".join(["word,category", *lines]))
    (tmp_path / "own.conllu").write_text(CONLLU)
    own = {"dictionary": tmp_path / "own.csv", "treebank": tmp_path / "own.conllu", "language": "other"}
    result = stylometry.run(posts, "group", output=tmp_path / "run", **own, **QUICK)
    assert (result.summary["features"]["dictionary"], result.summary["features"]["pos"]) == (2, 12)
    assert "'two words'" in result.summary["input"]["notes"][0]
    assert "<bdi>&lt;b&gt;sailor</bdi>" in (tmp_path / "run" / "report.html").read_text()
    for name in ("own.csv", "own.conllu"):
        (tmp_path / name).unlink()
    expected = result.model.scores(result.features.to_pandas().iloc[:, 3:].to_numpy())[:, 1]
    np.testing.assert_allclose(predict.run(tmp_path / "run", posts).authors["score_sailor"], expected, atol=1e-5)


def test_another_language_is_told_what_it_lacks():
    rows = pd.DataFrame({"group": ["a", "b"] * 5, "text": "Ik denk dat de hond in mijn tuin is :)"})
    summary = stylometry.run(rows, "group", models=[]).summary
    assert ("not English or Arabic" in summary["input"]["notes"][0], "pos" in summary["features"]) == (True, False)
    with pytest.raises(InputError, match="only for English and Arabic"):
        lexicon.run(rows.assign(text=["ik", "je"] * 5), "group", features="pos", min_count=1, min_authors=1, holdout=0)


def test_a_model_of_format_1_still_predicts_and_a_damaged_one_is_refused(tmp_path):
    folder = Path(__file__).parent / "fixtures" / "format-1" / "stylometry"
    rows = pd.DataFrame({"text": ["The tide was so good today!", "I went to the shed... and back."]})
    assert predict.run(folder, rows).authors["score_sailor"].to_pylist() == pytest.approx(
        [-0.33787, -0.33787], abs=1e-4
    )
    saved = json.loads((folder / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(saved | {"features": saved["features"][1:]}))
    with pytest.raises(InputError, match="damaged"):
        predict.run(tmp_path, rows)


@pytest.mark.parametrize(
    ("option", "name", "content", "message"),
    [
        ("dictionary", "a.dic", "keel\t1\n", "not a LIWC dictionary"),
        ("dictionary", "a.dic", "%\n1\tsea\n%\nkeel\t7\n", "'keel' the categories '7'"),
        ("dictionary", "a.csv", "sea,land\nkeel,bulbs\ntide,shed\n", "columns word and category"),
        ("dictionary", "a.csv", "word,category\n", "0 categories"),
        ("dictionary", "a.csv", "word,score\ngood,3\nbad,-2\n", "Scores and weights"),
        ("treebank", "a.conllu", "just prose\n", "cut short or damaged"),
        ("treebank", "a.conllu", "1\tword" + "\t_" * 8, "universal part of speech"),
    ],
)
def test_a_bad_file_is_named(posts, tmp_path, option, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        stylometry.run(posts, "group", **{option: tmp_path / name})


def test_lexicon_clusters_on_parts_of_speech(posts, quick, tmp_path):
    rows = posts.assign(text=posts["text"] + np.where(posts["group"] == "sailor", " of" * 9, " she" * 9))
    result = lexicon.run(rows, features="pos", cfs=True, output=tmp_path / "run", **quick)
    assert (result.summary["scores"][0]["variant"], result.summary["scores"][0]["value"] > 0.9) == ("pos, CFS", True)
    assert {"tag IN", "tag PRP"} <= set(result.summary["features"]["author"])
    assert len(result.summary["features"]["author"]) < 6
    assert predict.run(tmp_path / "run", rows).assignments["cluster"].equals(result.assignments["cluster"])

    both = lexicon.run(rows, features=["dt", "lists"], sweep=True, output=tmp_path / "both", **quick)
    assert both.summary["features"]["document"] == ["gardener list", "sailor list", "tag DT"]
    determiners = rows["text"].str.lower().str.count(r"\b(the|a|this)\b") / both.assignments["words"].to_numpy()
    np.testing.assert_allclose(both.assignments["share_tag_DT"], determiners, atol=0.03)
    with pytest.raises(InputError, match="not 'xyz'"):
        lexicon.run(rows, features="xyz", **quick)
