"""`partlift planes`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import partlift
from partlift.cli.groups import RESEARCH, Output


def planes(
    photo_a: Path,
    photo_b: Path,
    /,
    *,
    output: Output,
    matches: Path | None = None,
    draw: Path | None = None,
    seed: Annotated[int, Parameter(group=RESEARCH)] = 0,
) -> None:
    """Match two photos of one scene, and split the matches into planes and outliers.

    Args:
        photo_a: The first photo.
        photo_b: The same scene from another place.
        output: The result, as .json: a label for each match, and a homography for each plane.
        matches: A CSV file with xa,ya,xb,yb in pixels for each match. By default, SIFT finds them.
        draw: Draw the planes in this picture file.
        seed: The same seed gives the same result.
    """
    partlift.planes(photo_a, photo_b, output, matches=matches, draw=draw, seed=seed)
