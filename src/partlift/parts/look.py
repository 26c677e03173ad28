"""One photo under a detector: its features are computed when first wanted, once for all categories."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from partlift.arrays import Array, Box, Pixels
from partlift.geometry.camera import Camera
from partlift.parts.grids import Grids
from partlift.parts.scales import Scales
from partlift.parts.windows import Window
from partlift.shape.frames import Frames

Value = TypeVar("Value")
_FIRST_BATCH = 20  # The shapes that are searched however little time there is.


@dataclass(frozen=True, eq=False)
class Look:
    pixels: Pixels
    camera: Camera | None
    grids: Grids
    scales: Scales
    templates: int | None = None  # The most shapes to render in a search.
    deadline: float = math.inf  # When the search is to stop, by `time.perf_counter`.
    heads: Sequence[Any] = ()  # All the model's, for a method whose categories compete for an object.
    _started: float = field(default_factory=time.perf_counter)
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
        windows = self.in_time(self.scales.windows(*self.size))
        return self.once("levels", lambda: [(window, self.under(window)) for window in windows])

    def in_time(self, steps: Iterable[Value], share: float = 1.0) -> Iterator[Value]:
        """The first step, and then each other whose turn comes within that share of the time allowed."""
        for step in steps:
            yield step
            if time.perf_counter() - self._started > share * (self.deadline - self._started):
                return

    def batches(self, shapes: int) -> list[slice]:
        """Spans of so many shapes to search `in_time`. With no deadline there is one."""
        starts = [0]
        while math.isfinite(self.deadline) and (start := max(2 * starts[-1], _FIRST_BATCH)) < shapes:
            starts.append(start)
        return [slice(*span) for span in zip(starts, [*starts[1:], shapes], strict=True)]

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """What all categories share. In Python 3.11, cached_property makes all photos wait for one lock."""
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def under(self, window: Window) -> Array:
        return self.grids.under(window, self.pixels)
