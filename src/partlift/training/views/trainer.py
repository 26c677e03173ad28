"""The order in which a model is trained from photos that have a category and no other label."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass

from partlift import features
from partlift.arrays import Array
from partlift.data.dataset import Category, Photo
from partlift.errors import InputError
from partlift.model.model import Model
from partlift.model.trained import Tally, Trained
from partlift.options import RuntimeOptions, TrainOptions
from partlift.parts.finder import Finder
from partlift.parts.grids import Grids
from partlift.parts.scales import Scales
from partlift.progress import Progress
from partlift.training.sources import loose_photos
from partlift.training.views import closure, walk
from partlift.training.views.folders import LAYOUT, Album
from partlift.training.views.study import Kind, Study
from partlift.training.views.walk import Walk

_UNUSED_SCALES = Scales(48.0, 0.1)  # These methods' `Finder` lays its own windows.


@dataclass(frozen=True)
class Footage:
    """What `partlift.training.<method>.train` makes a tuple of heads from.

    Attributes:
        walks: The estimated angles of each category's walk-around.
        backgrounds: Photos that show no category, with their embedded features under `whole_window`.
        earlier: With `--update`, the model to go on from. Its categories have no walk.
    """

    kinds: dict[Category, Kind]
    walks: dict[Category, Walk]
    finder: Finder
    backgrounds: dict[Photo, Array]
    grids: Grids
    options: TrainOptions
    runtime: RuntimeOptions
    progress: Progress
    earlier: Trained | None = None


def train(
    albums: Sequence[Album], options: TrainOptions, runtime: RuntimeOptions, progress: Progress
) -> Model:
    for album in albums:
        if not album.walkaround:
            raise InputError(f"{album.folder} has no walk-around. {LAYOUT} {closure.HOW}")
        closure.require_frames(len(album.walkaround), album.folder)
    backgrounds = loose_photos(options.background) if options.background else []
    grids = Grids(features.load(options.features or "dinov2", runtime))
    study = Study(albums, backgrounds, grids, options, progress)
    categories = {Category(number, album.name): album for number, album in enumerate(albums, 1)}
    frames, walks = {}, {}
    for category, album in categories.items():
        frames[category] = study.walkaround(album)
        walks[category] = walk.estimate(frames[category], album.folder)
    kinds = {category: study.kind(album, frames[category]) for category, album in categories.items()}
    empty = dict(zip(study.backgrounds, study.empty(), strict=True))
    footage = Footage(
        kinds, walks, study.finder(list(kinds.values())), empty, grids, options, runtime, progress
    )
    heads = importlib.import_module(f"partlift.training.{options.method}").train(footage)
    tallies = {
        category.name: Tally(len(kind.specimens), len(kind.specimens), 0, len(empty), kind.set_aside)
        for category, kind in kinds.items()
    }
    stored = Trained(grids.extractor.identity, _UNUSED_SCALES, heads, tallies, detector=options.detector)
    return Model(stored, runtime)
