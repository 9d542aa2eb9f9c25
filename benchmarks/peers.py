"""The bare jobs that `lexicon.py` times sociolect against: python benchmarks/peers.py NAME CORPUS.parquet"""

import sys

WORD = r"\w+(?:'\w+)*"


def polars_and_mixture(path):
    """Lists from four fifths of the authors, then two Gaussians on the list shares of the others' posts."""
    import polars as pl
    from sklearn.mixture import GaussianMixture

    posts = pl.scan_parquet(path).select(
        "gender",
        held_out=pl.col("author").hash(0) % 5 == 0,
        word=pl.col("text").str.to_lowercase().str.extract_all(WORD),
    )
    counts = (
        posts.filter(~pl.col("held_out"))
        .select("gender", "word")
        .explode("word")
        .group_by("word")
        .agg((pl.col("gender") == name).sum().alias(name) for name in ("male", "female"))
        .collect(engine="streaming")
    )
    rate = {name: pl.col(name) / pl.col(name).sum() for name in ("male", "female")}
    lists = {
        name: counts.filter((pl.col(name) >= 100) & (rate[name] >= 1.4 * rate[other]))["word"].to_list()
        for name, other in (("male", "female"), ("female", "male"))
    }
    shares = (
        posts.filter("held_out")
        .select(
            pl.col("word").list.eval(pl.element().is_in(words)).list.mean().fill_null(0).alias(name)
            for name, words in lists.items()
        )
        .collect(engine="streaming")
    )
    GaussianMixture(2, covariance_type="diag", random_state=0).fit_predict(shares.to_numpy())
    print({name: len(words) for name, words in lists.items()}, len(shares))


def count_vectorizer(path):
    """Counting alone, with scikit-learn's defaults."""
    import pyarrow.parquet as pq
    from sklearn.feature_extraction.text import CountVectorizer

    print(CountVectorizer().fit_transform(pq.read_table(path, columns=["text"])["text"].to_pylist()).shape)


def word_vectorizer(path):
    """The same, with sociolect's vectoriser."""
    import pyarrow.parquet as pq

    from sociolect.kernels import WordVectorizer

    print(WordVectorizer().fit_transform(pq.read_table(path, columns=["text"])["text"]).shape)


if __name__ == "__main__":
    jobs = {"polars": polars_and_mixture, "count-vectorizer": count_vectorizer, "word-vectorizer": word_vectorizer}
    jobs[sys.argv[1]](sys.argv[2])
