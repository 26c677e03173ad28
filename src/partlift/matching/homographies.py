"""Homographies from points `a` in one picture to points `b` in another. Leading axes count homographies."""

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.compiling import kernel

_MOST_GROWTH = 30.0  # Of a patch's area between two pictures. Beyond it, a fit has collapsed onto a line.


def homogeneous(points: Points2D) -> Array:
    return np.concatenate([points, np.ones((*points.shape[:-1], 1))], axis=-1)


def conditioner(points: Points2D) -> Array:
    """Hartley's similarity (3, 3), which centres points (N, 2) and gives them a spread of 1."""
    centre = points.mean(axis=0)
    spread = max(float(np.sqrt(np.mean((points - centre) ** 2))), 1e-9)
    return np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, spread]]) / spread


def apply(homography: Array, points: Points2D) -> Points2D:
    """Where homographies (..., 3, 3) take points (..., N, 2)."""
    moved = homogeneous(points) @ homography.swapaxes(-1, -2)
    return moved[..., :2] / moved[..., 2:]


def fit(a: Points2D, b: Points2D, weights: Array | None = None) -> Array:
    """The direct linear transform (..., 3, 3) of matches (N, 2), one for each row of `weights` (..., N)."""
    from_a, from_b = conditioner(a), conditioner(b)
    source, target = homogeneous(a) @ from_a.T, apply(from_b, b)
    rows = np.zeros((len(a), 2, 9))
    rows[:, 0, :3] = rows[:, 1, 3:6] = source
    rows[:, :, 6:] = -target[:, :, None] * source[:, None]
    found = np.linalg.eigh(_weighted_sum(rows.swapaxes(1, 2) @ rows, weights))[1][..., 0]
    return np.linalg.inv(from_b) @ found.reshape(*found.shape[:-1], 3, 3) @ from_a


class Compatible:
    """Fits homographies that obey one fundamental matrix F, for matches (N, 2).

    They are [e]x F + e v', where e is the epipole in the second picture, so only the plane v is left to
    find, and three matches are enough (Hartley and Zisserman 2004, result 13.6).
    """

    def __init__(self, fundamental: Array, a: Points2D, b: Points2D) -> None:
        self._from_a, from_b = conditioner(a), conditioner(b)
        self._to_b = np.linalg.inv(from_b)
        conditioned = self._to_b.T @ fundamental @ np.linalg.inv(self._from_a)
        self._epipole = np.linalg.svd(conditioned)[0][:, 2]
        self._base = np.cross(self._epipole, conditioned.T).T / np.linalg.norm(conditioned)
        source, target = homogeneous(a) @ self._from_a.T, apply(from_b, b)
        moved = source @ self._base.T
        along = target * self._epipole[2] - self._epipole[:2]
        parallax = ((moved[:, :2] - target * moved[:, 2:]) * along).sum(axis=1)
        row = np.column_stack([source * (along**2).sum(axis=1, keepdims=True), parallax])
        self._terms = source[:, :, None] * row[:, None]

    def __call__(self, weights: Array) -> Array:
        """Homographies (..., 3, 3), one for each row of `weights` (..., N)."""
        system = _weighted_sum(self._terms, weights)
        plane = np.linalg.solve(system[..., :3] + 1e-9 * np.eye(3), system[..., 3:]).swapaxes(-1, -2)
        return self._to_b @ (self._base + self._epipole[:, None] * plane) @ self._from_a


def errors(homography: Array, a: Points2D, b: Points2D) -> Array:
    """Sampson's distance (..., N): how far both ends of a match must move, together, to fit.

    It is infinite where the homography mirrors the picture or collapses it, as no plane in view does.
    """
    several, a, b = (np.ascontiguousarray(each, float) for each in (homography.reshape(-1, 3, 3), a, b))
    return _errors(several, a, b).reshape(*homography.shape[:-2], len(a))


@kernel(error_model="numpy")
def _errors(several: Array, a: Points2D, b: Points2D) -> Array:
    found = np.empty((len(several), len(a)))
    for k, h in enumerate(several):
        for n in range(len(a)):
            nearness = 1 / (h[2, 0] * a[n, 0] + h[2, 1] * a[n, 1] + h[2, 2])
            x = (h[0, 0] * a[n, 0] + h[0, 1] * a[n, 1] + h[0, 2]) * nearness
            y = (h[1, 0] * a[n, 0] + h[1, 1] * a[n, 1] + h[1, 2]) * nearness
            xx, xy = (h[0, 0] - x * h[2, 0]) * nearness, (h[0, 1] - x * h[2, 1]) * nearness
            yx, yy = (h[1, 0] - y * h[2, 0]) * nearness, (h[1, 1] - y * h[2, 1]) * nearness
            across, down, shared = 1 + xx * xx + xy * xy, 1 + yx * yx + yy * yy, xx * yx + xy * yy
            x, y = x - b[n, 0], y - b[n, 1]
            square = (down * x * x - 2 * shared * x * y + across * y * y) / (across * down - shared * shared)
            plausible = 1 / _MOST_GROWTH < xx * yy - xy * yx < _MOST_GROWTH and square >= 0
            found[k, n] = np.sqrt(square) if plausible else np.inf
    return found


def _weighted_sum(terms: Array, weights: Array | None) -> Array:
    if weights is None:
        return terms.sum(axis=0)
    return (weights @ terms.reshape(len(terms), -1)).reshape(*weights.shape[:-1], *terms.shape[1:])
