"""Training a linear detector with the structural SVM: what it must offer, and the search for its mistakes."""

from collections.abc import Callable, Collection, Hashable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.dataset import Category, Photo
from partlift.geometry import boxes
from partlift.learning.svm import Svm, Vector
from partlift.options import TrainOptions
from partlift.parts.head import Head
from partlift.parts.layout import Layout
from partlift.parts.levels import Level
from partlift.parts.pyramid import Pyramid, Stack
from partlift.parts.scenes import Scene
from partlift.shape.learning import Learned
from partlift.training.samples import Sample

AnyHead = TypeVar("AnyHead", bound=Head, covariant=True)
Allowed: TypeAlias = Callable[[Box], Array]  # Which of the boxes (N, 4) are certainly not the object.

_NEGATIVE_IOU = 0.3
_MINED_SCORE = -1.0  # The SVM's margin: a negative that scores less breaks no constraint.
_FIRST_BATCH, _LARGEST_BATCH = 6, 48  # Photos between two solves. The first weights are far from the last.
_FAINTEST_SUSPECT, _MISSED_SHARE = -0.8, 0.2
_MOST_A_PHOTO = 24
_SHRINKAGE = 0.3  # Of the patches' mean variance, added to their covariance before it is inverted.


@dataclass(frozen=True, eq=False)
class Syllabus:
    """What a student starts from.

    Attributes:
        category: What is taught.
        learned: Its shape and its objects' fits; None for boxes alone, as is `layout`.
        layout: Its parts.
        pyramid: The features.
        samples: The positive examples. Their geometry may all be used.
        copies: How many of them one object gives, or its mirror image.
        held_out: The photos whose features must not be used to choose `Student.start`.
        covariance: (D, D) of patches anywhere in a photo.
        options: The user's.
    """

    category: Category
    learned: Learned | None
    layout: Layout | None
    pyramid: Pyramid
    samples: Sequence[Sample]
    copies: float
    held_out: Collection[Photo]
    covariance: Array
    options: TrainOptions

    def discriminants(self, means: Array) -> Array:
        """Templates (F, D) that tell mean patches (F, D) from the background, by linear discriminants."""
        ridge = _SHRINKAGE * np.trace(self.covariance) / len(self.covariance)
        return np.linalg.solve(self.covariance + ridge * np.eye(len(self.covariance)), means.T).T


class Miner(Protocol):
    """A detector with fixed weights. Several threads call it at once."""

    def truth(self, sample: Sample) -> Vector | None:
        """The feature vector of the labelled reading, which should score 1 or more; None to skip it."""

    def rivals(self, sample: Sample) -> list[tuple[Vector, float]]:
        """Wrong readings of a sample, each with the margin by which the true one should outscore it."""

    def negatives(
        self, levels: list[Level], allowed: Allowed, threshold: float, limit: int
    ) -> list[tuple[int, Vector]]:
        """The best `limit` allowed detections that score over `threshold`, each with its level's index."""


@dataclass(frozen=True)
class Costs:
    """The SVM's C for one sample, for its rivals (0 mines none), and for one level of a photo."""

    positive: float
    rival: float
    negative: float


class Student(Protocol[AnyHead]):
    """A linear detector whose weights are still to be learned."""

    @property
    def start(self) -> Array:
        """The first weights, which the SVM's regulariser also pulls towards."""

    @property
    def floor(self) -> Array:
        """The least that each weight may be: minus infinity for most."""

    @property
    def costs(self) -> Costs: ...

    def miner(self, weights: Array, rng: np.random.Generator) -> Miner:
        """It is asked for anew after every solve."""

    def head(self, weights: Array) -> AnyHead:
        """A dataclass with a `calibration` field, under whose default its scores are about right."""


@dataclass(eq=False)
class Coach(Generic[AnyHead]):
    """Holds the SVM of one student, and feeds it positives and the mistakes that its weights make."""

    student: Student[AnyHead]
    pool: Executor
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._svm = Svm(self.student.start, self.student.floor)
        self._batch = _FIRST_BATCH
        self._truths: dict[Hashable, Vector] = {}

    @property
    def head(self) -> AnyHead:
        return self.student.head(self._svm.weights)

    def show(self, samples: Sequence[Sample]) -> None:
        """Make these the positives, read with the present weights."""
        truths = self.pool.map(self._miner().truth, samples)
        self._truths = {sample: truth for sample, truth in zip(samples, truths, strict=True) if truth}
        self._svm.forget(lambda group: isinstance(group, Sample))
        for sample, truth in self._truths.items():
            self._svm.add(sample, truth, 1.0, self.student.costs.positive, lasting=True)

    def mine(
        self, photos: Sequence[tuple[Scene, Stack]], samples: Sequence[Sample], done: Callable[[float], None]
    ) -> None:
        """One pass over `photos` for hard negatives, and over shown `samples` for rivals."""
        costs, order, first = self.student.costs, self.rng.permutation(len(photos)), 0
        rivalled = [samples[i] for i in self.rng.permutation(len(samples)) if costs.rival]
        rivalled = [sample for sample in rivalled if sample in self._truths]
        while first < len(photos):
            last, miner = min(first + self._batch, len(photos)), self._miner()
            batch = [photos[i] for i in order[first:last]]
            own = rivalled[first * len(rivalled) // len(photos) : last * len(rivalled) // len(photos)]
            found = self.pool.map(_negatives, [miner] * len(batch), *zip(*batch, strict=True))
            rivals = self.pool.map(miner.rivals, own)
            for (scene, _), negatives in zip(batch, found, strict=True):
                for level, vector in negatives:
                    self._svm.add((scene.photo, level), -vector, 1.0, costs.negative)
            for sample, wrong in zip(own, rivals, strict=True):
                for vector, margin in wrong:
                    self._svm.add((sample, "rival"), self._truths[sample] - vector, margin, costs.rival)
            self._svm.solve()
            first, self._batch = last, min(2 * self._batch, _LARGEST_BATCH)
            done(first / len(photos))

    def suspicion(self, labelled: Sequence[tuple[Scene, Stack]]) -> Callable[[Scene, Stack], bool]:
        """A test of whether an unlabelled photo may show an object, set on `labelled` ones not yet taught.

        Most objects pass it, and more still where the labelled photos' own clutter scores far lower.
        """
        miner, weights = self._miner(), self._svm.weights

        def best(stack: Stack, allowed: Allowed, least: float = _FAINTEST_SUSPECT) -> float:
            found = miner.negatives(stack.levels(), allowed, least, 1)
            return found[0][1].dot(weights) if found else -np.inf

        def both(scene: Scene, stack: Stack) -> tuple[float, float]:
            return best(stack, partial(_on_object, scene, 0.5)), best(stack, partial(_on_nothing, scene))

        scores = np.maximum([*self.pool.map(lambda each: both(*each), labelled)], _FAINTEST_SUSPECT)
        least = min(np.quantile(scores[:, 0], _MISSED_SHARE), np.quantile(scores[:, 1], 1 - _MISSED_SHARE))
        return lambda scene, stack: best(stack, partial(_on_nothing, scene), least) > least

    def _miner(self) -> Miner:
        return self.student.miner(self._svm.weights, self.rng.spawn(1)[0])


def _negatives(miner: Miner, scene: Scene, stack: Stack) -> list[tuple[int, Vector]]:
    return miner.negatives(stack.levels(), partial(_on_nothing, scene), _MINED_SCORE, _MOST_A_PHOTO)


def _on_object(scene: Scene, least_iou: float, found: Box) -> Array:
    objects = np.reshape([each.box for each in scene.examples], (-1, 4))
    overlaps = boxes.iou(boxes.intersection(found, scene.frame)[:, None], objects)
    return np.asarray((overlaps > least_iou).any(axis=1))


def _on_nothing(scene: Scene, found: Box) -> Array:
    seen = boxes.intersection(found, scene.frame)[:, None]
    in_crowd = (boxes.covered(seen, scene.crowds) > 0.5) | (boxes.iou(seen, scene.crowds) > _NEGATIVE_IOU)
    return ~_on_object(scene, _NEGATIVE_IOU, found) & ~in_crowd.any(axis=1)
