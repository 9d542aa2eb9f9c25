"""`lexicon` on ten times a corpus, and on one worker and two: python -m benchmarks.scale blogs.parquet FOLDER

FOLDER keeps the larger corpus between runs. A scheduler and one-thread workers run as separate processes.
"""

import argparse
import json
import statistics
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sociolect.corpus.formats import parquet
from sociolect.jobs import lexicon
from sociolect.kernels.buffers import as_buffers, as_strings
from sociolect.kernels.counting import count_words
from tests import clusters

COPIES, ROUNDS = 10, 3


def multiply(corpus, folder):
    """Each copy has new authors, and new words and texts: about 3% of its words get a random first letter."""
    folder.mkdir(parents=True)
    letters, words = np.frombuffer(string.ascii_lowercase.encode(), np.uint8), pa.array([], pa.large_string())
    for copy in range(COPIES):
        found, rng = [words], np.random.default_rng(copy)
        for part in sorted(Path(corpus).iterdir()):
            table = pq.read_table(part)
            text, offsets = as_buffers(table["text"])
            if copy:
                starts = np.flatnonzero((text[:-1] == ord(" ")) & (text[1:] >= ord("a")) & (text[1:] <= ord("z"))) + 1
                firsts = np.searchsorted(starts, offsets[:-1])
                chosen = starts[np.r_[firsts[firsts < len(starts)], rng.integers(len(starts), size=len(starts) // 35)]]
                text = text.copy()
                text[chosen] = rng.choice(letters, len(chosen))
            changed = {
                "text": as_strings(text, offsets),
                "author": pc.utf8_replace_slice(table["author"], 0, 0, f"{copy}-"),
            }
            table = pa.table({name: changed.get(name, table[name]) for name in table.column_names})
            parquet.write(table, folder / f"{copy}-{part.name}")
            found.append(count_words(table["text"]).words)
        words = pc.unique(pa.concat_arrays(found))
        print(f"{copy + 1} copies have {len(words):,} distinct words.", flush=True)


def command(corpus, cluster, output):
    """Seconds, and the peak gigabytes of the client and of the fullest worker."""
    arguments = ["lexicon", corpus, "--label", "gender", "--scheduler", cluster.file, "-o", output, "--overwrite"]
    workers = [own for nanny in cluster.workers for own in psutil.Process(nanny.pid).children()]
    started, peaks = time.perf_counter(), np.zeros(2)
    client = psutil.Popen([Path(sys.executable).with_name("sociolect"), *arguments], stdout=subprocess.DEVNULL)
    while client.poll() is None:
        peaks = np.maximum(peaks, [client.memory_info().rss, max(own.memory_info().rss for own in workers)])
        time.sleep(0.05)
    assert client.returncode == 0
    return time.perf_counter() - started, *peaks / 1e9


def scale(corpus, larger, scratch):
    with clusters.running(scratch, 2, "--memory-limit", "3GB") as cluster:
        command(corpus, cluster, f"{scratch}/run")
        for source in (corpus, larger) * ROUNDS:
            before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
            seconds, client, worker = command(source, cluster, f"{scratch}/run")
            sent = (psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before) / 1e9
            summary = json.loads(Path(scratch, "run", "summary.json").read_text())
            stages = {stage["name"]: round(stage["seconds"], 1) for stage in summary["stages"]}
            print(
                f"{summary['input']['documents']:,} posts: {seconds:.1f} s, client {client:.2f} GB, "
                f"worker {worker:.2f} GB, {sent:.2f} GB sent, {summary['scores'][0]['value']:.1%} right, {stages}",
                flush=True,
            )


def mapping(corpus, scratch):
    """Median seconds by stage on two warm clusters, which take turns."""
    for name in "12":
        Path(scratch, name).mkdir()
    with clusters.running(f"{scratch}/1", 1) as one, clusters.running(f"{scratch}/2", 2) as two:
        rounds = [
            [lexicon.run(corpus, "gender", scheduler=own.file).summary for own in (one, two)] for _ in range(2 + 7)
        ]
    for n_workers, runs in enumerate(zip(*rounds[2:], strict=True), 1):
        by_stage = zip(*(summary["stages"] for summary in runs), strict=True)
        print(n_workers, {own[0]["name"]: statistics.median(s["seconds"] for s in own) for own in by_stage}, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="what `sociolect convert` wrote")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        multiply(arguments.corpus, arguments.folder)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        scale(arguments.corpus, arguments.folder, first)
        mapping(arguments.corpus, second)
