"""Each kind of work that a GPU can do, and how much of it repays the start. `benchmarks/gpu.py` measures that."""

import math
from typing import NamedTuple


class GpuPath(NamedTuple):
    library: str
    least: float  # work, in the unit named beside it


GPU_PATHS = {
    "words": GpuPath("cudf", math.inf),  # bytes
    "characters": GpuPath("cupy", math.inf),  # bytes
    "ngrams": GpuPath("cupy", math.inf),  # bytes
    "sparse_svm": GpuPath("cupy", math.inf),  # rows
    "em": GpuPath("cuml", 100_000),  # cross-validated rows
    "relief": GpuPath("cupy", 1e11),  # probes times entries
    "winnow": GpuPath("cupy", 2e10),  # models times entries
    "quantise": GpuPath("cupy", math.inf),  # cells
    "specht": GpuPath("cupy", 1e10),  # pairs of rows
    "rbf_svm": GpuPath("cuml", 12_000),  # rows
    "rbf_scores": GpuPath("cupy", 1e10),  # rows times support vectors
    "linear_svm": GpuPath("cuml", 200_000),  # rows
    "mlp": GpuPath("cupy", 200_000),  # rows
    "forest": GpuPath("cuml", 200_000),  # rows
    "paper_titles": GpuPath("cupy", 50_000),  # titles
    "kmeans_titles": GpuPath("cuml", 2e7),  # titles times clusters
}


def repays(path: str, work: float) -> bool:
    return work >= GPU_PATHS[path].least
