"""Two photos side by side, with their matches coloured by plane."""

import cv2
import numpy as np

from partlift.arrays import Array, Pixels
from partlift.render.drawing import PALETTE
from partlift.render.overlay import Overlay

_HEIGHTS_PX = (600, 1200)  # Each photo is brought to one height within these.
_WIDEST_PX = 4000
_DARK, _RED = (16, 20, 28), (255, 64, 64)
_LINES_PER_PLANE = 4  # More would hide the photos.


def draw(pixels_a: Pixels, pixels_b: Pixels, matches: Array, labels: Array) -> Pixels:
    """Each plane's matches (N, 4) as dots within an outline, a few of them joined; outliers as red rings."""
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
            hull = cv2.convexHull(points.astype(np.float32))[:, 0]
            for a, b in zip(hull, np.roll(hull, 1, axis=0), strict=True):
                sheet.line(a, b, colour, 1.5 * stroke)
            for point in points:
                sheet.circle(point, 2.6 * stroke, _DARK)
                sheet.circle(point, 1.9 * stroke, colour)
    sheet.press()
    return picture
