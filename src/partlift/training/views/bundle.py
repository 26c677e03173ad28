"""Bundle adjustment of a walk-around, in which each cell of each frame has a depth of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from partlift.arrays import Array, Points2D, Points3D
from partlift.geometry.pose import view_rotation
from partlift.training.views.frames import Frames

# A camera's row: azimuth, elevation and tilt in radians, then the log of its zoom, and its shift.
AZIMUTH, ELEVATION, TILT, LOG_ZOOM, SHIFT = 0, 1, 2, 3, slice(4, 6)
CAMERA_SIZE = 6
_MATCH_SIGMA = 0.1  # In the object's radius, as are all lengths here.
_SHARP_SIGMA = 0.02
_DEPTH_SIGMA = 0.6  # About the bulge.
_CAMERA_SIGMAS = np.array([30, 3, 0.01, 0.3, 0.1, 0.1])  # About 0.
_NEARNESS_SIGMA = 0.01
_STEP = 1e-4


@dataclass(frozen=True, eq=False)
class Scene:
    """`cameras` (F, 6), each frame's cells' `depths` (N,) beyond the middle, and 1 / the distance."""

    cameras: Array
    depths: list[Array]
    nearness: float = 0.0

    def points(self, frames: Frames, index: int) -> Points3D:
        """Where a frame's cells are on the object (N, 3)."""
        owners = np.full(len(frames.points[index]), index)
        return _lifted(self.cameras, owners, frames.points[index], self.depths[index], self.nearness)


def _lifted(cameras: Array, owners: Array, points: Points2D, depths: Array, nearness: float) -> Points3D:
    own = cameras[owners]
    flat = (points - own[:, SHIFT]) * (np.exp(-own[:, LOG_ZOOM]) * (1 + nearness * depths))[:, None]
    rotations = view_rotation(np.degrees(cameras[:, :3]))[owners]
    return np.einsum("nij,ni->nj", rotations, np.column_stack([flat, depths]))


def _projected(cameras: Array, owners: Array, points: Points3D, nearness: float) -> Points2D:
    own = cameras[owners]
    seen = np.einsum("nij,nj->ni", view_rotation(np.degrees(cameras[:, :3]))[owners], points)
    zoom = np.exp(own[:, LOG_ZOOM]) / np.maximum(1 + nearness * seen[:, 2], 0.2)
    return seen[:, :2] * zoom[:, None] + own[:, SHIFT]


class Bundle:
    """The matches between some pairs of frames."""

    def __init__(self, frames: Frames, pairs: Sequence[tuple[int, int]]) -> None:
        self._starts = np.cumsum([0, *map(len, frames.points)])
        self._bulges = np.concatenate(frames.bulges)
        found = [frames.sharp_matches(a, b) for a, b in pairs]
        self._from, self._to = np.repeat(pairs, [len(each.cells) for each in found], axis=0).T
        cells, self._there, cosines, sharp = map(np.concatenate, zip(*found, strict=True))
        self._cells = self._starts[self._from] + cells
        self._here = np.vstack(frames.points)[self._cells]
        self._sigmas = np.where(sharp, _SHARP_SIGMA, _MATCH_SIGMA)[:, None]
        self._trust = cosines**2

    def misfit(self, scene: Scene) -> float:
        """The matches' mean robust error."""
        errors = self._errors(scene.cameras, scene.cameras, np.concatenate(scene.depths), scene.nearness)
        return float(np.average(np.log1p((errors**2).sum(axis=1)), weights=self._trust))

    def adjusted(self, scene: Scene, rules: Array, targets: Array, rounds: int) -> Scene:
        """Gauss-Newton under a Cauchy loss. `rules` (R, F, 6) times the cameras should be `targets` (R,)."""
        cameras, depths, nearness = scene.cameras, np.concatenate(scene.depths), scene.nearness
        rules = np.pad(rules.reshape(len(rules), -1), ((0, 0), (0, 1)))
        loose = np.append(np.tile(_CAMERA_SIGMAS, len(cameras)), _NEARNESS_SIGMA) ** -2.0
        for _ in range(rounds):
            errors = self._errors(cameras, cameras, depths, nearness)
            root = np.sqrt(self._trust / (1 + (errors**2).sum(axis=1)))[:, None]
            by_camera, by_depth = self._slopes(cameras, depths, nearness, errors, root)
            errors, state = (root * errors).ravel(), np.append(cameras, nearness)
            # The depths are independent of one another, and are eliminated first.
            firmness = (by_depth.T @ by_depth).diagonal() + _DEPTH_SIGMA**-2
            slope = by_depth.T @ errors + (depths + self._bulges) * _DEPTH_SIGMA**-2
            coupling = by_depth.T @ by_camera
            eased = sparse.diags_array(1 / firmness) @ coupling
            system = (
                (by_camera.T @ by_camera - coupling.T @ eased).toarray()
                + rules.T @ rules
                + np.diag(loose + 1)
            )
            gradient = (
                by_camera.T @ errors - eased.T @ slope + rules.T @ (rules @ state - targets) + loose * state
            )
            step = -np.linalg.solve(system, gradient)
            depths = (depths - slope / firmness - eased @ step).clip(-4, 4)
            cameras = cameras + step[:-1].reshape(cameras.shape)
            nearness = float(np.clip(nearness + step[-1], 0, 0.25))
        return Scene(cameras, np.split(depths, self._starts[1:-1]), nearness)

    def _errors(self, sources: Array, targets: Array, depths: Array, nearness: float) -> Array:
        points = _lifted(sources, self._from, self._here, depths[self._cells], nearness)
        return (_projected(targets, self._to, points, nearness) - self._there) / self._sigmas

    def _slopes(
        self, cameras: Array, depths: Array, nearness: float, errors: Array, root: Array
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The weighted errors' derivatives: by the cameras and then the nearness, and by the depths."""
        moved, columns = [], []
        for index, nudge in enumerate(_STEP * np.eye(CAMERA_SIZE)):
            moved += [
                self._errors(sources, targets, depths, nearness)
                for sources, targets in ((cameras + nudge, cameras), (cameras, cameras + nudge))
            ]
            columns += [CAMERA_SIZE * self._from + index, CAMERA_SIZE * self._to + index]
        moved.append(self._errors(cameras, cameras, depths, nearness + _STEP))
        columns.append(np.full(len(errors), cameras.size))

        def matrix(nudged: list[Array], places: list[Array], width: int) -> sparse.csr_array:
            values = np.stack([root * (each - errors) / _STEP for each in nudged], axis=2)
            where = np.repeat(np.stack(places, axis=1), 2, axis=0)
            starts = len(nudged) * np.arange(errors.size + 1)
            return sparse.csr_array((values.ravel(), where.ravel(), starts), shape=(errors.size, width))

        deeper = self._errors(cameras, cameras, depths + _STEP, nearness)
        return matrix(moved, columns, cameras.size + 1), matrix([deeper], [self._cells], len(depths))
