"""The report's page. The template escapes every value, so users' names stay text."""

from typing import Any

import jinja2
import numpy as np

from partlift.metrics.detection import precision_and_recall
from partlift.metrics.glossary import described
from partlift.model.model import Model
from partlift.options import DEFAULT_SCORE
from partlift.shape.morphable import ShapeModel
from partlift.tasks.evaluation import Evaluation, Scored
from partlift.tasks.report import advice, breakdown, gallery


def render(evaluation: Evaluation, model: Model, model_name: str) -> str:
    """One HTML page that needs no other file."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        model_name=model_name,
        data_name=evaluation.dataset.source.name,
        photos=len(evaluation.dataset.photos),
        failed=list(evaluation.failed.values()),
        default_score=DEFAULT_SCORE,
        card_px=gallery.SIZE_PX.tolist(),
        sections=[
            _section(evaluation, scored, model.shapes.get(name))
            for name, scored in evaluation.categories.items()
        ],
    )


def _section(evaluation: Evaluation, scored: Scored, shape: ShapeModel | None) -> dict[str, Any]:
    objects = breakdown.objects_of(evaluation.dataset, scored, shape)
    return {
        "name": scored.category.name,
        "min_side": scored.rules.min_side_px,
        "figures": scored.figures,
        "described": described(scored.figures),
        "advice": advice.advise(scored, objects, all_sides=shape is not None and len(shape.turns) == 1),
        "overall": breakdown.overall(objects),
        "curve": _curve(scored),
        "thresholds": breakdown.thresholds(scored),
        "landmarks": breakdown.by_landmark(objects, scored.category.landmarks) if scored.pairs else [],
        "sides": breakdown.by_side(objects),
        "heights": breakdown.by_height(objects),
        "sizes": breakdown.by_size(objects),
        "fitted_views": objects.fitted_views,
        "worst_fits": gallery.worst_fits(scored, objects),
        "missed": gallery.missed(scored, objects, evaluation.failed),
        "false_alarms": gallery.false_alarms(scored),
    }


def _curve(scored: Scored) -> list[list[float]]:
    """Recall and precision in percent, up to the last hit, at the resolution of the chart."""
    hits = np.trim_zeros(scored.ranking.hits, "b")
    precision, recall = precision_and_recall(hits, len(scored.ranking.wanted))
    points = np.round(100 * np.column_stack([recall, precision]), 1)
    return points[np.diff(points, axis=0, prepend=-1).any(1)].tolist()
