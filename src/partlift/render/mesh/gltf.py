"""Binary glTF 2.0."""

import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.data import calibration
from partlift.data.dataset import Category
from partlift.render.mesh.textured import Textured
from partlift.shape.morphable import ShapeModel

_FLOAT, _UNSIGNED_INT, _VERTEX_DATA, _INDEX_DATA = 5126, 5125, 34962, 34963
_POINTS, _LINES, _TRIANGLES = 0, 1, 4
_LINEAR, _CLAMP = 9729, 33071
_UNLIT = "KHR_materials_unlit"  # The photo has its own light in it already.
_GLTF_AXES = [1, 2, 0]  # A glTF model has its left along x, its top along y and its front along z.
_SPACING = 1.5  # Between the shapes of several categories, in model units.


def scene(meshes: Sequence[Textured], photo_size: tuple[int, ...]) -> bytes:
    """The meshes, each a node whose transform is its pose, and the photo's camera at the origin."""
    file = _File()
    for mesh in meshes:
        found, pose = mesh.found, mesh.viewer_from_object
        image = file.add("images", bufferView=file.view(mesh.jpeg), mimeType="image/jpeg")
        # Without mipmaps, so that neighbouring charts do not bleed into each other.
        sampler = file.add("samplers", magFilter=_LINEAR, minFilter=_LINEAR, wrapS=_CLAMP, wrapT=_CLAMP)
        texture = {"index": file.add("textures", source=image, sampler=sampler)}
        colour = {"baseColorTexture": texture, "metallicFactor": 0}
        material = file.add("materials", pbrMetallicRoughness=colour, extensions={_UNLIT: {}})
        attributes = {"POSITION": file.vertices(mesh.vertices), "TEXCOORD_0": file.vertices(mesh.uv)}
        primitive = {"attributes": attributes, "indices": file.indices(mesh.faces), "material": material}
        facts = {"score": float(found.score), "unit": found.unit, "landmarks_3d": found.landmarks_3d.tolist()}
        file.add(
            "nodes",
            name=found.category,
            mesh=file.add("meshes", primitives=[primitive]),
            matrix=np.vstack([np.column_stack([pose.rotation, pose.translation]), (0, 0, 0, 1)])
            .T.ravel()
            .tolist(),
            extras=facts | {"landmark_names": found.landmark_names},
        )
    if meshes and (camera := meshes[0].found.intrinsics):
        width, height = photo_size
        lens = {
            "yfov": 2 * np.arctan(height / 2 / camera.fy),
            "aspectRatio": width / height * camera.fy / camera.fx,
            "znear": 0.02 * min(float(mesh.found.translation[2]) for mesh in meshes),
        }
        exact = calibration.to_record(camera) | {"width": width, "height": height}
        file.add(
            "nodes",
            name="camera",
            camera=file.add("cameras", type="perspective", perspective=lens, extras=exact),
        )
        file.document["extensionsUsed"] = [_UNLIT]
    return file.packed()


def morphable(shapes: Mapping[str, ShapeModel], categories: Iterable[Category] = ()) -> bytes:
    """Each mean shape's surface, landmarks and skeleton, side by side, with its basis as morph targets.

    A target's weight of 1 is one standard deviation.
    """
    file, known = _File(), {category.name: category for category in categories}
    clay = {"baseColorFactor": (0.3, 0.55, 0.8, 1), "metallicFactor": 0, "roughnessFactor": 0.7}
    ink = {"baseColorFactor": (0.01, 0.01, 0.02, 1), "metallicFactor": 0}
    for place, (name, shape) in enumerate(shapes.items()):
        category = known.get(name, Category(0, name))
        shared: dict[str, Any] = {"attributes": {"POSITION": file.vertices(shape.mean[:, _GLTF_AXES])}}
        morphing: dict[str, Any] = {}
        if len(shape.basis):
            shared["targets"] = [{"POSITION": file.vertices(mode[:, _GLTF_AXES])} for mode in shape.basis]
            names = [f"mode {number + 1}" for number in range(len(shape.basis))]
            morphing = {"weights": [0] * len(names), "extras": {"targetNames": names}}
        parts = (
            (_TRIANGLES, shape.faces, clay),
            (_LINES, np.array(category.edges or shape.edges), ink),
            (_POINTS, np.arange(len(shape.mean)), ink),
        )
        primitives = [
            shared
            | {
                "mode": mode,
                "indices": file.indices(indices),
                "material": file.add("materials", pbrMetallicRoughness=colour),
            }
            for mode, indices, colour in parts
            if len(indices)
        ]
        file.add(
            "nodes",
            name=name,
            mesh=file.add("meshes", primitives=primitives, **morphing),
            translation=(_SPACING * place, 0, 0),
            extras={"landmark_names": category.landmarks},
        )
    return file.packed()


class _File:
    """A document and its one buffer. Each method adds an entry and returns its index."""

    def __init__(self) -> None:
        self.document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "partlift"}}
        self._buffer = bytearray()

    def add(self, table: str, /, **entry: Any) -> int:
        self.document.setdefault(table, []).append(entry)
        return len(self.document[table]) - 1

    def view(self, content: bytes, **fields: Any) -> int:
        index = self.add(
            "bufferViews", buffer=0, byteOffset=len(self._buffer), byteLength=len(content), **fields
        )
        self._buffer += content + bytes(-len(content) % 4)
        return index

    def vertices(self, values: Array) -> int:
        values = values.astype("<f4")
        return self.add(
            "accessors",
            bufferView=self.view(values.tobytes(), target=_VERTEX_DATA),
            componentType=_FLOAT,
            type=f"VEC{values.shape[1]}",
            count=len(values),
            min=values.min(axis=0).tolist(),
            max=values.max(axis=0).tolist(),
        )

    def indices(self, values: Array) -> int:
        view = self.view(values.astype("<u4").tobytes(), target=_INDEX_DATA)
        return self.add(
            "accessors", bufferView=view, componentType=_UNSIGNED_INT, type="SCALAR", count=values.size
        )

    def packed(self) -> bytes:
        document, binary = self.document | {"scene": 0, "scenes": [{}]}, b""
        if self._buffer:
            document["scenes"] = [{"nodes": list(range(len(self.document["nodes"])))}]
            document["buffers"] = [{"byteLength": len(self._buffer)}]
            binary = struct.pack("<I4s", len(self._buffer), b"BIN\0") + self._buffer
        text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
