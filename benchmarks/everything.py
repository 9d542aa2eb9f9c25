"""Time every job and estimator beside a peer, on untuned inputs: python benchmarks/everything.py [NAME...]"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import untuned
from estimator_peers import CASES
from lexicon import SOCIOLECT, measure

HERE = Path(__file__).parent
# The options make each job do what its peer does, as nearly as they can.
JOBS = {
    "lexicon": {},
    "winnow": {},
    "stylometry": {},
    "colors": {"models": "boost"},
    "titles": {"clusters": 10},
    "ngrams": {},
    "predict": {},
    "audit": {"permutations": 19},
    "inspect": {},
    "convert": {},
}
PEER_SECONDS, PEER_TIMES = 70, 2  # a peer is stopped after these seconds, or this many times ours if that is longer
INPUTS = {"colors": "profiles", "titles": "titles"}


def job_commands(name, folder, size):
    """Through the command line, through Python, and the peer's."""
    source, output = f"{folder}/{INPUTS.get(name, 'posts')}-{size}.parquet", f"{folder}/{name}-{size}"
    arguments = [f"{folder}/ngrams-{size}"] * (name == "predict") + [source]
    options = (
        JOBS[name]
        | ({} if name == "predict" else {"label": "group"})
        | ({} if name == "inspect" else {"output": output})
    )
    typed = [word for option, value in options.items() for word in (f"--{option}", str(value))]
    options |= {} if name == "inspect" else {"overwrite": True}
    return (
        [SOCIOLECT, name, *arguments, *typed, *["--overwrite"] * (name != "inspect")],
        [sys.executable, "-c", f"from sociolect.jobs import {name}; {name}.run(*{arguments!r}, **{options!r})"],
        name not in ("inspect", "convert")
        and [sys.executable, HERE / "job_peers.py", name, source, f"{folder}/peer-{size}"],
    )


def patience(ours):
    return max(PEER_SECONDS, PEER_TIMES * ours)


def lead(ours, theirs):
    return f"{theirs / ours:.1f}x" if theirs < math.inf else f"over {patience(ours) / ours:.1f}x"


def time_job(name, folder):
    with tempfile.TemporaryDirectory() as empty:
        cells = [f"{measure(job_commands(name, folder, 'small')[0], NUMBA_CACHE_DIR=empty)[0]:.1f}"]
    measure(job_commands(name, folder, "small")[0])
    peaks = []
    for size in untuned.SIZES:
        typed, called, peer = job_commands(name, folder, size)
        seconds, peak = measure(typed)
        has_peer = peer and (name != "predict" or Path(peer[-1]).exists())  # its peer's training may have been stopped
        cells.append(f"{seconds:.1f}" + ("" if size == "tenfold" else f", {measure(called)[0]:.1f}"))
        cells.append(lead(seconds, measure(peer, patience(seconds), PYTHONWARNINGS="ignore")[0]) if has_peer else "")
        peaks.append(f"{peak:.1f}")
    return [*cells, ", ".join(peaks[1:])]


def time_estimator(name, folder):
    def run(side, size, limit=math.inf, **environment):
        command = [sys.executable, HERE / "estimator_peers.py", name, side, folder, size]
        seconds, peak = measure(command, limit, PYTHONWARNINGS="ignore", **environment)
        return seconds, peak, float(Path(folder, "warm").read_text())

    with tempfile.TemporaryDirectory() as empty:
        cells = [f"{run('ours', 'small', NUMBA_CACHE_DIR=empty)[0]:.1f}"]
    run("ours", "small")
    peaks = []
    for size in untuned.SIZES:
        seconds, peak, warm = run("ours", size)
        theirs = CASES[name][2] and run("peer", size, patience(seconds))
        leads = [lead(seconds, theirs[0]), *[lead(warm, theirs[2])] * (theirs[0] < math.inf)] if theirs else []
        cells += [f"{seconds:.1f}, {warm:.2g}", ", ".join(leads)]
        peaks.append(f"{peak:.1f}")
    return [*cells, ", ".join(peaks[1:])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="jobs or estimators; `predict` needs `ngrams` before it")
    with tempfile.TemporaryDirectory() as scratch:
        untuned.write(Path(scratch))
        print("| | First run | Small | Lead | Large | Lead | Tenfold | Lead | Peak GB |\n|---" + "|--:" * 8 + "|")
        for name in parser.parse_args().names or [*JOBS, *CASES]:
            cells = (time_job if name in JOBS else time_estimator)(name, scratch)
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
