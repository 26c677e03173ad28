"""Where a walk-around's first turn ends, and what to tell a user whose walk has none."""

from pathlib import Path

import numpy as np

from partlift.arrays import Array
from partlift.errors import InputError
from partlift.training.views.frames import Frames

FEWEST_FRAMES = 10
HOW = (
    "Film one whole turn round the object, in one direction and without a cut, until you are back where you "
    "began. Keep all of it in the middle of the picture. As photos, take 16 or more, named in order."
)
# Likeness is measured here from 0, for opposite sides, to 1, for neighbouring frames.
_CLOSED = 0.42  # Of the frame that comes back to the first. Lower takes a car's front for its back.
_CUT = 0.15  # Of two frames in a row that have nothing to do with each other.
_STILL = 0.9  # The mean cosine above which all frames are one picture.
_PLAIN = 0.25  # An object whose opposite sides differ by less than this share gives no way to tell.


def require_frames(count: int, folder: Path) -> None:
    if count < FEWEST_FRAMES:
        raise InputError(
            f"{folder}: the walk-around has too few frames that show the object: {count}, where at least "
            f"{FEWEST_FRAMES} are needed. {HOW}"
        )


def out_of_order(folder: Path, sign: str) -> InputError:
    return InputError(f"{folder}: the walk-around is out of order: {sign}. {HOW}")


def unclosed(folder: Path) -> InputError:
    return InputError(
        f"{folder}: the walk-around does not close: it never comes back to its first view. {HOW}"
    )


def returns(frames: Frames, folder: Path) -> list[tuple[int, bool]]:
    """How many frames the first turn may have, the likeliest first, and whether the look alone settles it."""
    count = len(frames)
    to_first = np.array([frames.likeness(0, index) for index in range(count)])
    to_next = np.array([*(frames.likeness(index, index + 1) for index in range(count - 1)), 0])
    twins = np.argsort(-frames.resemblances, axis=1)[:, 1]
    nearest = np.median([frames.likeness(index, twin) for index, twin in enumerate(twins.tolist())])
    floor = np.minimum.accumulate(to_first)
    if floor[-1] > _STILL:
        raise InputError(f"{folder}: the walk-around's frames all show the same view. {HOW}")
    rise = to_first - floor
    rise[: FEWEST_FRAMES - 1] = 0
    # A later turn may pass closer still, so the first that comes nearly as close is tried first.
    first = _end(int(np.argmax(rise >= 0.85 * rise.max())) if rise.any() else count - 1, to_first, to_next)
    best, lowest = _end(max(int(rise.argmax()), first - 1), to_first, to_next), floor[first - 1]
    # An object that looks alike from opposite sides seems to come back half way.
    twice = [each for each in (best, count) if 1.6 * first < each < 2.4 * first][:1]
    closing = [(each, False) for each in (first, *twice) if twice] + [(first, True)]
    if nearest - lowest < _PLAIN * nearest:
        return closing
    closed = rise.max() >= _CLOSED * ((nearest + to_first[1]) / 2 - lowest)
    cuts = np.flatnonzero(to_next[: (first if closed else count) - 1] - lowest < _CUT * (nearest - lowest))
    if len(cuts) > 1:
        before, after = (Path(frames.specimens[cuts[0] + step].photo.file_name).name for step in (0, 1))
        raise out_of_order(folder, f"it jumps {len(cuts)} times, such as from {before} to {after}")
    return closing if closed else [(each, False) for each in sorted({best, count})]


def _end(near: int, to_first: Array, to_next: Array) -> int:
    """The number of frames up to the one, close to `near`, that the first follows as well as the next."""
    while near + 1 < len(to_first) and to_first[near + 1] > max(0.95 * to_first[near], to_first[near - 2]):
        near += 1
    before = range(max(near - 3, FEWEST_FRAMES - 1), near)
    return 1 + next((at for at in before if to_first[at] >= 0.9 * to_next[at]), near)
