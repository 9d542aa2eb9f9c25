"""Winnow's accuracy on CrowdFlower, and two ways to the paper's 98.5%: python benchmarks/winnow_claims.py CSV"""

import sys
import tempfile

import numpy as np
import polars as pl
from scipy import sparse

from sociolect.jobs import convert, winnow
from sociolect.jobs.winnow_tuning import MODELS
from sociolect.kernels import CharacterVectorizer, RankerSelector, WinnowClassifier

GENDERS, SEEDS, PAPER_ROWS = ["male", "female"], range(20), 1547


def spread(values):
    return f"{np.mean(values):.1%} ({np.min(values):.1%} to {np.max(values):.1%})"


def frozen(path):
    print("| Model | All features | Selected |\n|---|--:|--:|")
    textbook = {"alpha": 1.5, "beta": 0.5, "margin": 1.5}
    for how, settings in (("tuned", {}), ("alpha 1.5, beta 0.5", textbook)):
        runs = [winnow.run(path, "gender", where={"gender": GENDERS}, seed=seed, **settings) for seed in SEEDS]
        scores = pl.DataFrame([score for run in runs for score in run.summary["scores"]])
        scores = scores.filter(split="holdout", unit="document", metric="accuracy")
        for model in MODELS:
            values = [scores.filter(model=model, variant=name)["value"] for name in (winnow.ALL, winnow.SELECTED)]
            print(f"| `{model}`, {how} | {' | '.join(spread(some.to_numpy()) for some in values)} |")
    print("Baseline:", spread(scores["baseline"].to_numpy()))


def streams(path):
    with tempfile.TemporaryDirectory() as scratch:
        convert.run(path, f"{scratch}/corpus")
        tweets = pl.read_parquet(f"{scratch}/corpus").filter(pl.col("gender").is_in(GENDERS))
    tweets, found = tweets.unique("author", keep="first", maintain_order=True), {}
    for seed in SEEDS:
        drawn = tweets.sample(2 * PAPER_ROWS, seed=seed, shuffle=True)
        counts, labels = CharacterVectorizer(n_long=0).fit_transform(drawn["text"]), drawn["gender"].to_numpy()
        selector = RankerSelector().fit(counts[PAPER_ROWS:], labels[PAPER_ROWS:])
        counts, labels = selector.transform(counts[:PAPER_ROWS]), labels[:PAPER_ROWS]
        order = np.argsort(labels, kind="stable")
        ways = {
            "Shuffled": (counts, labels),
            "Sorted by label": (counts[order], labels[order]),
            "Shuffled, with the label as a feature": (sparse.hstack([counts, (labels == "male")[:, None]]), labels),
        }
        for way, (matrix, truth) in ways.items():
            # The paper reports the best cell of its grid.
            grid = [(1 + up, 1 - down) for up in np.geomspace(0.01, 4, 8) for down in np.geomspace(0.01, 0.9, 8)]
            models = (WinnowClassifier(alpha=alpha, beta=beta, margin=1.5, averaged=False) for alpha, beta in grid)
            best = max(np.mean(model.predict_then_fit(matrix, truth, GENDERS) == truth) for model in models)
            found.setdefault(way, []).append(best)
    print("| Stream | Accuracy |\n|---|--:|", *(f"| {way} | {spread(best)} |" for way, best in found.items()), sep="\n")


if __name__ == "__main__":
    streams(sys.argv[1])
    frozen(sys.argv[1])
