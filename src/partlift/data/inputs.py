"""What a command's INPUT stands for: photos and videos."""

import itertools
import logging
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from partlift.data import formats, photos, video
from partlift.data.dataset import Dataset, Photo
from partlift.data.folders import walk
from partlift.data.video import Video
from partlift.errors import InputError
from partlift.files import PathLike

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """Photos and videos, to be iterated over once.

    `label_files` were read to list them. Photos that no data set numbers count up from `first_loose_id`.
    """

    items: Iterator[Photo | Video]
    label_files: tuple[Path, ...]
    first_loose_id: int

    def __iter__(self) -> Iterator[Photo | Video]:
        return self.items


def expand(
    inputs: PathLike | Dataset | Iterable[PathLike | Dataset],
    *,
    labelled: bool = False,
    skip: Collection[PathLike] = (),
) -> Inputs:
    """The photos and videos that `inputs` name, in order, each with its path as its `file_name`.

    Label files are read at once, and the rest is listed as the stream advances. No loose photo is opened: its
    size is 0, and its id follows those of the data sets. With `labelled`, every input must hold labels and a
    folder is read as an export. Folders in `skip`, such as the command's own outputs, are not searched.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike | Dataset) else list(inputs)
    if not given:
        raise InputError("no input was given. Name a photo, a folder, a video or a label file.")
    sources = [_source(each, labelled) for each in given]
    if len(sources) == 1 and isinstance(sources[0], Path) and not sources[0].exists():
        raise InputError(f"{sources[0]} does not exist. Name a photo, a folder, a video or a label file.")
    datasets = [each for each in sources if isinstance(each, Dataset)]
    own = [photo.id for each in datasets for photo in each.photos if isinstance(photo.id, int)]
    first = max(own, default=0) + 1
    items = _items(sources, itertools.count(first), [Path(each) for each in skip])
    return Inputs(items, tuple(file for each in datasets for file in each.label_files), first)


def _source(given: PathLike | Dataset, labelled: bool) -> Path | Dataset:
    if isinstance(given, Dataset):
        return given
    path = Path(given)
    if labelled and path.suffix.lower() in photos.SUFFIXES | video.SUFFIXES:
        raise InputError(f"{path} holds no boxes. Give a label file, or leave out --boxes.")
    if labelled or (path.suffix.lower() in formats.SUFFIXES and not path.is_dir()):
        return formats.read(path) if labelled else formats.list_photos(path)
    return path


def _items(sources: list[Path | Dataset], ids: Iterator[int], skip: list[Path]) -> Iterator[Photo | Video]:
    seen: set[str] = set()
    latest = {_absolute(source): at for at, source in enumerate(sources) if isinstance(source, Path)}
    for at, source in enumerate(sources):
        if isinstance(source, Dataset):
            yield from (replace(photo, file_name=photo.path.as_posix()) for photo in source.photos)
            continue
        for path in _files(source, skip) if source.is_dir() else [source]:
            if len(sources) > 1:
                if os.fspath(absolute := _absolute(path)) in seen:
                    continue
                # Only what a later input can list again is remembered, so that memory stays flat.
                if any(latest.get(each, at) > at for each in (absolute, *absolute.parents)):
                    seen.add(os.fspath(absolute))
            if path.suffix.lower() in video.SUFFIXES or video.is_animation(path):
                yield Video(path, path.as_posix())
            else:
                yield Photo(next(ids), path.as_posix(), path, 0, 0)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (links are distinct photos)


def _files(folder: Path, skip: list[Path]) -> Iterator[Path]:
    """A phone keeps a clip beside each live photo, so videos count only in a folder without photos."""
    clips, found = [], False
    for path in walk(folder, photos.SUFFIXES | video.SUFFIXES, skip=skip):
        if path.suffix.lower() in video.SUFFIXES:
            clips.append(path)
        else:
            found = True
            yield path
    if not found and not clips:
        raise InputError(f"{folder} holds no photo (JPEG, PNG, WebP, TIFF or HEIC) and no video.")
    if not found:
        yield from clips
    elif clips:
        logger.warning(
            "%s: left out %d video(s), such as %s. Name a video to use it.", folder, len(clips), clips[0]
        )
