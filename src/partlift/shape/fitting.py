"""The continuous fit of pose, shape and focal length to 2D landmarks; Hejrati (2015), eq. 2.12.

Unlike the paper's it is under full perspective, robust, and has priors and a covariance.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from partlift.arrays import Array, Points2D, Points3D, Rotations
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, camera_from_sight
from partlift.shape import grid
from partlift.shape.descent import COEFFICIENTS, LOG_FOCAL, LOG_SCALE, U, V, descend
from partlift.shape.frames import Frames
from partlift.shape.morphable import ShapeModel

VIEWS = grid.sphere_views(300)  # 12 degrees apart, well inside the basin of a fit.
_HELD = 1e-6  # The standard deviation of a quantity that is given.
_GRID_NOISE = 0.04  # In model units: what the grid's spacing, perspective and deformation add to a residual.


@dataclass(frozen=True, eq=False)
class Prior:
    """Gaussian beliefs in place of the shape's own. Each broadcasts over the readings.

    Attributes:
        coefficients: (B,) their mean.
        coefficient_sigma: Their standard deviation, a number or (B,); 0 holds them fixed.
        coefficient_precision: (B, B) in place of `coefficient_sigma`.
        focal_px: The focal length, for photos without a camera.
        log_focal_sigma: The standard deviation of its logarithm; 0 holds it fixed.
        place: (3,) the pixel of the object's origin, from the principal point, and the logarithm of the
            pixels that a model unit spans there. A fit from rotations starts at it.
        place_sigma: (3,) their standard deviations.
    """

    coefficients: Array | float = 0.0
    coefficient_sigma: Array | float = 1.0
    coefficient_precision: Array | None = None
    focal_px: Array | float | None = None
    log_focal_sigma: Array | float | None = None
    place: Array | None = None
    place_sigma: Array | tuple[float, float, float] = (1e4, 1e4, 3.0)


@dataclass(frozen=True, eq=False)
class Fits:
    """N fitted readings. An integer index gives one, without the leading axis.

    Attributes:
        rotation: (N, 3, 3) object frame to camera frame.
        state: (N, P) as `partlift.shape.descent` lays it out; the properties read it.
        points_px: (N, K, 2) the projected shape.
        pinhole_px: (N, K, 2) the same without distortion, from the principal point.
        points_sigma_px: (N, K) the posterior standard deviation of each, along one axis.
        noise_px: (N, K) how far a true landmark lies from the projected shape besides: `ShapeModel.noise`.
        cost: (N,) the negative log posterior. It compares readings that have the same landmarks missing.
        covariance: (N, P, P) of `state`, whose first three entries are turns about the camera's axes.
        jacobian: (N, K, 2, P) of `pinhole_px`.
    """

    rotation: Rotations
    state: Array
    points_px: Points2D
    pinhole_px: Points2D
    points_sigma_px: Array
    noise_px: Array
    cost: Array
    covariance: Array
    jacobian: Array
    frames: Frames

    def __len__(self) -> int:
        return len(self.cost)

    def __getitem__(self, index: Any) -> "Fits":
        return Fits(*(getattr(self, field.name)[index] for field in fields(self)))

    def without_jacobian(self) -> "Fits":
        """The same in a fraction of the memory, for keeping many."""
        return replace(self, jacobian=np.empty((*self.jacobian.shape[:-1], 0)))

    @property
    def coefficients(self) -> Array:
        return self.state[..., COEFFICIENTS:]

    @property
    def focal_px(self) -> Array:
        return np.exp(self.state[..., LOG_FOCAL])

    @property
    def scale_px(self) -> Array:
        """The pixels that a model unit spans at the object's origin."""
        return np.exp(self.state[..., LOG_SCALE])

    @property
    def pose(self) -> Pose:
        """Of `ShapeModel.instance(coefficients)`, in model units."""
        return Pose(self.rotation, _ray(self.state) / self.scale_px[..., None])

    @property
    def sight_from_object(self) -> Rotations:
        return self.pose.sight_from_object

    @property
    def camera(self) -> Camera:
        """The camera of a single reading: the one given, or the estimate."""
        return self.frames.cameras[0] or Camera.centred(
            float(self.focal_px), *self.frames.size_px[0].tolist()
        )


def fit(
    shape: ShapeModel,
    points_px: Points2D,
    sigma_px: Array,
    frames: Frames,
    start: Rotations | Fits,
    prior: Prior | None = None,
    iterations: int = 20,
) -> Fits:
    """The peak of the posterior next to `start`, for N readings at once.

    Args:
        shape: The category's.
        points_px: (N, K, 2) the landmarks.
        sigma_px: (N, K) their standard deviations, infinite where one is missing.
        frames: Their photos.
        start: Rotations (N, 3, 3) from the object to the line of sight, or earlier fits.
        prior: What is known besides.
        iterations: The most steps to take.
    """
    prior = prior or Prior()
    targets, sigma = pinhole(points_px, sigma_px, frames)
    count, size = len(targets), COEFFICIENTS + len(shape.basis)
    centre, precision = _gaussian(shape, frames, prior, count)
    state = centre.copy()
    if isinstance(start, Fits):
        rotation = np.array(start.rotation, order="C")
        state[:, : min(size, start.state.shape[1])] = start.state[:, :size]
    else:
        if prior.place is None:
            state[:, U:LOG_FOCAL] = _place(shape, targets, sigma, start)
        # No landmark may start behind the lens.
        nearest = np.maximum(-(start[:, 2] @ shape.mean.T).min(1), 1e-3)
        state[:, LOG_SCALE] = np.minimum(state[:, LOG_SCALE], state[:, LOG_FOCAL] + np.log(0.7 / nearest))
        rotation = camera_from_sight(_ray(state)) @ start
    if prior.place is None:
        centre[:, U:LOG_FOCAL] = state[:, U:LOG_FOCAL]

    projected, jacobian = np.empty((*sigma.shape, 3)), np.empty((*targets.shape, size))
    root, cost = np.zeros((count, size, size)), np.empty(count)
    shapes = np.concatenate([shape.mean[None], shape.basis]).transpose(1, 2, 0)
    view = np.vstack([np.linalg.cholesky(shape.views.up_precision).T, shape.views.up])
    given = (shapes, shape.noise, shape.up_axes, view, targets, sigma, centre, precision)
    # One layout for every call, so that the descent is compiled once.
    arrays = (np.array(array, float, order="C") for array in given)
    descend(*arrays, iterations, rotation, state, projected, jacobian, root, cost)  # type: ignore[call-arg, arg-type]

    spread = jacobian.reshape(count, 2 * sigma.shape[1], size) @ root.swapaxes(1, 2)
    spread = spread.reshape(*sigma.shape, 2 * size)
    return Fits(
        rotation=rotation,
        state=state,
        points_px=frames.from_pinhole(projected[..., :2]),
        pinhole_px=projected[..., :2],
        points_sigma_px=np.sqrt(np.einsum("nkp,nkp->nk", spread, spread) / 2),
        noise_px=shape.noise * projected[..., 2],
        cost=cost,
        covariance=root.swapaxes(1, 2) @ root,
        jacobian=jacobian,
        frames=frames,
    )


def solve(
    shape: ShapeModel, points_px: Points2D, sigma_px: Array, frames: Frames, prior: Prior | None = None
) -> Fits:
    """The best fit of each of N readings, with no start. The arguments are those of `fit`."""
    starts = likely_views(shape, points_px, sigma_px, frames, count=8)
    tried = [fit(shape, points_px, sigma_px, frames, start, prior) for start in starts.swapaxes(0, 1)]
    return pick(tried, np.argmin([fits.cost for fits in tried], axis=0))


def pick(tried: list[Fits], choice: Array) -> Fits:
    """Each reading's row from the entry of `tried` that `choice` (N,) names."""
    rows = [np.flatnonzero(choice == index) for index in range(len(tried))]
    return joined([(each, fits[each]) for each, fits in zip(rows, tried, strict=True)], tried[0].frames)


def joined(parts: list[tuple[Array, Fits]], frames: Frames) -> Fits:
    """One batch from `parts`: each has the rows that it takes, and their fits."""
    order = np.argsort(np.concatenate([rows for rows, _ in parts]))
    names = [field.name for field in fields(Fits) if field.name != "frames"]
    columns = {name: np.concatenate([getattr(fits, name) for _, fits in parts])[order] for name in names}
    return Fits(**columns, frames=frames)


def likely_views(
    shape: ShapeModel,
    points_px: Points2D,
    sigma_px: Array,
    frames: Frames,
    count: int,
    view_costs: Array | float = 0.0,
) -> Rotations:
    """(N, count, 3, 3) distinct starts for `fit`, the best first. `view_costs` (N, V) add to `VIEWS`' own."""
    targets, sigma = pinhole(points_px, sigma_px, frames)
    seen = np.isfinite(sigma)
    # Seen along its own line of sight, an object at the edge of a wide frame is not stretched.
    focal = np.exp(_gaussian(shape, frames, Prior(), len(targets))[0][:, LOG_FOCAL, None, None])
    rays = np.concatenate([targets / focal, np.ones_like(sigma)[..., None]], axis=-1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    rays = rays @ camera_from_sight((rays * seen[..., None]).sum(1) + np.array([0, 0, 1e-9]))
    points = (rays[..., 0] + 1j * rays[..., 1]) / np.maximum(rays[..., 2], 0.2)

    size = np.sqrt(np.sum(grid.squared(points) * seen, axis=1) / np.maximum(seen.sum(1), 1))[:, None] + 1e-9
    variance = shape.noise**2 + _GRID_NOISE**2 + (sigma / focal[:, 0] / (3 * size)) ** 2
    moments = grid.Moments.of(shape.mean, VIEWS, points / size, 1 / variance)
    factor = moments.cross / moments.shape_energy + 1e-6
    freedom = np.maximum(seen.sum(1, keepdims=True) - 1, 1)
    costs = 2 * freedom * np.log1p(moments.error(factor) / (4 * 9 * freedom)) + view_costs
    if len(shape.up_axes) == 1:
        up = 1j * VIEWS[:, 1, 2] * factor / np.abs(factor)
        costs += shape.views.cost(np.stack(np.broadcast_arrays(up.real, up.imag, VIEWS[:, 2, 2]), axis=-1))
    chosen = grid.distinct_best(costs, VIEWS, count, apart_deg=32)
    return grid.tilted(VIEWS[chosen], np.take_along_axis(factor, chosen, axis=1))


def _ray(state: Array) -> Points3D:
    return np.concatenate([state[..., U : V + 1], np.exp(state[..., LOG_FOCAL, None])], axis=-1)


def pinhole(points_px: Points2D, sigma_px: Array, frames: Frames) -> tuple[Points2D, Array]:
    """As `Frames.to_pinhole`, whatever the missing points hold."""
    seen = np.isfinite(sigma_px) & np.isfinite(points_px).all(-1)
    points_px = np.where(seen[..., None], points_px, frames.size_px[:, None] / 2)
    return frames.to_pinhole(points_px, np.where(seen, np.maximum(sigma_px, 1e-3), np.inf))


def _gaussian(shape: ShapeModel, frames: Frames, prior: Prior, count: int) -> tuple[Array, Array]:
    """The centre (N, P) and the precision (N, P, P) of the prior on the state."""
    size = COEFFICIENTS + len(shape.basis)
    centre, sigma = np.zeros((count, size)), np.ones((count, size))  # A radian keeps a free turn finite.
    unknown = np.isnan(frames.focal_px)
    usual = (
        frames.size_px.max(1) * np.exp(shape.views.log_focal) if prior.focal_px is None else prior.focal_px
    )
    leeway = shape.views.log_focal_sigma if prior.log_focal_sigma is None else prior.log_focal_sigma
    centre[:, LOG_FOCAL] = np.log(np.where(unknown, usual, frames.focal_px))
    sigma[:, LOG_FOCAL] = unknown * leeway
    centre[:, U:LOG_FOCAL] = 0 if prior.place is None else prior.place
    sigma[:, U:LOG_FOCAL] = prior.place_sigma
    centre[:, COEFFICIENTS:], sigma[:, COEFFICIENTS:] = prior.coefficients, prior.coefficient_sigma
    precision = np.eye(size) / np.maximum(sigma, _HELD)[:, None] ** 2
    if prior.coefficient_precision is not None:
        precision[:, COEFFICIENTS:, COEFFICIENTS:] = prior.coefficient_precision
    return centre, precision


def _place(shape: ShapeModel, targets: Points2D, sigma: Array, sight_from_object: Rotations) -> Array:
    """U, V and LOG_SCALE (N, 3) that give the turned mean shape the centroid and the spread of `targets`."""
    weights = 1 / (sigma + np.minimum(sigma.min(1, keepdims=True), 1) + 2) + 1e-12
    weights = (weights / weights.sum(1, keepdims=True))[:, None]
    both = np.concatenate([targets, shape.mean @ sight_from_object[:, :2].swapaxes(1, 2)], axis=-1)
    centres = weights @ both
    spreads = (weights @ (both - centres) ** 2)[:, 0]
    scale = np.sqrt((spreads[:, :2].sum(1) + 1e-2) / (spreads[:, 2:].sum(1) + 1e-6))[:, None]
    return np.concatenate([centres[:, 0, :2] - scale * centres[:, 0, 2:], np.log(scale)], axis=1)
