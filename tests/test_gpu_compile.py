"""The CUDA kernels compile. This needs CuPy and NVRTC but no GPU, and proves nothing about a run."""

import os

import numpy as np
import pytest

if not os.environ.get("SOCIOLECT_REQUIRE_NVRTC"):
    pytest.importorskip("cupy", reason='CuPy is not installed: pip install ".[nvrtc]"')

# Each argument's type, and an array's dimensions.
ARGUMENTS = {
    "fold": "u1:1 i8:1 u1:1 u1:1",
    "match": "u1:1 i8:1 i8:2 u2:1 i8:1 ?:0",
    "winnow": "i8:1 u2:1 u2:1 i8:1 i4:1 f8:2 f8:3 i8:1 f8:3",
    "relief": "i8:1 i4:1 f8:1 f8:2 f8:2",
    "svm": "i8:3 i4:1 u2:1 f4:1 f4:1 f8:2 f4:2 i8:1 f8:0 f4:1 f8:2 f8:2 f4:1",
    "specht": "f8:2 f8:1 i8:1 f8:2 i8:1 f8:2",
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_the_kernel_compiles(name, monkeypatch):
    import cupy
    from cuda.pathfinder import find_nvidia_header_directory
    from cupyx.jit import _compile, _cuda_types

    from sociolect.kernels.gpu_kernels import kernel

    monkeypatch.setattr(cupy._core, "_full_mask", lambda: 0xFFFFFFFF)  # both would ask a device
    monkeypatch.setattr(cupy._core, "_get_warpsize", lambda: 32)
    kinds = tuple(
        _cuda_types.CArray(np.dtype(dtype), int(ndim), True, True) if int(ndim) else _cuda_types.Scalar(dtype)
        for dtype, ndim in (argument.split(":") for argument in ARGUMENTS[name].split())
    )
    result = _compile.transpile(kernel(name)._func, ['extern "C"', "__global__"], "numpy", kinds, _cuda_types.void)
    headers = cupy._core.core._get_header_dir_path()
    folders = [headers, *(f"{headers}/cupy/_cccl/{part}" for part in ("libcudacxx", "thrust", "cub"))]
    options = [
        *result.options,
        *(f"-I{folder}" for folder in (*folders, find_nvidia_header_directory("cudart"))),
    ]
    program = cupy.cuda.compiler._NVRTCProgram(f"#include <cupy/carray.cuh>\n{result.code}", "a.cu", method="cubin")
    binary, _ = program.compile((*options, "-arch=sm_90", "--device-as-default-execution-space"))
    assert binary.startswith(b"\x7fELF")
    assert result.func_name.encode() in binary
