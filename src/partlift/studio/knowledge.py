"""What the studio can assist with: the project's model, and a shape for each category."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import partlift
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.studio.folder import Folder, MissingError

if TYPE_CHECKING:
    from partlift.model.model import Model
    from partlift.shape.morphable import ShapeModel

LEARNED_SHAPES = "shapes.partlift"


@dataclass(frozen=True, eq=False)
class Knowledge:
    """`sources` are what it was gathered from: the categories, and the versions of two files."""

    sources: tuple[Sequence[Category], str | None, str | None] = ((), None, None)
    trained: "Model | None" = None
    model_error: str = ""
    shapes: "Mapping[Category, ShapeModel]" = field(default_factory=dict)

    @property
    def model(self) -> "Model":
        if self.trained is None:
            raise MissingError(self.model_error or "There is no model yet. Train one first.")
        return self.trained

    @property
    def model_version(self) -> str | None:
        return self.sources[1] if self.trained else None

    def detects(self, category: Category) -> bool:
        return self.trained is not None and any(_alike(category, each) for each in self.trained.categories)

    def shape(self, category: Category) -> "ShapeModel":
        if category not in self.shapes:
            raise MissingError(f'"{category.name}" has no 3D shape yet. Label about ten objects first.')
        return self.shapes[category]


def gather(
    folder: Folder, categories: Sequence[Category], before: Knowledge, weights: str | None
) -> Knowledge:
    """`before` if nothing has changed. A shape is the model's, else a template's, else the labels' own."""
    learned_path = folder.scratch(LEARNED_SHAPES)
    sources = categories, _version(folder.model_path), _version(learned_path)
    if sources == before.sources:
        return before
    # Imported late, because the page should open before the numerical libraries have loaded.
    from partlift.studio import assistance, shapes

    model, error = before.trained, before.model_error
    if sources[1] != before.sources[1]:
        try:
            model, error = partlift.load(folder.model_path, weights=weights) if sources[1] else None, ""
        except InputError as refusal:
            model, error = None, str(refusal)
    trained = (
        [(each, model.shapes[each.name]) for each in model.categories if each.name in model.shapes]
        if model
        else []
    )
    learned = shapes.load(learned_path)
    found = {}
    for category in categories:
        own = [shape for each, shape in trained if _alike(category, each)]
        labelled = [shape for each, shape in learned if _alike(category, each)]
        if shape := next(iter(own), None) or shapes.from_template(category) or next(iter(labelled), None):
            assistance.warm_up(shape)
            found[category] = shape
    return Knowledge(sources, model, error, found)


def _alike(a: Category, b: Category) -> bool:
    return (a.name, a.landmarks) == (b.name, b.landmarks)


def _version(path: Path) -> str | None:
    return f"{path.stat().st_mtime_ns}-{path.stat().st_size}" if path.exists() else None
