"""Random views of the training photos. Each costs a pass of the feature network, so they are rationed."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Box, Pixels
from partlift.detectors.synthesis.crops import crop_window
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.parts.scales import LARGEST_CELLS, SMALLEST_CELLS, Scales
from partlift.parts.scenes import Example, Placement, Scene
from partlift.parts.windows import Window

SCENE_CELLS = 20  # The side of a window that teaches the proposer.
_ZOOMS = (0.55, 1.5)  # Round the scale at which the photo will be searched.
_FAR_SHARE, _FAR_ZOOMS = 0.25, (0.2, 0.55)  # The search goes down to smaller objects than were labelled.
_LEAST_CELLS = 10  # A far photo is padded to this, or the grid's own edge would give its object away.
_BOX_JITTER = 0.06  # Of a side: about how far a proposed box is from the labelled one.
_ALIKE_DEG = 20
_CUT_SHARE = 0.15  # Crops that show part of the object, as the photo's border would leave it.
_BLURRED_SHARE = 0.2  # Crops that look like a far smaller object's.


@dataclass(frozen=True, eq=False)
class View:
    """A window on a scene. A crop has a `subject`, and only the part of the photo in `frame` shows."""

    scene: Scene
    window: Window
    frame: Box
    subject: Example | None = None
    seed: int | None = None  # Of the change in its look; None leaves it as it is.
    repainted: bool = False  # In false colours, which teach where parts are and not what an object is.

    def picture(self, pixels: Pixels, cell_px: int) -> Pixels:
        low, high = (np.rint(c).astype(int) for c in (self.frame[:2], self.frame[:2] + self.frame[2:]))
        window = Window(
            self.window.centre_px - low, self.window.cells_per_px, self.window.cells, self.window.turn_deg
        )
        picture = window.cut(pixels[low[1] : high[1], low[0] : high[0]], cell_px)
        if self.seed is None:
            return picture
        rng = np.random.default_rng(self.seed)
        return _repainted(_restyled(picture, rng), rng) if self.repainted else _restyled(picture, rng)


def _repainted(picture: Pixels, rng: np.random.Generator) -> Pixels:
    levels = (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.4))).astype(np.uint8)
    shuffled = np.ascontiguousarray(picture[..., rng.permutation(3)])
    return cv2.LUT(shuffled, levels[::-1].copy() if rng.random() < 0.2 else levels)


def _restyled(picture: Pixels, rng: np.random.Generator) -> Pixels:
    if rng.random() < _BLURRED_SHARE:
        shrink = rng.uniform(0.25, 0.6)
        small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(small, picture.shape[1::-1])
    saturation = rng.uniform(0.4, 1.2)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(rng.normal(0, 0.15))
    return cv2.transform(picture, mixing * np.exp(rng.normal(0, 0.05, (3, 1))))


@dataclass(frozen=True)
class Augmenter:
    """`mirrors` if the object is symmetric; `turn_deg` is how far a photo may be turned either way."""

    rng: np.random.Generator
    mirrors: bool
    turn_deg: float
    crop_cells: int

    def _spread(self, weights: Array, budget: int) -> list[tuple[int, int]]:
        """`budget` draws of an item and a running number. Each item gets its weight's share, within one."""
        order = self.rng.permutation(len(weights))
        marks = (np.arange(budget if len(weights) else 0) + 0.5) / max(budget, 1) * weights.sum()
        return list(zip(order[np.searchsorted(np.cumsum(weights[order]), marks)].tolist(), itertools.count()))

    def _manner(self, number: int) -> tuple[float, float, int]:
        flip = -1.0 if self.mirrors and number % 2 else 1.0
        return flip, self.rng.uniform(-self.turn_deg, self.turn_deg), int(self.rng.integers(2**31))

    def crops(self, scenes: Sequence[Scene], budget: int) -> list[View]:
        """Close views of the objects with landmarks or, if none has any, of all."""
        subjects = [(scene, each) for scene in scenes for each in scene.examples]
        placed = [(scene, each) for scene, each in subjects if each.placement]
        weights = (
            _worth([each.placement for _, each in placed if each.placement])
            if placed
            else np.ones(len(subjects))
        )
        return [self._crop(*(placed or subjects)[i], number) for i, number in self._spread(weights, budget)]

    def _crop(self, scene: Scene, subject: Example, number: int) -> View:
        flip, turn_deg, seed = self._manner(number)
        frame, shown = scene.frame, subject
        if self.rng.random() < _CUT_SHARE:
            frame = self._cut_frame(scene.frame, subject.box)
            shown = Example(boxes.intersection(subject.box, frame))
        turned = Window(boxes.centre(shown.box), np.ones(2), (0, 0), turn_deg)
        box = shown.box_in(turned)
        slack = self.rng.normal(0, _BOX_JITTER, (2, 2)) * box[2:] * self.rng.uniform(0.3, 1.3)
        jittered = boxes.from_corners(box[:2] + slack[0], box[:2] + box[2:] + slack[1])
        upright = crop_window(jittered, self.crop_cells)
        window = Window(
            turned.to_px(upright.centre_px), upright.cells_per_px * (flip, 1), upright.cells, turn_deg
        )
        return View(scene, window, frame, subject, seed)

    def _cut_frame(self, frame: Box, box: Box) -> Box:
        low, high = frame[:2].copy(), frame[2:].copy()
        for axis in range(2):
            if self.rng.random() < (0.85, 0.3)[axis]:
                lost = self.rng.uniform(0.15, 0.7) * box[2 + axis]
                if self.rng.random() < 0.5:
                    low[axis] = box[axis] + lost
                else:
                    high[axis] = box[axis] + box[2 + axis] - lost
        return boxes.intersection(frame, boxes.from_corners(low, high))

    def surroundings(self, scenes: Sequence[Scene], budget: int, scales: Scales) -> list[View]:
        """Windows at about the scales of the search, each with at least one object if its scene has any."""
        return [
            self._surrounding(scenes[i], number, scales)
            for i, number in self._spread(np.ones(len(scenes)), budget)
        ]

    def _surrounding(self, scene: Scene, number: int, scales: Scales) -> View:
        flip, turn_deg, seed = self._manner(number)
        size = scene.frame[2:]
        levels = np.array(scales.levels(*size))
        zooms = _FAR_ZOOMS if self.rng.random() < _FAR_SHARE else _ZOOMS
        zoom, focus = np.exp(self.rng.uniform(*np.log(zooms))), self.rng.uniform(0, size)
        scale = self.rng.choice(levels) * zoom
        if scene.examples and self.rng.random() < 0.9:
            box = scene.examples[self.rng.integers(len(scene.examples))].box
            side, focus = boxes.longer_side(box), boxes.centre(box)
            usable = levels[(levels * side >= SMALLEST_CELLS) & (levels * side <= LARGEST_CELLS)]
            scale = self.rng.choice(usable if len(usable) else levels[-1:]) * zoom
            scale = np.clip(scale, 0.9 * SMALLEST_CELLS / side, LARGEST_CELLS / side)
        whole = np.maximum(np.rint(size * scale), _LEAST_CELLS)
        rows = int(min(whole[1], max(SCENE_CELLS, SCENE_CELLS**2 // whole[0])))
        cells = np.array(
            [min(whole[0], SCENE_CELLS**2 // rows, LARGEST_CELLS), min(rows, LARGEST_CELLS)], int
        )
        half = np.minimum(cells / scale, size) / 2
        centre = np.clip(focus + self.rng.uniform(-0.7, 0.7, 2) * half, half, size - half)
        centre += self.rng.uniform(-0.5, 0.5, 2) * np.maximum(cells / scale - size, 1 / scale)
        stretch = np.exp(self.rng.normal(0, 0.06))
        window = Window(
            centre, scale * np.array([flip * stretch, 1 / stretch]), tuple(cells.tolist()), turn_deg
        )
        return View(scene, window, scene.frame, seed=seed)


def _worth(placements: Sequence[Placement]) -> Array:
    """More labels are worth more crops, and a viewpoint that many objects share, as in a video, fewer."""
    views = np.array([each.sight_from_object for each in placements])
    sample = views[:: -(-len(views) // 500)]
    crowding = (angle_between_deg(views[:, None], sample) < _ALIKE_DEG).sum(axis=1) + len(sample) / 30
    return np.sqrt(np.array([each.trust.mean() + 0.05 for each in placements]) / crowding)
