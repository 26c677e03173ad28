import io
import json
import os
import struct
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from partlift import Detection, InputError
from partlift.render import mesh, scenes
from tests.render import cuboids

BOX = replace(cuboids.detection(35, 25), category='crate "箱"\nf 1 2 3')
PHOTO = cuboids.render(BOX, cuboids.printed(0))
SHAPES = {BOX.category: cuboids.SHAPE}
SIGN = Detection(category="sign", category_id=2, score=1, bbox=BOX.bbox)
BASIS = np.random.default_rng(0).normal(0, 0.02, (3, 8, 3))
MORPHING = cuboids.shape_of(cuboids.CORNERS * (1, 0.4, 0.3), "learned", basis=BASIS)


def opened(glb):
    """The document, and readers of its buffer views and accessors."""
    length = struct.unpack_from("<I", glb, 12)[0]
    document, buffer = json.loads(glb[20 : 20 + length]), glb[28 + length :]

    def view(index):
        entry = document["bufferViews"][index]
        return buffer[entry["byteOffset"] :][: entry["byteLength"]]

    def array(index):
        entry = document["accessors"][index]
        kind = "<f4" if entry["componentType"] == 5126 else "<u4"
        return np.frombuffer(view(entry["bufferView"]), kind).reshape(entry["count"], -1)

    return document, view, array


def assert_looks_like_the_photo(vertices, faces, uv, texture, focal_px):
    """Each triangle that faces a viewer at the origin has the colour that the photo has there."""
    a, b, c = vertices[faces.T]
    centres = (a + b + c) / 3
    front = (np.cross(b - a, c - a) * centres).sum(axis=1) < 0
    x, y = (128 + focal_px * centres[front, :2] * (1, -1) / -centres[front, 2:]).astype(int).T
    u, v = (uv[faces[front]].mean(axis=1) * texture.size).astype(int).T
    assert front.mean() == 0.5
    assert np.percentile(np.abs(np.asarray(texture)[v, u].astype(int) - PHOTO[y, x]), 80) < 6


def test_the_gltf_seen_through_its_own_camera_is_the_photo():
    document, view, array = opened(mesh.glb(PHOTO, [BOX, SIGN], SHAPES))
    assert [node["name"] for node in document["nodes"]] == [BOX.category, "camera"]
    (primitive,) = document["meshes"][0]["primitives"]
    matrix = np.reshape(document["nodes"][0]["matrix"], (4, 4))
    assert_looks_like_the_photo(
        array(primitive["attributes"]["POSITION"]) @ matrix[:3, :3] + matrix[3, :3],
        array(primitive["indices"]).reshape(-1, 3),
        array(primitive["attributes"]["TEXCOORD_0"]),
        Image.open(io.BytesIO(view(document["images"][0]["bufferView"]))),
        128 / np.tan(document["cameras"][0]["perspective"]["yfov"] / 2),
    )


def test_the_second_object_of_an_obj_is_the_photo_too_whatever_the_names(tmp_path):
    mesh.write(tmp_path / "my #1.photo.glb", PHOTO, [cuboids.detection(9, 9), BOX, BOX], SHAPES)

    def rows(name, key):
        lines = (tmp_path / name).read_text("utf-8").splitlines()
        return [line.split()[1:] for line in lines if line.split()[0] == key]

    ((library,),) = rows("my #1.photo.obj", "mtllib")
    faces = np.array(
        [[int(corner.split("/")[0]) - 1 for corner in row] for row in rows("my #1.photo.obj", "f")]
    )
    assert_looks_like_the_photo(
        np.array(rows("my #1.photo.obj", "v"), float),
        faces[len(faces) // 2 :],
        np.array(rows("my #1.photo.obj", "vt"), float) * (1, -1) + (0, 1),
        Image.open(tmp_path / rows(library, "map_Kd")[1][0]),
        BOX.intrinsics.fx,
    )


def test_nothing_is_written_over_an_input_or_without_a_shape(tmp_path):
    assert mesh.write(tmp_path / "a.glb", PHOTO, [SIGN], SHAPES) == []
    mine = tmp_path / "a.texture1.jpg"
    mine.write_bytes(b"a photo")
    with pytest.raises(InputError, match="also an input"):
        mesh.write(tmp_path / "a.glb", PHOTO, [BOX], SHAPES, inputs=[mine])
    assert list(tmp_path.iterdir()) == [mine]


def test_morph_targets_give_the_shapes_instances_with_y_up_and_the_front_along_z():
    document, _, array = opened(mesh.shapes_glb({"car": MORPHING}))
    surface, weights = document["meshes"][0]["primitives"][0], np.array([1, -2, 0.5])
    targets = np.array([array(target["POSITION"]) for target in surface["targets"]])
    left, up, forward = (array(surface["attributes"]["POSITION"]) + np.tensordot(weights, targets, 1)).T
    np.testing.assert_allclose(np.column_stack([forward, left, up]), MORPHING.instance(weights), atol=1e-6)


@pytest.mark.skipif("GLTF_VALIDATOR" not in os.environ, reason="GLTF_VALIDATOR is not set")
@pytest.mark.parametrize("kind", ["cuboid", "trucks", "empty", "shapes"])
def test_the_khronos_validator_finds_no_error_or_warning(kind):
    scene = list(scenes.stills(3))[-1]
    truck = cuboids.shape_of(scene.truth[0].shape_3d, "learned", scenes.TRUCK.mirror)
    glb = {
        "cuboid": lambda: mesh.glb(PHOTO, [BOX], SHAPES),
        "trucks": lambda: mesh.glb(scene.pixels, scene.truth, {"truck": truck}),
        "empty": lambda: mesh.glb(PHOTO, [], SHAPES),
        "shapes": lambda: mesh.shapes_glb({"car": MORPHING, "truck": truck}, [scenes.TRUCK]),
    }[kind]()
    script = """require(process.env.GLTF_VALIDATOR)
        .validateBytes(new Uint8Array(require("fs").readFileSync(0)))
        .then(report => console.log(JSON.stringify(report.issues)))"""
    issues = json.loads(
        subprocess.run(["node", "-e", script], input=glb, capture_output=True, check=True).stdout
    )
    assert (issues["numErrors"], issues["numWarnings"]) == (0, 0), issues["messages"]
