"""Labels put into a model's landmark order, by name."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from partlift.data.dataset import Category, Dataset, Label
from partlift.errors import InputError


def renumbered(dataset: Dataset, targets: Mapping[str, Category], owner: str) -> Dataset:
    """Only the categories that `targets` names, each with the landmarks of its target, which `owner` has.

    Further landmarks are left out. A category that has only boxes gets the landmarks, all unlabelled.
    """
    categories = [each for each in dataset.categories if each.name in targets]
    columns = {each.name: _columns(dataset, each, targets[each.name], owner) for each in categories}

    def moved(label: Label) -> Label:
        points_px, flags = np.vstack([label.points_px, [0, 0]]), np.append(label.flags, 0)
        return replace(
            label, points_px=points_px[columns[label.category]], flags=flags[columns[label.category]]
        )

    return replace(
        dataset,
        categories=tuple(replace(targets[each.name], id=each.id, name=each.name) for each in categories),
        photos=tuple(
            replace(photo, labels=tuple(moved(label) for label in photo.labels if label.category in columns))
            for photo in dataset.photos
        ),
    )


def _columns(dataset: Dataset, category: Category, target: Category, owner: str) -> list[int]:
    if not category.landmarks:
        return [0] * len(target.landmarks)
    if lacking := [name for name in target.landmarks if name not in category.landmarks]:
        spare = [name for name in category.landmarks if name not in target.landmarks]
        raise InputError(
            f'{dataset.source}: "{category.name}" lacks landmarks that {owner} has: {", ".join(lacking)}.'
            + (f" It has instead: {', '.join(spare)}." if spare else "")
            + " Landmarks are matched by name, so give them the same names."
        )
    return [category.landmarks.index(name) for name in target.landmarks]
