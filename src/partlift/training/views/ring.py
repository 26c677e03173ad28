"""A walk-around's first turn: how its 360 degrees are shared out among its steps."""

import numpy as np

from partlift.arrays import Array
from partlift.training.views.bundle import AZIMUTH, CAMERA_SIZE, ELEVATION, Bundle, Scene
from partlift.training.views.frames import Frames

FIXED_RAD = 1e-3
_FREE_STEP_RAD, _CLIMB_RAD = 0.3, 0.02
_SEEN_TO_TURN = 1.1  # How much worse the matches must fit an object that stands still.
# A walk whose steps vary by less than this share, and whose frames stray less than this far from even, is an
# even walk, badly measured.
_STEP_NOISE, _DRIFT_NOISE_RAD = 0.25, 0.1
_SMOOTHING_RAD = 0.15  # Close frames' errors are larger than their steps, and independent.
_JUMP_STEPS = 3  # A step is a jump if it changes the picture more than this many steps on either side.
_PAUSE = 0.97  # The resemblance of two frames between which the camera stood still.
_LONGEST_JUMP_RAD = 1.0


class Ring:
    """The first `count` frames. Step i goes from frame i to the next, and the last back to the first.

    Across a jump a symmetric object's left side is matched with its right, so no match crosses one. Its
    size is how far the camera went, on either side of it, for the picture to change as much.

    Attributes:
        pairs: The frames that are matched with one another.
        direction: The sign of the steps in azimuth.
        backward: The share of the motion that goes the other way.
    """

    def __init__(self, frames: Frames, count: int) -> None:
        self._frames, self._count = frames, count
        spans = {step: self._as_far(step) for step in range(count)}
        self._jumps = {step: span for step, span in spans.items() if min(span) > _JUMP_STEPS}
        forward = self._forward({1, max(round(count / 25), 2), max(round(count / 12), 2)})
        self.pairs = [*forward, *((b, a) for a, b in forward)]
        self._bundle = Bundle(frames, self.pairs)
        drifts = np.array([self._drift(a, b) for a, b in forward])
        # As the azimuth rises, what is nearest to the camera moves to the left.
        self.direction = -1.0 if drifts.sum() > 0 else 1.0
        self.backward = float(np.maximum(self.direction * drifts, 0).sum() / (np.abs(drifts).sum() + 1e-9))

    def placed(self) -> tuple[Scene, bool]:
        """The scene, and whether the steps were measured. A plain, round object's are taken to be even."""
        count = self._count
        even = np.full(count, 2 * np.pi / count)
        alike = self._frames.resemblances[np.arange(count), np.roll(np.arange(count), -1)]
        guess = self._with_jumps(even * np.where(alike > _PAUSE, 0.05, 1))
        guess *= 2 * np.pi / guess.sum()
        free = self._adjusted(self._held(guess), guess, _FREE_STEP_RAD, 9)
        if self._bundle.misfit(self._held(0 * even)) < _SEEN_TO_TURN * self._bundle.misfit(free):
            return self.even(), False
        guessed = np.cumsum(guess) - guess
        sides = np.searchsorted(sorted(self._jumps), np.arange(count))
        nearby = np.exp(-(((guessed - guessed[:, None]) / _SMOOTHING_RAD) ** 2) / 2) * (
            sides == sides[:, None]
        )
        nearby /= nearby.sum(axis=1, keepdims=True)
        azimuths = guessed + nearby @ (self.direction * free.cameras[:count, AZIMUTH] - guessed)
        strides = self._with_jumps(np.diff(azimuths, append=azimuths[0] + 2 * np.pi).clip(0))
        uneven = strides / strides.mean() - 1
        clearness = max(uneven.std() / _STEP_NOISE, np.cumsum(even * uneven).std() / _DRIFT_NOISE_RAD, 1)
        kept = 1 - clearness**-4
        final = self._adjusted(free, even * (1 + kept * uneven), FIXED_RAD, 3)
        final.cameras[:count, ELEVATION] = nearby @ final.cameras[:count, ELEVATION]
        return final, True

    def even(self) -> Scene:
        return self._held(np.full(self._count, 2 * np.pi / self._count))

    def swept_rad(self, scene: Scene) -> float:
        """How far the camera goes from the first frame to the last, if the ring is not made to close."""
        count = self._count
        forward = [(a, b) for a, b in self._forward({1, max(count // 10, 2), count // 5}) if a < b]
        bundle = Bundle(self._frames, [*forward, *((b, a) for a, b in forward)])
        # Starting from less than a turn, a walk has to show that it is longer.
        strides = 0.7 * np.diff(self.direction * scene.cameras[:count, AZIMUTH], append=2 * np.pi)
        sigmas = np.append(np.full(count - 1, _FREE_STEP_RAD), 1e3)
        azimuths = self._adjusted(self._held(strides), strides, sigmas, 12, bundle).cameras[:count, AZIMUTH]
        return float(
            self._with_jumps(np.append(np.diff(self.direction * azimuths), 0).clip(0, np.pi / 5))[:-1].sum()
        )

    def _forward(self, reaches: set[int]) -> list[tuple[int, int]]:
        """The pairs of frames that are so many steps apart, with no jump between them."""
        return [
            (at, (at + reach) % self._count)
            for at in range(self._count)
            for reach in sorted(reaches)
            if not any((at + step) % self._count in self._jumps for step in range(reach))
        ]

    def _as_far(self, step: int) -> tuple[int, int]:
        """How many steps back from a step's start, and on from its end, change the picture as much."""
        count, alike = self._count, self._frames.resemblances
        start, end, ahead = step, (step + 1) % count, np.arange(1, count // 8 + 1)
        back, on = (
            1 + int(np.cumprod(alike[at, (at + way * ahead) % count] > alike[start, end]).sum())
            for at, way in ((start, -1), (end, 1))
        )
        return back, on

    def _with_jumps(self, strides: Array) -> Array:
        """The steps' sizes, with each jump's taken from those beside it."""
        sized = strides.copy()
        for step, (back, on) in self._jumps.items():
            beside = np.take(strides, step + np.r_[-back:0, 1 : on + 1], mode="wrap")
            sized[step] = min(beside.mean() * (back + on - 1) / 2, _LONGEST_JUMP_RAD)
        return sized

    def _drift(self, a: int, b: int) -> float:
        """How far the object's near side moves to the right between two frames."""
        cells, places, cosines, _ = self._frames.sharp_matches(a, b)
        moves = np.tanh(3 * (places - self._frames.points[a][cells])[:, 0])
        return float((cosines**2 * self._frames.bulges[a][cells]) @ moves)

    def _held(self, strides: Array) -> Scene:
        cameras = np.zeros((len(self._frames), CAMERA_SIZE))
        cameras[1 : self._count, AZIMUTH] = self.direction * np.cumsum(strides[:-1])
        return self._adjusted(
            Scene(cameras, [-bulge for bulge in self._frames.bulges]), strides, FIXED_RAD, 3
        )

    def _adjusted(
        self, start: Scene, strides: Array, sigma: Array | float, rounds: int, bundle: Bundle | None = None
    ) -> Scene:
        """With each step within about `sigma` of its stride, the first azimuth 0, and a level walk."""
        count = self._count
        steps = np.roll(np.eye(count), 1, axis=1) - np.eye(count)
        rules = np.zeros((2 * count + 1, len(self._frames), CAMERA_SIZE))
        rules[:count, :count, AZIMUTH] = (steps.T / sigma).T
        rules[count:-1, :count, ELEVATION] = steps / _CLIMB_RAD
        rules[-1, 0, AZIMUTH] = 1 / FIXED_RAD
        wanted = self.direction * (strides - strides.sum() * np.eye(count)[-1])
        return (bundle or self._bundle).adjusted(start, rules, np.pad(wanted / sigma, (0, count + 1)), rounds)
