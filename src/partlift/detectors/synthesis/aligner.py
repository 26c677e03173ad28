"""From part responses to readings of one object: a search over rendered shapes, then a continuous fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Box, Points2D, Rotations
from partlift.detectors.synthesis import judging
from partlift.detectors.synthesis.responses import FLOOR, Responses, view_terms
from partlift.learning import network
from partlift.parts.alignment import Alignment
from partlift.parts.layout import Layout
from partlift.parts.look import Look
from partlift.parts.lookup import look_up
from partlift.parts.outline import Outline
from partlift.parts.templates import Templates
from partlift.probability import sigmoid
from partlift.shape.fitting import Fits, fit

# Of a rendered shape's longer side, in crops. An object that the border cuts is larger than its crop.
_SIZES = np.geomspace(0.45, 2.8, 16).astype(np.float32)
_SEARCH_BLUR = 1.2  # Cells: how far a true part lies from the nearest rendered one.
_HIDDEN_DOUBT = 2.5  # Hidden parts' errors go together, so each says less than its map's width suggests.


@dataclass(frozen=True)
class Search:
    """How much work an object gets.

    Attributes:
        views: How many are rendered: the likeliest, as the network sees them.
        readings: How many of those are fitted. Most end in the same place, so alternatives need many.
        reaches: For each round of the fit, the cells round its predicted place in which a part is sought.
        apart_deg: How much the views that are fitted must differ.
    """

    views: int = 300
    readings: int = 5
    reaches: tuple[float, ...] = (3.0, 2.0, 2.0)
    apart_deg: float = 45.0  # Also what a stored model without this field gets.


@dataclass(frozen=True, eq=False)
class Aligner:
    layout: Layout
    weights: network.Weights
    templates: Templates
    outline: Outline
    search: Search = Search()

    @cached_property
    def _rendered(self) -> Points2D:
        points = self.templates.render(self.layout.part_shape)
        return (points / np.ptp(points, axis=1).max(axis=-1)[:, None, None]).astype(np.float32)

    @cached_property
    def _view_terms(self) -> Array:
        return view_terms(self.templates.views)

    def align(self, responses: Responses, look: Look, box: Box, doubt: float) -> Alignment:
        """The object in `box`, whose sides may be off by the share `doubt`."""
        views, points = self._search(responses, look)
        start: Rotations | Fits = views
        for reach in self.search.reaches:
            measured_px, sigma_px = self.outline.joined(
                box, doubt, look.frame, responses.window.to_px(points), *_measure(responses, points, reach)
            )
            start = fits = fit(
                self.layout.part_shape, measured_px, sigma_px, look.frames, start, iterations=8
            )
            points = responses.window.to_cells(fits.points_px)
        return judging.judge(self.layout, responses, fits, look.frame, measured_px, sigma_px)

    def _search(self, responses: Responses, look: Look) -> tuple[Rotations, Points2D]:
        """The best few distinct views, and their parts in cells; Hejrati (2015), eq. 3.12."""
        parts, view_scores = len(responses.maps), responses.view_scores(self._view_terms)
        likely = np.argsort(-view_scores)[: look.templates or self.search.views]
        blurred = responses.blurred(_SEARCH_BLUR)

        # Each shape starts with its centroid on that of the peaks, which holds for a cut object too.
        flat = blurred.reshape(parts, -1)
        peaks = np.column_stack(np.divmod(flat.argmax(axis=1), responses.side)[::-1]).astype(np.float32) + 0.5
        trust = flat.max(axis=1) ** 2 / (flat.max(axis=1) ** 2).sum()
        stretch = np.abs(responses.window.cells_per_px).astype(np.float32)
        shapes = self._rendered[likely] * (stretch / stretch.min())
        shapes -= (trust @ shapes)[:, None]
        placed = shapes[:, None] * (responses.side * _SIZES)[:, None, None] + trust @ peaks

        logs = np.log(blurred + FLOOR), np.log(responses.beyond + FLOOR)
        batches = look.in_time(look.batches(len(likely)))
        searched = (look_up(*logs, placed[batch].reshape(-1, parts, 2)) for batch in batches)
        scores, shifts = map(np.concatenate, zip(*searched, strict=True))
        likely, placed = likely[: len(scores) // len(_SIZES)], placed.reshape(-1, parts, 2)
        best = scores.reshape(len(likely), -1).argmax(axis=1) + np.arange(len(likely)) * len(_SIZES)
        views = self.templates.views[likely]
        chosen = self.layout.distinct(
            views, scores[best] + view_scores[likely], self.search.apart_deg, self.search.readings
        )
        return views[chosen].astype(float), (placed[best] + shifts[best, None])[chosen].astype(float)


def _measure(responses: Responses, points: Points2D, reach: float) -> tuple[Points2D, Array]:
    """What each map alone says about its part near `points` (H, P, 2), in pixels."""
    mass, mean, variance = responses.near(points, np.full(points.shape[:-1], reach))
    # Dividing the Gaussian that selected the peak out again leaves the peak's own place and width.
    kept = np.maximum(1 - variance / reach**2, 0.02)
    place = points + (mean - points) / np.maximum(kept, 0.5)[..., None]
    found = mass / (mass + responses.beyond + 3 * FLOOR)
    doubt = _HIDDEN_DOUBT + (1 - _HIDDEN_DOUBT) * sigmoid(responses.shows)
    return responses.window.to_px(place), doubt * np.sqrt(variance / kept / found) * responses.px_per_cell
