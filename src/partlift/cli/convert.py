"""`partlift convert`."""

from pathlib import Path
from typing import Literal

import partlift
from partlift.cli.groups import Output


def convert(
    data: Path,
    /,
    *,
    output: Output,
    to: Literal["coco", "yolo", "cvat"],
    photos: Path | None = None,
    labels: Path | None = None,
    min_score: float = 0.0,
) -> None:
    """Write labels, or a model's results, in another tool's format.

    Args:
        data: A label file or folder in any supported format, or a results file.
        output: A file for coco, a folder for yolo, and a folder or a .xml file for cvat. Folders get the
            photos too.
        to: The format to write.
        photos: The folder of the photos, where they are not near DATA.
        labels: For results: the training labels, whose edges and mirror pairs they take.
        min_score: For results: leave out those with a lower score.
    """
    partlift.convert(data, output, to, photos=photos, labels=labels, min_score=min_score)
