"""The positive examples of the linear detectors: each object at its own level, mirrored and jittered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.dataset import Photo
from partlift.geometry import boxes
from partlift.learning.embedding import Embedding
from partlift.parts.grids import Grids
from partlift.parts.layout import Layout
from partlift.parts.levels import Level
from partlift.parts.look import Look
from partlift.parts.numbering import Numbering
from partlift.parts.pyramid import Geometry, Pyramid, Stack, diagonal, is_dense, raw_features, window_over
from partlift.parts.scenes import Example, Placement, Scene
from partlift.parts.windows import Window

_SMALLEST_PERCENTILE = 5
_LEAST_OBJECT_PX = 24
_BOX_JITTER = 0.03  # Of a side.
_DISTANT_CONTEXT = 0.3  # Of a box's longer side: how much of the whole photo's pass is kept round it.
_CUT_SHARES = (0.2, 0.55)  # Of a box.
_MOST_HIDDEN = 3.0  # An object's diagonal over its box's. Less of it in view teaches nothing.
_EMBEDDING_CELLS = 150  # From each photo of the sample that the principal components come from.


@dataclass(frozen=True, eq=False)
class Sample:
    """One object in a picture of its own, whose pixels `box`, `frame`, `placement` and the levels all use.

    Attributes:
        photo: Where it comes from.
        stack: Three levels. The middle one is the object's own.
        box: Its labelled box.
        frame: Where the photo ends.
        placement: Its parts, renumbered if the picture is mirrored; None for a category of boxes alone.
        close: False if it is cut from the whole photo's pass of a network, which is blurred.
    """

    photo: Photo
    stack: Stack
    box: Box
    frame: Box
    placement: Placement | None
    close: bool = True

    @property
    def level(self) -> Level:
        return self.stack.level(self.stack.windows[1])

    @property
    def finest(self) -> Level:
        """Where a search would take the part of it that shows for a whole object."""
        both = self.stack.windows[-1], self.stack.sources[-1].window
        return self.stack.level(
            max(both, key=lambda window: window.cells_per_px[0]) if self.close else both[0]
        )

    def cut(self, rng: np.random.Generator) -> "Sample":
        """As it would be if the photo ended within it, at the left or the right."""
        sides, lost = boxes.sides(self.frame), rng.uniform(*_CUT_SHARES) * self.box[2]
        side, inward = ((0, 1), (2, -1))[rng.integers(2)]
        sides[side] = boxes.sides(self.box)[side] + inward * lost
        frame, placement = boxes.from_corners(sides[:2], sides[2:]), self.placement
        if placement:
            placement = replace(
                placement, visible=placement.visible & boxes.contains(frame, placement.points_px)
            )
        stack = replace(self.stack, sources=[source.within(frame) for source in self.stack.sources])
        return Sample(self.photo, stack, boxes.intersection(self.box, frame), frame, placement)


def size_px(example: Example) -> float:
    return float(diagonal(example.placement.points_px if example.placement else boxes.corners(example.box)))


def is_teachable(example: Example) -> bool:
    return size_px(example) < _MOST_HIDDEN * np.hypot(*example.box[2:])


def is_mirrored(layout: Layout | None) -> bool:
    """Whether mirror images are samples too: always, if there are no landmarks to renumber."""
    return layout is None or layout.shape.mirror is not None


def embedding_cells(grids: Grids, geometry: Geometry, look: Look, scene: Scene) -> Array:
    """Raw features (N, C) of a photo: half from its objects, since they are what must be told apart."""
    rng, box = np.random.default_rng(0), scene.examples[0].box
    if is_dense(grids):
        window = window_over(look.frame, min(geometry.object_cells / np.hypot(*box[2:]), 60 / max(look.size)))
        raw = raw_features(grids, window, look.pixels)
    else:
        window, raw = look.pyramid()[-1]
    inside = window.to_cells(box[:2] + box[2:] * rng.random((_EMBEDDING_CELLS // 2, 2)))
    cells = np.vstack([inside, window.cells * rng.random((_EMBEDDING_CELLS // 2, 2))])
    return raw[*np.clip(cells, 0, np.subtract(window.cells, 1)).astype(int).T[::-1]]


def fitted_pyramid(geometry: Geometry, cells: Array, scenes: Sequence[Scene]) -> Pyramid:
    sizes = np.array(
        [(size_px(each), np.sqrt(boxes.area(scene.frame))) for scene in scenes for each in scene.examples]
    )
    smallest_px, share = np.percentile([sizes[:, 0], sizes[:, 0] / sizes[:, 1]], _SMALLEST_PERCENTILE, axis=1)
    embedding = Embedding.fit(cells, geometry.channels - 1)
    return Pyramid(geometry, embedding, max(float(smallest_px), _LEAST_OBJECT_PX), float(share))


@dataclass(frozen=True)
class Sampler:
    """`numbering` is None for boxes alone. `turn_deg` is how far a photo may be turned either way."""

    pyramid: Pyramid
    numbering: Numbering | None
    turn_deg: float

    def close(
        self, look: Look, scene: Scene, example: Example, copy: int, rng: np.random.Generator
    ) -> Sample:
        """Odd copies are mirrored, if the shape allows it, and all but the first two are turned."""
        mirrors = is_mirrored(self.numbering.layout if self.numbering else None)
        flip = np.array([-1.0 if mirrors and copy % 2 else 1.0, 1.0])
        turn_deg = rng.uniform(-self.turn_deg, self.turn_deg) if copy > mirrors else 0.0
        picture = Window(boxes.centre(example.box), flip, (0, 0), turn_deg)
        box, placement = example.box_in(picture), None
        if self.numbering and example.placement:
            placement = self.numbering.placement(example.placement, picture, scene.frame)
        seen = box + rng.normal(0, _BOX_JITTER, 4) * box[[2, 3, 2, 3]]
        windows = self.pyramid.close_windows(seen, self._sizes(Example(box, placement), rng))
        sources = []
        for window in self.pyramid.close_sources(look.grids, seen, windows):
            on_photo = Window(
                picture.to_px(window.centre_px), window.cells_per_px * flip, window.cells, turn_deg
            )
            sources.append(replace(self.pyramid.under(look.grids, on_photo, look.pixels), window=window))
        frame = boxes.around(picture.to_cells(boxes.corners(scene.frame)))
        return Sample(scene.photo, Stack(windows, sources).compact(), box, frame, placement)

    def distant(self, whole: Stack, scene: Scene, example: Example, rng: np.random.Generator) -> Sample:
        """The object as the search of its whole photo shows it."""
        placement = example.placement
        if self.numbering and placement:
            placement = self.numbering.placement(
                placement, Window(np.zeros(2), np.ones(2), (0, 0)), scene.frame
            )
        around = boxes.grown(example.box, _DISTANT_CONTEXT * boxes.longer_side(example.box))
        seen, cells = boxes.intersection(around, scene.frame), self.pyramid.geometry.object_cells
        windows = [window_over(seen, cells / size) for size in self._sizes(example, rng)]
        return Sample(
            scene.photo, replace(whole, windows=windows), example.box, scene.frame, placement, False
        )

    def _sizes(self, example: Example, rng: np.random.Generator) -> Array:
        """No level of a search has exactly an object's own size."""
        return size_px(example) * self.pyramid.geometry.step ** (
            np.array([1, 0, -1]) + rng.uniform(-0.5, 0.5)
        )
