"""Ranking the fitted readings of one object, and saying how far each can be trusted."""

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.detectors.synthesis.responses import FLOOR, Responses, view_terms
from partlift.geometry import boxes
from partlift.parts.alignment import Alignment
from partlift.parts.layout import Layout
from partlift.probability import log_softmax, sigmoid
from partlift.shape.fitting import Fits

_SAME_READING_DEG = 22
_REACH = 1.0  # Cells round a fitted part in which its map counts for the reading.
_HIDDEN_SAY = 0.2  # A part's weight in a reading's score is its chance of showing, plus this.
_TEMPERATURE = 0.3  # For each part. The maps come from one network, so they are far from independent.
_VISIBLE_FREEDOM = 0.3  # Cells, besides the shape's own noise, by which a visible part may leave the shape.
_FACING_WEIGHT = 0.3  # Of the shape's self-occlusion, against what the photo shows.
# A map is narrower than its errors, most of all where the maps and the fitted shape disagree. `backing`
# measures that: the visible parts' mean log density at their fitted places, about -3 in a good reading.
_SIGMA_GAIN, _UNBACKED_CELLS, _UNBACKED_GROWTH = 1.8, 0.09, 0.82
_LOST_BACKING, _LOST_SLOPE = -5.2, 3.0  # Where a reading is as likely lost as not, and how suddenly.
_ENOUGH_IN_VIEW = 0.5  # Of the shape. With less, even a well backed reading may be of another corner.


def judge(
    layout: Layout, responses: Responses, fits: Fits, frame: Box, measured_px: Points2D, sigma_px: Array
) -> Alignment:
    """From H fits of the layout's parts, and the measurements (H, P, 2) that they were fitted to."""
    shape, views, cell_px = layout.shape, fits.sight_from_object, responses.px_per_cell
    points, shown = responses.window.to_cells(fits.points_px), sigmoid(responses.shows)
    mass = responses.near(points, np.hypot(fits.noise_px / cell_px, _REACH))[0]
    support = np.log(mass + responses.beyond + FLOOR)
    say = shown + _HIDDEN_SAY
    scores = support @ (say / say.mean()) + responses.view_scores(view_terms(views))
    scores -= 0.5 * (fits.coefficients**2).sum(axis=1) + shape.view_cost(views)
    ranked = layout.distinct(views, scores, _SAME_READING_DEG, len(views))

    # Each landmark settles between its map and the fitted shape.
    spread = np.hypot(fits.noise_px, fits.points_sigma_px) / cell_px + _VISIBLE_FREEDOM * shown
    mass, settled, variance = responses.near(points, spread)
    found = mass / (mass + responses.beyond + FLOOR)
    settled = points + found[..., None] * (settled - points)
    variance = found * variance + (1 - found) * spread**2

    backing = np.average(support[ranked[0]], weights=shown + 0.05)
    variance = _SIGMA_GAIN**2 * variance + (_UNBACKED_CELLS * np.exp(-_UNBACKED_GROWTH * backing)) ** 2
    in_view = boxes.covered(boxes.around(fits.points_px[ranked[0]]), frame)
    trusted = sigmoid(_LOST_SLOPE * (backing - _LOST_BACKING)) * min(in_view / _ENOUGH_IN_VIEW, 1)

    own = np.s_[ranked, : len(shape.mean)]
    facing = shape.facing(views[ranked]).clip(0.02, 0.98)
    return Alignment(
        chances=np.exp(log_softmax(scores[ranked] / (_TEMPERATURE * len(shown)), 0)),
        fits=layout.landmarks_of(fits[ranked]),
        keypoints_px=responses.window.to_px(settled[own]),
        sigma_px=np.sqrt(variance[own]) * cell_px,
        seen=responses.shows[own[1]] + _FACING_WEIGHT * np.log(facing / (1 - facing)) > 0,
        measured_px=measured_px[own],
        measured_sigma_px=sigma_px[own],
        lost=float(1 - trusted),
    )
