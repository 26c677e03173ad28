"""Reading LabelMe: one JSON file a photo."""

import base64
import math
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from msgspec import Struct

from partlift.data.dataset import VISIBLE
from partlift.data.documents import record, typed
from partlift.data.formats.drafts import Export, Page, size_px
from partlift.data.formats.grouping import Group, Point, Region, bounds, objects

_NOT_REGIONS = ("line", "linestrip", "points")


class _Shape(Struct):
    label: str | int
    points: list[list[float]]
    shape_type: str | None = None  # The first versions had polygons alone.
    group_id: int | float | str | None = None


class _File(Struct, rename="camel"):
    shapes: list[Any]
    image_path: str | None = None
    image_data: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def recognises(document: object) -> bool:
    return (
        isinstance(document, dict)
        and "shapes" in document
        and bool({"imagePath", "imageData"} & set(document))
    )


def read(path: Path, document: dict[str, Any]) -> Export:
    with record(path, "not a LabelMe file"):
        file = typed(document, _File)
        page = Page(
            file.image_path or path.stem,
            *size_px(file.image_width, file.image_height),
            other_name=path.stem,  # Renaming a photo and its file together leaves imagePath behind.
            embedded=base64.b64decode(file.image_data) if file.image_data else None,
        )
    groups: dict[Hashable, Group] = defaultdict(Group)
    for at, entry in enumerate(file.shapes):
        with record(path, f"shape {at + 1}"):
            shape = typed(entry, _Shape)
            group = shape.group_id
            _add(shape, groups[None if group in (None, "") else str(group).removesuffix(".0")])
    with record(path, "shapes"):
        page.drafts = objects(path.name, groups)
    return Export(path, [page])


def _add(shape: _Shape, group: Group) -> None:
    kind, label = (shape.shape_type or "polygon").strip().lower(), str(shape.label)
    if kind in _NOT_REGIONS or not shape.points:
        return
    box = bounds(shape.points)
    if kind == "point":
        group.points += [Point(label, x, y, VISIBLE) for x, y in shape.points]
        return
    if len(shape.points) == 1 and kind not in ("polygon", "rectangle"):
        raise ValueError(f'"{kind}" is not a shape_type. A landmark has "point"')
    if kind == "circle":
        (x, y), radius = shape.points[0], math.hypot(*box[2:])
        box = bounds([(x - radius, y - radius), (x + radius, y + radius)])
    polygon = [value for point in shape.points for value in point] if kind == "polygon" else None
    group.regions.append(Region(label, box, kind == "rectangle", polygon))
