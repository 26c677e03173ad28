"""What a data set holds, which views it lacks, and which of its labels are wrong."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from partlift.data import formats
from partlift.data.dataset import Dataset
from partlift.data.formats import Target
from partlift.data.selection import select
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite
from partlift.options import ShapeOptions
from partlift.progress import Progress, silent, steps
from partlift.shape.learning import Learned, learn
from partlift.tasks.checking.coverage import Coverage
from partlift.tasks.checking.plot import check_plot_name, write_plot
from partlift.tasks.checking.problems import Problem, box_problems, duplicates, shape_problems
from partlift.tasks.checking.repair import repaired
from partlift.tasks.checking.report import CheckReport, Summary

logger = logging.getLogger(__name__)

_TARGETS: dict[str, Target] = {".json": "coco", ".xml": "cvat"}


def check(
    data: PathLike | Dataset,
    *,
    fix: PathLike | None = None,
    to: Target | None = None,
    plot: PathLike | None = None,
    learned: Mapping[str, Learned] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> CheckReport:
    """Check the labels of `data`. No photo is needed.

    Args:
        data: A label file or folder in any supported format.
        fix: Where to write a corrected copy, with hidden landmarks filled in.
        to: That copy's format, where its name ends in neither `.json` nor `.xml`.
        plot: Where to write a picture of the viewpoints.
        learned: Shapes already learned from this very `Dataset`, by category name.
        progress: Told how far the work is.
        options: The fields of `ShapeOptions`.
    """
    settings = ShapeOptions(**options)
    if to is not None and fix is None:
        raise InputError("--to is the format of the corrected copy. Add --fix and -o, or leave it out.")
    target = None if fix is None else _target(fix, to)
    if plot is not None:
        check_plot_name(plot)
    whole = formats.read(data)
    for output in filter(None, (fix, plot)):
        refuse_overwrite(output, [*whole.files(), settings.shape])
    dataset = select(whole, settings.category, settings.drop)

    shapes, summaries = dict(learned or {}), {}
    problems: list[Problem] = []
    for category in steps(dataset.categories, "Checking labels", progress):
        note = ""
        if category.name not in shapes and any(
            label.flags.any() for _, label in dataset.objects(category.name)
        ):
            try:
                shapes[category.name] = learn(dataset, category, settings)
            except InputError as error:
                if settings.shape != "learned" or settings.symmetry != 1:
                    raise  # The user asked for this shape. Otherwise the rest is still worth checking.
                note = " ".join(str(error).removeprefix(f"{dataset.source}: ").split())
        shape = shapes.get(category.name)
        found = list(shape_problems(category, shape)) if shape else []
        explained = {problem.label for problem in found if problem.kind == "misplaced" and problem.fixable}
        problems += [*found, *box_problems(dataset, category, explained), *duplicates(dataset, category)]
        summaries[category.name] = Summary.of(dataset, category, Coverage.of(shape) if shape else None, note)

    problems.sort(key=lambda problem: -problem.log_odds)
    missing = [
        photo.file_name for photo in dataset.photos if photo.embedded is None and not photo.path.is_file()
    ]
    if missing:
        logger.info(f"{len(missing)} photo(s) were not found, such as {missing[0]}. Training needs them.")
    if plot is not None:
        _plot(summaries, plot)
    if fix is not None and target is not None:
        fixed, filled = repaired(whole, dataset, shapes, problems)
        formats.write(fixed, fix, target)
        count = sum(problem.fixable for problem in problems)
        logger.info(
            f"Wrote {fix}: {count} of {len(problems)} problem(s) fixed, {filled} landmark(s) filled in."
        )
    unlabelled = sum(not photo.labels for photo in dataset.photos)
    return CheckReport(tuple(problems), summaries, len(dataset.photos), unlabelled, tuple(missing))


def _target(path: PathLike, to: Target | None) -> Target:
    target = to or _TARGETS.get(Path(path).suffix.lower())
    if target is None:
        raise InputError(
            f"{path}: end the name in .json (COCO) or .xml (CVAT), or give --to yolo for a folder."
        )
    formats.check_target(target)
    return target


def _plot(summaries: Mapping[str, Summary], path: PathLike) -> None:
    if coverages := {name: summary.coverage for name, summary in summaries.items() if summary.coverage}:
        write_plot(coverages, path)
    else:
        logger.warning(f"{path} was not written: without a 3D shape there are no viewpoints to plot.")
