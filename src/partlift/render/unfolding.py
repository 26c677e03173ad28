"""A box's faces side by side, as flat as its print was."""

from collections.abc import Mapping

import numpy as np

from partlift.arrays import Pixels
from partlift.render import lettering
from partlift.render.views import Face

_ROUND_THE_BOX = ("right", "front", "left", "back", "top", "bottom")


def unfolded(faces: Mapping[str, Face]) -> Pixels:
    """The faces that the photo shows, each under its name. The others are left out: no print is made up."""
    names = [name for name in _ROUND_THE_BOX if faces[name].seen] or ["front"]
    if "back" in names and "right" in names:  # The one pair of neighbours that the order above parts.
        names = ["back", *(name for name in names if name != "back")]
    tallest = max(len(faces[name].pixels) for name in names)
    gap = max(tallest // 24, 12)
    columns = []
    for name in names:
        pixels, caption = faces[name].pixels, 255 - lettering.line((name,), gap)
        width = max(pixels.shape[1], caption.shape[1]) + gap
        column = np.full((len(caption) + tallest + gap, width, 3), 255, np.uint8)
        column[: len(caption), gap // 2 :][:, : caption.shape[1]] = caption[..., None]
        column[len(caption) :, gap:][: len(pixels), : pixels.shape[1]] = pixels
        columns.append(column)
    return np.pad(np.hstack(columns), ((0, 0), (0, gap), (0, 0)), constant_values=255)
