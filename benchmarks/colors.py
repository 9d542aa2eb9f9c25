"""Time the colour study beside its peers: python benchmarks/colors.py [--weka JAR] [--sweep] [--run RUN_DIR]...

The profiles are generated. For each finished run, the peers are scored on its ranks and folds instead.
"""

import argparse
import colorsys
import itertools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from lexicon import SOCIOLECT, measure, timed
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from sociolect.jobs import synthetic
from sociolect.kernels import ColorQuantizer, NBTreeClassifier

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.fixtures.weka_nbtree import weka

PROFILES, LOOPED = 150_000, 500_000


def with_colorsys(rows):
    """Each cell is parsed, snapped and turned into HSV, which is looked up in the sorted palette."""

    def key(red, green, blue):
        hue, saturation, value = colorsys.rgb_to_hsv(red / 7, green / 7, blue / 7)
        return round(hue * 1e6), value, saturation

    ranks = {k: at for at, k in enumerate(sorted(itertools.starmap(key, itertools.product(range(8), repeat=3))))}
    return [[ranks[key(*[round(c * 7 / 255) for c in bytes.fromhex(cell)])] for cell in row] for row in rows]


def ranking():
    parts = [synthetic.profiles(1_000_000, custom=1, seed=seed) for seed in range(10)]
    table = pa.concat_tables(parts).select(synthetic.COLOR_COLUMNS)
    rows = list(zip(*table[:LOOPED].to_pydict().values(), strict=True))
    ours, theirs = timed(lambda: ColorQuantizer().fit_transform(table)), timed(lambda: with_colorsys(rows))
    theirs, same = (
        theirs * len(table) / LOOPED,
        ColorQuantizer().fit_transform(table[:LOOPED]).tolist() == with_colorsys(rows),
    )
    print(
        f"Ranking {len(table):,} profiles: {ours:.2f} s, colorsys {theirs:.0f} s, {theirs / ours:.0f}x. Equal: {same}."
    )


def nbtree(jar, custom):
    table = synthetic.profiles(PROFILES, custom).take(np.random.default_rng(0).permutation(PROFILES))
    ranks, folds = ColorQuantizer().fit_transform(table.select(synthetic.COLOR_COLUMNS)), np.arange(PROFILES) % 10
    labels = np.unique(table["group"].to_pylist(), return_inverse=True)[1]

    def ours():
        return cross_val_predict(NBTreeClassifier(), ranks, labels, cv=PredefinedSplit(folds))

    seconds, (theirs, _, found) = timed(ours), weka(jar, ranks, labels, folds)
    print(f"NBTree, {custom:.0%} custom: {seconds:.2f} s, WEKA {theirs:.1f} s, {theirs / seconds:.0f}x.", end=" ")
    print(f"Accuracy {(ours() == labels).mean():.2%} and {(found.argmax(1) == labels).mean():.2%}.", flush=True)


def whole_job(*more):
    with tempfile.TemporaryDirectory() as scratch:
        pa.csv.write_csv(synthetic.profiles(PROFILES), f"{scratch}/profiles.csv")
        job = [SOCIOLECT, "colors", f"{scratch}/profiles.csv", "--label", "group", "-o", f"{scratch}/run", *more]
        print("colors {}: {:.1f} s, {:.1f} GB.".format(" ".join(more), *measure(job)), flush=True)


def on_the_same_folds(run, jar):
    rows = pq.read_table(Path(run, "assignments.parquet")).to_pandas().query("scored").sample(frac=1, random_state=0)
    ranks, labels = rows.filter(regex="^rank_").to_numpy(float), np.unique(rows["label"], return_inverse=True)[1]
    scores = json.loads(Path(run, "summary.json").read_text())["scores"]
    for split, column in (("folds", "fold"), ("palette-folds", "palette_fold")):
        folds = rows[column].to_numpy(int) - 1
        found = {
            model: next(s["value"] for s in scores if (s["model"], s["split"]) == (model, split))
            for model in ("boost", "nbtree")
        }
        for peer, matrix in (
            (HistGradientBoostingClassifier, ranks),
            (GradientBoostingClassifier, np.nan_to_num(ranks, nan=-1)),
        ):
            answers = cross_val_predict(peer(random_state=0), matrix, labels, cv=PredefinedSplit(folds))
            found[peer.__name__] = (answers == labels).mean()
        if jar:
            found["WEKA's NBTree"] = (weka(jar, ranks, labels, folds)[2].argmax(1) == labels).mean()
        print(f"{run}, {split}:", ", ".join(f"{name} {right:.1%}" for name, right in found.items()), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weka", help="WEKA 3.6's jar")
    parser.add_argument("--sweep", action="store_true")
    parser.add_argument("--run", action="append", default=[])
    arguments = parser.parse_args()
    for run in arguments.run:
        on_the_same_folds(run, arguments.weka)
    if not arguments.run:
        for more in ((), ("--models", "nbtree"), *[("--sweep",)] * arguments.sweep):
            whole_job(*more)
        ranking()
        for custom in (0.45, 1) if arguments.weka else ():
            nbtree(arguments.weka, custom)
