"""A category of linked canonical parts, as the model file holds it, and the search for it in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.data.dataset import Category
from partlift.data.detection import Part
from partlift.detectors.linkage.recognition import Combinations, combine, likeness, sweep
from partlift.detectors.linkage.structure import Linkage
from partlift.detectors.linkage.views import View
from partlift.geometry import boxes
from partlift.geometry.pose import Viewpoint, wrapped_deg
from partlift.learning.embedding import Embedding
from partlift.parts.alignment import Sighting
from partlift.parts.finder import Finder
from partlift.parts.foreground import box_of
from partlift.parts.look import Look
from partlift.parts.suppression import distinct
from partlift.parts.windows import Window, cell_centres
from partlift.probability import log_softmax

# Close windows in one photo, and those of them that hold no object. They bound a photo's time.
_MOST_LOOKS, _MOST_MISSES = 8, 2
_MOST_RIVALS = 4  # Categories whose parts are combined in a window that the search proposed.
_SAME_SHARE = 0.4  # Of a proposal, that an object must cover to be the same.
_THINNEST_PX = 6
_BLANK_LEVELS = 2.0  # The standard deviation of a surface that shows only the sensor's noise.
_SURE = 0.5  # The probability from which a window holds an object.
_SHARPNESS = 50.0  # The log-odds of a category for each unit of score.
_TEMPERATURE = 0.012  # The difference in score that makes one pose e times as likely as another.
_NEAR_DEG = 15.0  # Poses about this near in azimuth are one reading, and are averaged.
_REACH = 1.2  # Cells from the nearest part, beyond which a cell is not the object's.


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
        found = (p.sighting(own) for p in places if own in p.combinations and p.chances[own] >= min_score)
        return distinct([each for each in found if _shows_something(look, each.box)])

    def align(self, look: Look, box: Box) -> Sighting:
        heads = _rivals(self, look)
        place = look.once(("linkage", *box.tolist()), lambda: _Place.at(look, heads, _Proposal(box), None))
        return place.sighting(heads.index(self))

    def viewpoint(self, scores: Array) -> Viewpoint:
        """The mean of the poses round the likeliest azimuth, each weighted by its score (V,)."""
        azimuths, elevations = self.angles_deg.T
        turns = wrapped_deg(azimuths - azimuths[:, None])
        weights = np.exp((scores - scores.max()) / _TEMPERATURE - 0.5 * (turns / _NEAR_DEG) ** 2)
        best = weights.sum(axis=1).argmax()
        turn, elevation = np.average([turns[best], elevations], axis=1, weights=weights[best])
        return Viewpoint(float(azimuths[best] + turn) % 360, float(elevation), 0.0)


@dataclass(frozen=True, eq=False)
class _Proposal:
    """A box in the photo and, if parts proposed it, their points, which tell the object from the clutter."""

    box: Box
    points: Points2D | None = None


@dataclass(frozen=True, eq=False)
class _Place:
    """One close window, with the likeliest categories' best combinations in it, and every one's chance."""

    heads: Sequence[Head]
    frame: Box
    window: Window
    mask: Array
    combinations: dict[int, Combinations]
    chances: Array

    @classmethod
    def at(cls, look: Look, heads: Sequence[Head], proposal: _Proposal, most: int | None) -> "_Place":
        window, features = heads[0].finder.close(look, proposal.box)
        mask = heads[0].finder.separator(features)
        if proposal.points is not None:
            mask = mask * _near(window.to_cells(proposal.points), mask.shape, _REACH)
        views = [View.of(features, mask, head.embedding) for head in heads]
        likeliest = sorted(range(len(heads)), key=lambda i: -likeness(heads[i].linkage, views[i]))[:most]
        found = {i: combine(heads[i].linkage, views[i]) for i in likeliest}
        odds = np.append(np.full(len(heads), -np.inf), 0)  # The last is of no object.
        odds[likeliest] = [_SHARPNESS * (found[i].scores.max() - heads[i].threshold) for i in likeliest]
        return cls(heads, look.frame, window, mask, found, np.exp(log_softmax(odds, 0))[:-1])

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
        mask = self.mask * _near(points, self.mask.shape, _REACH)
        box = boxes.intersection(box_of(mask, self.window), self.frame)
        return Sighting(box, float(self.chances[number]), None, head.viewpoint(found.scores), parts)


def outline(points: Points2D, margin: float) -> Points2D:
    """The convex polygon round a part's points, each a square with `margin` on every side."""
    squares = points[:, None] + margin * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    return cv2.convexHull(squares.reshape(-1, 2).astype(np.float32))[:, 0].astype(float)


def _shows_something(look: Look, box: Box) -> bool:
    """Features are compared by their direction alone, which a blank surface has by chance."""
    (left, top), (right, bottom) = boxes.whole_pixels(box, look.pixels)
    spread = cv2.meanStdDev(look.pixels[top:bottom, left:right])[1].max()
    return bool(box[2:].min() >= _THINNEST_PX and spread > _BLANK_LEVELS)


def _rivals(head: Head, look: Look) -> list[Head]:
    return list(look.heads) or [head]


def _search(look: Look, heads: Sequence[Head]) -> list[_Place]:
    """Look closely at the finder's blobs and, if the first holds no object, where the parts point."""
    waiting = [_Proposal(box) for box in heads[0].finder.proposals(look)]
    places, misses = list[_Place](), 0
    while waiting and misses < _MOST_MISSES and len(places) < _MOST_LOOKS:
        proposal = waiting.pop(0)
        places.append(place := _Place.at(look, heads, proposal, _MOST_RIVALS))
        if place.chances.sum() >= _SURE:
            box = place.sighting(int(place.chances.argmax())).box
            waiting = [each for each in waiting if boxes.covered(each.box, box) < _SAME_SHARE]
            continue
        misses += 1
        if len(places) == 1:
            waiting.insert(0, _swept(look, heads))
    return places


def _swept(look: Look, heads: Sequence[Head]) -> _Proposal:
    window, features = heads[0].finder.whole(look)
    anywhere = np.ones(features.shape[:2])
    sweeps = (sweep(head.linkage, View.of(features, anywhere, head.embedding)) for head in heads)
    points = max((each for poses in sweeps for each in poses.values()), key=lambda each: each[0])[1]
    return _Proposal(boxes.around(window.to_px(outline(points, 0.5))), window.to_px(points))


def _near(points: Points2D, cells: tuple[int, ...], reach: float) -> Array:
    """Which cells (rows, columns) are within `reach` of a point."""
    return np.linalg.norm(cell_centres(*cells)[:, :, None] - points, axis=-1).min(axis=-1) <= reach
