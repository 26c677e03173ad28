"""Which reader a path calls for. A new format is a module and an entry in one of these tables."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from partlift.data import documents
from partlift.data.folders import walk
from partlift.data.formats import coco, coco_results, cvat, imglab, labelme, labelstudio, yolo
from partlift.data.formats.drafts import Export
from partlift.errors import InputError

logger = logging.getLogger(__name__)

# Each has `recognises(document)` and `read(path, document)`.
_PARSED: dict[str, tuple[Callable[[Path], Any], tuple[ModuleType, ...]]] = {
    ".json": (documents.read_json, (coco, labelme, labelstudio, coco_results)),
    ".yaml": (documents.read_yaml, (yolo,)),
    ".yml": (documents.read_yaml, (yolo,)),
}
_XML = {module.ROOT: module for module in (cvat, imglab)}  # Each has `read(path)`.
SUFFIXES = frozenset((*_PARSED, ".xml"))
_FORMATS = "COCO, YOLO (its data.yaml), CVAT for images, LabelMe, Label Studio or imglab"
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")
_SEARCHED_LEVELS = 3


def read_exports(path: Path) -> tuple[ModuleType, list[Export]]:
    """The format of the label file at `path` and its content, or those of the export in that folder."""
    if path.is_dir():
        return _in_folder(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a label file, or the folder of an export.")
    if path.suffix.lower() in _ARCHIVES:
        raise InputError(f"{path} is an archive. Unpack it, and give the folder.")
    if found := _read(path):
        return found[0], [found[1]]
    if path.suffix.lower() == ".json" and documents.read_json(path) in ([], {}):
        raise InputError(f"{path} has no annotation at all. Label some objects, then export it again.")
    raise InputError(f"{path} is not a label file of {_FORMATS}. Export the labels in one of those formats.")


def _read(path: Path, readers: Iterable[ModuleType] = ()) -> tuple[ModuleType, Export] | None:
    """None for a file in no known format, or in none of `readers` if they are given."""
    suffix = path.suffix.lower()
    if suffix == ".xml":
        module = _XML.get(documents.xml_root(path))
        return (module, module.read(path)) if module and (not readers or module in readers) else None
    if suffix not in _PARSED:
        return None
    parse, modules = _PARSED[suffix]
    document = parse(path)
    module = next((m for m in modules if (not readers or m in readers) and m.recognises(document)), None)
    return (module, module.read(path, document)) if module else None


def _in_folder(folder: Path) -> tuple[ModuleType, list[Export]]:
    """The label files nearest the top decide. Several of one format are splits, or a file a photo."""
    files = sorted(walk(folder, SUFFIXES, depth=_SEARCHED_LEVELS), key=lambda path: len(path.parts))
    found: dict[ModuleType, list[Export]] = {}
    level = 0
    for file in (each for each in files if each.name != yolo.SIDE_FILE):
        deeper = bool(found) and len(file.parts) > level
        if deeper and (labelme not in found or file.suffix.lower() != ".json"):
            continue
        labels = [labelme] if deeper else [coco, labelme, labelstudio, yolo, *_XML.values()]
        if each := _read(file, labels):
            found.setdefault(each[0], []).append(each[1])
            level = level or len(file.parts)
    if not found:
        raise InputError(f"{folder} holds no label file of {_FORMATS}. Give the label file itself.")
    (module, exports), *others = found.items()
    if others:
        raise InputError(
            f"{folder} holds labels in several formats: {exports[0].path} and {others[0][1][0].path}. "
            "Name the file to use, or move the other away."
        )
    if len(exports) > 1 and any(len(export.pages) > 1 for export in exports):
        logger.info("Reading %s as one data set.", ", ".join(str(export.path) for export in exports))
    return module, exports
