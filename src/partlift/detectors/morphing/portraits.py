"""Small pictures of the walk-around's object in its key views, for `info --draw` and for view synthesis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from partlift.arrays import Array, Pixels
from partlift.data import encoding
from partlift.parts.windows import Window

SIDE_PX = 192
PX_PER_UNIT = 44.0  # A long object reaches a little over two radii from its middle.


@dataclass(frozen=True, eq=False)
class Portraits:
    """One for each of the first key views, with the object's middle in its middle.

    Attributes:
        jpeg: Their pictures, one above the other, and their masks beside them.
    """

    jpeg: Array

    @classmethod
    def of(cls, pictures: Sequence[Pixels], masks: Sequence[Array]) -> "Portraits":
        beside = cv2.cvtColor(255 * np.vstack(masks).astype(np.uint8), cv2.COLOR_GRAY2RGB)
        return cls(np.frombuffer(encoding.jpeg(np.hstack([np.vstack(pictures), beside])), np.uint8))

    @cached_property
    def _sheet(self) -> Array:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR))[..., ::-1].reshape(
            -1, SIDE_PX, 2, SIDE_PX, 3
        )

    @property
    def pictures(self) -> Pixels:
        return self._sheet[:, :, 0]

    @property
    def masks(self) -> Array:
        return self._sheet[:, :, 1, :, 0] > 127


def window(model_from_px: Array) -> Window:
    """The window, with a cell to a pixel, that cuts a portrait out of a photo."""
    zoom = model_from_px[0, 0]
    return Window(-model_from_px[:, 2] / zoom, np.full(2, zoom * PX_PER_UNIT), (SIDE_PX, SIDE_PX))
