"""The order in which a model is trained."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from partlift import features
from partlift.data.dataset import Category, Dataset, Photo
from partlift.data.selection import select
from partlift.detectors.synthesis.head import Head
from partlift.detectors.synthesis.recipe import PRESETS
from partlift.detectors.synthesis.teacher import Teacher
from partlift.detectors.synthesis.workshop import Workshop
from partlift.geometry import boxes
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.model.trained import HeldOut, Tally, Trained
from partlift.options import RuntimeOptions, TrainOptions
from partlift.parts.grids import Grids
from partlift.parts.layout import Layout
from partlift.parts.scales import Scales
from partlift.progress import Progress, silent
from partlift.shape.learning import Learned, learn
from partlift.training import examples, holdout, self_training, sources
from partlift.training.groups import HELD_OUT_SHARE, group_ids, hold_out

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
    dataset = sources.usable(select(dataset, options.category, options.drop))
    categories = sources.teachable(dataset, named=bool(options.category))
    backgrounds = sources.loose_photos(options.background) if options.background else []
    if options.unlabelled:
        unlabelled = sources.loose_photos(options.unlabelled)
        quicker = replace(options, effort=max(options.effort * _LABELLING_EFFORT, 0.01))
        labeller = _trained(dataset, categories, backgrounds, quicker, runtime, progress)
        dataset = self_training.extended(dataset, labeller, unlabelled, progress)
    return _trained(dataset, categories, backgrounds, options, runtime, progress)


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
        if category.landmarks:
            progress(f"{category.name}: learning the 3D shape", 0)
            shapes[category] = learn(dataset, category, options)
    scales = Scales.finest(_scales(dataset, category) for category in categories)

    # A thread for each picture keeps the cores fuller than several threads on one picture.
    grids = Grids(features.load(options.features or recipe.features, replace(runtime, threads=1)))
    with workers(runtime.cores) as pool:
        shop = Workshop(grids, scales, recipe, pool, progress)
        job = _Job(dataset, backgrounds, shop, runtime, options.seed)
        heads, tallies, tests = zip(*(job.teach(each, shapes.get(each)) for each in categories), strict=True)
    names = [category.name for category in categories]
    held_out = {name: test for name, test in zip(names, tests, strict=True) if test}
    return Model(
        Trained(grids.extractor.identity, scales, heads, dict(zip(names, tallies, strict=True)), held_out),
        runtime,
    )


def _scales(dataset: Dataset, category: Category) -> Scales:
    sizes = [
        (boxes.longer_side(label.box), boxes.area(photo.frame))
        for photo, label in dataset.objects(category.name)
    ]
    return Scales.of(*np.array(sizes).T)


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
        layout = Layout(learned.shape) if learned else None
        placed = examples.placements(learned, layout) if learned and layout else {}
        # Each view is of another photo by then, so more photos would never be looked at.
        marked = {photo for photo in showing if any(label in placed for label in photo.labels)}
        shown = _some(showing, shop.recipe.crops + shop.recipe.surroundings, rng, first=marked)
        labelled = [photo for photo in shown if not self_training.is_model_labelled(photo)]
        shop.progress(f"{name}: looking for repeated photos", 0)
        held_out = hold_out(labelled, group_ids(labelled, shop.pool.map), rng)
        others, empty = sources.without(self.dataset, set(showing))
        known = _some([*others, *self.backgrounds], shop.recipe.backgrounds, rng)
        searched = sources.affordable(
            _some(empty, shop.recipe.backgrounds, rng), shop.scales, shop.recipe.backgrounds
        )

        distance = float(np.median(learned.fits.focal_px / learned.fits.scale_px)) if learned else 0.0
        scenes = examples.scenes(shown, name, placed)
        teacher = Teacher(category, layout, distance, scenes, shop, rng)
        teacher.study_backgrounds(examples.scenes(known, name, {}))
        teacher.practise(_FIRST_MODEL, set(held_out))
        clear = teacher.adopt_backgrounds(examples.scenes(searched, name, {}))
        teacher.study_mistakes()
        unseen = _some([*known, *clear], round(HELD_OUT_SHARE * len([*known, *clear])), rng)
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
            set_aside=len(searched) - len(clear),
            not_searched=len(empty) - len(searched),
            model_labelled=sum(map(self_training.is_model_labelled, showing)),
        )
        return replace(teacher.head, calibration=calibration), tally, test


def _some(
    photos: Sequence[Photo], most: int, rng: np.random.Generator, first: Collection[Photo] = ()
) -> list[Photo]:
    """A random `most` of them, in their order. Those in `first` are taken before any other."""
    ranked = sorted(rng.permutation(len(photos)).tolist(), key=lambda index: photos[index] not in first)
    return [photos[index] for index in sorted(ranked[:most])]
