"""A first forest from a structure: Gaussian springs, and templates by linear discriminants."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from partlift.arrays import Array
from partlift.detectors.trees.forest import BIAS_SCALE, OCCLUDED, SPRING_SCALES, VISIBLE, Forest
from partlift.detectors.trees.structures import Structure
from partlift.parts.levels import Level

_SCORE_A_NAT = 0.04  # What a unit of the springs' log likelihood is worth beside the templates.
_PAIR_SHARE = 0.3  # Of that, for how often a pair of mixtures was seen.
_TYPICAL_SCORE = 1.25  # Of an object under the first templates, and minus that of the background.
_HIDDEN_SHARE = 0.6  # Of its evidence that a hidden part starts with. Its place is a guess.
_OCCLUDED_COST = 0.03  # Or a wrong reading would call every part occluded that it fails to find.
_USUAL_VARIANCE, _PRIOR_OBJECTS = 1.0, 3.0  # Cells squared, and how many objects that belief is worth.
_TEMPLATE_PRIOR_OBJECTS = 8.0  # The mean of few patches is mostly noise, and is shrunk.
_SOFTEST, _RIGID = 0.004, 10.0  # The cost of a cell squared.


@dataclass(frozen=True, eq=False)
class Planted:
    """The `forest`, the `floor` of its weights, and each example's `templates` (N, P) and `springs`."""

    forest: Forest
    floor: Array
    templates: Array
    springs: Array


def plant(
    structure: Structure, levels: Sequence[Level | None], copies: float, whiten: Callable[[Array], Array]
) -> Planted:
    """`levels` has each example's own, or None for one whose features must not be used."""
    kinds = structure.mixtures.max() + 1
    codes, templates = np.unique(
        np.arange(structure.mixtures.shape[1]) * kinds + structure.mixtures, return_inverse=True
    )
    templates = templates.reshape(structure.mixtures.shape)
    tallies = np.zeros((len(codes), 3))
    np.add.at(tallies, (templates, structure.states), 1)

    springs, terms, used = _springs(structure, templates, copies)
    states = tallies.argmax(axis=1)
    trust = np.where(states == VISIBLE, 1, _HIDDEN_SHARE)
    appearance, biases = _templates(
        structure, templates, levels, copies, lambda means: whiten(means) * trust[:, None]
    )
    biases -= _OCCLUDED_COST * (states == OCCLUDED)
    weights = np.concatenate([appearance.ravel(), biases / BIAS_SCALE, (terms / SPRING_SCALES).ravel(), [0]])
    least = np.full(terms.shape, -np.inf)
    least[:, [0, 2]] = np.where(terms[:, :1] == -_RIGID, _RIGID, _SOFTEST) / -SPRING_SCALES[0]
    floor = np.concatenate([np.full(appearance.size + len(biases), -np.inf), least.ravel(), [-np.inf]])
    forest = Forest(codes // kinds, states, springs, weights.astype(np.float32))
    return Planted(forest, floor, templates, used)


def _templates(
    structure: Structure,
    templates: Array,
    levels: Sequence[Level | None],
    copies: float,
    whiten: Callable[[Array], Array],
) -> tuple[Array, Array]:
    """Templates (F, D) and biases (F,) whose responses are in proportion to log likelihood ratios."""
    shown = [(i, level) for i, level in enumerate(levels) if level]
    side, channels = shown[0][1].side, shown[0][1].features.shape[-1]
    sums, counts = np.zeros((templates.max() + 1, side**2 * channels)), np.zeros(templates.max() + 1)
    for index, level in shown:
        sums[templates[index]] += level.patches(np.floor(structure.points[index]).astype(int))
        counts[templates[index]] += 1
    sums[:, channels - 1 :: channels] = 0  # Lying outside the photo is no evidence of an object.
    means = sums / (counts[:, None] + _TEMPLATE_PRIOR_OBJECTS * copies)
    weights = whiten(means)
    halves = (weights * means).sum(axis=1) / 2
    gain = _TYPICAL_SCORE / max(halves[templates].sum(axis=1).mean(), 1e-9)
    return gain * weights, -gain * halves


def _springs(structure: Structure, templates: Array, copies: float) -> tuple[Array, Array, Array]:
    """The springs (S, 7) that any example has, their terms (S, 5), and those (N, P - 1) of each example."""
    springs, terms = list[Sequence[int]](), list[Sequence[float]]()
    used = np.zeros((len(templates), templates.shape[1] - 1), int)
    for tree, edges in enumerate(structure.edges):
        own = np.flatnonzero(structure.trees == tree)
        shown = (structure.states[own] == VISIBLE).mean(axis=0)
        for edge, (child, parent) in enumerate(_upwards(edges, shown)):
            pairs, which = np.unique(templates[own][:, [parent, child]], axis=0, return_inverse=True)
            used[own, edge] = len(springs) + which.ravel()
            for index, (above, below) in enumerate(pairs):
                members = own[which.ravel() == index]
                offsets = structure.points[members, child] - structure.points[members, parent]
                rest = np.rint(offsets.mean(axis=0))
                trust = len(members) / (len(members) + _PRIOR_OBJECTS * copies)
                variance = trust * offsets.var(axis=0) + (1 - trust) * _USUAL_VARIANCE + 0.3
                stiffness = _SCORE_A_NAT / 2 / variance
                pull = 2 * stiffness * (offsets.mean(axis=0) - rest)
                if child < structure.rigid:
                    stiffness = np.full(2, _RIGID)
                chance = len(members) / np.sum(templates[own, parent] == above)
                cooccurrence = _PAIR_SHARE * _SCORE_A_NAT * np.log(chance)
                springs.append((tree, child, parent, below, above, *rest))
                terms.append((-stiffness[0], pull[0], -stiffness[1], pull[1], cooccurrence))
    return np.array(springs, np.int32), np.array(terms), used


def _upwards(edges: Array, shown: Array) -> list[tuple[int, int]]:
    """Each child and its parent, the leaves first. The root is a well joined part that mostly shows."""
    root = np.argmax(shown + 0.05 * np.bincount(edges.ravel()))
    graph = coo_array((np.ones(len(edges)), edges.T), shape=(len(shown),) * 2).tocsr()
    order, parents = breadth_first_order(graph, root, directed=False)
    return [(child, parents[child]) for child in order[:0:-1].tolist()]
