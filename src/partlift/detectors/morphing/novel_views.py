"""A photographed object from another viewpoint: each pixel moves as the parts round it do between views.

A single photo shows one side. For the rest, the walk-around's nearest key view stands in, recoloured.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Box, Pixels, Points2D, Points3D
from partlift.detectors.morphing import portraits, search
from partlift.detectors.morphing.head import Head
from partlift.detectors.morphing.parts import Layout, log_gaussians, monomials
from partlift.detectors.morphing.sphere import directions, projections
from partlift.geometry import boxes
from partlift.geometry.pose import arccos_deg
from partlift.parts.foreground import covering, cut_out
from partlift.parts.look import Look
from partlift.parts.windows import cell_centres
from partlift.render.inpainting import inpaint
from partlift.render.raster import rasterize

OWN_PIXELS_DEG = 50.0  # Turned farther, the photo's pixels are too stretched to use.
_NEAR_DEG, _ENOUGH = 15.0, 0.7  # Within this turn, or with this share of the new outline, it needs no help.
_MESH_CELLS = 40
_MASK_PIXELS = 300**2
_SOFTNESS = 0.12  # A variance that is added to the parts', so that the surface has no steps between them.
_FAR = 1000.0  # The rasteriser wants depths in front of a camera.


@dataclass(frozen=True, eq=False)
class _Skin:
    """A picture with alpha, on a grid of `texels` (V, 2) that lie at `points` (V, 3) on the object."""

    rgba: Array
    texels: Points2D
    points: Points3D

    @classmethod
    def of(cls, rgba: Array, box: Box, model_from_px: Array, angles_deg: Array, layout: Layout) -> "_Skin":
        texels = (
            box[:2]
            + (cell_centres(_MESH_CELLS + 1, _MESH_CELLS + 1).reshape(-1, 2) - 0.5) / _MESH_CELLS * box[2:]
        )
        flat = texels @ model_from_px[:, :2].T + model_from_px[:, 2]
        view = layout.morphed(layout.sphere.places(angles_deg[None]))
        near = monomials(flat) @ log_gaussians(view.means[0], view.covariances[0] + _SOFTNESS * np.eye(2)).T
        weights = np.exp(near - near.max(axis=1, keepdims=True)) * view.shares[0, :-1] ** 2
        heights = weights @ (layout.points @ directions(angles_deg)) / weights.sum(axis=1)
        return cls(rgba, texels, flat @ projections(angles_deg) + np.outer(heights, directions(angles_deg)))

    def seen(self, angles_deg: Array, px_from_model: Array, size: tuple[int, int]) -> Array:
        """Premultiplied colour and alpha (height, width, 4), from 0 to 1."""
        points_px = self.points @ projections(angles_deg).T @ px_from_model[:, :2].T + px_from_model[:, 2]
        corner = np.arange(len(points_px)).reshape(_MESH_CELLS + 1, -1)[:-1, :-1].reshape(-1, 1)
        faces = (corner + np.array([0, 1, _MESH_CELLS + 1, 1, _MESH_CELLS + 2, _MESH_CELLS + 1])).reshape(
            -1, 3
        )
        solid = cv2.dilate(
            cv2.resize(self._covered(), (_MESH_CELLS,) * 2, interpolation=cv2.INTER_AREA), None
        )  # type: ignore[call-overload]
        raster = rasterize(
            points_px,
            _FAR - self.points @ directions(angles_deg),
            faces[np.repeat(solid.ravel() > 0, 2)],
            size,
        )
        source = raster.interpolate(self.texels) - 0.5
        layer = (
            cv2.remap(self.rgba, source[..., 0], source[..., 1], cv2.INTER_LINEAR).astype(np.float32) / 255
        )
        layer[..., 3] *= raster.face >= 0
        layer[..., :3] *= layer[..., 3:]
        return layer

    def _covered(self) -> Array:
        (left, top), (right, bottom) = np.rint(self.texels[[0, -1]]).astype(int).clip(0)
        return self.rgba[top : bottom + 1, left : right + 1, 3]


class Morph:
    """The object in one box of a photo, ready to be shown from any side."""

    def __init__(self, head: Head, look: Look, box: Box) -> None:
        cells = search.cells_in(look, box, head)
        fit = head.fitter(cells)
        self._head, self._angles_deg = head, fit.angles_deg
        self._px_from_model = cv2.invertAffineTransform(fit.model_from_px)
        region = cells.window.boxes_to_px(np.array([0, 0, *cells.window.cells], float))
        region = np.rint(boxes.intersection(region, look.frame))
        _, small = cut_out(look.pixels, covering(region, _MASK_PIXELS), cells.mask, cells.window)
        left, top, width, height = region.astype(int)
        alpha = np.zeros(look.pixels.shape[:2], np.uint8)
        under = alpha[top : top + height, left : left + width]
        under[:] = cv2.resize(cv2.GaussianBlur(255 * small.view(np.uint8), (3, 3), 0), under.shape[::-1])
        rim = np.ones((2 * max(round(0.015 * max(width, height)), 1) + 1,) * 2, np.uint8)
        self._backdrop = inpaint(look.pixels, cv2.dilate(alpha, rim) > 0)
        self._colours = _lab(look.pixels[alpha > 127][:: max(width * height // _MASK_PIXELS, 1)])
        rgba = np.dstack([look.pixels, alpha])
        self._own = _Skin.of(rgba, region, fit.model_from_px, fit.angles_deg, head.knowledge.layout)

    def turn_deg(self, angles_deg: Array) -> float:
        """How far a viewpoint is from the photo's."""
        return float(arccos_deg(directions(angles_deg) @ directions(self._angles_deg)))

    def view(self, angles_deg: Array, size: tuple[int, int] | None = None) -> Pixels:
        """The photo, at its own or another `size`, with the object at an azimuth and an elevation."""
        backdrop = (
            self._backdrop if size is None else cv2.resize(self._backdrop, size, interpolation=cv2.INTER_AREA)
        )
        height, width = backdrop.shape[:2]
        placing = angles_deg, self._px_from_model * width / self._backdrop.shape[1], (width, height)
        own, layer = self._own.seen(*placing), self._stand_in(angles_deg).seen(*placing)
        turn_deg = self.turn_deg(angles_deg)
        if turn_deg < _NEAR_DEG or (
            turn_deg < OWN_PIXELS_DEG and own[..., 3].sum() > _ENOUGH * layer[..., 3].sum()
        ):
            layer = own
        elif turn_deg < OWN_PIXELS_DEG:
            layer = own + (1 - own[..., 3:]) * layer
        return np.rint(255 * layer[..., :3] + (1 - layer[..., 3:]) * backdrop).clip(0, 255).astype(np.uint8)

    def _stand_in(self, angles_deg: Array) -> _Skin:
        layout, pictures = self._head.knowledge.layout, self._head.portraits.pictures
        keys_deg = layout.sphere.angles_deg[: len(pictures)]
        key = int((directions(keys_deg) @ directions(angles_deg)).argmax())
        mask, lab = self._head.portraits.masks[key], _lab(pictures[key].reshape(-1, 3))
        own = lab[mask.ravel()] if mask.any() else lab
        gain = np.clip(self._colours.std(axis=0) / (own.std(axis=0) + 1), 0.5, 1.5)
        lab = ((lab - own.mean(axis=0)) * gain + self._colours.mean(axis=0)).clip(0, 255).astype(np.uint8)
        rgb = cv2.cvtColor(lab.reshape(pictures[key].shape), cv2.COLOR_LAB2RGB)
        rgba = np.dstack([rgb, cv2.GaussianBlur(255 * mask.astype(np.uint8), (3, 3), 0)])
        side = portraits.SIDE_PX
        model_from_px = np.array([[1, 0, -side / 2], [0, 1, -side / 2]]) / portraits.PX_PER_UNIT
        return _Skin.of(rgba, np.array([0.0, 0, side, side]), model_from_px, keys_deg[key], layout)


def _lab(colours: Array) -> Array:
    return cv2.cvtColor(np.ascontiguousarray(colours[None]), cv2.COLOR_RGB2LAB)[0].astype(np.float32)
