"""One category's detector: trees of parts slide over the pyramid, and the 3D shape refines what they find."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from partlift.arrays import Box
from partlift.data.dataset import Category
from partlift.detectors.trees.forest import VISIBLE, Forest
from partlift.detectors.trees.inference import Parses
from partlift.learning.calibration import Calibration
from partlift.options import Structure
from partlift.parts.alignment import Sighting
from partlift.parts.layout import Layout
from partlift.parts.levels import Level
from partlift.parts.look import Look
from partlift.parts.outline import Outline
from partlift.parts.pyramid import Pyramid
from partlift.parts.readings import Readings
from partlift.parts.scanning import Scanner
from partlift.shape.morphable import ShapeModel

_PEAKS_IN_BOX, _PEAKS_IN_PHOTO = 3, 12  # For each tree on each level.


@dataclass(frozen=True, eq=False)
class Head:
    """`layout` is None where the parts are latent. The first `outlined` parts give the box."""

    category: Category
    structure: Structure
    pyramid: Pyramid
    forest: Forest
    layout: Layout | None
    outline: Outline
    outlined: int
    refines: bool = True
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def shape(self) -> ShapeModel | None:
        return self.layout.shape if self.layout else None

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self.pyramid, self.layout, self.outline, self.calibration, self.refines)

    def find(self, look: Look, min_score: float) -> list[Sighting]:
        return self._scanner.find(self.search, look, min_score)

    def align(self, look: Look, box: Box) -> Sighting:
        return self._scanner.align(self.search, look, box)

    def search(self, levels: list[Level], threshold: float, within: Box | None) -> Readings:
        return self.readings(levels, self.parses(levels, threshold, within))

    def parses(self, levels: list[Level], threshold: float, within: Box | None) -> list[Parses]:
        most = _PEAKS_IN_PHOTO if within is None else _PEAKS_IN_BOX
        return [self.forest.parses(level, threshold, most, within) for level in levels]

    def readings(self, levels: list[Level], parses: list[Parses]) -> Readings:
        points_px = np.concatenate(
            [level.points_of(p.cells) for level, p in zip(levels, parses, strict=True)]
        )
        return Readings(
            scores=np.concatenate([p.scores for p in parses]),
            boxes=self.outline.box(points_px[:, : self.outlined]),
            points_px=points_px,
            seen=self.forest.states[np.concatenate([p.templates for p in parses])] == VISIBLE,
        )
