import io
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from sociolect.corpus import InputError, stream
from sociolect.jobs import predict, synthetic, winnow, winnow_stream
from sociolect.kernels import CharacterVectorizer, WinnowClassifier

from .readers.samples import ARABIC

QUICK = {"label": "group", "grid": 3, "margin": 0.3}
STORED = Path(__file__).parent / "fixtures" / "format-1" / "winnow"


@pytest.fixture(scope="module")
def run(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("winnow") / "run"
    return winnow.run(corpus, output=folder, **QUICK), folder


def with_column(table, name, values):
    return table.set_column(table.schema.get_field_index(name), name, pa.array(values))


def test_the_headline_is_frozen_per_document_and_matches_the_assignments(run):
    result, folder = run
    first, rows = result.summary["scores"][0], result.assignments.filter(pc.field("scored")).to_pydict()
    about = {"model": "averaged-mbw", "variant": "all features", "split": "holdout", "unit": "document"}
    assert first | about | {"metric": "accuracy"} == first
    assert first["value"] == np.mean(np.array(rows["label"]) == rows["predicted"])
    assert first["value"] > first["baseline"] + 0.05
    assert len({tuple(score[key] for key in [*about, "metric"]) for score in result.summary["scores"]}) == 128
    assert {path.name for path in folder.iterdir()} == {*winnow.FILES, "summary.json"}


def test_selected_features_are_the_planted_ones_with_their_true_counts(run, corpus):
    features, planted = run[0].features.to_pylist(), " ".join(map(" ".join, synthetic.PLANTED.values())).split()
    assert len(features) == 53
    assert all(set(f["words"].split()) & set(planted) or set(f["ngram"]) & set("!.") for f in features[:10])
    is_used = pc.and_(pc.equal(run[0].assignments["side"], "train"), pc.equal(corpus["group"], "sailor"))
    texts, ngram = corpus["text"].filter(is_used).to_pylist(), features[0]["ngram"]
    assert features[0]["count_sailor"] == sum(text.startswith(ngram, at) for text in texts for at in range(len(text)))


@pytest.mark.usefixtures("small_partitions")
def test_no_order_or_partitioning_changes_anything(run, corpus, backend):
    for table in (corpus.sort_by("group"), corpus.take(np.random.default_rng(0).permutation(len(corpus)))):
        result = winnow.run(table, backend=backend, **QUICK)
        if backend == "cpu":
            assert (result.summary["scores"], result.tuning) == (run[0].summary["scores"], run[0].tuning)
        assert result.features["ngram"] == run[0].features["ngram"]
        assert result.summary["scores"][0]["value"] == pytest.approx(run[0].summary["scores"][0]["value"], abs=0.005)


def test_a_cluster_gives_the_same_scores(run, corpus):
    assert winnow.run(corpus, workers=2, **QUICK).summary["scores"] == run[0].summary["scores"]


def test_a_label_sorted_file_of_noise_inflates_no_score_although_a_sorted_stream_would():
    texts = synthetic.generate(authors=1500, posts=1, seed=2)["text"]
    labels = np.repeat(["a", "b"], 750)
    result = winnow.run(
        pa.table({"text": texts, "group": labels}), "group", alpha=1.5, beta=0.5, margin=1.5, holdout=0.5
    )
    assert max(score["value"] for score in result.summary["scores"] if score["metric"] != "precision") < 0.58
    textbook = WinnowClassifier(alpha=1.5, beta=0.5, margin=1.5, averaged=False)
    assert (
        np.mean(textbook.predict_then_fit(CharacterVectorizer().fit_transform(texts), labels, ["a", "b"]) == labels)
        > 0.98
    )


def test_nothing_is_learned_from_the_held_out_side(run, corpus):
    held = np.asarray(run[0].assignments["scored"])
    texts = [
        f"ж{n} changed" if is_held else text
        for n, (is_held, text) in enumerate(zip(held, corpus["text"].to_pylist(), strict=True))
    ]
    changed = winnow.run(with_column(corpus, "text", texts), **QUICK)
    assert (changed.rankings, changed.tuning) == (run[0].rankings, run[0].tuning)
    assert (changed.model.learner.weights == run[0].model.learner.weights).all()


def test_tuning_is_judged_on_authors_that_it_did_not_learn_from():
    rng = np.random.default_rng(0)
    marks = ["".join(rng.choice(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), 6)) for _ in range(120)]
    rows = [
        {"author": mark, "group": n % 2, "text": f"{mark} {post}"} for n, mark in enumerate(marks) for post in range(15)
    ]
    result = winnow.run(pa.Table.from_pylist(rows), long_ngrams=0, select=0, **QUICK)
    assert pc.max(result.tuning["accuracy"]).as_py() < 0.7


def test_three_classes_in_arabic_on_a_test_corpus(tmp_path):
    def make(seed):
        rng, words = np.random.default_rng(seed), ARABIC.split()
        texts = [" ".join([*rng.choice(words[3:], 5), words[n % 3]]) for n in range(600)]
        return pa.table({"text": texts, "group": [f"<b>{n % 3}" for n in range(600)]})

    result = winnow.run(make(0), test=make(1), selector="cfs", keep_duplicates=True, output=tmp_path / "run", **QUICK)
    assert (result.summary["scores"][0]["split"], result.summary["scores"][0]["value"] > 0.9) == ("test", True)
    assert "<b>0" not in (tmp_path / "run" / "report.html").read_text("utf-8").replace("<b>0.", "")
    assert predict.run(tmp_path / "run", make(1)).assignments["score_<b>2"] == result.assignments["score_<b>2"][600:]


def test_a_users_ngrams_and_no_holdout(corpus, tmp_path):
    (tmp_path / "mine.txt").write_bytes(b"tide\r\n\r\n my \r\n")
    result = winnow.run(corpus, ngrams=tmp_path / "mine.txt", holdout=0, select=0, output=tmp_path / "run", **QUICK)
    assert (list(result.model.vocabulary.columns)[9120:], result.summary["scores"]) == (["tide", " my "], [])
    with pytest.raises(InputError, match="up to 40 characters"):
        winnow.run(corpus, ngrams=["x" * 41], **QUICK)


def test_padding_line_endings_and_entities_change_no_prediction(run):
    texts = ["tide & keel\njib", "  tide &amp; keel\r\njib\n"]
    assert len(set(predict.run(run[1], pa.table({"text": texts})).assignments["score"].to_pylist())) == 1


def test_a_stored_model_opens_and_a_damaged_one_is_named(tmp_path):
    assert predict.run(STORED, pa.table({"text": ["aaa", "bbb"]})).assignments["predicted"].to_pylist() == ["x", "y"]
    saved = json.loads((STORED / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(saved | {"ngrams": [*saved["ngrams"], "more"]}))
    with pytest.raises(InputError, match="damaged"):
        predict.load_model(tmp_path)


def answers(rows, label="group", **settings):
    raw = "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows).encode()
    summary = winnow_stream.run(io.BytesIO(raw), out := io.StringIO(), label, **settings)
    return [json.loads(line) for line in out.getvalue().splitlines()], summary


@pytest.fixture(scope="module")
def lines(corpus):
    """Shuffled, with some unlabelled, and later a third class in another script."""
    rows = corpus.take(np.random.default_rng(0).permutation(len(corpus))[:300]).to_pylist()
    rows[100::9] = [{"text": ARABIC[n:], "group": "poet"} for n in range(len(rows[100::9]))]
    return [{"text": row["text"]} if n % 7 == 3 else row for n, row in enumerate(rows)]


def test_a_stream_equals_the_estimator(lines):
    rows = [row for row in lines[:100] if "group" in row]
    names = list(dict.fromkeys(row["group"] for row in rows))
    matrix = CharacterVectorizer(n_long=0).fit_transform([row["text"] for row in rows])
    expected = WinnowClassifier().predict_then_fit(matrix, [names.index(row["group"]) for row in rows], [0, 1])
    found = [answer["predicted"] for answer in answers(lines[:100])[0] if "label" in answer]
    assert (found[0], found[5:]) == (None, [names[number] for number in expected[5:]])


def test_a_stream_is_the_same_however_it_arrives_and_wherever_it_is_resumed(lines, tmp_path, monkeypatch):
    whole, summary = answers(lines)
    assert (summary["stream"]["lines"], summary["scores"], whole[100]["predicted"] != "poet") == (300, [], True)
    assert [answer["predicted"] for answer in whole[100::9]][-5:] == ["poet"] * 5
    monkeypatch.setattr(stream, "_READ_BYTES", 97)
    first = answers(lines[:150], output=tmp_path)[0]
    rest = answers(lines[150:], None, resume=tmp_path, output=tmp_path, overwrite=True)[0]
    assert first + [answer | {"line": answer["line"] + 150} for answer in rest] == whole


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_streams_lines_may_end_in_any_way(ending, monkeypatch):
    monkeypatch.setattr(stream, "_READ_BYTES", 1)
    found = answers([ending.join(['{"text": "a"}'] * 3)])[0]
    assert [(answer["line"], "error" in answer) for answer in found] == [(1, False), (2, False), (3, False)]


def test_a_stream_is_saved_although_its_ngram_file_has_gone(tmp_path):
    class Removing(io.StringIO):
        def flush(self):
            (tmp_path / "mine.txt").unlink(missing_ok=True)

    (tmp_path / "mine.txt").write_text("tide\n")
    winnow_stream.run(io.BytesIO(b"{}\n"), Removing(), "group", ngrams=tmp_path / "mine.txt", output=tmp_path / "run")
    assert "tide" in predict.load_model(tmp_path / "run").vocabulary.columns


def test_a_stream_resumed_from_a_study_starts_from_its_predictions(run, corpus):
    found = answers([{"text": text} for text in corpus["text"][:50].to_pylist()], None, resume=run[1])[0]
    assert [answer["predicted"] for answer in found] == run[0].assignments["predicted"][:50].to_pylist()


def test_a_stray_class_changes_next_to_no_answer_and_a_studys_filter_keeps_it_out(run, corpus, tmp_path):
    rows = [{"text": "hello there", "group": "unknown"}, *({"text": text} for text in corpus["text"].to_pylist())]
    found = [answer["predicted"] for answer in answers(rows, None, resume=run[1])[0][1:]]
    assert np.mean(np.array(found) == run[0].assignments["predicted"].to_pylist()) > 0.98
    answers([], where={"group": ["a", "b"]}, output=tmp_path)
    assert answers(rows[:1], None, resume=tmp_path)[1]["classes"] == []


def test_one_prolific_author_does_not_choose_the_features(corpus):
    loud = pa.table({"author": ["loud"] * 900, "group": ["sailor"] * 900, "text": [f"Rosie {n}" for n in range(900)]})
    result = winnow.run([corpus, loud], holdout=0, select=10, **QUICK)
    assert not any(ngram in "Rosie " for ngram in result.features["ngram"].to_pylist())


def test_a_bad_line_gets_an_error_and_the_stream_goes_on(monkeypatch):
    monkeypatch.setattr(stream, "MAX_DOCUMENT_BYTES", 1000)
    monkeypatch.setattr(stream, "_READ_BYTES", 200)
    tweet = {"id_str": "7", "text": "cut", "extended_tweet": {"full_text": "whole \ud83d"}, "user": {"age": 30}}
    rows = [
        "{cut",
        "",
        {"story": "x"},
        {"text": "x" * 2000},
        {"text": "x", "age": "old"},
        tweet,
        {"text": "", "age": 9},
    ]
    found, summary = answers(rows, "age", bins=[18])
    assert [(answer["line"], "error" in answer) for answer in found] == [(n, n < 6) for n in (1, 3, 4, 5, 6, 7)]
    assert (found[4]["id"], summary["classes"], summary["stream"]["unreadable"]) == (
        "7",
        ["18 and over", "under 18"],
        4,
    )


def test_a_stream_learns_only_where_told_and_its_model_stops_growing(tmp_path):
    rows = [
        {"text": "".join(map(chr, range(0x4E00 + 500 * n, 0x5000 + 500 * n))), "group": "ab"[n % 2]} for n in range(30)
    ]
    summary = answers([{"text": "x", "group": "c"}, *rows], where={"group": ["A", "b"]}, output=tmp_path)[1]
    assert (summary["classes"], len(predict.load_model(tmp_path).vocabulary)) == (["a", "b"], 9120 + 4000 + 9025)
