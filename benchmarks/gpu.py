"""Check every GPU path against the CPU, and time both: python benchmarks/gpu.py blogs.parquet [--label gender]

Needs a GPU, the `cu12` or `cu13` extra, and the `test` extra. Times are warm and include transfers.
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import untuned
from dask.system import CPU_COUNT
from everything import JOBS, job_commands
from lexicon import measure
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from sociolect.jobs import doctor, lexicon, synthetic
from sociolect.kernels import ColorQuantizer, NgramVectorizer, SpechtClassifier, SVMClassifier, WordVectorizer
from sociolect.kernels.characters import PAPER_NGRAMS, Vocabulary
from sociolect.kernels.engines import gpu_problem
from sociolect.kernels.estimators.shared import as_matrix
from sociolect.kernels.winnow import AVERAGED, Setting, count_right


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


def characters(path):
    """On 50 MB, since cuML makes a string for every use of an n-gram."""
    import cudf
    from cuml.feature_extraction.text import CountVectorizer

    texts, settings = pq.read_table(path, columns=["text"])["text"].fill_null("")[:45_000], {"ngram_range": (3, 5)}
    gpu, cpu = (NgramVectorizer(analyzer="char", backend=backend, **settings) for backend in ("gpu", "cpu"))
    on_gpu, ours = warm(lambda: gpu.fit_transform(texts))
    same = (on_gpu != cpu.fit_transform(texts)).nnz == 0
    _, theirs = warm(lambda: CountVectorizer(analyzer="char", **settings).fit_transform(cudf.Series.from_arrow(texts)))
    print(f"N-grams: {ours:.2f} s, cuML {theirs:.2f} s: {theirs / ours:.1f}x (target 3x). Equal to the CPU's: {same}")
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


def grid(path, label):
    table = pq.read_table(path, columns=["text", label]).drop_null()
    table = table.take(np.random.default_rng(0).permutation(len(table))[:40_000])
    vocabulary, labels = Vocabulary(PAPER_NGRAMS), np.unique(table[label].to_pylist(), return_inverse=True)[1]
    rows, on_gpu = (vocabulary.count(table["text"], engine) for engine in ("numba", "cupy"))
    same = (as_matrix(rows, len(vocabulary)) != as_matrix(on_gpu, len(vocabulary))).nnz == 0
    steps, is_checked = np.geomspace(0.005, 0.5, 64), np.arange(len(rows)) % 4 == 0
    settings = [Setting(1 + up, 1 - down, 0.3) for up in steps for down in steps]

    def tuned(some, engine):
        return count_right(some, rows, labels, (len(vocabulary), labels.max() + 1), is_checked, engine)

    def on_all_cores():
        shares = [settings[first : first + 8] for first in range(0, len(settings), 8)]
        with ThreadPoolExecutor(CPU_COUNT) as threads:
            return np.concatenate(list(threads.map(tuned, shares, itertools.repeat("numba"))))

    (gpu, gpu_seconds), (cpu, cpu_seconds) = warm(lambda: tuned(settings, "cupy")), warm(on_all_cores)
    gap = np.abs(gpu - cpu)[:, AVERAGED].max() / is_checked.sum()
    print(f"Grid: GPU {gpu_seconds:.2f} s, CPU {cpu_seconds:.2f} s: {cpu_seconds / gpu_seconds:.1f}x (target 10x).")
    print(f"Equal n-gram counts: {same}. Largest gap in accuracy: {gap:.4f} (tolerance 0.005).")
    return same and gap <= 0.005


def profiles():
    table = synthetic.profiles(300_000, custom=1).to_pandas()
    cells, labels = table[synthetic.COLOR_COLUMNS], table["group"][:150_000]
    ranks, on_gpu = (ColorQuantizer(backend=backend).fit_transform(cells) for backend in ("cpu", "gpu"))
    same, probes = np.array_equal(ranks, on_gpu), ranks[150_000:]
    model = SpechtClassifier().fit(ranks[:150_000], labels).model_

    def on_all_cores():
        with ThreadPoolExecutor(CPU_COUNT) as threads, threadpool_limits(1):
            return np.concatenate(list(threads.map(model.probabilities, np.array_split(probes, CPU_COUNT))))

    (gpu, gpu_seconds), (cpu, cpu_seconds) = warm(lambda: model.probabilities(probes, "cupy")), warm(on_all_cores)
    print(f"Specht: GPU {gpu_seconds:.2f} s, CPU {cpu_seconds:.2f} s: {cpu_seconds / gpu_seconds:.1f}x (target 20x).")
    print(f"Equal ranks: {same}. Largest gap in probability: {np.abs(gpu - cpu).max():.1g} (tolerance 1e-9).")
    return same and np.abs(gpu - cpu).max() <= 1e-9


def rbf_svm():
    """scikit-learn's fit takes many minutes, so it is run once."""
    rows, labels = make_classification(120_000, 143, n_informative=40, random_state=0)
    rows, known, held = scale(rows).astype(np.float32), slice(100_000), slice(100_000, None)

    def accuracy(model):
        return model.fit(rows[known], labels[known]).score(rows[held], labels[held])

    (gpu, gpu_seconds), started = warm(lambda: accuracy(SVMClassifier(backend="gpu"))), time.perf_counter()
    cpu, cpu_seconds = accuracy(SVC(C=2, cache_size=4000)), time.perf_counter() - started
    print(f"SVM: GPU {gpu_seconds:.1f} s, CPU {cpu_seconds:.0f} s: {cpu_seconds / gpu_seconds:.0f}x (target 20x).")
    print(f"Accuracy {gpu:.2%} and {cpu:.2%} (tolerance half a point).")
    return abs(gpu - cpu) <= 0.005


def gpu_tests(*prefix):
    command = [*prefix, sys.executable, "-m", "pytest", "-q", "-m", "gpu", "-o", "faulthandler_timeout=0"]
    return subprocess.run(command, cwd=Path(__file__).parent.parent).returncode == 0


def sanitized():
    if not shutil.which("compute-sanitizer"):
        print("compute-sanitizer, which comes with the CUDA toolkit, is not on the PATH.")
        return False
    options = "--error-exitcode", "1"
    return all(gpu_tests("compute-sanitizer", "--tool", tool, *options) for tool in ("memcheck", "synccheck"))


def choices(backends=("auto", "cpu", "gpu")):
    """Whole commands with their start-up, which is what `auto` must weigh."""
    with tempfile.TemporaryDirectory() as folder:
        untuned.write(Path(folder))
        for name, size in itertools.product(list(JOBS)[:6], untuned.SIZES):
            command = job_commands(name, folder, size)[0]
            seconds = {own: min(measure([*command, "--backend", own])[0] for _ in range(2)) for own in backends}
            verdict = "auto is the SLOWER choice" * (seconds["auto"] > 1.1 * min(seconds.values()))
            print(name, size, {own: round(value, 1) for own, value in seconds.items()}, verdict, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="what `sociolect convert` wrote")
    parser.add_argument("--label", default="gender")
    arguments = parser.parse_args()
    if problem := gpu_problem():
        sys.exit(f"Nothing was checked, because {problem}.")
    machine = doctor.run()
    print(machine["gpus"], machine["cores"], "cores", machine["versions"])
    checks = [gpu_tests(), sanitized(), counting(arguments.corpus), characters(arguments.corpus), profiles(), rbf_svm()]
    checks += [check(arguments.corpus, arguments.label) for check in (sweep, grid)]
    choices()
    sys.exit(0 if all(checks) else "A GPU path disagrees with the CPU, or could not be checked.")
