"""How near corrected shares come, and how often their intervals cover: python benchmarks/shares.py RUN_DIR

A run's held-out authors are halved at random. One half gives the error rates, and the other a corpus in which the
first class has a chosen share.
"""

import sys

import numpy as np
import pandas as pd

from sociolect.jobs.evaluation.shares import corrected_shares
from sociolect.kernels.points import crosstab

SIZE, ROUNDS = 1000, 300

if __name__ == "__main__":
    authors, rng = pd.read_parquet(f"{sys.argv[1]}/authors.parquet").query("scored"), np.random.default_rng(0)
    truth, called = (np.unique(authors[name].astype(str), return_inverse=True)[1] for name in ("label", "predicted"))
    print("| True share | Mean error, uncorrected | Corrected | Coverage |\n|--:|--:|--:|--:|")
    for share in (0.2, 0.5, 0.8):
        found = []
        for _ in range(ROUNDS):
            known, new = np.array_split(rng.permutation(len(truth)), 2)
            rows = np.r_[new[truth[new] == 0][: round(SIZE * share)], new[truth[new] != 0][: round(SIZE * (1 - share))]]
            counts = np.bincount(called[rows], minlength=2)
            value, low, high = corrected_shares(crosstab(truth[known], called[known], 2, 2), counts)[:, 0]
            found.append((abs(counts[0] / len(rows) - share), abs(value - share), low <= share <= high))
        print("| {:.0%} | {:.1f} | {:.1f} | {:.0f}% |".format(share, *100 * np.mean(found, axis=0)))
