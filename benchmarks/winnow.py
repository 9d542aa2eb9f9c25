"""Time Winnow and the rankers beside their peers: python benchmarks/winnow.py PAN_2019_FOLDER [--weka JAR]

Everything but the whole job runs warm in this process, as the median of three rounds. Needs the `bench` extra.
"""

import argparse
import io
import json
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import vowpalwabbit
from lexicon import SOCIOLECT, measure, timed
from river import linear_model

from sociolect.jobs import convert, winnow_stream
from sociolect.kernels import CFSSelector, CharacterVectorizer, RankerSelector, WinnowClassifier

PEER_ROWS = 20_000  # the Python loops are timed on so many


def show(name, n_rows, seconds, ours=None):
    ratio = f"{ours * seconds / n_rows:.1f}x" if ours else ""
    print(f"| {name} | {n_rows / seconds:,.0f} | {ratio} |", flush=True)
    return n_rows / seconds


def featurise(text):
    return Counter([*text, *map(str.__add__, text, text[1:], strict=False)])


def with_river(texts, labels):
    model = linear_model.LogisticRegression()
    for text, label in zip(texts, labels, strict=True):
        counts = featurise(text)
        model.predict_one(counts)
        model.learn_one(counts, label)


def with_wabbit(texts, labels):
    model = vowpalwabbit.Workspace(quiet=True)
    for text, label in zip(texts, labels, strict=True):
        example = model.example({"x": list(featurise(text).items())})
        example.set_label_string("1" if label else "-1")
        example.learn()  # which predicts first
        model.finish_example(example)


def wabbit_seconds_from_cache(matrix, labels, scratch):
    with Path(scratch, "rows.vw").open("w") as file:
        for label, start, stop in zip(labels, matrix.indptr, matrix.indptr[1:], strict=False):
            entries = map(
                "{}:{}".format, matrix.indices[start:stop].tolist(), matrix.data[start:stop].tolist(), strict=True
            )
            print(2 * label - 1, "|", " ".join(entries), file=file)
    options = f"--quiet -b 14 -d {scratch}/rows.vw --cache_file {scratch}/rows.cache"
    return timed(lambda: vowpalwabbit.Workspace(options).finish())


def rankers(texts, labels, jar):
    sys.path.insert(0, str(Path(__file__).parent.parent))
    from tests.fixtures.weka_selection import weka

    matrix = CharacterVectorizer(n_long=0).fit_transform(texts)
    theirs, ours = weka(jar, matrix.toarray(), labels), RankerSelector().fit(matrix, labels).scores_
    seconds, total = timed(lambda: RankerSelector().fit(matrix, labels)), sum(theirs[name][0] for name in ours)
    print(f"Seven rankers on {matrix.shape}: {seconds:.2f} s, WEKA {total:.1f} s, {total / seconds:.0f}x.")
    print("Largest gaps:", {name: f"{np.abs(scores - theirs[name][1]).max():.1g}" for name, scores in ours.items()})
    chosen, seconds = CFSSelector().fit(matrix, labels).selected_, timed(lambda: CFSSelector().fit(matrix, labels))
    same = chosen.tolist() == sorted(theirs["cfs"][1])
    print(f"CFS: {seconds:.2f} s, WEKA {theirs['cfs'][0]:.1f} s. {len(chosen)} features. Equal: {same}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--label", default="kind", help="one with two classes")
    parser.add_argument("--weka", help="WEKA 3.6's jar")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        job = [SOCIOLECT, "winnow", arguments.corpus, "--label", arguments.label, "-o", f"{scratch}/run", "--overwrite"]
        seconds, peaks = zip(*[measure(job) for _ in range(4)][1:], strict=True)
        print(f"The whole job: {statistics.median(seconds):.2f} s, {max(peaks):.1f} GB.")

        convert.run(arguments.corpus, f"{scratch}/corpus")
        table = pq.read_table(f"{scratch}/corpus")
        table = table.take(np.random.default_rng(0).permutation(len(table)))
        texts, labels = table["text"], np.unique(table[arguments.label].to_pylist(), return_inverse=True)[1]
        few = texts[:PEER_ROWS].to_pylist(), labels[:PEER_ROWS].tolist()

        def from_text():
            matrix = CharacterVectorizer(n_long=0).fit_transform(texts)
            return WinnowClassifier().predict_then_fit(matrix, labels, [0, 1])

        print("| Test-then-train | Rows a second | sociolect's lead |\n|---|--:|--:|")
        ours = show("From text: sociolect", len(texts), timed(from_text))
        show("From text: River", PEER_ROWS, timed(lambda: with_river(*few)), ours)
        show("From text: Vowpal Wabbit", PEER_ROWS, timed(lambda: with_wabbit(*few)), ours)
        matrix = CharacterVectorizer(n_long=0).fit_transform(texts)
        seconds = timed(lambda: WinnowClassifier().predict_then_fit(matrix, labels, [0, 1]))
        ours = show("From features: sociolect", len(texts), seconds)
        show("From features: Vowpal Wabbit", len(texts), wabbit_seconds_from_cache(matrix, labels, scratch), ours)
        lines = "".join(json.dumps({"text": t, "kind": k}) + "\n" for t, k in zip(*few, strict=True)).encode()
        seconds = timed(lambda: winnow_stream.run(io.BytesIO(lines), io.StringIO(), "kind"))
        show("From JSON lines to JSON lines: `--stream`", PEER_ROWS, seconds)
    if arguments.weka:
        rankers(texts[:1500], labels[:1500], arguments.weka)


if __name__ == "__main__":
    main()
