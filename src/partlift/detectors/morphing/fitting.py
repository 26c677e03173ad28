"""The viewpoint and post-warp under which a part model best explains the cells of one window."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from partlift.arrays import Array, Points2D
from partlift.detectors.morphing.em import Observation
from partlift.detectors.morphing.parts import PartModel, log_gaussians, monomials
from partlift.detectors.morphing.sphere import Places, directions
from partlift.geometry.pose import wrapped_deg
from partlift.parts.foreground import moments
from partlift.parts.windows import Window, cell_centres

_READINGS = 3  # Key views, far from one another, round which the search is refined.
_HOPELESS = 30.0  # A key view whose evidence is this far below the best is not refined.
_REACH_DEG = 28.0
_TEMPERATURE = 14.0  # Neighbouring cells err together, so evidence overstates the odds.
_WARP_ROUNDS = 2
_SCALES = (0.6, 1.6)  # How far the post-warp may move from what the mask suggests.


@dataclass(frozen=True, eq=False)
class Cells:
    """A window's N cells: `words` (N, W), and `points` (N, 2) in the centre and radius of a rough `mask`."""

    window: Window
    mask: Array
    words: sparse.csr_array
    points: Points2D
    centre_px: Points2D
    radius_px: float

    @classmethod
    def of(cls, window: Window, words: sparse.csr_array, mask: Array) -> "Cells":
        points_px = window.to_px(cell_centres(*mask.shape)).reshape(-1, 2)
        centre_px, radius_px = moments(mask, window)
        return cls(window, mask, words, (points_px - centre_px) / radius_px, centre_px, radius_px)

    @property
    def points_px(self) -> Points2D:
        return self.centre_px + self.radius_px * self.points

    @property
    def area(self) -> float:
        return float(np.prod(self.window.cells / self.window.cells_per_px)) / self.radius_px**2

    def observed(self, model_from_px: Array, places: Places, index: int) -> Observation:
        """As training needs them, at one of `places`, given the map (2, 3) from the photo to its picture."""
        warp = np.linalg.solve(places.postwarps[index], model_from_px)
        points = self.points_px @ warp[:, :2].T + warp[:, 2]
        area = self.area * self.radius_px**2 * abs(np.linalg.det(warp[:, :2]))
        return Observation(self.words, points, float(area), int(places.faces[index]), places.blends[index])


@dataclass(frozen=True, eq=False)
class Fit:
    """One reading of a window.

    Attributes:
        evidence: The log of how much likelier the cells are than as clutter.
        angles_deg: Azimuth and elevation: the posterior mean round the best.
        model_from_px: (2, 3) the scale and shift from the photo to the model's picture.
        assignments: (N, K + 1) each cell's part.
    """

    evidence: float
    angles_deg: Array
    model_from_px: Array
    assignments: Array


class Fitter:
    """A part model, morphed once to every viewpoint of its sphere's lattice."""

    def __init__(self, model: PartModel, morphing: bool = True) -> None:
        sphere = model.layout.sphere
        self._keys, self._angles_deg = len(sphere.angles_deg), sphere.lattice.angles_deg
        views = model.layout.morphed(sphere.lattice)
        self._centres, self._radii = views.extents
        self._views = views = views.standardised()
        gaussians = log_gaussians(views.means, views.covariances)
        gaussians[..., 0] += np.log(views.shares[:, :-1])
        self._gaussians = gaussians.astype(np.float32)
        self._weights = sphere.weights(sphere.lattice)
        self._scores = np.ascontiguousarray(model.word_scores.swapaxes(0, 1)).reshape(
            -1, gaussians.shape[1] * self._keys
        )
        towards = directions(self._angles_deg)
        self._cosines, self._morphing = towards[: self._keys] @ towards.T, morphing

    def __call__(self, cells: Cells) -> Fit:
        return self.best(self.odds(cells), cells)

    def best(self, odds: Array, cells: Cells) -> Fit:
        """The best reading, of those round a few of the best key views."""
        rough = self.in_key_views(odds, cells)
        fits: list[Fit] = []
        least = rough.max() - _HOPELESS
        while len(fits) < _READINGS and rough.max() > least:
            key = int(rough.argmax())
            fits.append(self.near(odds, cells, key))
            rough[self._cosines[key, : self._keys] > np.cos(np.radians(_REACH_DEG))] = -np.inf
        return max(fits, key=lambda fit: fit.evidence)

    def odds(self, cells: Cells) -> Array:
        """How much likelier each cell's words are from each key view and part than from clutter (G, K, N)."""
        scores = np.minimum((cells.words @ self._scores).T, 40, order="C")
        return np.exp(scores, out=scores).reshape(self._keys, -1, len(cells.points))

    def in_key_views(self, odds: Array, cells: Cells) -> Array:
        """The evidence (G,), under the post-warp that the object's rough outline suggests."""
        keys = slice(self._keys)
        return self._evidence(self._joint(odds, keys, cells, 1.0, np.zeros(2)), keys)

    def _joint(self, odds: Array, places: Array | slice, cells: Cells, scale: float, shift: Array) -> Array:
        """The odds (P, K, N) of each cell and part against clutter, for `odds` that are morphed already."""
        gaussians = self._gaussians[places]
        logs = gaussians.reshape(-1, 6) @ monomials((scale * cells.points + shift).astype(np.float32)).T
        np.maximum(logs, -40, out=logs)  # Denormal numbers are slow.
        joint = np.exp(logs, out=logs).reshape(odds.shape)
        joint *= odds
        joint *= np.float32(cells.area * scale**2)
        return joint

    def _evidence(self, joint: Array, places: Array | slice) -> Array:
        return np.log(joint.sum(axis=1) + self._views.shares[places, -1:]).sum(axis=1)

    def _assignments(self, joint: Array, place: int) -> Array:
        both = np.vstack([joint, np.full(joint.shape[1], self._views.shares[place, -1])]).T
        return both / both.sum(axis=1, keepdims=True)

    def near(self, odds: Array, cells: Cells, key: int, reach_deg: float = _REACH_DEG) -> Fit:
        """The best reading within reach of one key view."""
        scale, shift = 1.0, np.zeros(2)
        for _ in range(_WARP_ROUNDS):
            joint = self._joint(odds[key : key + 1], slice(key, key + 1), cells, scale, shift)[0]
            scale, shift = self._post_warp(cells.points, self._assignments(joint, key)[:, :-1], key)
        within = np.flatnonzero(self._cosines[key] > np.cos(np.radians(reach_deg)))
        places = np.append(key, within[(within >= self._keys) & self._morphing])
        used = self._weights[places].any(axis=0)
        morphed = np.tensordot(self._weights[places][:, used], odds[used], 1)
        joint = self._joint(morphed, places, cells, scale, shift)
        evidence = self._evidence(joint, places)
        chances = np.exp((evidence - evidence.max()) / _TEMPERATURE)
        place = int(places[evidence.argmax()])
        offsets = wrapped_deg(self._angles_deg[places] - self._angles_deg[place])
        angles_deg = self._angles_deg[place] + chances @ offsets / chances.sum()
        zoom = self._radii[place] * scale / cells.radius_px
        origin = self._centres[place] + self._radii[place] * shift - zoom * cells.centre_px
        return Fit(
            float(evidence.max()),
            np.array([angles_deg[0] % 360, angles_deg[1]]),
            np.column_stack([zoom * np.eye(2), origin]),
            self._assignments(joint[evidence.argmax()], place),
        )

    def _post_warp(self, points: Points2D, parts: Array, place: int) -> tuple[float, Array]:
        """The scale and shift under which cells (N, 2) are likeliest, given their `parts` (N, K)."""
        precisions = np.linalg.inv(self._views.covariances[place])
        stiffness = (parts @ precisions.reshape(-1, 4)).reshape(-1, 2, 2)
        pulls = parts @ (precisions @ self._views.means[place, ..., None])[..., 0]
        pressed = (stiffness @ points[..., None])[..., 0]
        inverse = np.linalg.inv(stiffness.sum(axis=0) + np.eye(2))
        lever, pull = pressed.sum(axis=0), pulls.sum(axis=0)
        # With the best shift for each scale put in, the scale's derivative is a quadratic.
        square = (pressed * points).sum() - lever @ inverse @ lever + 1
        linear = (pulls * points).sum() - lever @ inverse @ pull + 1
        scale = np.clip((linear + np.sqrt(linear**2 + 8 * square * parts.sum())) / (2 * square), *_SCALES)
        return float(scale), inverse @ (pull - scale * lever)
