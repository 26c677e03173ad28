"""The object of the rendered scenes: a box truck, whose proportions and paint vary."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Points3D
from partlift.data.dataset import Category
from partlift.geometry.pose import Pose
from partlift.render.scenes.solids import Solid, block, drum, joined, paint

_PAIRS = ("front_wheel", "back_wheel", "headlight", "taillight", "cab_roof", "front_cargo", "back_cargo")
_ALONG_A_SIDE = ((0, 1), (0, 2), (1, 3), (2, 4), (4, 5), (5, 6), (3, 6))

TRUCK = Category(
    id=1,
    name="truck",
    landmarks=tuple(f"{side}_{name}" for name in _PAIRS for side in ("left", "right")),
    edges=(
        *((2 * a + side, 2 * b + side) for a, b in _ALONG_A_SIDE for side in (0, 1)),
        *((2 * pair, 2 * pair + 1) for pair in range(2, len(_PAIRS))),
    ),
    mirror=tuple(index ^ 1 for index in range(2 * len(_PAIRS))),
)

_TYRE, _CHASSIS, _STEEL, _GLASS = np.array([(34, 34, 38), (52, 54, 60), (205, 210, 218), (38, 62, 88)])
_LAMP, _RED, _AMBER = np.array([(330, 320, 235), (300, 36, 30), (300, 170, 30)])  # These glow in shade.


@dataclass(frozen=True, eq=False)
class Truck:
    """In the object frame, in metres, with the origin at the centre of the landmarks' box."""

    solid: Solid
    landmarks: Points3D

    @property
    def ground_z(self) -> float:
        return float(self.solid.vertices[:, 2].min())


def random_truck(rng: np.random.Generator) -> Truck:
    """A truck about 4.3 m long."""
    nose, tail = rng.uniform(1.8, 2.0), -rng.uniform(2.0, 2.7)
    side, wheel = rng.uniform(0.86, 1.0), rng.uniform(0.42, 0.5)
    roof = rng.uniform(1.9, 2.1)
    top = roof + rng.uniform(0.2, 0.6)
    sill, waist, cab, screen, rake = 0.5, 1.28, 0.3, 1.42, 0.3
    axles = nose - 0.72, tail + 0.85
    body, cargo = paint(rng, (0.6, 0.9), (0.75, 1)), paint(rng, (0.0, 0.3), (0.88, 1))
    lean = rake / (roof - waist)

    # The left half; a part that crosses the middle starts at y = 0.
    half = [
        block((tail, 0, 0.36), (nose - 0.1, side - 0.25, 0.8), _CHASSIS),
        block((cab, 0, sill), (nose, side - 0.04, waist), body, rake=0.03),
        block((cab, 0, waist), (screen, side - 0.06, roof), body, rake),
        block(
            (1, 0, waist + 0.08),
            (screen - 0.08 * lean + 0.02, side - 0.16, roof - 0.1),
            _GLASS,
            (roof - waist - 0.18) * lean,
        ),
        block(
            (cab + 0.16, 0.5, waist + 0.06), (screen - 0.15, side - 0.045, roof - 0.12), _GLASS, 0.8 * rake
        ),
        block((cab + 0.14, 0.5, waist - 0.17), (cab + 0.36, side - 0.02, waist - 0.11), _STEEL),
        block(
            (screen - 0.14, side - 0.06, waist + 0.05), (screen - 0.06, side + 0.13, waist + 0.3), _CHASSIS
        ),
        block((nose - 0.15, 0, 0.38), (nose + 0.1, side, 0.62), _STEEL),
        block((nose - 0.1, 0, 0.72), (nose + 0.01, side - 0.52, 1.16), _CHASSIS),
        *(block((nose, 0, z), (nose + 0.025, side - 0.56, z + 0.04), _STEEL) for z in (0.8, 0.92, 1.04)),
        block((nose - 0.1, side - 0.43, 0.86), (nose + 0.03, side - 0.13, 1.14), _LAMP),
        block((nose - 0.1, side - 0.43, 0.7), (nose + 0.02, side - 0.13, 0.79), _AMBER),
        block((tail, 0, 0.95), (cab - 0.08, side, top), cargo),
        block((tail + 0.02, 0, 1.2), (cab - 0.1, side + 0.012, 1.42), body),
        block((tail + 0.02, 0, 1.48), (cab - 0.1, side + 0.012, 1.55), 0.6 * body),
        block((tail - 0.012, 0.025, 1.08), (tail, side - 0.1, top - 0.12), 0.78 * cargo),
        block((tail - 0.03, 0.16, 1.12), (tail, 0.21, top - 0.16), _CHASSIS),
        block((tail - 0.02, 0, 0.6), (tail + 0.15, side - 0.03, 0.95), _CHASSIS),
        block((tail - 0.05, side - 0.4, 0.66), (tail + 0.1, side - 0.06, 0.9), _RED),
        block((-0.45, 0.4, 0.42), (cab - 0.1, side - 0.08, 0.82), 0.8 * _STEEL),
    ]
    for x in axles:
        half += [
            drum((x, side - 0.3, wheel), wheel, 0.36, _TYRE),
            drum((x, side, wheel), 0.56 * wheel, 0.075, _STEEL),
            drum((x, side, wheel), 0.2 * wheel, 0.1, _CHASSIS),
        ]
    points = np.array(
        [
            *((x, side + 0.1, wheel) for x in axles),
            (nose + 0.03, side - 0.28, 1.0),
            (tail - 0.05, side - 0.23, 0.78),
            (screen - rake, side - 0.06, roof),
            (cab - 0.08, side, top),
            (tail, side, top),
        ]
    )
    mirror = np.diag([1.0, -1, 1])
    landmarks = np.stack([points, points @ mirror], axis=1).reshape(-1, 3)
    centre = (landmarks.min(axis=0) + landmarks.max(axis=0)) / 2
    left = joined(half)
    return Truck(
        joined([left.moved(Pose(turn, -centre)) for turn in (np.eye(3), mirror)]), landmarks - centre
    )
