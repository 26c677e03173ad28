"""New views of a photographed object: the image-based renderer of Hejrati (2015), 4.2.

The photo is projected onto the object's surface, which gives each flat face a homography. A skirt, a sheet
that carries the surface's outline outwards, takes along what sticks out, and fades as the view turns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import cv2
import numpy as np

from partlift.arrays import Array, Box, Pixels, Points2D, Points3D, Rotations
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.geometry.pose import Pose, Viewpoint, angle_between_deg
from partlift.render.grid import SIDES
from partlift.render.inpainting import inpaint
from partlift.render.raster import Raster, rasterize
from partlift.render.skin import Skin, facing
from partlift.render.surface import Surface, cuboid_surface, fitted_surface, project
from partlift.render.texture import Texture
from partlift.shape.morphable import ShapeModel

Background: TypeAlias = Literal["inpainted", "kept", "masked"]

_HOLE_CELLS = 4.0  # The hole reaches this many outline cells past the object, to take its blurred edge along.
_STILL_DEG = 6.0  # By this turn, the skirt has shed the rim of background that hides the hole when unturned.
_SKIRT_DEG = 25.0, 50.0  # Between these turns the skirt fades away, as it would be seen too obliquely.
_BAND_PIXELS = 500_000  # Painted at once. Each takes over 100 bytes on the way.
_BEHIND = 1e3  # The skirt's depths are multiplied by this, which puts it behind the surface unchanged.


@dataclass(frozen=True, eq=False)
class View:
    pixels: Pixels
    points_px: Points2D  # (K, 2) the landmarks in `pixels`
    mask: Array  # (height, width) uint8, 255 on the object


@dataclass(frozen=True, eq=False)
class Face:
    pixels: Pixels
    seen: bool  # Otherwise its pixels are another face's.


def turned(found: Detection, rotation: Rotations) -> Detection:
    """The same object in the same place at another `rotation` into the camera frame; eq. 4.10.

    Its landmarks and box follow. Its visibility is still the original's.
    """
    target = replace(found, rotation=rotation, alternatives=())
    points_px = project(found.landmarks_3d, target)[0]
    return replace(
        target,
        keypoints=np.column_stack([points_px, found.keypoints[:, 2]]),
        bbox=found.bbox + boxes.around(points_px) - boxes.around(found.keypoints[:, :2]),
        viewpoint=Viewpoint.of(Pose(rotation, found.translation).sight_from_object),
    )


def cut_out(pixels: Pixels, found: Detection, shape: ShapeModel, context: float = 0.6) -> "Cutout":
    """Prepare an object for any number of views. It keeps `context` times its size of the photo round it."""
    if found.intrinsics is None:
        raise InputError(f'"{found.category}" has no 3D shape to render. Train it on labels with landmarks.')
    if shape.kind == "cuboid":
        surface, outline = cuboid_surface(found)
    else:
        surface, outline = fitted_surface(pixels, found, shape)
    box = boxes.around(project(surface.vertices, found)[0])
    margin = min(max(context, 0.15) * boxes.longer_side(box), 1e9)
    photo = Texture.of(pixels, boxes.grown(box, margin))
    return Cutout(found, surface, Skin.of(photo, surface, found, shape), outline.distances)


@dataclass(frozen=True, eq=False)
class Cutout:
    """One photographed object, ready to be seen from anywhere. `cut_out` makes it."""

    found: Detection
    surface: Surface
    skin: Skin
    distances: Texture  # See `Outline.distances`.

    def view(
        self,
        target: Detection,
        window: Box | None = None,
        size: tuple[int, int] | None = None,
        background: Background = "inpainted",
    ) -> View:
        """The object with the landmarks, pose and camera of `target`: the warp of eq. 4.1.

        Args:
            target: This object `turned`, or any other detection of its category.
            window: The part of the target's picture to render; by default as much as the cutout has kept.
            size: The result's width and height; by default the window's.
            background: The photo with the object's hole `inpainted`, the photo `kept` as it is, or black.
        """
        source_px, target_px = (_place(found) for found in (self.found, target))
        if window is None:
            window = _carried(self.skin.photo.box, source_px, target_px)
        window = np.asarray(window, float)
        size = size or (max(round(window[2]), 1), max(round(window[3]), 1))
        behind = _carried(window, target_px, source_px)
        if background == "masked":
            pixels = np.zeros((*size[::-1], 3), np.uint8)
        else:
            pixels = (self._emptied if background == "inpainted" else self.skin.photo).window(behind, size)
        mask = np.zeros(size[::-1], np.uint8)
        self._paint(pixels, mask, target, window, float((behind[2:] / size).max()), background == "inpainted")
        return View(pixels, (target.keypoints[:, :2] - window[:2]) * size / window[2:], mask)

    def faces(self, side_px: int | None = None, square: bool = False) -> dict[str, Face]:
        """The six sides laid flat, as seen from outside, in their true proportions unless `square`.

        The longest edge gets `side_px` pixels; by default about as many as it has in the photo.
        """
        grid = self.surface.grid
        sheets = self.surface.vertices.reshape(6, grid.cells + 1, grid.cells + 1, 3)
        spans = np.stack([sheets[:, :, -1] - sheets[:, :, 0], sheets[:, -1] - sheets[:, 0]], axis=1)
        lengths = np.ones((6, 2)) if square else np.linalg.norm(spans, axis=-1).mean(axis=-1)
        side_px = side_px or round(self.skin.object_px)
        faces = {}
        for side, name in enumerate(SIDES):
            width, height = (
                np.maximum(np.round(lengths[side] / lengths.max() * side_px), 1).astype(int).tolist()
            )
            pixels = self.skin.flat(side, self.skin.source, grid.chart * (width, height), (width, height))
            faces[name] = Face(pixels, seen=bool(self.skin.shares[0, grid.side == side].mean() > 0.25))
        return faces

    def _paint(
        self, pixels: Pixels, mask: Array, target: Detection, window: Box, step_px: float, holed: bool
    ) -> None:
        """The foreground synthesis, over `pixels` and into `mask`."""
        grid, skin, zoom = self.surface.grid, self.skin, mask.shape[::-1] / window[2:]
        turn_deg = float(angle_between_deg(self.found.pose.sight_from_object, target.pose.sight_from_object))
        still = float(np.interp(turn_deg, (0.01, _STILL_DEG), (1, 0)))
        skirted = float(np.interp(turn_deg, _SKIRT_DEG, (1, 0)))
        vertices = self.surface.bent_to(target.landmarks_3d)
        # The photo's own pixels are better than the atlas's until the new view stretches them.
        stretch = np.maximum(facing(grid, vertices, target), 1e-3) / np.maximum(skin.facing, 1e-6)
        direct = np.maximum(skin.shares[0], np.maximum(skirted * np.interp(stretch, (1.5, 3), (1, 0)), still))
        source = skin.inset + still * (skin.source - skin.inset)
        values = np.column_stack([source, direct, grid.atlas_px(skin.chart_px)])
        points_px, depth = project(vertices, target)
        faces = grid.faces
        if skirted:
            skirt, skirt_faces, skirt_source = self._skirt
            skirt_px, skirt_depth = project(skirt.bent_to(target.landmarks_3d), target)
            faces = np.vstack([faces, skirt_faces + len(vertices)])
            points_px, depth = np.vstack([points_px, skirt_px]), np.append(depth, _BEHIND * skirt_depth)
            values = np.vstack([values, np.pad(skirt_source, ((0, 0), (0, 3)), constant_values=1)])

        points_px = (points_px - window[:2]) * zoom
        low = np.clip(np.floor(points_px.min(axis=0)) - 1, 0, mask.shape[::-1]).astype(int)
        high = np.clip(np.ceil(points_px.max(axis=0)) + 1, 0, mask.shape[::-1]).astype(int)
        if (high <= low).any():
            return
        (left, top), (right, bottom) = low.tolist(), high.tolist()
        rows = -(-_BAND_PIXELS // (right - left))
        for start in range(top, bottom, rows):
            stop = min(start + rows, bottom)
            first, last = max(start - 1, top), min(stop + 1, bottom)  # The outline's blur reads a row beyond.
            raster = rasterize(points_px - (left, first), depth, faces, (right - left, last - first))
            shaded = self._shaded(raster, values, step_px, skirted, still * holed)
            colours, opacity = (each[start - first : stop - first] for each in shaded)
            part = np.s_[start:stop, left:right]
            pixels[part] = cv2.blendLinear(colours, pixels[part], opacity, 1 - opacity)
            mask[part] = cv2.convertScaleAbs(opacity, alpha=255)

    def _shaded(
        self, raster: Raster, values: Array, step_px: float, skirted: float, covers_hole: float
    ) -> tuple[Pixels, Array]:
        """The colour and the opacity of each pixel, from the `values` that `_paint` gives the vertices."""
        grid, skin = self.surface.grid, self.skin
        channels: Sequence[Array] = cv2.split(raster.interpolate(values))
        x, y, w, direct, atlas_x, atlas_y = channels
        w = np.maximum(w, 1e-12)
        x, y, drawn = x / w, y / w, raster.face >= 0
        solid = drawn & (raster.face < len(grid.faces))
        colours = skin.photo.at(x, y, step_px, cv2.INTER_CUBIC)
        if (solid & (direct < 0.998)).any():
            borrowed = skin.atlas.at(atlas_x, atlas_y, step_px * skin.chart_px / skin.object_px)
            colours = cv2.blendLinear(colours, borrowed, direct, 1 - direct)

        opacity = np.clip(2 * cv2.blur(solid.astype(np.float32), (3, 3)) - 1, 0, 1)
        if skirted:
            to_object, to_doubtful = cv2.split(self.distances.at(x, y, 0))
            fringe = np.clip(1 - to_object, 0, 1)
            if covers_hole:
                fringe = np.maximum(fringe, covers_hole * np.clip(_HOLE_CELLS + 2 - to_doubtful, 0, 1))
            opacity = np.maximum(opacity, fringe * drawn * np.float32(skirted))
        return colours, opacity

    @cached_property
    def _skirt(self) -> tuple[Surface, Array, Array]:
        """A fan out to the outline and a band past it, with their faces and homogeneous pixels."""
        surface, camera = self.surface, self.found.intrinsics
        assert camera is not None
        source_px, depth = self.skin.source_px, self.skin.source[:, 2:]
        rim = cv2.convexHull(source_px.astype(np.float32), returnPoints=False).ravel().astype(int)
        outward = source_px[rim] - source_px[rim].mean(axis=0)
        outward *= 0.2 * boxes.longer_side(boxes.around(source_px)) / np.linalg.norm(outward, axis=1)[:, None]
        hem: Points3D = camera.rays(source_px[rim] + outward) * depth[rim]
        hem = (hem - self.found.translation) @ self.found.rotation
        vertices = np.vstack([surface.vertices[rim], hem, surface.vertices[rim].mean(axis=0)])
        pull = np.vstack([surface.pull[rim], surface.pull[rim], surface.pull[rim].mean(axis=0)])
        a, count = np.arange(len(rim)), len(rim)
        b, hub = np.roll(a, 1), np.full(count, 2 * count)
        faces = np.stack([a, b, hub, a, b, b + count, a, b + count, a + count], axis=1).reshape(-1, 3)
        points_px, depth = project(vertices, self.found)
        source = np.column_stack([points_px * depth[:, None], depth])
        return replace(surface, vertices=vertices, pull=pull), faces, source

    @cached_property
    def _emptied(self) -> Texture:
        photo = self.skin.photo
        hole = self.distances.window(photo.box, photo.texels.shape[1::-1])[..., 1] < _HOLE_CELLS
        return Texture(inpaint(photo.texels, hole), photo.origin_px)


def _place(found: Detection) -> tuple[Points2D, float]:
    """Where the object's centre is in its picture, and how many pixels its longest side spans there."""
    assert found.intrinsics is not None
    span_px = found.intrinsics.fx * np.ptp(found.shape_3d, axis=0).max() / found.translation[2]
    return found.intrinsics.project(found.translation), span_px


def _carried(box: Box, start: tuple[Points2D, float], end: tuple[Points2D, float]) -> Box:
    """A box moved and scaled along with an object that goes from one `_place` to another."""
    scale = end[1] / start[1]
    return np.concatenate([(box[:2] - start[0]) * scale + end[0], box[2:] * scale])
