"""One category of a morphing model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.dataset import Category
from partlift.detectors.morphing import search
from partlift.detectors.morphing.em import Learner
from partlift.detectors.morphing.fitting import Fitter
from partlift.detectors.morphing.incremental import Knowledge
from partlift.detectors.morphing.portraits import Portraits
from partlift.detectors.morphing.vocabulary import Vocabulary
from partlift.learning.calibration import Calibration
from partlift.parts.alignment import Sighting
from partlift.parts.finder import Finder
from partlift.parts.look import Look


@dataclass(frozen=True, eq=False)
class Head:
    """All heads of a model have the same `finder`, `vocabulary` and `learner`, so their evidence compares.

    Attributes:
        calibration: From a window's evidence to the probability that it holds an object.
        clutter_evidence: What few of the background photos' most object-like windows exceed, if any.
        walk_size: The object's radius in the walk-around, as a share of the photo's diagonal.
        learned: (N,) digests of the photos that it has learned from, so that none counts twice.
    """

    category: Category
    finder: Finder
    vocabulary: Vocabulary
    learner: Learner
    knowledge: Knowledge
    calibration: Calibration
    walk_size: float
    portraits: Portraits
    learned: Array
    clutter_evidence: float | None = None

    @property
    def shape(self) -> None:
        return None

    @cached_property
    def fitter(self) -> Fitter:
        model = self.learner.model(self.knowledge.seen, self.knowledge.layout)
        return Fitter(model, self.learner.recipe.morphing)

    def find(self, look: Look, min_score: float) -> list[Sighting]:
        found = look.once("morphing", lambda: search.objects(look, look.heads or [self]))
        own = (each[self] for each in found if self in each and each[self].score >= min_score)
        return sorted(own, key=lambda sighting: -sighting.score)

    def align(self, look: Look, box: Box) -> Sighting:
        key = "morphing", *np.ravel(box).tolist()
        return look.once(key, lambda: search.verdicts(look, box, look.heads or [self], every=True))[self]
