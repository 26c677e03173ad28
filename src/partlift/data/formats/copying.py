"""Putting a data set's photos into an export's folder."""

import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from partlift.data import photos
from partlift.data.dataset import Dataset, Photo
from partlift.data.outputs import output_paths

logger = logging.getLogger(__name__)


def file_holds_picture(photo: Photo) -> bool:
    """Whether the file at `photo.path` is there and, if the label file embeds a picture, is that picture."""
    if not os.path.isfile(photo.path):  # noqa: PTH113 (Path raises on a long name)
        return False
    return photo.embedded is None or photo.path.read_bytes() == photo.embedded


def copy_names(dataset: Dataset) -> list[Path]:
    """A safe, distinct name for each photo's copy, with a suffix by which tools know it for a photo."""
    names = []
    for photo in dataset.photos:
        suffix = photo.path.suffix if photo.path.suffix.lower() in photos.SUFFIXES else ".jpg"
        names.append(
            photo.file_name + ("" if Path(photo.file_name).suffix.lower() in photos.SUFFIXES else suffix)
        )
    return output_paths(names)


def copy_photos(dataset: Dataset, targets: Sequence[Path]) -> None:
    """Only photos are copied, so that a name in a label file cannot pull another file into the export."""
    missing = []
    for photo, target in zip(dataset.photos, targets, strict=True):
        if not photos.is_readable(photo):
            missing.append(photo.path)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if photo.embedded:
            target.write_bytes(photo.embedded)
        else:
            shutil.copyfile(photo.path, target)
    if missing:
        logger.warning(
            "%d missing or unreadable photo(s) were not copied, such as %s.", len(missing), missing[0]
        )
