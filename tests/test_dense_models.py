import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sociolect.jobs.evaluation.effects import at_prevalence, effect_sizes
from sociolect.kernels import ForestClassifier, MLPClassifier, SVMClassifier, svm
from sociolect.kernels.dense import Scaler, ridge_answers
from sociolect.kernels.forest import tree_of
from sociolect.kernels.mlp import MLP
from sociolect.kernels.trees import Binned


@pytest.fixture(params=[2, 4])
def problem(request):
    rows, labels = make_classification(900, 20, n_informative=8, n_classes=request.param, random_state=0)
    return rows[:600], labels[:600], rows[600:]


@pytest.mark.parametrize("gram_rows", [0, 8000])
def test_the_rbf_svm_equals_scikit_learns(problem, backend, gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "GRAM_ROWS", gram_rows)
    monkeypatch.setattr(svm, "_WORKING_ROWS", 64)
    rows, labels, probes = problem
    ours, theirs = SVMClassifier(backend=backend).fit(rows, labels), OneVsRestClassifier(SVC(C=2)).fit(rows, labels)
    np.testing.assert_allclose(ours.decision_function(probes), theirs.decision_function(probes), atol=0.01)


@pytest.mark.parametrize("gram_rows", [0, 8000])
@pytest.mark.parametrize("c", [0.001, 1, 300])
@pytest.mark.parametrize("seed", range(4))
def test_both_svms_equal_scikit_learns_on_repeated_lopsided_and_unscaled_rows(seed, c, gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "GRAM_ROWS", gram_rows)
    monkeypatch.setattr(svm, "_WORKING_ROWS", 32)
    rng = np.random.default_rng(seed)
    rows = rng.integers(4, size=(150, 1 + seed)) * rng.choice([1, 30], 1 + seed) + 500.0
    labels = rows[:, 0] / rows[:, 0].std() + rng.normal(size=150)
    labels = labels > np.quantile(labels, 0.85)
    for ours, theirs in (
        (SVMClassifier(C=c), SVC(C=c, tol=1e-6, gamma=1 / (rows.shape[1] * rows.var()))),
        (SVMClassifier("linear", C=c), LinearSVC(C=c, intercept_scaling=1000, tol=1e-12)),
    ):
        expected = theirs.fit(rows - rows.mean(0), labels).decision_function(rows - rows.mean(0))
        np.testing.assert_allclose(ours.fit(rows, labels).decision_function(rows), expected, atol=0.03)


@pytest.mark.parametrize("gram_rows", [0, 8000])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize(("offset", "gap", "gamma"), [(10_000, 0, "scale"), (0, 100_000, 1.0)])
def test_the_rbf_svm_is_right_far_from_the_origin(offset, gap, gamma, precision, gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "GRAM_ROWS", gram_rows)
    monkeypatch.setattr(svm, "_WORKING_ROWS", 64)
    rows, labels = make_classification(400, 4, random_state=0)
    rows = (rows + offset + gap * (np.arange(400) % 2)[:, None]).astype(precision)
    ours, theirs = (model(C=2, gamma=gamma).fit(rows[:300], labels[:300]) for model in (SVMClassifier, SVC))
    np.testing.assert_allclose(ours.decision_function(rows), theirs.decision_function(rows), atol=0.01)


def test_working_sets_settle_in_few_rounds(monkeypatch):
    rounds, gram = [], svm._gram
    monkeypatch.setattr(svm, "GRAM_ROWS", 0)
    monkeypatch.setattr(svm, "_WORKING_ROWS", 256)
    monkeypatch.setattr(svm, "_gram", lambda rows: rounds.append(len(rows)) or gram(rows))
    SVMClassifier(C=30).fit(*make_classification(1000, 6, flip_y=0.4, random_state=0))
    assert 0 < len(rounds) < 27  # without keeping the free rows, it takes 37


@pytest.mark.parametrize("shape", ["mostly zero", "tail"])
def test_the_forest_finds_a_narrow_band_of_a_column(shape):
    rng = np.random.default_rng(0)
    values = rng.random(40_000)
    if shape == "tail":
        labels = values > 0.998
    else:
        values *= rng.random(len(values)) < 0.02
        labels = (values > 0.42) & (values < 0.52)
    answers = ForestClassifier(10).fit(values[::2, None], labels[::2]).predict(values[1::2, None])
    assert (answers != labels[1::2]).sum() < labels[1::2].sum() / 2  # one bin of 256 equal ones would miss them all


@pytest.mark.parametrize("n_values", [256, 257, 300, 2000])
def test_a_column_of_many_values_fills_every_bin(n_values):
    values = np.random.default_rng(0).integers(n_values, size=(20_000, 1))
    binned = Binned.of(values)
    assert len(np.unique(binned.bins)) == 256
    np.testing.assert_array_equal(binned.bins[0], np.searchsorted(binned.edges[0, :-1], values[:, 0]))


def test_the_forest_refuses_what_single_precision_cannot_hold():
    with pytest.raises(ValueError, match="too large"), np.errstate(over="ignore"):
        ForestClassifier().fit([[1e39], [2e39]], [0, 1])


def test_the_linear_svm_equals_scikit_learns(problem, backend):
    rows, labels, probes = problem
    ours = SVMClassifier("linear", C=0.01, backend=backend).fit(rows, labels)
    theirs = LinearSVC(C=0.01, intercept_scaling=100, tol=1e-8).fit(rows, labels)
    np.testing.assert_allclose(ours.decision_function(probes), theirs.decision_function(probes), atol=0.02)


def test_the_forest_is_as_near_scikit_learns_as_that_is_to_itself(problem, backend):
    rows, labels, probes = problem
    ours = ForestClassifier(backend=backend).fit(rows, labels).predict_proba(probes)
    first, second = (
        RandomForestClassifier(max_features=5, random_state=seed).fit(rows, labels).predict_proba(probes)
        for seed in (0, 1)
    )
    assert np.abs(ours - first).mean() < (1.2 if backend == "cpu" else 1.5) * np.abs(second - first).mean()


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_makes_scikit_learns_best_split_and_fits_its_sample(seed):
    rng = np.random.default_rng(seed)
    rows = np.c_[rng.normal(size=(200, 3)), rng.poisson(1, 200), np.ones(200)].astype(np.float32)
    labels = np.digitize(rows[:, seed % 4] + rng.normal(size=200), [0, 1])
    ours = Binned.of(rows).grow(labels, 3, 5, np.random.default_rng(seed))
    copies = np.bincount(np.random.default_rng(seed).integers(200, size=200), minlength=200)
    theirs = tree_of(DecisionTreeClassifier(max_depth=1).fit(rows, labels, copies).tree_)
    sides = (rows[copies > 0, tree.columns[0]] > tree.thresholds[0] for tree in (ours, theirs))
    np.testing.assert_array_equal(*sides)
    assert (ours.weights.sum(0).tolist(), np.count_nonzero(ours.weights, axis=1).max()) == (
        np.bincount(labels, copies).tolist(),
        1,
    )


def test_the_scaler_by_hand():
    rows = np.array([[1, 7, 0], [2, 7, 0], [np.nan, 7, 0], [6, 7, np.nan]])
    logs = np.log1p(np.array([1, 2, 3, 6]) / 3)
    expected = np.c_[(logs - logs.mean()) / logs.std(), np.zeros((4, 2))]
    np.testing.assert_allclose(Scaler.fit(rows).scaled(rows), expected, atol=1e-5)
    assert Scaler.fit(rows).scaled(np.full((1, 3), 1e300)).tolist() == [[5, 0, 0]]


def test_a_forest_whose_nodes_loop_is_refused(problem):
    model = ForestClassifier(3).fit(*problem[:2]).model_
    with pytest.raises(ValueError, match="broken"):
        replace(model, children=np.zeros_like(model.children))


def test_the_perceptrons_slopes_are_those_of_its_loss():
    rng = np.random.default_rng(0)
    parts = [rng.normal(size=shape) for shape in ((4, 5), 5, (5, 3), 3)]
    rows, targets, masks = rng.normal(size=(9, 4)), np.eye(3)[rng.integers(3, size=9)], rng.integers(2, size=(9, 9)) * 2

    def loss():
        scores = np.maximum(rows * masks[:, :4] @ parts[0] + parts[1], 0) * masks[:, 4:] @ parts[2] + parts[3]
        return np.mean(np.log(np.exp(scores).sum(1)) - (scores * targets).sum(1))

    expected, before = [], loss()
    for part in parts:
        for at in np.ndindex(part.shape):
            part[at] += 1e-7
            expected.append((loss() - before) / 1e-7)
            part[at] -= 1e-7
    np.testing.assert_allclose(MLP(*parts).slopes(rows, targets, masks), expected, atol=1e-5)


def test_the_perceptron_learns_a_circle_alike_on_each_device(backend):
    rows, labels = make_circles(1200, noise=0.1, factor=0.4, random_state=0)
    here, host = (MLPClassifier(dropout=0, backend=own).fit(rows[:900], labels[:900]) for own in (backend, "cpu"))
    assert here.score(rows[900:], labels[900:]) > 0.97
    np.testing.assert_allclose(here.predict_proba(rows), host.predict_proba(rows), atol=0.02)


@pytest.mark.parametrize("estimator", [SVMClassifier(), SVMClassifier("linear"), MLPClassifier(), ForestClassifier(5)])
def test_a_model_survives_json_exactly(problem, estimator):
    model = estimator.fit(*problem[:2]).model_
    again = type(model).from_json(json.loads(json.dumps(model.to_json())))
    np.testing.assert_array_equal(again.scores(problem[2]), model.scores(problem[2]))


def test_ridge_equals_scikit_learns_on_each_subset(problem):
    (rows, labels, probes), subsets = problem, [np.arange(20), np.array([3, 7, 11])]
    expected = [RidgeClassifier(len(own)).fit(rows[:, own], labels).predict(probes[:, own]) for own in subsets]
    np.testing.assert_array_equal(ridge_answers(rows, labels, labels.max() + 1, probes, subsets), expected)


def test_cohens_d_by_hand():
    rows = np.array([[1, 7, 0], [2, 7, 0], [3, 7, 0], [np.nan, 7, 0], [4, 7, 1], [6, 7, 1]])
    found = effect_sizes(rows, np.array([0, 0, 0, 0, 1, 1]), 2)
    np.testing.assert_allclose(found["d"][1], [3 / (4 / 3) ** 0.5, np.nan, np.nan])
    np.testing.assert_allclose(found["mean"], [[2, 7, 0], [5, 7, 1]])
    assert found["high"][1, 0] - found["d"][1, 0] == pytest.approx(1.96 * (1 / 2 + 1 / 3 + 6.75 / 10) ** 0.5, rel=1e-4)


def test_the_papers_82_per_cent_means_4_at_one_in_a_hundred():
    rare = at_prevalence(np.array([[9, 2], [2, 9]]), 1, 0.01, 0)
    assert (rare["precision"], rare["low"] < 0.02, rare["high"] > 0.15) == (pytest.approx(9 / 207), True, True)
    assert at_prevalence(np.array([[20, 0], [2, 9]]), 1, 0.01, 0)["low"] < 0.1
    assert at_prevalence(np.array([[20, 0], [9, 0]]), 1, 0.01, 0)["precision"] is None
