"""Reading COCO keypoints."""

import base64
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from partlift.arrays import Array
from partlift.data import calibration, limits
from partlift.data.dataset import Category
from partlift.data.documents import record, typed
from partlift.data.formats.categories import NO_ID, declare
from partlift.data.formats.drafts import NO_ROWS, Draft, Export, Page, check_landmark_count, numbered, size_px
from partlift.data.formats.grouping import bounds

Id = int | float | str


class _File(Struct):
    images: list[dict[str, Any]]
    annotations: list[dict[str, Any]] | None = None
    categories: list[dict[str, Any]] | None = None


class _Image(Struct):
    id: Id
    file_name: str
    width: float | None = None
    height: float | None = None
    intrinsics: Any = None
    photo_path: str | None = None  # Ours: the way from this file to the photo, where `file_name` is not.
    photo_data: str | None = None  # Ours: the picture in base64, where it has no file.


class _Category(Struct):
    id: Id
    name: str | int
    keypoints: list[str | int] | None = None
    skeleton: list[list[int | str]] | None = None
    flip_index: list[int] | None = None
    flip_idx: list[int] | None = None
    flip_pairs: list[tuple[int, int]] | None = None
    symmetric: bool = True


class _Annotation(Struct):
    image_id: Id
    category_id: Id | None = None
    id: Id | None = None
    bbox: list[float] | None = None
    keypoints: list[Any] | None = None
    iscrowd: bool | None = False
    num_keypoints: Any = None


def recognises(document: object) -> bool:
    return (
        isinstance(document, dict)
        and "images" in document
        and bool({"annotations", "categories"} & set(document))
    )


def read(path: Path, document: dict[str, Any]) -> Export:
    with record(path, "not a COCO file"):
        file = typed(document, _File)
    categories: dict[object, Category] = {}
    for at, entry in enumerate(file.categories or ()):
        with record(path, _where("category", entry, at)):
            _add(categories, entry, category_from(entry))
    pages: dict[object, Page] = {}
    for at, entry in enumerate(file.images):
        with record(path, _where("image", entry, at)):
            _add(pages, entry, page_from(entry, path.parent))
    for at, entry in enumerate(file.annotations or ()):
        with record(path, where := _where("annotation", entry, at)):
            _annotate(where, entry, pages, categories)
        entry.clear()  # Its numbers take four times the memory of their array.
    used = {draft.category for page in pages.values() for draft in page.drafts}
    entries = list(zip(file.categories or (), categories.values(), strict=True))
    # Roboflow lists the project itself as an unused first category.
    kept = [(e, c) for e, c in entries if c.landmarks or c.name in used or e.get("supercategory") != "none"]
    extra = _rest(document, _File) | {"categories": {c.name: _rest(e, _Category) for e, c in kept}}
    return Export(path, list(pages.values()), [category for _, category in kept], extra=extra)


def category_from(entry: Mapping[str, Any]) -> Category:
    given = typed(entry, _Category)
    names = [str(name) for name in given.keypoints or ()]
    flip = given.flip_index or given.flip_idx
    if given.flip_pairs and not flip:
        twin = {a: b for pair in given.flip_pairs for a, b in (pair, pair[::-1])}
        flip = [twin.get(at, at) for at in range(len(names))]
    pairs = [pair for pair in given.skeleton or () if len(pair) == 2]
    first = 0 if any(0 in pair for pair in pairs) else 1  # The format counts from 1, and some tools from 0.
    index: dict[object, int] = {key: at for at, name in enumerate(names) for key in (name, at + first)}
    edges = [(index.get(a, -1), index.get(b, -1)) for a, b in pairs]
    id = _key(given.id)
    category = declare(str(given.name), names, edges, flip, id if isinstance(id, int) else NO_ID)
    return category if given.symmetric else replace(category, mirror=None)


def page_from(entry: Mapping[str, Any], folder: Path) -> Page:
    image = typed(entry, _Image)
    return Page(
        image.file_name,
        *size_px(image.width, image.height),
        id=image.id if isinstance(image.id, str) else _key(image.id),
        path=folder / image.photo_path if image.photo_path else None,
        camera=calibration.from_record(image.intrinsics) if image.intrinsics else None,
        embedded=base64.b64decode(image.photo_data) if image.photo_data else None,
        extra=_rest(entry, _Image),
    )


def keypoint_rows(keypoints: list[Any] | None, count: int) -> Array:
    """(K, 3) from flat or nested numbers. `count` is the category's, or 0 if it names no landmarks."""
    if not keypoints:
        return NO_ROWS
    if len(keypoints) > 3 * limits.LANDMARKS:
        check_landmark_count(-(-len(keypoints) // 3))
    try:
        values = np.array(keypoints, float).ravel()
    except (TypeError, ValueError):
        raise ValueError("its keypoints are not all numbers") from None
    if values.size == 3 * count or (not count and values.size % 3 == 0):
        return values.reshape(-1, 3)
    raise ValueError(
        f"it has {values.size} keypoint numbers, not x, y and a flag for each of {count or 'its'} landmarks"
    )


def _annotate(
    where: str, entry: dict[str, Any], pages: dict[object, Page], categories: dict[object, Category]
) -> None:
    given = typed(entry, _Annotation)
    page = pages.get(_key(given.image_id))
    if page is None:
        raise ValueError(f"its image_id {given.image_id} is not among the images")
    category = categories.get(_key(given.category_id))
    if given.category_id is None and len(categories) == 1:
        (category,) = categories.values()
    if category is None and categories:
        raise ValueError(f"its category_id {given.category_id} is not among the categories")
    if given.bbox and len(given.bbox) != 4:
        raise ValueError(f"its bbox has {len(given.bbox)} numbers, not x, y, width and height")
    names = category.landmarks if category else ()
    # Tools pad an object without landmarks with any number of zeros.
    rows = keypoint_rows(given.keypoints, len(names)) if any(given.keypoints or ()) else NO_ROWS
    names = (names or numbered(len(rows))) if len(rows) else ()
    name = category.name if category else None if given.category_id is None else str(given.category_id)
    box = given.bbox or _polygon_bounds(entry.get("segmentation"))
    page.drafts.append(
        Draft(where, name, names, rows, box, _key(given.id), bool(given.iscrowd), _rest(entry, _Annotation))
    )


def _polygon_bounds(segmentation: object) -> list[float] | None:
    if not isinstance(segmentation, list):
        return None
    polygons = typed(segmentation, list[list[float]])
    points = [pair for each in polygons for pair in zip(each[::2], each[1::2], strict=False)]
    return bounds(points).tolist() if points else None


def _add(known: dict[object, Any], entry: Mapping[str, Any], value: object) -> None:
    if known.setdefault(_key(entry["id"]), value) is not value:
        raise ValueError("an earlier one has the same id")


def _key(id: Any) -> Any:
    """12, 12.0 and "12" are one id."""
    if isinstance(id, str) and len(id) < 19 and id.isascii() and id.isdigit() and (id == "0" or id[0] != "0"):
        return int(id)
    return (int(id) if id.is_integer() else str(id)) if isinstance(id, float) else id


def _where(kind: str, entry: Mapping[str, Any], at: int) -> str:
    id = entry.get("id")
    return f"{kind} {id}" if isinstance(id, int | str) else f"{kind} number {at + 1}"


def _rest(entry: Mapping[str, Any], known: type[Struct]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in known.__struct_fields__}
