"""Writing COCO keypoints. The other writers keep what their format has no place for in these records."""

import base64
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from partlift.data import calibration
from partlift.data.dataset import Category, Dataset, Label, Photo
from partlift.data.formats.copying import file_holds_picture
from partlift.data.naming import mirror_from_names
from partlift.files import replacing

DECIMALS = 4


def write(dataset: Dataset, path: Path) -> None:
    """One file. Names stay as they are, and `photo_path` leads to each photo that its name does not."""
    ids = {category.name: category.id for category in dataset.categories}
    images = (photo_record(photo) | whereabouts(photo, path.parent) for photo in dataset.photos)
    labels = (
        label_record(each, photo, ids[each.category]) for photo in dataset.photos for each in photo.labels
    )
    write_records(dataset, images, labels, path)


def write_records(
    dataset: Dataset, images: Iterable[dict[str, Any]], annotations: Iterable[dict[str, Any]], path: Path
) -> None:
    extra = dict(dataset.extra)
    more = extra.pop("categories", {})
    categories = (more.get(each.name, {}) | category_record(each) for each in dataset.categories)
    with replacing(path) as scratch, scratch.open("w", encoding="ascii", newline="\n") as file:
        file.write(to_json({"info": {}, "licenses": []} | extra)[:-1])  # pycocotools wants an `info`.
        for name, records in (("categories", categories), ("images", images), ("annotations", annotations)):
            _write_list(name, records, file)
        file.write("}\n")


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda array: array.tolist())


def category_record(category: Category) -> dict[str, Any]:
    record: dict[str, Any] = {
        "id": category.id,
        "name": category.name,
        "keypoints": category.landmarks,
        "skeleton": [[a + 1, b + 1] for a, b in category.edges],
    }
    if category.mirror:
        return record | {"flip_index": category.mirror}
    return record | ({"symmetric": False} if mirror_from_names(category.landmarks) else {})


def photo_record(photo: Photo) -> dict[str, Any]:
    own: dict[str, Any] = {"id": photo.id, "file_name": photo.file_name}
    if photo.width:
        own |= {"width": photo.width, "height": photo.height}
    if photo.camera:
        own["intrinsics"] = calibration.to_record(photo.camera)
    return own | {key: value for key, value in photo.extra.items() if key not in own}


def label_record(label: Label, photo: Photo, category_id: int) -> dict[str, Any]:
    box = np.round(np.asarray(label.box, float), DECIMALS).tolist()
    keypoints: list[float] = [0] * (3 * len(label.flags))
    keypoints[0::3], keypoints[1::3] = np.round(np.asarray(label.points_px, float), DECIMALS).T.tolist()
    keypoints[2::3] = label.flags.astype(int).tolist()
    own = {
        "id": label.id,
        "image_id": photo.id,
        "category_id": category_id,
        "bbox": box,
        "area": label.extra.get("area", round(box[2] * box[3], DECIMALS)),
        "iscrowd": int(label.crowd),
        "keypoints": keypoints,
        "num_keypoints": int(np.count_nonzero(label.flags)),
    }
    return own | {key: value for key, value in label.extra.items() if key not in own}


def whereabouts(photo: Photo, folder: Path) -> dict[str, str]:
    """The fields by which a label file in `folder` finds `photo`."""
    if not file_holds_picture(photo):
        return {"photo_data": base64.b64encode(photo.embedded).decode()} if photo.embedded else {}
    real = photo.path.parent.resolve() / photo.path.name
    try:
        way = Path(os.path.relpath(real, folder.resolve())).as_posix()
    except ValueError:  # Another drive.
        way = real.as_posix()
    return {} if way == photo.file_name else {"photo_path": way}


def _write_list(name: str, records: Iterable[dict[str, Any]], file: TextIO) -> None:
    file.write(f',\n"{name}":[')
    for at, record in enumerate(records):
        file.write(f"{',' if at else ''}\n{to_json(record)}")
    file.write("\n]")
