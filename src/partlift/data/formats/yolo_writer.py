"""Writing Ultralytics YOLO pose: a folder with data.yaml, images/ and labels/."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from partlift.data.dataset import Dataset, Label, Photo
from partlift.data.formats.coco_writer import label_record, photo_record, write_records
from partlift.data.formats.copying import copy_names, copy_photos
from partlift.data.formats.yolo import SIDE_FILE, SIDE_ROW
from partlift.data.outputs import filling
from partlift.errors import InputError

logger = logging.getLogger(__name__)

_SPLITS = {"val": "val", "valid": "val", "validation": "val", "test": "test"}


def write(dataset: Dataset, path: Path) -> None:
    """`path` is the folder, or the YAML in it."""
    folder, settings = (
        (path.parent, path.name) if path.suffix.lower() in (".yaml", ".yml") else (path, "data.yaml")
    )
    for photo in (each for each in dataset.photos if each.labels and not each.width):
        raise InputError(
            f"{photo.path} does not exist, and YOLO needs its size. Give its folder with --photos."
        )
    splits = [_SPLITS.get(str(photo.extra.get("subset")).lower(), "train") for photo in dataset.photos]
    splits = splits if "train" in splits else ["train"] * len(splits)
    names = [Path(split, name) for split, name in zip(splits, copy_names(dataset), strict=True)]
    # Ultralytics finds a photo's labels by the last `images` in its path.
    names = [
        Path(*(f"{part}_" if part.lower() == "images" else part for part in name.parts)) for name in names
    ]
    classes = {category.name: at for at, category in enumerate(dataset.categories)}
    count = max((len(category.landmarks) for category in dataset.categories), default=0)
    rows: dict[Label, str] = {}
    with filling(folder, dataset.files()) as scratch:
        copy_photos(dataset, [scratch / "images" / name for name in names])
        for photo, name in zip(dataset.photos, names, strict=True):
            own = {
                each: _row(classes[each.category], each, photo, count)
                for each in photo.labels
                if not each.crowd
            }
            file = scratch / "labels" / name.with_suffix(".txt")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(f"{row}\n" for row in own.values()), encoding="ascii")
            rows |= own
        text = yaml.safe_dump(
            _settings(dataset, set(splits), count), sort_keys=False, default_flow_style=None
        )
        (scratch / settings).write_text(text, encoding="ascii")
        _write_side_file(dataset, names, rows, scratch / SIDE_FILE)
    _remark(dataset)


def _settings(dataset: Dataset, splits: set[str], count: int) -> dict[str, Any]:
    """Without `path`, Ultralytics takes the YAML's folder, so the export can be moved. It needs a `val`."""
    settings: dict[str, Any] = {"train": "images/train", "val": "images/train"}
    settings |= {split: f"images/{split}" for split in sorted(splits)}
    settings["names"] = {at: category.name for at, category in enumerate(dataset.categories)}
    if count:
        settings["kpt_shape"] = [count, 3]
        mirrors = {
            each.mirror and (*each.mirror, *range(len(each.mirror), count))
            for each in dataset.categories
            if each.landmarks
        }
        if len(mirrors) == 1 and (mirror := mirrors.pop()):  # One list serves all classes.
            settings["flip_idx"] = list(map(int, mirror))
        settings["kpt_names"] = {at: list(each.landmarks) for at, each in enumerate(dataset.categories)}
    return settings


def _row(index: int, label: Label, photo: Photo, count: int) -> str:
    """Ultralytics drops a photo for one number outside 0..1, so only the side file has such points."""
    size = np.array([photo.width, photo.height])
    low, high = (label.box[:2] / size).clip(0, 1), ((label.box[:2] + label.box[2:]) / size).clip(0, 1)
    words = [str(index), *(f"{value:.6f}" for value in (*(low + high) / 2, *(high - low)))]
    for (x, y), flag in zip((label.points_px / size).tolist(), label.flags.tolist(), strict=True):
        words.append(
            f"{abs(x):.6f} {abs(y):.6f} {int(flag)}" if flag and 0 <= x <= 1 and 0 <= y <= 1 else "0 0 0"
        )
    return " ".join(words + ["0 0 0"] * (count - len(label.flags)))


def _write_side_file(dataset: Dataset, names: list[Path], rows: dict[Label, str], path: Path) -> None:
    ids = {category.name: category.id for category in dataset.categories}
    images = (
        photo_record(photo) | {"photo_path": f"images/{name.as_posix()}"}
        for photo, name in zip(dataset.photos, names, strict=True)
    )
    annotations = (
        label_record(label, photo, ids[label.category]) | {SIDE_ROW: rows.get(label, "")}
        for photo in dataset.photos
        for label in photo.labels
    )
    write_records(dataset, images, annotations, path)


def _remark(dataset: Dataset) -> None:
    labels = [(label, (photo.width, photo.height)) for photo in dataset.photos for label in photo.labels]
    outside = sum(
        int(((each.points_px < 0) | (each.points_px > size)).any(axis=1).sum()) for each, size in labels
    )
    crowds = sum(each.crowd for each, _ in labels)
    if outside or crowds:
        logger.info(
            "Ultralytics takes neither landmarks outside the frame (%d here) nor crowd regions (%d). "
            "They are kept in %s, which partlift reads with the rest.",
            *(outside, crowds, SIDE_FILE),
        )
