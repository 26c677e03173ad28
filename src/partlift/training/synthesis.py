"""The order in which the default detector is trained."""

from dataclasses import replace
from functools import partial

import numpy as np

from partlift import features
from partlift.data.dataset import Category
from partlift.detectors.synthesis.head import Head
from partlift.detectors.synthesis.recipe import PRESETS
from partlift.detectors.synthesis.teacher import Teacher
from partlift.detectors.synthesis.workshop import Workshop
from partlift.model.cores import workers
from partlift.model.model import Model
from partlift.model.trained import HeldOut, Tally, Trained
from partlift.parts.grids import Grids
from partlift.parts.shape_sets import ShapeSet
from partlift.training import examples, holdout, shape_sets
from partlift.training.material import Material
from partlift.training.roster import Roster, assembled

_FIRST_MODEL, _TESTED_MODEL = 0.3, 0.65  # Shares of the steps. The rest are taken with every photo.


def train(material: Material) -> Trained[Head]:
    options, runtime = material.options, material.runtime
    recipe = PRESETS[options.preset or "normal"].scaled(options.effort)
    material = replace(material, scales=recipe.searched(material.scales))
    sets = shape_sets.chosen(material)
    # A thread for each picture keeps the cores fuller than several threads on one picture.
    grids = Grids(features.load(options.features or recipe.features, replace(runtime, threads=1)))
    with workers(runtime.cores) as pool:
        shop = Workshop(grids, material.scales, recipe, pool, material.progress)
        taught = (_taught(material, shop, each, sets.get(each)) for each in material.shapes)
        return assembled(material, grids.extractor.identity, taught)


def _taught(
    material: Material, shop: Workshop, category: Category, shapes: ShapeSet | None
) -> tuple[Head, Tally, HeldOut | None]:
    rng, recipe = np.random.default_rng(material.options.seed), shop.recipe
    # With so many photos each view is of another, so more would never be looked at.
    roster = Roster(
        material, category, recipe.crops + recipe.surroundings, recipe.backgrounds, shop.pool, rng
    )
    held_out, scenes = roster.held_out, partial(examples.scenes, category=category.name, placed=roster.placed)

    teacher = Teacher(category, roster.layout, shapes, scenes(roster.shown), shop, rng)
    teacher.study_backgrounds(scenes(roster.known))
    teacher.practise(_FIRST_MODEL, set(held_out))
    clear = teacher.adopt_backgrounds(scenes(roster.searched))
    teacher.study_mistakes()
    unseen = roster.unseen(clear, rng)
    teacher.practise(_TESTED_MODEL, {*held_out, *unseen})
    teacher.settle_weighing(scenes(held_out))

    test, calibration = None, teacher.head.calibration
    if held_out:
        trial = Model(Trained(shop.grids.extractor.identity, shop.scales, (teacher.head,)), material.runtime)
        test, calibration = holdout.examine(trial, held_out, unseen, roster.placed, shop.progress)
    teacher.practise(1.0)
    return replace(teacher.head, calibration=calibration), roster.tally(clear), test
