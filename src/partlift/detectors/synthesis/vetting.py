"""Telling the unlabelled photos that show an object from backgrounds, by a first model's evidence."""

import numpy as np

from partlift.arrays import Array

_FAINT_SHARE = 0.1  # Of the photos with an object. Higher adopts harder backgrounds, and more objects too.
_HALF_DONE_SHARE = 0.15  # Of the unlabelled photos. If so many are as sure as a usual object, any may be one.
_EMPTY_SHARE = 0.25  # If fewer show nothing at all, the rest may be objects from a side that is new.


def suspects(unlabelled: Array, labelled: Array) -> Array:
    """Which `unlabelled` photos (N,) may show an object, from the log odds of each photo's best detection.

    A first model has seen few backgrounds, and takes many look-alikes for objects, though less surely than
    the objects in `labelled` photos (M,) that it was not taught. They are the backgrounds most worth
    learning from. So the bar rises towards the faintest objects, as far as the labelling looks complete.
    """
    if not len(labelled) or not len(unlabelled):
        return unlabelled >= 0
    faint, usual = np.quantile(np.maximum(labelled, 0), [_FAINT_SHARE, 0.5])
    complete = max(1 - np.mean(unlabelled >= usual) / _HALF_DONE_SHARE, 0)
    complete *= min(np.mean(unlabelled < 0) / _EMPTY_SHARE, 1)
    return unlabelled >= complete * faint
