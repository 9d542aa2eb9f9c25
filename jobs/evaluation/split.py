"""Which side each author is on."""

import numpy as np
import pyarrow as pa

from ...kernels.counting import hash_each


def held_out(ids: pa.Array, share: float, seed: int) -> np.ndarray:
    """True for about `share` of the authors. Only the seed and an author's own id decide."""
    return (hash_each(ids, seed) >> np.uint64(11)) / 2.0**53 < share
