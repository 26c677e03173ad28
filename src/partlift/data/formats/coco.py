"""COCO keypoints."""

import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from partlift.data.calibration import from_record as _camera
from partlift.data.calibration import to_record as intrinsics_record
from partlift.data.dataset import Category, Dataset, Label, Photo
from partlift.data.documents import read_json
from partlift.data.naming import mirror_from_names
from partlift.files import write_bytes

_OWN = {"id", "image_id", "category_id", "bbox", "keypoints", "iscrowd", "num_keypoints"}
_OWN_IMAGE = {"id", "file_name", "width", "height", "intrinsics"}


def read(path: Path) -> Dataset:
    document, categories, labels = read_json(path), {}, defaultdict(list)
    for c in document["categories"]:
        names, flip = tuple(c.get("keypoints", ())), c.get("flip_index") or c.get("flip_idx")
        edges = tuple((a - 1, b - 1) for a, b in c.get("skeleton", ()))
        mirror = tuple(flip) if flip else mirror_from_names(names)
        categories[c["id"]] = Category(c["id"], c["name"], names, edges, mirror)
    for a in document["annotations"]:
        c = categories[a["category_id"]]
        rows = np.array(a.get("keypoints") or [0] * 3 * len(c.landmarks), float).reshape(-1, 3)
        flags, extra = rows[:, 2].astype(np.int8), {k: v for k, v in a.items() if k not in _OWN}
        points, box = rows[:, :2] * (flags > 0)[:, None], np.array(a["bbox"], float)
        labels[a["image_id"]].append(
            Label(a["id"], c.name, box, points, flags, bool(a.get("iscrowd")), extra)
        )
    photos = tuple(
        Photo(
            *(i["id"], i["file_name"], path.parent / i["file_name"], i["width"], i["height"]),
            labels=tuple(labels[i["id"]]),
            camera=_camera(i["intrinsics"]) if "intrinsics" in i else None,
            extra={k: v for k, v in i.items() if k not in _OWN_IMAGE},
        )
        for i in document["images"]
    )
    return Dataset(path, tuple(categories.values()), photos)


def write(dataset: Dataset, path: Path) -> None:
    ids = {c.name: c.id for c in dataset.categories}
    document = {
        "images": [
            {**p.extra, "id": p.id, "file_name": os.path.relpath(p.path, path.parent)}
            | {"width": p.width, "height": p.height}
            | ({"intrinsics": intrinsics_record(p.camera)} if p.camera else {})
            for p in dataset.photos
        ],
        "annotations": [
            {**a.extra, "id": a.id, "image_id": p.id, "category_id": ids[a.category], "bbox": a.box.tolist()}
            | {"keypoints": np.c_[a.points_px, a.flags].ravel().tolist(), "iscrowd": int(a.crowd)}
            for p in dataset.photos
            for a in p.labels
        ],
        "categories": [
            {"id": c.id, "name": c.name, "keypoints": c.landmarks, "flip_index": c.mirror}
            | {"skeleton": [[a + 1, b + 1] for a, b in c.edges]}
            for c in dataset.categories
        ],
    }
    write_bytes(path, json.dumps(document).encode())
