"""Time every job and estimator beside a peer, on untuned inputs: python benchmarks/everything.py [NAME...]"""

import argparse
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


def time_job(name, folder):
    with tempfile.TemporaryDirectory() as empty:
        cells = [f"{measure(job_commands(name, folder, 'small')[0], NUMBA_CACHE_DIR=empty)[0]:.1f}"]
    measure(job_commands(name, folder, "small")[0])
    for size in ("small", "large"):
        typed, called, peer = job_commands(name, folder, size)
        (seconds, peak), other = measure(typed), measure(called)[0]
        theirs = peer and measure(peer, PYTHONWARNINGS="ignore")[0]
        cells += [f"{seconds:.1f}, {other:.1f}", f"{theirs / seconds:.1f}x" if peer else ""]
    seconds, tenfold = measure(job_commands(name, folder, "tenfold")[0])
    return [*cells, f"{seconds:.0f}", f"{peak:.1f}, {tenfold:.1f}"]


def time_estimator(name, folder):
    def run(side, size, **environment):
        command = [sys.executable, HERE / "estimator_peers.py", name, side, folder, size]
        return *measure(command, PYTHONWARNINGS="ignore", **environment), float(Path(folder, "warm").read_text())

    with tempfile.TemporaryDirectory() as empty:
        cells = [f"{run('ours', 'small', NUMBA_CACHE_DIR=empty)[0]:.1f}"]
    for size in ("small", "large"):
        (seconds, peak, warm), theirs = run("ours", size), CASES[name][2] and run("peer", size)
        cells += [
            f"{seconds:.1f}, {warm:.3f}",
            f"{theirs[0] / seconds:.1f}x, {theirs[2] / warm:.1f}x" if theirs else "",
        ]
    _, tenfold, warm = run("ours", "tenfold")
    return [*cells, f"{warm:.2f}", f"{peak:.1f}, {tenfold:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="jobs or estimators; `predict` needs `ngrams` before it")
    with tempfile.TemporaryDirectory() as scratch:
        untuned.write(Path(scratch))
        print("| | First run | Small | Lead | Large | Lead | Tenfold | Peak GB |\n|---" + "|--:" * 7 + "|")
        for name in parser.parse_args().names or [*JOBS, *CASES]:
            cells = (time_job if name in JOBS else time_estimator)(name, scratch)
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
