"""Reading Label Studio's JSON and JSON-MIN exports."""

import re
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
from msgspec import Struct

from partlift.data import limits, photos
from partlift.data.dataset import VISIBLE
from partlift.data.documents import record, typed
from partlift.data.formats.drafts import Export, Page, size_px
from partlift.data.formats.grouping import Group, Point, Region, bounds, objects, turned_bounds

_SHAPES = ("keypoint", "rectangle", "polygon", "ellipse")
_UPLOAD = re.compile(r"^/?(data/)?upload/(\d+/)?")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # The server puts this before the name of an uploaded file.


class _Result(Struct):
    type: str = ""
    id: str | int | None = None
    value: dict[str, Any] | None = None
    parentID: str | int | None = None
    from_id: str | int | None = None
    to_id: str | int | None = None
    to_name: str | None = None
    item_index: int | None = None
    original_width: float | None = None
    original_height: float | None = None


class _Annotation(Struct):
    result: list[_Result] | None = None
    was_cancelled: bool | None = False
    ground_truth: bool | None = False


class _Task(Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[_Annotation] | None = None
    completions: list[_Annotation] | None = None  # Their name before version 1.


class _Geometry(Struct):
    x: float | None = None
    y: float = 0
    width: float = 0
    height: float = 0
    rotation: float = 0
    radiusX: float = 0
    radiusY: float = 0
    points: list[tuple[float, float]] | None = None


def recognises(document: object) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    if not isinstance(first, dict):
        return False
    full = isinstance(first.get("data"), dict) and {"annotations", "completions", "predictions"} & set(first)
    return bool(full or {"annotation_id", "annotator"} <= set(first))


def read(path: Path, document: Any) -> Export:
    pages: dict[object, Page] = {}
    for at, entry in enumerate(document if isinstance(document, list) else [document]):
        with record(path, where := f"task number {at + 1}"):
            entry = typed(entry, dict[str, Any])
            task = typed(entry if "data" in entry else _from_flat(entry), _Task)
            if task.id is None or task.id not in pages:  # JSON-MIN repeats a task for each annotation.
                pages[object() if task.id is None else task.id] = _page(where, task)
    return Export(path, list(pages.values()))


def _from_flat(entry: dict[str, Any]) -> dict[str, Any]:
    """A JSON-MIN row as a task."""
    values = [v for each in entry.values() if isinstance(each, list) for v in each if isinstance(v, dict)]
    results = [
        {"type": shape, "value": value}
        | {key: value.get(key) for key in ("original_width", "original_height")}
        for value in values
        for shape in _SHAPES
        if f"{shape}labels" in value
    ]
    return {"id": entry.get("id"), "data": entry, "annotations": [{"result": results}]}


def _page(where: str, task: _Task) -> Page:
    """Several annotations are alternatives: the one marked as ground truth is used, or else the first."""
    done = [
        each for each in task.annotations or task.completions or () if each.result and not each.was_cancelled
    ]
    results = (max(done, key=lambda each: bool(each.ground_truth)).result if done else None) or []
    shapes = [each for each in results if each.value and each.type.removesuffix("labels") in _SHAPES]
    if len({(each.to_name, each.item_index or 0) for each in shapes}) > 1 or any(
        s.item_index for s in shapes
    ):
        raise ValueError("it has labels on several photos. Export a project that has one photo a task")
    name = _photo_name(task.data, shapes[0].to_name if shapes else None)
    size = max((size_px(each.original_width, each.original_height) for each in shapes), default=(0, 0))
    drafts = objects(where, _groups(results, shapes, size), ungrouped_is_a_group=False)
    for draft in drafts:
        draft.extra.pop("segmentation", None)  # It is in percentages, which COCO's field is not.
    other_name = _UPLOAD_PREFIX.sub("", PurePosixPath(name).name)
    return Page(name, *size, drafts, task.id, other_name=other_name, in_fractions=True)


def _photo_name(data: dict[str, Any], shown: str | None) -> str:
    names = {key: _local_name(value) for key, value in data.items() if isinstance(value, str) and value}
    likely = [key for key, name in names.items() if PurePosixPath(name).suffix.lower() in photos.SUFFIXES]
    for key in (shown, "image", *likely, "img"):
        if key in names:
            return names[key]
    raise ValueError("its data names no photo")


def _local_name(address: str) -> str:
    """The part of a URL or a server's path that may be the end of a local path."""
    if not re.match(r"/data/|/tasks/|\w{2,}://", address):
        return address
    parts = urlsplit(address)
    return _UPLOAD.sub("", parse_qs(parts.query).get("d", [unquote(parts.path)])[0]).lstrip("/")


def _groups(results: list[_Result], shapes: list[_Result], size: tuple[int, int]) -> dict[Hashable, Group]:
    """A region and the points that have it as their parent, or else a relation to it, are a group."""
    points = {each.id for each in shapes if each.type.startswith("keypoint")} - {None}
    regions = {each.id for each in shapes} - points - {None}
    links = [(each.from_id, each.to_id) for each in results if each.type == "relation"]
    parents = {a: b for link in links for a, b in (link, link[::-1]) if a in points and b in regions}
    parents |= {each.id: each.parentID for each in shapes if each.parentID and each.id in points}
    named = {each.id: _label(each) for each in results if each.type == "labels"}  # A tag of their own.
    owners = set(parents.values()) | {each.parentID for each in shapes if each.id is None}
    groups: dict[Hashable, Group] = defaultdict(Group)
    for shape in shapes:
        geometry, label = typed(shape.value, _Geometry), _label(shape) or named.get(shape.id)
        if geometry.x is None and "x" in (shape.value or ()):
            raise ValueError(f"the x of {shape.id} is not a number")
        if not shape.type.startswith("keypoint"):
            if (region := _region(shape.type, label, geometry, size)) is not None:
                groups[shape.id if shape.id in owners else None].regions.append(region)
        elif geometry.x is not None:  # A segmenter's prompts leave points without a position.
            if label is None:
                raise ValueError(f"the point {shape.id} has no label to name it")
            key = parents.get(shape.id, shape.parentID or (shape.id if shape.id in owners else None))
            for _ in range(limits.NESTING):  # A point's parent may be a point.
                key = parents.get(key, key)
            groups[key].points.append(Point(label, geometry.x / 100, geometry.y / 100, VISIBLE))
    return groups


def _label(result: _Result) -> str | None:
    lists = [value for key, value in (result.value or {}).items() if key.endswith("labels") and value]
    return str(typed(lists[0], list[str | int])[0]) if lists else None


def _region(kind: str, label: str | None, shape: _Geometry, size: tuple[int, int]) -> Region | None:
    if shape.points:
        return Region(label, bounds(shape.points) / 100, rectangle=False)
    if shape.x is None:
        return None
    x, y, rectangle = shape.x, shape.y, kind.startswith("rectangle")
    box = (x, y, shape.width, shape.height)
    if not rectangle:
        box = (x - shape.radiusX, y - shape.radiusY, 2 * shape.radiusX, 2 * shape.radiusY)
    sides = np.tile(size if size[0] else (1, 1), 2) / 100  # A turn is rigid in pixels, not in percentages.
    turned = turned_bounds((box * sides).tolist(), ((x, y) * sides[:2]).tolist(), shape.rotation)
    return Region(label, turned / sides / 100, rectangle)
