"""Check every GPU path against the CPU, and time both: python benchmarks/gpu.py blogs.parquet [--label gender]

Needs a GPU, the `cu12` or `cu13` extra, and the `test` extra. Times are warm and include transfers.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from sociolect.jobs import doctor, lexicon
from sociolect.kernels import WordVectorizer
from sociolect.kernels.engines import gpu_problem


def warm(work):
    """The result and seconds of a second call."""
    work()
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def counting(path):
    import cudf
    from cuml.feature_extraction.text import CountVectorizer

    texts = pq.read_table(path, columns=["text"])["text"].fill_null("")
    on_gpu, ours = warm(lambda: WordVectorizer(backend="gpu").fit_transform(texts))
    same = (on_gpu != WordVectorizer(backend="cpu").fit_transform(texts)).nnz == 0
    _, theirs = warm(lambda: CountVectorizer().fit_transform(cudf.Series.from_arrow(texts)))
    print(f"Counting: {ours:.2f} s, cuML {theirs:.2f} s: {theirs / ours:.1f}x (target 2x). Equal to the CPU's: {same}")
    return same


def sweep(path, label):
    def on(backend):
        return warm(lambda: lexicon.run(path, label, sweep=True, cv_sample=0, backend=backend))

    (gpu, gpu_seconds), (cpu, cpu_seconds) = on("gpu"), on("cpu")
    values = ([score["value"] for score in result.summary["scores"]] for result in (gpu, cpu))
    gap, same = np.abs(np.subtract(*values)).max(), gpu.words.equals(cpu.words)
    print(f"Sweep: GPU {gpu_seconds:.1f} s, CPU {cpu_seconds:.1f} s: {cpu_seconds / gpu_seconds:.1f}x (target 10x).")
    print(f"Equal lists: {same}. Largest gap in accuracy: {gap:.4f} (tolerance 0.005).")
    print("GPU stages:", gpu.summary["stages"])
    return same and gap <= 0.005


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="what `sociolect convert` wrote")
    parser.add_argument("--label", default="gender")
    arguments = parser.parse_args()
    if problem := gpu_problem():
        sys.exit(f"Nothing was checked, because {problem}.")
    machine = doctor.run()
    print(machine["gpus"], machine["cores"], "cores", machine["versions"])
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "gpu"], cwd=Path(__file__).parent.parent)
    checks = [tests.returncode == 0, counting(arguments.corpus), sweep(arguments.corpus, arguments.label)]
    sys.exit(0 if all(checks) else "A GPU path disagrees with the CPU.")
