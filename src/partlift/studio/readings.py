"""A detection's alternatives as whole results, so that each can be drawn, orbited and downloaded."""

from dataclasses import replace

import numpy as np

from partlift.data.dataset import VISIBLE
from partlift.data.detection import Alternative, Detection
from partlift.data.photos import Picture
from partlift.model.model import Model
from partlift.model.reconstruction import reconstruct
from partlift.shape.fitting import fit
from partlift.shape.frames import Frames


def chances(found: Detection) -> list[float]:
    """Given that the object is there, the probability of its own reading, then of each alternative."""
    others = [min(float(each.score / max(found.score, 1e-9)), 1.0) for each in found.alternatives]
    return [max(1 - sum(others), 0.0), *others]


def results(found: Detection, model: Model, picture: Picture) -> list[Detection]:
    """`found`, then each alternative in its place, with the other readings as its alternatives."""
    if not found.alternatives or found.viewpoint is None:
        return [found]
    (category,) = (each for each in model.categories if each.name == found.category)
    height, width = picture.pixels.shape[:2]
    shape, frames = model.shapes[category.name], Frames.one(width, height, picture.camera)
    own = Alternative(found.score * chances(found)[0], found.viewpoint, found.keypoints)

    def whole(chosen: Alternative) -> Detection:
        points_px, seen = chosen.keypoints[:, :2], chosen.keypoints[:, 2] == VISIBLE
        # The keypoints came from a fit of this shape, so they are followed closely.
        fitted = fit(
            shape, points_px[None], np.ones((1, len(seen))), frames, chosen.viewpoint.rotation[None]
        )[0]
        others = [own, *(each for each in found.alternatives if each is not chosen)]
        result = reconstruct(
            category,
            shape,
            fitted,
            points_px,
            found.sigma,
            seen,
            score=found.score,
            bbox=found.bbox,
            alternatives=others,
        )
        # Sigma and the covariance already span all the readings.
        shared = {name: getattr(found, name) for name in ("pose_covariance", "file_name", "image_id")}
        return replace(result, **shared)

    return [found, *map(whole, found.alternatives)]
