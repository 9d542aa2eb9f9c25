"""One estimator, or its peer, fitted and applied twice: python benchmarks/estimator_peers.py NAME ours|peer FOLDER SIZE

It writes the second time's seconds to FOLDER/warm.
"""

import importlib
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

TEXT, PAIRS = "sklearn.feature_extraction.text.CountVectorizer", {"analyzer": "char", "ngram_range": (1, 2)}
LONG = {"analyzer": "char", "ngram_range": (3, 5), "min_df": 2}
# Each estimator's input and settings, then the nearest thing in scikit-learn with its settings.
CASES = {
    "WordVectorizer": ("texts", {}, TEXT, {}),
    "WordListShares": ("texts", {"min_count": 20}, TEXT, {}),
    "CharacterVectorizer": ("texts", {}, TEXT, PAIRS),
    "NgramVectorizer": ("texts", LONG, TEXT, LONG),
    "StyleVectorizer": ("texts", {}, TEXT, {}),
    "TitleClusterer": ("titles", {"n_clusters": 10}, None, {}),
    "EMClusterer": (
        "dense",
        {"n_clusters": 6},
        "sklearn.mixture.GaussianMixture",
        {"n_components": 6, "covariance_type": "diag"},
    ),
    "ThresholdClassifier": ("dense", {}, "sklearn.tree.DecisionTreeClassifier", {"max_depth": 1}),
    "WinnowClassifier": ("dense", {}, "sklearn.linear_model.Perceptron", {"max_iter": 1, "tol": None}),
    "RankerSelector": ("counts", {"ranker": "info_gain", "k": 5}, "sklearn.feature_selection.SelectKBest", {"k": 5}),
    "CFSSelector": ("counts", {}, None, {}),
    "StyleScaler": ("dense", {}, "sklearn.preprocessing.StandardScaler", {}),
    "SVMClassifier": ("few", {}, "sklearn.svm.SVC", {"C": 2}),
    "MLPClassifier": ("dense", {}, "sklearn.neural_network.MLPClassifier", {"hidden_layer_sizes": 128, "max_iter": 30}),
    "ForestClassifier": ("few", {}, "sklearn.ensemble.RandomForestClassifier", {"n_jobs": -1}),
    "ColorQuantizer": ("cells", {}, None, {}),
    "BoostedColorClassifier": ("colors", {}, "sklearn.ensemble.HistGradientBoostingClassifier", {}),
    "NBTreeClassifier": ("colors", {}, None, {}),
    "PNNClassifier": ("colors", {}, None, {}),
    "SpechtClassifier": ("colors", {}, None, {}),
    "LookupClassifier": ("colors", {}, None, {}),
}


def load(kind, folder, size):
    table = pq.read_table(f"{folder}/{ {'texts': 'posts', 'titles': 'titles'}.get(kind, 'profiles') }-{size}.parquet")
    labels = np.unique(table["group"].to_numpy(), return_inverse=True)[1]
    if kind in ("texts", "titles"):
        return table[2].to_pylist(), labels
    if kind in ("cells", "colors"):
        cells = np.array([column.to_pylist() for column in table.columns[2:]]).T
        return (cells if kind == "cells" else np.vectorize(int)(cells, 16)), labels
    rng = np.random.default_rng(0)
    labels = rng.integers(6, size=len(labels) // (4 if kind == "few" else 1))
    rates = rng.gamma(8, 0.5, (6, 30))[labels]
    return rng.poisson(rates) if kind == "counts" else rng.gamma(rates) / 2, labels


if __name__ == "__main__":
    name, side, folder, size = sys.argv[1:]
    kind, settings, peer, theirs = CASES[name]
    module, name = ("sociolect.kernels", name) if side == "ours" else peer.rsplit(".", 1)
    (rows, labels), make = load(kind, folder, size), getattr(importlib.import_module(module), name)
    for _ in range(2):
        started, model = time.perf_counter(), make(**settings if side == "ours" else theirs)
        if hasattr(model, "transform"):
            model.fit_transform(rows, labels)
        elif hasattr(model.fit(rows, labels), "predict"):
            model.predict(rows)
        if time.perf_counter() - started > 10:  # start-up no longer matters
            break
    Path(folder, "warm").write_text(str(time.perf_counter() - started))
