import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sociolect.corpus import InputError
from sociolect.jobs import audit, audit_outcomes, audit_splits, ngrams
from sociolect.jobs.evaluation.scores import ranking_score

from .planted import KINDS, found, planted


def accuracies(result, unit="document"):
    return {s["model"]: s["value"] for s in result.summary["scores"] if (s["unit"], s["variant"]) == (unit, "default")}


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_leak_is_caught(kind):
    leaks = {leak["kind"]: leak for leak in found(planted(kind, 0)).summary["leaks"]}
    assert kind in leaks
    assert set(leaks) <= ({kind, "column", "feature"} if kind == "confounder" else {kind})  # topics tell much too
    assert leaks[kind].get("names") == {"column": ["batch"], "feature": ["viaphone"]}.get(kind)


@pytest.mark.parametrize(("signal", "n_classes"), [(0, 2), (0.08, 2), (0.08, 3)])
def test_clean_data_has_no_leak_and_only_a_real_signal_is_significant(signal, n_classes):
    result = found(planted("clean", 1, signal, n_classes=n_classes))
    assert (result.summary["leaks"], result.summary["p_value"] == 0.05) == ([], signal > 0)
    assert accuracies(result)["shuffled"] == pytest.approx(1 / n_classes, abs=0.04)
    assert list(accuracies(result)) == ["deduplicated", "random-folds", "author-folds", "confounder", "shuffled"]


def test_a_column_that_goes_with_the_label_but_not_with_the_text_is_no_confounder():
    posts = planted("clean", 6, signal=0.06)
    posts["topic"] = posts["group"] ^ (posts["author"] % 10 < 3)
    assert found(posts).summary["leaks"] == []


def test_a_rare_class_hides_neither_a_signal_nor_a_copy_of_the_label():
    posts = planted("clean", 7, signal=0.1, n_authors=400)
    posts = posts[(posts["group"] == 0) | (posts["author"] < 28)].assign(copy=lambda own: own["group"])
    summary = found(posts).summary
    assert (summary["p_value"], [leak["names"] for leak in summary["leaks"]]) == (0.05, [["copy"]])
    assert summary["scores"][0]["value"] > summary["scores"][0]["baseline"]


def test_text_with_no_spaces_is_read_by_its_characters():
    posts = planted("clean", 8, signal=0.08)
    posts["text"] = posts["text"].map(
        lambda text: "".join(chr(0x4E00 + int(word, 36) % 20_000) for word in text.split())
    )
    summary = found(posts).summary
    assert (summary["options"]["chars"], summary["scores"][0]["value"] > 0.8) == ([1, 2], True)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_auc_is_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_classes, size=200)
    margins = rng.integers(5, size=(200, n_classes)) + np.eye(n_classes)[labels]
    areas = [roc_auc_score(labels == label, margins[:, label]) for label in range(n_classes == 2, n_classes)]
    assert ranking_score(margins, labels) == pytest.approx(np.mean(areas))


def test_the_headline_is_scikit_learns_on_the_same_folds_and_rows():
    posts = planted("duplicates", 2, signal=0.08)
    alone = ngrams.run(posts, "group", unit="document", words=[1], chars=[], folds=5)
    kept = posts[np.asarray(alone.assignments["scored"])]
    folds = kept["author"].astype(str).map(alone.authors.to_pandas().set_index("author")["fold"])
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2), LinearSVC())
    right = cross_val_predict(model, kept["text"], kept["group"], cv=PredefinedSplit(folds)) == kept["group"]
    score = found(posts).summary["scores"][1]
    assert (score["n"], score["value"]) == (len(kept), pytest.approx(right.mean(), abs=0.015))


@pytest.mark.parametrize("by_post", [False, True])
def test_no_scored_author_or_value_of_the_confounder_trains(by_post, monkeypatch):
    posts, seen, plan = planted("clean", 3), [], audit_splits.plan
    if by_post:
        posts["topic"] = posts["batch"] % 4
    monkeypatch.setattr(audit_splits, "plan", lambda *given: seen.extend([given[0], plan(*given)]) or seen[-1])
    found(posts)
    rows, trials = posts.iloc[seen[0].units.rows], seen[1][audit_splits.HELD_OUT]
    assert (sum(trial.scored * 1 for trial in trials) == 1).all()
    for trial, column in ((trial, column) for trial in trials for column in ("author", "topic")):
        assert set(rows[column][trial.scored]).isdisjoint(rows[column][trial.training])
        assert trial.training.mean() > 0.5


def test_row_order_partitions_and_the_size_of_a_step_change_nothing(small_partitions, monkeypatch):
    posts = planted("authors", 4)
    monkeypatch.setattr(audit_outcomes, "_MOST_MARGINS", 10_000)
    cut = found(posts[::-1])
    monkeypatch.undo()
    assert (cut.scores, cut.columns) == ((whole := found(posts)).scores, whole.columns)


def test_a_file_for_each_class_is_named_and_the_report_keeps_text_as_text(tmp_path):
    posts = planted("feature", 5).replace({"text": {" viaphone": " <<<"}}, regex=True).drop(columns="author")
    for label, own in posts.groupby("group"):
        own.assign(**{"<script>": pd.NA}).to_csv(tmp_path / f"{label}.csv", index=False)
    result = audit.run(sorted(tmp_path.glob("*.csv")), "group", output=tmp_path / "run", permutations=19)
    leaks = json.loads((tmp_path / "run" / "summary.json").read_text())["leaks"]
    assert [(leak["kind"], leak.get("names")) for leak in leaks] == [
        ("column", ["file"]),
        ("feature", ["<<<"]),
        ("order", None),
    ]
    assert accuracies(result)["random-folds"] == accuracies(result)["author-folds"]
    page = (tmp_path / "run" / "report.html").read_text()
    assert ("&lt;&lt;&lt;" in page, "&lt;script" in page, "<script" in page) == (True, True, False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"confounder": "Group"}, "other than the label"),
        ({"confounder": "nothing"}, "no column 'nothing'"),
        ({"where": {"topic": 1}}, "two or more values"),
        ({"permutations": 5}, "--permutations"),
        ({"keep_duplicates": True}, "--keep-duplicates"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        found(planted("clean", 0), **settings)
