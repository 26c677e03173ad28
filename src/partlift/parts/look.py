"""One photo under a detector: its features are computed when first wanted, once for all categories."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Box, Pixels
from partlift.geometry.camera import Camera
from partlift.parts.grids import Grids
from partlift.parts.scales import Scales
from partlift.parts.windows import Window
from partlift.shape.fitting import Frames


@dataclass(frozen=True, eq=False)
class Look:
    pixels: Pixels
    camera: Camera | None
    grids: Grids
    scales: Scales
    templates: int | None = None  # The most views to render for one object.
    _levels: list[tuple[Window, Array]] = field(default_factory=list)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def frame(self) -> Box:
        return np.array([0, 0, *self.size], float)

    @cached_property
    def frames(self) -> Frames:
        return Frames.one(*self.size, self.camera)

    def pyramid(self) -> list[tuple[Window, Array]]:
        """The whole photo's features, coarse to fine."""
        if not self._levels:  # Python 3.11's cached_property would make all photos wait for one lock.
            windows = self.scales.windows(*self.size)
            self._levels.extend([(each, self.under(each)) for each in windows])
        return self._levels

    def under(self, window: Window) -> Array:
        return self.grids.under(window, self.pixels)
