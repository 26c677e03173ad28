"""3D shape and viewpoint for labelled objects, from the labels alone."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from partlift.data import calibration, formats, results
from partlift.data.calibration import CameraLike
from partlift.data.dataset import VISIBLE, Category, Dataset
from partlift.data.detection import Detection
from partlift.data.selection import select
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite
from partlift.geometry.camera import Camera
from partlift.model.reconstruction import reconstruct
from partlift.options import ShapeOptions
from partlift.progress import Progress, silent, steps
from partlift.shape.learning import Learned, learn
from partlift.shape.sizes import Size, SizeLike, parse_sizes

logger = logging.getLogger(__name__)


def lift(
    data: PathLike | Dataset,
    output: PathLike | None = None,
    *,
    camera: CameraLike | None = None,
    size: SizeLike = None,
    progress: Progress = silent,
    **options: Any,
) -> list[Detection]:
    """One result for each object of `data` that has a landmark labelled. No photo is needed.

    Args:
        data: A label file or folder in any supported format.
        output: A JSON or CSV file to write the results to as well.
        camera: The camera of every photo, in place of their own.
        size: Real lengths such as `"height=1.5"`, which make the results metric.
        progress: Told how far the work is.
        options: The fields of `ShapeOptions`.
    """
    settings = ShapeOptions(**options)
    dataset = select(formats.read(data), settings.category, settings.drop)
    if output is not None:
        others = [each for each in (settings.shape, camera) if isinstance(each, str | Path)]
        refuse_overwrite(output, [*dataset.files(), *others])
    if camera is not None:
        dataset = _with_camera(dataset, calibration.load(camera))
    parse_sizes(size, dataset.categories)  # A slip of the pen should not wait for the shapes.

    categories = _with_landmarks(dataset)
    learned = {
        each.name: learn(dataset, each, settings) for each in steps(categories, "Learning shapes", progress)
    }
    sizes = parse_sizes(size, dataset.categories, {name: each.shape for name, each in learned.items()})
    found = [
        one for each in categories for one in _results(each, learned[each.name], sizes[each.name], progress)
    ]
    if suspects := sum(each.suspects for each in learned.values()):
        logger.info(
            f"{suspects} object(s) have labels that disagree with the shape. `partlift check` lists them."
        )
    if output is not None:
        results.write(found, output)
        logger.info(f"Wrote {len(found)} result(s) to {output}.")
    return found


def _with_camera(dataset: Dataset, camera: Camera) -> Dataset:
    for photo in {(each.width, each.height): each for each in dataset.photos if each.labels}.values():
        calibration.check(camera, photo.width, photo.height, photo.file_name)
    return replace(dataset, photos=tuple(replace(photo, camera=camera) for photo in dataset.photos))


def _with_landmarks(dataset: Dataset) -> list[Category]:
    kept = []
    for category in dataset.categories:
        labelled = [bool(label.flags.any()) for _, label in dataset.objects(category.name)]
        if any(labelled):
            kept.append(category)
        if not all(labelled):
            logger.info(
                f'Passed over {labelled.count(False)} object(s) of "{category.name}" with no landmark.'
            )
    if not kept:
        raise InputError(
            f"{dataset.source} has no labelled landmark, so there is no shape to learn. Label some."
        )
    return kept


def _results(
    category: Category, learned: Learned, sizes: Sequence[Size], progress: Progress
) -> Iterator[Detection]:
    for row, (photo, label) in enumerate(steps(learned.objects, f"Lifting {category.name}", progress)):
        fit, labelled = learned.fits[row], label.flags > 0
        found = reconstruct(
            category,
            learned.shape,
            fit,
            np.where(labelled[:, None], label.points_px, fit.points_px),
            np.hypot(np.where(labelled, 0.5, fit.points_sigma_px), fit.noise_px),
            label.flags == VISIBLE,
            score=learned.pose_trust[row],
            bbox=label.box,
            sizes=sizes,
        )
        yield replace(found, file_name=photo.file_name, image_id=photo.id, annotation_id=label.id)
