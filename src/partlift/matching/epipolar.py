"""The epipolar constraint b' F a = 0 between points `a` in one picture and `b` in another."""

import cv2
import numpy as np

from partlift.arrays import Array, Points2D
from partlift.matching.homographies import conditioner, homogeneous

_MOST_SAMPLES = 5000  # Enough where 40% of the matches are true.
_REWEIGHTINGS = 5


def errors(fundamental: Array, a: Points2D, b: Points2D) -> Array:
    """Sampson's distance (N,) of each match from the constraint."""
    return np.abs(_signed_errors(fundamental, homogeneous(a), homogeneous(b)))


def fit(a: Points2D, b: Points2D) -> Array:
    """The eight-point solution (3, 3) for true matches (N, 2)."""
    from_a, from_b = conditioner(a), conditioner(b)
    rows = ((homogeneous(b) @ from_b.T)[:, :, None] * (homogeneous(a) @ from_a.T)[:, None]).reshape(-1, 9)
    left, values, right = np.linalg.svd(np.linalg.eigh(rows.T @ rows)[1][:, 0].reshape(3, 3))
    return from_b.T @ (left[:, :2] * values[:2]) @ right[:2] @ from_a


def robust(a: Points2D, b: Points2D, tolerance: float) -> Array | None:
    """The matrix that most matches obey to within `tolerance`, by RANSAC. None where there is none."""
    if len(a) < 8:
        return None
    try:
        return cv2.findFundamentalMat(a, b, cv2.USAC_DEFAULT, tolerance, 0.999, _MOST_SAMPLES)[0]
    except cv2.error:  # It asserts, where every sample is degenerate.
        return None


def refined(fundamental: Array, a: Points2D, b: Points2D, noise: float) -> Array:
    """The nearby matrix of rank 2 with the least Sampson distances, under a Cauchy loss of scale `noise`."""
    from scipy.optimize import least_squares

    from_a, from_b = conditioner(a), conditioner(b)
    left, values, right = np.linalg.svd(np.linalg.inv(from_b).T @ fundamental @ np.linalg.inv(from_a))
    ends = homogeneous(a), homogeneous(b)

    def matrix(step: Array) -> Array:
        turned = left @ cv2.Rodrigues(step[:3])[0] * [1, values[1] / values[0] + step[6], 0]
        return from_b.T @ turned @ cv2.Rodrigues(step[3:6])[0] @ right @ from_a

    found = least_squares(
        lambda step: _signed_errors(matrix(step), *ends),
        np.zeros(7),
        loss="cauchy",
        f_scale=noise,
        ftol=1e-4,
        max_nfev=30,
    )
    return matrix(found.x)


def distant(a: Points2D, b: Points2D, noise: float) -> Array:
    """The matrix of two cameras that are far from the object, for matches that are mostly true.

    Its epipolar lines are parallel, and the homographies that obey it are affine. It has four parameters,
    so a few coarse matches settle it.
    """
    joint, weights = np.hstack([b, a]), np.ones(len(a))
    for _ in range(_REWEIGHTINGS):
        centre = weights @ joint / weights.sum()
        normal = np.linalg.eigh((joint - centre).T * weights @ (joint - centre))[1][:, 0]
        weights = 1 / (1 + ((joint - centre) @ normal / noise) ** 2)
    return np.array([[0, 0, normal[0]], [0, 0, normal[1]], [normal[2], normal[3], -centre @ normal]])


def _signed_errors(fundamental: Array, a: Array, b: Array) -> Array:
    in_b, in_a = a @ fundamental.T, b @ fundamental
    slopes = np.sqrt((in_b[:, :2] ** 2 + in_a[:, :2] ** 2).sum(axis=1))
    return (in_b * b).sum(axis=1) / np.maximum(slopes, 1e-300)
