import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from sociolect.kernels import EMClusterer, kmeans, mixture

from .reference import em_cases

WEKA = json.loads((Path(__file__).parent / "fixtures" / "weka_em.json").read_text())


@pytest.mark.parametrize("case", WEKA)
def test_em_equals_weka(case, backend):
    points, expected = em_cases()[case], WEKA[case]
    model = EMClusterer(len(expected["means"]), backend=backend).fit(points)
    np.testing.assert_allclose(model.means_, expected["means"], atol=1e-6)
    np.testing.assert_allclose(model.deviations_, expected["deviations"], atol=1e-6)
    assert model.score(points) == pytest.approx(expected["log_likelihood"], abs=2e-5)


@pytest.mark.parametrize("case", WEKA)
def test_cross_validation_mostly_picks_wekas_number_of_clusters(case):
    """The folds are random in both, so they agree in distribution."""
    chosen = [EMClusterer(random_state=seed).fit(em_cases()[case]).n_clusters_ for seed in range(7)]
    assert np.bincount(chosen).argmax() == len(WEKA[case]["means"])


@pytest.mark.parametrize(("case", "k"), [("blobs", 3), ("overlapping", 2), ("integers", 2)])
def test_likelihood_equals_scikit_learns(case, k, backend):
    points = em_cases()[case]
    theirs = GaussianMixture(k, covariance_type="diag", tol=1e-9, reg_covar=0, random_state=0).fit(points)
    assert EMClusterer(k, backend=backend).fit(points).score(points) == pytest.approx(theirs.score(points), abs=1e-5)


def test_posteriors_equal_plain_densities_far_from_the_origin():
    points = em_cases()["blobs"] * [1e-3, 50] + 1e4
    model = EMClusterer(3).fit(points)
    joint = model.weights_ * norm.pdf(points[:, None], model.means_, model.deviations_).prod(2)
    np.testing.assert_allclose(model.predict_proba(points), joint / joint.sum(1, keepdims=True), atol=1e-7)
    assert model.score(points) == pytest.approx(np.log(joint.sum(1)).mean())


def test_the_batched_folds_equal_ten_separate_fits(backend):
    points = em_cases()["blobs"]
    shuffled, fold = points[np.random.default_rng(0).permutation(len(points))], np.arange(len(points)) % 10
    curve = EMClusterer(max_clusters=3, backend=backend).fit(points).cv_log_likelihoods_
    for k in (1, 3):
        model = GaussianMixture(k, covariance_type="diag", tol=1e-9, reg_covar=0, random_state=0)
        scores = [model.fit(shuffled[fold != f]).score(shuffled[fold == f]) for f in range(10)]
        assert curve[k - 1] == pytest.approx(np.mean(scores), abs=1e-3)


def test_the_block_size_changes_nothing(monkeypatch):
    points = em_cases()["overlapping"]
    whole = EMClusterer(2).fit(points)
    monkeypatch.setattr(mixture, "_blocks", lambda xp, n, height: (slice(at, at + 37) for at in range(0, n, 37)))
    np.testing.assert_allclose(EMClusterer(2).fit(points).means_, whole.means_, rtol=1e-9)


@pytest.mark.parametrize(
    ("points", "asked", "expected"),
    [
        (np.ones((50, 2)), None, 1),
        (np.ones((50, 2)), 4, 1),
        (np.tile([[0.0, 1], [1, 1]], (30, 1)), 5, 2),
        (np.arange(9.0)[:, None] ** 3, None, 1),
        (np.zeros((1, 1)), 3, 1),
    ],
)
def test_clusters_shrink_to_what_the_rows_support(points, asked, expected):
    model = EMClusterer(asked).fit(points)
    assert model.n_clusters_ == expected
    assert np.isfinite(model.score(points))


def test_k_means_equals_scikit_learns_from_the_same_start(backend):
    points = np.random.default_rng(3).gamma(2, size=(1500, 3))
    theirs = KMeans(5, init=points[:5], n_init=1, tol=0, max_iter=500).fit(points).labels_
    agreement = (kmeans.refine(points.T, points[:5], gpu=backend == "gpu") == theirs).mean()
    assert agreement >= (1 if backend == "cpu" else 0.99)


def test_cross_validation_sees_only_its_sample():
    points = em_cases()["blobs"]
    sample, fold = points[np.random.default_rng(0).permutation(len(points))][:50], np.arange(50) % 10
    model = GaussianMixture(1, covariance_type="diag", reg_covar=0)
    expected = np.mean([model.fit(sample[fold != f]).score(sample[fold == f]) for f in range(10)])
    assert EMClusterer(cv_sample=50).fit(points).cv_log_likelihoods_[0] == pytest.approx(expected)
