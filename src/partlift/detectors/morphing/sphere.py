"""The triangulated view sphere, and view morphing (Seitz and Dyer 1996) for distant cameras.

Pre-warping projects each of a triangle's key views, along its own line of sight, onto a plane parallel to
the three cameras. There a point's position is linear in the camera's, so a blend of the three is exactly
what a camera between them would see. Post-warping takes that to the upright picture of that camera.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array
from partlift.geometry.pose import view_rotation, wrapped_deg

_KEY_GAP_DEG = 13.0  # The least between key views. Less leaves each of them too few photos.
_RING_HEIGHT_DEG = 15.0  # Key views that come no farther than this above one another form a ring.
_STACKED_DEG = 20.0  # The azimuth within which two key views count as above one another.
_AZIMUTH_STEP_DEG, _ELEVATION_STEP_DEG = 6.0, 11.0


def directions(angles_deg: Array) -> Array:
    """Unit vectors (..., 3) from the object to cameras at azimuths and elevations (..., 2)."""
    return -_rotations(angles_deg)[..., 2, :]


def projections(angles_deg: Array) -> Array:
    """The matrices (..., 2, 3) that take the object's points to those cameras' pictures."""
    return _rotations(angles_deg)[..., :2, :]


def angles_of(vectors: Array) -> Array:
    """Azimuths and elevations (..., 2): the inverse of `directions`."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.stack([np.arctan2(y, x) % (2 * np.pi), np.arctan2(z, np.hypot(x, y))], axis=-1))


def _rotations(angles_deg: Array) -> Array:
    return view_rotation(np.concatenate([angles_deg, np.zeros_like(angles_deg[..., :1])], axis=-1))


def key_frames(angles_deg: Array) -> list[int]:
    """The frames of a walk-around (F, 2) that become key views: each that is far enough from the earlier."""
    towards, chosen = directions(angles_deg), [0]
    for index in range(1, len(towards)):
        if (towards[chosen] @ towards[index]).max() < np.cos(np.radians(_KEY_GAP_DEG)):
            chosen.append(index)
    return chosen


@dataclass(frozen=True, eq=False)
class Places:
    """P viewpoints on a sphere.

    Attributes:
        angles_deg: (P, 2) azimuth and elevation.
        faces: (P,) the triangle T of each.
        blends: (P, C) its morphing parameter S: the weights of the triangle's corners.
        postwarps: (P, 2, 2) from the triangle's plane to the picture.
    """

    angles_deg: Array
    faces: Array
    blends: Array
    postwarps: Array


@dataclass(frozen=True, eq=False)
class Sphere:
    """G key views `angles_deg` (G, 2), and `faces` (T, C) of them: triangles, or the segments of a ring."""

    angles_deg: Array
    faces: Array

    @classmethod
    def through(cls, angles_deg: Array) -> "Sphere":
        gaps = np.abs(wrapped_deg(angles_deg[:, None] - angles_deg))
        stacked = ((gaps[..., 0] < _STACKED_DEG) & (gaps[..., 1] > _RING_HEIGHT_DEG)).any(axis=1)
        if stacked.mean() < 0.4:
            return cls._ring(angles_deg)
        from scipy.spatial import ConvexHull

        hull = ConvexHull(directions(angles_deg))
        # The hull also has a floor under the lowest ring, and a lid where nobody filmed from above.
        return cls(angles_deg, hull.simplices[-hull.equations[:, 3] > np.cos(np.radians(50))].astype(int))

    @classmethod
    def _ring(cls, angles_deg: Array) -> "Sphere":
        """Where the walk jumped, key views are added, for other photos to fill."""
        ordered = angles_deg[np.argsort(angles_deg[:, 0] % 360)]
        steps = (np.roll(ordered, -1, axis=0) - ordered + (0, 180)) % 360 - (0, 180)
        counts = np.ceil(steps[:, 0] / (2 * _KEY_GAP_DEG)).astype(int)
        between = [
            at + step * i / n for at, step, n in zip(ordered, steps, counts, strict=True) for i in range(1, n)
        ]
        every = np.vstack([angles_deg, *between])
        order = np.argsort(every[:, 0] % 360)
        return cls(every, np.column_stack([order, np.roll(order, -1)]))

    @property
    def is_ring(self) -> bool:
        return self.faces.shape[1] == 2

    @cached_property
    def _corners(self) -> Array:
        return directions(self.angles_deg)[self.faces]

    @cached_property
    def _planes(self) -> Array:
        """The axes (T, 3, 2) of each face's plane, which is equally far from all its cameras."""
        normals = np.linalg.pinv(self._corners).sum(axis=2)
        return projections(angles_of(normals)).swapaxes(1, 2)

    @cached_property
    def prewarps(self) -> Array:
        """The maps H (T, C, 2, 2) from each corner's picture to its face's plane."""
        return np.linalg.inv(projections(self.angles_deg)[self.faces] @ self._planes[:, None])

    def prewarped(self, points: Array) -> Array:
        """Where 3D `points` (K, 3) lie at each face's corners (T, K, C, 2)."""
        return np.einsum("tcij,kj->tkci", self.prewarps @ projections(self.angles_deg)[self.faces], points)

    def places(self, angles_deg: Array) -> Places:
        """The viewpoints (P, 2), each moved to the nearest that the sphere covers."""
        wanted = directions(angles_deg)
        if self.is_ring:  # Seen from above, so that the azimuth alone decides.
            blends = np.einsum("pi,tic->ptc", wanted[:, :2], np.linalg.pinv(self._corners[..., :2]))
        else:
            blends = np.einsum("pi,tic->ptc", wanted, np.linalg.pinv(self._corners))
        inside = blends.min(axis=2) > -1e-9
        blends = np.maximum(blends, 1e-12)
        blends /= blends.sum(axis=2, keepdims=True)
        reached = np.einsum("ptc,tci->pti", blends, self._corners)
        nearness = np.einsum("pti,pi->pt", reached, wanted) / np.linalg.norm(reached, axis=2)
        faces, each = (nearness + inside).argmax(axis=1), np.arange(len(wanted))
        # The azimuth is kept: near the pole it says how the picture is turned.
        moved = np.column_stack([angles_deg[:, 0] % 360, angles_of(reached[each, faces])[:, 1]])
        return Places(moved, faces, blends[each, faces], projections(moved) @ self._planes[faces])

    @cached_property
    def lattice(self) -> Places:
        """The viewpoints that a search tries: the key views, then a fine grid."""
        low, high = self.angles_deg[:, 1].min(), self.angles_deg[:, 1].max()
        rows = np.linspace(low, high, 1 if self.is_ring else round((high - low) / _ELEVATION_STEP_DEG) + 1)
        grid = np.stack(np.meshgrid(np.arange(0, 360, _AZIMUTH_STEP_DEG), rows), axis=-1).reshape(-1, 2)
        return self.places(np.vstack([self.angles_deg, grid]))

    def weights(self, places: Places) -> Array:
        """How much each key view contributes to each place (P, G)."""
        spread = np.zeros((len(places.faces), len(self.angles_deg)), np.float32)
        np.put_along_axis(spread, self.faces[places.faces], places.blends, axis=1)
        return spread

    @cached_property
    def neighbours(self) -> Array:
        """(G, G) 1 for two key views that share a face."""
        joined = np.zeros((len(self.angles_deg),) * 2, np.float32)
        joined[self.faces[:, :, None], self.faces[:, None]] = 1
        return joined - np.diag(joined.diagonal())
