"""The planes that two photos of one scene show."""

import json
import logging
import os
from pathlib import Path

import numpy as np

from partlift import files
from partlift.arrays import Array
from partlift.data import encoding, photos
from partlift.data import matches as tables
from partlift.errors import InputError
from partlift.matching import sparse
from partlift.matching.planes import Planes, split
from partlift.render import matches as drawing

logger = logging.getLogger(__name__)


def planes(
    photo_a: photos.Source,
    photo_b: photos.Source,
    output: files.PathLike | None = None,
    *,
    matches: files.PathLike | Array | None = None,
    draw: files.PathLike | None = None,
    seed: int = 0,
) -> Planes:
    """Match two photos of one scene, and split the matches into planes and outliers.

    Args:
        photo_a: A path, a PIL image or an RGB array.
        photo_b: The same scene from another place.
        output: A JSON file to write the result to as well.
        matches: A CSV file or an array (N, 4) of xa, ya, xb, yb in pixels. By default, SIFT finds them.
        draw: A picture file for the two photos side by side, with each plane in its colour.
        seed: The same seed gives the same result.
    """
    inputs = [each for each in (photo_a, photo_b, matches) if isinstance(each, str | os.PathLike)]
    _check(output, draw, inputs, seed)
    a, b = photos.load(photo_a).pixels, photos.load(photo_b).pixels
    sizes = np.array([*a.shape[1::-1], *b.shape[1::-1]])
    if matches is None:
        table = sparse.match(a, b)
    elif isinstance(matches, str | os.PathLike):
        table = tables.checked(tables.read(Path(matches)), sizes, matches)
    else:
        table = tables.checked(matches, sizes, "matches")
    found = split(table, sizes, seed)
    counts = np.bincount(found.labels, minlength=1)
    if len(counts) > 1:
        on_each = ", ".join(map(str, counts[1:]))
        logger.info(
            f"{len(table)} matches: {len(counts) - 1} plane(s) with {on_each}; {counts[0]} outlier(s)."
        )
    else:
        logger.warning(
            f"no plane was found among {len(table)} match(es). The photos must show the same textured "
            "surfaces, from directions less than about 45 degrees apart."
        )
    if output is not None:
        record = {name: None if value is None else value.tolist() for name, value in vars(found).items()}
        files.write_bytes(output, json.dumps(record).encode())
    if draw is not None:
        encoding.save(drawing.draw(a, b, table, found.labels), draw)
    return found


def _check(
    output: files.PathLike | None, draw: files.PathLike | None, inputs: list[files.PathLike], seed: int
) -> None:
    if seed < 0:
        raise InputError(f"--seed is {seed}, and must be 0 or more.")
    if output is not None and Path(output).suffix.lower() in (".csv", *photos.SUFFIXES):
        raise InputError(f"{output}: the result is JSON, so give a name that ends in .json. --draw draws it.")
    if draw is not None:
        encoding.require_picture_name(draw)
    for path in filter(None, (output, draw)):
        files.refuse_overwrite(path, inputs)
        files.require_writable(path)
