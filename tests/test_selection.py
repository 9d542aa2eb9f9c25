import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.pipeline import make_pipeline

from sociolect.kernels import CFSSelector, CharacterVectorizer, RankerSelector, WinnowClassifier
from sociolect.kernels.ranking import RANKERS

from .reference import selection_cases

CASES = selection_cases()
WEKA = json.loads((Path(__file__).parent / "fixtures" / "weka_selection.json").read_text())


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("ranker", RANKERS)
def test_scores_equal_wekas(case, ranker, backend):
    matrix, labels = CASES[case]
    selector = RankerSelector(ranker, backend=backend).fit(sparse.csr_matrix(matrix), labels)
    assert selector.scores_[ranker] == pytest.approx(WEKA[case][ranker], abs=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_cfs_chooses_wekas_subset(case):
    assert CFSSelector().fit(*CASES[case]).get_support(indices=True).tolist() == WEKA[case]["cfs"]


def test_the_combination_is_the_mean_of_wekas_ranks():
    ranks = np.mean([stats.rankdata(-np.array(WEKA["counts"][ranker])) for ranker in RANKERS], axis=0)
    selector = RankerSelector(k=5).fit(*CASES["counts"])
    assert selector.ranks_ == pytest.approx(ranks)
    assert selector.selected_.tolist() == np.argsort(ranks, kind="stable")[:5].tolist()


def test_repeated_and_zero_entries_of_a_sparse_matrix_change_nothing():
    matrix, labels = CASES["few rows"]
    n_rows, width = matrix.shape
    halves = np.tile(matrix / 2, 2).ravel(), np.tile(np.arange(width), 2 * n_rows), np.arange(n_rows + 1) * 2 * width
    untidy = sparse.csr_matrix(halves)
    assert RankerSelector().fit(untidy, labels).ranks_ == pytest.approx(RankerSelector().fit(matrix, labels).ranks_)
    assert WinnowClassifier().fit(untidy, labels).coef_ == pytest.approx(WinnowClassifier().fit(matrix, labels).coef_)
    assert untidy.nnz == 2 * matrix.size


def test_relief_on_a_sample_still_finds_an_interaction():
    matrix = np.random.default_rng(0).integers(0, 2, (5000, 8))
    selector = RankerSelector("relief_f", k=2, relief_rows=200).fit(matrix, matrix[:, 2] ^ matrix[:, 5])
    assert sorted(selector.selected_) == [2, 5]


def test_in_a_pipeline(corpus):
    texts, labels = corpus["text"].to_pylist(), corpus["group"].to_pylist()
    pipeline = make_pipeline(CharacterVectorizer(), RankerSelector(), WinnowClassifier()).fit(texts[:800], labels[:800])
    assert len(pipeline[:2].get_feature_names_out()) == 53
    assert pipeline.score(texts[800:], labels[800:]) > 0.65
