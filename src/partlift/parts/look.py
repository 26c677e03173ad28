"""One photo under a detector: its features are computed when first wanted, once for all categories."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from partlift.arrays import Array, Box, Pixels
from partlift.geometry.camera import Camera
from partlift.parts.grids import Grids
from partlift.parts.scales import Scales
from partlift.parts.windows import Window
from partlift.shape.fitting import Frames

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Look:
    pixels: Pixels
    camera: Camera | None
    grids: Grids
    scales: Scales
    templates: int | None = None  # The most views to render for one object.
    _known: dict[Hashable, Any] = field(default_factory=dict)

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
        return self.once("levels", lambda: [(w, self.under(w)) for w in self.scales.windows(*self.size)])

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """What all categories share. In Python 3.11, cached_property makes all photos wait for one lock."""
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def under(self, window: Window) -> Array:
        return self.grids.under(window, self.pixels)
