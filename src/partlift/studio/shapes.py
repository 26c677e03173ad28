"""The shapes that assist labelling before there is a model: the templates', and those learned from labels."""

import itertools
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

import partlift
from partlift import store
from partlift.data.dataset import Category
from partlift.data.naming import mirror_from_names, name_directions
from partlift.errors import InputError
from partlift.shape.morphable import ShapeModel
from partlift.shape.starts import surfaced
from partlift.shape.visibility import geometric_weights

Shaped = tuple[Category, ShapeModel]
_KIND = "set of shapes"
_BOX_SIDES, _BOX_SPREAD = np.array([1.0, 0.9, 0.8]), 0.3  # Any box: the clicks decide its proportions.


@cache
def _box() -> Shaped:
    # One corner and its three neighbours come first: four clicks on those settle all three sides.
    order = sorted(itertools.product((0, 1), repeat=3), key=sum)
    names = tuple(
        f"{('front', 'back')[x]}_{('left', 'right')[y]}_{('top', 'bottom')[z]}" for x, y, z in order
    )
    signs, mirror = name_directions(names), mirror_from_names(names)
    edges, mean = np.argwhere(np.triu(signs @ signs.T == 1)), signs * _BOX_SIDES / 2
    shape = ShapeModel(
        kind="cuboid",
        mean=mean,
        basis=_BOX_SPREAD * mean * np.eye(3)[:, None],
        noise=np.full(8, 0.004),
        mirror=np.array(mirror),
        turns=np.eye(3)[None],
        orders=np.arange(8)[None],
        faces=np.zeros((0, 3), int),
        edges=edges,
        normals=np.zeros((8, 1, 3)),
        facing_weights=geometric_weights(8),
    )
    return Category(1, "box", names, tuple((a, b) for a, b in edges.tolist()), mirror), surfaced(shape)


@cache
def _car() -> Shaped:
    model = partlift.load("car")
    return model.categories[0], model.shapes[model.categories[0].name]


TEMPLATES: dict[str, Callable[[], Shaped]] = {"box": _box, "car": _car}


def from_template(category: Category) -> ShapeModel | None:
    """The shape of the template that has the same landmarks, whatever the category is called."""
    shaped = (template() for template in TEMPLATES.values())
    return next((shape for each, shape in shaped if each.landmarks == category.landmarks), None)


def is_box(category: Category) -> bool:
    return category.landmarks == _box()[0].landmarks


def save(path: Path, shapes: list[Shaped]) -> None:
    store.save(path, _KIND, shapes)


def load(path: Path) -> list[Shaped]:
    """Nothing for a file that is absent or unreadable, since the next review writes it again."""
    try:
        return store.load(path, _KIND, list[Shaped])
    except InputError:
        return []
