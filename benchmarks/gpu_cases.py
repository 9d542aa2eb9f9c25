"""One side of one case of `gpu.py`, in a new process: python gpu_cases.py CASE cpu|gpu|peer CORPUS LABEL SCALE OUT

A case takes the corpus and a scale, and gives a function from a backend to numbers that both devices must agree on.
"""

import functools
import itertools
import json
import sys
import time
from collections import namedtuple
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import untuned
from dask.system import CPU_COUNT
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale as standardised
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from sociolect import kernels
from sociolect.jobs import colors, lexicon, ngrams, stylometry, synthetic, titles, winnow
from sociolect.kernels import gpu_paths
from sociolect.kernels.characters import PAPER_NGRAMS, Vocabulary
from sociolect.kernels.estimators.shared import on_threads
from sociolect.kernels.winnow import AVERAGED, Setting, count_right, grid_engine

FIRST_CALL = 0.03  # the scale of the call that loads the libraries and the kernels
EQUAL, ROUNDING, HALF_A_POINT = 0, 1e-9, 0.005
Case = namedtuple("Case", "prepare tolerance has_peer", defaults=[False])


def first(posts, scale):
    return posts[: int(scale * len(posts))]


def checksum(matrix):
    """Of whole numbers, so any difference shows."""
    rng = np.random.default_rng(0)
    return [
        *matrix.shape,
        int(rng.integers(99, size=matrix.shape[0]) @ (matrix @ rng.integers(99, size=matrix.shape[1]))),
    ]


def counted(vectorizer, most_posts=None, **settings):
    def prepare(posts, scale):
        texts = first(posts[:most_posts], scale)["text"]

        def run(backend):
            if backend == "peer":
                import cudf
                from cuml.feature_extraction.text import CountVectorizer

                return CountVectorizer(**settings).fit_transform(cudf.Series.from_arrow(texts)).get().shape
            matrix = vectorizer(backend=backend, **settings).fit_transform(texts)
            return lambda: checksum(matrix)

        return run

    return prepare


@functools.cache
def dense(n_rows):
    """As wide as the stylometric features. A fifth more rows are held out."""
    rows, labels = make_classification(n_rows * 6 // 5, 143, n_informative=40, random_state=0)
    rows = standardised(rows).astype(np.float32)
    return (rows[:n_rows], labels[:n_rows]), (rows[n_rows:], labels[n_rows:])


def classified(classifier, n_rows, **settings):
    def prepare(posts, scale):
        known, held = dense(int(n_rows * scale))

        def run(backend):
            model = SVC(C=2, cache_size=4000) if backend == "peer" else classifier(backend=backend, **settings)
            return model.fit(*known).score(*held)

        return run

    return prepare


def rbf_scores(posts, scale):
    known, (rows, _) = dense(20_000)[0], dense(int(scale * 500_000))[0]
    model = kernels.SVMClassifier(backend="cpu").fit(*known)
    return lambda backend: model.set_params(backend=backend).decision_function(rows)[:1000]


def em(posts, scale):
    rng, n_rows = np.random.default_rng(0), int(scale * 100_000)
    points = rng.normal(size=(n_rows, 2)) + 3 * rng.normal(size=(6, 2))[rng.integers(6, size=n_rows)]
    return lambda backend: kernels.EMClusterer(cv_sample=0, max_clusters=8, backend=backend).fit(points).score(points)


def relief(posts, scale):
    some = posts.take(np.random.default_rng(0).permutation(len(posts))[: int(scale * 10_000)])
    rows = kernels.CharacterVectorizer(backend="cpu").fit_transform(some["text"])
    selector = functools.partial(kernels.RankerSelector, "relief_f", relief_rows=None)
    return lambda backend: selector(backend=backend).fit(rows, some["label"].to_pylist()).scores_["relief_f"]


def grid(posts, scale):
    """4,096 models, which a CPU shares among its cores."""
    some = posts.take(np.random.default_rng(0).permutation(len(posts))[: int(scale * 40_000)])
    vocabulary, labels = Vocabulary(PAPER_NGRAMS), np.unique(some["label"].to_pylist(), return_inverse=True)[1]
    rows, shape = vocabulary.count(some["text"]), (len(vocabulary), labels.max() + 1)
    steps, is_checked = np.geomspace(0.005, 0.5, 64), np.arange(len(rows)) % 4 == 0
    settings = [Setting(1 + up, 1 - down, 0.3) for up, down in itertools.product(steps, steps)]

    def run(backend):
        engine = grid_engine(backend, len(settings), shape[1], len(rows.counts))
        size = 8 if engine == "numba" else len(settings)
        shares = [settings[at : at + size] for at in range(0, len(settings), size)]
        with on_threads() as each:
            right = list(each(lambda own: count_right(own, rows, labels, shape, is_checked, engine), shares))
        return np.concatenate(right)[:, AVERAGED] / is_checked.sum()

    return run


def quantise(posts, scale):
    cells = np.random.default_rng(0).integers(1 << 24, size=(int(scale * 10_000_000), 5))

    def run(backend):
        ranks = kernels.ColorQuantizer(backend=backend).fit_transform(cells)
        return lambda: checksum(ranks.astype(np.int64))

    return run


def specht(posts, scale):
    """A CPU shares the probes among its cores."""
    n_rows = int(scale * 150_000)
    table = synthetic.profiles(2 * n_rows, custom=1).to_pandas()
    ranks = kernels.ColorQuantizer(backend="cpu").fit_transform(table[synthetic.COLOR_COLUMNS])
    model = kernels.SpechtClassifier().fit(ranks[:n_rows], table["group"][:n_rows]).model_

    def run(backend):
        engine = model.engine(n_rows, backend)
        shares = np.array_split(ranks[n_rows:], CPU_COUNT if engine == "numba" else 1)
        with on_threads() as each, threadpool_limits(1):
            return np.concatenate(list(each(lambda own: model.probabilities(own, engine), shares)))

    return run


def job(module, source=first, **options):
    def prepare(posts, scale):
        table = source(posts, scale)

        def run(backend):
            summary = module.run(table, "label", backend=backend, **options).summary
            stages = (f"{own['name']} {own['seconds']} ({own['engine']})" for own in summary["stages"])
            print(*stages, sep="; ", file=sys.stderr)
            return [score["value"] for score in summary["scores"]]

        return run

    return prepare


def headlines(posts, scale):
    table = untuned.posts(untuned.CYRILLIC, int(scale * 100_000), 1, 9, 6)
    return table.rename_columns({"text": "title", "group": "label"})


def profiles(posts, scale):
    return synthetic.profiles(int(scale * 150_000), custom=1).rename_columns({"group": "label"})


def authors(n_posts):
    """Whole authors, drawn at random, with about so many posts."""

    def source(posts, scale):
        numbers = posts["author"].combine_chunks().dictionary_encode().indices.to_numpy()
        return posts.filter(np.random.default_rng(0).random(numbers.max() + 1)[numbers] < scale * n_posts / len(posts))

    return source


CASES = {
    "words": Case(counted(kernels.WordVectorizer), EQUAL, has_peer=True),
    "characters": Case(counted(kernels.CharacterVectorizer), EQUAL),
    # On 50 MB, since cuML makes a string for every use of an n-gram.
    "ngrams": Case(counted(kernels.NgramVectorizer, 45_000, analyzer="char", ngram_range=(3, 5)), EQUAL, has_peer=True),
    "em": Case(em, 1e-4),
    "relief": Case(relief, ROUNDING),
    "winnow": Case(grid, HALF_A_POINT),
    "quantise": Case(quantise, EQUAL),
    "specht": Case(specht, ROUNDING),
    "rbf_svm": Case(classified(kernels.SVMClassifier, 100_000), HALF_A_POINT, has_peer=True),
    "rbf_scores": Case(rbf_scores, 1e-3),
    "linear_svm": Case(classified(kernels.SVMClassifier, 500_000, kernel="linear"), HALF_A_POINT),
    "mlp": Case(classified(kernels.MLPClassifier, 100_000), HALF_A_POINT),
    "forest": Case(classified(kernels.ForestClassifier, 500_000), HALF_A_POINT),
    "paper_titles": Case(job(titles, headlines, method="paper"), EQUAL),
    "kmeans_titles": Case(job(titles, headlines, clusters=1000), HALF_A_POINT),
    "lexicon_sweep": Case(job(lexicon, sweep=True, cv_sample=0), HALF_A_POINT),
    "lexicon_job": Case(job(lexicon), HALF_A_POINT),
    "winnow_job": Case(job(winnow), HALF_A_POINT),
    "ngrams_job": Case(job(ngrams, authors(100_000)), HALF_A_POINT),
    "stylometry_job": Case(job(stylometry, authors(100_000)), HALF_A_POINT),
    "colors_job": Case(job(colors, profiles, models=["specht"]), HALF_A_POINT),
}


def timed(run, backend):
    started = time.perf_counter()
    found = run(backend)
    return time.perf_counter() - started, found() if callable(found) else found


def one_side(name, side, corpus, label, scale, out):
    """The CPU's side asks for `auto`, notes what that would put on the GPU, and refuses it."""
    posts = pq.read_table(corpus, columns=["author", "text", label]).rename_columns({label: "label"}).drop_null()
    repays, asked, backend = gpu_paths.repays, {}, "auto" if side == "cpu" else side

    def refuse(path, work):
        asked[path] = max(float(work), asked.get(path, 0))
        return False

    gpu_paths.repays = refuse
    start, _ = timed(CASES[name].prepare(posts, FIRST_CALL), backend)
    seconds, numbers = timed(CASES[name].prepare(posts, float(scale)), backend)
    taken = [path for path, work in asked.items() if repays(path, work)]
    found = {"start": start, "seconds": seconds, "work": asked, "taken": taken, "numbers": np.ravel(numbers).tolist()}
    Path(out).write_text(json.dumps(found))


if __name__ == "__main__":
    one_side(*sys.argv[1:])
