"""Putting a model to the test, as `evaluate` does on new labels and training on its held-out photos."""

from collections.abc import Sequence
from typing import Any

from partlift.data.dataset import Label
from partlift.data.detection import Detection
from partlift.data.photos import Picture
from partlift.metrics.rules import Rules
from partlift.model.model import Model


def rules_for(model: Model, name: str, min_side_px: float) -> Rules:
    """How the category `name` is scored: each reading that its shape's symmetries allow is right."""
    if shape := model.shapes.get(name):
        return Rules(name, min_side_px, orders=shape.orders, turns=shape.turns)
    return Rules(name, min_side_px)


def answers(
    model: Model, picture: Picture, labels: Sequence[Label], **options: Any
) -> tuple[list[Detection], list[Detection]]:
    """The results with the boxes of `labels` given, and those of a search of the whole photo."""
    return model.detect(picture, boxes=labels, **options), model.detect(picture, **options)
