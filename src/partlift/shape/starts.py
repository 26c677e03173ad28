"""The shape that learning starts from, for each kind of `--shape`, and its final form."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from partlift.arrays import Array, Points3D
from partlift.data.dataset import Category
from partlift.data.naming import name_directions
from partlift.errors import InputError
from partlift.geometry.pose import MIRROR
from partlift.options import ShapeOptions
from partlift.shape import axes, cuboid, known, observations, surface, symmetry
from partlift.shape.handedness import unflipped
from partlift.shape.morphable import ShapeKind, ShapeModel, box_of
from partlift.shape.observations import Observations
from partlift.shape.rigid import outward_directions, rigid_shape
from partlift.shape.visibility import geometric_weights

_FIRST_NOISE = 0.025
_UNKNOWN_NOISE = 0.3  # Of a landmark that is never labelled.
_ALIKE = 0.08  # In model units, how near its twin a turned landmark must fall, on average.


def first_shape(
    source: Path, category: Category, options: ShapeOptions, seen: Observations, rng: np.random.Generator
) -> ShapeModel:
    """A rigid shape in the object frame, with its symmetries. `seen` are the objects that have a pose."""
    mirror = None if category.mirror is None else np.array(category.mirror)
    hints = name_directions(category.landmarks)
    if options.shape == "cuboid":
        corners, views, sample = cuboid.rough_box(source, category, seen, rng)
        shape, views = unflipped(_rigid("cuboid", corners), views, sample, hints * 0)
        return surfaced(cuboid.oriented(shape, views, hints, mirror is not None, options.symmetry))
    if options.shape == "learned":
        observations.require_objects(source, category, len(seen))
        observations.require_spread(source, category, seen)
        observations.require_sightings(source, category, seen)
        rigid = rigid_shape(seen, mirror, hints, rng)
        frame = axes.object_frame(rigid.points, rigid.sight_from_object, hints, mirror is not None)
        shape = _rigid("learned", rigid.points @ frame.T, mirror)
        shape, views = unflipped(shape, rigid.sight_from_object @ frame.T, rigid.seen, hints)
        frame = axes.object_frame(shape.mean, views, hints, mirror is not None)
        shape = _normalised(replace(shape, mean=shape.mean @ frame.T))
    else:
        shape = _known(Path(options.shape), category, mirror)
    return surfaced(_with_turns(source, category, shape, options.symmetry))


def surfaced(shape: ShapeModel) -> ShapeModel:
    """The shape with the surface of its present mean."""
    faces = cuboid.faces(shape.mean) if shape.kind == "cuboid" else surface.triangulate(shape.mean)
    return replace(shape, faces=faces, normals=surface.normals_at(shape.mean, faces))


def finished(shape: ShapeModel, category: Category, seen: Observations) -> ShapeModel:
    """The shape in model units, with a place for each landmark that no label placed."""
    unknown = symmetry.pooled(shape, seen.labelled.sum(0)) == 0
    if shape.kind != "learned" or not unknown.any():
        return _normalised(shape)
    mean, facing = shape.mean.copy(), shape.facing_weights.copy()
    for landmark in np.flatnonzero(unknown):
        joined = [a + b - landmark for a, b in category.edges if landmark in (a, b)]
        neighbours = [other for other in joined if not unknown[other]]
        mean[landmark] = shape.mean[neighbours or ~unknown].mean(0)
    facing[unknown] = [-6, 0, 0, 0, 0]
    noise = np.where(unknown, _UNKNOWN_NOISE, shape.noise)
    return surfaced(_normalised(replace(shape, mean=mean, noise=noise, facing_weights=facing)))


def _rigid(kind: ShapeKind, points: Points3D, mirror: Array | None = None) -> ShapeModel:
    count = len(points)
    return ShapeModel(
        kind=kind,
        mean=points,
        basis=np.zeros((0, count, 3)),
        noise=np.full(count, _FIRST_NOISE),
        mirror=mirror,
        turns=np.eye(3)[None],
        orders=np.arange(count)[None],
        faces=np.zeros((0, 3), int),
        normals=outward_directions(points)[:, None],
        facing_weights=geometric_weights(count),
    )


def _known(path: Path, category: Category, mirror: Array | None) -> ShapeModel:
    points, metres = known.read_landmarks(path, category)
    shape = _normalised(_rigid("known", points))
    # A drawing keeps its own axes, so its plane of symmetry need not be the one that `mirror` stands for.
    symmetric = mirror is not None and np.abs(shape.mean[mirror] * MIRROR - shape.mean).max() < _FIRST_NOISE
    return replace(
        shape,
        noise=np.full(len(points), _FIRST_NOISE / 2),
        mirror=mirror if symmetric else None,
        true_scale=float(np.ptp(points, axis=0).max()) * (metres or 1),
        metric=bool(metres),
    )


def _normalised(shape: ShapeModel) -> ShapeModel:
    centre, size = box_of(shape.mean)
    scale = size.max()
    return replace(
        shape, mean=(shape.mean - centre) / scale, basis=shape.basis / scale, noise=shape.noise / scale
    )


def _with_turns(source: Path, category: Category, shape: ShapeModel, count: int) -> ShapeModel:
    """The shape made alike under `count` turns about z."""
    if count == 1:
        return shape
    turns, centred = symmetry.upright_turns(count), shape.mean - shape.mean.mean(0) * [1, 1, 0]
    orders = [np.arange(len(centred))]
    step = symmetry.renumbering(centred, turns[1])
    for _ in range(count):
        orders.append(step[orders[-1]])
    gaps = np.linalg.norm(centred[step] - centred @ turns[1].T, axis=1)
    # A footprint that is not quite square, as a pallet's, still looks alike after a quarter turn.
    if (orders.pop() != orders[0]).any() or gaps.mean() > _ALIKE * count / 2:
        raise InputError(
            f'{source}: the landmarks of "{category.name}" do not fall on each other after a turn of '
            f'{360 // count} degrees; "{category.landmarks[gaps.argmax()]}" has no twin. Label every '
            f"landmark's twins too, or leave out --symmetry {count}."
        )
    mean = np.mean([centred[order] @ turn for turn, order in zip(turns, orders, strict=True)], axis=0)
    return replace(
        shape, mean=shape.mean if shape.kind == "known" else mean, turns=turns, orders=np.array(orders)
    )
