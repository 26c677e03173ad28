"""A trained categorizer: what its file holds, and how it names new objects."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from partlift import store
from partlift.arrays import Array, Box, Points2D
from partlift.data import photos
from partlift.data.dataset import Category
from partlift.data.detection import Detection
from partlift.detectors.synthesis.head import Head
from partlift.errors import InputError
from partlift.features.protocol import Identity
from partlift.files import PathLike
from partlift.model.model import Model
from partlift.model.trained import Trained, extractor_of
from partlift.options import RuntimeOptions
from partlift.render.views import Cutout
from partlift.shape.morphable import ShapeModel
from partlift.tasks.categorization import outreach, retargeting
from partlift.tasks.categorization.calibration import Calibration
from partlift.tasks.categorization.classifiers import Classifier, Setting
from partlift.tasks.categorization.options import ALIGNED, PoseName
from partlift.tasks.categorization.representations import Describer, Descriptors
from partlift.tasks.categorization.subjects import Exemplar, Subject

KIND = "categorizer"
_CACHED_CUTOUTS = 400  # About half a megabyte each.


@dataclass(frozen=True)
class Choice:
    """A combination, and its mean accuracy per category on held-out objects, as a percentage."""

    pose: PoseName
    features: str
    setting: Setting
    accuracy: float | None = None
    masked: bool = False

    @property
    def needs_landmarks(self) -> bool:
        return self.masked or self.pose in ALIGNED

    def __str__(self) -> str:
        return f"--pose {self.pose} --features {self.features} --classifier {self.setting.classifier}"


@dataclass(frozen=True, eq=False)
class Stored:
    """What a categorizer's file holds.

    Attributes:
        categories: The kinds that it tells apart.
        merged: All of them as one category, with the landmarks that they share.
        shape: That category's, if it has landmarks.
        detector: What finds those landmarks, if one was trained or given.
        fringe: (360,) the azimuths just past the labelled ones.
        identity: Of the features.
        choice: The combination in use.
        tried: Every combination that cross-validation compared.
        views: The training views that the classifier refers to.
        classifier: For `retargeted`, the one that draws up the shortlist.
        calibration: Turns scores into probabilities.
        exemplars: For `retargeted`, the object in each of `views`.
    """

    categories: tuple[Category, ...]
    merged: Category
    shape: ShapeModel | None
    detector: Trained[Head] | None
    fringe: Array
    identity: Identity
    choice: Choice
    tried: tuple[Choice, ...]
    views: Descriptors
    classifier: Classifier
    calibration: Calibration
    exemplars: tuple[Exemplar, ...] = ()


@dataclass(frozen=True, eq=False)
class Verdict:
    """`landmarks` (K, 2) are the nearest view's, as shares of the box's sides; K is 0 if it has none."""

    category: Category
    score: float
    landmarks: Points2D


class Categorizer:
    """Made by `partlift.train_categorizer` or `partlift.load_categorizer`."""

    def __init__(self, stored: Stored, runtime: RuntimeOptions | None = None) -> None:
        self.stored = stored
        self.runtime = runtime or RuntimeOptions()

    def __reduce__(self) -> tuple[Any, ...]:
        return Categorizer, (self.stored, self.runtime)

    @classmethod
    def load(cls, path: PathLike, runtime: RuntimeOptions | None = None) -> "Categorizer":
        """Read what `save` wrote."""
        return cls(store.load(path, KIND, Stored), runtime)

    def save(self, path: PathLike) -> None:
        """Write it to one file, its detector included, whole or not at all."""
        store.save(path, KIND, self.stored)

    @property
    def needs_landmarks(self) -> bool:
        return self.stored.choice.needs_landmarks

    def name(
        self, photo: photos.Source, detections: Sequence[Detection], categories: Sequence[Category] = ()
    ) -> list[Detection]:
        """One photo's `detections` with their `sub_category` set.

        Where some of the detector's `categories` have this categorizer's landmarks, only those are named.
        """
        landmarks = self.stored.merged.landmarks
        alike = {each.name for each in categories if landmarks and each.landmarks == landmarks}
        wanted = [found for found in detections if not alike or found.category in alike]
        if not wanted:
            return list(detections)
        picture = photos.load(photo)
        readings = [self.readings(picture, d.bbox, d if self._can_use(d) else None) for d in wanted]
        named = dict(zip(wanted, self.classify(readings), strict=True))
        return [replace(d, sub_category=named[d].category.name) if d in named else d for d in detections]

    def readings(self, picture: photos.Picture, box: Box, known: Detection | None = None) -> list[Subject]:
        """The object in `box`, once for each place where its landmarks may be, unless they are `known`."""
        stored = self.stored
        if not self.needs_landmarks or stored.shape is None:
            return [Subject.cut(picture.pixels, box)]
        if known:
            return [Subject.cut(picture.pixels, box, known, stored.shape)]
        [found] = self._detector.detect(picture, boxes=[[*box[:2], *np.maximum(box[2:], 1)]])
        readings = outreach.readings(found, stored.merged, stored.shape, stored.fringe)
        readings = readings if stored.choice.pose in ALIGNED else readings[:1]
        return [Subject.cut(picture.pixels, box, reading, stored.shape) for reading in readings]

    def classify(
        self, readings: Sequence[Sequence[Subject]], each: Callable[..., Iterable[Any]] = map
    ) -> list[Verdict]:
        """Name many objects at once, each by its most telling reading. `each` shares out the work."""
        if not readings:
            return []
        stored, describer = self.stored, self.describer
        flat = [reading for some in readings for reading in some]
        described = Descriptors.joined(
            list(each(partial(describer.query, stored.choice.pose, stored.choice.masked), flat))
        )
        mixed = stored.classifier.mixed(described.distances(stored.views))
        scores = stored.classifier.scores(mixed)
        rows_of = np.split(np.arange(len(flat)), np.cumsum([len(some) for some in readings])[:-1])
        best = [rows[scores[rows].max(1).argmax()] for rows in rows_of]
        mixed, scores = mixed[best], scores[best]
        if stored.choice.pose == "retargeted":
            scores = np.vstack(list(each(self._retargeted_scores, [flat[row] for row in best], mixed)))
        chances = np.exp(stored.calibration.log_chances(scores))
        # Eq. 4.8, among the views whose landmarks are known.
        unposed = np.isnan(stored.views.landmarks).any(axis=(1, 2))
        nearest = stored.views.landmarks[np.where(unposed, np.inf, mixed).argmin(1)]
        return [
            Verdict(stored.categories[row.argmax()], float(row.max()), landmarks)
            for row, landmarks in zip(chances, nearest, strict=True)
        ]

    def _retargeted_scores(self, subject: Subject, distances: Array) -> Array:
        trial = retargeting.trial(
            self.describer, subject, distances, self.stored.classifier.classes, self._cutout
        )
        return trial.scores(self.stored.choice.setting, len(self.stored.categories))

    def _can_use(self, found: Detection) -> bool:
        """Another detector's landmarks serve if they are the same ones, and there is no better source."""
        same = found.landmark_names == self.stored.merged.landmarks and found.intrinsics is not None
        return same and self.stored.detector is None

    @cached_property
    def _detector(self) -> Model:
        if self.stored.detector is None:
            raise InputError(
                "the categorizer was trained with --true-landmarks, so each object needs these landmarks: "
                f"{', '.join(self.stored.merged.landmarks)}. Give them, or train it without that option."
            )
        return Model(self.stored.detector, replace(self.runtime, threads=1))

    @cached_property
    def describer(self) -> Describer:
        extractor = extractor_of(self.stored.identity, replace(self.runtime, threads=1))
        return Describer(extractor, self.stored.shape)

    @cached_property
    def _cutout(self) -> Callable[[int], Cutout]:
        return lru_cache(_CACHED_CUTOUTS)(
            lambda at: self.describer.cutout(self.stored.exemplars[at].subject())
        )
