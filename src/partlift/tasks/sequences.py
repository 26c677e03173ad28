"""Which photos are the frames of one video."""

import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from partlift.data.folders import natural_key, series

_SHORTEST = 3


def sequences(paths: Sequence[Path]) -> list[list[int]]:
    """Indices into `paths`, in the order of the names.

    A folder is one video, unless its names fall into long series that differ in more than their last number.
    """
    folders: dict[Path, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, path in enumerate(paths):
        folders[path.parent][series(path.name)].append(index)
    found = []
    for named in folders.values():
        runs = list(named.values())
        lengths = [len(run) for run in runs for _ in run]
        # Names that are times in seconds, whose last number is a fraction.
        stamped = any(re.search(r"\d\.$", name) for name in named)
        apart = statistics.median(lengths) >= _SHORTEST and not stamped
        found += runs if apart else [[index for run in runs for index in run]]
    return [sorted(run, key=lambda index: natural_key(paths[index].name)) for run in found]
