"""The order in which a model is trained from photos that have a category and no other label."""

import importlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from partlift import features
from partlift.arrays import Array
from partlift.data.dataset import Category, Photo
from partlift.errors import InputError
from partlift.model.cores import serial_blas
from partlift.model.model import Model
from partlift.model.trained import Tally, Trained
from partlift.options import RuntimeOptions, TrainOptions
from partlift.parts.finder import Finder
from partlift.parts.grids import Grids
from partlift.parts.head import Head
from partlift.parts.scales import Scales
from partlift.progress import Progress
from partlift.training.sources import loose_photos
from partlift.training.views import closure, updating, walk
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
    footage = gathered(albums, options, runtime, progress)
    return model_of(footage, importlib.import_module(f"partlift.training.{options.method}").train(footage))


def gathered(
    albums: Sequence[Album], options: TrainOptions, runtime: RuntimeOptions, progress: Progress
) -> Footage:
    """Look at the photos. Every walk-around is checked before the others are touched."""
    earlier = None if options.update is None else updating.opened(options.update, options)
    known = {head.category.name: head.category for head in earlier.heads} if earlier else {}
    if earlier:
        albums = updating.unlearned(albums, earlier)
    for album in (each for each in albums if each.name not in known):
        if not album.walkaround:
            raise InputError(f"{album.folder} has no walk-around. {LAYOUT} {closure.HOW}")
        closure.require_frames(len(album.walkaround), album.folder)
    backgrounds = loose_photos(options.background) if options.background else []
    grids = (
        Model(earlier, runtime).grids
        if earlier
        else Grids(features.load(options.features or "dinov2", runtime))
    )
    finder: Finder | None = earlier.heads[0].finder if earlier else None
    study = Study(albums, backgrounds, grids, options, progress, finder)
    numbers = itertools.count(len(known) + 1)
    categories = {known.get(album.name) or Category(next(numbers), album.name): album for album in albums}
    frames, walks = {}, {}
    for category, album in categories.items():
        if album.walkaround:
            frames[category] = study.walkaround(album)
            progress(f"{album.name}: measuring the walk-around", 0)
            with serial_blas():
                walks[category] = walk.estimate(frames[category], album.folder)
    kinds = {category: study.kind(album, frames.get(category, ())) for category, album in categories.items()}
    finder = study.finder(list(kinds.values()))
    return Footage(kinds, walks, finder, study.backgrounds(), grids, options, runtime, progress, earlier)


def model_of(footage: Footage, heads: tuple[Head, ...]) -> Model:
    tallies = dict(footage.earlier.tallies) if footage.earlier else {}
    for category, kind in footage.kinds.items():
        before = tallies.get(category.name, Tally(0, 0, backgrounds=len(footage.backgrounds)))
        count = before.photos + len(kind.specimens)
        tallies[category.name] = replace(
            before, photos=count, objects=count, set_aside=before.set_aside + kind.set_aside
        )
    identity, detector = footage.grids.extractor.identity, footage.options.detector
    return Model(Trained(identity, _UNUSED_SCALES, heads, tallies, detector=detector), footage.runtime)
