"""Azimuths: the side that they look at, and their errors where the zero is arbitrary."""

import numpy as np

from partlift.arrays import Array
from partlift.geometry.pose import wrapped_deg

SIDES = ("front", "front left", "left", "rear left", "rear", "rear right", "right", "front right")
SIDE_DEG = 360 / len(SIDES)


def side_of(azimuth_deg: Array) -> Array:
    """Indices into `SIDES`, as floats, so that an unknown azimuth stays NaN."""
    return np.floor(azimuth_deg / SIDE_DEG + 0.5) % len(SIDES)


def azimuth_errors(said_deg: Array, true_deg: Array) -> Array:
    """Errors (N,) under the whole-degree zero and the direction that suit the set best. NaN is 180 off."""
    turned = np.array([1, -1])[:, None, None] * said_deg + np.arange(360)[:, None]
    errors = np.nan_to_num(np.abs(wrapped_deg(turned - true_deg)), nan=180).reshape(720, -1)
    return errors[errors.sum(axis=1).argmin()]
