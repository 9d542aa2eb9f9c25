import doctest
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from sociolect.jobs import lexicon
from sociolect.kernels import (
    BoostedColorClassifier,
    CFSSelector,
    ColorQuantizer,
    EMClusterer,
    ForestClassifier,
    LookupClassifier,
    MLPClassifier,
    NBTreeClassifier,
    PNNClassifier,
    RankerSelector,
    SpechtClassifier,
    StyleScaler,
    StyleVectorizer,
    SVMClassifier,
    ThresholdClassifier,
    WinnowClassifier,
    WordListShares,
    WordVectorizer,
    estimators,
)

from .reference import awkward_texts, words


@parametrize_with_checks(
    [
        EMClusterer(max_clusters=3),
        ThresholdClassifier(),
        WinnowClassifier(),
        RankerSelector(k=2),
        CFSSelector(),
        ColorQuantizer(),
        StyleScaler(),
        SVMClassifier(),
        SVMClassifier("linear", C=1),
        MLPClassifier(16),
        ForestClassifier(5),
        NBTreeClassifier(),
        PNNClassifier(),
        SpechtClassifier(),
        LookupClassifier(),
        BoostedColorClassifier(10),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "module",
    [
        estimators.colors,
        estimators.lexicon,
        estimators.selectors,
        estimators.style,
        estimators.titles,
        estimators.ngrams,
        estimators.winnow,
    ],
)
def test_docstring_examples(module):
    outcome = doctest.testmod(module)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


@pytest.mark.parametrize(
    "settings", [{}, {"min_df": 3}, {"vocabulary": ["b", "none", "a"]}, {"vocabulary": {"a": 1, "b": 0}}]
)
def test_the_vectoriser_equals_count_vectorizer_given_the_same_words(settings, backend):
    texts, unseen = [*awkward_texts(0), "a " * 999], awkward_texts(1)
    ours, theirs = WordVectorizer(**settings, backend=backend), CountVectorizer(analyzer=words, **settings)
    assert (ours.fit_transform(texts) != theirs.fit_transform(texts)).nnz == 0
    assert (ours.transform(unseen) != theirs.transform(unseen)).nnz == 0
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()


def test_max_features_keeps_the_commonest_and_breaks_ties_by_spelling():
    assert WordVectorizer(max_features=2).fit(["z z z c c", "b b a"]).get_feature_names_out().tolist() == [
        "b",
        "z",
    ]


@pytest.mark.parametrize("container", [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_any_column_of_texts(container):
    assert WordVectorizer().fit_transform(container(["b a b", None])).toarray().tolist() == [[1, 2], [0, 0]]


@pytest.mark.parametrize("texts", ["one text", pd.DataFrame({"text": ["a"]}), ["...", ""]])
def test_what_is_not_a_column_of_texts_is_refused(texts):
    with pytest.raises(ValueError, match=r"one column|No word"):
        WordVectorizer().fit(texts)


@pytest.mark.parametrize("transformer", [WordVectorizer(min_df=2), WordListShares(min_count=40), StyleVectorizer()])
def test_text_transformers_clone_and_pickle(transformer, corpus):
    with pytest.raises(NotFittedError):
        transformer.transform(["a"])
    fitted = clone(transformer).fit(corpus["text"], corpus["group"].to_pylist())
    before, after = (model.transform(corpus["text"]) for model in (fitted, pickle.loads(pickle.dumps(fitted))))
    assert before.sum() > 0
    assert (before != after).sum() == 0


def test_a_pipeline_learns_the_jobs_lists(corpus, quick):
    texts, labels = corpus["text"].to_pylist(), corpus["group"].to_pylist()
    pipeline = make_pipeline(WordListShares(min_count=40), ThresholdClassifier())
    pipeline.fit(texts, labels, wordlistshares__authors=corpus["author"].to_pylist())
    assert pipeline[0].words_.to_pylist() == lexicon.run(corpus, holdout=0, **quick).words.to_pylist()
    assert pipeline.score(texts, labels) > 0.65


def test_jobs_do_not_load_scikit_learn_and_help_loads_nothing_heavy():
    for module, unwanted in [
        ("jobs.lexicon", ["sklearn", "cupy"]),
        ("jobs.stylometry", ["sklearn", "textblob", "nltk"]),
        ("jobs.cli", ["numpy", "pyarrow", "dask"]),
    ]:
        script = f"import sys, sociolect.{module}; print([name for name in {unwanted} if name in sys.modules])"
        assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_vocabulary_that_could_never_match_and_missing_labels_are_refused():
    with pytest.raises(ValueError, match="'I'"):
        WordVectorizer(vocabulary=["we", "I"]).fit(["I"])
    with pytest.raises(ValueError, match="no label"):
        WordListShares().fit(["a", "b", "c"], [0, 1, np.nan])
