"""A random forest, grown here or by cuML, and kept as plain arrays."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from .dense import Arrays
from .engines import array_module, exclusive, from_cuml
from .trees import Binned, Tree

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
        each: Callable[..., Iterable[Any]] = map,
    ) -> Forest:
        """As in WEKA, a split tries one more column than the base-2 logarithm of their number. `each` is a map."""
        rows, n_tried = rows.astype(np.float32, copy=False), rows.shape[1].bit_length()
        present, labels = np.unique(labels, return_inverse=True)
        if gpu:
            trees = _by_cuml(rows, labels, n_estimators=n_trees, max_features=n_tried, random_state=seed % (1 << 32))
        else:
            grow = functools.partial(Binned.of(rows).grow, labels, len(present), n_tried)
            trees = list(each(grow, np.random.default_rng(seed).spawn(n_trees)))
        roots = np.cumsum([0, *(len(tree.columns) for tree in trees)])[:-1]
        children = np.concatenate(
            [tree.children + root for tree, root in zip(trees, roots, strict=True)], dtype=np.int32
        )
        columns, thresholds, weights = (
            np.concatenate([getattr(tree, name) for tree in trees]) for name in ("columns", "thresholds", "weights")
        )
        shares = np.zeros((len(weights), n_classes), np.float32)
        shares[:, present] = weights / weights.sum(1, keepdims=True)
        columns = np.where(columns < 0, -np.cumsum(columns < 0, dtype=np.int32), columns)
        return cls(roots, columns.astype(np.int32), thresholds, children, shares)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """The trees' mean probabilities."""
        if self.columns.max() >= rows.shape[1]:
            raise ValueError("its trees ask for more features than there are")
        out, rows = np.zeros((len(rows), self.shares.shape[1])), np.ascontiguousarray(rows, np.float32)
        _vote(rows, self.roots, self.columns, self.thresholds, self.children, self.shares, out)
        return out / len(self.roots)


def _by_cuml(rows: np.ndarray, labels: np.ndarray, **settings: Any) -> list[Tree]:
    with exclusive(array_module(True)):
        model = from_cuml("ensemble", "RandomForestClassifier", **settings).fit(rows, labels.astype(np.int32))
        return [tree_of(own.tree_) for own in model.as_sklearn().estimators_]


def tree_of(theirs: Any) -> Tree:
    """From scikit-learn's form."""
    is_leaf, children = theirs.children_left < 0, np.c_[theirs.children_left, theirs.children_right]
    return Tree(np.where(is_leaf, -1, theirs.feature), theirs.threshold, children, theirs.value[is_leaf, 0])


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
