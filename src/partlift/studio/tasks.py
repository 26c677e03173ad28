"""What a `Job` can run. Each task takes the folder and a progress report, and yields its results."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import partlift
from partlift import store
from partlift.data.dataset import Dataset, Label
from partlift.errors import InputError
from partlift.progress import Progress
from partlift.shape import learning
from partlift.shape.morphable import ShapeModel
from partlift.studio import shapes, synthesis, uncertainty
from partlift.studio.chores import CUT_TEMPLATES, SHAPE_TO_CUT
from partlift.studio.folder import Folder
from partlift.studio.knowledge import LEARNED_SHAPES

_ENOUGH_OBJECTS = 8  # For a shape that saves more clicks than it costs.
_ENOUGH_SIGHTINGS = 3
_BATCH = 10  # Photos ranked between two reports, each of which makes the page fetch its list.


def train(folder: Folder, progress: Progress, **options: Any) -> Iterator[None]:
    dataset = folder.dataset()
    labelled = [each for each in dataset.categories if any(dataset.objects(each.name))]
    if all(map(shapes.is_box, labelled)):
        options["shape"] = "cuboid"
    model = partlift.train(dataset, category=[each.name for each in labelled], progress=progress, **options)
    model.save(folder.model_path)
    yield


def review(folder: Folder, progress: Progress) -> Iterator[list[dict[str, Any]]]:
    """A category with too few labels for a shape is not an error here: it is simply not ready yet."""
    dataset, learned = _without_rare_landmarks(folder.dataset()), {}
    for category in dataset.categories:
        if sum(1 for _ in dataset.objects(category.name)) >= _ENOUGH_OBJECTS:
            with contextlib.suppress(InputError):
                learned[category] = learning.learn(dataset, category)
    if not learned:
        yield []
        return
    shapes.save(
        folder.scratch(LEARNED_SHAPES), [(category, each.shape) for category, each in learned.items()]
    )
    report = partlift.check(dataset, learned={category.name: each for category, each in learned.items()})
    yield [problem.to_record() for problem in report.problems]


def rank(
    folder: Folder, progress: Progress, names: list[str], weights: str | None
) -> Iterator[dict[str, float]]:
    folder.rescan()
    model = partlift.load(folder.model_path, weights=weights, threads=1)
    for first in range(0, len(names), _BATCH):
        doubts = {}
        for name in names[first : first + _BATCH]:
            with contextlib.suppress(InputError):  # The page says what is wrong when the photo is opened.
                doubts[name] = uncertainty.doubt(
                    model.detect(folder.photo(name), min_score=uncertainty.LEAST_SCORE)
                )
        yield doubts


def cut(folder: Folder, progress: Progress, category: str) -> Iterator[None]:
    shape = store.load(folder.scratch(SHAPE_TO_CUT), "shape", ShapeModel)
    if templates := synthesis.cut_templates(folder.dataset(), category, shape):
        store.save(folder.scratch(CUT_TEMPLATES), "part templates", templates)
        yield


def _without_rare_landmarks(dataset: Dataset) -> Dataset:
    """Early on, some landmark has too few labels for its depth, and must not hold up the rest."""
    counts = {
        c.name: sum(label.flags > 0 for _, label in dataset.objects(c.name)) for c in dataset.categories
    }

    def thinned(label: Label) -> Label:
        return replace(label, flags=label.flags * (counts[label.category] >= _ENOUGH_SIGHTINGS))

    return replace(
        dataset, photos=tuple(replace(p, labels=tuple(map(thinned, p.labels))) for p in dataset.photos)
    )
