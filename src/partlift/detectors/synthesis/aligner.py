"""From part responses to readings of one object: a search over rendered shapes, then a continuous fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Points2D, Rotations
from partlift.detectors.synthesis.responses import MAP_CELLS, Responses, view_terms
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.learning import network
from partlift.parts.alignment import Alignment
from partlift.parts.layout import Layout
from partlift.parts.lookup import look_up
from partlift.parts.templates import Templates
from partlift.shape.fitting import Fits, Frames, fit

_SEARCHED_VIEWS = 300  # The likeliest, as the network sees them.
_SIZES = np.geomspace(0.45, 2.8, 16) * MAP_CELLS  # Of a rendered shape's longer side. A cut object is large.
_FLOOR = 3e-4  # A cell's least probability, which bounds what one wrong map can cost a right shape.
_SEARCH_BLUR = 1.2  # Cells: how far a true part lies from the nearest rendered one.
_VIEW_WEIGHT = 0.1  # Of the network's own view, for each part.
_READINGS = 5
_APART_DEG = 35
_REACHES = (2.5, 2.0)  # Cells round its predicted place in which each round of the fit looks for a part.
_HIDDEN_DOUBT = 1.25  # Hidden parts' errors go together, so each says less than its map's width suggests.
_FREEDOM = 1.5  # Times the shape's own noise: how far a landmark may leave the fitted shape.
_HIDDEN_FREEDOM = 1.0
_JUDGING_REACH = 1.0
_TEMPERATURE = 0.2  # For each part. The maps come from one network, so they are far from independent.
_FACING_WEIGHT = 0.3
# A map is narrower than its errors, most of all where the maps and the fitted shape disagree. `backing`
# measures that: the visible parts' mean log density at their fitted places, about -3 in a good reading.
_SIGMA_GAIN, _UNBACKED_CELLS, _UNBACKED_GROWTH = 1.8, 0.09, 0.82
_LOST_BACKING, _LOST_SLOPE = -5.2, 3.0  # Where a reading is as likely lost as not, and how suddenly.
_ENOUGH_IN_VIEW = 0.5  # Of the shape. With less, even a well backed reading may be of another corner.


@dataclass(frozen=True, eq=False)
class Aligner:
    layout: Layout
    weights: network.Weights
    templates: Templates

    @cached_property
    def _rendered(self) -> Points2D:
        points = self.templates.render(self.layout.part_shape.mean)
        return (points / np.ptp(points, axis=1).max(axis=-1)[:, None, None]).astype(np.float32)

    @cached_property
    def _view_terms(self) -> Array:
        return view_terms(self.templates.views)

    def align(self, responses: Responses, frames: Frames, templates: int | None = None) -> Alignment:
        views, points = self._search(responses, templates or _SEARCHED_VIEWS)
        start: Rotations | Fits = views
        for reach in _REACHES:
            measured_px, sigma_px = _measure(responses, points, reach)
            start = fits = fit(self.layout.part_shape, measured_px, sigma_px, frames, start, iterations=8)
            points = responses.window.to_cells(fits.points_px)
        return self._judge(responses, fits, measured_px, sigma_px)

    def _search(self, responses: Responses, count: int) -> tuple[Rotations, Points2D]:
        """The best few distinct views, and their parts in cells; Hejrati (2015), eq. 3.12."""
        parts = len(responses.maps)
        view_scores = _VIEW_WEIGHT * parts * (self._view_terms @ responses.view_weights)
        likely = np.argsort(-view_scores)[:count]
        blurred = responses.blurred(_SEARCH_BLUR)

        # Each shape starts with its centroid on that of the peaks, which holds for a cut object too.
        flat = blurred.reshape(parts, -1)
        peaks = np.column_stack(np.divmod(flat.argmax(axis=1), MAP_CELLS)[::-1]) + 0.5
        trust = flat.max(axis=1) ** 2 / (flat.max(axis=1) ** 2).sum()
        stretch = np.abs(responses.window.cells_per_px) / np.abs(responses.window.cells_per_px).min()
        shapes = (self._rendered[likely] - (trust @ self._rendered[likely])[:, None]) * stretch.astype(
            np.float32
        )
        placed = shapes[:, None] * _SIZES.astype(np.float32)[:, None, None] + (trust @ peaks).astype(
            np.float32
        )
        placed = placed.reshape(-1, parts, 2)

        scores, shifts = look_up(np.log(blurred + _FLOOR), np.log(responses.beyond + _FLOOR), placed)
        best = scores.reshape(len(likely), -1).argmax(axis=1) + np.arange(len(likely)) * len(_SIZES)
        views, left, chosen = self.templates.views[likely], scores[best] + view_scores[likely], list[int]()
        while len(chosen) < _READINGS and np.isfinite(left.max()):
            chosen.append(int(left.argmax()))
            left[self._gaps_deg(views, views[chosen[-1]]) < _APART_DEG] = -np.inf
        return views[chosen].astype(float), (placed[best] + shifts[best, None])[chosen].astype(float)

    def _gaps_deg(self, views: Rotations, view: Rotations) -> Array:
        return angle_between_deg(views[:, None], view @ self.layout.shape.turns).min(axis=1)

    def _judge(self, responses: Responses, fits: Fits, measured_px: Points2D, sigma_px: Array) -> Alignment:
        """Rank the fitted readings, and settle each landmark between its map and the fitted shape."""
        shape, views, cell_px = self.layout.shape, fits.sight_from_object, responses.px_per_cell
        points, parts = responses.window.to_cells(fits.points_px), len(responses.maps)
        mass = responses.near(points, np.hypot(fits.noise_px / cell_px, _JUDGING_REACH))[0]
        support = np.log(mass + responses.beyond + _FLOOR)
        scores = support.sum(axis=1) + _VIEW_WEIGHT * parts * (view_terms(views) @ responses.view_weights)
        scores -= 0.5 * (fits.coefficients**2).sum(axis=1) + shape.view_cost(views)
        ranked: list[int] = []
        for reading in np.argsort(-scores):
            if (self._gaps_deg(views[ranked], views[reading]) > _APART_DEG / 2).all():
                ranked.append(reading)
        chances = np.exp(network.log_softmax(scores[ranked] / (_TEMPERATURE * parts), 0))

        shown = network.sigmoid(responses.shows)
        freedom = _HIDDEN_FREEDOM + (_FREEDOM - _HIDDEN_FREEDOM) * shown
        spread = np.hypot(freedom * fits.noise_px, fits.points_sigma_px) / cell_px + 0.3 * shown
        mass, settled, variance = responses.near(points, spread)
        found = mass / (mass + responses.beyond + _FLOOR)
        settled = points + found[..., None] * (settled - points)
        variance = found * variance + (1 - found) * spread**2

        backing = np.average(support[ranked[0]], weights=shown + 0.05)
        variance = _SIGMA_GAIN**2 * variance + (_UNBACKED_CELLS * np.exp(-_UNBACKED_GROWTH * backing)) ** 2
        in_view = boxes.covered(
            boxes.around(fits.points_px[ranked[0]]), np.array([0, 0, *fits.frames.size_px[0]])
        )
        trusted = network.sigmoid(_LOST_SLOPE * (backing - _LOST_BACKING)) * min(in_view / _ENOUGH_IN_VIEW, 1)

        own = np.s_[ranked, : len(shape.mean)]
        facing = shape.facing(views[ranked]).clip(0.02, 0.98)
        odds = responses.shows[own[1]] + _FACING_WEIGHT * np.log(facing / (1 - facing))
        return Alignment(
            chances=chances,
            fits=self.layout.landmarks_of(fits[ranked]),
            keypoints_px=responses.window.to_px(settled[own]),
            sigma_px=np.sqrt(variance[own]) * cell_px,
            seen=odds > 0,
            measured_px=measured_px[own],
            measured_sigma_px=sigma_px[own],
            lost=float(1 - trusted),
        )


def _measure(responses: Responses, points: Points2D, reach: float) -> tuple[Points2D, Array]:
    """What each map alone says about its part near `points` (H, P, 2), in pixels."""
    mass, mean, variance = responses.near(points, np.full(points.shape[:-1], reach))
    # Dividing the Gaussian that selected the peak out again leaves the peak's own place and width.
    kept = np.maximum(1 - variance / reach**2, 0.02)
    place = points + (mean - points) / np.maximum(kept, 0.5)[..., None]
    found = mass / (mass + responses.beyond + 3 * _FLOOR)
    doubt = _HIDDEN_DOUBT + (1 - _HIDDEN_DOUBT) * network.sigmoid(responses.shows)
    return responses.window.to_px(place), doubt * np.sqrt(variance / kept / found) * responses.px_per_cell
