"""What a reader takes from a file, before photos are found, ids given and landmarks put in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.data import limits
from partlift.data.dataset import Category
from partlift.data.folders import natural_key
from partlift.geometry.camera import Camera

NO_ROWS = np.zeros((0, 3))


@dataclass(slots=True, eq=False)
class Draft:
    """One object. `rows` (len(names), 3) are x, y and COCO's flag; `where` names its record in a message."""

    where: str
    category: str | None
    names: tuple[str, ...] = ()
    rows: Array = field(default_factory=lambda: NO_ROWS)
    box: Sequence[float] | None = None
    id: object = None
    crowd: bool = False
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Page:
    """One photo. Its size is 0 where the file does not give it."""

    file_name: str
    width: int = 0
    height: int = 0
    drafts: list[Draft] = field(default_factory=list)
    id: int | str | None = None
    path: Path | None = None  # Where the file says that the photo is; it is searched for if it is not there.
    other_name: str | None = None  # What to search for if `file_name` is nowhere.
    in_fractions: bool = False  # Coordinates are shares of the upright photo's sides, not pixels.
    ignores_exif: bool = False  # The tool shows the pixels as they are stored.
    camera: Camera | None = None
    embedded: bytes | None = None
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Export:
    """One label file. `landmark_order` is the sort key for landmarks that no category declares."""

    path: Path
    pages: list[Page]
    categories: list[Category] = field(default_factory=list)
    landmark_order: Callable[[str], Any] = natural_key
    other_files: list[Path] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


def numbered(count: int) -> tuple[str, ...]:
    """Names for nameless landmarks."""
    check_landmark_count(count)
    return tuple(map(str, range(count)))


def check_landmark_count(count: int) -> None:
    if count > limits.LANDMARKS:
        raise ValueError(f"it has {count} landmarks, and the limit is {limits.LANDMARKS}. Keep fewer")


def size_px(width: float | None, height: float | None) -> tuple[int, int]:
    """A photo's size as a file gives it, or zeros. Exporters write 0 or -1 where they do not know it."""
    if not width or not height or min(width, height) < 1:
        return 0, 0
    if not width * height <= limits.COORDINATE**2:
        raise ValueError(f"{width:g} x {height:g} is not the size of a photo")
    return round(width), round(height)
