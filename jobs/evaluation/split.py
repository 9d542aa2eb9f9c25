"""Which side each author is on."""

import numpy as np
import pyarrow as pa

from ...kernels.buffers import as_buffers
from ...kernels.scanner import hash_strings


def held_out(ids: pa.Array, share: float, seed: int) -> np.ndarray:
    """True for about `share` of the authors. Only the seed and an author's own id decide."""
    text, offsets = as_buffers(ids)
    return (hash_strings(text, offsets[:-1], offsets[1:], seed) >> np.uint64(11)) / 2.0**53 < share
