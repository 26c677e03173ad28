"""Part of a picture, sampled by the whole picture's coordinates without aliasing."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.geometry import boxes


@dataclass(frozen=True, eq=False)
class Texture:
    """`texels` (rows, columns, ...), `texel_px` wide, from `origin_px`. Beyond them their border goes on."""

    texels: Array
    origin_px: Points2D
    texel_px: float = 1
    _shrunk: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, picture: Array, box: Box) -> "Texture":
        """A copy of what `box` covers; at least one pixel."""
        low, high = boxes.whole_pixels(box, picture)
        return cls(picture[low[1] : high[1], low[0] : high[0]].copy(), low)

    @property
    def box(self) -> Box:
        return np.array([*self.origin_px, *np.multiply(self.texels.shape[1::-1], self.texel_px)], float)

    def window(self, box: Box, size: tuple[int, ...]) -> Array:
        """What `box` covers, as a picture of `size` (width, height)."""
        step = box[2:] / size
        texels, to_texel = self._level(step.max())
        warp = to_texel @ np.array([[step[0], 0, box[0]], [0, step[1], box[1]], [0, 0, 1]])
        warp[:, 2] += warp[:, :2] @ (0.5, 0.5)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(texels, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def at(self, x_px: Array, y_px: Array, step_px: float, interpolation: int = cv2.INTER_LINEAR) -> Array:
        """The colours at float32 positions (height, width) that are about `step_px` apart."""
        texels, to_texel = self._level(step_px)
        (x_scale, _, x_shift), (_, y_scale, y_shift) = to_texel.tolist()
        x, y = x_px * x_scale + x_shift, y_px * y_scale + y_shift
        return cv2.remap(texels, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE)

    def _level(self, step_px: float) -> tuple[Array, Array]:
        """Texels about `step_px` wide, and the map (2, 3) from pixels to OpenCV's indices into them."""
        level = int(2 * np.log2(max(step_px / self.texel_px, 1)))
        size = np.array(self.texels.shape[1::-1])
        if level and level not in self._shrunk:
            smaller = np.ceil(size / 2 ** (level / 2)).astype(int).tolist()
            self._shrunk[level] = cv2.resize(self.texels, smaller, interpolation=cv2.INTER_AREA)
        texels = self._shrunk[level] if level else self.texels
        scale = texels.shape[1::-1] / size / self.texel_px
        return texels, np.column_stack([np.diag(scale), -scale * self.origin_px - 0.5])
