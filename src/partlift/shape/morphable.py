"""The morphable shape of one category, with what its labels taught about views and visibility."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from partlift.arrays import Array, Points3D, Rotations
from partlift.probability import sigmoid

ShapeKind: TypeAlias = Literal["learned", "cuboid", "known"]
STUDENT_DOF = 4.0  # Of every robust term. Fewer forgive outliers sooner, and use good points less well.


@dataclass(frozen=True, eq=False)
class ViewPrior:
    """How the category is photographed, whatever the azimuth.

    Elevation and tilt are held as one vector, the object's up axis in the frame of the line of sight,
    which has no singularity under an overhead camera. It is Student-distributed about `up` (3,) with
    `up_precision` (3, 3). `log_focal` is the logarithm of the focal length over the photo's longer side.
    """

    up: Array = field(default_factory=lambda: np.array([0.0, -0.95, -0.25]))
    up_precision: Array = field(default_factory=lambda: np.diag([45.0, 25, 16]))
    log_focal: float = 0.15
    log_focal_sigma: float = 0.5

    def cost(self, up_in_sight: Points3D) -> Array:
        """The negative log density (...) of up axes (..., 3), less its least value."""
        gap = up_in_sight - self.up
        return (STUDENT_DOF + 2) / 2 * np.log1p(((gap @ self.up_precision) * gap).sum(-1) / STUDENT_DOF)


@dataclass(frozen=True, eq=False, kw_only=True)
class ShapeModel:
    """K landmarks in the object frame, in model units: the longest side of `mean` is 1.

    Attributes:
        mean: (K, 3), with the origin at the centre of its 3D box.
        basis: (B, K, 3), scaled so that coefficients have a unit normal prior. B may be 0.
        noise: (K,) the standard deviation, along one axis, of what the basis does not explain.
        mirror: (K,) what each landmark becomes when y changes sign; None for an asymmetric object.
        turns: (T, 3, 3) the rotations after which the object looks the same, the identity first.
        orders: (T, K) their renumberings: `mean[orders[t]] == mean @ turns[t].T`. So landmarks
            `points[orders[t]]` are those of the rotation `sight_from_object @ turns[t]`.
        faces: (F, 3) a closed surface, wound outwards; both sides of a flat shape.
        edges: (E, 2) landmark pairs joined by a straight edge of the object: a cuboid's 12, else none.
        normals: (K, M, 3) the normals of the faces that meet at each landmark, repeated to fill M.
        facing_weights: (K, 5) of the logistic model over `facing_features`.
        true_scale: For a known shape, the length of one model unit in its file's unit.
        metric: Whether `true_scale` is known to be in metres.
    """

    kind: ShapeKind = "learned"
    mean: Points3D
    basis: Array
    noise: Array
    mirror: Array | None = None
    turns: Rotations
    orders: Array
    faces: Array
    edges: Array = field(default_factory=lambda: np.zeros((0, 2), int))
    normals: Array
    facing_weights: Array
    views: ViewPrior = field(default_factory=ViewPrior)
    true_scale: float = 1.0
    metric: bool = False

    def instance(self, coefficients: Array) -> Points3D:
        """Landmarks (..., K, 3) of coefficients (..., B); Hejrati (2015), eq. 3.1."""
        offsets = coefficients @ self.basis.reshape(len(self.basis), self.mean.size)
        return self.mean + offsets.reshape(*offsets.shape[:-1], *self.mean.shape)

    def facing(self, sight_from_object: Rotations) -> Array:
        """The probability (..., K) that the object does not hide each landmark from a view (..., 3, 3)."""
        logits = np.einsum("...kf,kf->...k", self.facing_features(sight_from_object), self.facing_weights)
        return sigmoid(logits)

    def facing_features(self, sight_from_object: Rotations) -> Array:
        """(..., K, 5): 1, how squarely the landmark's best face is seen, and the direction of the camera."""
        towards = -sight_from_object[..., 2, :]
        features = np.ones((*towards.shape[:-1], len(self.mean), 5))
        cosines = towards @ self.normals.swapaxes(0, 1).reshape(-1, 3).T
        features[..., 1] = cosines.reshape(*towards.shape[:-1], self.normals.shape[1], len(self.mean)).max(-2)
        features[..., 2:] = towards[..., None, :]
        return features

    @property
    def up_axes(self) -> Points3D:
        """(U, 3) the object-frame directions that may point up: all six for a plain box, else z alone."""
        return np.vstack([np.eye(3), -np.eye(3)]) if self.turns[:, 2, 2].min() < 0.5 else np.eye(3)[2:]

    def nearest_turn(self, sight_from_object: Rotations, to: Rotations) -> Array:
        """Which of `turns` (...) brings each view (..., 3, 3) nearest the view `to`."""
        return np.einsum("...ij,tjk,ik->...t", sight_from_object, self.turns, to).argmax(axis=-1)

    def view_cost(self, sight_from_object: Rotations) -> Array:
        """How unusual (...) the elevation and tilt of views (..., 3, 3) are, as a negative log density."""
        return self.views.cost(self.up_axes @ np.swapaxes(sight_from_object, -1, -2)).min(-1)


def box_of(points: Points3D) -> tuple[Points3D, Array]:
    """The centre (..., 3) and the length, width and height (..., 3) of the 3D box of points (..., K, 3)."""
    low, high = points.min(-2), points.max(-2)
    return (low + high) / 2, high - low
