"""Matches between the SIFT keypoints of two photos."""

import cv2
import numpy as np

from partlift.arrays import Array, Pixels, Points2D

_LARGEST_PX = 1600  # A larger photo is scaled down to this side, which bounds the time and memory.
_KEYPOINTS = 6000
_CONTRAST = 0.02  # Half of SIFT's usual threshold, so that plain walls have keypoints too.
_RATIO = 0.85  # Lowe's test. It is lenient, because the planes reject what is false.


def match(pixels_a: Pixels, pixels_b: Pixels) -> Array:
    """(N, 4) x and y in the first photo, then in the second, of keypoints that are each other's nearest."""
    (a, described_a), (b, described_b) = _keypoints(pixels_a), _keypoints(pixels_b)
    if min(len(a), len(b)) < 2:
        return np.zeros((0, 4))
    cosines = described_a @ described_b.T
    rows, best = np.arange(len(a)), cosines.argmax(axis=1)
    first = cosines[rows, best]
    mutual = first >= cosines.max(axis=0)[best]
    cosines[rows, best] = -1
    kept = mutual & (1 - first < _RATIO**2 * (1 - cosines.max(axis=1)))
    return np.unique(np.hstack([a[kept], b[best[kept]]]).round(2), axis=0)


def _keypoints(pixels: Pixels) -> tuple[Points2D, Array]:
    """Their places, counted from the photo's corner, and their RootSIFT descriptors, of length 1."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    size = np.array(grey.shape[::-1])
    small = np.maximum(np.rint(size * min(_LARGEST_PX / size.max(), 1)), 1).astype(int)
    sift = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=_CONTRAST, enable_precise_upscale=True)
    found, described = sift.detectAndCompute(
        cv2.resize(grey, tuple(small), interpolation=cv2.INTER_AREA), None
    )
    if not found:
        return np.zeros((0, 2)), np.zeros((0, 128))
    points = (np.array([each.pt for each in found]) + 0.5) * size / small
    return points, np.sqrt(described / np.maximum(described.sum(axis=1, keepdims=True), 1))
