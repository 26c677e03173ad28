"""What landmark names say about symmetry and direction."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array

_SIDES = {"left": 1, "l": 1, "lft": 1, "right": -1, "r": -1, "rgt": -1}
_ENDS = {"front": 1, "fore": 1, "forward": 1, "back": -1, "rear": -1, "hind": -1, "aft": -1}
_LEVELS = {"top": 1, "upper": 1, "up": 1, "bottom": -1, "lower": -1, "down": -1}
# Corners as drivers and rig makers shorten them. "rl" is rear left and "rf" right front.
_CORNERS = {
    **dict.fromkeys(("fl", "lf"), ("front", "left")),
    **dict.fromkeys(("fr", "rf"), ("front", "right")),
    **dict.fromkeys(("rl", "lr"), ("rear", "left")),
    "rr": ("rear", "right"),
}
# "b" is back or bottom, so it pairs names and gives no direction.
_CORNERS |= {both: (end, side) for side in "lr" for end in "bt" for both in (end + side, side + end)}
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_GLUED_SIDE = re.compile(r"(left|(?<!up)right)")


def mirror_from_names(names: Sequence[str]) -> tuple[int, ...] | None:
    """The landmark that each becomes in a mirror, or None unless the names show the object to be symmetric.

    Names pair up when they differ in their side alone; a name without a side lies on the mirror plane.
    """
    words = [_words(name) for name in names]
    keys = [(_side(each), tuple(sorted(word for word in each if word not in _SIDES))) for each in words]
    count, index = Counter(keys), {key: at for at, key in enumerate(keys)}
    mirror = []
    for at, (side, rest) in enumerate(keys):
        if side and not count[side, rest] == count[-side, rest] == 1:
            return None  # A part on one side only: its mirror image would have no name.
        mirror.append(index[-side, rest] if side else at)
    return tuple(mirror) if any(side for side, _ in keys) else None


def name_directions(names: Sequence[str]) -> Array:
    """Per name (K, 3), -1, 0 or +1 along x (forward), y (left) and z (up): where its words place it."""
    rows = [[_sign(words, axis) for axis in (_ENDS, _SIDES, _LEVELS)] for words in map(_words, names)]
    return np.array(rows, int).reshape(-1, 3)


def _words(name: str) -> list[str]:
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(name)):
        words += _CORNERS.get(word) or filter(None, _GLUED_SIDE.split(word))
    return words


def _side(words: list[str]) -> int:
    return _sign(words, _SIDES)


def _sign(words: list[str], axis: dict[str, int]) -> int:
    """The first word decides: `front_door_back_edge` is on the front door."""
    return next((axis[word] for word in words if word in axis), 0)
