"""The project's labels on disk: ordinary COCO, in which no reader can mistake a suggestion for a label.

A suggested landmark has COCO's flag 0. An unfinished object is a crowd, so it is neither an object nor
background. A photo that holds only suggestions is not among the images. What the studio needs beyond that
is under `partlift_studio` keys, which other readers pass over.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from partlift.data.dataset import HIDDEN, UNLABELLED, VISIBLE, Category
from partlift.data.formats.coco_writer import category_record
from partlift.errors import InputError
from partlift.files import write_bytes
from partlift.studio.sheet import MAX_OBJECTS, Outline, Point, Sheet, Tally

FORMAT_VERSION = 1
_KEY = "partlift_studio"
_IMAGE_FIELDS = {"id", "file_name", "width", "height", _KEY}
_ANNOTATION_FIELDS = {
    *("id", "image_id", "category_id", "bbox", "area", "iscrowd", "keypoints", "num_keypoints", _KEY)
}
Record = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A photo that has a sheet. `extra` is an imported image's other fields, such as its intrinsics."""

    id: int
    name: str
    width: int
    height: int
    sheet: Sheet
    extra: Record = field(default_factory=dict)

    def annotation_id(self, index: int) -> int:
        return self.id * (MAX_OBJECTS + 1) + index + 1

    @cached_property
    def tally(self) -> Tally:
        return self.sheet.tally()

    @cached_property
    def encoded(self) -> tuple[msgspec.Raw, list[msgspec.Raw]]:
        """The image and its annotations, kept so that an edit encodes only the photo that changed."""
        image = {"id": self.id, "file_name": self.name, "width": self.width, "height": self.height}
        records = [self.extra | image | {_KEY: {"done": self.sheet.done}}]
        for index, outline in enumerate(self.sheet.objects):
            ids = {"id": self.annotation_id(index), "image_id": self.id}
            records.append(outline.extra | ids | _annotation(outline, self))
        first, *rest = (msgspec.Raw(msgspec.json.encode(record)) for record in records)
        return first, rest


def write(path: Path, categories: Sequence[Category], entries: Iterable[Entry]) -> None:
    reviewed: Record = {"images": [], "annotations": []}
    unreviewed: Record = {"images": [], "annotations": []}
    for entry in entries:
        section, (image, annotations) = reviewed if entry.tally.reviewed else unreviewed, entry.encoded
        section["images"].append(image)
        section["annotations"] += annotations
    document = {
        "info": {"description": "Labelled in partlift studio"},
        "categories": [category_record(category) for category in categories],
        **reviewed,
        _KEY: {"format_version": FORMAT_VERSION, "unreviewed": unreviewed},
    }
    write_bytes(path, msgspec.json.encode(document))


def read(path: Path) -> tuple[tuple[Category, ...], list[Entry]]:
    """What `write` wrote. Any other file is refused, so that a user's own export is never written over."""
    try:
        document = msgspec.json.decode(path.read_bytes(), type=dict)
        if _KEY not in document:
            raise InputError(
                f"{path} was not written by the studio. Rename it, then import it from the page."
            )
        if (version := document[_KEY]["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this partlift reads up to {FORMAT_VERSION}. "
                "Upgrade partlift."
            )
        categories = tuple(map(_category, document["categories"]))
        return categories, entries_of(document) + entries_of(document[_KEY]["unreviewed"])
    except (msgspec.MsgspecError, KeyError, IndexError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a copy, or move it away.") from error


def entries_of(coco: Record) -> list[Entry]:
    """The photos of a COCO document. One that the studio did not write counts as done."""
    outlines = defaultdict(list)
    for annotation in coco["annotations"]:
        outlines[annotation["image_id"]].append(_outline(annotation))
    return [
        Entry(
            image["id"],
            image["file_name"],
            image["width"],
            image["height"],
            Sheet(tuple(outlines[image["id"]]), image.get(_KEY, {}).get("done", True)),
            {key: value for key, value in image.items() if key not in _IMAGE_FIELDS},
        )
        for image in coco["images"]
    ]


def _annotation(outline: Outline, entry: Entry) -> Record:
    labelled = [None if point is None or point.suggested else point for point in outline.points]
    own: Record = {"box_by": outline.box_by, "crowd": outline.crowd}
    if outline.suggested:
        own["suggested"] = _flat(point if point and point.suggested else None for point in outline.points)
        own["readings"] = outline.readings
    trains, box = outline.trains(entry.sheet.done), outline.box
    if not trains and not outline.suggested and outline.box_by == "points":
        # A few clicks do not show how far the object reaches, so no part of the photo is sure background.
        own["box"], box = box, (0, 0, entry.width, entry.height)
    return {
        "category_id": outline.category_id,
        "bbox": box,
        "area": round(box[2] * box[3], 2),
        "iscrowd": int(not trains),
        "keypoints": _flat(labelled),
        "num_keypoints": outline.placed,
        _KEY: own,
    }


def _outline(annotation: Record) -> Outline:
    own, points = annotation.get(_KEY, {}), _points(annotation.get("keypoints", ()), suggested=False)
    if "suggested" in own:
        guesses = _points(own["suggested"], suggested=True)
        points = [point or guess for point, guess in zip(points, guesses, strict=False)]
    fields = {
        "category_id": annotation["category_id"],
        "points": (),
        "box": own.get("box", annotation["bbox"]),
        "box_by": own.get("box_by", "user"),
        "crowd": bool(own.get("crowd", annotation.get("iscrowd"))),
        "readings": own.get("readings", ()),
        "extra": {key: value for key, value in annotation.items() if key not in _ANNOTATION_FIELDS},
    }
    return msgspec.structs.replace(msgspec.convert(fields, Outline), points=tuple(points))


def _flat(points: Iterable[Point | None]) -> list[float]:
    rows = ((p.x, p.y, HIDDEN if p.hidden else VISIBLE) if p else (0, 0, UNLABELLED) for p in points)
    return [value for row in rows for value in row]


def _points(flat: Sequence[float], *, suggested: bool) -> list[Point | None]:
    rows = zip(flat[::3], flat[1::3], flat[2::3], strict=False)
    return [Point(float(x), float(y), flag == HIDDEN, suggested) if flag else None for x, y, flag in rows]


def _category(record: Record) -> Category:
    fields = {"id": record["id"], "name": record["name"], "landmarks": record["keypoints"]}
    fields |= {"edges": [(a - 1, b - 1) for a, b in record["skeleton"]], "mirror": record.get("flip_index")}
    return msgspec.convert(fields, Category)
