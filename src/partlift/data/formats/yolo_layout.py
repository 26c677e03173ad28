"""Where an Ultralytics data set keeps its photos and their label files."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from partlift.data import photos
from partlift.data.documents import read_text
from partlift.data.folders import walk

logger = logging.getLogger(__name__)

SPLITS = ("train", "val", "valid", "validation", "test")
_NOT_SPLITS = ("path", "names", "download")


def listed_photos(settings: Path, document: Mapping[str, Any]) -> dict[Path, str | None]:
    """Each photo once, with its split. If no split can be found, the photos under the YAML's own folder."""
    here, root = settings.parent, document.get("path")
    bases = [_resolve(root, [here]) or here, here] if root and isinstance(root, str) else [here]
    found: dict[str, tuple[Path, str | None]] = {}
    absent = []
    for split in sorted(document, key=lambda key: key.lower() != "train"):
        values = document[split] if isinstance(document[split], list) else [document[split]]
        for value in (each for each in values if isinstance(each, str) and each not in ("", "null", "~")):
            # CVAT names a split after its subset.
            if split.lower() not in SPLITS and (split in _NOT_SPLITS or not value.endswith(".txt")):
                continue
            place = _resolve(value, bases)
            if place is None:
                absent.append(f"{split}: {value}")
            for path in _photos(place, bases) if place else ():
                found.setdefault(os.path.abspath(path), (path, split))  # noqa: PTH100 (links are distinct photos)
    if not found:
        return {
            path: None for path in walk(here, photos.SUFFIXES) if "images" in path.relative_to(here).parts
        }
    if absent:
        logger.warning("%s: left out what was not found (%s).", settings, "; ".join(absent))
    return dict(found.values())


def label_file(photo: Path) -> Path:
    """The last `images` in the path becomes `labels`; without one, the file lies beside the photo."""
    parts = list(photo.with_suffix(".txt").parts)
    for at in reversed(range(len(parts) - 1)):
        if parts[at].lower() == "images":
            moved = Path(
                *parts[:at],
                parts[at].replace("images", "labels").replace("Images", "Labels"),
                *parts[at + 1 :],
            )
            return moved if os.path.isfile(moved) or not os.path.isfile(Path(*parts)) else Path(*parts)  # noqa: PTH113
    return Path(*parts)


def _photos(place: Path, bases: list[Path]) -> Iterator[Path]:
    if place.is_dir():
        inner = place / "images"
        yield from walk(inner if inner.is_dir() else place, photos.SUFFIXES)
    elif place.suffix.lower() == ".txt":
        for line in filter(None, map(str.strip, read_text(place).splitlines())):
            name = line.replace("\\", "/")
            if PurePosixPath(name).suffix.lower() in photos.SUFFIXES:
                tail = name[max(name.rfind("images/"), 0) :]
                yield _resolve(name, [place.parent, *bases]) or bases[-1] / tail


def _resolve(name: str, bases: list[Path]) -> Path | None:
    """The longest ending of `name` that exists: a path goes stale from its start when an export is moved."""
    given = PurePosixPath(name.replace("\\", "/"))
    parts = given.parts[-16:]
    endings = [Path(*parts[at:]) for at in range(len(parts))] or [Path()]
    # Roboflow writes ../train for the train beside the YAML, which a train one level up must not hide.
    if len(parts) > 1 and parts[0] == "..":
        endings[:2] = endings[1::-1]
    return next((base / each for each in endings for base in bases if os.path.exists(base / each)), None)  # noqa: PTH110
