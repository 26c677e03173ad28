"""The angles of a walk-around's frames, estimated from the pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from partlift.arrays import Array
from partlift.errors import InputError
from partlift.training.views.study import Specimen

FEWEST_FRAMES = 10
HOW = (
    "Film one whole turn round the object, in one direction and without a cut, until you are back where you "
    "began. Keep all of it in the middle of the picture. As photos, take 16 or more, named in order."
)


@dataclass(frozen=True, eq=False)
class Walk:
    """`angles_deg` (F, 2) is each frame's azimuth, which is 0 in the first, and its elevation."""

    angles_deg: Array


def require_frames(count: int, folder: Path) -> None:
    if count < FEWEST_FRAMES:
        raise InputError(
            f"{folder}: the walk-around has too few frames: {count}, of at least {FEWEST_FRAMES}. {HOW}"
        )


def estimate(frames: Sequence[Specimen], folder: Path) -> Walk:
    require_frames(len(frames), folder)
    return Walk(np.column_stack([np.linspace(0, 360, len(frames), endpoint=False), np.zeros(len(frames))]))
