"""3D files: a photo's objects with their textures and camera, and a category's morphable shape."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from partlift import files
from partlift.arrays import Pixels
from partlift.data.detection import Detection
from partlift.render.mesh import gltf, wavefront
from partlift.render.mesh.textured import textured
from partlift.shape.morphable import ShapeModel

shapes_glb = gltf.morphable


def glb(pixels: Pixels, detections: Iterable[Detection], shapes: Mapping[str, ShapeModel]) -> bytes:
    """One glTF binary of a photo's objects as they stand before its camera. Box-only ones are left out."""
    return gltf.scene(textured(pixels, detections, shapes), pixels.shape[1::-1])


def write(
    path: files.PathLike,
    pixels: Pixels,
    detections: Iterable[Detection],
    shapes: Mapping[str, ShapeModel],
    inputs: Iterable[files.PathLike] = (),
) -> list[Path]:
    """Write `glb` to `path` (NAME.glb), and beside it the same as NAME.obj, NAME.mtl and their textures.

    Returns the files: none if no detection has a shape. Refuses to overwrite one of `inputs`.
    """
    path, meshes = Path(path), textured(pixels, detections, shapes)
    if not meshes:
        return []
    contents = {path.name: gltf.scene(meshes, pixels.shape[1::-1])} | wavefront.files(meshes, path.stem)
    written = [path.with_name(name) for name in contents]
    files.refuse_overwrite(written, inputs)
    for file, content in zip(written, contents.values(), strict=True):
        files.write_bytes(file, content)
    return written
