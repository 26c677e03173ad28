"""What every method offers for one category."""

from typing import Protocol

from partlift.arrays import Box
from partlift.data.dataset import Category
from partlift.parts.alignment import Sighting
from partlift.parts.look import Look
from partlift.shape.morphable import ShapeModel


class Head(Protocol):
    """A frozen dataclass that the model file can hold. Several threads may call it at once."""

    @property
    def category(self) -> Category: ...

    @property
    def shape(self) -> ShapeModel | None:
        """None for a category without landmarks."""

    def find(self, look: Look, min_score: float) -> list[Sighting]:
        """Each object whose probability is at least `min_score`, once, the best first."""

    def align(self, look: Look, box: Box) -> Sighting:
        """The object in a given box."""
