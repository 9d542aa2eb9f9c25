"""Time `sociolect lexicon` beside its peers, as whole processes: python benchmarks/lexicon.py BLOG_FOLDER

Commands take turns, so that a slow spell of the machine falls on all of them. Needs the `test` extra.
"""

import argparse
import contextlib
import itertools
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

SOCIOLECT = str(Path(sys.executable).with_name("sociolect"))
PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
API = "from sociolect.jobs import lexicon; lexicon.run({!r}, 'gender', output={!r}, overwrite=True)"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def timed(work):
    """The median of three warm rounds, in seconds."""
    work()
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def measure(command, limit=math.inf, **environment):
    """Seconds, and the peak gigabytes of the process and its children together. At `limit` seconds it is killed."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=ENVIRONMENT | environment)
    for tick in itertools.count():
        if process.poll() is not None:
            break
        if time.perf_counter() - started > limit:
            for own in [*process.children(recursive=True), process]:
                own.kill()
            return math.inf, peak / 1e9
        if tick % 20 == 0:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.005)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - started, peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", help="a folder of blog files")
    parser.add_argument("--zip", help="the same files as a zip")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        parquet, run = f"{scratch}/blogs.parquet", f"{scratch}/run"
        measure([SOCIOLECT, "convert", arguments.blogs, "-o", parquet])

        def lexicon(source, *options):
            return [SOCIOLECT, "lexicon", source, "--label", "gender", "-o", run, "--overwrite", *options]

        commands = {
            "sociolect, Parquet": lexicon(parquet),
            "sociolect, Parquet, from Python": [sys.executable, "-c", API.format(parquet, run)],
            "sociolect, XML folder": lexicon(arguments.blogs),
            **({"sociolect, zip": lexicon(arguments.zip)} if arguments.zip else {}),
            "sociolect, Parquet, --sweep": lexicon(parquet, "--sweep"),
            "sociolect, Parquet, --workers 2": lexicon(parquet, "--workers", "2"),
            "Polars and GaussianMixture": [*PEERS, "polars", parquet],
            "CountVectorizer alone": [*PEERS, "count-vectorizer", parquet],
            "WordVectorizer alone": [*PEERS, "word-vectorizer", parquet],
            "sociolect --help": [SOCIOLECT, "--help"],
        }
        measure(lexicon(parquet))  # fills the caches of kernels and bytecode
        rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(arguments.rounds)]
        results = {name: [times[name] for times in rounds] for name in commands}
        results["sociolect, Parquet, first run"] = [measure(lexicon(parquet), NUMBA_CACHE_DIR=f"{scratch}/cache")]

    ours = statistics.median(seconds for seconds, _ in results["sociolect, Parquet"])
    print("| Command | Median seconds | Range | Against the first row | Peak GB |\n|---|--:|--:|--:|--:|")
    for name, measured in results.items():
        seconds, peaks = zip(*measured, strict=True)
        median, spread = statistics.median(seconds), f"{min(seconds):.1f}-{max(seconds):.1f}"
        print(f"| {name} | {median:.2f} | {spread} | {median / ours:.2f}x | {max(peaks):.1f} |")


if __name__ == "__main__":
    main()
