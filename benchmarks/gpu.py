"""Check every GPU path against the CPU, and time both: python benchmarks/gpu.py blogs.parquet [CHECK...]

Needs a GPU, the `cu12` or `cu13` extra, and the `test` extra. Times include transfers.
"""

import argparse
import json
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gpu_cases import CASES
from lexicon import measure

from sociolect.jobs import doctor
from sociolect.kernels.gpu_paths import GPU_PATHS, repays

HERE = Path(__file__).parent
PEER_SECONDS = 120  # after which a peer is stopped
HEADER = "| Case | CPU | GPU | Lead | Start: CPU, GPU | Peer | Gap | Repays from | `auto` |\n|---" + "|--:" * 8 + "|"
# Between them, these tests launch every kernel of this package.
KERNEL_TESTS = {
    "counting": "counts_equal_a_plain_loop or rows_with_no_words or every_length",
    "characters": "counts_equal_a_plain_loop",
    "selection": "relief_f",
    "winnow_learner": "the_grid_equals",
    "color_models": "specht_equals",
    "ngrams": "the_svm_equals",
}


def run_tests(*arguments, prefix=()):
    command = [*prefix, sys.executable, "-m", "pytest", "-q", "-m", "gpu", "-o", "faulthandler_timeout=0", *arguments]
    return subprocess.run(command, cwd=HERE.parent).returncode == 0


def sanitized(tool):
    if not shutil.which("compute-sanitizer"):
        print("compute-sanitizer, which comes with the CUDA toolkit, is not on the PATH.")
        return False
    files, prefix = [f"tests/test_{name}.py" for name in KERNEL_TESTS], ("compute-sanitizer", "--tool", tool)
    return run_tests(*files, "-k", " or ".join(KERNEL_TESTS.values()), prefix=(*prefix, "--error-exitcode", "1"))


def side(name, which, arguments):
    """None if it failed, and no numbers if it was stopped."""
    out = arguments.keep / f"{name}.{which}.{arguments.scale:g}.json"
    given = name, which, arguments.corpus, arguments.label, str(arguments.scale), out
    try:
        if not out.exists():
            measure([sys.executable, HERE / "gpu_cases.py", *given], PEER_SECONDS if which == "peer" else math.inf)
    except SystemExit:
        return None
    return json.loads(out.read_text()) if out.exists() else {}


def break_even(name, cpu, gpu):
    """The work from which the GPU repays its start, if time is in proportion to work."""
    saved = cpu["seconds"] - gpu["seconds"]
    return max(0, gpu["start"] - cpu["start"]) / saved * cpu["work"][name] if saved > 0 else math.inf


def compared(name, arguments):
    """Whether the devices agree, and `auto` loses no time."""
    case, cpu, gpu = CASES[name], side(name, "cpu", arguments), side(name, "gpu", arguments)
    if not (cpu and gpu):
        print(f"| `{name}` | FAILED |")
        return False
    peer = side(name, "peer", arguments) if case.has_peer else {}
    gap = np.abs(np.subtract(cpu["numbers"], gpu["numbers"])).max()
    agrees = gap <= case.tolerance
    is_slower = bool(cpu["taken"]) and gpu["start"] + gpu["seconds"] > cpu["start"] + cpu["seconds"]
    if least := name in GPU_PATHS and break_even(name, cpu, gpu):
        is_slower |= repays(name, min(least, sys.float_info.max))
    cells = [
        f"`{name}`",
        f"{cpu['seconds']:.2f}",
        f"{gpu['seconds']:.2f}",
        f"{cpu['seconds'] / gpu['seconds']:.1f}x",
        f"{cpu['start']:.1f}, {gpu['start']:.1f}",
        f"{peer['seconds']:.2f}" if peer else "FAILED" if peer is None else "stopped" * case.has_peer,
        f"{gap:.1g}" + ("" if agrees else f", ABOVE {case.tolerance}"),
        f"{least:.1e}" if name in GPU_PATHS else "",
        "SLOWER" if is_slower else "sound",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return agrees and not is_slower and peer is not None


if __name__ == "__main__":
    suites = {"tests": run_tests} | {
        tool: lambda tool=tool: sanitized(tool) for tool in ("memcheck", "synccheck", "racecheck")
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="what `sociolect convert` wrote")
    parser.add_argument("checks", nargs="*", default=[*suites, *CASES], help="of: %(default)s")
    parser.add_argument("--label", default="gender")
    parser.add_argument("--scale", type=float, default=1, help="of each case's size")
    parser.add_argument("--keep", type=Path, help="a folder for the measurements; those already there are not repeated")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - {*suites, *CASES}:
        parser.error(f"there is no check {min(unknown)!r}")
    if not (machine := doctor.run())["gpus"]:
        sys.exit(f"Nothing was checked. {machine['advice'][0]}")
    print(machine["gpus"], machine["cores"], "cores", machine["versions"], flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        arguments.keep = arguments.keep or Path(scratch)
        arguments.keep.mkdir(parents=True, exist_ok=True)
        failed = [name for name in arguments.checks if name in suites and not suites[name]()]
        print(HEADER)
        failed += [name for name in arguments.checks if name in CASES and not compared(name, arguments)]
    sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)
