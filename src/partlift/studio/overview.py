"""The project as the page lists it."""

from collections.abc import Sequence
from typing import Any

from partlift.data.dataset import Category
from partlift.data.naming import name_directions
from partlift.shape.morphable import ShapeModel
from partlift.studio.labels_file import Entry
from partlift.studio.session import Session


def content(session: Session) -> dict[str, Any]:
    labels, known, names = session.project.labels, session.knowledge, session.folder.names
    suspect = {name for name in session.review.problems if session.review.problems_in(name, labels)}
    return {
        "name": session.folder.root.name,
        "categories_revision": labels.categories_revision,
        "categories": [
            category_fields(each) | {"has_shape": each in known.shapes, "has_model": known.detects(each)}
            for each in labels.categories
        ],
        "photos": [
            {"name": name, "state": _state(labels.entries.get(name)), "suspect": name in suspect}
            for name in names
        ],
        "least_sure": session.ranking.least_sure(labels),
        "trainable": labels.trainable,
        "unfinished": sum(entry.tally.unfinished for entry in labels.entries.values()),
        "model": known.model_version and {"revision": known.model_version},
        "model_loading": not (known.trained or known.model_error) and session.folder.model_path.exists(),
        "model_error": known.model_error,
    }


def status(session: Session) -> dict[str, Any]:
    training = {"state": "idle", "stage": "", "share": 0, "seconds": 0, "error": "", "remarks": []}
    if job := session.training:
        training = {name: getattr(job, name) for name in training}
    return {"training": training, "background": session.activity}


def category_fields(category: Category) -> dict[str, Any]:
    """With `sides`, for colour: 1 for left and -1 for right, by name or else by place in a mirror pair."""
    sides = name_directions(category.landmarks)[:, 1].tolist()
    for at, partner in enumerate(category.mirror or ()):
        sides[at] = sides[at] or (at < partner) - (at > partner)
    return vars(category) | {"sides": sides}


def wires(category: Category, shape: ShapeModel | None) -> Sequence[Sequence[int]]:
    """The category's edges or, if it names none, those that `--draw` would show."""
    from partlift.render.drawing import neighbour_edges

    return category.edges or (neighbour_edges(shape.mean) if shape else ())


def _state(entry: Entry | None) -> str:
    if entry and entry.sheet.done:
        return "done"
    return "started" if entry and entry.sheet.objects else "new"
