"""Photographing trucks and props on a stage, and reading the truth off the depth buffer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from partlift.arrays import Array, Pixels, Points2D
from partlift.data.dataset import UNLABELLED, Label, Photo
from partlift.data.detection import Detection, Visibility
from partlift.geometry import boxes
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, Viewpoint
from partlift.render.raster import Raster, rasterize
from partlift.render.scenes.solids import Solid, joined
from partlift.render.scenes.truck import TRUCK, Truck

_ZOOM = 2  # Samples along a pixel's side.
_SLACK_M = 0.12  # A landmark this far behind the nearest surface is still on it.
_LEAST_SHOWN = 0.3  # A truck of which a smaller share shows is a crowd: neither an object nor background.


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture with its labels in `photo`, and in `truth` the perfect result for each that is no crowd."""

    pixels: Pixels
    photo: Photo
    truth: tuple[Detection, ...]


@dataclass(frozen=True, eq=False)
class Stage:
    """All that stands still. The world has z up from the ground; `sun` is the unit vector towards it."""

    camera: Camera
    camera_from_world: Pose
    backdrop: Pixels
    sun: Array
    props: tuple[Solid, ...]

    def photograph(
        self, trucks: Sequence[tuple[Truck, Pose]], number: int, *, tracked: bool = False
    ) -> Scene:
        """The scene with each truck at its pose in the world. A track id is the truck's place, from 1."""
        height, width = self.backdrop.shape[:2]
        solids = [truck.solid.moved(pose) for truck, pose in trucks]
        world = joined([*solids, *self.props])
        raster = self._raster(world, _ZOOM)
        starts = np.cumsum([0] + [len(solid.faces) for solid in solids]).tolist()
        labels, truth = [], []
        for index, (truck, pose) in enumerate(trucks):
            shown = (raster.face >= starts[index]) & (raster.face < starts[index + 1])
            if not shown.any():
                continue
            found = replace(
                self._truth(truck, pose, raster, shown),
                image_id=number,
                annotation_id=100 * number + index,
                track_id=index + 1 if tracked else None,
            )
            outline = self._project(solids[index].vertices)[0].astype(np.float32)
            whole = cv2.contourArea(cv2.convexHull(outline))
            crowd = bool(np.count_nonzero(shown) < _LEAST_SHOWN * whole * _ZOOM**2)
            labels.append(_label(found, 100 * number + index, crowd, (width, height)))
            truth += [] if crowd else [found]
        name = f"images/{number:04d}.jpg"
        photo = Photo(number, name, Path(name), width, height, tuple(labels), self.camera)
        return Scene(self._shaded(world, raster), photo, tuple(truth))

    def _project(self, in_world: Array) -> tuple[Points2D, Array]:
        in_camera = self.camera_from_world.apply(in_world)
        return self.camera.project(in_camera), in_camera[:, 2]

    def _raster(self, solid: Solid, zoom: float) -> Raster:
        points_px, depth = self._project(solid.vertices)
        height, width = self.backdrop.shape[:2]
        return rasterize(points_px * zoom, depth, solid.faces, (round(width * zoom), round(height * zoom)))

    def _shaded(self, world: Solid, raster: Raster) -> Pixels:
        size = self.backdrop.shape[1::-1]
        a, b, c = np.moveaxis(world.vertices[world.faces], 1, 0)
        normals = np.cross(b - a, c - a)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        eye = -self.camera_from_world.translation @ self.camera_from_world.rotation
        normals *= np.sign(np.einsum("fi,fi->f", normals, eye - a))[:, None]
        light = 0.64 + 0.1 * normals[:, 2] + 0.36 * np.maximum(normals @ self.sun, 0)
        palette = np.zeros((len(light) + 1, 4), np.uint8)  # The last row, clear, is for face -1.
        palette[:-1, :3], palette[:-1, 3] = np.minimum(world.colours * light[:, None], 255), 255
        samples = palette.view(np.uint32).take(raster.face)[..., None].view(np.uint8)
        layer = cv2.resize(samples, size, interpolation=cv2.INTER_AREA)

        flattened = world.vertices - np.outer(world.vertices[:, 2] / self.sun[2], self.sun)
        shadow = self._raster(replace(world, vertices=flattened), 1).face >= 0
        lit = cv2.GaussianBlur(255 - shadow * np.uint8(110), (0, 0), size[0] / 250)
        showing = cv2.multiply(lit, 255 - layer[..., 3], scale=1 / 255)
        behind = cv2.multiply(self.backdrop, cv2.cvtColor(showing, cv2.COLOR_GRAY2RGB), scale=1 / 255)
        return cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))

    def _truth(self, truck: Truck, world_from_object: Pose, raster: Raster, shown: Array) -> Detection:
        pose = Pose(
            self.camera_from_world.rotation @ world_from_object.rotation,
            self.camera_from_world.apply(world_from_object.translation[None])[0],
        )
        points_px, depth = self._project(world_from_object.apply(truck.landmarks))
        seen = raster.sees(points_px * _ZOOM, depth, _SLACK_M)
        # The truck alone, in a frame of its own, tells what would be hidden even with nothing else there.
        outline_px, outline_depth = self._project(world_from_object.apply(truck.solid.vertices))
        frame = boxes.around(outline_px)
        zoom = 160 / boxes.longer_side(frame)
        alone = rasterize((outline_px - frame[:2]) * zoom + 1, outline_depth, truck.solid.faces, (162, 162))
        clear = alone.sees((points_px - frame[:2]) * zoom + 1, depth, _SLACK_M)
        visibility: list[Visibility] = [
            "visible" if is_seen else "occluded" if is_clear else "self_occluded"
            for is_seen, is_clear in zip(seen, clear, strict=True)
        ]
        return Detection(
            category=TRUCK.name,
            category_id=TRUCK.id,
            score=1.0,
            bbox=np.array(cv2.boundingRect(shown.view(np.uint8))) / _ZOOM,
            keypoints=np.column_stack([points_px, 1 + seen]),
            landmark_names=TRUCK.landmarks,
            visibility=tuple(visibility),
            sigma=np.zeros(len(seen)),
            viewpoint=Viewpoint.of(pose.sight_from_object),
            shape_3d=truck.landmarks,
            landmarks_3d=truck.landmarks,
            rotation=pose.rotation,
            translation=pose.translation,
            intrinsics=self.camera,
            pose_covariance=np.zeros((6, 6)),
            size=np.ptp(truck.landmarks, axis=0),
            unit="metre",
        )


def _label(found: Detection, label_id: int, crowd: bool, size: tuple[int, int]) -> Label:
    """What a careful person would mark: every landmark within the frame, hidden or not."""
    assert found.viewpoint is not None
    marked = boxes.contains(np.array([0, 0, *size]), found.keypoints[:, :2]) & (not crowd)
    extra = {
        "viewpoint": asdict(found.viewpoint),
        "translation": found.translation.tolist(),
        "size": found.size.tolist(),
        "landmarks_3d": found.landmarks_3d.tolist(),
    } | ({} if found.track_id is None else {"track_id": found.track_id})
    flags = np.where(marked, found.keypoints[:, 2], UNLABELLED).astype(int)
    return Label(
        label_id, TRUCK.name, found.bbox, found.keypoints[:, :2] * marked[:, None], flags, crowd, extra
    )
