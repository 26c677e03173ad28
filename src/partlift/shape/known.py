"""`--shape FILE`: 3D landmarks from a drawing, as JSON or CSV."""

import csv
import re
import shlex
from pathlib import Path
from typing import Any

import numpy as np

from partlift.arrays import Points3D
from partlift.data import documents, limits
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.shape.sizes import METRES

_FORMS = 'Write it as JSON, {"name": [x, y, z], ...}, or as CSV with the columns name, x, y, z'
_NAME_KEYS = ("name", "landmark", "keypoint", "label", "point", "id")
_LIST_KEYS = ("landmarks", "landmarks_3d", "points", "keypoints", "shape", "shape_3d", "points_3d")
_AXIS = re.compile(r"([xyz])(?:[\s_(\[/]+([a-z]+)[)\]]?)?")
_UNIT_WORDS = {
    "": "m",
    "centi": "cm",
    "milli": "mm",
    "inch": "in",
    "inches": "in",
    "foot": "ft",
    "feet": "ft",
}
_Row = tuple[str | None, list[Any]]


def read_landmarks(path: Path, category: Category) -> tuple[Points3D, float | None]:
    """The category's landmarks (K, 3) in its own order, and the file's unit in metres if it names one."""
    if not path.is_file():
        raise InputError(f'--shape {path}: no such file. Give "learned", "cuboid" or a file of 3D landmarks.')
    with documents.record(path, "not a list of 3D landmarks"):
        if path.suffix.lower() == ".json":
            rows, unit = _from_json(documents.read_json(path, limits.SETTINGS_FILE_BYTES), category)
        else:
            rows, unit = _from_table(documents.read_text(path, limits.SETTINGS_FILE_BYTES))
        points = np.array([_point(name, values) for name, values in _in_order(rows, category)])
        spread = np.linalg.svd(points - points.mean(0), compute_uv=False)
        if spread[1] <= 1e-3 * spread[0]:
            raise ValueError("its landmarks are all in a line. Add one off that line")
        return points, _unit(unit)


def _from_json(document: Any, category: Category) -> tuple[list[_Row], object]:
    unit = None
    while isinstance(document, dict) and not set(category.landmarks) <= document.keys():
        unit = document.pop("unit", None) or document.pop("units", None) or unit
        inner = next(
            (
                key
                for key in (category.name, *_LIST_KEYS)
                if key in document and not _are_names(document[key])
            ),
            None,
        )
        if inner is None:
            break
        names = next(filter(_are_names, document.values()), None)
        document = document[inner]
        if names and isinstance(document, list) and len(names) == len(document):
            return [_row(str(name), entry) for name, entry in zip(names, document, strict=True)], unit
    if isinstance(document, dict):
        unit = document.get("unit") or document.get("units") or unit
        return [_row(name, entry) for name, entry in document.items()], unit
    if not isinstance(document, list):
        raise ValueError(f"it holds neither names nor a list. {_FORMS}")
    return [_row(None, entry) for entry in document], unit


def _are_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _row(name: str | None, entry: Any) -> _Row:
    if isinstance(entry, dict):
        fields = {str(key).lower(): value for key, value in entry.items()}
        name = name or next((str(fields[key]) for key in _NAME_KEYS if key in fields), None)
        vector = next((value for value in fields.values() if isinstance(value, list)), [])
        return name, [fields.get(axis) for axis in "xyz"] if "x" in fields else vector
    values = entry if isinstance(entry, list) else [entry]
    return (str(values[0]), values[1:]) if name is None and len(values) == 4 else (name, values)


def _from_table(text: str) -> tuple[list[_Row], object]:
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line.strip(",;") and not line.startswith(("#", "sep="))]
    delimiter = next((mark for mark in ";\t," if lines and mark in lines[0]), " ")
    try:
        table = [
            [cell.strip() for cell in row]
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ]
    except csv.Error as error:
        raise ValueError(f"{error}. {_FORMS}") from error
    header = [cell.lower() for cell in table[0]] if table else []
    axes = {match[1]: (at, match[2]) for at, cell in enumerate(header) if (match := _AXIS.fullmatch(cell))}
    if len(axes) < 3:
        return [_row(None, [cell for cell in row if cell]) for row in table], None
    columns, units = zip(*(axes[axis] for axis in "xyz"), strict=True)
    if len(set(units)) > 1:
        raise ValueError("its columns have different units. Give x, y and z the same one")
    named = [header.index(key) for key in _NAME_KEYS if key in header]
    padded = [row + [""] * len(header) for row in table[1:]]
    named += [at for at in range(len(header)) if at not in columns and any(row[at] for row in padded)]
    return [(row[named[0]] if named else None, [row[at] for at in columns]) for row in padded], units[0]


def _in_order(rows: list[_Row], category: Category) -> list[tuple[str, list[Any]]]:
    if all(name is None for name, _ in rows):
        if len(rows) != len(category.landmarks):
            raise ValueError(
                f'it has {len(rows)} points without names, and "{category.name}" has '
                f"{len(category.landmarks)} landmarks. {_FORMS}"
            )
        return [(name, values) for name, (_, values) in zip(category.landmarks, rows, strict=True)]
    ordered = []
    for landmark in category.landmarks:
        found = [values for name, values in rows if name == landmark]
        found = found or [values for name, values in rows if name and _plain(name) == _plain(landmark)]
        if not found:
            others = ", ".join(name for name, _ in rows if name and name not in category.landmarks)[:120]
            has = f" (its other names: {others})" if others else ""
            raise ValueError(
                f'it lacks "{landmark}"{has}. Add it, or leave it out with --drop {shlex.quote(landmark)}'
            )
        if len(found) > 1:
            raise ValueError(f'it has "{landmark}" {len(found)} times. Keep one')
        ordered.append((landmark, found[0]))
    return ordered


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip()).casefold()


def _point(name: str, values: list[Any]) -> list[float]:
    if any(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", str(value)) for value in values):
        raise ValueError(f'a comma in "{name}" may mark decimals or thousands. Write decimals with a point')
    try:
        # A comma that is left in a cell is a decimal one.
        point = [float(str(value).replace(",", ".").replace("\N{MINUS SIGN}", "-")) for value in values]
    except ValueError:
        point = []
    if len(point) != 3 or not all(abs(value) < 1e12 for value in point):
        raise ValueError(f'"{name}" has {str(values)[:60]}, which is not three numbers. {_FORMS}')
    return point


def _unit(unit: object) -> float | None:
    if unit is None:
        return None
    word = re.sub(r"met(re|er)s?$", "", str(unit).strip().lower())
    if _UNIT_WORDS.get(word, word) not in METRES:
        raise ValueError(f'its unit "{unit}" is not known. Use one of {", ".join(METRES)}')
    return METRES[_UNIT_WORDS.get(word, word)]
