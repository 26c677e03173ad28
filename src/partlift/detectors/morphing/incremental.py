"""Learning from photos that have no viewpoint: each is placed on the sphere, and then adds its statistics.

A model finds its own training photos just where it put them, right or wrong. So they are dealt into folds,
and a fold is placed again by what the others have taught. All are placed before any is learned from, or
the first key views to fill would draw in the rest.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.detectors.morphing import instance
from partlift.detectors.morphing.em import Instances, Learner, Observation
from partlift.detectors.morphing.fitting import Cells, Fit, Fitter
from partlift.detectors.morphing.parts import Layout
from partlift.detectors.morphing.sphere import Sphere
from partlift.detectors.morphing.statistics import Statistics

_FOLDS, _PASSES, _EM_ROUNDS = 4, 2, 2
_OWN_REACH_DEG = 10.0  # How far a photo may move from the key view that its instance agreed on.
_FEWEST_TO_AGREE = 6


@dataclass(frozen=True, eq=False)
class Instance:
    """Photos of one object, and their resemblances (N, N)."""

    photos: Sequence[Cells]
    alike: Array


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that learning goes on from. `key_resemblances` (G, G) is what `instance.agreed` expects."""

    layout: Layout
    seen: Statistics
    key_resemblances: Array


def settled(
    learner: Learner, layout: Layout, start: Statistics, photos: Instances, earlier: Statistics
) -> tuple[Layout, Statistics]:
    """A few rounds of EM on placed `photos`, on top of `earlier` statistics. `start` guesses the sum."""
    rounds = learner.rounds(learner.maximised(start, layout), photos, earlier)
    model, seen, _ = next(itertools.islice(rounds, _EM_ROUNDS - 1, None))
    return model.layout, earlier + seen


def added(
    learner: Learner, known: Knowledge, instances: Sequence[Instance], report: Callable[[float], None]
) -> tuple[Knowledge, list[Fit]]:
    """With more instances learned, and each of their photos' fit by a model that had not seen it."""
    folds, layout = _folds(instances), known.layout
    if not folds:
        return known, []
    taught: list[Statistics] = []
    nothing = Statistics.none(layout.sphere, len(layout.points), len(learner.clutter))
    for turn in range(_PASSES if len(folds) > 1 else 1):
        before, taught = taught, []
        agreed: list[list[Observation]] = []
        fits: list[Fit] = []
        earlier = known.seen
        for index, fold in enumerate(folds):
            report((turn + index / len(folds)) / _PASSES)
            if before or not index:
                model = learner.maximised(sum(before[:index] + before[index + 1 :], known.seen), layout)
                fitter = Fitter(model, learner.recipe.morphing)
            found = [_placed(fitter, each, known.key_resemblances) for each in fold]
            placed = [_observed(*both, layout.sphere) for both in zip(fold, found, strict=True)]
            sets = [each for each in placed if len(each) >= _FEWEST_TO_AGREE]
            lone = [photo for each in placed if len(each) < _FEWEST_TO_AGREE for photo in each]
            # Nothing vouches for a lone photo's view, and a wrong one would be learned and repeated.
            unsure = learner.expected(model, [lone])[0].pooling() if lone else nothing
            taught.append(learner.expected(model, sets)[0] + unsure if sets else unsure)
            earlier, agreed, fits = earlier + unsure, agreed + sets, [*fits, *itertools.chain(*found)]
    seen = sum(taught, known.seen)
    if agreed:
        layout, seen = settled(learner, layout, seen, agreed, earlier)
    else:
        layout = learner.maximised(seen, layout).layout
    return Knowledge(layout, seen, known.key_resemblances), fits


def _observed(each: Instance, fits: Sequence[Fit], sphere: Sphere) -> list[Observation]:
    places = sphere.places(np.array([fit.angles_deg for fit in fits]))
    return [cells.observed(fits[i].model_from_px, places, i) for i, cells in enumerate(each.photos)]


def _placed(fitter: Fitter, each: Instance, expected: Array) -> list[Fit]:
    if len(each.photos) < _FEWEST_TO_AGREE:
        return [fitter(cells) for cells in each.photos]
    odds = [fitter.odds(cells) for cells in each.photos]
    evidence = np.array([fitter.in_key_views(*both) for both in zip(odds, each.photos, strict=True)])
    keys = instance.agreed(evidence, each.alike, expected).argmax(axis=1)
    return [fitter.near(*three, _OWN_REACH_DEG) for three in zip(odds, each.photos, keys, strict=True)]


def _folds(instances: Sequence[Instance]) -> list[list[Instance]]:
    folds: list[list[Instance]] = [[] for _ in range(min(_FOLDS, len(instances)))]
    for each in sorted(instances, key=lambda each: -len(each.photos)):
        min(folds, key=lambda fold: sum(len(member.photos) for member in fold)).append(each)
    return folds
