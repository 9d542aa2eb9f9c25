import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from sociolect.cluster.runner import open_runner
from sociolect.cluster.svms import Trial, fit_trials
from sociolect.corpus import InputError
from sociolect.jobs import ngrams, predict
from sociolect.kernels import NgramVectorizer
from sociolect.kernels.calibration import Calibration
from sociolect.kernels.engines import array_module
from sociolect.kernels.estimators.shared import as_rows
from sociolect.kernels.ngrams import svm
from sociolect.kernels.ngrams.blocks import Blocks
from sociolect.kernels.ngrams.counting import Analyzer
from sociolect.kernels.ngrams.recipe import Recipe
from sociolect.kernels.ngrams.symbols import Symbols
from sociolect.kernels.shards import Sharded

from .reference import awkward_texts, kind

QUICK = {"folds": 3, "chars": [4]}


@pytest.fixture(scope="module")
def posts(corpus):
    return corpus.to_pandas()


def tokens(text):
    found = re.finditer(r"l[lm]*(?:'l[lm]*)*", "".join(map(kind, text)))
    edges, out = [0, *(end for match in found for end in match.span()), len(text)], []
    for at, (first, stop) in enumerate(zip(edges, edges[1:], strict=False)):  # noqa: RUF007
        out += [text[first:stop]] if at % 2 else [m[0] for m in re.finditer(r"([^\x00-\x20\s])\1*", text[first:stop])]
    return out


@pytest.mark.parametrize(
    ("analyzer", "lengths", "min_df"),
    [("char", (3, 5), 1), ("char", (1, 2), 3), ("char", (7, 8), 1), ("word", (1, 3), 1), ("word", (2, 2), 2)],
)
def test_counts_equal_count_vectorizers(analyzer, lengths, min_df, backend, monkeypatch):
    for name, size in (("symbols._SLICE_BYTES", 900), ("counting._CPU_RUN", 700), ("sorting._RUN", 40)):
        monkeypatch.setattr(f"sociolect.kernels.ngrams.{name}", size)
    wide = "".join(map(chr, range(0x4E00, 0x6400)))  # more characters than twelve bits can number
    texts, unseen = (
        [*filter(None, awkward_texts(0)), "", "a", wide, "a  b\t\n c!! 😂😂\u3000x\u2003\x85y…、", "\0\0\0"],
        [t or "" for t in awkward_texts(1)],
    )
    settings = {"analyzer": analyzer, "ngram_range": lengths, "min_df": min_df, "lowercase": False}
    ours = NgramVectorizer(**settings, backend=backend)
    theirs = CountVectorizer(**settings, **({"tokenizer": tokens, "token_pattern": None} if analyzer == "word" else {}))
    assert (ours.fit_transform(texts) != theirs.fit_transform(texts)).nnz == 0
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert (ours.transform(unseen) != theirs.transform(unseen)).nnz == 0


@pytest.mark.parametrize(("blocks", "min_rows"), [([range(1, 4)], 1), ([range(2, 3), range(3, 4)], 2)])
@pytest.mark.parametrize("size", [1, 300, 10**6])
def test_the_array_code_for_a_gpu_counts_as_the_loops_do(blocks, min_rows, size, backend):
    texts, bounds = pa.array([(text or "")[:60] for text in awkward_texts(0)[:40]]), np.array([0, 3, 3, 20, 39, 40])
    analyzer, symbols = Analyzer("char", blocks, min_rows=min_rows), Symbols.of_characters(texts)
    at_once = analyzer._at_once(array_module(backend == "gpu"), symbols, bounds, size)
    for ours, looped in zip(at_once, analyzer.count(texts, bounds), strict=True):
        assert len(ours.words) > 20
        assert ours.words.equals(looped.words)
        assert np.array_equal(ours.rows.dense(len(ours.words)), looped.rows.dense(len(ours.words)))


def test_weights_equal_tfidf_vectorizers(posts):
    settings = {"analyzer": "char", "ngram_range": (2, 3), "sublinear_tf": True, "use_idf": True}
    ours, theirs = (
        own(**settings).fit([*posts["text"][:80], "İstanbul ΟΔΟΣ"]) for own in (NgramVectorizer, TfidfVectorizer)
    )
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert abs(ours.transform(posts["text"][80:99]) - theirs.transform(posts["text"][80:99])).max() < 1e-12


def test_no_ngram_spans_two_of_an_authors_texts_and_characters_stop_at_the_cap():
    recipe, texts = Recipe([2], [3], False, 5, False), pa.array(["a b", "c d e f", "g h"])
    (pairs,), (triples,) = (recipe.count(symbol, texts, np.array([0, 3])) for symbol in recipe.symbols)
    assert set(pairs.words.to_pylist()) == {"a b", "c d", "d e", "e f", "g h"}
    assert set(triples.words.to_pylist()) == {"a b", "c d", " d ", "d e"}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_shards", [1, 4])
def test_the_svm_equals_linear_svc_on_training_side_tf_idf(n_classes, n_shards, backend, monkeypatch):
    monkeypatch.setattr(svm, "_TOLERANCE", 1e-4)
    rng = np.random.default_rng(0)
    labels, known, lengths = rng.integers(n_classes, size=150), np.arange(100), np.array([1, 0.5])
    tables = [rng.poisson(rng.gamma(0.3, 0.6, (n_classes, 60))[labels]) for _ in lengths]
    rows = [as_rows(table) for table in tables]
    matrix, settings = Blocks.of(rows, np.arange(120).reshape(2, 60)), svm.Settings(120, lengths, 3, 2.0, 0)
    trials = [Trial(labels, np.arange(150) < stop, np.arange(150) >= 0, stop == 100) for stop in (70, 130, 100, 50)]
    homes = rng.integers(n_shards, size=150)
    counts = Sharded([matrix.take(np.flatnonzero(homes == shard)) for shard in range(n_shards)], homes)
    with open_runner(backend) as runner, runner.stage("learn") as stage:
        margins, (ours,) = fit_trials(runner, stage, counts, np.arange(150), trials, n_classes, settings)
    np.testing.assert_allclose(margins[2], ours.margins(matrix, np.arange(150)), atol=1e-5)
    tables = [table[:, (table[known] > 0).sum(0) >= 3] for table in tables]
    blocks = [
        TfidfTransformer(sublinear_tf=True).fit(t[known]).transform(t) * n for t, n in zip(tables, lengths, strict=True)
    ]
    weighted = sparse.hstack(blocks, "csr")
    theirs = LinearSVC(C=2, tol=1e-8).fit(weighted[known], labels[known]).decision_function(weighted).reshape(150, -1)
    np.testing.assert_allclose(ours.margins(matrix, np.arange(150))[:, -theirs.shape[1] :], theirs, atol=2e-3)


def test_calibration_is_logistic_regression_and_never_certain():
    rng = np.random.default_rng(0)
    margins = rng.normal(size=(20_000, 1))
    labels, both = (rng.logistic(size=20_000) < 3 * margins[:, 0] - 1).astype(int), np.c_[-margins, margins]
    expected = LogisticRegression(alpha=0).fit(margins, labels).predict_proba(margins)
    np.testing.assert_allclose(Calibration.fit(both, labels).probabilities(both), expected, atol=2e-3)
    assert Calibration.fit(both[:30], (margins[:30, 0] > 0) * 1).probabilities(both[:30]).min() > 1e-6


@pytest.mark.parametrize("unit", ["author", "document"])
def test_the_planted_habits_are_found(posts, unit, tmp_path):
    result = ngrams.run(posts, "group", unit=unit, output=tmp_path / "run", **QUICK)
    headline, authors = result.summary["scores"][0], result.authors.to_pandas()
    assert (headline["unit"], headline["n"], headline["low"] > 0.7) == ("author", 240, True)
    assert headline["value"] == (authors["label"].astype(str) == authors["predicted"].astype(str)).mean()
    assert authors.filter(like="probability").max(axis=1).mean() == pytest.approx(headline["value"], abs=0.06)
    first = result.features.to_pandas().groupby("class")["ngram"].first()
    assert (first["sailor"], first["gardener"]) == ("!", "...")
    assert {score["unit"] for score in result.summary["scores"]} == {"author", unit}


def test_shuffled_labels_score_no_better_than_chance(posts):
    labels = pd.Series(np.random.default_rng(0).integers(2, size=240), posts["author"].unique())
    assert (
        ngrams.run(posts.assign(group=posts["author"].map(labels)), "group", unit="document", **QUICK).summary[
            "scores"
        ][0]["low"]
        < 0.52
    )


def test_row_order_partitions_and_workers_change_nothing(posts, small_partitions, monkeypatch):
    cut = ngrams.run(posts.sample(frac=1, random_state=0), "group", **QUICK)
    monkeypatch.undo()
    whole = ngrams.run(posts, "group", workers=1, **QUICK)
    assert (cut.summary["scores"], cut.summary["features"]) == (whole.summary["scores"], whole.summary["features"])
    assert cut.authors.equals(whole.authors)


@pytest.mark.parametrize("unit", ["author", "document"])
def test_a_test_corpus_is_scored_by_the_saved_model_and_has_no_part_in_it(posts, tmp_path, unit, backend):
    known, unknown = posts[posts["author"] < "synthetic-00160"], posts[posts["author"] >= "synthetic-00160"]
    result = ngrams.run(known, "group", test=unknown, unit=unit, output=tmp_path / "run", backend=backend, **QUICK)
    assert result.summary["features"] == ngrams.run(known, "group", unit=unit, **QUICK).summary["features"]
    again = predict.run(tmp_path / "run", unknown, backend="cpu").assignments["probability_sailor"]
    np.testing.assert_allclose(again, result.assignments["probability_sailor"][len(known) :], atol=1e-6)


def test_a_model_of_format_1_still_predicts_and_a_damaged_one_is_refused(tmp_path):
    folder, rows = (
        Path(__file__).parent / "fixtures" / "format-1" / "ngrams",
        pd.DataFrame({"text": ["the tide!", "a shed..."]}),
    )
    assert predict.run(folder, rows).authors["probability_sailor"].to_pylist() == pytest.approx(
        [0.99656, 0.00274], abs=1e-4
    )
    saved = json.loads((folder / "model.json").read_text())
    for damage in (
        {"ngrams": [[*saved["ngrams"][0], "one more"], *saved["ngrams"][1:]]},
        {"columns": {}},
        {"confusion": None},
        {"confusion": {"author": [[1, 2], [3]]}},
        {"recipe": saved["recipe"] | {"words": [end - 1 for end in saved["recipe"]["words"]]}},
    ):
        (tmp_path / "model.json").write_text(json.dumps(saved | damage))
        with pytest.raises(InputError, match="damaged"):
            predict.run(tmp_path, rows)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"chars": [5, 3]}, "--chars"),
        ({"chars": 0, "words": 0}, "--chars"),
        ({"min_rows": 999}, "too little"),
        ({"cost": 0}, "--cost"),
    ],
)
def test_a_mistake_is_named(posts, settings, message):
    with pytest.raises(InputError, match=message):
        ngrams.run(posts, "group", **settings)
