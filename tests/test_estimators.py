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
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

from sociolect.jobs import lexicon
from sociolect.kernels import (
    BoostedColorClassifier,
    CFSSelector,
    CharacterVectorizer,
    ColorQuantizer,
    EMClusterer,
    ForestClassifier,
    LookupClassifier,
    MLPClassifier,
    NBTreeClassifier,
    NgramVectorizer,
    PNNClassifier,
    RankerSelector,
    SpechtClassifier,
    StyleScaler,
    StyleVectorizer,
    SVMClassifier,
    ThresholdClassifier,
    TitleClusterer,
    WinnowClassifier,
    WordListShares,
    WordVectorizer,
    estimators,
)

from .reference import awkward_texts, words

OF_NUMBERS = [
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


@parametrize_with_checks(OF_NUMBERS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


TEXTS = ["the tide is high!", "mulch the beds...", "tide and keel!", "a shed of mulch..."] * 3
OF_TEXTS = [
    WordVectorizer(),
    WordListShares(min_count=2, min_authors=1),
    CharacterVectorizer(n_long=3),
    NgramVectorizer(analyzer="char", ngram_range=(2, 3), use_idf=True),
    StyleVectorizer("en"),
    TitleClusterer(),
]


@pytest.mark.parametrize("estimator", OF_TEXTS, ids=lambda own: type(own).__name__)
def test_scikit_learns_contract_holds_for_texts_too(estimator):
    """Its own suite feeds numbers, so it passes over these, as it does over `CountVectorizer`."""
    for name in (
        "estimator_cloneable estimator_repr valid_tag_types no_attributes_set_in_init get_params_invariance set_params "
        "parameters_default_constructible do_not_raise_errors_in_init_or_set_params mixin_order"
    ).split():
        getattr(estimator_checks, f"check_{name}")(type(estimator).__name__, estimator)

    def answers(model):
        found = model.transform(TEXTS) if hasattr(model, "transform") else model.labels_
        return found.toarray() if hasattr(found, "toarray") else found

    fresh, labels = clone(estimator), [0, 1] * 6
    with pytest.raises(NotFittedError):
        check_is_fitted(fresh)
    assert (fresh.fit(TEXTS, labels) is fresh, fresh.get_params()) == (True, estimator.get_params())
    assert all(name.endswith("_") for name in vars(fresh).keys() - vars(estimator).keys())
    for other in (
        pickle.loads(pickle.dumps(fresh)),
        clone(fresh).fit(TEXTS[:8], labels[:8]).fit(pd.Series(TEXTS), labels),
    ):
        np.testing.assert_array_equal(answers(other), answers(fresh))
    if hasattr(fresh, "transform"):
        assert clone(fresh).fit_transform(TEXTS, labels).shape == (12, len(fresh.get_feature_names_out()))


def test_every_estimator_is_checked():
    assert {type(own).__name__ for own in [*OF_NUMBERS, *OF_TEXTS]} == set(estimators.__all__)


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
    assert (before != clone(transformer).fit_transform(corpus["text"], corpus["group"].to_pylist())).sum() == 0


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
    with pytest.raises(ValueError, match="no author"):
        WordListShares().fit(["a", "b", "c"], [0, 1, 1], ["x", "y", np.nan])
    with pytest.raises(ValueError, match="needs y"):
        WordListShares().fit_transform(["a", "b", "c"])
