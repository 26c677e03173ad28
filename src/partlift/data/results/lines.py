"""Results as JSON Lines: a line for each photo or frame, which says how it went."""

import itertools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from partlift.data.detection import Detection
from partlift.data.results.records import to_record

START = b'{"file_name":'
_RESULTS = b',"results":'  # Within a string its quotes would be escaped.


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one photo or one frame. `last` is False where more of the same video follows."""

    file_name: str | None
    image_id: int | str | None
    results: Sequence[Detection] = ()
    error: str | None = None
    frame: int | None = None
    time: float | None = None
    last: bool = True


def line(outcome: Outcome, run: str | None = None) -> str:
    """`run` stands for the model and the options."""
    fields = {
        "image_id": outcome.image_id,
        "frame": outcome.frame,
        "time": outcome.time,
        "last_frame": None if outcome.frame is None else outcome.last,
        "status": "done" if outcome.error is None else "failed",
        "error": outcome.error,
        "run": run,
        "results": [to_record(found) for found in outcome.results],
    }
    record = {"file_name": outcome.file_name} | {k: v for k, v in fields.items() if v is not None}
    return json.dumps(record, allow_nan=False, separators=(",", ":")) + "\n"


def heading(text: bytes) -> dict[str, Any] | None:
    """A line's fields but for its results, which are nearly all of it; None unless it is a whole line."""
    if not (text.startswith(START) and text.endswith((b"]}\n", b"]}\r\n"))) or b"\0" in text:
        return None
    try:
        return json.loads(text[: text.index(_RESULTS)] + b"}")
    except ValueError:
        return None


def write(detections: Iterable[Detection], file: TextIO) -> None:
    """For results that come with no status: a line for each photo that has some."""
    for photo, found in itertools.groupby(detections, lambda each: (each.file_name, each.image_id)):
        file.write(line(Outcome(*photo, list(found))))
