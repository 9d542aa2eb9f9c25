"""A random forest, fitted by scikit-learn or cuML and kept as plain arrays."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from .dense import Arrays
from .engines import array_module, exclusive
from .standard import estimator_for

TREES = 100


@dataclass(frozen=True)
class Forest(Arrays):
    """All trees' nodes. A row goes to the second child if its value is above the threshold."""

    roots: np.ndarray
    columns: np.ndarray  # for a leaf, minus one less its row of `shares`
    thresholds: np.ndarray
    children: np.ndarray
    shares: np.ndarray  # leaves by classes

    def __post_init__(self) -> None:
        """The kernel checks no bounds."""
        n_nodes, is_split = len(self.columns), self.columns >= 0
        onward = self.children[is_split] > np.flatnonzero(is_split)[:, None]
        places = np.r_[self.roots, self.children[is_split].ravel()]
        fits = (self.children.shape, self.thresholds.shape) == ((n_nodes, 2), (n_nodes,)) and self.shares.ndim == 2
        if not (
            fits
            and onward.all()
            and 0 <= places.min() <= places.max() < n_nodes
            and -self.columns.min() <= len(self.shares)
        ):
            raise ValueError("its trees are broken")

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        gpu: bool = False,
        seed: int = 0,
        n_trees: int = TREES,
    ) -> "Forest":
        """As in WEKA, a split tries one more column than the base-2 logarithm of their number."""
        settings = {
            "n_estimators": n_trees,
            "max_features": rows.shape[1].bit_length(),
            "random_state": seed % (1 << 32),
        }
        present, labels = np.unique(labels, return_inverse=True)
        with exclusive(array_module(gpu)):
            model = estimator_for(gpu, "ensemble", "RandomForestClassifier", **settings)
            model.fit(rows.astype(np.float32, copy=False), labels.astype(np.int32))
            trees = [tree.tree_ for tree in (model.as_sklearn() if gpu else model).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        children = np.concatenate(
            [np.c_[t.children_left, t.children_right] + root for t, root in zip(trees, roots, strict=True)]
        )
        is_leaf, thresholds, columns, values = (
            np.concatenate(parts)
            for parts in zip(
                *((t.children_left < 0, t.threshold, t.feature, t.value[:, 0]) for t in trees), strict=True
            )
        )
        shares = np.zeros((is_leaf.sum(), n_classes), np.float32)
        shares[:, present] = values[is_leaf] / values[is_leaf].sum(1, keepdims=True)
        columns = np.where(is_leaf, -np.cumsum(is_leaf), columns)
        return cls(roots, columns.astype(np.int32), thresholds, children.astype(np.int32), shares)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """The trees' mean probabilities."""
        if self.columns.max() >= rows.shape[1]:
            raise ValueError("its trees ask for more features than there are")
        out, rows = np.zeros((len(rows), self.shares.shape[1])), np.ascontiguousarray(rows, np.float32)
        _vote(rows, self.roots, self.columns, self.thresholds, self.children, self.shares, out)
        return out / len(self.roots)


@njit(nogil=True, cache=True)
def _vote(
    rows: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    children: np.ndarray,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    for root in roots:
        for row in range(len(rows)):
            node = root
            while columns[node] >= 0:
                node = children[node, int(rows[row, columns[node]] > thresholds[node])]
            for label in range(out.shape[1]):
                out[row, label] += shares[-1 - columns[node], label]
