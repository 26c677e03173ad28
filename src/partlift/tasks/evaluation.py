"""A model against labelled photos: once with the boxes given, and once with the whole photo to search."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from partlift.data import photos, results
from partlift.data.dataset import Category, Dataset, Photo
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.metrics.detection import Ranking, detection_figures, rank
from partlift.metrics.landmarks import landmark_figures, paired
from partlift.metrics.rules import MIN_SIDE_PX, Figures, Pair, Rules
from partlift.model.model import Model
from partlift.model.scoring import answers, rules_for
from partlift.options import DetectOptions
from partlift.progress import Progress, steps
from partlift.tasks.renumbering import renumbered

logger = logging.getLogger(__name__)

MIN_SCORE = 0.01  # Low enough to trace nearly the whole precision-recall curve.


@dataclass(frozen=True, eq=False)
class Scored:
    """One category's results: `pairs` with the boxes given, and `ranking` from whole photos."""

    category: Category
    rules: Rules
    pairs: list[Pair]
    ranking: Ranking
    figures: Figures


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `partlift.evaluate` returns.

    Attributes:
        dataset: The labels, with their landmarks in the model's order.
        categories: The results of each category, by name.
        failed: A message for each photo that could not be used. Its objects count as missed.
    """

    dataset: Dataset
    categories: dict[str, Scored]
    failed: dict[Photo, str]

    @property
    def figures(self) -> dict[str, Any]:
        """What `--json` prints. The figures of a single category are also at the top level."""
        each = {name: scored.figures for name, scored in self.categories.items()}
        single = next(iter(each.values())) if len(each) == 1 else {}
        failed = [photo.file_name for photo in self.failed]
        return {**single, "photos": len(self.dataset.photos), "failed": failed, "categories": each}


def evaluate(
    model: Model, dataset: Dataset, settings: DetectOptions, min_side_px: float | None, progress: Progress
) -> Evaluation:
    """Score every category that `model` and `dataset` share, or those that `settings` name."""
    categories = _shared_categories(model, dataset, settings.category)
    dataset = renumbered(dataset, {each.name: each for each in categories}, "the model")
    rules = [_rules(model, dataset, each.name, min_side_px) for each in categories]
    settings = replace(settings, category=[each.name for each in categories], min_score=MIN_SCORE)
    given: list[list[Detection]] = []
    found: list[list[Detection]] = []
    failed = {}
    for photo in steps(dataset.photos, "Scoring photos", progress):
        try:
            picture = photos.load(photo)
        except InputError as error:
            logger.error(error)
            failed[photo] = str(error)
            given.append([])
            found.append([])
            continue
        labels = [label for label in photo.labels if any(each.scores(label) for each in rules)]
        aligned, searched = answers(model, picture, labels, **vars(settings))
        given.append(_as_written(aligned))
        found.append(_as_written(searched))
    if len(failed) == len(dataset.photos):
        raise InputError(f"{dataset.source}: none of its photos can be read, so there is nothing to score.")
    scored = {
        each.name: _scored(each, own, paired(dataset.photos, given, own), rank(dataset.photos, found, own))
        for each, own in zip(categories, rules, strict=True)
    }
    return Evaluation(dataset, scored, failed)


def _shared_categories(model: Model, dataset: Dataset, names: Sequence[str]) -> list[Category]:
    wanted = [head.category for head in model.heads(names)]
    in_data = [each.name for each in dataset.categories]
    shared = [each for each in wanted if each.name in in_data]
    if not shared or (names and len(shared) < len(wanted)):
        lacking = ", ".join(f'"{each.name}"' for each in wanted if each not in shared)
        raise InputError(
            f"{dataset.source} has no category {lacking}, which the model finds. It has: "
            f"{', '.join(in_data) or 'none'}. Give its category the model's name, or choose other data."
        )
    if not names and (others := [name for name in in_data if name not in {each.name for each in shared}]):
        logger.info(f"Not scored, because the model does not know them: {', '.join(others)}.")
    return shared


def _rules(model: Model, dataset: Dataset, name: str, min_side_px: float | None) -> Rules:
    sides = [max(label.box[2:]) for _, label in dataset.objects(name)]
    if min_side_px is None:
        min_side_px = MIN_SIDE_PX
        if sides and max(sides) < MIN_SIDE_PX:
            logger.info(f'Every "{name}" is under {MIN_SIDE_PX:.0f} px, so there is no minimum size.')
            min_side_px = 0
    if small := sum(side < min_side_px for side in sides):
        logger.info(f'"{name}": {small} of {len(sides)} objects are under {min_side_px:g} px and not scored.')
    return rules_for(model, name, min_side_px)


def _as_written(detections: list[Detection]) -> list[Detection]:
    """Rounded as in a result file, so that scoring that file gives the same figures to the last digit."""
    return [results.from_record(results.to_record(found)) for found in detections]


def _scored(category: Category, rules: Rules, pairs: list[Pair], ranking: Ranking) -> Scored:
    whole = detection_figures(ranking, rules)
    whole = {"objects_to_find": whole.pop("objects"), **whole}
    if not category.landmarks:
        if not any(match.detection.viewpoint for match in ranking.matches):
            whole.pop("avp30", None)
        return Scored(category, rules, [], ranking, whole)
    return Scored(category, rules, pairs, ranking, landmark_figures(pairs, rules) | whole)
