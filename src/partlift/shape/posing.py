"""The pose of a labelled object, from its landmarks, its flags and its box together."""

from dataclasses import dataclass, field

import numpy as np

from partlift.arrays import Array, Rotations
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.shape.fitting import VIEWS, Fits, Prior, fit, likely_views, pick, pinhole
from partlift.shape.morphable import STUDENT_DOF, ShapeModel
from partlift.shape.observations import POSED, Observations
from partlift.shape.visibility import flag_weight, in_photo

_SAME_POSE_DEG = 25.0
_WRONG_FLAG = 0.04  # The chance that a flag contradicts the view, as on a label of the wrong side.
_BOX_WEIGHT = 0.5  # Opposite sides, and the landmarks themselves, tell partly the same story.


@dataclass(frozen=True, eq=False)
class Habits:
    """How a data set's boxes and flags relate to its shapes.

    Attributes:
        flag_weight: What one flag counts for.
        rate: (K,) the share of the landmarks facing the camera that are labelled visible.
        margin: (4,) in model units, by how much a box's left, top, right and bottom pass the landmarks.
        margin_sigma: (4,) the spread of that.
    """

    flag_weight: float
    rate: Array | float = 0.85
    margin: Array = field(default_factory=lambda: np.full(4, 0.05))
    margin_sigma: Array = field(default_factory=lambda: np.full(4, 0.15))

    @classmethod
    def of(cls, seen: Observations, fits: Fits, rate: Array) -> "Habits":
        gaps = np.ma.masked_array(margins(seen, fits), seen.cut)
        margin = np.ma.median(gaps, axis=0).filled(0.05)
        spread = np.ma.median(np.abs(gaps - margin), axis=0).filled(0.1)
        return cls(flag_weight(seen), rate, margin, 1.4 * spread + 0.02)

    def flag_costs(self, facing: Array) -> tuple[Array, Array]:
        """The costs (..., K) of landmarks being labelled visible, and of their not being so."""
        likely = (facing * self.rate).clip(_WRONG_FLAG, 1 - _WRONG_FLAG)
        return -self.flag_weight * np.log(likely), -self.flag_weight * np.log1p(-likely)

    def cost(self, shape: ShapeModel, seen: Observations, fits: Fits) -> Array:
        """The negative log evidence (N,) for the peak that each fit stands on."""
        facing = shape.facing(fits.sight_from_object) * (seen.visible | in_photo(fits.points_px, seen.frames))
        flags = np.where(seen.visible, *self.flag_costs(facing)).sum(1)
        gaps = (margins(seen, fits) - self.margin) / self.margin_sigma
        gaps = np.where(seen.cut, np.maximum(gaps, 0), gaps)
        box = _BOX_WEIGHT * 2 * np.log1p(gaps**2 / 3).sum(1)
        return fits.cost - np.linalg.slogdet(fits.covariance)[1] / 2 + flags + box


def margins(seen: Observations, fits: Fits) -> Array:
    """(N, 4) in model units, by how much each box's left, top, right and bottom pass the fitted shape."""
    low, high = seen.boxes[:, :2], seen.boxes[:, :2] + seen.boxes[:, 2:]
    return np.hstack([fits.points_px.min(1) - low, high - fits.points_px.max(1)]) / fits.scale_px[:, None]


def pose_labels(
    shape: ShapeModel, habits: Habits, seen: Observations, starts: int, earlier: Rotations | None = None
) -> tuple[Fits, Array]:
    """Each object's best fit, and the probability (N,) that its viewpoint is about right."""
    shown, hidden = habits.flag_costs(shape.facing(VIEWS))
    view_costs = seen.visible @ shown.T + ~seen.visible @ hidden.T
    views = list(
        likely_views(shape, seen.points_px, seen.sigma_px, seen.frames, starts, view_costs).swapaxes(0, 1)
    )
    views += [] if earlier is None else [earlier]
    sparse = seen.labelled.sum(1).max() < POSED
    tried = [
        fit(
            shape,
            seen.points_px,
            seen.sigma_px,
            seen.frames,
            view,
            _in_box(shape, habits, seen, view) if sparse else None,
        )
        for view in views
    ]
    costs = np.nan_to_num([habits.cost(shape, seen, fits) for fits in tried], nan=1e9)
    choice, rows = costs.argmin(0), np.arange(len(seen))
    best = pick(tried, choice)

    rotations = np.array([fits.rotation for fits in tried])
    apart = angle_between_deg(rotations[:, None], rotations)
    # Starts that reached one peak share its mass. Halved costs allow for a model that is not exact.
    mass = np.exp((costs.min(0) - costs) / 2) / (apart < _SAME_POSE_DEG / 2).sum(0)
    agreeing = (mass * (apart[choice, :, rows].T < _SAME_POSE_DEG)).sum(0) / mass.sum(0)
    variance = np.linalg.eigvalsh(best.covariance[:, :3, :3])[:, -1]
    trust = agreeing * -np.expm1(-(np.radians(_SAME_POSE_DEG) ** 2) / (2 * variance))
    # So few landmarks fit whatever they are, and leave no residual to show a wrong label.
    return best, trust * (seen.labelled.sum(1) / (2 * POSED) if sparse else 1)


def _in_box(shape: ShapeModel, habits: Habits, seen: Observations, views: Rotations) -> Prior:
    """The belief that the shape, seen from `views` (N, 3, 3), fills its box."""
    projected = shape.mean @ views[:, :2].swapaxes(1, 2)
    outline = boxes.from_corners(projected.min(1) - habits.margin[:2], projected.max(1) + habits.margin[2:])
    # A box round the part in view is too small, so the side that asks for more is believed.
    scale = (seen.boxes[:, 2:] / np.maximum(outline[:, 2:], 0.3)).max(1, keepdims=True)
    origin = boxes.centre(seen.boxes) - scale * boxes.centre(outline) - seen.frames.table[:, 2:4]
    sigma = np.hstack([scale, scale, np.ones_like(scale)]) * np.where(seen.cut.any(1), 0.4, 0.25)[:, None]
    return Prior(place=np.hstack([origin, np.log(scale)]), place_sigma=sigma)


def residuals(seen: Observations, fits: Fits) -> tuple[Array, Array, Array]:
    """Label less fit (N, K, 2) in undistorted pixels, its variance, and the weight that the fit gave it.

    The last two are (N, K), along one axis. Where there is no label they are infinite and 0.
    """
    labels, sigma = pinhole(seen.points_px, seen.sigma_px, seen.frames)
    gaps, variance = labels - fits.pinhole_px, sigma**2 + fits.noise_px**2
    return gaps, variance, (STUDENT_DOF + 2) / (STUDENT_DOF * variance + (gaps**2).sum(-1))


def surprise(seen: Observations, fits: Fits) -> Array:
    """(N, K) in standard deviations, how far each label is from where the object's others put it."""
    gaps, variance, weights = residuals(seen, fits)
    spread = fits.jacobian @ fits.covariance[:, None] @ fits.jacobian.swapaxes(-1, -2)
    spreads, axes = np.linalg.eigh(spread)
    kept = np.maximum(1 - weights[..., None] * spreads, 0.02)
    left_out = (gaps[..., None, :] @ axes)[..., 0, :] / kept
    return np.sqrt((left_out**2 / (variance[..., None] + spreads / kept)).sum(-1))
