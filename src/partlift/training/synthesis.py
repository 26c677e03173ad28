"""The order in which the default detector is trained."""

from dataclasses import dataclass, replace

import numpy as np

from partlift import features
from partlift.data.dataset import Category, Dataset, Photo
from partlift.detectors.synthesis.head import Head
from partlift.detectors.synthesis.recipe import PRESETS
from partlift.detectors.synthesis.teacher import Teacher
from partlift.detectors.synthesis.workshop import Workshop
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.model.trained import HeldOut, Tally, Trained
from partlift.options import RuntimeOptions
from partlift.parts.grids import Grids
from partlift.parts.layout import Layout
from partlift.parts.shape_sets import ShapeSet
from partlift.shape.learning import Learned
from partlift.training import examples, holdout, self_training, shape_sets, sources
from partlift.training.groups import HELD_OUT_SHARE, group_ids, hold_out
from partlift.training.material import Material

_FIRST_MODEL, _TESTED_MODEL = 0.3, 0.65  # Shares of the steps. The rest are taken with every photo.


def train(material: Material) -> Trained[Head]:
    options, runtime = material.options, material.runtime
    recipe = PRESETS[options.preset or "normal"].scaled(options.effort)
    sets = shape_sets.chosen(material)
    # A thread for each picture keeps the cores fuller than several threads on one picture.
    grids = Grids(features.load(options.features or recipe.features, replace(runtime, threads=1)))
    with workers(runtime.cores) as pool:
        shop = Workshop(grids, recipe.searched(material.scales), recipe, pool, material.progress)
        job = _Job(material.dataset, material.backgrounds, shop, runtime, options.seed)
        taught = (job.teach(each, learned, sets.get(each)) for each, learned in material.shapes.items())
        heads, tallies, tests = zip(*taught, strict=True)
    names = [category.name for category in material.shapes]
    held_out = {name: test for name, test in zip(names, tests, strict=True) if test}
    return Trained(
        grids.extractor.identity, shop.scales, heads, dict(zip(names, tallies, strict=True)), held_out
    )


@dataclass(frozen=True)
class _Job:
    dataset: Dataset
    backgrounds: list[Photo]
    shop: Workshop
    runtime: RuntimeOptions
    seed: int

    def teach(
        self, category: Category, learned: Learned | None, shapes: ShapeSet | None
    ) -> tuple[Head, Tally, HeldOut | None]:
        shop, rng, name = self.shop, np.random.default_rng(self.seed), category.name
        showing = list(dict.fromkeys(photo for photo, _ in self.dataset.objects(name)))
        layout = Layout(learned.shape) if learned else None
        placed = examples.placements(learned, layout) if learned and layout else {}
        # Each view is of another photo by then, so more photos would never be looked at.
        marked = {photo for photo in showing if any(label in placed for label in photo.labels)}
        shown = sources.some(showing, shop.recipe.crops + shop.recipe.surroundings, rng, first=marked)
        labelled = [photo for photo in shown if not self_training.is_model_labelled(photo)]
        shop.progress(f"{name}: looking for repeated photos", 0)
        held_out = hold_out(labelled, group_ids(labelled, shop.pool.map), rng)
        others, empty = sources.without(self.dataset, set(showing))
        known = sources.some([*others, *self.backgrounds], shop.recipe.backgrounds, rng)
        searched = sources.affordable(
            sources.some(empty, shop.recipe.backgrounds, rng), shop.scales, shop.recipe.backgrounds
        )

        scenes = examples.scenes(shown, name, placed)
        teacher = Teacher(category, layout, shapes, scenes, shop, rng)
        teacher.study_backgrounds(examples.scenes(known, name, {}))
        teacher.practise(_FIRST_MODEL, set(held_out))
        clear = teacher.adopt_backgrounds(examples.scenes(searched, name, {}))
        teacher.study_mistakes()
        unseen = sources.some([*known, *clear], round(HELD_OUT_SHARE * len([*known, *clear])), rng)
        teacher.practise(_TESTED_MODEL, {*held_out, *unseen})
        teacher.settle_weighing(examples.scenes(held_out, name, placed))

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
