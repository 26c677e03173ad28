"""A first, rigid shape from nothing: expectation-maximisation over a grid of weak-perspective views.

Each object keeps a distribution over views instead of its best one. That lets a random start escape wrong
poses, and it stops a flat object from stretching without end, as it could if every view were free to turn.
"""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points3D, Rotations
from partlift.geometry import boxes
from partlift.geometry.pose import MIRROR
from partlift.probability import logistic_step, sigmoid
from partlift.shape import grid
from partlift.shape.morphable import STUDENT_DOF
from partlift.shape.observations import Observations
from partlift.shape.visibility import flag_weight

_STARTS = 10
_SAMPLE = 120  # Objects. More steady the choice between starts, and each costs time.
_BOX_SHARE = 0.85  # Of the box that the landmarks span: it only sets the shape's size.
_SCALE_SIGMA, _CUT_SCALE_SIGMA = 0.2, 0.5  # Of the size that the box implies, whole and cut by the border.
_TILT_SIGMA = 0.12  # Radians, for a hand-held camera.
_FINEST = 0.02  # Of the box: the error that the grid's spacing alone leaves.
_FACING_GAIN = 3.0  # Logits by which a landmark that points at the camera is likelier to be seen.


@dataclass(frozen=True, eq=False)
class _Cameras:
    """One way in which photos are taken: `views` (V, 3, 3), their log prior, and whether tilt is small."""

    views: Rotations
    log_prior: Array
    upright: bool


@dataclass(frozen=True, eq=False)
class Rigid:
    """A shape (K, 3), its log evidence, and the likeliest view (N, 3, 3) of each object of `seen`."""

    points: Points3D
    evidence: float
    sight_from_object: Rotations
    seen: Observations
    upright: bool


def rigid_shape(seen: Observations, mirror: Array | None, hints: Array, rng: np.random.Generator) -> Rigid:
    """The best of several starts, up to a flip in depth. `hints` (K, 3) are the names' directions."""
    seen = seen.sample(_SAMPLE, rng)
    upright, anywhere = _upright_cameras(), _any_cameras()
    runs = []
    for start in range(_STARTS):
        points = 0.15 * rng.standard_normal(hints.shape) + 0.3 * hints * (start % 2)
        runs.append(_Run(seen, mirror, anywhere if start >= _STARTS - 2 else upright, points))
    for cameras in (upright, anywhere):
        runs.append(_Run(seen, mirror, cameras, _flat_start(seen, mirror, cameras.upright), sigma=0.05))
    for survivors, rounds in ((4, 12), (1, 14)):
        for run in runs:
            run.iterate(rounds)
        runs = sorted(runs, key=lambda run: -run.evidence)[:survivors]
        if survivors > 1:
            runs += [_Run(seen, mirror, run.cameras, run.points * MIRROR, run.sigma) for run in runs[:2]]
    best = runs[0]
    best.iterate(10)
    return Rigid(best.points, best.evidence, best.sight_from_object, seen, best.cameras.upright)


def _upright_cameras() -> _Cameras:
    views = grid.sphere_views(320, -25, 70)
    log_prior = -2.5 * np.log1p((np.degrees(np.arcsin(-views[:, 2, 2])) - 14) ** 2 / (4 * 14**2))
    return _Cameras(views, log_prior - np.logaddexp.reduce(log_prior), upright=True)


def _any_cameras() -> _Cameras:
    return _Cameras(grid.sphere_views(400), np.full(400, -np.log(400)), upright=False)


def _flat_start(seen: Observations, mirror: Array | None, upright: bool) -> Points3D:
    """The best-labelled object as a picture that stands or lies: all that can be known from one side."""
    best = seen.labelled.sum(1).argmax()
    labelled, points = seen.labelled[best], seen.points_px[best] @ np.array([1, -1j])
    points = labelled * (points - points[labelled].mean()) / boxes.longer_side(seen.boxes[best])
    if upright:
        return np.stack([np.zeros(len(points)), points.real, points.imag], axis=-1)
    if mirror is not None:
        points *= np.exp(-0.5j * np.angle((points * points[mirror]).sum()))
    return np.stack([points.real, points.imag, np.zeros(len(points))], axis=-1)


class _Run:
    """One start. Positions are in units of each object's box."""

    def __init__(
        self,
        seen: Observations,
        mirror: Array | None,
        cameras: _Cameras,
        points: Points3D,
        sigma: float = 0.2,
    ) -> None:
        self.seen, self.mirror, self.cameras, self.sigma = seen, mirror, cameras, sigma
        self.points = points if mirror is None else (points + points[mirror] * MIRROR) / 2
        self.labelled = seen.labelled
        self.targets = (seen.points_px - boxes.centre(seen.boxes)[:, None]) @ np.array([1, 1j])
        self.targets *= self.labelled / boxes.longer_side(seen.boxes)[:, None]
        self.scale_sigma = np.where(seen.cut.any(1), _CUT_SCALE_SIGMA, _SCALE_SIGMA)[:, None]
        self.weights = self.labelled.astype(float)
        self.features = np.hstack([np.ones((len(cameras.views), 1)), -cameras.views[:, 2]])
        self.facing = self._outwards()
        self.log_prior = cameras.log_prior
        self.evidence = -np.inf
        self.sight_from_object = np.zeros((0, 3, 3))

    def iterate(self, rounds: int) -> None:
        for _ in range(rounds):
            moments = grid.Moments.of(self.points, self.cameras.views, self.targets, self.weights)
            factor, posterior = self._expect(moments)
            self._reweigh(moments, factor, posterior.argmax(1))
            self._solve_points(moments, factor, posterior)
            self._learn_views(posterior)

    def _expect(self, moments: grid.Moments) -> tuple[Array, Array]:
        """Each object's scale and tilt in each view (N, V), and the posterior over views."""
        spans = np.maximum(np.ptp(moments.projected.real, axis=1), np.ptp(moments.projected.imag, axis=1))
        usual = _BOX_SHARE / (spans + 1e-9)
        scale_weight = (self.sigma / (usual * self.scale_sigma)) ** 2
        along = moments.cross.real if self.cameras.upright else np.abs(moments.cross)
        scale = (along + scale_weight * usual) / (moments.shape_energy + scale_weight)
        scale = np.maximum(scale, 0.2 * usual)
        if self.cameras.upright:
            tilt_weight = (self.sigma / (usual * _TILT_SIGMA)) ** 2
            across = moments.cross.imag / (moments.shape_energy + tilt_weight)
            factor, tilt_error = scale + 1j * across, tilt_weight * across**2
            tilt_room = 1 + moments.shape_energy / tilt_weight
        else:
            factor, tilt_error = moments.cross * (scale / (along + 1e-12)), 0.0
            tilt_room = 1 + 2 * np.pi * moments.shape_energy * (scale / self.sigma) ** 2
        error = moments.error(factor) + scale_weight * (scale - usual) ** 2 + tilt_error
        room = tilt_room * (1 + moments.shape_energy / scale_weight)
        log_joint = self.log_prior - error / (2 * self.sigma**2) - np.log(room) / 2

        likely, visible = sigmoid(self.features @ self.facing.T).clip(0.03, 0.97), self.seen.visible
        log_joint += flag_weight(self.seen) * (visible @ np.log(likely).T + ~visible @ np.log1p(-likely).T)
        peak = log_joint.max(1, keepdims=True)
        posterior = np.exp(np.maximum(log_joint - peak, -60))
        total = posterior.sum(1, keepdims=True)
        freedom = self.labelled.sum() - len(posterior)
        # The last term completes the Student likelihood that the weights stand for.
        self.evidence = (peak + np.log(total)).sum() - 2 * freedom * np.log(self.sigma)
        weights = self.weights[self.labelled]
        self.evidence += ((STUDENT_DOF + 2) * np.log(weights) - STUDENT_DOF * weights).sum() / 2
        self.evidence -= ((self.facing - self._outwards()) ** 2).sum() / (2 * _FACING_GAIN**2)
        return factor, posterior / total

    def _reweigh(self, moments: grid.Moments, factor: Array, best: Array) -> None:
        rows = np.arange(len(best))
        placed = factor[rows, best, None] * (moments.projected[best] - moments.shape_centre[rows, best, None])
        errors = grid.squared(moments.centred - placed)
        freedom = max(2 * self.labelled.sum() - 4.5 * len(best), 1)
        self.sigma = max(np.sqrt((self.weights * errors).sum() / freedom), 0.8 * self.sigma, _FINEST)
        self.weights = self.labelled * (STUDENT_DOF + 2) / (STUDENT_DOF + errors / self.sigma**2)
        self.sight_from_object = grid.tilted(self.cameras.views[best], factor[rows, best])

    def _solve_points(self, moments: grid.Moments, factor: Array, posterior: Array) -> None:
        plane = self.cameras.views[:, 0] + 1j * self.cameras.views[:, 1]
        strength = posterior * grid.squared(factor)
        outer = (plane[:, :, None] * plane[:, None].conj()).real.reshape(-1, 9)
        normal = (self.weights.T @ (strength @ outer)).reshape(-1, 3, 3) + (self.sigma / 0.4) ** 2 * np.eye(3)
        right = (self.weights * moments.centred).T @ ((posterior * factor) @ plane).conj()
        right = (right + self.weights.T @ ((strength * moments.shape_centre) @ plane.conj())).real
        if self.mirror is not None:
            normal = normal + normal[self.mirror] * np.outer(MIRROR, MIRROR)
            right = right + right[self.mirror] * MIRROR
        points = np.linalg.solve(normal, right[..., None])[..., 0]
        points -= points.mean(0)
        self.points = points / (np.ptp(points, axis=0).max() + 1e-9)

    def _learn_views(self, posterior: Array) -> None:
        """Which landmarks each view shows and, for a camera that is not upright, where it tends to be."""
        visible, trials = self.seen.visible.T @ posterior, posterior.sum(0)
        features = np.broadcast_to(self.features, (len(visible), *self.features.shape))
        self.facing = logistic_step(self.facing, features, visible, trials, self._outwards(), _FACING_GAIN)
        if self.mirror is not None:
            self.facing = (self.facing + self.facing[self.mirror] * np.r_[1, MIRROR]) / 2
        if not self.cameras.upright:
            mean = trials @ self.features[:, 1:] / (trials.sum() + 2)
            # The von Mises-Fisher distribution with this mean.
            log_prior = self.features[:, 1:] @ mean * (3 - mean @ mean) / (1 - mean @ mean)
            self.log_prior = log_prior - np.logaddexp.reduce(log_prior)

    def _outwards(self) -> Array:
        """(K, 4) facing weights by which the landmarks nearer the camera are the visible ones."""
        return np.hstack([np.zeros((len(self.points), 1)), _FACING_GAIN * outward_directions(self.points)])


def outward_directions(points: Points3D) -> Points3D:
    """(K, 3) the normals at the landmarks of an ellipsoid that is not much flatter than they are."""
    centred = points - points.mean(0)
    spread = centred.T @ centred
    normals = centred @ np.linalg.inv(spread + (0.02 * np.trace(spread) + 1e-12) * np.eye(3))
    return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
