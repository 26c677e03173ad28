"""The order in which a model is trained."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from partlift import features
from partlift.data.dataset import Category, Dataset, Photo
from partlift.data.selection import select
from partlift.detectors.synthesis.head import Head
from partlift.detectors.synthesis.recipe import PRESETS
from partlift.detectors.synthesis.teacher import Teacher, Workshop
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.model.model import Model
from partlift.model.trained import HeldOut, Tally, Trained
from partlift.options import RuntimeOptions, TrainOptions
from partlift.parts.layout import Layout
from partlift.parts.pyramid import Grids, Scales
from partlift.progress import Progress, silent
from partlift.shape.learning import Learned, learn
from partlift.training import examples, holdout, self_training, sources
from partlift.training.groups import group_ids

logger = logging.getLogger(__name__)

_FEWEST_OBJECTS = 5
_FIRST_MODEL, _TESTED_MODEL = 0.3, 0.65  # Shares of the steps. The rest are taken with every photo.
_LABELLING_EFFORT = 0.6  # Of the model that labels the unlabelled photos.


def train(
    dataset: Dataset,
    options: TrainOptions,
    runtime: RuntimeOptions | None = None,
    progress: Progress = silent,
) -> Model:
    """A model of the data set's categories, or of those that `options` names."""
    runtime = runtime or RuntimeOptions()
    dataset = select(dataset, options.category, options.drop)
    categories = _teachable(dataset, named=bool(options.category))
    sources.require_photos(dataset)
    backgrounds = sources.loose_photos(options.background) if options.background else []
    unlabelled = sources.unlabelled(options.unlabelled) if options.unlabelled else None

    if unlabelled is not None:
        quicker = replace(options, effort=max(options.effort * _LABELLING_EFFORT, 0.01))
        labeller = _trained(dataset, categories, backgrounds, quicker, runtime, progress)
        dataset = self_training.extended(dataset, labeller, unlabelled, progress)
    return _trained(dataset, categories, backgrounds, options, runtime, progress)


def _teachable(dataset: Dataset, named: bool) -> list[Category]:
    """Exports list categories that were hardly used. Those are left out, unless they are the point."""
    counts = {category: sum(1 for _ in dataset.objects(category.name)) for category in dataset.categories}
    enough = [category for category, count in counts.items() if count >= _FEWEST_OBJECTS]
    lacking = any(each.landmarks and counts[each] for each in counts) and not any(
        each.landmarks for each in enough
    )
    for category, count in sorted(counts.items(), key=lambda each: (not each[0].landmarks, -each[1])):
        if category in enough:
            continue
        if named or lacking or not enough:
            raise InputError(
                f'{dataset.source}: too few labels. "{category.name}" has {count} objects, and training '
                f"needs at least {_FEWEST_OBJECTS}. Label 20 or more, seen from different sides."
            )
        if count:
            logger.warning('"%s" is left out: it has only %d objects.', category.name, count)
    return enough


def _trained(
    dataset: Dataset,
    categories: list[Category],
    backgrounds: list[Photo],
    options: TrainOptions,
    runtime: RuntimeOptions,
    progress: Progress,
) -> Model:
    recipe = PRESETS[options.preset].scaled(options.effort)
    shapes = {}
    for category in categories:
        if any(label.flags.any() for _, label in dataset.objects(category.name)):
            progress(f"{category.name}: learning the 3D shape", 0)
            shapes[category] = learn(dataset, category, options)
        else:
            logger.info(
                '"%s" has boxes and no landmarks, so it will be found without a 3D shape.', category.name
            )
    found = [pair for category in categories for pair in dataset.objects(category.name)]
    scales = Scales.of(
        *np.array([(boxes.longer_side(label.box), p.width * p.height) for p, label in found]).T
    )

    # A thread for each picture keeps the cores fuller than several threads on one picture.
    grids = Grids(features.load(options.features or recipe.features, replace(runtime, threads=1)))
    pool = ThreadPoolExecutor(runtime.cores)
    try:
        with threadpool_limits(1):
            job = _Job(
                dataset, backgrounds, Workshop(grids, scales, recipe, pool, progress), runtime, options.seed
            )
            heads, tallies, tests = zip(
                *(job.teach(each, shapes.get(each)) for each in categories), strict=True
            )
    finally:
        pool.shutdown(cancel_futures=True)
    names = [category.name for category in categories]
    held_out = {name: test for name, test in zip(names, tests, strict=True) if test}
    return Model(
        Trained(grids.extractor.identity, scales, heads, dict(zip(names, tallies, strict=True)), held_out),
        runtime,
    )


@dataclass(frozen=True)
class _Job:
    dataset: Dataset
    backgrounds: list[Photo]
    shop: Workshop
    runtime: RuntimeOptions
    seed: int

    def teach(self, category: Category, learned: Learned | None) -> tuple[Head, Tally, HeldOut | None]:
        shop, rng, name = self.shop, np.random.default_rng(self.seed), category.name
        showing = list(dict.fromkeys(photo for photo, _ in self.dataset.objects(name)))
        # Each view is of another photo by then, so more photos would never be looked at.
        shown = _some(showing, shop.recipe.crops + shop.recipe.surroundings, rng)
        labelled = [photo for photo in shown if not self_training.is_model_labelled(photo)]
        shop.progress(f"{name}: looking for repeated photos", 0)
        held_out = holdout.choose(labelled, group_ids(labelled, shop.pool.map), rng)
        others, empty = sources.without(self.dataset, set(showing))
        known = _some([*others, *self.backgrounds], shop.recipe.backgrounds, rng)
        empty = sources.affordable(
            _some(empty, shop.recipe.backgrounds, rng), shop.scales, shop.recipe.backgrounds
        )

        layout = Layout(learned.shape) if learned else None
        placed = examples.placements(learned, layout) if learned and layout else {}
        distance = float(np.median(learned.fits.focal_px / learned.fits.scale_px)) if learned else 0.0
        scenes = examples.scenes(shown, name, placed)
        teacher = Teacher(
            category if learned else Category(category.id, name), layout, distance, scenes, shop, rng
        )
        teacher.study_backgrounds(examples.scenes(known, name, {}))
        teacher.practise(_FIRST_MODEL, set(held_out))
        clear = teacher.adopt_backgrounds(examples.scenes(empty, name, {}))
        teacher.study_mistakes()
        unseen = _some([*known, *clear], round(holdout.SHARE * len([*known, *clear])), rng)
        teacher.practise(_TESTED_MODEL, {*held_out, *unseen})

        test, calibration = None, teacher.head.calibration
        if held_out:
            trial = Model(Trained(shop.grids.extractor.identity, shop.scales, (teacher.head,)), self.runtime)
            test, calibration = holdout.examine(trial, held_out, unseen, placed, shop.progress)
        teacher.practise(1.0)
        tally = Tally(
            photos=len(showing),
            objects=sum(1 for _ in self.dataset.objects(name)),
            suspect_labels=learned.suspects if learned else 0,
            backgrounds=len(known) + len(clear),
            set_aside=len(empty) - len(clear),
            model_labelled=sum(map(self_training.is_model_labelled, showing)),
        )
        return replace(teacher.head, calibration=calibration), tally, test


def _some(photos: Sequence[Photo], most: int, rng: np.random.Generator) -> list[Photo]:
    return [photos[index] for index in sorted(rng.permutation(len(photos))[:most])]
