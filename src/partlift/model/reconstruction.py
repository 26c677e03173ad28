"""The last step of every result: from a fit and its landmarks to a `Detection`."""

from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array, Box, Points2D, Points3D
from partlift.data.dataset import Category
from partlift.data.detection import Alternative, Detection, Visibility
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, Viewpoint
from partlift.shape.descent import COEFFICIENTS, LOG_FOCAL, LOG_SCALE, U, V
from partlift.shape.fitting import Fits
from partlift.shape.morphable import STUDENT_DOF, ShapeModel, box_of
from partlift.shape.sizes import Size, metres_per_unit, proportioned

_VISIBILITY: tuple[Visibility, ...] = ("occluded", "self_occluded", "visible")
_NUDGE = 1e-4  # Of a coefficient, for the slopes of the 3D box.
_NEAREST = 0.02  # The least depth of a landmark on its ray, as a share of the object's distance.


def reconstruct(
    category: Category,
    shape: ShapeModel,
    fit: Fits,
    keypoints_px: Points2D,
    sigma_px: Array,
    seen: Array,
    *,
    score: float,
    bbox: Box,
    alternatives: Sequence[Alternative] = (),
    sizes: Sequence[Size] = (),
) -> Detection:
    """One object's result, with every field but those that name its photo, label or frame.

    Args:
        category: What it is.
        shape: The category's.
        fit: One row of `Fits`, which also holds the photo's size and camera.
        keypoints_px: (K, 2) the final landmarks.
        sigma_px: (K,) their standard deviations.
        seen: (K,) whether the photo shows each.
        score: The probability that it is such an object.
        bbox: The part in view.
        alternatives: Other readings, the likeliest first.
        sizes: Its real lengths, which make the result metric.
    """
    fit = proportioned(shape, fit, sizes)
    bases = len(shape.basis)
    nudged = shape.instance(fit.coefficients + np.eye(bases + 1, bases, -1) * _NUDGE)
    centres, extents = box_of(nudged)
    scales = metres_per_unit(sizes, nudged) if sizes else np.full(bases + 1, shape.true_scale)
    origin = fit.pose.translation
    translations = (origin + centres @ fit.rotation.T) * scales[:, None]
    pose, camera = Pose(fit.rotation, translations[0]), fit.camera
    points = (nudged[0] - centres[0]) * scales[0]
    keypoints_px, on_rays = _on_rays(points, pose, camera, keypoints_px)

    size_px = fit.frames.size_px[0]
    sight_from_object = pose.sight_from_object
    inside = ((keypoints_px >= -0.5) & (keypoints_px <= size_px + 0.5)).all(-1)
    states = inside * np.where(seen, 2, shape.facing(sight_from_object) < 0.5)
    return Detection(
        category=category.name,
        category_id=category.id,
        score=float(score),
        bbox=np.array(bbox, float),
        keypoints=np.column_stack([keypoints_px, np.maximum(states, 1)]),
        landmark_names=category.landmarks,
        visibility=tuple(_VISIBILITY[state] for state in states.tolist()),
        sigma=np.array(sigma_px, float),
        viewpoint=Viewpoint.of(sight_from_object),
        shape_3d=points,
        landmarks_3d=on_rays,
        rotation=pose.rotation,
        translation=pose.translation,
        intrinsics=camera,
        pose_covariance=_pose_covariance(fit, origin * scales[0], translations, scales[0]),
        size=extents[0] * scales[0],
        unit="metre" if sizes or shape.metric else "model",
        alternatives=tuple(alternatives[:2]),
        image_size=(round(size_px[0]), round(size_px[1])),
    )


def _on_rays(
    points: Points3D, pose: Pose, camera: Camera, keypoints_px: Points2D
) -> tuple[Points2D, Points3D]:
    """The keypoints, and `points` (K, 3) moved onto their rays at the same depth."""
    in_camera = pose.apply(points)
    in_camera[:, 2] = np.maximum(in_camera[:, 2], _NEAREST * pose.translation[2])
    moved = camera.rays(keypoints_px) * in_camera[:, 2:]
    if any(camera.distortion):
        # Far outside the photo a lens model has no inverse, and the fitted point is all there is.
        lost = ~(np.abs(camera.project(moved) - keypoints_px).max(-1, keepdims=True) < 0.5)
        moved, keypoints_px = (
            np.where(lost, in_camera, moved),
            np.where(lost, camera.project(in_camera), keypoints_px),
        )
    return keypoints_px, (moved - pose.translation) @ pose.rotation


def _pose_covariance(fit: Fits, origin: Points3D, translations: Points3D, scale: float) -> Array:
    """(6, 6) of the position, then the turn. `translations` (1 + B, 3) follow each nudged coefficient."""
    slopes = np.zeros((6, len(fit.state)))
    x, y, z = translations[0] - origin
    slopes[:3, :3] = [[0, z, -y], [-z, 0, x], [y, -x, 0]]
    slopes[0, U] = slopes[1, V] = scale / fit.scale_px
    slopes[:3, LOG_SCALE], slopes[2, LOG_FOCAL] = -origin, origin[2]
    slopes[:3, COEFFICIENTS:] = (translations[1:] - translations[0]).T / _NUDGE
    slopes[3:, :3] = np.eye(3)
    # The fit's weights overstate what a Student error tells, which is its Fisher information.
    covariance = slopes @ fit.covariance @ slopes.T * (STUDENT_DOF + 4) / (STUDENT_DOF + 2)
    return (covariance + covariance.T) / 2
