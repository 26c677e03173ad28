"""Bringing things into a project: photos, a video's frames, and an existing export. Sources are only read."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from partlift.data import formats, photos, video
from partlift.data.dataset import Photo
from partlift.data.encoding import jpeg
from partlift.data.formats.coco_writer import label_record, photo_record, to_json
from partlift.errors import InputError
from partlift.files import write_bytes
from partlift.studio import keyframes, labels_file
from partlift.studio.folder import Folder, MissingError
from partlift.studio.project import Project
from partlift.studio.sheet import MAX_OBJECTS

_ADDED = "studio-photos"
_MANY = 12  # More label files than this in one folder are an export with a file for each photo.


@dataclass(frozen=True)
class Imported:
    photos: int
    objects: int
    remarks: list[str]


def plain_name(given: str) -> str:
    """The last part of a file's name, as any system can store it."""
    name = Path(re.sub(r'[<>:"|?*\x00-\x1f]', "_", re.split(r"[/\\]", given)[-1]).strip(". ") or "photo")
    return name.stem.encode(errors="replace")[:150].decode(errors="ignore") + name.suffix[:10]


def uploaded(name: str, content: bytes) -> Photo:
    if not content:  # A photo with nothing embedded would be read from its path.
        raise InputError(f"{name} is empty. Copy or export the photo again.")
    return Photo(0, name, Path(name), 0, 0, embedded=content)


def add_photo(folder: Folder, content: bytes, name: str) -> list[str]:
    """Store a copy, unless the same photo has been added under this name before."""
    photos.load(uploaded(name, content))
    return _listed(folder, [_store(folder, name, content)])


def add_video(folder: Folder, path: Path, name: str) -> list[str]:
    try:
        frames = keyframes.varied(video.frames(path))
    except InputError as error:
        raise InputError(str(error).replace(str(path), name)) from error
    stem = Path(name).stem
    return _listed(folder, [_store(folder, f"{stem}-{each.index:06}.jpg", each.jpeg) for each in frames])


def exports(folder: Folder) -> list[str]:
    """What may hold labels: first the folders of several label files, ending in a slash, then the files."""
    by_parent: dict[str, list[str]] = {}
    for name, usable in folder.files(formats.SUFFIXES, depth=4):
        if usable and not name.startswith("studio-labels"):
            by_parent.setdefault(f"{Path(name).parent.as_posix()}/", []).append(name)
    folders = [parent for parent, names in by_parent.items() if len(names) > 1]
    whole = ["./"] if len(by_parent) > 1 and "./" not in by_parent else []
    return whole + folders + [name for names in by_parent.values() if len(names) <= _MANY for name in names]


def import_export(project: Project, name: str) -> Imported:
    """Start from an export's categories and labelled photos. Its other photos count as not looked at."""
    folder = project.folder
    if name not in exports(folder):
        raise MissingError(f"The project's folder has no export {name}.")
    dataset = formats.read(folder.root / name, allow_empty=True)
    if not dataset.categories:
        raise InputError(f"{name} names no kind of object. Choose another export.")
    folder.rescan()
    labelled = [photo for photo in dataset.photos if photo.labels]
    if crowded := [photo.file_name for photo in labelled if len(photo.labels) > MAX_OBJECTS]:
        raise InputError(f"{name}: {crowded[0]} has over {MAX_OBJECTS} objects. Cut it into smaller photos.")
    placed = [_in_folder(folder, photo) for photo in labelled]
    kept = {photo.file_name: photo for photo in placed if photo}
    remarks = []
    if len(kept) < len(labelled):
        lost = next(
            old
            for old, new in zip(labelled, placed, strict=True)
            if not new or kept[new.file_name] is not new
        )
        problem = (
            f"{len(labelled) - len(kept)} labelled photo(s) of {name}, such as {lost.file_name}, "
            f"are not in {folder.root} or are listed twice."
        )
        if not kept:
            raise InputError(
                f"{problem} Copy the photos there, or open the studio on a folder that has both."
            )
        remarks.append(f"{problem} They were left out.")
    ids = {category.name: category.id for category in dataset.categories}
    coco = {
        "images": [photo_record(photo) for photo in kept.values()],
        "annotations": [
            label_record(x, photo, ids[x.category]) for photo in kept.values() for x in photo.labels
        ],
    }
    project.start_from(dataset.categories, labels_file.entries_of(json.loads(to_json(coco))))
    folder.rescan()
    return Imported(len(kept), project.labels.trainable, remarks)


def _in_folder(folder: Folder, photo: Photo) -> Photo | None:
    name = folder.name_of(photo.path)
    if name not in folder.names:
        if photo.embedded is None:
            return None
        stem = Path(plain_name(photo.file_name)).stem
        name = _store(folder, f"{stem}.jpg", jpeg(photos.load(photo).pixels))
    return replace(photo, file_name=name, path=folder.root / name, embedded=None)


def _store(folder: Folder, name: str, content: bytes) -> str:
    wanted = f"{_ADDED}/{name}"
    if (
        wanted in folder.names
        and photos.exists(known := folder.photo(wanted))
        and known.path.read_bytes() == content
    ):
        return wanted
    path = folder.unused(wanted)
    write_bytes(path, content)
    return f"{_ADDED}/{path.name}"


def _listed(folder: Folder, names: list[str]) -> list[str]:
    folder.rescan()
    return names
