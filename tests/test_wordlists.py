import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import binomtest

from sociolect.jobs.evaluation.scores import accuracy
from sociolect.jobs.evaluation.split import held_out
from sociolect.kernels import WordListShares
from sociolect.kernels.threshold import fit_threshold


def table(texts, labels, **settings):
    rows = WordListShares(**{"min_count": 1, "min_authors": 1, "ratio": 1} | settings).fit(texts, labels).words_
    return {(row["class"], row["word"]): row for row in rows.to_pylist()}


def test_a_hand_worked_case():
    texts = ["cat " * 7 + "the " * 3, "cat " * 10 + "the " * 9 + "dog"]
    rates, raw = (table(texts, ["a", "b"], ratio=1.4, raw_counts=flag) for flag in (False, True))
    assert {key: row["ratio"] for key, row in rates.items()} == {
        ("a", "cat"): 1.4,
        ("b", "the"): 1.5,
        ("b", "dog"): np.inf,
    }
    assert {key: row["ratio"] for key, row in raw.items()} == {
        ("b", "cat"): 10 / 7,
        ("b", "the"): 3,
        ("b", "dog"): np.inf,
    }
    assert (rates["a", "cat"]["per_million"], rates["a", "cat"]["rest_per_million"]) == (700_000, 500_000)


def test_with_no_clustering_of_uses_the_interval_is_wilsons():
    texts = ["cat the"] * 60 + ["the the"] * 40 + ["cat the"] * 20 + ["the the"] * 80
    row = table(texts, [0] * 100 + [1] * 100)[0, "cat"]
    wilson = binomtest(60, 80).proportion_ci(method="wilson")
    assert [row["low"], row["high"]] == pytest.approx([p / (1 - p) for p in wilson], rel=1e-5)


def test_one_prolific_author_makes_no_sure_word():
    texts = ["hobby " * 900 + "x " * 100] + ["hobby shared shared " + "x " * 997] * 49 + ["x " * 999 + "shared"] * 50
    rows = table(texts, [0] * 50 + [1] * 50)
    assert rows[0, "hobby"]["ratio"] == np.inf
    assert rows[0, "hobby"]["low"] < 1 < rows[0, "shared"]["low"]


def test_intervals_cover_the_true_ratio_when_authors_differ_widely():
    rng, n_words = np.random.default_rng(0), 400
    labels, sizes = np.arange(300) % 2, rng.integers(300, 3000, 300)
    rates = 1e-3 * np.where(labels, 1, 3)[:, None] * rng.gamma(0.3, 1 / 0.3, (300, n_words))
    uses = rng.poisson(rates * sizes[:, None])
    texts = [
        "".join(f"w{word} " * n for word, n in enumerate(row)) + "x " * (2 * size - row.sum())
        for row, size in zip(uses, sizes, strict=True)
    ]
    rows = [row for (label, word), row in table(texts, labels).items() if label == 0 and word != "x"]
    assert len(rows) == n_words
    assert 0.92 <= np.mean([row["low"] <= 3 <= row["high"] for row in rows]) <= 0.995


@pytest.mark.parametrize("seed", range(5))
def test_the_threshold_is_as_good_as_any_cut(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=200)
    shares = (rng.integers(10, size=(200, 2)) + 3 * np.eye(2)[labels]) / 16
    for owners in ([0], [1], [0, 1]):
        lead = shares[:, owners[0]] - (shares[:, 1] if len(owners) == 2 else 0)
        best = max(((lead > cut) == (labels == owners[0])).mean() for cut in [-9, *lead])
        predicted = fit_threshold(shares[:, owners], np.array(owners), labels).predict(shares[:, owners])
        assert (predicted == labels).mean() == best


def test_the_accuracy_interval_equals_a_plain_bootstrap_of_authors():
    rng = np.random.default_rng(0)
    authors = np.repeat(np.arange(0, 240, 2), rng.integers(1, 40, 120))
    truth = (authors % 6 == 0).astype(int)
    right = rng.random(len(authors)) < rng.beta(1, 0.5, 240)[authors]
    score = accuracy(truth, np.where(right, truth, 1 - truth), authors, seed=0)
    rows = [right[authors == author] for author in range(0, 240, 2)]
    plain = [np.concatenate([rows[i] for i in rng.integers(120, size=120)]).mean() for _ in range(3000)]
    assert [score["low"], score["high"]] == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.008)
    assert (score["value"], score["baseline"]) == (right.mean(), (truth == 0).mean())


def test_a_side_depends_only_on_the_seed_and_the_id():
    ids = pa.array([str(number) for number in range(20_000)])
    sides = held_out(ids, 0.2, 0)
    assert sides.mean() == pytest.approx(0.2, abs=0.01)
    assert (held_out(ids.take([700, 3, 19_999]), 0.2, 0) == sides[[700, 3, 19_999]]).all()
    assert (sides & held_out(ids, 0.2, 1)).mean() == pytest.approx(0.04, abs=0.006)
    # Published splits must be rebuildable, so these never change.
    assert np.flatnonzero(sides)[:6].tolist() == [2, 13, 16, 24, 25, 40]


@pytest.mark.parametrize(("right", "n"), [(0, 2), (1, 1), (100, 100)])
def test_a_perfect_or_tiny_record_does_not_look_certain(right, n):
    score = accuracy(np.ones(n, int), (np.arange(n) < right).astype(int), np.arange(n), seed=0)
    assert [score["low"], score["high"]] == pytest.approx(binomtest(right, n).proportion_ci(method="wilson"), abs=1e-6)
