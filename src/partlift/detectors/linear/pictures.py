"""What `info` shows of linear parts, as in Hejrati (2015), figures 3.2 and 3.4."""

from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array, Pixels
from partlift.detectors.linear.head import Head
from partlift.detectors.linear.rendering import Rendered
from partlift.detectors.linear.weights import Weights
from partlift.geometry.pose import view_angles_deg
from partlift.render import bases, glyphs
from partlift.render.overlay import Overlay

_SHAPES, _ACROSS = 15, 5
_TILE_PX = 5 * glyphs.CELL_PX
_VISIBLE, _HIDDEN, _DOT = (255, 214, 64), (64, 224, 255), (255, 255, 255)


def summary(head: Head) -> list[str]:
    mixtures = head.renderer.mixtures
    return [
        f"  Detector: synthesis with linear parts, over {len(head.templates)} shapes",
        f"  {len(mixtures)} templates, {mixtures.hidden.sum()} of them for parts that the object hides",
    ]


def pictures(head: Head) -> dict[str, Pixels]:
    mixtures, side = head.renderer.mixtures, head.pyramid.geometry.side
    templates = Weights(mixtures, head.weights).templates.reshape(len(mixtures), side, side, -1)
    drawn = glyphs.glyphs(templates, head.pyramid.embedding.components)
    return {"templates": _mixtures(head, drawn), "synthesized": _synthesized(head, drawn)}


def _mixtures(head: Head, drawn: Pixels) -> Pixels:
    """Two rows for each part: where its neighbours are in each mixture, and under that its template."""
    mixtures, names = head.renderer.mixtures, head.category.landmarks
    zoom = max(_TILE_PX // drawn.shape[1], 1)
    enlarged = drawn.repeat(zoom, axis=1).repeat(zoom, axis=2)
    rows: list[list[Pixels | str | None]] = []
    for part, (a, b) in enumerate(head.renderer.layout.ends):
        own = np.flatnonzero(mixtures.parts == part)
        own = own[np.argsort(mixtures.hidden[own], kind="stable")]
        neighbours = mixtures.means[own].reshape(len(own), -1, 3)
        neighbours = neighbours / (np.linalg.norm(neighbours, axis=-1).max() + 1e-9)
        stars = (_star(*each) for each in zip(neighbours, mixtures.hidden[own], strict=True))
        rows += [[names[a] if a == b else f"{names[a]} to {names[b]}", *stars], [None, *enlarged[own]]]
    return glyphs.sheet(rows)


def _star(neighbours: Array, hidden: bool) -> Pixels:
    """A nearer neighbour has a larger dot. The edges of an occlusion mixture are dashed."""
    picture, centre = np.zeros((_TILE_PX, _TILE_PX, 3), np.uint8), np.full(2, _TILE_PX / 2)
    marks, colour = Overlay(picture, np.zeros(2), 2 * centre), _HIDDEN if hidden else _VISIBLE
    for neighbour in neighbours:
        point = centre + 0.42 * _TILE_PX * neighbour[:2]
        marks.line(centre, point, colour, 1.3, dash=3 * hidden)
        marks.circle(point, 2.6 - 1.2 * neighbour[2], colour)
    marks.circle(centre, 3, _DOT)
    marks.press()
    return picture


def _synthesized(head: Head, drawn: Pixels) -> Pixels:
    """The coarsest shapes, each with the templates of its visible parts laid in place; eq. 3.11."""
    shapes = head.renderer(head.templates[:_SHAPES], head.pyramid.geometry)
    edges, angles_deg = bases.edges_of(head.category, head.shape), view_angles_deg(shapes.views)

    def tile(shape: Rendered) -> Pixels:
        facing = ~head.renderer.mixtures.hidden[shape.mixtures]
        picture, points_px = glyphs.composed(
            drawn[shape.mixtures] * facing[:, None, None, None], shape.points
        )
        return bases.wireframe(picture, points_px, edges, facing, _VISIBLE, 1.0)

    rows: list[Sequence[Pixels | str]] = []
    for row in np.split(np.argsort(angles_deg[:, 0]), range(_ACROSS, len(shapes), _ACROSS)):
        captions = [
            f"azimuth {a:.0f}, elevation {e:.0f}, tilt {t:.0f}" for a, e, t in angles_deg[row].round() + 0
        ]
        rows += [[tile(shapes[index]) for index in row], captions]
    return glyphs.sheet(rows)
