import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from sociolect.jobs import synthetic
from sociolect.kernels import (
    BoostedColorClassifier,
    ColorQuantizer,
    LookupClassifier,
    NBTreeClassifier,
    SpechtClassifier,
)
from sociolect.kernels.decay import DecayPNN

from .reference import nbtree_cases

WEKA = json.loads((Path(__file__).parent / "fixtures" / "weka_nbtree.json").read_text())


@pytest.mark.parametrize("name", WEKA)
def test_nbtree_equals_wekas(name):
    rows, labels, is_held = nbtree_cases()[name]
    model = NBTreeClassifier().fit(rows[~is_held], labels[~is_held])
    assert len(model.model_.nodes) == WEKA[name]["nodes"]
    np.testing.assert_allclose(model.predict_proba(rows[is_held]), WEKA[name]["probabilities"], atol=1e-8)


def test_nbtree_sends_a_missing_value_with_most_rows():
    rows = np.array([[a, b, np.nan] for a in range(10) for b in range(40)])
    model = NBTreeClassifier().fit(rows, (rows[:, 0] < 3) != (rows[:, 1] < 10))
    assert model.predict([[np.nan, 0, 1], [0, np.nan, 1], [np.nan, 39, 1]]).tolist() == [True, True, False]


def plain_decay(rows, labels):
    """Each prototype's centre, class, squared reach and weight, by comparing everything with everything."""
    prototypes, changed = [], True
    while changed:
        changed = False
        for prototype in prototypes:
            prototype[3] = 0
        for row, label in zip(rows, labels, strict=True):
            away = [sum((a - b) ** 2 for a, b in zip(row, p[0], strict=True)) for p in prototypes]
            rivals = [(p, d) for p, d in zip(prototypes, away, strict=True) if p[1] != label]
            covering = [p for p, d in zip(prototypes, away, strict=True) if p[1] == label and excitement(p, d) >= 0.4]
            if covering:
                max(covering, key=lambda p: p[2])[3] += 1
            else:
                prototypes.append([row, label, min((d for _, d in rivals), default=math.inf), 1])
                changed = True
            for rival, distance in rivals:
                if distance < rival[2]:
                    rival[2], changed = distance, True
    return prototypes


def excitement(prototype, distance):
    return 0.2 ** (distance / prototype[2]) if prototype[2] else float(distance == 0)


@pytest.mark.parametrize(("width", "levels", "n_classes"), [(1, 300, 2), (2, 25, 3), (3, 512, 2), (5, 3, 2), (2, 9, 1)])
def test_dynamic_decay_equals_a_plain_loop(width, levels, n_classes):
    rng = np.random.default_rng(width)
    rows, probes = (rng.integers(levels, size=(n, width)).astype(float) for n in (300, 80))
    labels = np.where(rng.random(300) < 0.2, rng.integers(n_classes, size=300), rows[:, 0] * n_classes // levels)
    prototypes, model = plain_decay(rows.tolist(), labels), DecayPNN.fit(rows, labels.astype(int), n_classes)
    found = zip(model.tree.points.T.tolist(), model.tree.labels, model.weights, strict=True)
    assert sorted(found) == sorted((centre, label, weight) for centre, label, _, weight in prototypes if weight)

    scores = np.zeros((len(probes), n_classes))
    for p in prototypes:
        scores[:, int(p[1])] += [p[3] * excitement(p, d) for d in ((probes - p[0]) ** 2).sum(1).tolist()]
    scores[~scores.any(axis=1)] = np.bincount(labels.astype(int))
    np.testing.assert_allclose(model.probabilities(probes), scores / scores.sum(1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("width", [2, 5, 9])
def test_specht_equals_a_sum_of_gaussians(width, backend):
    rng = np.random.default_rng(width)
    rows, probes, labels = (
        rng.integers(40, size=(4000, width)),
        rng.integers(40, size=(150, width)),
        rng.integers(3, size=4000),
    )
    kernels = np.exp(-cdist(probes / rows.std(0), rows / rows.std(0), "sqeuclidean") / (2 * 0.3**2))
    model = SpechtClassifier(0.3, backend=backend).fit(rows, labels)
    np.testing.assert_allclose(
        model.predict_proba(probes), kernels @ np.eye(3)[labels] / kernels.sum(1)[:, None], atol=1e-9
    )
    np.testing.assert_allclose(model.predict_proba([[1e6] * width])[0], np.bincount(labels) / len(labels))


def test_the_look_up_table_falls_back_on_the_commonest_class():
    model = LookupClassifier().fit([[1], [1], [1], [2], [2], [3], [3], [np.nan]], list("aababbbb"))
    assert model.predict([[1], [2], [4], [np.nan]]).tolist() == ["a", "b", "b", "b"]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_boosting_beats_scikit_learns_on_ranks(n_classes):
    table = synthetic.profiles(4000, seed=3).to_pandas()
    colors = table[synthetic.COLOR_COLUMNS]
    ranks = ColorQuantizer().fit_transform(colors)
    labels = (table["group"] == "sailor").to_numpy() + 2 * (n_classes > 2) * (ranks[:, 1] % 7 < 3)
    ours = BoostedColorClassifier().fit(colors[:3000], labels[:3000]).predict_proba(colors[3000:])
    theirs = HistGradientBoostingClassifier(max_iter=30).fit(ranks[:3000], labels[:3000]).predict_proba(ranks[3000:])
    assert log_loss(labels[3000:], ours) < log_loss(labels[3000:], theirs)


def test_boosting_tells_a_popular_colour_from_its_neighbour_and_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    colors = np.r_[[0x336699] * 300, [0x33669A] * 300, rng.integers(1 << 24, size=3000)][:, None]
    labels = np.r_[[0] * 300, [1] * 300, rng.integers(2, size=3000)]
    model = BoostedColorClassifier().fit(colors, labels)
    assert model.predict_proba([[0x336699], [0x33669A]])[:, 1] == pytest.approx([0, 1], abs=0.06)
    assert model.predict_proba(rng.integers(1 << 24, size=(500, 1)))[:, 1].std() < 0.07
