"""scikit-learn's own models, behind the two methods that this package's have. It is imported at first use."""

import importlib
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from .points import filled, typical

_importing = threading.Lock()  # its modules import each other, which two threads at once can deadlock


def from_scikit_learn(module: str, name: str) -> Any:
    with _importing:
        return getattr(importlib.import_module(f"sklearn.{module}"), name)


@dataclass(frozen=True)
class Standard:
    estimator: Any
    n_classes: int
    means: np.ndarray | None = None  # to stand in for missing values

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """With a column for every class, whether or not training met it."""
        out = np.zeros((len(rows), self.n_classes))
        out[:, self.estimator.classes_] = self.estimator.predict_proba(
            rows if self.means is None else filled(rows, self.means)
        )
        return out


def naive_bayes(rows: np.ndarray, labels: np.ndarray, n_classes: int) -> Standard:
    means = typical(rows)
    model = from_scikit_learn("naive_bayes", "GaussianNB")().fit(filled(rows, means), labels)
    model.var_ = np.maximum(model.var_, 1e-8)  # KNIME's floor, without which rows that are all alike give NaN
    return Standard(model, n_classes, means)


def decision_tree(rows: np.ndarray, labels: np.ndarray, n_classes: int) -> Standard:
    model = from_scikit_learn("tree", "DecisionTreeClassifier")(min_samples_leaf=2, random_state=0)
    return Standard(model.fit(rows, labels), n_classes)
