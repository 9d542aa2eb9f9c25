"""Time and score `ngrams` beside scikit-learn's recipe: python benchmarks/ngrams.py PAN_2017_FOLDER

The recipe's vectorisers are fitted once on everyone, which flatters its time: each fold should refit them.
"""

import argparse
import tempfile
import time

import pandas as pd
from lexicon import SOCIOLECT, measure, timed
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from sociolect.jobs import convert
from sociolect.kernels import NgramVectorizer


def once(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def characters(texts):
    settings = {"analyzer": "char", "ngram_range": (3, 5), "lowercase": False, "min_df": 2}
    theirs, their_seconds = once(lambda: CountVectorizer(**settings).fit_transform(texts))
    seconds, megabytes = (
        timed(lambda: NgramVectorizer(**settings).fit_transform(texts)),
        len("".join(texts).encode()) / 1e6,
    )
    same = (NgramVectorizer(**settings).fit_transform(texts) != theirs).nnz == 0
    lead = their_seconds / seconds
    print(f"{megabytes:.0f} MB: {seconds:.2f} s, scikit-learn {their_seconds:.1f} s, {lead:.1f}x. Equal: {same}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    corpus = parser.parse_args().corpus
    with tempfile.TemporaryDirectory() as scratch:
        convert.run(corpus, f"{scratch}/corpus")
        texts = pd.read_parquet(f"{scratch}/corpus").groupby("author")["text"].agg("\n".join)
        characters(texts.tolist())
        shared = {"sublinear_tf": True, "min_df": 2}
        recipe = make_union(
            TfidfVectorizer(ngram_range=(1, 2), **shared),
            TfidfVectorizer(analyzer="char", ngram_range=(3, 5), **shared),
        )
        matrix, counting = once(lambda: recipe.fit_transform(texts))
        for label in ("gender", "variety"):
            seconds, peak = measure([SOCIOLECT, "ngrams", corpus, "--label", label, "-o", f"{scratch}/{label}"])
            ours = (
                pd.read_parquet(f"{scratch}/{label}/authors.parquet")
                .astype({"author": str})
                .set_index("author")
                .loc[texts.index]
            )
            truth, folds = ours["label"].astype(str), PredefinedSplit(ours["fold"])
            theirs, learning = once(
                lambda truth=truth, folds=folds: cross_val_predict(LinearSVC(), matrix, truth, cv=folds, n_jobs=2)
            )
            print(
                f"{label}: {(ours['predicted'].astype(str) == truth).mean():.1%} in {seconds:.1f} s and {peak:.1f} GB;",
                end=" ",
            )
            print(f"scikit-learn {(theirs == truth).mean():.1%} in {counting:.0f} + {learning:.0f} s.", flush=True)
