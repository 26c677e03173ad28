"""What every kind of feature offers."""

from dataclasses import dataclass
from typing import Protocol

from partlift.arrays import Array, Pixels


@dataclass(frozen=True)
class Identity:
    """Which features a model was trained on. Heads are meaningless on any others."""

    name: str
    revision: str
    precision: str


class Extractor(Protocol):
    """Turns a picture into a grid of feature vectors. It may be called from several threads at once."""

    @property
    def identity(self) -> Identity: ...

    @property
    def cell_px(self) -> int:
        """The side of one grid cell."""

    def __call__(self, pixels: Pixels) -> Array:
        """Features (rows, columns, channels) float32 of a picture whose sides are multiples of `cell_px`."""
