import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score, precision_score, recall_score

from sociolect.jobs.evaluation.scores import class_means
from sociolect.kernels import WinnowClassifier
from sociolect.kernels.estimators.shared import as_rows
from sociolect.kernels.winnow import AVERAGED, PLAIN, Learner, Setting, count_right

from .reference import winnow

RULES = [(1.5, 0.5, 1.0, True), (1.5, 0.5, 0.0, False), (1.05, 0.95, 0.3, True), (2.0, 0.9, 1.5, True)]


def sample(seed, n_classes=2, n_rows=300):
    rng = np.random.default_rng(seed)
    labels = rng.integers(n_classes, size=n_rows)
    return rng.poisson(rng.gamma(0.5, 0.6, (n_classes, 9))[labels]), labels


def classifier(rule, **more):
    return WinnowClassifier(
        **dict(zip(("alpha", "beta", "margin", "modified"), rule, strict=True)), shuffle=False, **more
    )


def test_one_update_by_hand():
    model = classifier(RULES[0], averaged=False).partial_fit([[3, 0]], [1], classes=[0, 1])
    assert model.coef_[0].tolist() == [2 * 1.5 * (1 + 3 / 4) - 1 * 0.5 * (1 - 3 / 4), 1]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_and_weights_equal_a_plain_loop(rule, n_classes):
    matrix, labels = sample(n_classes, n_classes)
    assert not matrix.any(1).all()
    learner = Learner.untrained(Setting(*rule), matrix.shape[1], n_classes)
    scores = learner.read(as_rows(matrix), labels)
    for model, positive in enumerate([1] if n_classes == 2 else range(n_classes)):
        signs = np.where(labels == positive, 1, -1)
        before, net, averaged = winnow(matrix, signs, *rule)
        assert scores[PLAIN, :, model] == pytest.approx(before)
        assert learner.net(False)[model] == pytest.approx(net)
        assert learner.net(True)[model] == pytest.approx(averaged)
        earlier = winnow(matrix[:-1], signs[:-1], *rule)[2]
        assert scores[AVERAGED, -1, model] == pytest.approx(np.r_[1, matrix[-1]] @ earlier / (1 + matrix[-1].sum()) - 1)


@pytest.mark.parametrize("n_read", [0, 3, 300])
def test_rows_read_in_a_given_order_equal_rows_stored_in_it(n_read, monkeypatch):
    monkeypatch.setattr("sociolect.kernels.winnow._RUN_ENTRIES", 2)
    (matrix, labels), order = sample(0, 3), np.random.default_rng(0).permutation(300)[:n_read]
    given, stored = (Learner.untrained(Setting(*RULES[2]), matrix.shape[1], 3) for _ in range(2))
    expected = stored.read(as_rows(matrix[order]), labels[order])
    np.testing.assert_array_equal(given.read(as_rows(matrix), labels[order], order), expected, strict=True)
    np.testing.assert_array_equal(given.weights, stored.weights)


@pytest.mark.parametrize("averaged", [False, True])
def test_partial_fit_in_any_batches_equals_fit(averaged):
    matrix, labels = sample(0, 3)
    model = classifier(RULES[2], averaged=averaged)
    answers = [model.predict_then_fit(matrix[a:b], labels[a:b], [0, 1, 2]) for a, b in [(0, 1), (1, 99), (99, 300)]]
    assert (model.coef_ == classifier(RULES[2], averaged=averaged).fit(matrix, labels).coef_).all()
    assert (
        answers[2][0] == classifier(RULES[2], averaged=averaged).fit(matrix[:99], labels[:99]).predict(matrix[99:])[0]
    )
    with pytest.raises(ValueError, match="every label must be among"):
        model.partial_fit(matrix[:1], [7])


def test_a_feature_never_learned_from_does_not_dilute_a_score():
    model = WinnowClassifier().fit([[2, 0, 0], [0, 2, 0]] * 9, [0, 1] * 9)
    assert model.decision_function([[0, 1, 50]]) == model.decision_function([[0, 1, 0]])


@pytest.mark.parametrize("rule", RULES)
def test_weights_survive_ten_million_noisy_rows_and_still_learn(rule):
    rng, model = np.random.default_rng(0), classifier(rule, averaged=False)
    matrix = sparse.csr_matrix(rng.poisson(0.5, (1_000_000, 3)))
    for _ in range(10):
        model.partial_fit(matrix, rng.integers(2, size=matrix.shape[0]), [0, 1])
    weights = model.learner_.weights[..., :2]
    assert 2.0**-200 <= weights.min() <= weights.max() <= 2.0**200
    assert np.isfinite(model.learner_.net(True)).all()
    clear, labels = np.tile([[5, 0, 0], [0, 5, 0]], (20_000, 1)), np.tile([0, 1], 20_000)
    assert model.partial_fit(clear, labels).score(clear, labels) == 1


def test_empty_rows_do_not_wipe_out_the_bias():
    model = classifier(RULES[0]).fit(np.zeros((2, 3)), [1, 0])
    assert model.learner_.weights[0, 0, :2].tolist() == [2 * 1.5 * 0.5, 1 * 0.5 * 1.5]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_grid_equals_one_estimator_for_each_setting(n_classes, backend):
    (matrix, labels), checked = sample(1, n_classes), np.arange(300) % 3 == 0
    engine, settings = "cupy" if backend == "gpu" else "numba", [Setting(*rule) for rule in RULES]
    right = count_right(settings, as_rows(matrix).narrowed(), labels, (9, n_classes), checked, engine)
    fitted = [[classifier(r, averaged=a).fit(matrix[~checked], labels[~checked]) for a in (False, True)] for r in RULES]
    assert right.tolist() == [[(m.predict(matrix[checked]) == labels[checked]).sum() for m in pair] for pair in fitted]


def test_precision_recall_and_f_score_equal_scikit_learns():
    rng = np.random.default_rng(0)
    truth, predicted, authors = rng.integers(3, size=900), rng.integers(2, size=900), rng.integers(400, size=900)
    precision, recall, f_score = class_means(truth, predicted, authors, 3, 0)
    assert precision["value"] == pytest.approx(precision_score(truth, predicted, average="macro", zero_division=0))
    assert recall["value"] == pytest.approx(recall_score(truth, predicted, average="macro"))
    assert recall["low"] < recall["value"] < recall["high"] < recall["low"] + 0.1
    majority = np.full(900, np.bincount(truth).argmax())
    assert precision["baseline"] == pytest.approx(precision_score(truth, majority, average="macro", zero_division=0))
    assert [f_score["value"], f_score["baseline"]] == pytest.approx(
        [f1_score(truth, p, average="macro") for p in (predicted, majority)]
    )
