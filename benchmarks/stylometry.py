"""Time the features beside CountVectorizer, as whole processes: python benchmarks/stylometry.py CORPUS.parquet"""

import argparse
import statistics
import tempfile

from lexicon import PEERS, SOCIOLECT, measure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="what `sociolect convert` wrote")
    parser.add_argument("--label", default="gender")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        job = [SOCIOLECT, "stylometry", arguments.corpus, "--label", arguments.label, "-o", scratch, "--overwrite"]
        commands = {
            "`--models none`": [*job, "--models", "none"],
            "`CountVectorizer` alone": [*PEERS, "count-vectorizer", arguments.corpus],
        }
        measure(commands["`--models none`"])  # compiles the kernels
        rounds = [[measure(command) for command in commands.values()] for _ in range(arguments.rounds)]
        print("| Command | Median seconds | Peak GB |\n|---|--:|--:|")
        for name, own in zip(commands, zip(*rounds, strict=True), strict=True):
            print(f"| {name} | {statistics.median(s for s, _ in own):.1f} | {max(peak for _, peak in own):.1f} |")
        print("| With all models, once | {:.0f} | {:.1f} |".format(*measure(job)))
