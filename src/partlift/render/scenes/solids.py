"""Flat-coloured triangle meshes, and the blocks and drums that they are built from."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from partlift.arrays import Array, Points3D
from partlift.geometry.pose import Pose

_CORNERS = np.array(list(product((False, True), repeat=3)))
_SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_BLOCK_FACES = _SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
_DRUM_SIDES = 16
_ANGLES = np.linspace(0, 2 * np.pi, _DRUM_SIDES, endpoint=False)
_RING = np.stack([np.cos(_ANGLES), np.zeros(_DRUM_SIDES), np.sin(_ANGLES)], axis=1)
_DRUM_FACES = np.array(
    [
        face
        for a, b in zip(range(_DRUM_SIDES), np.roll(range(_DRUM_SIDES), -1), strict=True)
        for c, d in [(a + _DRUM_SIDES, b + _DRUM_SIDES)]
        for face in ((a, b, c), (b, d, c), (0, a, b), (_DRUM_SIDES, c, d))
    ]
)


@dataclass(frozen=True, eq=False)
class Solid:
    vertices: Points3D  # (V, 3)
    faces: Array  # (F, 3)
    colours: Array  # (F, 3) RGB in 0..255

    def moved(self, pose: Pose) -> "Solid":
        return replace(self, vertices=pose.apply(self.vertices))


def joined(solids: Sequence[Solid]) -> Solid:
    counts = np.cumsum([0] + [len(solid.vertices) for solid in solids])
    return Solid(
        np.concatenate([solid.vertices for solid in solids]),
        np.concatenate([solid.faces + start for solid, start in zip(solids, counts, strict=False)]),
        np.concatenate([solid.colours for solid in solids]),
    )


def block(low: Sequence[float], high: Sequence[float], colour: Array, rake: float = 0) -> Solid:
    """A box between two corners, whose top front edge is set back by `rake`."""
    vertices = np.where(_CORNERS, np.array(high, float), low)
    vertices[5::2, 0] -= rake
    return Solid(vertices, _BLOCK_FACES, np.full((len(_BLOCK_FACES), 3), colour, float))


def drum(centre: Sequence[float], radius: float, width: float, colour: Array) -> Solid:
    """A cylinder that runs from `centre` for `width` along y."""
    ring = radius * _RING + centre
    vertices = np.concatenate([ring, ring + np.array([0, width, 0])])
    return Solid(vertices, _DRUM_FACES, np.full((len(_DRUM_FACES), 3), colour, float))


def paint(rng: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float]) -> Array:
    """An RGB colour of any hue."""
    return 255 * np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(*saturation), rng.uniform(*value)))
