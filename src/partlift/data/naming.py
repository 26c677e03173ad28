"""What landmark names say about symmetry and direction."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array


def _axis(towards: str, away: str) -> dict[str, int]:
    return dict.fromkeys(towards.split(), 1) | dict.fromkeys(away.split(), -1)


_ENDS = _axis("front fore forward vorne avant 前", "back rear hind aft hinten arrière arriere 后 後")
_SIDES = _axis(
    "left l lft lt lh lhs links gauche izquierda izquierdo esquerda esquerdo sinistra sinistro 左",
    "right r rgt rt rh rhs rechts droit droite derecha derecho direita direito destra destro 右",
)
_LEVELS = _axis("top upper up oben 上", "bottom lower down unten 下")
_SIDE_LETTERS = {"l": "left", "r": "right"}
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_GLUED = re.compile(r"(left|(?<!up)(?<!^b)right|front|^rear|^top|^bottom|^back$|[左右前后後上下])")


def mirror_from_names(names: Sequence[str]) -> tuple[int, ...] | None:
    """The landmark that each becomes in a mirror, or None unless the names show the object to be symmetric.

    Names pair up when they differ in their sides alone; a name without a side lies on the mirror plane.
    """
    keys = [
        (tuple(_SIDES[w] for w in words if w in _SIDES), tuple(sorted(w for w in words if w not in _SIDES)))
        for words in _words(names)
    ]
    count, index = Counter(keys), {key: at for at, key in enumerate(keys)}
    mirror = []
    for at, (sides, rest) in enumerate(keys):
        twin = (tuple(-side for side in sides), rest)
        if sides and not count[sides, rest] == count[twin] == 1:
            return None  # A part on one side only: its mirror image would have no name.
        mirror.append(index[twin] if sides else at)
    return tuple(mirror) if any(sides for sides, _ in keys) else None


def name_directions(names: Sequence[str]) -> Array:
    """Per name (K, 3), -1, 0 or +1 along x (forward), y (left) and z (up): where its words place it.

    The first word along an axis decides, so `front_door_back_edge` is at the front.
    """
    axes = (_ENDS, _SIDES, _LEVELS)
    rows = [[next((axis[w] for w in words if w in axis), 0) for axis in axes] for words in _words(names)]
    return np.array(rows, int).reshape(-1, 3)


def _words(names: Sequence[str]) -> list[list[str]]:
    """Each name as plain words. A short form is spelled out only where the other names bear it out."""
    split = [[word.lower() for word in _WORD.findall(name)] for name in names]
    known = {word for words in split for word in words}
    spelled = {word: _spell(word, known) for word in known}
    return [[part for word in words for part in spelled[word]] for words in split]


def _spell(word: str, known: set[str]) -> list[str]:
    if word in _SIDE_LETTERS and known & {"k", "q"}:  # Letters that count landmarks off.
        return [f"letter {word}"]
    if len(word) == 2 and (corner := _corner(word, known)):
        return corner
    if word[0] in _SIDE_LETTERS and len(word) > 3 and {"l" + word[1:], "r" + word[1:]} <= known:  # leye, reye
        return [_SIDE_LETTERS[word[0]], word[1:]]
    return [part for part in _GLUED.split(word) if part]


def _corner(word: str, known: set[str]) -> list[str] | None:
    """FL, RR, UL or LB as an end and a side. B is back beside F, and bottom beside T."""
    ends = {"f": "front", "t": "top", "u": "upper"}
    for flip in (1, -1):  # The end first, then the side first.
        end, side = tuple(word[::flip])
        paired = {letter for letter in "fbrtul" if {(letter + s)[::flip] for s in _SIDE_LETTERS} <= known}
        if side not in _SIDE_LETTERS or end not in paired:
            continue
        if end == "b":
            return [{"f": "back", "t": "bottom"}.get("".join(paired & {"f", "t"}), "b"), _SIDE_LETTERS[side]]
        if end in ends or {"r": "f", "l": "u"}[end] in paired:
            return [(ends | {"r": "rear", "l": "lower"})[end], _SIDE_LETTERS[side]]
    return None
