"""Reading Ultralytics YOLO pose."""

import logging
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from partlift.data import limits
from partlift.data.dataset import UNLABELLED, VISIBLE, Category
from partlift.data.documents import read_json, read_text, record, typed
from partlift.data.folders import walk
from partlift.data.formats import coco
from partlift.data.formats.categories import declare
from partlift.data.formats.drafts import NO_ROWS, Draft, Export, Page, numbered
from partlift.data.formats.yolo_layout import label_file, listed_photos

logger = logging.getLogger(__name__)

SIDE_FILE = "partlift.json"  # A COCO file with what YOLO has no place for. Ultralytics passes over it.
SIDE_ROW = "yolo_row"  # An annotation's field in it: the row that the annotation stands for, while unchanged.
_WIDEST_BOX = 3.0  # In sides of the photo. A wider one is in pixels.


class _Settings(Struct):
    names: list[str] | dict[int, str] | str | None = None
    nc: int | None = None
    kpt_shape: tuple[int, int] | None = None
    flip_idx: list[int] | None = None
    kpt_names: dict[str, list[str]] | list[str] | None = None


def recognises(document: object) -> bool:
    return isinstance(document, dict) and bool({"names", "nc", "kpt_shape"} & set(document))


def read(path: Path, document: dict[str, Any]) -> Export:
    with record(path, "not a YOLO data set"):
        settings = typed(
            {key: value for key, value in document.items() if value not in ("", "null")}, _Settings
        )
        classes = _classes(settings)
        count, values = settings.kpt_shape or (0, 3)
        if count < 0 or values not in (2, 3):
            raise ValueError("kpt_shape must be [landmarks, 2] or [landmarks, 3]")
        numbers = numbered(count)
    side = _side_file(path.parent / SIDE_FILE)
    kept = {page.path: page for page in side.pages if page.path}
    listed = listed_photos(path, document)
    # In the order that they were written in, so that a converted data set trains the same model.
    listed = {photo: None for photo in kept if photo in listed or not listed} | listed
    export = Export(path, [], other_files=[side.path], extra=side.extra)
    for photo, split in listed.items():
        name = photo.relative_to(path.parent) if photo.is_relative_to(path.parent) else photo
        page = Page(name.as_posix(), path=photo, in_fractions=True, extra={"subset": split} if split else {})
        file = label_file(photo)
        lines = read_text(file).splitlines() if os.path.isfile(file) else []  # noqa: PTH113
        rows = {}
        for at, line in enumerate(lines):
            if line.strip():
                with record(file, f"line {at + 1}"):
                    draft = _draft(f"{file.name} line {at + 1}", line.split(), classes, numbers, values)
                rows[draft] = " ".join(line.split())
        page.drafts = list(rows)
        export.pages.append(_restored(page, rows, kept[photo]) if photo in kept else page)
        export.other_files.append(file)
    with record(path, "kpt_names"):
        export.categories = _name_landmarks(export, settings, classes, side)
    _remark_on_strays(export)
    return export


def _classes(settings: _Settings) -> dict[int, str]:
    names = [settings.names] if isinstance(settings.names, str) else settings.names
    if (len(names) if names else settings.nc or 0) > limits.CATEGORIES:
        raise ValueError(f"it has more than {limits.CATEGORIES:,} classes, which is the limit. Keep fewer")
    names = names or [f"class_{at}" for at in range(settings.nc or 1)]
    return dict(sorted(names.items())) if isinstance(names, dict) else dict(enumerate(names))


def _draft(
    where: str, words: list[str], classes: dict[int, str], numbers: tuple[str, ...], values: int
) -> Draft:
    """A row may end in one more number: a prediction's confidence, or a track."""
    size = len(numbers) * values
    if len(words) - 5 not in (0, 1, size, size + 1):
        expected = (
            f"kpt_shape [{len(numbers)}, {values}] makes {5 + size}" if size else "there is no kpt_shape"
        )
        raise ValueError(f"it has {len(words)} numbers, and in the YAML {expected}")
    row = np.array(words, float)
    index, x, y, width, height = row[:5].tolist()
    if index not in classes:
        raise ValueError(f"class {words[0]} is not among the YAML's names")
    if max(abs(x), abs(y), width, height) > _WIDEST_BOX:
        raise ValueError("its box is not in fractions of the photo's size")
    points = row[5 : 5 + size].reshape(-1, values) if len(words) > 6 else NO_ROWS
    if points.shape[1] == 2:
        points = np.c_[points, np.where((points < 0).any(axis=1), UNLABELLED, VISIBLE)]
    box = (x - width / 2, y - height / 2, width, height)
    return Draft(where, classes[int(index)], numbers[: len(points)], points, box)


def _name_landmarks(
    export: Export, settings: _Settings, classes: dict[int, str], side: Export
) -> list[Category]:
    """All classes have as many columns as the largest, so each is cut to the landmarks that it has."""
    count = (settings.kpt_shape or (0, 3))[0]
    drafts = defaultdict(list)
    for draft in (each for page in export.pages for each in page.drafts if len(each.rows)):
        drafts[draft.category].append(draft)
    kept = {category.name: category for category in side.categories}
    categories: dict[str, Category] = {}
    for index, name in classes.items():
        used = np.zeros(count, bool)
        for draft in drafts[name]:
            used[: len(draft.rows)] |= draft.rows[:count, 2] != UNLABELLED
        least = int(np.flatnonzero(used)[-1]) + 1 if used.any() else 0
        given = settings.kpt_names
        names = given.get(str(index), given.get(name)) if isinstance(given, dict) else given
        flip = settings.flip_idx or []
        if names is None:
            least = max([least - 1, *flip[:least]]) + 1
            names = list(numbered(count if len(classes) == 1 and least else min(least, count)))
        if not least <= len(names) <= count and given:
            raise ValueError(
                f'"{name}" has {len(names)} names, and its rows have {least} of {count} landmarks'
            )
        category = declare(name, names, flip=flip[: len(names)], id=index)
        if name in kept and kept[name].landmarks == category.landmarks:
            category = replace(kept[name], mirror=category.mirror if flip else kept[name].mirror)
        categories.setdefault(name, category)
        for draft in drafts[name]:
            draft.names = categories[name].landmarks[: len(draft.rows)]
            draft.rows = draft.rows[: len(draft.names)]
    return list(categories.values())


def _side_file(path: Path) -> Export:
    return coco.read(path, read_json(path)) if path.is_file() else Export(path, [])


def _restored(page: Page, rows: dict[Draft, str], kept: Page) -> Page:
    """The page with its crowds, and with the full form of each row that nobody has edited since."""
    sides = (kept.width or 1, kept.height or 1)
    full = defaultdict(list)
    for draft in reversed(kept.drafts):
        draft.rows = draft.rows / (*sides, 1)
        draft.box = draft.box and np.divide(draft.box, sides * 2).tolist()
        full[str(draft.extra.pop(SIDE_ROW, ""))].append(draft)
    drafts = [
        replace(full[text].pop(), category=draft.category) if full[text] else draft
        for draft, text in rows.items()
    ]
    crowds = [draft for draft in reversed(full[""]) if draft.crowd]
    return replace(kept, drafts=drafts + crowds, in_fractions=True)


def _remark_on_strays(export: Export) -> None:
    read = set(export.other_files)
    folders = {file.parent for file in read if "labels" in file.parts and file.parent.is_dir()}
    files = (file for folder in sorted(folders) for file in walk(folder, {".txt"}, depth=0))
    if strays := [file for file in files if file not in read and file.name != "classes.txt"]:
        logger.warning(
            "left out %d label file(s) without a listed photo, such as %s.", len(strays), strays[0]
        )
