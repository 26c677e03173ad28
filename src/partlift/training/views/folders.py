"""Reading CATEGORY/INSTANCE/photo. No name means anything but a category's, and the walk-around's order."""

import hashlib
import logging
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from partlift.data import photos, video
from partlift.data.dataset import Photo
from partlift.data.folders import natural_key, walk
from partlift.errors import InputError
from partlift.files import PathLike
from partlift.training.sources import loose_photos

logger = logging.getLogger(__name__)

LAYOUT = (
    "Make a folder for each category, holding a folder or a video named walkaround, and any other photos: "
    "DATA/mug/walkaround.mp4, DATA/mug/blue/1.jpg."
)


@dataclass(frozen=True, eq=False)
class Album:
    """One category's photos: the walk-around's in order, if it has one, and those of each other instance."""

    name: str
    folder: Path
    walkaround: tuple[Photo, ...]
    instances: tuple[tuple[Photo, ...], ...]

    def files(self) -> Iterator[Path]:
        return (photo.path for group in (self.walkaround, *self.instances) for photo in group)


def read(data: PathLike, names: Sequence[str] = (), background: PathLike | None = None) -> list[Album]:
    """The named categories, or all. `data` may be one category's folder, and may hold `background`."""
    root = Path(data)
    if not root.is_dir():
        fault = "is not a folder" if root.exists() else "does not exist"
        raise InputError(f"{root} {fault}, and this method learns from folders of photos. {LAYOUT}")
    skip = [Path(background)] if background else []
    entries = _entries(root, skip)
    folders = {entry.name: entry for entry in entries if entry.is_dir()}
    if any(map(_is_walkaround, entries)) or (entries and not folders):
        folders = {root.resolve().name: root}
    elif stray := [entry for entry in entries if not entry.is_dir()]:
        logger.warning(
            "Left out %d file(s) that are in no category's folder, such as %s.", len(stray), stray[0]
        )
    if not folders:
        raise InputError(f"{root} holds no category's folder with photos in it. {LAYOUT}")
    if unknown := [name for name in names if name not in folders]:
        raise InputError(f'{root} has no category "{unknown[0]}". It has: {", ".join(folders)}.')
    return [_album(name, folder, skip) for name, folder in folders.items() if not names or name in names]


def digest(photo: Photo) -> int:
    """The same for two copies of a photo, whatever their names. It fits in 64 bits with a sign."""
    return int.from_bytes(hashlib.sha256(photo.embedded or photo.path.read_bytes()).digest()[:8], signed=True)


def _entries(folder: Path, skip: Collection[Path]) -> list[Path]:
    """The folder's own photos and videos, and its subfolders that hold any."""
    try:
        paths = walk(folder, photos.SUFFIXES | video.SUFFIXES, skip=skip)
        names = {path.relative_to(folder).parts[0] for path in paths}
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from error
    return [folder / name for name in sorted(names, key=natural_key)]


def _is_walkaround(entry: Path) -> bool:
    return bool(
        re.fullmatch(r"walk[-_ ]?around", entry.name if entry.is_dir() else entry.stem, re.IGNORECASE)
    )


def _album(name: str, folder: Path, skip: Collection[Path]) -> Album:
    entries = _entries(folder, skip)
    walks = [entry for entry in entries if _is_walkaround(entry)]
    if len(walks) > 1:
        raise InputError(
            f"{folder} has two walk-arounds, {walks[0].name} and {walks[1].name}. Rename one of them, "
            "and its frames count as other photos."
        )
    # A phone keeps a clip beside each live photo.
    stills = {entry.stem for entry in entries if entry.suffix.lower() in photos.SUFFIXES}
    live = {entry for entry in entries if entry.suffix.lower() in video.SUFFIXES and entry.stem in stills}
    instances = (_instance(entry) for entry in entries if entry not in walks and entry not in live)
    return Album(name, folder, tuple(loose_photos(walks[0])) if walks else (), tuple(filter(None, instances)))


def _instance(entry: Path) -> tuple[Photo, ...]:
    try:
        return tuple(loose_photos(entry))
    except InputError as error:
        logger.warning("%s It is left out.", error)
        return ()
