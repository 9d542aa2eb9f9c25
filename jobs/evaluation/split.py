"""Which side, or which fold, each author is in."""

import heapq

import numpy as np
import pyarrow as pa

from ...corpus import InputError
from ...kernels.counting import hash_each


def held_out(ids: pa.Array, share: float, seed: int) -> np.ndarray:
    """True for about `share` of the authors. Only the seed and an author's own id decide."""
    return _lots(ids, seed) < share


def fold_of(ids: pa.Array, n_folds: int, seed: int) -> np.ndarray:
    """Each author's fold, decided in the same way."""
    return (_lots(ids, seed) * n_folds).astype(np.int64)


def check_folds(folds: np.ndarray) -> None:
    if len(np.unique(folds)) < 2:
        raise InputError("There is too little to learn from: all the authors fall in one fold. More are needed.")


def deal_evenly(groups: np.ndarray, n_folds: int) -> np.ndarray:
    """Each row's fold. Whole groups go, the largest first, to the fold that has fewest rows."""
    sizes, loads = np.bincount(groups), [(0, fold) for fold in range(n_folds)]
    order, dealt = np.argsort(-sizes, kind="stable"), []
    for size in sizes[order].tolist():
        load, fold = loads[0]
        heapq.heapreplace(loads, (load + size, fold))
        dealt.append(fold)
    return np.array(dealt)[np.argsort(order)][groups]


def _lots(ids: pa.Array, seed: int) -> np.ndarray:
    return (hash_each(ids, seed) >> np.uint64(11)) / 2.0**53
