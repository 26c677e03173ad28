"""Where the camera, the trucks and the props stand, in still scenes and in clips."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from partlift.arrays import Array
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, Viewpoint
from partlift.render.scenes.backdrop import random_backdrop
from partlift.render.scenes.solids import Solid, block, joined, paint
from partlift.render.scenes.stage import Scene, Stage
from partlift.render.scenes.truck import Truck, random_truck

# The camera stands on the world's +x side: x runs towards it, and y to the right of the picture.

_TRUCK_COUNTS = (1, 1, 2, 1, 1, 1, 2, 0, 1, 2)  # In turn, so that any ten scenes hold the same mix.
_OCCLUDED_SHARE = 0.3  # Of the trucks that stand alone.
_CUT_SHARE = 0.15
_TRUCK_ROOM_M = 5.2  # Two trucks this far apart cannot touch.


def stills(count: int, seed: int = 0, size: tuple[int, int] = (320, 240)) -> Iterator[Scene]:
    """Unrelated scenes of one truck, two or none, from all round. Some trucks are occluded or cut.

    The same seed gives the same scenes, whatever the `count`; another seed gives other ones.
    """
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        trucks = _TRUCK_COUNTS[index % len(_TRUCK_COUNTS)]
        span = rng.uniform(11.5, 13.5) if trucks == 2 else rng.uniform(7.5, 12)
        if trucks == 2:
            angle = rng.uniform(-0.6, 0.6)
            spots = np.outer((1, -1), (np.sin(angle), np.cos(angle))) * _TRUCK_ROOM_M * rng.uniform(0.5, 0.58)
        else:
            spots = rng.uniform(-1, 1, (trucks, 2)) * (1, span / 2 - 2.8)
            if rng.random() < _CUT_SHARE:
                spots[:, 1] = rng.choice((-1, 1)) * (span / 2 - rng.uniform(0.7, 1.5))
        stage = _random_stage(rng, size, span, rng.uniform(6, 30), spots)
        if trucks == 1 and rng.random() < _OCCLUDED_SHARE:
            prop = _random_prop(rng).moved(
                _standing(spots[0] + (3.2, rng.uniform(-1.3, 1.3)), rng.uniform(0, 7))
            )
            stage = replace(stage, props=(*stage.props, prop))
        parked = [_parked(random_truck(rng), spot, rng.uniform(0, 2 * np.pi)) for spot in spots]
        yield stage.photograph(parked, index + 1)


def clip(
    frames: int,
    objects: int = 1,
    *,
    occluder: bool = False,
    seed: int = 0,
    size: tuple[int, int] | None = None,
    fps: float = 25,
) -> Iterator[Scene]:
    """Frames from a fixed camera of trucks that drive round a circle, a lap in 8 s, and stay in view.

    With `occluder`, the first truck is behind a hoarding 2 s into the clip, for about a second, and the
    others in their turn. By default `size` shows each truck as large as `stills` does.
    """
    rng = np.random.default_rng([seed, objects, 1])
    radius = max(1.15 * _TRUCK_ROOM_M * objects / (2 * np.pi), 4.5 if occluder else 2.5)
    span = 2 * radius + 6.5
    size = size or (32 * round(span), 24 * round(span))
    angles = np.linspace(0, 2 * np.pi, 16)
    stage = _random_stage(rng, size, span, 30 if objects > 1 else 18, radius * _heading(angles))
    if occluder:
        hoarding = block(
            (0, -2.3, 0), (0.15, 2.3, 5.2 if objects > 1 else 3.7), paint(rng, (0.2, 0.4), (0.6, 0.8))
        )
        stage = replace(
            stage, props=(*stage.props, hoarding.moved(_standing(np.array([radius + 1.6, 0]), 0)))
        )
    trucks = [random_truck(rng) for _ in range(objects)]
    for frame in range(frames):
        angles = 2 * np.pi * ((frame / fps - 2) / 8 - np.arange(objects) / max(objects, 1))
        driving = [
            _parked(truck, radius * _heading(angle), angle + np.pi / 2)
            for truck, angle in zip(trucks, angles, strict=True)
        ]
        scene = stage.photograph(driving, frame + 1, tracked=True)
        yield replace(
            scene, truth=tuple(replace(found, frame=frame, time=frame / fps) for found in scene.truth)
        )


def _random_stage(
    rng: np.random.Generator, size: tuple[int, int], span: float, elevation_deg: float, keep_clear: Array
) -> Stage:
    """A stage whose picture is `span` metres wide at the origin, with props behind the `keep_clear` spots."""
    camera = Camera.centred(size[0] * rng.uniform(1.1, 1.6), *size)
    rotation = Viewpoint(0, elevation_deg, rng.normal(0, 1.5)).rotation
    camera_from_world = Pose(rotation, np.array([0, 0, span * camera.fx / size[0]]) - rotation @ (0, 0, 1.1))
    spots = span * rng.uniform((-0.9, -0.8), (0.05, 0.8), (rng.integers(5, 11), 2))
    free = (np.linalg.norm(spots[:, None] - keep_clear, axis=-1) > 3.6).all(axis=1)
    props = [_random_prop(rng).moved(_standing(spot, rng.uniform(0, 7))) for spot in spots[free]]
    sun = np.append(rng.uniform(0.3, 0.9) * _heading(rng.uniform(-2, 2)), 1)
    backdrop = random_backdrop(rng, camera, camera_from_world, size, 1.1 * span)
    return Stage(camera, camera_from_world, backdrop, sun / np.linalg.norm(sun), tuple(props))


def _random_prop(rng: np.random.Generator) -> Solid:
    """A sign, a barrier or a stack of crates."""
    colour, kind = paint(rng, (0.15, 0.8), (0.45, 0.95)), rng.random()
    grey = np.full(3, rng.uniform(60, 190))
    if kind < 0.25:
        top = rng.uniform(1.8, 3)
        parts = [_centred(0.07, 0.07, (0, top), grey), _centred(0.09, 0.42, (top - 0.8, top - 0.05), colour)]
    elif kind < 0.45:
        parts = [_centred(0.05, 0.9, (low, low + 0.24), colour) for low in (0.35, 0.8)]
        parts += [block((-0.09, y - 0.06, 0), (0.09, y + 0.06, 1.15), grey) for y in (-0.7, 0.7)]
    else:
        deep, wide, tall = rng.uniform((0.3, 0.3, 0.6), (0.6, 0.7, 1.3))
        parts = [
            _centred(deep, wide, (0, tall), colour),
            _centred(deep + 0.02, wide + 0.02, (0.7 * tall, 0.8 * tall), 0.6 * colour),
        ]
        if kind > 0.75:
            parts.append(
                _centred(0.7 * deep, 0.7 * wide, (tall, 1.5 * tall), paint(rng, (0.2, 0.7), (0.5, 0.9)))
            )
    return joined(parts)


def _centred(half_x: float, half_y: float, heights: Sequence[float], colour: Array) -> Solid:
    return block((-half_x, -half_y, heights[0]), (half_x, half_y, heights[1]), colour)


def _heading(angle: float | Array) -> Array:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def _standing(spot: Array, angle: float, height: float = 0) -> Pose:
    cos, sin = _heading(angle)
    return Pose(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), np.append(spot, height))


def _parked(truck: Truck, spot: Array, angle: float) -> tuple[Truck, Pose]:
    return truck, _standing(spot, angle, -truck.ground_z)
