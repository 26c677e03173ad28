"""Trees of parts that share their templates: the scoring function of Hejrati (2015), eq. 2.1."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Box
from partlift.detectors.trees.inference import CHILD_PART, PARENT_PART, REST_X, Parses, parse
from partlift.geometry import boxes
from partlift.learning.svm import Vector
from partlift.parts.levels import Level
from partlift.parts.windows import cell_centres

VISIBLE, SELF_OCCLUDED, OCCLUDED = range(3)
MARGIN, CLOSE_MARGIN = 6, 9  # Cells outside a photo, and a close look, in which parts may lie.
# What the features of a spring (dx^2, dx, dy^2, dy and 1), a template's bias and the model's are multiplied
# by. The SVM moves a weight the more readily the larger it is, and a spring is seen by few examples.
SPRING_SCALES = np.array([-0.15, -0.15, -0.15, -0.15, 0.1], np.float32)
BIAS_SCALE, OFFSET_SCALE = 0.15, 3.0
_OUTSIDE_COST = 0.3  # For each cell by which a part that nothing hides lies outside its object's given box.
_BOX_SLACK = 0.7  # Cells.


@dataclass(frozen=True, eq=False)
class Forest:
    """F templates and S springs.

    Attributes:
        parts: (F,) the part that each template is a local mixture of.
        states: (F,) whether it shows that part visible, self-occluded or occluded.
        springs: (S, 7) as `inference.parse` takes them: one for each pair of mixtures that a tree has seen.
        weights: The templates (F, D), their biases (F,), the springs' terms (S, 5) and one offset.
    """

    parts: Array
    states: Array
    springs: Array
    weights: Array

    @cached_property
    def _sections(self) -> Array:
        """Where the biases, the springs' terms and the offset begin in `weights`."""
        return len(self.weights) - np.cumsum([1, 5 * len(self.springs), len(self.parts)])[::-1]

    @property
    def templates(self) -> Array:
        return self.weights[: self._sections[0]].reshape(len(self.parts), -1)

    @cached_property
    def terms(self) -> Array:
        return self.weights[slice(*self._sections[1:])].reshape(-1, 5) * SPRING_SCALES

    @cached_property
    def _biases(self) -> Array:
        """With an even share of the offset, since a placement has one template of each part."""
        shared = OFFSET_SCALE * self.weights[-1] / (self.parts.max() + 1)
        return (BIAS_SCALE * self.weights[slice(*self._sections[:2])] + shared).astype(np.float32)

    def responses(self, level: Level, margin: int, chosen: Array | slice = slice(None)) -> Array:
        """Of the `chosen` templates. Every tree reads the same maps."""
        responses = level.responses(self.templates[chosen], margin)
        responses += self._biases[chosen, None, None]
        return responses

    def parses(self, level: Level, threshold: float, most: int, within: Box | None = None) -> Parses:
        """Each tree's `most` best placements. A box in pixels holds the parts that nothing else hides."""
        margin = MARGIN if within is None else CLOSE_MARGIN
        responses = self.responses(level, margin)
        if within is not None:
            low, high = level.window.to_cells(boxes.corners(within)[::2]) + margin
            centres = cell_centres(*responses.shape[1:])
            beyond = np.maximum(np.maximum(low - centres, centres - high).max(axis=-1) - _BOX_SLACK, 0)
            responses[self.states != OCCLUDED] -= (_OUTSIDE_COST * beyond).astype(np.float32)
        found = parse(responses, self.springs, self.terms, threshold, most)
        return replace(found, cells=found.cells - margin)

    def vector(self, level: Level, cells: Array, templates: Array, springs: Array) -> Vector:
        """The features of one placement, whose product with `weights` is its score."""
        joined = self.springs[springs]
        dx, dy = (cells[joined[:, CHILD_PART]] - cells[joined[:, PARENT_PART]] - joined[:, REST_X:]).T
        stretches = np.column_stack([dx**2, dx, dy**2, dy, np.ones(len(dx))])
        biases, terms, offset = self._sections
        return Vector.of(
            (templates * self.templates.shape[1], level.patches(cells)),
            (biases + templates, np.full(len(templates), BIAS_SCALE)),
            (terms + 5 * springs, stretches * SPRING_SCALES),
            ([offset], [OFFSET_SCALE]),
        )
