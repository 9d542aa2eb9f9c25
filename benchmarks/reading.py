"""Time the readers beside PyArrow's own and ElementTree: python benchmarks/reading.py CORPUS... --pan FOLDER...

Each CORPUS is saved as clean UTF-8 CSV, JSON Lines and Parquet. Both sides read every column into memory in this
process, on all cores, warm and in turns. Needs the `test` extra.
"""

import argparse
import functools
import statistics
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from sociolect.cluster.partitions import reading
from sociolect.cluster.runner import open_runner
from sociolect.corpus.columns import Request
from sociolect.corpus.sources import open_corpus
from sociolect.jobs import convert

BLOCK = 4 << 20  # PyArrow's default of 1 MB refuses the longest posts
PEERS = {
    "csv": lambda path: pyarrow.csv.read_csv(
        path, pyarrow.csv.ReadOptions(block_size=BLOCK), pyarrow.csv.ParseOptions(newlines_in_values=True)
    ),
    "jsonl": lambda path: pyarrow.json.read_json(path, pyarrow.json.ReadOptions(block_size=BLOCK)),
    "parquet": pq.read_table,
}


def ours(path):
    with (
        open_corpus(path, Request(everything=True)) as pieces,
        open_runner("cpu") as runner,
        runner.stage("read"),
        reading(runner, pieces) as tables,
    ):
        return sum(map(len, runner.compute(tables)))


def element_tree(folder):
    lines = [line for path in folder.rglob("truth.txt") for line in path.read_text().splitlines()]
    truth = {author: labels for author, *labels in (line.split(":::") for line in lines)}
    rows = []
    for path in folder.rglob("*.xml"):
        author, labels = path.stem, truth[path.stem]
        rows += [(author, labels, document.text) for document in ElementTree.parse(path).iter("document")]
    return rows


def compare(name, path, size, peer, rounds):
    times, counts = ([], []), set()
    for _ in range(rounds + 1):
        for seconds, read in zip(times, (ours, lambda path: len(peer(path))), strict=True):
            started = time.perf_counter()
            counts.add(read(path))
            seconds.append(time.perf_counter() - started)
    assert len(counts) == 1, f"{name}: the readers disagree on the number of rows"
    mine, theirs = (statistics.median(seconds[1:]) for seconds in times)
    print(f"| {name} | {size / 1e6:.0f} | {mine:.3f} | {theirs:.3f} | {mine / theirs:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path)
    parser.add_argument("--pan", nargs="*", type=Path, default=[])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    timed = functools.partial(compare, rounds=arguments.rounds)

    print("| Input | MB | sociolect, seconds | Peer, seconds | Ours over the peer's |\n|---|--:|--:|--:|--:|")
    for corpus in arguments.corpora:
        with tempfile.TemporaryDirectory() as scratch:
            convert.run(corpus, Path(scratch, "converted"))
            table = pq.read_table(Path(scratch, "converted")).drop_columns(["file", "folder"])
            paths = {kind: Path(scratch, f"corpus.{kind}") for kind in PEERS}
            pl.from_arrow(table).write_csv(paths["csv"])
            pl.from_arrow(table).write_ndjson(paths["jsonl"])
            pq.write_table(table.replace_schema_metadata(), paths["parquet"])
            del table
            for kind, path in paths.items():
                timed(f"{corpus.name}, {kind}", path, path.stat().st_size, PEERS[kind])
    for folder in arguments.pan:
        timed(f"{folder.name}, XML", folder, sum(path.stat().st_size for path in folder.rglob("*.xml")), element_tree)


if __name__ == "__main__":
    main()
