"""KNIME's probabilistic neural network: Berthold and Diamond's Dynamic Decay Adjustment.

A prototype sits on a training row, and narrows until no row of another class excites it. The result is that of
comparing every row with every prototype, but a k-d tree skips those that are out of reach or were already met.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from .points import distinct, filled, normalised, typical
from .specht import LARGEST_EXPONENT, falling
from .standard import from_scikit_learn

THETA_MINUS, THETA_PLUS, MAX_EPOCHS = 0.2, 0.4, 100
_LEAF_SIZE, _DEPTH = 32, 64
_NONE, _MIXED = -1, -2
_NEGLIGIBLE = 1e-6  # of a row's total score, for a branch of the tree

_inlined = register_jitable(_nrt=False, forceinline=True, error_model="numpy")


class _Tree(NamedTuple):
    """Node n has the children 2n + 1 and 2n + 2, and holds the points from `starts[n]` to `stops[n]`."""

    points: np.ndarray  # axes by points
    labels: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    boxes: np.ndarray  # nodes by axes by both ends


class _Network(NamedTuple):
    """By point, then by node of the tree. A reach is the squared distance at which excitement is theta-minus."""

    reach: np.ndarray  # negative where there is no prototype
    born: np.ndarray  # how many prototypes are older
    widest: np.ndarray
    newest: np.ndarray
    kind: np.ndarray  # the class of a node's prototypes, _NONE or _MIXED


class _Walk(NamedTuple):
    """Room for one row's way through the tree."""

    row: np.ndarray
    nodes: np.ndarray  # still to visit
    gaps: np.ndarray  # the squared distance to each of them
    distances: np.ndarray  # to the points of a leaf


@dataclass(frozen=True)
class DecayPNN:
    tree: _Tree  # of the prototypes
    variances: np.ndarray  # sigma squared
    weights: np.ndarray
    sizes: np.ndarray
    means: np.ndarray  # these stand in for missing values

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        theta_minus: float = THETA_MINUS,
        theta_plus: float = THETA_PLUS,
    ) -> DecayPNN:
        """The result depends on the order of the rows."""
        means = typical(rows)
        cells, places = distinct(np.column_stack([filled(rows, means), labels]))
        tree, order = _plant(cells)
        reach, widest = np.full(len(cells), -1.0), np.full(len(tree.starts), -1.0)
        network = _Network(reach, reach.astype(int), widest, widest.astype(int), np.full(len(widest), _NONE))
        cover, places = np.log(theta_plus) / np.log(theta_minus), np.argsort(order)[places]
        weights = _train(tree, network, _walk(tree), places, np.bincount(places), cover)

        kept = np.flatnonzero(weights)
        tree, order = _plant(cells[order[kept]])
        variances, sizes = network.reach[kept[order]] / -np.log(theta_minus), np.bincount(labels, minlength=n_classes)
        return cls(tree, variances, weights[kept[order]], sizes, means)

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """A row that excites no prototype gets the classes' shares."""
        probes, places = distinct(filled(rows, self.means))
        scores, tiny = np.zeros((len(probes), len(self.sizes))), np.finfo(float).tiny
        _score(self.tree, _walk(self.tree), 1 / np.maximum(self.variances, tiny), self.weights, probes, scores)
        return normalised(scores, self.sizes)[places]


def _plant(cells: np.ndarray) -> tuple[_Tree, np.ndarray]:
    """Of rows that end in their class. Also returns the order that it keeps them in."""
    points, order, nodes, bounds = from_scikit_learn("neighbors", "KDTree")(cells[:, :-1], _LEAF_SIZE).get_arrays()
    starts, stops = (nodes[end].astype(np.uint64) for end in ("idx_start", "idx_end"))
    boxes = np.moveaxis(bounds, 0, -1).copy()
    return _Tree(points[order].T.copy(), cells[order, -1].astype(np.int64), starts, stops, boxes), order


def _walk(tree: _Tree) -> _Walk:
    return _Walk(np.empty(len(tree.points)), np.empty(_DEPTH, np.int64), np.empty(_DEPTH), np.empty(2 * _LEAF_SIZE + 2))


@_inlined
def _start(walk: _Walk, row: np.ndarray) -> int:
    for axis in range(len(row)):
        walk.row[axis] = row[axis]
    walk.nodes[0], walk.gaps[0] = 0, 0.0
    return 1


@_inlined
def _descend(tree: _Tree, walk: _Walk, node: int, depth: int) -> int:
    """Queue a node's children, so that the nearer is taken first."""
    child, left, right = np.uint64(2 * node + 1), 0.0, 0.0
    for axis in range(len(walk.row)):
        value, other = walk.row[axis], child + np.uint64(1)
        left += (value - min(max(value, tree.boxes[child, axis, 0]), tree.boxes[child, axis, 1])) ** 2
        right += (value - min(max(value, tree.boxes[other, axis, 0]), tree.boxes[other, axis, 1])) ** 2
    walk.nodes[depth], walk.nodes[depth + 1] = 2 * node + 1 + (left <= right), 2 * node + 2 - (left <= right)
    walk.gaps[depth], walk.gaps[depth + 1] = max(left, right), min(left, right)
    return depth + 2


@_inlined
def _measure(tree: _Tree, walk: _Walk, leaf: int) -> tuple[np.uint64, np.uint64]:
    """The squared distances to a leaf's points. Returns the first of these, and their number."""
    first, n_points = tree.starts[leaf], tree.stops[leaf] - tree.starts[leaf]
    for at in range(n_points):
        walk.distances[at] = 0.0
    for axis in range(len(walk.row)):
        value = walk.row[axis]
        for at in range(n_points):
            walk.distances[at] += (tree.points[axis, first + at] - value) ** 2
    return first, n_points


@_inlined
def _refresh(tree: _Tree, network: _Network, leaf: int) -> None:
    widest, node = -1.0, leaf
    for point in range(tree.starts[leaf], tree.stops[leaf]):
        widest = max(widest, network.reach[point])
    while node >= 0 and network.widest[node] != widest:
        network.widest[node] = widest
        widest, node = max(widest, network.widest[node + 1 if node % 2 else max(0, node - 1)]), (node - 1) // 2


@register_jitable(_nrt=False)
def _meet(tree: _Tree, network: _Network, walk: _Walk, row: int, since: int, cover: float) -> tuple[Any, float, bool]:
    """Show a row to the prototypes born from `since` on.

    Returns the widest that covers it, the older on a tie, with its squared distance, and whether any shrank.
    """
    winner, away, widest, oldest, any_shrank = np.int64(_NONE), 0.0, -1.0, 0, False
    depth = _start(walk, tree.points[:, row])
    while depth:
        depth -= 1
        node = walk.nodes[depth]
        if walk.gaps[depth] > network.widest[node] or network.newest[node] < since:
            continue
        if 2 * node + 1 < len(tree.starts):
            depth = _descend(tree, walk, node, depth)
            continue
        (first, n_points), shrank, n_reached = _measure(tree, walk, node), False, 0
        for at in range(n_points):
            n_reached += walk.distances[at] <= network.reach[first + at]
        for at in range(n_points if n_reached else np.uint64(0)):
            point, distance, reach = first + at, walk.distances[at], network.reach[first + at]
            if distance > reach:
                continue
            if tree.labels[point] != tree.labels[row]:
                network.reach[point], shrank = distance, shrank or distance < reach
            elif distance <= cover * reach and (reach > widest or (reach == widest and network.born[point] < oldest)):
                winner, away, widest, oldest = np.int64(point), distance, reach, network.born[point]
        if shrank:
            _refresh(tree, network, node)
            any_shrank = True
    return winner, away, any_shrank


@register_jitable(_nrt=False)
def _commit(tree: _Tree, network: _Network, walk: _Walk, row: int, born: int) -> None:
    """Make a row a prototype that reaches to the nearest one of another class."""
    label, nearest, depth = tree.labels[row], np.inf, _start(walk, tree.points[:, row])
    while depth:
        depth -= 1
        node = walk.nodes[depth]
        if walk.gaps[depth] >= nearest or network.kind[node] == _NONE or network.kind[node] == label:
            continue
        if 2 * node + 1 < len(tree.starts):
            depth = _descend(tree, walk, node, depth)
            continue
        first, n_points = _measure(tree, walk, node)
        for at in range(n_points):
            if walk.distances[at] < nearest and network.reach[first + at] >= 0 and tree.labels[first + at] != label:
                nearest = walk.distances[at]
    network.reach[row], network.born[row], node = nearest, born, 0
    while node < len(tree.starts):
        network.widest[node], network.newest[node] = max(network.widest[node], nearest), born
        network.kind[node] = label if network.kind[node] == _NONE or network.kind[node] == label else _MIXED
        node = 2 * node + 1
        node += node < len(tree.starts) and row >= np.int64(tree.stops[node])


@njit(nogil=True, cache=True)
def _train(
    tree: _Tree, network: _Network, walk: _Walk, rows: np.ndarray, copies: np.ndarray, cover: float
) -> np.ndarray:
    """Each point's weight. `cover` is the part of its reach within which a prototype passes theta-plus."""
    n_points, n_born = len(copies), 0
    covers, gaps, met = np.full(n_points, _NONE), np.zeros(n_points), np.zeros(n_points, np.int64)
    for _ in range(MAX_EPOCHS):
        changed = False
        for row in rows:
            is_covered = covers[row] >= 0 and gaps[row] <= cover * network.reach[covers[row]]
            winner, away, shrank = _meet(tree, network, walk, row, met[row] if is_covered else 0, cover)
            if not is_covered:
                if winner < 0:
                    _commit(tree, network, walk, row, n_born)
                    winner, n_born, changed = row, n_born + 1, True
                covers[row], gaps[row] = winner, away
            met[row], changed = n_born, changed or shrank
        if not changed:
            break
    weights = np.zeros(n_points)
    for row in range(n_points):  # as the last epoch would have counted
        winner, away, shrank = _meet(tree, network, walk, row, np.int64(0), cover)
        if winner >= 0:
            weights[winner] += copies[row]
    return weights


@njit(nogil=True, cache=True)
def _score(
    tree: _Tree, walk: _Walk, sharpness: np.ndarray, weights: np.ndarray, probes: np.ndarray, scores: np.ndarray
) -> None:
    """`sharpness` is one over the variance."""
    n_nodes = len(tree.starts)
    bluntest, log_mass = np.full(n_nodes, np.inf), np.empty(n_nodes)
    for node in range(n_nodes):
        mass = 0.0
        for point in range(tree.starts[node], tree.stops[node]):
            bluntest[node], mass = min(bluntest[node], sharpness[point]), mass + weights[point]
        log_mass[node] = np.log(mass)
    for probe in range(len(probes)):
        total, floor, depth = 0.0, -LARGEST_EXPONENT, _start(walk, probes[probe])
        while depth:
            depth -= 1
            node = walk.nodes[depth]
            if log_mass[node] - walk.gaps[depth] * bluntest[node] < floor:
                continue
            if 2 * node + 1 < n_nodes:
                depth = _descend(tree, walk, node, depth)
                continue
            (first, n_points), before = _measure(tree, walk, node), total
            for at in range(n_points):
                exponent = walk.distances[at] * sharpness[first + at]
                walk.distances[at] = weights[first + at] * falling(exponent) * (exponent < LARGEST_EXPONENT)
            for at in range(n_points):
                if walk.distances[at] > total * _NEGLIGIBLE / _LEAF_SIZE:
                    scores[probe, tree.labels[first + at]] += walk.distances[at]
                    total += walk.distances[at]
            if total > before:
                floor = max(floor, np.log(total * _NEGLIGIBLE))
