"""Which template and which tree each example gets, for chapter 2's model and for its baselines."""

import itertools
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from partlift.arrays import Array, Points2D
from partlift.detectors.trees.chow_liu import Pairs, chow_liu, em
from partlift.detectors.trees.forest import OCCLUDED, SELF_OCCLUDED, VISIBLE

_MIXTURES_A_STATE = 3
# Objects, with their mirror images, for each local mixture, tree and view. Fewer would be learnt by heart.
_PER_MIXTURE, _PER_TREE, _PER_VIEW = 8, 14, 40
_MOST_TREES, _VIEWS = 50, (2, 12)
_FEWEST_IN_TREE = 2
_EM_ROUNDS, _SMOOTHING = 10, 0.005


@dataclass(frozen=True, eq=False)
class Structure:
    """For N examples of P parts.

    Attributes:
        points: (N, P, 2) in cells of each example's own level.
        mixtures: (N, P) each part's local mixture, which is any number.
        states: (N, P) whether it is visible, self-occluded or occluded.
        trees: (N,) each example's tree.
        edges: For each tree, (P - 1, 2) pairs of parts.
        rigid: The first parts, this many, do not move against each other.
    """

    points: Points2D
    mixtures: Array
    states: Array
    trees: Array
    edges: list[Array]
    rigid: int = 0


def clustered(vectors: Array, count: int, rng: np.random.Generator) -> Array:
    """A number (N,) from 0 for each of `vectors` (N, ...), by k-means."""
    flat = vectors.reshape(len(vectors), -1)
    count = int(np.clip(count, 1, len(np.unique(flat.round(3), axis=0))))
    labels = KMeans(count, n_init=2, random_state=rng.integers(2**31)).fit_predict(flat)
    return np.unique(labels, return_inverse=True)[1]


def states_of(visible: Array, facing: Array, in_photo: Array) -> Array:
    """Labels say only that a part is hidden. If the 3D shape turns it away, the object itself hides it."""
    return np.where(visible, VISIBLE, np.where(in_photo & (facing < 0.5), SELF_OCCLUDED, OCCLUDED))


def local_mixtures(points: Points2D, states: Array, copies: float, rng: np.random.Generator) -> Array:
    """(N, P) by k-means on each part's geometric context, apart for each state; Hejrati (2015), 2.3.2.

    An object and its mirror image each have `copies` examples.
    """
    mixtures = states * _MIXTURES_A_STATE
    for part, state in itertools.product(range(points.shape[1]), (VISIBLE, SELF_OCCLUDED, OCCLUDED)):
        if (own := states[:, part] == state).any():
            count = min(int(own.sum() / copies / _PER_MIXTURE), _MIXTURES_A_STATE)
            mixtures[own, part] += clustered(points[own] - points[own, part, None], count, rng)
    return mixtures


def mixture_of_trees(
    points: Points2D, states: Array, copies: float, rng: np.random.Generator, most: int = _MOST_TREES
) -> Structure:
    """Local mixtures under as many trees as the examples can fill, and `most` at most."""
    mixtures = local_mixtures(points, states, copies, rng)
    first = _by_shape(points, min(round(len(points) / copies / _PER_TREE), most), rng)
    estimates = em(Pairs(points, mixtures), np.eye(first.max() + 1)[first], _SMOOTHING)
    estimate = next(itertools.islice(estimates, _EM_ROUNDS, None))
    sizes = np.bincount(estimate.chances.argmax(axis=1), minlength=len(estimate.trees))
    kept = [estimate.trees[i] for i in np.flatnonzero(sizes >= min(_FEWEST_IN_TREE * copies, sizes.max()))]
    used, trees = np.unique(np.argmax([tree.log_likelihoods for tree in kept], axis=0), return_inverse=True)
    return Structure(points, mixtures, states, trees, [kept[i].edges for i in used])


def multi_view(
    points: Points2D, states: Array, copies: float, rng: np.random.Generator, star: bool
) -> Structure:
    """A tree or a star for each view, with templates of its own; Hejrati (2015), 2.5.5."""
    views = _by_shape(points, int(np.clip(len(points) / copies / _PER_VIEW, *_VIEWS)), rng)
    mixtures = np.repeat(views[:, None], points.shape[1], axis=1)
    pairs = Pairs(points, mixtures)
    edges = [chow_liu(pairs, 1.0 * (views == view), star).edges for view in range(views.max() + 1)]
    return Structure(points, mixtures, states, views, edges)


def _by_shape(points: Points2D, count: int, rng: np.random.Generator) -> Array:
    return clustered(points - points.mean(axis=1, keepdims=True), count, rng)
