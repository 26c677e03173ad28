"""Which way a tracked object faces. One frame may take its front for its back; the frames together vote."""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Rotations
from partlift.geometry.pose import angle_between_deg
from partlift.model.tracking.motion import Turning
from partlift.parts.alignment import Alignment
from partlift.shape.morphable import ShapeModel

_SAME_READING_DEG = 40
_DOUBT = 0.1  # However sure a frame is, it may be wrong: this bounds its vote.
_MEMORY_SECONDS = 2.0  # Over which votes fade, so that a track that began wrong can still change its mind.
_RIVALS = 3
_LEAST_SIGMA_RAD = np.radians(3.0)  # A fit's own covariance leaves out the errors that all its parts share.
_SHARP_PX = 170  # A smaller object is a blur in its crop, so the frames in which it is nearer count for more.
_LOST_RAD = 0.5  # How far off a lost reading is that still passes for the same one.
_HALF_TURN = np.diag([-1.0, -1, 1])


@dataclass(frozen=True, eq=False)
class Bearing:
    """One belief about the object's rotation.

    Attributes:
        turning: The smoothed rotation.
        votes: Its log odds against a belief that no frame has backed.
        reading: Which reading of the latest frame it rests on.
        turn: (3, 3) the turn of the object's own frame that brings that reading in line with it.
    """

    turning: Turning
    votes: float
    reading: int
    turn: Rotations


def _vote(chance: float, alignment: Alignment) -> float:
    return float(np.log1p(chance * (1 - alignment.lost) / _DOUBT))


def revised(
    bearings: list[Bearing],
    alignment: Alignment,
    shape: ShapeModel,
    seconds: float,
    flowed: tuple[Array, Array] | None,
) -> list[Bearing]:
    """The beliefs after one more frame, the strongest first. `flowed` is as for `Turning.after`."""
    fits, count = alignment.fits, len(alignment.chances)
    least_rad = _LEAST_SIGMA_RAD * max(1.0, _SHARP_PX / fits.scale_px[0]) ** 2
    variance = np.diagonal(fits.covariance, axis1=1, axis2=2)[:, :3]
    sigma_rad = np.sqrt(variance + least_rad**2 + alignment.lost * _LOST_RAD**2)
    # A reading that is back to front still tells how the object has turned, though it votes against.
    turns = np.concatenate([shape.turns, shape.turns @ _HALF_TURN])
    chances = np.outer(alignment.chances, np.arange(len(turns)) < len(shape.turns))
    candidates = fits.rotation[:, None] @ turns

    kept, taken = [], np.zeros(count, bool)
    for bearing in bearings:
        turning = bearing.turning.after(seconds, flowed)
        gate = _SAME_READING_DEG + 2 * np.degrees(np.sqrt(turning.turn.variance.max()))
        gaps = angle_between_deg(candidates, turning.rotation)
        fitness = np.where(
            gaps < gate, np.log(chances + _DOUBT * alignment.chances[:, None]) - gaps / 20, -np.inf
        )
        reading, turn = map(int, np.unravel_index(fitness.argmax(), fitness.shape))
        votes = bearing.votes * np.exp(-seconds / _MEMORY_SECONDS)
        if np.isfinite(fitness[reading, turn]):
            turning = turning.seeing(candidates[reading, turn], sigma_rad[reading])
            taken[reading] |= chances[reading, turn] > 0
            kept.append(
                Bearing(turning, votes + _vote(chances[reading, turn], alignment), reading, turns[turn])
            )
        else:
            kept.append(Bearing(turning, votes, 0, fits.rotation[0].T @ turning.rotation))

    for reading in np.flatnonzero(~taken).tolist():
        votes = _vote(alignment.chances[reading], alignment)
        kept.append(
            Bearing(Turning.at(fits.rotation[reading], sigma_rad[reading]), votes, reading, np.eye(3))
        )
    kept.sort(key=lambda each: -each.votes)
    distinct: list[Bearing] = []
    for each in kept:
        others = np.reshape([other.turning.rotation for other in distinct], (-1, 1, 3, 3))
        if (angle_between_deg(others @ shape.turns, each.turning.rotation) > _SAME_READING_DEG / 2).all():
            distinct.append(each)
    return distinct[:_RIVALS]


def turned(alignment: Alignment, shape: ShapeModel, bearings: list[Bearing]) -> Alignment:
    """The frame's readings as the bearings have them: each landmark takes over from the nearest to it."""
    readings = np.array([each.reading for each in bearings])
    fits, moved = alignment.fits[readings], shape.mean @ np.array([each.turn.T for each in bearings])
    gaps = moved[:, :, None] - shape.mean
    nearest = np.linalg.norm(gaps, axis=-1).argmin(axis=-1)
    left = np.take_along_axis(gaps, nearest[..., None, None], axis=2)[:, :, 0]
    left_px = (left @ fits.sight_from_object.swapaxes(1, 2))[..., :2] * fits.scale_px[:, None, None]
    doubt_px, rows = np.linalg.norm(left_px, axis=-1) / 2, (readings[:, None], nearest)
    votes: Array = np.exp([each.votes - bearings[0].votes for each in bearings])
    return replace(
        alignment,
        chances=votes / votes.sum(),
        fits=replace(fits, rotation=fits.rotation @ np.array([each.turn for each in bearings])),
        keypoints_px=alignment.keypoints_px[rows] + left_px,
        sigma_px=np.hypot(alignment.sigma_px[rows], doubt_px),
        seen=alignment.seen[rows],
        measured_px=alignment.measured_px[rows] + left_px,
        measured_sigma_px=np.hypot(alignment.measured_sigma_px[rows], doubt_px),
    )
