"""Score and time `titles` beside its peers: python benchmarks/titles.py AMBIENT YNAT.csv [--million BLOGS.parquet]

Needs the `bench` and `korean` extras.
"""

import argparse
import tempfile

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from lexicon import SOCIOLECT, measure, timed
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from sociolect.jobs import titles
from sociolect.jobs.evaluation.partitions import agreement
from sociolect.kernels.style.spelling import as_array
from sociolect.kernels.titles.grouping import Results
from sociolect.kernels.titles.paper import paper_method

SEEDS = range(5)


def plain_louvain(results, seed):
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(results.counts)
    graph, groups = (vectors @ vectors.T).toarray(), np.full(vectors.shape[0], -1)
    np.fill_diagonal(graph, 0)
    for number, members in enumerate(nx.community.louvain_communities(nx.from_numpy_array(graph), seed=seed)):
        groups[list(members)] = number
    return groups


def shuffled_paper(results, seed):
    order = np.random.default_rng(seed).permutation(len(results.titles))
    return paper_method(results.counts[order]).groups[np.argsort(order)]


def ambient(folder):
    methods = {
        "`graph`": lambda results, seed: results.by_default(None, seed, "cpu").groups,
        "NetworkX's Louvain on tf-idf of the same terms": plain_louvain,
        "`paper`": lambda results, _: results.by_paper("cpu").groups,
        "`paper`, shuffled": shuffled_paper,
        "One cluster": lambda results, _: np.zeros(len(results.titles), int),
    }
    queries = list(titles.run(folder).groups.to_pandas().groupby("query", sort=False))
    truths = [pd.factorize(rows["label"].replace("", None))[0] for _, rows in queries]
    for variant in ("With snippets", "Titles alone"):
        print(
            f"| {variant} | ARI, seed 0 | Five seeds | Odd queries | Even queries | CSIM |\n|---|--:|--:|--:|--:|--:|"
        )
        lists = [
            Results.of(as_array(rows["title"]), as_array(rows["snippet"] * int(variant == "With snippets")), query)
            for query, rows in queries
        ]
        for name, method in methods.items():
            found = [
                [agreement(t[t >= 0], method(own, seed)[t >= 0]) for own, t in zip(lists, truths, strict=True)]
                for seed in SEEDS
            ]
            ari, csim = np.array(found).T
            spread = f"{ari.mean(0).min():.3f}-{ari.mean(0).max():.3f}"
            means = " | ".join(f"{own.mean():.3f}" for own in (ari[::2], ari[1::2], csim))
            print(f"| {name} | {ari[:, 0].mean():.3f} | {spread} | {means} |")


def headlines(path):
    rows = pd.read_csv(path)
    results = Results.of(as_array(rows["title"]), as_array([""] * len(rows)))

    def peer(width):
        def groups(seed):
            steps = (
                TfidfTransformer(),
                TruncatedSVD(width, random_state=seed),
                Normalizer(),
                KMeans(7, random_state=seed),
            )
            return make_pipeline(*steps).fit_predict(results.counts)

        return groups

    print("| Method | ARI | Range | Odd rows | Seconds |\n|---|--:|--:|--:|--:|")
    ours = {"`--clusters 7`": lambda seed: results.by_default(7, seed, "cpu").groups}
    for name, method in (ours | {f"scikit-learn, {width} dimensions": peer(width) for width in (100, 20)}).items():
        found = [method(seed) for seed in SEEDS]
        ari, odd = (
            [adjusted_rand_score(rows["topic_idx"][some], own[some]) for own in found]
            for some in (slice(None), slice(1, None, 2))
        )
        seconds = timed(lambda method=method: method(0))
        print(f"| {name} | {np.mean(ari):.3f} | {min(ari):.3f}-{max(ari):.3f} | {np.mean(odd):.3f} | {seconds:.2f} |")


def whole_jobs(folder, path, blogs):
    with tempfile.TemporaryDirectory() as scratch:
        pa.csv.write_csv(titles.run(folder).groups[:100].select(["query", "title", "snippet"]), f"{scratch}/one.csv")
        jobs = [[f"{scratch}/one.csv"], [folder], [path, "--clusters", "7"]]
        if blogs:
            sentences = pc.list_flatten(
                pc.split_pattern(pq.read_table(blogs, columns=["text"])["text"][:300_000], ". ")
            )
            sentences = pc.utf8_trim_whitespace(sentences)
            lengths = pc.utf8_length(sentences).to_numpy()
            million = sentences.filter((lengths > 30) & (lengths < 120))[:1_000_000]
            assert len(million) == 1_000_000
            pa.csv.write_csv(pa.table({"title": million}), f"{scratch}/million.csv")
            jobs += [[f"{scratch}/million.csv", "--clusters", str(k)] for k in (10, 100, 300, 1000)]
        for job in [jobs[0], *jobs]:
            seconds, peak = measure([SOCIOLECT, "titles", *job, "-o", f"{scratch}/run", "--overwrite"])
            print(f"{' '.join(job).removeprefix(scratch)}: {seconds:.1f} s, {peak:.1f} GB.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ambient")
    parser.add_argument("ynat")
    parser.add_argument("--million", help="a corpus whose sentences stand in for a million titles")
    arguments = parser.parse_args()
    ambient(arguments.ambient)
    headlines(arguments.ynat)
    whole_jobs(arguments.ambient, arguments.ynat, arguments.million)
