"""Label files: one module a format."""

from pathlib import Path

from partlift.data.dataset import Dataset
from partlift.data.formats import coco
from partlift.errors import InputError
from partlift.files import PathLike

SUFFIXES = {".json"}


def read(source: PathLike | Dataset, *, allow_empty: bool = False) -> Dataset:
    """The labels in a file or folder of any supported format."""
    if isinstance(source, Dataset):
        return source
    if not Path(source).is_file():
        raise InputError(f"{source} does not exist. Give a label file or the folder of an export.")
    return coco.read(Path(source))


def write(dataset: Dataset, path: PathLike, to: str = "coco") -> None:
    """Write `dataset` in the format `to`."""
    {"coco": coco.write}[to](dataset, Path(path))
