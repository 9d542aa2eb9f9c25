"""Each job's core in scikit-learn, with no report or checks: python benchmarks/job_peers.py JOB INPUT [MODEL]"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC, LinearSVC


def by_author(rows):
    return rows.groupby("author").agg(text=("text", "\n".join), group=("group", "first"))


def lexicon(rows):
    import numpy as np
    from sklearn.mixture import GaussianMixture

    counts, classes = CountVectorizer().fit_transform(rows["text"]), pd.get_dummies(rows["group"]).to_numpy(float)
    own = np.asarray(counts.T @ classes)
    rest = own.sum(1, keepdims=True) - own
    listed = (own >= 100) & (own / own.sum(0) >= 1.4 * rest / rest.sum(0))
    GaussianMixture(4, covariance_type="diag").fit_predict(np.asarray(counts @ listed / (1 + counts.sum(1))))


def winnow(rows):
    """One untuned online learner on the same kind of features."""
    from sklearn.linear_model import Perceptron

    Perceptron(max_iter=1, tol=None).fit(
        CountVectorizer(analyzer="char", ngram_range=(1, 2)).fit_transform(rows["text"]), rows["group"]
    )


def stylometry(rows):
    """The same four models and folds, on the rates of common words and characters."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import scale

    rows, rates = by_author(rows), {"use_idf": False, "max_features": 70}
    features = make_union(TfidfVectorizer(**rates), TfidfVectorizer(analyzer="char", **rates)).fit_transform(
        rows["text"]
    )
    for model in (SVC(C=2), LinearSVC(C=0.003), MLPClassifier(128, max_iter=30), RandomForestClassifier()):
        cross_val_predict(model, scale(features.toarray()), rows["group"], cv=10, n_jobs=-1)


def colors(rows):
    """The headline alone, on ten folds."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    cells = rows.filter(like="color")
    channels = pd.concat(
        [cells[name].str[at : at + 2].apply(int, base=16) for name in cells for at in (0, 2, 4)], axis=1
    )
    cross_val_predict(HistGradientBoostingClassifier(), channels.to_numpy(), rows["group"], cv=10)


def titles(rows):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import Normalizer

    make_pipeline(TfidfVectorizer(min_df=2), TruncatedSVD(20), Normalizer(), KMeans(10)).fit(rows["title"])


def ngrams(rows, model):
    """It vectorises once for all folds."""
    rows, shared = by_author(rows), {"sublinear_tf": True, "min_df": 2}
    words, characters = (
        TfidfVectorizer(ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char", ngram_range=(3, 5), **shared),
    )
    matrix = (recipe := make_union(words, characters)).fit_transform(rows["text"])
    cross_val_predict(LinearSVC(), matrix, rows["group"], cv=10, n_jobs=-1)
    Path(model).write_bytes(pickle.dumps(make_pipeline(recipe, LinearSVC().fit(matrix, rows["group"]))))


def predict(rows, model):
    pickle.loads(Path(model).read_bytes()).predict(by_author(rows)["text"])


def audit(rows):
    """Random folds, author folds, and 19 shuffles."""
    matrix, labels = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(rows["text"]), by_author(rows)["group"]
    cross_val_predict(LinearSVC(), matrix, rows["group"], cv=KFold(5, shuffle=True), n_jobs=-1)
    for seed in range(20):
        dealt = (
            rows["author"].map(labels.sample(frac=1, random_state=seed).set_axis(labels.index))
            if seed
            else rows["group"]
        )
        cross_val_predict(LinearSVC(), matrix, dealt, groups=rows["author"], cv=GroupKFold(5), n_jobs=-1)


if __name__ == "__main__":
    job, path, model = sys.argv[1:]
    globals()[job](pd.read_parquet(path), *[model] * (job in ("ngrams", "predict")))
