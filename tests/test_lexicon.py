import csv
import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from sociolect.corpus import InputError
from sociolect.jobs import convert, lexicon, predict, synthetic
from sociolect.jobs.lexicon_model import Sample, fit_unit
from sociolect.jobs.options import LexiconOptions

from .reference import word_lists, words


def findings(result):
    return result.summary["scores"], result.words.to_pylist(), result.authors.to_pylist()


def replaced(table, name, values):
    return table.set_column(table.column_names.index(name), name, pa.array(values))


def held_rows(result):
    return np.array(result.assignments["side"].to_pylist()) == "test"


@pytest.mark.usefixtures("small_partitions")
@pytest.mark.parametrize("settings", [{"ratio": 1.4}, {"ratio": 1.1, "raw_counts": True, "min_authors": 30}])
def test_lists_and_shares_equal_a_plain_loop_over_three_classes(corpus, quick, settings, backend):
    corpus = corpus.take(np.random.default_rng(0).permutation(len(corpus)))
    labels = [
        f"{group}{int(author[-3:]) % 4 == 0:d}" for author, group, _ in zip(*corpus.to_pydict().values(), strict=True)
    ]
    corpus = replaced(corpus, "group", labels)
    result = lexicon.run(corpus, **quick, **settings, backend=backend)

    rows = list(zip(*corpus.to_pydict().values(), strict=True))
    training = [row for row, held in zip(rows, held_rows(result), strict=True) if not held]
    expected = word_lists(training, **{"min_count": 40, "min_authors": 5} | settings)
    columns = ("count", "rest_count", "authors", "ratio")
    assert {(w["class"], w["word"]): tuple(w[c] for c in columns) for w in result.words.to_pylist()} == expected
    assert len(result.summary["lists"]) == 3
    for name in result.model.lists:
        shares = [np.mean([(name, word) in expected for word in words(text)]) for *_, text in rows]
        assert result.assignments[f"share_{name}"].to_pylist() == pytest.approx(shares)


def test_planted_words_are_found_and_beat_the_baseline(quick):
    result = lexicon.run(synthetic.generate(800, seed=5), **quick | {"min_count": 100})
    for name, planted in synthetic.PLANTED.items():
        assert set(result.model.lists[name].to_pylist()[:12]) == set(planted)
    assert all(score["low"] > score["baseline"] for score in result.summary["scores"])


def test_random_labels_score_no_better_than_chance(quick):
    corpus = synthetic.generate(1500, posts=3, seed=2)
    numbers, values = [int(author[-4:]) for author in corpus["author"].to_pylist()], []
    for coin in np.random.default_rng(0).integers(2, size=(8, 1500)):
        result = lexicon.run(replaced(corpus, "group", coin[numbers]), **quick | {"min_count": 10})
        values.append([score["value"] for score in result.summary["scores"]])
    assert np.mean(values, axis=0) == pytest.approx([0.5] * 4, abs=0.03)  # three standard errors


def test_held_out_labels_and_texts_teach_nothing(corpus, quick, study):
    result, held = study[0], held_rows(study[0])
    flipped = lexicon.run(replaced(corpus, "group", np.where(held, "sailor", corpus["group"])), **quick)
    assert flipped.assignments["predicted"].equals(result.assignments["predicted"])
    assert flipped.summary["scores"] != result.summary["scores"]
    texts = [
        f"{text} {'keel ' * 30 * int(is_held)}" for text, is_held in zip(corpus["text"].to_pylist(), held, strict=True)
    ]
    assert lexicon.run(replaced(corpus, "text", texts), **quick).words.equals(result.words)


def test_scores_can_be_recomputed_from_the_files(corpus, study):
    result, folder = study
    summary = json.loads((folder / "summary.json").read_text())
    assert sorted(path.name for path in folder.iterdir()) == sorted([*summary["files"], "summary.json"])
    assert (summary["format"], summary["job"], summary["input"]["documents"]) == (1, "lexicon", len(corpus))
    assert [summary["scores"][0][key] for key in ("model", "variant", "split", "unit")] == [
        "em",
        "both lists",
        "holdout",
        "author",
    ]

    tables = {"document": "assignments.parquet", "author": "authors.parquet"}
    for score in summary["scores"]:
        rows = [row for row in pq.read_table(folder / tables[score["unit"]]).to_pylist() if row["scored"]]
        column = "predicted" if score["model"] == "em" else "threshold_predicted"
        assert score["value"] == np.mean([row[column] == row["label"] for row in rows])
        assert score["baseline"] == max(Counter(row["label"] for row in rows).values()) / len(rows)
        assert np.trace(result.model.confusion[score["unit"]][score["model"]]) == round(score["value"] * len(rows))
    assert result.assignments["author"].to_pylist() == corpus["author"].to_pylist()
    assert len(set(zip(*result.assignments.select(["author", "side"]).to_pydict().values(), strict=True))) == 240
    with (folder / "words.csv").open() as file:
        assert [row["word"] for row in csv.DictReader(file)] == result.words["word"].to_pylist()


@pytest.mark.usefixtures("small_partitions")
def test_row_order_partitioning_and_conversion_change_no_result(corpus, quick, study, tmp_path):
    shuffled = corpus.take(np.random.default_rng(0).permutation(len(corpus)))
    pq.write_table(shuffled, tmp_path / "one-group.parquet")
    convert.run(shuffled, tmp_path / "converted")
    for source in (shuffled, tmp_path / "one-group.parquet", tmp_path / "converted"):
        assert findings(lexicon.run(source, **quick)) == findings(study[0])


def test_each_cell_of_the_sweep_equals_its_own_run(corpus, quick, study):
    swept = lexicon.run(corpus, sweep=True, **quick)
    scores = swept.summary["scores"]
    assert (scores[:4], *findings(swept)[1:]) == findings(study[0])
    assert len({(s["model"], s["unit"], s["variant"]) for s in scores}) == len(scores) == 5 * 3 * 2 * 2
    alone = lexicon.run(corpus, ratio=1.8, lists="Sailor", **quick)
    assert set(alone.words["class"].to_pylist()) == {"sailor"}
    in_sweep = [score | {"variant": "sailor list"} for score in scores if score["variant"] == "sailor list, ratio 1.8"]
    assert alone.summary["scores"] == in_sweep


def test_with_no_holdout_nothing_is_scored(corpus, quick, tmp_path):
    result = lexicon.run(corpus, holdout=0, clusters=2, output=tmp_path, **quick)
    assert (result.summary["scores"], result.summary["clusters"]) == ([], {"author": 2, "document": 2})
    assert not pc.any(result.assignments["scored"]).as_py()
    assert "Nothing was scored" in (tmp_path / "report.html").read_text()


def test_a_target_gets_a_cluster_for_every_row(corpus, quick, tmp_path):
    other = synthetic.generate(150, posts=4, seed=9)
    texts = [*other["text"].to_pylist(), "", None, other["text"][0].as_py()]
    result = lexicon.run(corpus, target=pa.table({"post": texts}), output=tmp_path, **quick)
    rows = pq.read_table(tmp_path / "assignments.parquet")
    assert (len(rows), rows["cluster"].null_count, result.summary["scores"]) == (len(texts), 0, [])
    assert 1 / 3 <= pc.min(rows["probability"]).as_py() <= pc.max(rows["probability"]).as_py() <= 1
    assert rows["dropped"].to_pylist()[-3:] == ["empty", "empty", None]
    assert (np.array(rows["predicted"])[:-3] == np.array(other["group"])).mean() > 0.6
    assert result.words.equals(lexicon.run(corpus, holdout=0, **quick).words)


def test_a_test_corpus_equals_the_same_authors_held_out_even_if_they_are_in_the_input(corpus, quick, study):
    held = held_rows(study[0])
    for training, dropped in [(corpus.filter(~held), {}), (corpus, {"author_in_test": held.sum()})]:
        result = lexicon.run(training, test=corpus.filter(held), **quick)
        assert [score | {"split": "holdout"} for score in result.summary["scores"]] == study[0].summary["scores"]
        assert (result.summary["input"]["dropped"], result.summary["test"]["documents"]) == (
            dropped,
            held.sum(),
        )


def test_predict_repeats_the_runs_own_assignments(corpus, study, tmp_path):
    result, folder = study
    again = predict.run(folder, corpus.drop_columns("group"), output=tmp_path)
    columns = [
        "author",
        "words",
        "share_sailor",
        "cluster",
        "probability",
        "predicted",
        "threshold_predicted",
    ]
    assert again.assignments.select(columns).equals(result.assignments.select(columns))
    assert again.authors.select(columns).equals(result.authors.select(columns))
    with pytest.raises(InputError, match="holds a model"):
        predict.run(folder, corpus, output=folder, overwrite=True)


def test_a_class_with_no_list_is_still_predicted(quick):
    rows = [(str(n), "ab"[n % 2], "x y z " * 30 + "cue " * (n % 2) * (3 + n % 5)) for n in range(100)]
    result = lexicon.run(
        pa.table(list(zip(*rows, strict=True)), ["author", "group", "text"]), **quick, keep_duplicates=True
    )
    assert (result.summary["lists"], result.summary["scores"][1]["value"]) == ({"a": 0, "b": 1}, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"where": {"group": "sailor"}}, "Two or more classes.*'sailor'"),
        ({"min_count": 10**6}, "No word qualifies.*--min-count"),
        ({"lists": ["pilot"]}, "'pilot'.*'gardener', 'sailor'"),
        ({"label": "row", "author": "row"}, "limit is 256"),
        ({"label": "text"}, "cannot also be a label"),
        ({"label": "row", "where": {"author": "synthetic-00000"}}, "An author must keep to one class"),
        ({"holdout": 1e-9}, "too few to hold out"),
        ({"label": "author", "min_authors": 1}, "240 authors in 240 classes are too few"),
        ({"holdout": 1}, "--holdout"),
        ({"ratio": float("nan")}, "--ratio"),
        ({"holdout": 0, "sweep": True}, "--sweep"),
        ({"holdout": 0.2, "target": "x.csv"}, "Give one of them"),
        ({"test": pa.table({"text": ["a"], "group": ["pilot"]})}, "test corpus has classes 'pilot'"),
        ({"target": pa.table({"text": ["..."]})}, "no words"),
    ],
)
def test_what_cannot_be_studied_says_why_and_writes_nothing(corpus, quick, tmp_path, settings, message):
    corpus = corpus.append_column("row", pa.array(range(len(corpus))))
    with pytest.raises(InputError, match=message):
        lexicon.run(corpus, output=tmp_path / "deep" / "run", **quick | settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.gpu
def test_the_gpu_agrees_with_the_cpu(corpus, quick, study):
    result = lexicon.run(corpus, backend="gpu", **quick)
    assert {"cudf", "cuml+cupy"} <= {stage["engine"] for stage in result.summary["stages"]}
    assert result.words.equals(study[0].words)
    assert (np.array(result.assignments["predicted"]) == np.array(study[0].assignments["predicted"])).mean() >= 0.99


@pytest.mark.parametrize("smoothing", [0, 20])
def test_em_is_fitted_on_the_smoothed_shares_of_the_held_out_rows(corpus, quick, smoothing):
    result = lexicon.run(corpus, clusters=1, smoothing=smoothing, **quick)
    for unit, table in [("document", result.assignments), ("author", result.authors)]:
        shares = np.c_[table["share_gardener"], table["share_sailor"]]
        sizes, scored = np.array(table["words"])[:, None], np.array(table["scored"])
        points = ((shares * sizes + smoothing * shares[~scored].mean(0)) / (sizes + smoothing))[scored]
        mixture = result.model.units[unit].mixture
        np.testing.assert_allclose([mixture.means[0], mixture.deviations[0]], [points.mean(0), points.std(0)])


def test_a_cluster_is_named_by_its_training_rows_or_else_by_the_nearest_class():
    def sample(shares, labels):
        return Sample(np.array(shares)[:, None], np.full(len(shares), 1000), np.array(labels), np.arange(len(shares)))

    labelled = sample([99, 100, 101, 300, 300, 300, 301, 302], [0, 0, 1, 1, 1, 1, 1, 0])
    clustered = sample([90, 100, 110, 290, 300, 310, 890, 900, 910], [-1] * 9)
    options = LexiconOptions(label="x", clusters=3, smoothing=0)
    model = fit_unit(labelled, clustered, np.array([1]), 2, options, "cpu")
    assert (model.votes.tolist(), model.names.tolist()) == ([[2, 1], [1, 4], [0, 0]], [0, 1, 1])


def test_copies_of_an_authors_posts_do_not_narrow_the_interval(corpus, quick):
    once, many = (
        lexicon.run(pa.concat_tables([corpus] * n), **quick | {"min_count": 40 * n}).summary["scores"][3]
        for n in (1, 9)
    )
    assert (many["n"], many["low"], many["high"]) == (9 * once["n"], once["low"], once["high"])


def test_a_small_target_is_not_lumped_into_one_cluster(corpus, quick):
    result = lexicon.run(corpus, target=synthetic.generate(12, seed=3), **quick)
    assert set(result.authors["predicted"].to_pylist()) == {"gardener", "sailor"}


def test_integer_ids_that_became_floats_are_still_the_same_authors(corpus, quick):
    ids = np.array([10**10 + int(author[-3:]) for author in corpus["author"].to_pylist()])
    test = replaced(corpus, "author", ids.astype(float)).filter(ids % 5 == 0)
    result = lexicon.run(replaced(corpus, "author", ids), test=test, **quick)
    assert result.summary["input"]["dropped"] == {"author_in_test": len(test)}
    with pytest.raises(InputError, match="too large"):
        lexicon.run(replaced(corpus, "author", ids * 1e7), **quick)


def test_row_numbers_shared_with_a_test_corpus_are_ambiguous(corpus, quick):
    numbered = [part.set_column(0, "id", pa.array(range(len(part)))) for part in (corpus[200:], corpus[:200])]
    with pytest.raises(InputError, match="--author none"):
        lexicon.run(numbered[0], test=numbered[1], **quick)
    assert lexicon.run(numbered[0], test=numbered[1], author="none", **quick).summary["input"]["dropped"] == {}


def test_predict_reads_the_columns_that_the_run_read(corpus, quick, tmp_path):
    table = corpus.rename_columns(["author", "group", "story"]).append_column("text", pa.repeat("title", len(corpus)))
    result = lexicon.run(table, text="story", output=tmp_path, **quick)
    assert predict.run(tmp_path, table).assignments["words"].equals(result.assignments["words"])
    assert predict.run(tmp_path, table, text="text").summary["input"]["words"] == len(corpus)
