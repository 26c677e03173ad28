"""A model without landmarks against photos that each have a category, and perhaps an azimuth."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from partlift.data import formats, photos, tables
from partlift.data.dataset import Dataset
from partlift.data.folders import walk
from partlift.errors import InputError
from partlift.files import PathLike
from partlift.metrics.rules import Figures, percent
from partlift.metrics.views import azimuth_errors
from partlift.model.model import Model
from partlift.progress import Progress, steps

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Row:
    path: Path
    category: str
    azimuth_deg: float = math.nan


@dataclass(frozen=True)
class Tallied:
    figures: Figures


@dataclass(frozen=True)
class ViewEvaluation:
    """The figures of each category and of all together. A photo that `failed` to be read counts as wrong."""

    categories: dict[str, Tallied]
    overall: Figures
    failed: dict[Path, str]

    @property
    def figures(self) -> dict[str, Any]:
        each = {name: tallied.figures for name, tallied in self.categories.items()}
        return {**self.overall, "failed": list(map(str, self.failed)), "categories": each}


def is_for(data: PathLike | Dataset) -> bool:
    """Whether `data` is a CSV file, or a folder without label files."""
    if isinstance(data, Dataset):
        return False
    path = Path(data)
    return (
        not any(walk(path, {*formats.SUFFIXES, ".txt"})) if path.is_dir() else path.suffix.lower() == ".csv"
    )


def evaluate(model: Model, data: Path, names: Sequence[str], progress: Progress) -> ViewEvaluation:
    known = [head.category.name for head in model.heads(names)]
    listed = _in_folders(data, model) if data.is_dir() else _in_table(data)
    rows = [row for row in listed if row.category in known]
    if not rows:
        raise InputError(
            f"{data} has no photo of {', '.join(known)}. Give a folder CATEGORY/photo, a CSV file with the "
            "columns file, category and azimuth, or a label file with boxes."
        )
    if not names and (others := Counter(row.category for row in listed if row.category not in known)):
        some = ", ".join(f'"{name}"' for name, _ in others.most_common(5))
        logger.warning(
            f"{others.total()} photo(s) are not scored: the model lacks their category, such as {some}."
        )
    right, said_deg, failed = np.zeros(len(rows), bool), np.full(len(rows), np.nan), {}
    for index, row in enumerate(steps(rows, "Scoring photos", progress)):
        try:
            picture = photos.load(row.path)
        except InputError as error:
            logger.error(error)
            failed[row.path] = str(error)
            continue
        for best in model.detect(picture, min_score=0.0)[:1]:
            assert best.viewpoint is not None
            right[index], said_deg[index] = best.category == row.category, best.viewpoint.azimuth
    if len(failed) == len(rows):
        raise InputError(f"{data}: none of its photos can be read, so there is nothing to score.")
    true_deg, errors, categories = np.array([row.azimuth_deg for row in rows]), np.full(len(rows), np.nan), {}
    for name in known:
        own = np.array([row.category == name for row in rows])
        posed = own & ~np.isnan(true_deg)
        errors[posed] = azimuth_errors(said_deg[posed], true_deg[posed])
        if own.any():
            categories[name] = Tallied(_figures(right[own], errors[own]))
    return ViewEvaluation(categories, _figures(right, errors), failed)


def _figures(right: np.ndarray, errors: np.ndarray) -> Figures:
    figures: Figures = {"photos": len(right), "category": percent(right)}
    if len(errors := errors[~np.isnan(errors)]):
        figures["eight_views"] = percent(errors <= 22.5)
        figures["azimuth_median"] = round(float(np.median(errors)), 1)
        figures["azimuth_mean"] = round(float(errors.mean()), 1)
    return figures


def _in_folders(folder: Path, model: Model) -> list[_Row]:
    """`folder` may also be that of one category."""
    paths, known = list(walk(folder, photos.SUFFIXES)), {each.name for each in model.categories}
    rows = [_Row(path, path.relative_to(folder).parts[0]) for path in paths]
    if (own := folder.resolve().name) in known and not any(row.category in known for row in rows):
        return [_Row(path, own) for path in paths]
    return rows


def _in_table(table: Path) -> list[_Row]:
    """A photo is beside the table, or in the folder of the table's name."""
    lines = tables.read(table)
    found = tables.header(lines, [("file", "category", "azimuth"), ("file", "category")])
    if found is None:
        raise InputError(
            f"{table} needs a header that names the columns file, category and, if known, azimuth."
        )
    (index, columns), rows = found, []
    width = len(lines[index].cells)
    for number, cells in lines[index + 1 :]:
        if any(cells[width:]):
            raise InputError(
                f"{table}: line {number} has {len(cells)} values, and the header has {width}. "
                "Put a value that holds a comma in quotes."
            )
        name, category, *written = ([*cells, *[""] * width][column] for column in columns)
        beside = table.parent / (name := name.replace("\\", "/"))
        path = beside if beside.is_file() else table.with_suffix("") / name
        known = any(written) and written[0].lower() != "nan"
        azimuth_deg = tables.number(written[0], f"{table}: line {number}") if known else math.nan
        rows.append(_Row(path, category, azimuth_deg))
    return rows
