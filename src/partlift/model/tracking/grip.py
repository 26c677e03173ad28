"""Holding on to an object between key frames: points on it are followed, and its sighting moves with them."""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.geometry import boxes
from partlift.geometry.pose import turn_between
from partlift.model.tracking.flow import Flow
from partlift.parts.alignment import Alignment, Sighting
from partlift.render.raster import rasterize
from partlift.shape.descent import LOG_FOCAL, LOG_SCALE, U, V
from partlift.shape.fitting import Fits, Prior, fit
from partlift.shape.morphable import ShapeModel, ViewPrior

_POINTS, _FEWEST_POINTS = 60, 6
_RIM = 0.08  # Of the box, on each side: a point there is as likely on the background.
_DEPTH_MAP_PX = 48
# As shares of the box's longer side: how closely a point follows the shape, and how far off it is given up.
_POINT_NOISE, _STRAY = 0.005, 0.04
_LEAST_NOISE_PX = 0.4
_LEAST_HELD, _FIRMLY_HELD = 0.35, 0.65  # Shares of the points: the object is lost; it needs another look.
_STALE_RAD, _STALE_GROWTH = np.radians(8), 0.12  # A change of view, or of log size, that needs another look.
_STALE_WARP = 0.012  # The same for an object with no shape: its points' median distance from a rigid move.
_DEPTH_DOUBT = 0.3  # The share by which a turn is misjudged, because the surface is not the object's own.
_FIT_DOUBT = 2.0  # Neighbouring points slip together, so the fit is less sure than it says.
_FLAT_PRIOR = ViewPrior(up_precision=1e-6 * np.eye(3))


@dataclass(frozen=True, eq=False)
class Grip:
    """The points (N, 2) of one object that were picked in a key frame, and where they are now.

    Attributes:
        key: The object in the key frame.
        held: (N,) which points are still followed.
        growth: With `shift_px`, the move that takes most of `start_px` to `now_px`; Kalal et al. (2010).
        solid: The points as a rigid shape on the object's surface, and `pose` its fit to `now_px`.
    """

    key: Sighting
    start_px: Points2D
    now_px: Points2D
    held: Array
    shift_px: Array
    growth: float = 1.0
    solid: ShapeModel | None = None
    pose: Fits | None = None

    @classmethod
    def on(cls, key: Sighting, shape: ShapeModel | None, flow: Flow) -> "Grip | None":
        """None for an object with too little texture."""
        points = flow.corners(boxes.grown(key.box, -_RIM * key.box[2:]), _POINTS)
        if len(points) < _FEWEST_POINTS:
            return None
        if shape is None or key.alignment is None:
            return cls(key, points, points, np.ones(len(points), bool), np.zeros(2))
        points, solid = _on_surface(points, shape, key.alignment.fits[0], key.box)
        held = np.ones(len(points), bool)
        return cls(key, points, points, held, np.zeros(2), 1.0, solid, key.alignment.fits[:1])

    @property
    def box(self) -> Box:
        return boxes.around(self._moved(boxes.corners(self.key.box)))

    @property
    def has_moved(self) -> bool:
        return bool(np.median(np.abs(self.now_px - self.start_px)[self.held].max(axis=1)) > _LEAST_NOISE_PX)

    @property
    def turn(self) -> tuple[Array, Array] | None:
        """The rotation vector (3,) since the key frame, and its standard deviations (3,)."""
        if self.pose is None or self.key.alignment is None:
            return None
        turn = turn_between(self.key.alignment.fits.rotation[0], self.pose.rotation[0])
        return turn, np.hypot(
            _FIT_DOUBT * np.sqrt(self.pose.covariance[0].diagonal()[:3]), _DEPTH_DOUBT * self._view_change
        )

    @property
    def is_stale(self) -> bool:
        """Whether the object has changed so much that the key frame no longer speaks for it."""
        if self.held.mean() < _FIRMLY_HELD or abs(np.log(self.growth)) > _STALE_GROWTH:
            return True
        if self.pose is None or self.key.alignment is None:
            gaps = np.linalg.norm(self._moved(self.start_px) - self.now_px, axis=1)
            return bool(np.median(gaps[self.held]) > _STALE_WARP * boxes.longer_side(self.box))
        return self._view_change > _STALE_RAD

    @property
    def _view_change(self) -> float:
        """In radians. A camera that only turns does not change the view."""
        assert self.pose is not None and self.key.alignment is not None
        views = (each.sight_from_object[0, 2] for each in (self.key.alignment.fits, self.pose))
        return float(np.linalg.norm(np.subtract(*views)))

    def followed(self, flow: Flow, guess_px: Array) -> "Grip | None":
        """In the next frame, in which it has moved by about `guess_px`; None if it is lost."""
        now, held = self.now_px.copy(), self.held.copy()
        now[self.held], held[self.held] = flow.follow(self.now_px[self.held], guess_px)
        if not _enough(held):
            return None
        growth, shift = _median_move(self.start_px[held], now[held])
        grip = replace(self, now_px=now, growth=growth, shift_px=shift)
        side = boxes.longer_side(grip.box)
        if self.solid is not None and self.pose is not None:
            # The fit is robust, so it must start near: from the last pose, moved as most of the points have.
            state = self.pose.state.copy()
            state[0, U : V + 1] += boxes.centre(grip.box) - boxes.centre(self.box)
            state[0, LOG_SCALE] += np.log(growth / self.growth)
            sigma = np.where(held, np.hypot(_LEAST_NOISE_PX, _POINT_NOISE * side), np.inf)
            start = replace(self.pose, state=state)
            lens = Prior(focal_px=start.focal_px, log_focal_sigma=0)
            pose = fit(self.solid, now[None], sigma[None], start.frames, start, lens, iterations=5)
            grip, expected = replace(grip, pose=pose), pose.points_px[0]
        else:
            expected = grip._moved(self.start_px)
        held &= np.linalg.norm(expected - now, axis=1) < _STRAY * side + 2 * _LEAST_NOISE_PX
        return replace(grip, held=held) if _enough(held) else None

    def sighting(self, shape: ShapeModel | None, frame: Box) -> Sighting:
        """The key frame's sighting, as it would be now."""
        key, box, alignment = self.key, self.box, self.key.alignment
        if shape is not None and alignment is not None and self.pose is not None:
            before = boxes.sides(boxes.around(alignment.fits.points_px[0]))
            alignment = self._alignment(shape, alignment, self.pose)
            after, sides = boxes.sides(boxes.around(alignment.fits.points_px[0])), boxes.sides(key.box)
            # Where the border cut the object, the box grows with what comes into view.
            outwards = np.array([-1, -1, 1, 1])
            cut = (np.abs(sides - boxes.sides(frame)) < _STRAY * np.tile(key.box[2:], 2)) & (
                outwards * (before - sides) > 0
            )
            sides = after + np.where(cut, 0, self.growth * (sides - before))
            box = boxes.from_corners(sides[:2], sides[2:])
        return replace(
            key,
            box=boxes.intersection(box, frame),
            alignment=alignment,
            parts=tuple(replace(part, polygon=self._moved(part.polygon)) for part in key.parts),
            distance=key.distance and key.distance / self.growth,
        )

    def _moved(self, points_px: Points2D) -> Points2D:
        return self.growth * points_px + self.shift_px

    def _alignment(self, shape: ShapeModel, key: Alignment, pose: Fits) -> Alignment:
        """Every reading turns and moves as the best has. Each landmark keeps its offset from the shape."""
        state = key.fits.state.copy()
        state[:, U:LOG_FOCAL] += pose.state[0, U:LOG_FOCAL] - state[0, U:LOG_FOCAL]
        rotation = pose.rotation[0] @ key.fits.rotation[0].T @ key.fits.rotation
        start = replace(key.fits, rotation=rotation, state=state)
        fits = fit(shape, key.measured_px, key.measured_sigma_px, start.frames, start, iterations=0)
        faced, faces = (shape.facing(each.sight_from_object) > 0.5 for each in (key.fits, fits))
        return replace(
            key,
            fits=replace(fits, covariance=key.fits.covariance),
            keypoints_px=fits.points_px + self.growth * (key.keypoints_px - key.fits.points_px),
            sigma_px=np.hypot(
                self.growth * key.sigma_px,
                _DEPTH_DOUBT * np.linalg.norm(fits.points_px - self._moved(key.fits.points_px), axis=-1),
            ),
            seen=np.where(faces == faced, key.seen, faces),
        )


def _enough(held: Array) -> bool:
    return bool(held.sum() >= max(_FEWEST_POINTS, _LEAST_HELD * len(held)))


def _median_move(start: Points2D, end: Points2D) -> tuple[float, Array]:
    """The growth and the shift that most points agree on."""
    pairs = np.triu_indices(len(start), 1)
    spans = [np.linalg.norm(each[pairs[0]] - each[pairs[1]], axis=1) + 1e-9 for each in (start, end)]
    growth = float(np.median(spans[1] / spans[0]))
    return growth, np.median(end - growth * start, axis=0)


def _on_surface(points_px: Points2D, shape: ShapeModel, key: Fits, box: Box) -> tuple[Points2D, ShapeModel]:
    """Those of the points that lie on the fitted shape, and the places where their rays meet it."""
    pose, zoom = key.pose, (_DEPTH_MAP_PX - 1) / box[2:]
    depths = pose.apply(shape.instance(key.coefficients))[:, 2]
    drawn = rasterize((key.points_px - box[:2]) * zoom, depths, shape.faces, (_DEPTH_MAP_PX, _DEPTH_MAP_PX))
    columns, rows = ((points_px - box[:2]) * zoom).astype(int).clip(0, _DEPTH_MAP_PX - 1).T
    nearness = drawn.nearness[rows, columns].astype(float)
    if np.count_nonzero(nearness) >= 2 * _FEWEST_POINTS:
        points_px, nearness = points_px[nearness > 0], nearness[nearness > 0]
    nearness[nearness == 0] = 1 / pose.translation[2]  # The landmarks may span only a little of the object.
    places = (key.camera.rays(points_px) / nearness[:, None] - pose.translation) @ pose.rotation
    count = len(places)
    return points_px, replace(
        shape, mean=places, basis=np.zeros((0, count, 3)), noise=np.zeros(count), views=_FLAT_PRIOR
    )
