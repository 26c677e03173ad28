"""The frames after the first turn, which may be far apart and at any height."""

from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array
from partlift.geometry.pose import arccos_deg, view_rotation, wrapped_deg
from partlift.training.views.bundle import Scene
from partlift.training.views.frames import Frames

_AZIMUTHS, _ELEVATIONS = np.arange(0, 360, 10.0), np.arange(-10, 90, 11.0)
_GRID = np.stack(np.meshgrid(_AZIMUTHS, _ELEVATIONS, [0.0], indexing="ij"), axis=-1).reshape(-1, 3)
_MOST_REFERENCES = 32
_SIGMA = 0.15  # Of a match's place, in the object's radius.
_SLACK_DEG = 15.0  # How far backwards a frame may seem to be.
_SAME_SIDE_DEG = 50.0
_NEAR_DEG = 22.0  # References count for less, the farther they are from the view that is tried.
# What the order of the frames is worth, against a best view's score of 1.
_BACKWARD, _LONGEST_STEP_DEG, _PER_DEGREE_UP = 0.3, 115.0, 0.002


def placed(frames: Frames, scene: Scene, references: Sequence[int], first: int, direction: float) -> Array:
    """Azimuths and elevations (F - first, 2) of the frames from `first` on, by Viterbi's method.

    The walk goes on in its `direction` (+1 or -1), and the `references` have their places in `scene`.
    """
    chosen = list(references)[:: -(-len(references) // _MOST_REFERENCES)]
    points = {index: scene.points(frames, index).astype(np.float32) for index in chosen}
    before = np.degrees(scene.cameras[first - 1 : first, :3])
    total, steps, origins = -_step_costs(before, direction)[0], _step_costs(_GRID, direction), []
    for index in range(first, len(frames)):
        if index > first:
            origins.append((total[:, None] - steps).argmax(axis=0))
            total = (total[:, None] - steps).max(axis=0)
        total = total + _scores(frames, index, scene, points)
    path = [int(total.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return _GRID[path[::-1], :2]


def evenly(frames: Frames, scene: Scene, first: int, direction: float) -> Array:
    """As `placed`, for an object that is too plain to have a 3D shape measured.

    Each whole turn is spaced evenly, and its elevation is measured from earlier frames of the same side.
    """
    angles_deg = np.degrees(scene.cameras[:, :2])
    onward = direction * placed(frames, scene, range(first), first, direction)[:, 0]
    onward = (onward + _SLACK_DEG) % 360 - _SLACK_DEG
    for turn in np.split(np.arange(first, len(frames)), np.flatnonzero(np.diff(onward) < -135) + 1):
        found = onward[turn - first]
        count = int(found.argmax()) + 1  # Frames after the farthest are no part of the round.
        even = 360 * np.arange(count) / count
        if count > 2 and np.ptp(found) > 0.75 * even[-1]:
            found[:count] = even + np.median(found[:count] - even)
        angles_deg[turn, 0] = direction * found
        heights_deg = []
        for index in turn:
            apart_deg = np.abs(wrapped_deg(angles_deg[: turn[0], 0] - angles_deg[index, 0]))
            beside = np.flatnonzero(apart_deg <= max(_SAME_SIDE_DEG, apart_deg.min())).tolist()
            below = max(beside, key=lambda other: frames.likeness(other, index))
            heights_deg.append(angles_deg[below, 1] + _climb_deg(frames, below, index))
        angles_deg[turn, 1] = np.median(heights_deg)
    return angles_deg[first:]


def _climb_deg(frames: Frames, a: int, b: int) -> float:
    """As the camera rises, what is nearest to it moves down."""
    cells, places, cosines, _ = frames.matches(a, b)
    terms = np.column_stack([frames.bulges[a][cells], frames.points[a][cells, 1], np.ones(len(cells))])
    sine, cosine, _ = np.linalg.lstsq(terms * cosines[:, None], places[:, 1] * cosines, rcond=None)[0]
    return float(np.degrees(np.arctan2(sine, cosine)))


def _step_costs(starts: Array, direction: float) -> Array:
    ahead = (direction * (_GRID[:, 0] - starts[:, :1]) + _SLACK_DEG) % 360 - _SLACK_DEG
    return _BACKWARD * (ahead > _LONGEST_STEP_DEG) + _PER_DEGREE_UP * np.abs(_GRID[:, 1] - starts[:, 1:2])


def _scores(frames: Frames, index: int, scene: Scene, points: dict[int, Array]) -> Array:
    """How well each view of the grid puts the references' cells where they are matched in one frame."""
    rotations = view_rotation(_GRID).astype(np.float32)
    sums, weights = np.zeros(len(_GRID)), np.zeros(len(_GRID))
    for reference, on_object in points.items():
        cells, places, cosines, _ = frames.matches(reference, index)
        if reference == index or len(cells) < 4:
            continue
        trust = (cosines**2 + 1e-6).astype(np.float32)
        share = trust / trust.sum()
        sight = view_rotation(np.degrees(scene.cameras[reference, :3]))[2]
        apart_deg = arccos_deg(rotations[:, 2] @ sight)
        tried = apart_deg < 90
        seen = rotations[tried, :2] @ (on_object[cells] - share @ on_object[cells]).T
        found = (places - share @ places).T.astype(np.float32)
        zooms = np.sqrt((found**2).sum(axis=0) @ share / ((seen**2).sum(axis=1) @ share + 1e-6))
        errors = ((zooms[:, None, None] * seen - found) ** 2).sum(axis=1) / (2 * _SIGMA**2)
        weight = np.exp(-((apart_deg[tried] / _NEAR_DEG) ** 2) / 2)
        sums[tried] += weight * (1 / (1 + errors) @ trust) / frames.masks[reference].sum()
        weights[tried] += weight
    scores = sums / (weights + 1e-4)
    return scores / max(scores.max(), 1e-9)
