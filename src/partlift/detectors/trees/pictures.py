"""What `info` shows of a forest: its templates and its trees, as in Hejrati (2015), figure 2.2."""

import numpy as np

from partlift.arrays import Array, Pixels, Points2D
from partlift.detectors.trees.forest import OCCLUDED, VISIBLE, Forest
from partlift.detectors.trees.head import Head
from partlift.detectors.trees.inference import CHILD_PART, PARENT_PART, TREE, parse
from partlift.render import glyphs
from partlift.render.overlay import Overlay

_STATES = ("visible", "self-occluded", "occluded")
_ACROSS = 5
_EDGE, _DOT, _HIDDEN, _OCCLUDED = (255, 214, 64), (255, 255, 255), (64, 224, 255), (255, 64, 64)
_NAMES = {
    "mixture": "a mixture of trees",
    "local": "one tree with local mixtures",
    "view-tree": "a tree for each view",
    "view-star": "a star for each view",
    "dpm": "stars with latent parts",
}


def summary(head: Head) -> list[str]:
    forest, trees = head.forest, head.forest.springs[-1, TREE] + 1
    return [
        f"  Detector: {_NAMES[head.structure]}{'' if head.refines else ', with no 3D refinement'}",
        f"  {trees} tree(s), {len(forest.parts)} templates, {len(forest.springs)} springs",
    ]


def pictures(head: Head) -> dict[str, Pixels]:
    forest, side = head.forest, head.pyramid.geometry.side
    templates = forest.templates.reshape(len(forest.parts), side, side, -1)
    drawn = glyphs.glyphs(templates, head.pyramid.embedding.components)
    trees = [_tree(head, drawn, tree) for tree in range(forest.springs[-1, TREE] + 1)]
    return {
        "templates": _templates(head, drawn),
        "trees": glyphs.sheet([trees[first : first + _ACROSS] for first in range(0, len(trees), _ACROSS)]),
    }


def _templates(head: Head, drawn: Pixels) -> Pixels:
    """A row for each part, and its local mixtures under the name of their state."""
    forest, names = head.forest, head.category.landmarks
    parts = range(forest.parts.max() + 1)
    if head.layout:
        titles = [names[a] if a == b else f"{names[a]} to {names[b]}" for a, b in head.layout.ends]
    else:
        titles = ["root" if part < head.outlined else f"part {part - head.outlined + 1}" for part in parts]
    rows: list[list[Pixels | str | None]] = [[None], *([title] for title in titles)]
    for state in np.unique(forest.states):
        own = [drawn[(forest.parts == part) & (forest.states == state)] for part in parts]
        for row, cells in zip(rows, [[_STATES[state]], *own], strict=True):
            row += [*cells, *[None] * (max(map(len, own)) - len(cells))]
    return glyphs.sheet(rows)


def _at_rest(forest: Forest, tree: int, reach: int) -> tuple[Points2D, Array, Array]:
    """The cells, templates and springs of the tree's usual placement: its choice where every part shows."""
    own = np.flatnonzero(forest.springs[:, TREE] == tree)
    blank = np.zeros((len(forest.parts), reach, reach), np.float32)
    blank[forest.states != OCCLUDED] = 1
    found = parse(blank, forest.springs[own], forest.terms[own], -np.inf, 1)
    return found.cells[0], found.templates[0], forest.springs[own[found.springs[0]]]


def _tree(head: Head, drawn: Pixels, tree: int) -> Pixels:
    """Its visible templates in place. A hidden part is a ring, at the end of dashed edges."""
    cells, templates, springs = _at_rest(head.forest, tree, round(3 * head.pyramid.geometry.object_cells))
    states = head.forest.states[templates]
    picture, points = glyphs.composed(drawn[templates] * (states == VISIBLE)[:, None, None, None], cells)
    marks = Overlay(picture, np.zeros(2), np.array(picture.shape[1::-1]))
    for ends in springs[:, [CHILD_PART, PARENT_PART]]:
        marks.line(
            points[ends[0]],
            points[ends[1]],
            _EDGE,
            1.5,
            opacity=0.85,
            dash=5 * (states[ends] != VISIBLE).any(),
        )
    for point, state in zip(points, states, strict=True):
        marks.circle(point, 4, (_DOT, _HIDDEN, _OCCLUDED)[state], width=1.5 * (state != VISIBLE))
    marks.press()
    return picture
