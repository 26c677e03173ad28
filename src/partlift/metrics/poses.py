"""Viewpoint and position errors, against the truth in `Label.extra`."""

from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array, Rotations
from partlift.data.dataset import Label
from partlift.geometry.pose import Viewpoint, angle_between_deg
from partlift.metrics.rules import Figures, Pair, Rules, percent

MAX_CANDIDATES = 1000  # For the first guess at the shared frame; trying every object's would be quadratic.
TRUSTED_PERCENT = 70  # The frame is the mean of this many of the objects, so that flips do not drag it.


def true_viewpoint(label: Label) -> Viewpoint | None:
    """`extra["viewpoint"]`, if it is a `Viewpoint` or a mapping of its three angles."""
    match label.extra.get("viewpoint"):
        case Viewpoint() as viewpoint:
            return viewpoint
        case {
            "azimuth": int() | float() as a,
            "elevation": int() | float() as e,
            "tilt": int() | float() as t,
        }:
            return Viewpoint(a, e, t)
    return None


def viewpoint_errors(pairs: Sequence[Pair], rules: Rules, *, align: bool = True) -> Array:
    """Geodesic degrees (N,): 180 where the result has no viewpoint, and NaN where the label has none.

    `align` allows one rotation of the object frame for the whole set.
    """
    errors = np.full(len(pairs), np.nan)
    turns = np.eye(3)[None] if rules.turns is None else rules.turns
    gaps = {}
    for row, (label, result) in enumerate(pairs):
        if truth := true_viewpoint(label):
            errors[row] = 180
            if result and result.viewpoint:
                gaps[row] = turns @ result.viewpoint.rotation.T @ truth.rotation
    if gaps:
        stacked = np.array(list(gaps.values()))
        errors[list(gaps)] = angle_between_deg(stacked, _shared_frame(stacked) if align else np.eye(3)).min(1)
    return errors


def _shared_frame(gaps: Rotations) -> Rotations:
    """The rotation that most objects agree on, given each one's equivalent gaps (N, S, 3, 3)."""
    candidates = gaps[:: -(-len(gaps) // MAX_CANDIDATES), 0]
    frame = min(candidates, key=lambda candidate: np.median(angle_between_deg(gaps, candidate).min(1)))
    for _ in range(4):
        angles = angle_between_deg(gaps, frame)
        nearest, angles = gaps[np.arange(len(gaps)), angles.argmin(1)], angles.min(1)
        left, _, right = np.linalg.svd(nearest[angles <= np.percentile(angles, TRUSTED_PERCENT)].sum(0))
        frame = left * (1, 1, np.linalg.det(left @ right)) @ right
    return frame


def position_errors(pairs: Sequence[Pair]) -> Array:
    """(N,) shares of the true distance: 1 where the result has no position, NaN where the label has none."""
    errors = np.full(len(pairs), np.nan)
    for row, (label, result) in enumerate(pairs):
        match label.extra.get("translation"):
            case [int() | float(), int() | float(), int() | float()] as truth if any(truth):
                found = result.translation if result and len(result.translation) else np.zeros(3)
                errors[row] = np.linalg.norm(found - truth) / np.linalg.norm(truth)
    return errors


def pose_figures(pairs: Sequence[Pair], rules: Rules) -> Figures:
    """Medians and shares over the objects whose labels hold a viewpoint or a translation."""
    figures: Figures = {}
    if posed := [pair for pair in pairs if true_viewpoint(pair[0])]:
        aligned = viewpoint_errors(posed, rules)
        figures = {
            "viewpoint_median": _median(aligned),
            "viewpoint_within30": percent(aligned < 30),
            "viewpoint_within10": percent(aligned < 10),
            "viewpoint_median_unaligned": _median(viewpoint_errors(posed, rules, align=False)),
        }
    positions = position_errors(pairs)
    if not np.isnan(positions).all():
        figures["position_error_median"] = _median(100 * positions)
    return figures


def _median(values: Array) -> float:
    return round(float(np.nanmedian(values)), 1)
