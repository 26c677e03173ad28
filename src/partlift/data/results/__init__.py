"""Result files: a COCO results list, JSON Lines, CSV, or KITTI labels."""

import io
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TextIO, TypeAlias, get_args

from partlift.data.detection import Detection
from partlift.data.results import kitti, lines, table
from partlift.data.results.records import from_record, to_record
from partlift.errors import InputError
from partlift.files import PathLike, refuse_overwrite, replacing

__all__ = ["Format", "format_for", "from_record", "to_record", "write"]

Format: TypeAlias = Literal["json", "jsonl", "csv", "kitti"]
_SUFFIXES: dict[str, Format] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def format_for(path: PathLike | None, to: Format | None = None) -> Format:
    """`to`, or else what the suffix says, or else JSON. Call it before a long job, to fail early."""
    if to not in (None, *get_args(Format)):
        raise InputError(f'"{to}" is not a format for results. Choose {", ".join(get_args(Format))}.')
    if to == "kitti" and path is None:
        raise InputError("KITTI labels are a folder of files. Name it with -o.")
    return to or _SUFFIXES.get(Path(path or "").suffix.lower(), "json")


def write(
    detections: Iterable[Detection],
    path: PathLike | None,
    to: Format | None = None,
    photos: Iterable[str] = (),
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write `detections` as they arrive: to `path`, whole or not at all, or to stdout.

    `photos` are the `file_name`s of all photos that were searched, for which KITTI wants a file even where
    nothing was found. They are read after the last detection. No file among `inputs` is overwritten.
    """
    to = format_for(path, to)
    writer = {"csv": table.write, "jsonl": lines.write}.get(to, _write_json)
    if path is None:
        if to == "csv" and isinstance(sys.stdout, io.TextIOWrapper):
            # Windows would use its code page, and double each \r.
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
        writer(detections, sys.stdout)
    elif to == "kitti":
        kitti.write(detections, Path(path), photos, inputs)
    else:
        refuse_overwrite(path, inputs)
        encoding = "utf-8-sig" if to == "csv" else "utf-8"  # Excel needs the mark to read other scripts.
        with (
            replacing(path) as scratch,
            scratch.open("w", encoding=encoding, errors="replace", newline="") as file,
        ):
            writer(detections, file)


def _write_json(detections: Iterable[Detection], file: TextIO) -> None:
    """ASCII, because pycocotools opens a file in the system's encoding."""
    separator = "["
    for found in detections:
        file.write(f"{separator}\n{json.dumps(to_record(found), allow_nan=False, separators=(',', ':'))}")
        separator = ","
    file.write("[]\n" if separator == "[" else "\n]\n")
