"""The colours of a whole surface from one photo: the hidden-surface synthesis of Hejrati (2015), 4.2."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from partlift.arrays import Array, Pixels, Points2D, Points3D
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.render.grid import MIRROR, Grid
from partlift.render.outline import doubt_px
from partlift.render.raster import rasterize
from partlift.render.surface import Surface, project
from partlift.render.texture import Texture
from partlift.shape.morphable import ShapeModel

_LARGEST_CHART_PX = 1024


@dataclass(frozen=True)
class Borrowing:
    """Where a part of the surface may take its colours from. It takes the counterpart seen best."""

    donors: tuple[tuple[Array, float], ...]  # A symmetry of the cube and the trust in it; the identity first.
    least_facing: float  # Below this cosine to the camera, the photo shows too little of a part to use.
    blend_rounds: int  # How widely neighbouring donors fade into each other. With 0, sides stay apart.


def _turn(axis: str, degrees: int) -> Array:
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix().round()


_SAME, _END_FOR_END = np.eye(3), np.diag([-1, 1, 1])


def _cuboid_borrowing(shape: ShapeModel) -> Borrowing:
    """A hidden face shows its opposite, or a neighbour if that is hidden too.

    The opposite is turned round, so that its print reads, unless the box has a front that must stay in front.
    """
    sided = shape.mirror is not None and len(shape.turns) == 1
    opposites = [(MIRROR, 0.95)] * sided + [(_turn("z", 180), 0.9), (_turn("y", 180), 0.85)]
    neighbours = [(_turn(axis, degrees), 0.02) for axis in "zyx" for degrees in (90, -90)]
    return Borrowing(((_SAME, 1.0), *opposites, *neighbours), least_facing=0.01, blend_rounds=0)


def _hull_borrowing(shape: ShapeModel) -> Borrowing:
    """A hidden side shows its mirror image and, for want of better, a hidden end shows the other end."""
    side, round_about = (0.7 if holds else 0.13 for holds in (shape.mirror is not None, len(shape.turns) > 1))
    donors = (_SAME, 1.0), (MIRROR, side), (_END_FOR_END, 0.15), (_turn("z", 180), round_about)
    return Borrowing(donors, least_facing=0.15, blend_rounds=2)


def facing(grid: Grid, vertices: Points3D, found: Detection) -> Array:
    """The cosine (V,) between the surface's normal and the direction to the detection's camera."""
    to_eye = -found.translation @ found.rotation - vertices
    return np.einsum("vi,vi->v", grid.normals(vertices), to_eye) / np.linalg.norm(to_eye, axis=1)


def _drawn_in(points_px: Points2D, margin_px: float) -> Points2D:
    """Points (V, 2) moved to at least `margin_px` inside the nearest edge of their convex hull."""
    if not margin_px:
        return points_px
    edges = ConvexHull(points_px, qhull_options="QJ").equations
    outside = points_px @ edges[:, :2].T + edges[:, 2]
    return (
        points_px
        - np.maximum(outside.max(axis=1) + margin_px, 0)[:, None] * edges[outside.argmax(axis=1), :2]
    )


@dataclass(frozen=True, eq=False)
class Skin:
    """For each of a surface's V vertices, where the photo shows it and its D counterparts."""

    grid: Grid
    photo: Texture
    source: Array  # (V, 3) homogeneous pixels, which interpolate to a homography over a flat face
    inset: Array  # (V, 3) the same, drawn in from the outline as far as the background may reach
    facing: Array  # (V,) cosine to the camera; 0 where the photo does not show the vertex
    counterparts: Array  # (D, V) vertex indices; the first row is each vertex itself
    shares: Array  # (D + 1, V) how much each counterpart gives, and last how much none can

    @classmethod
    def of(cls, photo: Texture, surface: Surface, found: Detection, shape: ShapeModel) -> "Skin":
        borrowing = (_cuboid_borrowing if shape.kind == "cuboid" else _hull_borrowing)(shape)
        grid = surface.grid
        points_px, depth = project(surface.vertices, found)
        cosine = facing(grid, surface.vertices, found)
        if borrowing.blend_rounds:
            cosine = grid.smoothed(cosine, 1)
        else:
            cosine = cosine.reshape(6, -1).mean(axis=1)[grid.side]
        cosine = np.maximum(cosine, 0) * (boxes.contains(photo.box, points_px) & (depth > 0))
        counterparts = np.array([grid.counterparts(symmetry) for symmetry, _ in borrowing.donors])
        trust = np.array([trust for _, trust in borrowing.donors])[:, None]
        merit = np.vstack([trust * (cosine[counterparts] - borrowing.least_facing), np.zeros(len(cosine))])
        shares = grid.smoothed(np.eye(len(merit))[merit.argmax(axis=0)], borrowing.blend_rounds).T
        # Fading must not reach round the outline, where a counterpart's pixels show something else.
        shares[:-1] *= cosine[counterparts] > 0
        shares[-1] += 1e-6
        inset_px = _drawn_in(points_px, doubt_px(found) if shape.kind == "cuboid" else 0)
        source, inset = (
            np.column_stack([each, np.ones(len(depth))]) * np.maximum(depth, 1e-9)[:, None]
            for each in (points_px, inset_px)
        )
        return cls(grid, photo, source, inset, cosine, counterparts, shares / shares.sum(axis=0))

    @property
    def source_px(self) -> Points2D:
        return self.source[:, :2] / self.source[:, 2:]

    @cached_property
    def object_px(self) -> float:
        """The longer side of the surface's picture, within the photo."""
        return max(
            float(boxes.longer_side(boxes.intersection(boxes.around(self.source_px), self.photo.box))), 1
        )

    @property
    def chart_px(self) -> int:
        return int(np.clip(0.8 * self.object_px, 16, _LARGEST_CHART_PX))

    @cached_property
    def atlas(self) -> Texture:
        """The six sides' colours at about the photo's own detail, laid out by `Grid.atlas_px`."""
        side_px = self.chart_px
        corners_px = self.grid.atlas_px(side_px) % side_px
        charts = [self.flat(side, self.inset, corners_px, (side_px, side_px)) for side in range(6)]
        return Texture(np.vstack([np.hstack(charts[:3]), np.hstack(charts[3:])]), np.zeros(2))

    def flat(self, side: int, source: Array, points_px: Points2D, size: tuple[int, int]) -> Pixels:
        """The colours of one side of the grid, read at `source` and laid flat at `points_px` (V, 2)."""
        faces, step_px = self.grid.faces.reshape(6, -1, 3)[side], self.object_px / max(size) / 1.5
        raster = rasterize(points_px, np.ones(len(points_px)), faces, size)
        used = self.shares[:, faces].max(axis=(1, 2)) > 0.02
        picture: Pixels = np.zeros((*size[::-1], 3), np.uint8)
        total: Array = np.zeros(size[::-1], np.float32)
        for donor in np.flatnonzero(used):
            if donor == len(self.counterparts):
                colours = cv2.convertScaleAbs(raster.interpolate(self._spread_colours))
            else:
                x, y, w = cv2.split(raster.interpolate(source[self.counterparts[donor]]))
                w = np.maximum(w, 1e-12)
                colours = self.photo.at(x / w, y / w, step_px, cv2.INTER_CUBIC)
            share = raster.interpolate(self.shares[donor, :, None])[..., 0]
            picture, total = cv2.blendLinear(picture, colours, total, share), total + share
        return picture

    @cached_property
    def _spread_colours(self) -> Array:
        """Vertex colours (V, 3) that flow smoothly from the parts with a donor into those without."""
        x, y = self.source_px.T.astype(np.float32)[:, None]
        seen = self.photo.at(x, y, self.object_px / 50)[0].astype(float)
        known = np.einsum("dv,dvc->vc", self.shares[:-1], seen[self.counterparts])
        system = sparse.eye_array(len(seen)) - 0.999 * sparse.diags_array(self.shares[-1]) @ self.grid.blur
        return spsolve(system.tocsc(), known + 0.001 * self.shares[-1, :, None] * np.median(seen, axis=0))
