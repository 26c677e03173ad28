"""The four representations of Hejrati (2015), 4.3: which pictures of an object are described, and how."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from partlift.arrays import Array, Box, Pixels, Points2D
from partlift.data.detection import Detection
from partlift.features.hog import DIRECTIONS
from partlift.features.protocol import Extractor
from partlift.geometry import boxes
from partlift.render import views
from partlift.render.texture import Texture
from partlift.shape.morphable import ShapeModel
from partlift.tasks.categorization.options import ALIGNED, PoseName
from partlift.tasks.categorization.subjects import CONTEXT, Subject

FACES = ("front", "left", "top")  # The renderer fills each that is hidden from its opposite.
# A picture's side in cells, for HOG and for a network. They shrink as an object needs more of them.
_BOX_CELLS, _VIEW_CELLS, _FACE_CELLS, _WARP_CELLS = (12, 16), (12, 8), (8, 5), (8, 6)
_MARGIN = 0.06  # Of the box, on each side, so that the object's outline is in the picture.
# A network's layout is cut down to these, which bounds the model file.
_LAYOUT_CELLS, _LAYOUT_CHANNELS = 4, 144


@dataclass(frozen=True, eq=False)
class Descriptors:
    """N objects or views. Each of their P pictures is described in two ways, which tuning weighs.

    Attributes:
        kinds: Two arrays (N, P, D) of float16.
        landmarks: (N, K, 2) as shares of the box's sides, and NaN where unknown. K is 0 where not wanted.
    """

    kinds: tuple[Array, ...]
    landmarks: Points2D

    def __len__(self) -> int:
        return len(self.landmarks)

    def __getitem__(self, rows: Array | slice) -> "Descriptors":
        return Descriptors(tuple(kind[rows] for kind in self.kinds), self.landmarks[rows])

    @classmethod
    def joined(cls, parts: Sequence["Descriptors"]) -> "Descriptors":
        kinds = tuple(np.concatenate(each) for each in zip(*(part.kinds for part in parts), strict=True))
        return cls(kinds, np.concatenate([part.landmarks for part in parts]))

    def distances(self, others: "Descriptors") -> Array:
        """Squared distances (P, 2, N, M), for each picture and kind."""
        result = np.empty((self.kinds[0].shape[1], 2, len(self), len(others)), np.float32)
        for picture, kind in np.ndindex(result.shape[:2]):
            a, b = (each.kinds[kind][:, picture].astype(np.float32) for each in (self, others))
            result[picture, kind] = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
        return np.maximum(result, 0, out=result)


@dataclass(frozen=True, eq=False)
class Describer:
    """Makes `Descriptors`. `shape` is None where the labels have no landmarks."""

    extractor: Extractor
    shape: ShapeModel | None

    def query(self, pose: PoseName, masked: bool, subject: Subject) -> Descriptors:
        """A new object, as it is compared with the training views."""
        if pose in ALIGNED:
            return self.normalized(subject)
        return self.agnostic(subject, masked, _VIEW_CELLS if pose == "synthesis" else _BOX_CELLS)

    def agnostic(self, subject: Subject, masked: bool, cells: tuple[int, int] = _BOX_CELLS) -> Descriptors:
        """The box as it is; eq. 4.4."""
        window, size, found = _window(subject.box), self._size(cells), subject.found
        if masked and found:
            picture = self.cutout(subject).view(found, window, size, "masked").pixels
        else:
            picture = Texture(subject.pixels, np.zeros(2)).window(window, size)
        return self.described([picture], self._relative(found.keypoints if found else None, subject.box))

    def normalized(self, subject: Subject) -> Descriptors:
        """Three faces, each laid flat as a square; eq. 4.5."""
        faces = self.cutout(subject).faces(self._size(_FACE_CELLS)[0], square=True)
        return self.described([faces[name].pixels for name in FACES])

    def retargeted(self, cutouts: Sequence[views.Cutout], query: Subject) -> Descriptors:
        """Training objects, and last the query itself, in the query's shape and pose; eq. 4.6."""
        assert query.found is not None
        warped = (
            cutout.view(query.found, _window(query.box), self._size(_WARP_CELLS), "masked")
            for cutout in (*cutouts, self.cutout(query))
        )
        return Descriptors.joined([self.described([view.pixels]) for view in warped])

    def synthesized(self, subject: Subject, turns_deg: Array, masked: bool) -> Descriptors:
        """The box as it is, then a new view for each of `turns_deg` (T, 2); eq. 4.7 and 4.10."""
        parts = [self.agnostic(subject, masked, _VIEW_CELLS)]
        if subject.found is not None and len(turns_deg):
            cutout = self.cutout(subject)
            for about_x, about_z in turns_deg:
                target = turned(subject.found, about_x, about_z)
                box = np.concatenate([target.bbox[:2], np.maximum(target.bbox[2:], 1)])
                view = cutout.view(
                    target, _window(box), self._size(_VIEW_CELLS), "masked" if masked else "inpainted"
                )
                parts.append(self.described([view.pixels], self._relative(target.keypoints, box)))
        return Descriptors.joined(parts)

    def cutout(self, subject: Subject) -> views.Cutout:
        assert subject.found is not None and self.shape is not None
        return views.cut_out(subject.pixels, subject.found, self.shape, CONTEXT)

    @property
    def _is_hog(self) -> bool:
        return self.extractor.identity.name == "hog"

    def _size(self, cells: tuple[int, int]) -> tuple[int, int]:
        side_px = self.extractor.cell_px * cells[0 if self._is_hog else 1]
        return side_px, side_px

    def _relative(self, keypoints: Array | None, box: Box) -> Points2D:
        if keypoints is None:
            return np.full((len(self.shape.mean) if self.shape else 0, 2), np.nan)
        return (keypoints[:, :2] - box[:2]) / box[2:]

    def described(self, pictures: Sequence[Pixels], landmarks: Points2D | None = None) -> Descriptors:
        kinds = zip(*(self._kinds(self.extractor(picture)) for picture in pictures), strict=True)
        return Descriptors(
            tuple(np.reshape(kind, (1, len(pictures), -1)).astype(np.float16) for kind in kinds),
            np.zeros((1, 0, 2), np.float32) if landmarks is None else landmarks[None].astype(np.float32),
        )

    def _kinds(self, grid: Array) -> tuple[Array, Array]:
        """HOG with and without the contrast's sign; or a network's mean, and its layout."""
        if self._is_hog:
            return grid[..., :DIRECTIONS], grid[..., DIRECTIONS:]
        some = np.ascontiguousarray(grid[..., :: -(-grid.shape[-1] // _LAYOUT_CHANNELS)])
        shares = cv2.resize(np.eye(len(grid)), (len(grid), _LAYOUT_CELLS), interpolation=cv2.INTER_AREA)
        return grid.mean(axis=(0, 1)), shares @ np.tensordot(shares, some, 1)


def turned(found: Detection, about_x_deg: float, about_z_deg: float) -> Detection:
    """Tipped about the camera's x axis, and turned about the object's own upright z; eq. 4.10."""
    x, z = Rotation.from_rotvec([[about_x_deg, 0, 0], [0, 0, about_z_deg]], degrees=True).as_matrix()
    return views.turned(found, x @ found.rotation @ z)


def turn_grid(rotations_deg: Sequence[float]) -> Array:
    """(T, 2) degrees about the camera's x and the object's z: every pair but the one that turns nothing."""
    steps = sorted({0.0, *rotations_deg, *(-degrees for degrees in rotations_deg)})
    return np.array([pair for pair in itertools.product(steps, steps) if any(pair)])


def _window(box: Box) -> Box:
    return boxes.grown(box, _MARGIN * box[2:])
