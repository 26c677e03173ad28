"""A deformable part model (Felzenszwalb et al. 2010), which needs boxes alone.

Each component is a star: a root that is tiled from rigid templates, and parts that find their own places.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.detectors.trees.structures import Structure, clustered
from partlift.geometry import boxes
from partlift.parts.levels import Level

_TILES = np.array(list(itertools.product((0, -1 / 3, 1 / 3), repeat=2)))  # In box sides, the middle first.
_SITES = np.array(list(itertools.product(np.linspace(-0.42, 0.42, 7), repeat=2)))  # Where parts may start.
_PARTS = 8
_ASPECTS, _PER_COMPONENT = 3, 25  # Each aspect has two components, which mostly face left and right.
_APART_CELLS = 2.5


def latent_stars(
    levels: Sequence[Level],
    found: Box,
    copies: float,
    whiten: Callable[[Array], Array],
    rng: np.random.Generator,
) -> Structure:
    """From N objects' own levels and boxes (N, 4). `whiten` turns mean patches into templates."""
    centres = np.array(
        [level.window.to_cells(boxes.centre(box)) for level, box in zip(levels, found, strict=True)]
    )
    sides = found[:, 2:] * [level.window.cells_per_px for level in levels]

    def patches(own: Array, offsets: Points2D) -> Array:
        return np.array([levels[i].patches(np.floor(centres[i] + offsets).astype(int)) for i in own])

    count = int(np.clip(len(levels) / copies / _PER_COMPONENT, 1, 2 * _ASPECTS))
    components = []
    for alike in np.array_split(np.argsort(sides[:, 0] / sides[:, 1]), max(count // 2, 1)):
        facing = clustered(patches(alike, _TILES * sides[alike].mean(axis=0)), min(count, 2), rng)
        components += [alike[facing == way] for way in range(facing.max() + 1)]

    nodes = len(_TILES) + _PARTS
    points, trees = np.zeros((len(levels), nodes, 2)), np.zeros(len(levels), int)
    for tree, own in enumerate(components):
        sites = np.rint(_SITES * sides[own].mean(axis=0))
        means = patches(own[:: -(-len(own) // 100)], sites).mean(axis=0)
        offsets = (
            np.rint(_TILES * sides[own].mean(axis=0)),
            _strongest(sites, (whiten(means) * means).sum(axis=1)),
        )
        points[own], trees[own] = centres[own, None] + np.vstack(offsets), tree
    star = np.column_stack([np.zeros(nodes - 1, int), np.arange(1, nodes)])
    mixtures = np.repeat(trees[:, None], nodes, axis=1)
    return Structure(points, mixtures, 0 * mixtures, trees, [star] * len(components), rigid=len(_TILES))


def _strongest(sites: Points2D, energies: Array) -> Points2D:
    """Greedily, those with the most energy that are not on top of each other."""
    chosen = []
    for _ in range(_PARTS):
        chosen.append(sites[energies.argmax()])
        energies = np.where(np.abs(sites - chosen[-1]).max(axis=1) < _APART_CELLS, energies / 10, energies)
    return np.array(chosen)
