"""The closed surface of one detected object.

A cuboid's is its six faces. Other landmarks lie inside their object, as a wheel's centre does, so their
triangulated surface is first grown to fill the detection's box, then carved back to the outline in the photo.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import lsq_linear
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from partlift.arrays import Array, Pixels, Points2D, Points3D
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.render.grid import MIRROR, Grid, cube_grid
from partlift.render.outline import Outline, cut_outline, doubt_px
from partlift.shape.morphable import ShapeModel

_CUBOID_CELLS = 6  # One would do for flat faces and a perfect lens; more follow labels and lenses that bend.
_HULL_CELLS = 16
_MARGINS = 0.002, 0.02, 0.4  # Least, usual and most growth, as shares of the shape's longest side.
_MARGIN_STIFFNESS = 0.25  # How firmly a margin that the box says little about stays at the usual.
_YIELDING_MARGIN = 0.08  # Growth past this is not carved away: GrabCut loses thin parts, such as a wheel.
# Of the bare hull's radius. Deeper finds hollows, and suffers more from bad outlines.
_DEEPEST_CARVING = 0.85
_DEEPEST_DENT = 0.7
_FLAT = 0.05  # Thickness over length, below which a shape has no inside to cast rays from.


@dataclass(frozen=True, eq=False)
class Surface:
    """The grid's `vertices` (V, 3) in the object frame. They follow `landmarks` (K, 3) by `pull` (V, K)."""

    grid: Grid
    vertices: Points3D
    landmarks: Points3D
    pull: Array

    def bent_to(self, landmarks: Points3D) -> Points3D:
        """The vertices on an object of the same category, whatever its proportions and unit."""
        scale = np.ptp(landmarks, axis=0).max() / np.ptp(self.landmarks, axis=0).max()
        return scale * self.vertices + self.pull @ (landmarks - scale * self.landmarks)


def project(points: Points3D, found: Detection) -> tuple[Points2D, Array]:
    """Pixels (..., 2) and depths (...) of object-frame points in the detection's photo."""
    assert found.intrinsics is not None
    in_camera = found.pose.apply(points)
    depth = in_camera[..., 2].copy()
    in_camera[..., 2] = np.maximum(depth, 1e-3 * np.abs(depth).max())  # Keeps pixels finite behind the lens.
    return found.intrinsics.project(in_camera), depth


def cuboid_surface(found: Detection) -> tuple[Surface, Outline]:
    """The six faces between a detection's eight corners."""
    grid = cube_grid(_CUBOID_CELLS)
    signs = np.sign(found.shape_3d - found.shape_3d.mean(axis=0))
    pull = ((1 + grid.points[:, None] * signs) / 2).prod(axis=-1)
    surface = Surface(grid, pull @ found.landmarks_3d, found.landmarks_3d, pull)
    return surface, Outline.round(project(surface.vertices, found)[0], doubt_px(found))


def fitted_surface(pixels: Pixels, found: Detection, model: ShapeModel) -> tuple[Surface, Outline]:
    """A smooth surface round a detection's landmarks that fills the object's outline in the photo."""
    grid, shape = cube_grid(_HULL_CELLS), found.shape_3d
    longest, centre = np.ptp(shape, axis=0).max(), shape.mean(axis=0)
    low, high = _margins(found, pixels.shape[1::-1])
    rays = grid.points * (np.ptp(shape, axis=0) + high - low) / 2
    least = np.full(3, _MARGINS[0] * longest)
    # What an object stands on merges with its shadow, so the outline is not trusted to carve the underside.
    firm_low, firm_high = np.maximum([-low, high] - _YIELDING_MARGIN * longest, least)
    bare = _radii(shape - centre, np.append(-firm_low[:2], low[2]), firm_high, rays)
    grown = _radii(shape - centre, low, high, rays)
    dents = _dents(shape - centre, model.faces, rays, _radii(shape - centre, -least, least, rays))
    if model.mirror is not None:
        dents = np.minimum(dents, dents[grid.counterparts(MIRROR)])

    def wrapped(radii: Array) -> Surface:
        vertices = centre + radii[:, None] * rays
        surface = Surface(grid, vertices, shape, _spline_pull(shape / longest, vertices / longest))
        return replace(surface, vertices=surface.bent_to(found.landmarks_3d), landmarks=found.landmarks_3d)

    core, full = wrapped(_DEEPEST_CARVING * dents * bare), wrapped(dents * grown)
    trials_px = project(np.linspace(core.vertices, full.vertices, 17), found)[0]
    outline = cut_outline(pixels, trials_px[0], trials_px[-1], grid.faces, found)
    kept = outline.may_hold(trials_px[1:], pixels.shape[1::-1]).cumprod(axis=0).mean(axis=0)
    if model.mirror is not None:
        kept = np.minimum(kept, kept[grid.counterparts(MIRROR)])
    kept = np.minimum(kept, grid.smoothed(kept, 2))
    vertices = grid.smoothed(core.vertices + kept[:, None] * (full.vertices - core.vertices), 1)
    return replace(full, vertices=vertices), outline


def _margins(found: Detection, photo_size: tuple[int, ...]) -> tuple[Points3D, Points3D]:
    """How far the object reaches past its landmarks down and up each axis, so that it touches its box."""
    longest = np.ptp(found.shape_3d, axis=0).max()
    hull = boxes.around(found.keypoints[:, :2])
    sides = boxes.sides(found.bbox)
    gaps_px = (sides - boxes.sides(hull)) * (-1, -1, 1, 1)
    origin_px, *tips_px = project(np.vstack([np.zeros(3), 0.01 * longest * np.eye(3)]), found)[0]
    axes_px = (np.array(tips_px) - origin_px) / 0.01
    outward = np.hstack([-axes_px, axes_px]).T  # (4 sides of the box, 3 axes)
    # Five margins: back, front, both sides alike, bottom, top.
    x, y, z = outward.T
    gain = np.maximum(np.stack([-x, x, np.abs(y), -z, z], axis=1), 0)
    # A side of the box at the photo's border, or well inside the landmarks, is not the object's own edge.
    told = (np.abs(sides - (0, 0, *photo_size)) > 2) & (gaps_px > -0.05 * boxes.longer_side(hull))
    scale = np.linalg.norm(axes_px, axis=1).max()
    rows = np.vstack([gain[told] / scale, _MARGIN_STIFFNESS * np.eye(5)])
    wanted = np.concatenate([gaps_px[told] / scale, np.full(5, _MARGIN_STIFFNESS * _MARGINS[1])])
    back, front, side, bottom, top = longest * lsq_linear(rows, wanted, _MARGINS[::2], method="bvls").x
    return -np.array([back, side, bottom]), np.array([front, side, top])


def _radii(points: Points3D, low: Points3D, high: Points3D, rays: Points3D) -> Array:
    """How many times each ray (V, 3) fits in the hull of `points` swept by the box `low`..`high`."""
    swept = points[:, None] + np.where(cube_grid(1).points > 0, high, low)
    planes = ConvexHull(swept.reshape(-1, 3), qhull_options="QJ").equations
    return 1 / (rays @ planes[:, :3].T / -planes[:, 3]).max(axis=1)


def _dents(points: Points3D, faces: Array, rays: Points3D, hull_radii: Array) -> Array:
    """Along each ray, the share of the way to the convex hull at which the triangulated surface lies."""
    spread = np.linalg.svd(points, compute_uv=False)
    if spread[2] < _FLAT * spread[0]:
        return np.ones(len(rays))
    weights = rays @ np.linalg.pinv(points[faces])
    radii = (
        1 / np.where((weights > -1e-9).all(axis=-1), np.maximum(weights.sum(axis=-1), 1e-9), np.inf)
    ).max(axis=0)
    return np.where(rays[:, 2] > 0, np.clip(radii / hull_radii, _DEEPEST_DENT, 1), 1)


def _spline_pull(landmarks: Points3D, vertices: Points3D, slack: float = 0.05) -> Array:
    """The weights (V, K) of a thin-plate spline. `slack` keeps a stray landmark from making a dent."""
    affine = np.column_stack([landmarks, np.ones(len(landmarks))])
    kernel = slack * np.eye(len(landmarks)) - cdist(landmarks, landmarks)
    # The small ridge on the linear part settles the direction in which a flat shape has no extent.
    system = np.block([[kernel, affine], [affine.T, np.diag([-1e-3, -1e-3, -1e-3, 0])]])
    basis = np.column_stack([-cdist(vertices, landmarks), vertices, np.ones(len(vertices))])
    return basis @ np.linalg.inv(system)[:, : len(landmarks)]
