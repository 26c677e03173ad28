"""Label files: one module a format."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

from partlift.data.dataset import Dataset
from partlift.data.formats import coco_results, coco_writer, cvat_writer, yolo_writer
from partlift.data.formats.assembly import assemble
from partlift.data.formats.choice import SUFFIXES, read_exports
from partlift.errors import InputError
from partlift.files import PathLike

__all__ = ["SUFFIXES", "Target", "check_target", "list_photos", "read", "write"]

Target: TypeAlias = Literal["coco", "yolo", "cvat"]
_WRITERS: dict[str, Callable[[Dataset, Path], None]] = {
    "coco": coco_writer.write,
    "yolo": yolo_writer.write,
    "cvat": cvat_writer.write,
}


def read(source: PathLike | Dataset, *, allow_empty: bool = False, photos: PathLike | None = None) -> Dataset:
    """The labels in a file or folder of any supported format, or in a results file.

    `photos` is the folder of the photos, where they are not near the labels.
    """
    if isinstance(source, Dataset):
        return source
    if photos is not None and not Path(photos).is_dir():
        raise InputError(f"{photos} is not a folder. Give the folder that holds the photos.")
    dataset = _read(Path(source), None if photos is None else Path(photos), with_labels=True)
    if not allow_empty and not any(photo.labels for photo in dataset.photos):
        raise InputError(
            f"{source} lists {len(dataset.photos)} photo(s) and has no annotation at all. "
            "Label some objects, save them, then export it again."
        )
    return dataset


def list_photos(source: PathLike) -> Dataset:
    """The data set without its labels, which an unreadable photo cannot stop."""
    return _read(Path(source), None, with_labels=False)


def write(dataset: Dataset, path: PathLike, to: str = "coco") -> None:
    """Write `dataset` whole or not at all: COCO as a file, YOLO as a folder, CVAT as a folder or a .xml."""
    check_target(to)
    _WRITERS[to](dataset, Path(path))


def check_target(to: str) -> None:
    if to not in _WRITERS:
        raise InputError(f'labels cannot be written as "{to}". Choose {", ".join(_WRITERS)}.')


def _read(path: Path, photo_folder: Path | None, with_labels: bool) -> Dataset:
    try:
        module, exports = read_exports(path)
        for page in () if with_labels else (page for export in exports for page in export.pages):
            page.drafts = []
        dataset = assemble(path, exports, photo_folder, need_sizes=module is not coco_results)
    except MemoryError:
        raise InputError(
            f"{path} does not fit in the memory that is free. Split it into smaller files."
        ) from None
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from error
    return coco_results.with_short_names(dataset) if module is coco_results else dataset
