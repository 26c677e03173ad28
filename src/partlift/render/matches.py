"""Two photos side by side, with their matches coloured by plane."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from partlift.arrays import Array, Pixels, Points2D
from partlift.render.drawing import PALETTE
from partlift.render.overlay import Overlay

_HEIGHTS_PX = (600, 1200)  # Each photo is brought to one height within these.
_WIDEST_PX = 4000
_DARK, _RED = (16, 20, 28), (255, 64, 64)
_LINES_PER_PLANE = 3  # More would hide the photos.
_THREADS, _LONGEST_THREAD = 4, 0.15  # From each dot, and their length as a share of the height.


def draw(pixels_a: Pixels, pixels_b: Pixels, matches: Array, labels: Array) -> Pixels:
    """Each plane's matches (N, 4) as a net of dots, a few of them joined; outliers as red rings."""
    sizes = np.array([each.shape[1::-1] for each in (pixels_a, pixels_b)])
    height = int(np.clip(sizes[:, 1].max(), *_HEIGHTS_PX))
    widths = np.clip(sizes[:, 0] * height // sizes[:, 1], 1, _WIDEST_PX)
    sides = zip((pixels_a, pixels_b), widths.tolist(), strict=True)
    picture = np.hstack([cv2.resize(each, (w, height), interpolation=cv2.INTER_AREA) for each, w in sides])
    ends = matches.reshape(-1, 2, 2) * np.column_stack([widths, [height] * 2]) / sizes
    ends[:, 1, 0] += widths[0]
    stroke = height / 400
    sheet = Overlay(picture, np.zeros(2), np.array(picture.shape[1::-1]))
    for point in ends[labels == 0].reshape(-1, 2):
        sheet.circle(point, 1.8 * stroke, _RED, stroke)
    for plane in range(1, labels.max(initial=0) + 1):
        own, colour = ends[labels == plane], PALETTE[(plane - 1) % len(PALETTE)]
        for a, b in own[np.argsort(own[:, 0, 1])][np.linspace(0, len(own) - 1, _LINES_PER_PLANE, dtype=int)]:
            sheet.line(a, b, colour, stroke, opacity=0.6)
        for points in own.swapaxes(0, 1):
            for a, b in _net(points, _LONGEST_THREAD * height):
                sheet.line(a, b, colour, stroke, opacity=0.8)
            for point in points:
                sheet.circle(point, 2.6 * stroke, _DARK)
                sheet.circle(point, 1.9 * stroke, colour)
    sheet.press()
    return picture


def _net(points: Points2D, longest: float) -> Array:
    """The ends (E, 2, 2) of lines from each point to its nearest, which show the surface that they cover."""
    gaps, nearest = KDTree(points).query(points, 1 + _THREADS, distance_upper_bound=longest)
    starts, ranks = np.nonzero((gaps > 0) & np.isfinite(gaps))
    return points[np.unique(np.sort([starts, nearest[starts, ranks]], axis=0), axis=1).T]
