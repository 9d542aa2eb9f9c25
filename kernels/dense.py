"""What the classifiers of dense rows share: scaling, a linear model, and being saved as arrays."""

import base64
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from .points import typical

_CLIP, _ROUNDING, _HUGE = 5.0, 1e-6, 1e30
_ABSENT = -1e9  # the score of a class that training never met


@dataclass(frozen=True)
class Arrays:
    """A model whose every field is an array."""

    def to_json(self) -> dict[str, Any]:
        """Little-endian bytes in Base64, which keeps large models exact and small."""
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        arrays = {name: array.astype(array.dtype.newbyteorder("<")) for name, array in arrays.items()}
        return {
            n: {"type": a.dtype.str, "shape": a.shape, "data": base64.b64encode(a.tobytes()).decode()}
            for n, a in arrays.items()
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            **{n: np.frombuffer(base64.b64decode(a["data"]), a["type"]).reshape(a["shape"]) for n, a in saved.items()}
        )


@dataclass(frozen=True)
class Scaler(Arrays):
    """Rates and counts have long tails, so each is taken as log(1 + x / its mean) before it is standardised."""

    typical: np.ndarray  # which also stands in for a missing value
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray) -> Scaler:
        logs = _logs(rows, usual := typical(rows))
        logs -= (means := logs.mean(0, dtype=float)).astype(np.float32)
        deviations = np.sqrt(np.einsum("rc,rc->c", logs, logs, dtype=float) / len(logs))
        return cls(usual, means, np.where(deviations > _ROUNDING, deviations, np.inf))

    def scaled(self, rows: np.ndarray) -> np.ndarray:
        logs = _logs(rows, self.typical)
        logs -= self.means.astype(np.float32)
        logs /= self.deviations.astype(np.float32)
        return logs.clip(-_CLIP, _CLIP, out=logs)


def _logs(rows: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """In single precision, and in place."""
    with np.errstate(over="ignore"):
        ratios = np.divide(rows, np.where(usual > 0, usual, 1), out=np.empty(rows.shape, np.float32))
    np.copyto(ratios, usual > 0, where=np.isnan(ratios))
    return np.log(np.add(ratios.clip(max=_HUGE, out=ratios), 1, out=ratios), out=ratios)


@dataclass(frozen=True)
class Linear(Arrays):
    weights: np.ndarray  # columns by classes
    biases: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray, biases: np.ndarray, present: np.ndarray, n_classes: int) -> Linear:
        """From a column for each class that is `present`, or one for the second of two."""
        if len(present) == 2 and len(biases) == 1:
            weights, biases = np.c_[-weights, weights], np.r_[-biases, biases]
        whole = cls(np.zeros((len(weights), n_classes), weights.dtype), np.full(n_classes, _ABSENT))
        whole.weights[:, present], whole.biases[present] = weights, biases
        return whole

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.weights + self.biases


def ridge_answers(
    rows: np.ndarray, labels: np.ndarray, n_classes: int, probes: np.ndarray, subsets: list[np.ndarray]
) -> np.ndarray:
    """The classes that least squares gives the probes, on each subset of the columns. One product serves them all."""
    means, targets = rows.mean(0, dtype=float), np.eye(n_classes)[labels]
    centred, shares, answers = rows - means, targets.mean(0), np.empty((len(subsets), len(probes)), np.uint8)
    gram, pulls, probes = centred.T @ centred, centred.T @ targets, probes - means
    for answer, columns in zip(answers, subsets, strict=True):
        weights = np.linalg.solve(gram[np.ix_(columns, columns)] + len(columns) * np.eye(len(columns)), pulls[columns])
        answer[:] = (probes[:, columns] @ weights + shares).argmax(1)
    return answers
