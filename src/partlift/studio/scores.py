"""A model's held-out figures, in words for someone who has not read the benchmarks."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from partlift.model.model import Model

_FIGURES = {
    "ap50": ("%", "average precision in finding objects"),
    "pck10_visible": ("%", "of visible landmarks within a tenth of the box"),
    "pck10_hidden": ("%", "of hidden landmarks within a tenth of the box"),
    "viewpoint_median": ("°", "median error of the viewpoint"),
}
_WORST = 5


def shown(model: "Model", names: Container[str]) -> list[dict[str, Any]]:
    """For each category. `names` are the project's photos."""
    results = []
    for category in model.categories:
        held_out = model.held_out.get(category.name)
        figures, worst = (held_out.figures, held_out.worst) if held_out else ({}, ())
        results.append(
            {
                "category": category.name,
                "held_out_photos": held_out.photos if held_out else 0,
                "figures": [
                    {"value": figures[name], "unit": unit, "label": label}
                    for name, (unit, label) in _FIGURES.items()
                    if name in figures
                ],
                "worst": [name for name in worst if name in names][:_WORST],
            }
        )
    return results
