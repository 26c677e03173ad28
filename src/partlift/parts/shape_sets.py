"""Which shapes a search renders: the synthesis strategies of Hejrati (2015), section 3.7.4."""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Rotations
from partlift.geometry.pose import view_angles_deg, view_rotation
from partlift.options import Strategy
from partlift.parts.templates import Templates, normalised, spun
from partlift.shape.morphable import ShapeModel

_SAMPLES_A_SHAPE, _FEWEST_SAMPLES = 8, 8000  # What k-means chooses from.
_WOBBLE_DEG = 3
_SHAPE_JITTER = 0.4  # Of the basis's own spread, round an exemplar's coefficients.
_BOUNDS = (2, 98)  # The percentiles of the exemplars that bound a parameter.
_STEP_DEG = 5
_GRID_BASES, _GRID_COEFFICIENTS = 3, (-1.2, 0.0, 1.2)
_FOCAL_PERCENTILES = (15, 50, 85)
_LLOYD_STEPS = 6


@dataclass(frozen=True, eq=False)
class ShapeSet:
    """How one category's set is made.

    Attributes:
        shape: The category's.
        kind: The strategy. Exemplar Synthesis is `exemplar` with `others`.
        seen: The shapes and cameras of the training objects.
        others: Those of objects that have labels and no photo.
        count: The most shapes to keep; None leaves it to the detector.
        retrain: Whether parts are trained against `others` too, or meet them only in detection.
    """

    shape: ShapeModel
    kind: Strategy
    seen: Templates
    others: Templates | None = None
    count: int | None = None
    retrain: bool = True

    def made(self, usual: Rotations, count: int, rng: np.random.Generator) -> tuple[Templates, Templates]:
        """The set to train with and the set to detect with, with symmetric shapes read nearest `usual`."""
        shape, count = self.shape, self.count or count
        samples = max(_SAMPLES_A_SHAPE * count, _FEWEST_SAMPLES)

        def read(templates: Templates) -> Templates:
            return templates.turned(shape, shape.nearest_turn(templates.views, usual))

        def exemplars(templates: Templates) -> Templates:
            return read(templates if shape.mirror is None else templates + templates.mirrored(shape))

        own = exemplars(self.seen)
        if self.kind != "exemplar":
            own = read(varied(own, samples, rng) if self.kind == "varied" else parametric(own, samples, rng))
        whole = quantised(own if self.others is None else own + exemplars(self.others), shape, count, rng)
        return whole if self.retrain else quantised(own, shape, count, rng), whole


def varied(exemplars: Templates, count: int, rng: np.random.Generator) -> Templates:
    """Exemplars, each a little reshaped and seen from further round."""
    drawn = exemplars[rng.integers(len(exemplars), size=count)]
    assert drawn.coefficients is not None
    coefficients = drawn.coefficients + rng.normal(0, _SHAPE_JITTER, drawn.coefficients.shape)
    return replace(drawn, views=spun(drawn.views, rng, _WOBBLE_DEG), coefficients=coefficients)


def parametric(exemplars: Templates, most: int, rng: np.random.Generator) -> Templates:
    """A grid over azimuth, elevation, tilt, focal length and the leading coefficients; `most` of its points.

    The exemplars give each parameter's bounds, and nothing of how the parameters go together.
    """
    assert exemplars.coefficients is not None and exemplars.distances is not None
    bases = exemplars.coefficients.shape[1]
    bounds = np.percentile(view_angles_deg(exemplars.views)[:, 1:], _BOUNDS, axis=0).T
    axes = [
        np.arange(0, 360, _STEP_DEG),
        *(np.linspace(low, high, int((high - low) / _STEP_DEG) + 2) for low, high in bounds),
        np.percentile(exemplars.distances, _FOCAL_PERCENTILES),
        *[np.array(_GRID_COEFFICIENTS)] * min(bases, _GRID_BASES),
    ]
    sizes = [len(axis) for axis in axes]
    total = int(np.prod(sizes))
    chosen = np.unravel_index(rng.choice(total, min(total, most), replace=False), sizes)
    grid = np.column_stack([axis[index] for axis, index in zip(axes, chosen, strict=True)])
    coefficients = np.pad(grid[:, 4:], ((0, 0), (0, max(bases - _GRID_BASES, 0))))
    return Templates(view_rotation(grid[:, :3]), exemplars.distance, coefficients, grid[:, 3])


def quantised(templates: Templates, shape: ShapeModel, count: int, rng: np.random.Generator) -> Templates:
    """At most `count` of them, by k-means on their landmarks in the photo (eq. 3.8), coarse to fine."""
    from sklearn.cluster import KMeans

    pictures = normalised(templates.render(shape))[0].reshape(len(templates), -1).astype(np.float32)
    _, kept, sizes = np.unique(pictures.round(2), axis=0, return_index=True, return_counts=True)
    if len(kept) > count:
        means = KMeans(
            count, init="random", n_init=1, max_iter=_LLOYD_STEPS, random_state=rng.integers(2**31)
        )
        labels = means.fit_predict(pictures[kept], sample_weight=sizes)
        # A mean of pictures is the picture of no shape, so the member nearest to it stands for a cluster.
        order = np.argsort(((pictures[kept] - means.cluster_centers_[labels]) ** 2).sum(axis=1))
        clusters, first = np.unique(labels[order], return_index=True)
        kept, sizes = kept[order[first]], np.bincount(labels, sizes)[clusters]
    return templates[kept[coarse_to_fine(pictures[kept], sizes)]]


def coarse_to_fine(points: Array, weights: Array) -> list[int]:
    """An order of points (N, D) in which each next one most lowers the error of quantising them all."""
    lengths = (points**2).sum(axis=1)

    def gaps(index: int) -> Array:
        return lengths + lengths[index] - 2 * points @ points[index]

    order = [int(((points - np.average(points, axis=0, weights=weights)) ** 2).sum(axis=1).argmin())]
    errors = gaps(order[0])
    # A point's gain only falls as others are taken, so one that still leads when worked out anew is the best.
    waiting = [(-np.inf, index) for index in range(len(points)) if index != order[0]]
    while waiting:
        index = heapq.heappop(waiting)[1]
        lowered = np.minimum(errors, gaps(index))
        change = float(weights @ (lowered - errors))
        if waiting and change > waiting[0][0]:
            heapq.heappush(waiting, (change, index))
        else:
            order.append(index)
            errors = lowered
    return order
