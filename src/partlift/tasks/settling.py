"""Giving every result of a track the shape that the whole track agrees on."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace

from partlift.data.detection import Detection


def settled(detections: Iterable[Detection]) -> Iterator[Detection]:
    """One video's results, once it has ended. They wait on disk, so that memory does not grow."""
    last, count = {}, 0
    with tempfile.TemporaryFile() as waiting:
        for each in detections:
            last[each.track_id] = each.shape_3d, each.size
            pickle.dump(each, waiting)
            count += 1
        waiting.seek(0)
        for each in (pickle.load(waiting) for _ in range(count)):
            shape_3d, size = last[each.track_id]
            yield replace(each, shape_3d=shape_3d, size=size)
