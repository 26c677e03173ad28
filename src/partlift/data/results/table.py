"""Results as CSV: one row an object, one column a number."""

import csv
import json
import tempfile
from collections.abc import Iterable
from typing import Any, TextIO

from partlift.data.detection import Detection
from partlift.data.results.records import to_record

_ALWAYS = (
    "file_name",
    "image_id",
    "category",
    "category_id",
    "score",
    "bbox_x",
    "bbox_y",
    "bbox_width",
    "bbox_height",
)
_COMPONENTS = {
    "bbox": ("x", "y", "width", "height"),
    "translation": "xyz",
    "quaternion": "xyzw",
    "size": ("length", "width", "height"),
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write(detections: Iterable[Detection], file: TextIO) -> None:
    """The columns depend on every category found, so rows wait in a scratch file for the header."""
    columns = dict.fromkeys(_ALWAYS)
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for found in detections:
            row = _row(found)
            columns |= dict.fromkeys(row)
            waiting.write(json.dumps(row) + "\n")
        waiting.seek(0)
        writer = csv.writer(file)
        writer.writerow(map(_inert, columns))
        writer.writerows([_inert(row.get(name)) for name in columns] for row in map(json.loads, waiting))


def _row(found: Detection) -> dict[str, Any]:
    record = to_record(found)
    row = {name: value for name, value in record.items() if not isinstance(value, list | dict)}
    for name, parts in _COMPONENTS.items():
        row |= {f"{name}_{part}": value for part, value in zip(parts, record.get(name, ()), strict=False)}
    row |= record.get("viewpoint", {})
    row |= {name: value for name, value in record.get("intrinsics", {}).items() if name != "distortion"}
    for at in range(len(found.keypoints)):
        name = found.landmark_names[at] if found.landmark_names else str(at)
        row[f"{name}.x"], row[f"{name}.y"], _ = record["keypoints"][3 * at : 3 * at + 3]
        row |= {f"{name}.{field}": record[field][at] for field in ("visibility", "sigma") if field in record}
        if "landmarks_3d" in record:
            row |= {
                f"{name}.{axis}3d": value
                for axis, value in zip("xyz", record["landmarks_3d"][at], strict=True)
            }
    return row


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
