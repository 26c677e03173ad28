"""The order in which a model is trained from landmarks."""

import importlib
from dataclasses import replace

import numpy as np

from partlift.data.dataset import Category, Dataset
from partlift.data.selection import select
from partlift.geometry import boxes
from partlift.model.model import Model
from partlift.options import RuntimeOptions, TrainOptions
from partlift.parts.scales import Scales
from partlift.progress import Progress, silent
from partlift.shape.learning import Learned, learn
from partlift.training import self_training, sources
from partlift.training.material import Material

_LABELLING_EFFORT = 0.6  # Of the model that labels the unlabelled photos.


def train(
    dataset: Dataset,
    options: TrainOptions,
    runtime: RuntimeOptions | None = None,
    progress: Progress = silent,
) -> Model:
    """A model of the data set's categories, or of those that `options` names."""
    machine = runtime or RuntimeOptions()
    dataset = sources.usable(select(dataset, options.category, options.drop))
    categories = sources.teachable(dataset, named=bool(options.category))
    if options.structure == "dpm":  # Its parts are latent, so it reads no landmark.
        categories = [Category(each.id, each.name) for each in categories]
    backgrounds = sources.loose_photos(options.background) if options.background else []

    def trained(labelled: Dataset, settings: TrainOptions) -> Model:
        shapes = {category: _shape(labelled, category, settings, progress) for category in categories}
        scales = Scales.finest(_scales(labelled, category) for category in categories)
        method = importlib.import_module(f"partlift.training.{settings.detector}")
        material = Material(labelled, shapes, backgrounds, scales, settings, machine, progress)
        return Model(method.train(material), machine)

    if options.unlabelled:
        unlabelled = sources.loose_photos(options.unlabelled)
        labeller = trained(dataset, replace(options, effort=max(options.effort * _LABELLING_EFFORT, 0.01)))
        dataset = self_training.extended(dataset, labeller, unlabelled, progress)
    return trained(dataset, options)


def _shape(dataset: Dataset, category: Category, options: TrainOptions, progress: Progress) -> Learned | None:
    if not category.landmarks:
        return None
    progress(f"{category.name}: learning the 3D shape", 0)
    return learn(dataset, category, options)


def _scales(dataset: Dataset, category: Category) -> Scales:
    sizes = [
        (boxes.longer_side(label.box), boxes.area(photo.frame))
        for photo, label in dataset.objects(category.name)
    ]
    return Scales.of(*np.array(sizes).T)
