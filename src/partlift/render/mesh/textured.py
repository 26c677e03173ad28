"""A detection as a textured mesh, which is what both file formats hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Pixels, Points2D, Points3D
from partlift.data import encoding
from partlift.data.detection import Detection
from partlift.geometry.pose import Pose
from partlift.render.views import cut_out
from partlift.shape.morphable import ShapeModel

_VIEWER_FROM_CAMERA = np.diag([1.0, -1, -1])  # 3D viewers have y up, and look down -z.


@dataclass(frozen=True, eq=False)
class Textured:
    found: Detection
    vertices: Points3D  # (V, 3) in the object frame
    faces: Array  # (F, 3) anticlockwise from outside
    uv: Points2D  # (V, 2) in 0..1, from the texture's top left corner
    jpeg: bytes

    @property
    def viewer_from_object(self) -> Pose:
        return Pose(_VIEWER_FROM_CAMERA @ self.found.rotation, _VIEWER_FROM_CAMERA @ self.found.translation)


def textured(
    pixels: Pixels, detections: Iterable[Detection], shapes: Mapping[str, ShapeModel]
) -> list[Textured]:
    """The mesh of each detection that has a shape."""
    meshes = []
    for found in detections:
        if found.category not in shapes or found.intrinsics is None:
            continue
        cutout = cut_out(pixels, found, shapes[found.category], context=0)
        grid, atlas = cutout.surface.grid, cutout.skin.atlas.texels
        uv = grid.atlas_px(cutout.skin.chart_px) / atlas.shape[1::-1]
        meshes.append(Textured(found, cutout.surface.vertices, grid.faces, uv, encoding.jpeg(atlas)))
    return meshes
