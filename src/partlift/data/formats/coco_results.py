"""Reading a results list as labels, so that a model's finds can be corrected in a labelling tool."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct

from partlift.data.dataset import Category, Dataset
from partlift.data.documents import record, typed
from partlift.data.formats.categories import declare
from partlift.data.formats.coco import keypoint_rows
from partlift.data.formats.drafts import Draft, Export, Page, numbered, size_px
from partlift.data.outputs import below_shared_folder
from partlift.data.video import is_video_name

_KEPT = ("score", "viewpoint", "sub_category", "track_id")


class _Result(Struct):
    file_name: str
    category: str
    category_id: int
    bbox: tuple[float, float, float, float]
    score: float
    image_id: int | str | None = None
    image_size: tuple[float, float] = (0, 0)
    annotation_id: int | None = None
    keypoints: list[Any] | None = None
    landmark_names: tuple[str, ...] = ()
    frame: int | None = None


def recognises(document: object) -> bool:
    first = document[0] if isinstance(document, list) and document else None
    return isinstance(first, dict) and "score" in first and "bbox" in first


def read(path: Path, document: list[Any]) -> Export:
    pages: dict[str, Page] = {}
    categories: dict[str, Category] = {}
    for at, entry in enumerate(document):
        with record(path, where := f"result {at + 1}"):
            found = typed(entry, _Result)
            if found.frame is not None and is_video_name(found.file_name):
                raise ValueError(
                    "it is from a video, and labels need photos. Detect in a folder of its frames"
                )
            rows = keypoint_rows(found.keypoints, len(found.landmark_names))
            names = found.landmark_names[: len(rows)] or numbered(len(rows))
            if found.category not in categories:
                categories[found.category] = declare(found.category, names, id=found.category_id)
            if found.file_name not in pages:
                size = size_px(*found.image_size)
                # The path is from where `detect` ran; if that was not here, the photo is searched for.
                pages[found.file_name] = Page(
                    found.file_name, *size, id=found.image_id, path=Path(found.file_name)
                )
            extra = {key: entry[key] for key in _KEPT if key in entry}
            draft = Draft(where, found.category, names, rows, found.bbox, found.annotation_id, extra=extra)
            pages[found.file_name].drafts.append(draft)
    return Export(path, list(pages.values()), list(categories.values()))


def with_short_names(dataset: Dataset) -> Dataset:
    """Results hold whole paths, and a labelling tool knows a photo by its name within the uploaded folder."""
    names = below_shared_folder([photo.file_name for photo in dataset.photos])
    photos = (
        replace(photo, file_name="/".join(name)) for photo, name in zip(dataset.photos, names, strict=True)
    )
    return replace(dataset, photos=tuple(photos))
