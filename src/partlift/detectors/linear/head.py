"""One category's detector: rendered shapes slide over the pyramid, and each find is already in 3D."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.dataset import Category
from partlift.detectors.linear.framing import in_box
from partlift.detectors.linear.rendering import Renderer
from partlift.detectors.linear.search import Hits, Index, Search
from partlift.detectors.linear.weights import Weights
from partlift.learning.calibration import Calibration
from partlift.parts.alignment import Sighting
from partlift.parts.levels import Level
from partlift.parts.look import Look
from partlift.parts.outline import Outline
from partlift.parts.pyramid import Pyramid
from partlift.parts.readings import Readings
from partlift.parts.scanning import Scanner
from partlift.parts.templates import Templates
from partlift.shape.morphable import ShapeModel

_HITS_IN_PHOTO, _HITS_IN_BOX = 3000, 80
_BELOW_PEAK = 0.3  # Cells that score further below a neighbour add nothing, and crowd out other objects.
_BOX_WEIGHT = 0.03  # The score that a shape loses for each factor of e by which its box is less likely.


@dataclass(frozen=True, eq=False)
class Head:
    """`weights` are `Weights.flat`. They do not depend on `templates`, so any other set may stand in."""

    category: Category
    pyramid: Pyramid
    renderer: Renderer
    weights: Array
    templates: Templates
    outline: Outline
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def shape(self) -> ShapeModel:
        return self.renderer.layout.shape

    def find(self, look: Look, min_score: float) -> list[Sighting]:
        return self._scanner.find(partial(self._search, look), look, min_score)

    def align(self, look: Look, box: Box) -> Sighting:
        return self._scanner.align(partial(self._search, look), look, box)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self.pyramid, self.renderer.layout, self.outline, self.calibration)

    @cached_property
    def _indices(self) -> dict[int, Index]:
        return {}

    def _index(self, most: int | None) -> Index:
        """Of the first so many shapes, made once; the offline step of section 3.5."""
        templates = self.templates[:most]
        if len(templates) not in self._indices:
            weights = Weights(self.renderer.mixtures, self.weights)
            self._indices[len(templates)] = Index(weights, self.renderer(templates, self.pyramid.geometry))
        return self._indices[len(templates)]

    def _search(self, look: Look, levels: list[Level], threshold: float, within: Box | None) -> Readings:
        search = Search(levels, self._index(look.templates))
        found = _anywhere(search, look, threshold) if within is None else self._framed(search, look, within)
        return search.readings(found)

    def _framed(self, search: Search, look: Look, box: Box) -> Hits:
        """The best hits in a box. The very best keeps its score; the others lose by a worse fit."""
        batches, sigmas = look.in_time(look.batches(len(search.shapes))), self.renderer.margins.sigmas
        tried, each = zip(*(in_box(search, batch, box, look.frame, sigmas) for batch in batches), strict=True)
        hits, costs = Hits.joined(tried), _BOX_WEIGHT * np.concatenate(each)
        scores = hits.scores - costs
        best = np.argpartition(-scores, min(_HITS_IN_BOX, len(hits)) - 1)[:_HITS_IN_BOX]
        return replace(hits[best], scores=scores[best] + costs[scores.argmax()])


def _anywhere(search: Search, look: Look, threshold: float) -> Hits:
    """Coarse to fine until the deadline: each level with the first few shapes, then with more (3.7.6)."""
    for batch, level in look.in_time(product(look.batches(len(search.shapes)), range(len(search.levels)))):
        search.sweep(level, batch)
    return search.hits(threshold, _HITS_IN_PHOTO, _BELOW_PEAK)
