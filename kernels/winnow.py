"""Balanced and Modified Balanced Winnow, after Carvalho and Cohen (KDD 2006).

`read_stream` is one model's pass over a stream. Numba compiles it for a CPU thread, and CuPy for a warp.
"""

import copy
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .engines import Backend, array_module, exclusive, to_host, use_gpu
from .sparse import Rows

# What is kept for each feature. The average of u - v over n steps is u - v - lag / n, so only updates touch it.
U, V, LAG, SEEN = range(4)
ALPHA, BETA, MARGIN, MODIFIED, THRESHOLD, POSITIVE = range(6)  # of each model's setting
PLAIN, AVERAGED = range(2)
UNLABELLED = -1
_START = (2.0, 1.0, -1.0, 0.0)
_FLOOR, _CEILING, _ROUNDING = 2.0**-200, 2.0**200, 1e-12
_RUN_ENTRIES = 1 << 20
_THREAD_BYTES = 4 << 20  # of models at a time, which stay in the cache


@dataclass(frozen=True)
class Setting:
    alpha: float
    beta: float
    margin: float
    modified: bool = True
    threshold: float = 1.0


UNTUNED = Setting(1.05, 0.95, 0.3)


@dataclass
class Learner:
    """One model for two classes, which takes the second for +1, or one for each of more against the rest."""

    setting: Setting
    weights: np.ndarray  # models by features by U, V, LAG and SEEN; the bias comes first
    steps: np.ndarray  # the labelled rows that each model has met

    @classmethod
    def untrained(cls, setting: Setting, n_features: int, n_classes: int) -> Learner:
        n_models = len(_positives(n_classes))
        return cls(setting, _untrained(np, n_models, n_features), np.zeros(n_models, np.int64))

    def read(self, rows: Rows, labels: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
        """Score each row, then learn from it unless it is UNLABELLED. `labels` follow `order`.

        Returns PLAIN and AVERAGED by rows by models.
        """
        if order is None:
            return self._read(rows, labels)
        # Copying a run of rows side by side and reading that is several times as fast as jumping between them.
        n_runs = 1 + len(order) * len(rows.counts) // (max(len(rows), 1) * _RUN_ENTRIES)
        runs = zip(np.array_split(order, n_runs), np.array_split(labels, n_runs), strict=True)
        return np.concatenate([self._read(rows.take(run), own) for run, own in runs], axis=1)

    def _read(self, rows: Rows, labels: np.ndarray) -> np.ndarray:
        order = np.arange(len(rows))
        self.weights, self.steps = (np.require(state, requirements="W") for state in (self.weights, self.steps))
        scores = np.empty((len(self.steps), 2, len(order)))
        settings = _table([self.setting], max(2, len(self.steps)))
        _on_threads(*_stream(np, rows, order, labels), settings, self.weights, self.steps, scores)
        return scores.transpose(1, 2, 0)

    def score(self, rows: Rows) -> np.ndarray:
        """As `read`, learning nothing."""
        return self.read(rows, np.full(len(rows), UNLABELLED))

    def copy(self) -> Learner:
        return copy.deepcopy(self)

    def grown(self, n_features: int, n_classes: int) -> Learner:
        """With room for new features and classes, which leaves every answer as it was."""
        new, (n_models, width, _) = Learner.untrained(self.setting, n_features, n_classes), self.weights.shape
        old = slice(1, 2) if n_models == 1 and n_classes > 2 else slice(n_models)
        new.weights[old, :width], new.steps[old] = self.weights, self.steps
        if old.start:  # the one model answered for the first class too, with the opposite score
            u, v, lag, seen = new.weights[1].T
            new.weights[0], new.steps[0] = np.c_[v + 2 * self.setting.threshold, u, -lag, seen], new.steps[1]
        late = new.weights[old.stop :]  # start at u = v, which answers no to everything
        late[..., U], late[..., LAG], late[..., SEEN] = late[..., V], 0, new.weights[0, :, SEEN]
        return new

    def net(self, averaged: bool) -> np.ndarray:
        """u - v, by models and features, the bias first."""
        lag = self.weights[..., LAG] / np.maximum(self.steps, 1)[:, None]
        return self.weights[..., U] - self.weights[..., V] - lag * (averaged and self.steps[:, None] > 0)


def decide(scores: Any) -> Any:
    """The class that each row's scores, on the last axis, stand for."""
    return (scores[..., 0] >= 0).astype(np.int64) if scores.shape[-1] == 1 else scores.argmax(-1)


def grid_engine(backend: Backend, n_settings: int, n_classes: int, n_entries: int) -> str:
    """`cupy` or `numba`."""
    return "cupy" if use_gpu(backend, "winnow", n_settings * len(_positives(n_classes)) * n_entries) else "numba"


def count_right(
    settings: Sequence[Setting],
    rows: Rows,
    labels: np.ndarray,
    shape: tuple[int, int],
    is_checked: np.ndarray,
    engine: str,
) -> np.ndarray:
    """Train every setting on the other rows, and count the checked ones that it gets right, PLAIN and AVERAGED.

    `shape` is the number of features and of classes.
    """
    xp, (n_features, n_classes) = array_module(engine == "cupy"), shape
    order, n_checked = np.argsort(is_checked, kind="stable"), int(is_checked.sum())
    per_setting = len(_positives(n_classes)) * (32 * n_features + 16 * n_checked + 32)
    with exclusive(xp):
        room = _THREAD_BYTES if xp is np else xp.cuda.Device().mem_info[0] // 4  # two batches overlap in memory
        step, right = max(1, room // per_setting), []
        stream = _stream(xp, rows, order, np.where(is_checked, UNLABELLED, labels)[order])
        truth = xp.asarray(labels[is_checked])
        for first in range(0, len(settings), step):
            some = settings[first : first + step]
            table = xp.asarray(_table(some, n_classes))
            weights, steps = _untrained(xp, len(table), n_features), xp.zeros(len(table), np.int64)
            scores = xp.empty((len(table), 2, n_checked))
            _launcher(xp)(*stream, table, weights, steps, scores)
            guesses = decide(scores.reshape(len(some), -1, 2, n_checked).transpose(0, 2, 3, 1))
            right.append(to_host((guesses == truth).sum(2)))
    return np.concatenate(right)


def _positives(n_classes: int) -> list[int]:
    return list(range(n_classes)) if n_classes > 2 else [1]


def _table(settings: Sequence[Setting], n_classes: int) -> np.ndarray:
    """A row for each model: its setting, then its class."""
    return np.array(
        [(*astuple(setting), positive) for setting in settings for positive in _positives(n_classes)], float
    )


def _untrained(xp: ModuleType, n_models: int, n_features: int) -> np.ndarray:
    return xp.tile(xp.asarray(_START), (n_models, n_features + 1, 1))


def _stream(xp: ModuleType, rows: Rows, order: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    arrays = (rows.indptr, rows.columns, rows.counts, order.astype(np.int64), labels.astype(np.int32))
    return tuple(map(xp.asarray, arrays))


def _launcher(xp: ModuleType) -> Any:
    if xp is np:
        return _on_threads
    from .gpu_kernels import read_streams

    return read_streams


def lanes_sum(value: Any) -> Any:
    """A thread is one lane. A warp replaces this function and the next."""
    return value


def lanes_wait() -> None:
    pass


def update(weights: np.ndarray, model: Any, at: Any, for_u: float, for_v: float, step: float) -> None:
    u = weights[model, at, U]
    v = weights[model, at, V]
    new_u = min(max(u * for_u, _FLOOR), _CEILING)
    new_v = min(max(v * for_v, _FLOOR), _CEILING)
    weights[model, at, U] = new_u
    weights[model, at, V] = new_v
    weights[model, at, LAG] += step * ((new_u - new_v) - (u - v))


def read_stream(
    model: Any,
    lane: Any,
    width: int,
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    settings: np.ndarray,
    weights: np.ndarray,
    steps: np.ndarray,
    scores: np.ndarray,
) -> None:
    """`width` lanes share each row's entries. `scores` is filled for as many of the last rows as it has room for."""
    alpha = settings[model, ALPHA]
    beta = settings[model, BETA]
    step = np.float64(steps[model])
    unreported = np.int64(len(order)) - np.int64(scores.shape[2])
    for place in range(len(order)):
        start = indptr[order[place]] + lane
        stop = indptr[order[place] + 1]
        learns = labels[place] != UNLABELLED
        total = np.float64(lane == 0)  # the bias, which one lane answers for
        net = total * (weights[model, 0, U] - weights[model, 0, V])
        lag = total * weights[model, 0, LAG]
        for entry in range(start, stop, width):
            at = np.uint32(columns[np.uint64(entry)] + 1)
            if learns:
                weights[model, at, SEEN] = 1.0
            count = np.float64(counts[np.uint64(entry)]) * weights[model, at, SEEN]
            total += count
            net += count * (weights[model, at, U] - weights[model, at, V])
            lag += count * weights[model, at, LAG]
        total = lanes_sum(total)
        score = lanes_sum(net) / total - settings[model, THRESHOLD]
        averaged = score - (lanes_sum(lag) / total / step if step > 0 else 0.0)
        score = score if abs(score) >= _ROUNDING else 0.0
        if lane == 0 and place >= unreported:
            scores[model, PLAIN, place - unreported] = score
            scores[model, AVERAGED, place - unreported] = averaged if abs(averaged) >= _ROUNDING else 0.0

        is_positive = labels[place] == settings[model, POSITIVE]
        if learns and (score if is_positive else -score) <= settings[model, MARGIN]:
            # In an empty row the bias is 1, and the modified rule's 1 - x would wipe its weight out.
            tilt = (1.0 if is_positive else -1.0) * settings[model, MODIFIED] / total if total > 1.0 else 0.0
            for_u = alpha if is_positive else beta
            for_v = beta if is_positive else alpha
            if lane == 0:
                update(weights, model, np.uint32(0), for_u * (1.0 + tilt), for_v * (1.0 - tilt), step)
            for entry in range(start, stop, width):
                x = np.float64(counts[np.uint64(entry)]) * tilt
                at = np.uint32(columns[np.uint64(entry)] + 1)
                update(weights, model, at, for_u * (1.0 + x), for_v * (1.0 - x), step)
        step += np.float64(learns)
        lanes_wait()
    if lane == 0:
        steps[model] = np.int64(step)


for _function in (lanes_sum, lanes_wait, update, read_stream):  # CuPy wants them undecorated
    register_jitable(_nrt=False, forceinline=True, error_model="numpy")(_function)


@njit(nogil=True, cache=True)
def _on_threads(
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    settings: np.ndarray,
    weights: np.ndarray,
    steps: np.ndarray,
    scores: np.ndarray,
) -> None:
    for model in range(len(settings)):
        read_stream(np.uint64(model), 0, 1, indptr, columns, counts, order, labels, settings, weights, steps, scores)
