"""Folds that test what a categorizer will meet: other scenes, from other viewpoints."""

import numpy as np

from partlift.arrays import Array

FOLDS = 5


def by_viewpoint(classes: Array, groups: Array, azimuths_deg: Array) -> Array:
    """A fold (N,) for each object, the same within a group.

    Each category is cut into bands by how far its objects are turned from the usual view, so a fold is
    scored by a classifier that has not seen its band. An unknown azimuth is NaN.
    """
    directions = np.nan_to_num(np.exp(1j * np.radians(azimuths_deg)))
    turned = np.abs(np.angle(directions * np.conj(directions.sum())))
    names, groups = np.unique(groups, return_inverse=True)
    turned = np.bincount(groups, turned) / np.bincount(groups)
    # A group of several categories goes with its rarest, which most needs to be spread over the folds.
    holds = np.zeros((len(names), classes.max() + 1), bool)
    holds[groups, classes] = True
    rarest = np.where(holds, holds.sum(0), len(names) + 1).argmin(1)
    folds = np.zeros(len(names), int)
    for each in np.unique(rarest):
        own = np.flatnonzero(rarest == each)
        folds[own[np.argsort(turned[own], kind="stable")]] = np.arange(len(own)) * FOLDS // len(own)
    return folds[groups]


def split_lone_groups(classes: Array, groups: Array) -> tuple[Array, Array]:
    """Cut a group that holds all of some category into consecutive runs; and name those categories.

    Such a category could otherwise never be both learned and tested.
    """
    lone = np.array([each for each in np.unique(classes) if len(set(groups[classes == each])) == 1], int)
    groups = groups.copy()
    for each in lone:
        own = np.flatnonzero(classes == each)
        groups[own] = groups.max() + 1 + np.arange(len(own)) * FOLDS // len(own)
    return groups, lone


def novelty(classes: Array, groups: Array) -> Array:
    """A weight (N,) under which a video's frames count for more than one photo, but far less than all."""
    _, same, counts = np.unique(
        np.column_stack([classes, groups]), axis=0, return_inverse=True, return_counts=True
    )
    return 1 / np.sqrt(counts[same.ravel()])
