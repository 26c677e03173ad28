"""From a linear detector's many scored placements of one object to its few distinct 3D readings.

The 3D refinement is that of Hejrati (2015), section 2.4.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.geometry import boxes
from partlift.parts.alignment import Alignment
from partlift.parts.layout import Layout
from partlift.parts.look import Look
from partlift.parts.outline import Outline
from partlift.parts.pyramid import diagonal
from partlift.probability import log_softmax
from partlift.shape.fitting import fit, likely_views

_CONSIDERED, _FITTED = 60, 4
_TEMPERATURE = 0.25  # Of the SVM's score: a placement that scores this much less is e times less likely.
_CAUTION = 2.0  # Between distinct readings that is too sure, by this power.
_ALIKE = (
    0.1  # Of the diagonal: the mean distance between the parts of two placements that support each other.
)
_SAME_READING_DEG = 22
# Of the diagonal: the error of a visible part and of a hidden one, and what is left of it after the fit.
_VISIBLE_SIGMA, _HIDDEN_SIGMA, _LEAST_SIGMA = 0.02, 0.12, 0.03
_LOST = 0.1  # The chance that all the readings of a sure detection are wrong.


@dataclass(frozen=True, eq=False)
class Readings:
    """N placements of P parts: `scores`, whole `boxes`, `points_px` (N, P, 2) and which are `seen` (N, P)."""

    scores: Array
    boxes: Box
    points_px: Points2D
    seen: Array

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Any) -> "Readings":
        return Readings(*(getattr(self, field.name)[index] for field in fields(self)))


def modes(found: Readings) -> Readings:
    """The best supported few, each the mean of those like it. Their scores are log probabilities."""
    found = found[np.argsort(-found.scores)[:_CONSIDERED]]
    left = np.exp(log_softmax(found.scores.astype(float) / _TEMPERATURE, 0)) + 1e-12
    gaps = np.linalg.norm(found.points_px[:, None] - found.points_px, axis=-1).mean(axis=-1)
    gaps /= _ALIKE * np.median(diagonal(found.points_px)) + 1e-9
    shares: list[Array] = []
    while len(shares) < _FITTED and left.any():
        centre = np.argmax((left > 0) * (np.exp(-(gaps**2)) @ left))
        shares.append(left * (gaps[centre] < 1.5))
        left = left - shares[-1]
    totals = np.sum(shares, axis=1)
    mixing = np.array(shares) / totals[:, None]
    points_px = np.tensordot(mixing, found.points_px, 1)
    return Readings(np.log(totals), mixing @ found.boxes, points_px, mixing @ found.seen > 0.5)


def refined(
    found: Readings, layout: Layout, outline: Outline, look: Look, box: Box, doubt: float, moves: bool = True
) -> Alignment:
    """The shape fitted to the `modes` of one object, whose `box` may be off by the share `doubt`.

    Unless it `moves` them, the landmarks stay where the best placement has them.
    """
    found = modes(found if moves else found[[found.scores.argmax()]])
    size_px = diagonal(found.points_px)[:, None] + 1e-6
    sigma_px = np.where(found.seen, _VISIBLE_SIGMA, _HIDDEN_SIGMA) * size_px
    shape, frames = layout.part_shape, look.frames
    measured_px, sigma_px = outline.joined(box, doubt, look.frame, found.points_px, found.points_px, sigma_px)
    start = likely_views(shape, measured_px, sigma_px, frames, count=1)[:, 0]
    fits = fit(shape, measured_px, sigma_px, frames, start, iterations=10)
    ranked = layout.distinct(fits.sight_from_object, found.scores, _SAME_READING_DEG, len(found))

    loose = fits.noise_px**2 + fits.points_sigma_px**2
    kept = loose / (loose + sigma_px**2)
    points_px = (
        fits.points_px + kept[..., None] * (measured_px - fits.points_px) if moves else found.points_px
    )
    seen = found.seen & boxes.contains(look.frame, points_px)
    own = np.s_[ranked, : len(layout.shape.mean)]
    return Alignment(
        chances=np.exp(log_softmax(found.scores[ranked] / _CAUTION, 0)),
        fits=layout.landmarks_of(fits[ranked]),
        keypoints_px=points_px[own],
        sigma_px=np.sqrt(kept * sigma_px**2 + (_LEAST_SIGMA * size_px) ** 2)[own],
        seen=seen[own],
        measured_px=measured_px[own],
        measured_sigma_px=sigma_px[own],
        lost=_LOST,
    )
