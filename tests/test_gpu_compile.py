"""The CUDA kernels compile. This needs CuPy and NVRTC but no GPU, and proves nothing about a run."""

import os

import numpy as np
import pytest

if not os.environ.get("SOCIOLECT_REQUIRE_NVRTC"):
    pytest.importorskip("cupy", reason='CuPy is not installed: pip install ".[nvrtc]"')


def test_the_fold_kernel_compiles():
    import cupy
    from cuda.pathfinder import find_nvidia_header_directory
    from cupyx.jit import _compile, _cuda_types

    from sociolect.kernels.gpu_counting import fold_kernel

    dtypes = (np.uint8, np.int64, np.uint8, np.uint8)
    arrays = tuple(_cuda_types.CArray(np.dtype(dtype), 1, True, True) for dtype in dtypes)
    result = _compile.transpile(fold_kernel()._func, ['extern "C"', "__global__"], "numpy", arrays, _cuda_types.void)
    headers = cupy._core.core._get_header_dir_path()
    folders = [headers, *(f"{headers}/cupy/_cccl/{part}" for part in ("libcudacxx", "thrust", "cub"))]
    options = [
        "--std=c++17",
        *(f"-I{folder}" for folder in (*folders, find_nvidia_header_directory("cudart"))),
    ]
    program = cupy.cuda.compiler._NVRTCProgram(f"#include <cupy/carray.cuh>\n{result.code}", "fold.cu", method="cubin")
    binary, _ = program.compile((*options, "-arch=sm_90", "--device-as-default-execution-space"))
    assert binary.startswith(b"\x7fELF")
    assert result.func_name.encode() in binary
