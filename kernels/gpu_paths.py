"""Each kind of work that a GPU can do, and how much of it `auto` sends there. `benchmarks/gpu.py` checks that."""

import math
from typing import NamedTuple


class GpuPath(NamedTuple):
    library: str
    least: float = math.inf  # in the unit named beside it
    per_core: bool = False  # where a CPU shares the work among its cores


# A CPU takes about a minute for these amounts. Paths without one are over sooner, or mostly move bytes.
GPU_PATHS = {
    "words": GpuPath("cudf"),  # bytes
    "characters": GpuPath("cupy"),  # bytes
    "ngrams": GpuPath("cupy"),  # bytes
    "sparse_svm": GpuPath("cupy"),  # rows
    "em": GpuPath("cuml", 1.5e6),  # cross-validated rows
    "relief": GpuPath("cupy", 2e11),  # probes times entries
    "winnow": GpuPath("cupy", 2e10, per_core=True),  # models times entries
    "quantise": GpuPath("cupy"),  # cells
    "specht": GpuPath("cupy", 8e10, per_core=True),  # pairs of rows
    "rbf_svm": GpuPath("cuml", 1e5),  # rows
    "rbf_scores": GpuPath("cupy", 2e10),  # rows times support vectors
    "linear_svm": GpuPath("cuml"),  # rows
    "mlp": GpuPath("cupy", 1.5e6),  # rows
    "forest": GpuPath("cuml", 2.5e5, per_core=True),  # rows
    "paper_titles": GpuPath("cupy"),  # titles
    "kmeans_titles": GpuPath("cuml"),  # titles times clusters
}


def repays(path: str, work: float) -> bool:
    _, least, per_core = GPU_PATHS[path]
    if work < least or not per_core:
        return work >= least
    from joblib import cpu_count  # it knows a container's limit, but is slow to import

    return work >= least * cpu_count()
