"""A category of linked canonical parts, as the model file holds it, and the search for it in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.data.dataset import Category
from partlift.data.detection import Part
from partlift.detectors.linkage.recognition import Combinations, combine
from partlift.detectors.linkage.structure import Linkage
from partlift.detectors.linkage.views import View
from partlift.geometry import boxes
from partlift.geometry.pose import Viewpoint
from partlift.learning.embedding import Embedding
from partlift.parts.alignment import Sighting
from partlift.parts.finder import Finder
from partlift.parts.foreground import box_of
from partlift.parts.look import Look
from partlift.parts.suppression import distinct
from partlift.parts.windows import Window, cell_centres
from partlift.probability import log_softmax

_MOST_LOOKS = 4  # Close windows in one photo, which bounds its time and the objects that are found in it.
_SAME_IOU = 0.5  # Where the parts' box overlaps the proposal by less, they get a window of their own.
_SURE = 0.5  # Proposals within an object that is this likely are passed over.
_SHARPNESS = 50.0  # The log-odds of a category for each unit of score.
_TEMPERATURE = 0.012  # The difference in score that makes one pose e times as likely as another.
_NEAR_DEG = 15.0  # Poses about this near in azimuth are one reading, and are averaged.
_REACH = 1.5  # Cells from the nearest part, beyond which a cell is not the object's.


@dataclass(frozen=True, eq=False)
class Head:
    """A `Head` of `partlift.parts.head`.

    Attributes:
        embedding: From the finder's features to the directions in which this category's cells differ.
        angles_deg: (V, 2) each pose's azimuth and elevation.
        threshold: The recognition score at which the category is as likely as no object.
        thumbnails: A JPEG file's bytes: for each pose a square of its frame, side by side.
    """

    category: Category
    finder: Finder
    embedding: Embedding
    linkage: Linkage
    angles_deg: Array
    threshold: float
    thumbnails: Array

    @property
    def shape(self) -> None:
        return None

    def find(self, look: Look, min_score: float) -> list[Sighting]:
        heads = _rivals(self, look)
        places = look.once("linkage", lambda: _search(look, heads))
        own = heads.index(self)
        return distinct([place.sighting(own) for place in places if place.chances[own] >= min_score])

    def align(self, look: Look, box: Box) -> Sighting:
        heads = _rivals(self, look)
        return look.once(("linkage", *box.tolist()), lambda: _Place.at(look, heads, box)).sighting(
            heads.index(self)
        )

    def viewpoint(self, scores: Array) -> Viewpoint:
        """The mean of the poses round the likeliest azimuth, each weighted by its score (V,)."""
        azimuths, elevations = self.angles_deg.T
        turns = (azimuths - azimuths[:, None] + 180) % 360 - 180
        weights = np.exp((scores - scores.max()) / _TEMPERATURE - 0.5 * (turns / _NEAR_DEG) ** 2)
        best = weights.sum(axis=1).argmax()
        turn, elevation = np.average([turns[best], elevations], axis=1, weights=weights[best])
        return Viewpoint(float(azimuths[best] + turn) % 360, float(elevation), 0.0)


@dataclass(frozen=True, eq=False)
class _Place:
    """One close window, with each category's best combinations in it and the probability of each."""

    heads: Sequence[Head]
    frame: Box
    window: Window
    mask: Array
    combinations: Sequence[Combinations]
    chances: Array

    @classmethod
    def at(cls, look: Look, heads: Sequence[Head], box: Box) -> "_Place":
        window, features = heads[0].finder.close(look, box)
        mask = heads[0].finder.separator(features)
        found = [combine(head.linkage, View.of(features, mask, head.embedding)) for head in heads]
        odds = [_SHARPNESS * (each.scores.max() - h.threshold) for h, each in zip(heads, found, strict=True)]
        return cls(heads, look.frame, window, mask, found, np.exp(log_softmax(np.array([*odds, 0]), 0))[:-1])

    def sighting(self, number: int) -> Sighting:
        head, found = self.heads[number], self.combinations[number]
        pose, starts = found.scores.argmax(), head.linkage.placed[2]
        entries = range(*head.linkage.pose_starts[pose : pose + 2])
        parts = tuple(
            Part(
                int(head.linkage.shown[entry]),
                float(found.cosines[entry].clip(0, 1)),
                self.window.to_px(outline(found.points[starts[entry] : starts[entry + 1]], 0.4)),
            )
            for entry in entries
        )
        points = found.points[starts[entries.start] : starts[entries.stop]]
        gaps = np.linalg.norm(cell_centres(*self.mask.shape)[:, :, None] - points, axis=-1).min(axis=-1)
        box = boxes.intersection(box_of(self.mask * (gaps <= _REACH), self.window), self.frame)
        return Sighting(box, float(self.chances[number]), None, head.viewpoint(found.scores), parts)


def outline(points: Points2D, margin: float) -> Points2D:
    """The convex polygon round a part's points, each a square with `margin` on every side."""
    squares = points[:, None] + margin * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    return cv2.convexHull(squares.reshape(-1, 2).astype(np.float32))[:, 0].astype(float)


def _rivals(head: Head, look: Look) -> list[Head]:
    return list(look.heads) or [head]


def _search(look: Look, heads: Sequence[Head]) -> list[_Place]:
    waiting, places = list(heads[0].finder.proposals(look)), list[_Place]()
    while waiting and len(places) < _MOST_LOOKS:
        proposal = waiting.pop(0)
        places.append(_Place.at(look, heads, proposal))
        found = places[-1].sighting(int(places[-1].chances.argmax()))
        if boxes.iou(found.box, proposal) < _SAME_IOU and found.box[2:].min() >= 1:
            waiting.insert(0, found.box)
        elif places[-1].chances.sum() >= _SURE:
            inside = (max(boxes.covered(each, found.box), boxes.iou(each, proposal)) for each in waiting)
            waiting = [each for each, share in zip(waiting, inside, strict=True) if share < _SAME_IOU]
    return places
