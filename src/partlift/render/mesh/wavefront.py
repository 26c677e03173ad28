"""Wavefront OBJ, with its material library and textures."""

import re
from collections.abc import Sequence

from partlift.render.mesh.textured import Textured


def files(meshes: Sequence[Textured], stem: str) -> dict[str, bytes]:
    """File names and contents. OBJ has no camera, so the objects are placed before one at the origin."""
    camera = meshes[0].found.intrinsics
    assert camera is not None
    # The format has no quoting, and readers end a file's name at a space or a comment. With `~` escaped too,
    # two photos never share a name.
    plain = re.sub(r"[\s#%~]|^-", lambda match: f"~{ord(match[0]):02x}", stem)
    lines = [
        "# The camera is at the origin, and looks down -z with y up.",
        f"# fx {camera.fx:g} fy {camera.fy:g} cx {camera.cx:g} cy {camera.cy:g}",
        f"mtllib {plain}.mtl",
    ]
    library, textures, first = [], {}, 1
    for number, mesh in enumerate(meshes, 1):
        name, texture = re.sub(r"\W", "_", f"{mesh.found.category}_{number}"), f"{plain}.texture{number}.jpg"
        textures[texture] = mesh.jpeg
        library += [f"newmtl {name}", "Kd 1 1 1", "Ks 0 0 0", f"map_Kd {texture}"]
        lines += [f"o {name}", f"usemtl {name}"]
        lines += [f"v {x:.7g} {y:.7g} {z:.7g}" for x, y, z in mesh.viewer_from_object.apply(mesh.vertices)]
        lines += [f"vt {u:.6f} {1 - v:.6f}" for u, v in mesh.uv]
        lines += [f"f {a}/{a} {b}/{b} {c}/{c}" for a, b, c in (mesh.faces + first).tolist()]
        first += len(mesh.vertices)
    return textures | {f"{plain}.mtl": _text(library), f"{stem}.obj": _text(lines)}


def _text(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
