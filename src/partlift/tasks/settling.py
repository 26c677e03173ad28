"""Giving every result of a track the shape that the whole track agrees on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from partlift.data.results.lines import Outcome
from partlift.data.spool import Spool


def settled(frames: Iterable[Outcome]) -> Iterator[Outcome]:
    """One video's frames, once it has ended. They wait on disk, so that memory does not grow."""
    final: dict[int | None, dict[str, Any]] = {}

    def noted(frame: Outcome) -> Outcome:
        final.update(
            {each.track_id: {"shape_3d": each.shape_3d, "size": each.size} for each in frame.results}
        )
        return frame

    waiting = Spool(map(noted, frames))
    for count, frame in enumerate(waiting, 1):
        results = [replace(each, **final[each.track_id]) for each in frame.results]
        yield replace(frame, results=results, last=count == len(waiting))
