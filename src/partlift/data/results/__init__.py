"""Result files."""

import sys
from collections.abc import Iterable
from typing import TextIO

import msgspec

from partlift.data.detection import Detection
from partlift.data.results.records import from_record, to_record
from partlift.files import PathLike, replacing

__all__ = ["from_record", "to_record", "write"]


def write(detections: Iterable[Detection], path: PathLike | None) -> None:
    """Write `detections` as they arrive: to `path`, whole or not at all, or as JSON to stdout."""
    if path is None:
        _write_json(detections, sys.stdout)
        return
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        _write_json(detections, file)


def _write_json(detections: Iterable[Detection], file: TextIO) -> None:
    separator = "["
    for found in detections:
        file.write(f"{separator}\n{msgspec.json.encode(to_record(found)).decode()}")
        separator = ","
    file.write("[]\n" if separator == "[" else "\n]\n")
