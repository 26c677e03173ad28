"""Frozen networks on ONNX Runtime. Each graph is built once from the published weights, and cached."""

import contextlib
import importlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import platformdirs

from partlift.arrays import Array, Pixels
from partlift.errors import InputError
from partlift.features.protocol import Identity
from partlift.features.sessions import require_device, session
from partlift.features.weights import Release
from partlift.files import write_bytes
from partlift.options import RuntimeOptions

_GRAPH_VERSION = 1  # Names the cached graphs: raise it with any change to how they are built.
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None] * 255
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None] * 255


@dataclass(frozen=True)
class _Backbone:
    module: str
    cell_px: int
    precision: str
    release: Release


_BACKBONES = {
    "dinov2": _Backbone(
        "dinov2",
        14,
        "int8",
        Release(
            "facebook/dinov2-small",
            "ed25f3a31f01632728cabb09d1542f84ab7b0056",
            "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        ),
    ),
    "dinov2-base": _Backbone(
        "dinov2",
        14,
        "int8",
        Release(
            "facebook/dinov2-base",
            "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
            "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
        ),
    ),
    "mobilenet": _Backbone(
        "mobilenet",
        16,
        "float32",
        Release(
            "timm/mobilenetv3_large_100.ra_in1k",
            "96f46a1c52932f27492dff66c72378eb99b443a7",
            "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
        ),
    ),
    "resnet18": _Backbone(
        "resnet",
        16,
        "float32",
        Release(
            "timm/resnet18.a1_in1k",
            "491b427b45c94c7fb0e78b5474cc919aff584bbf",
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        ),
    ),
}


def _build(backbone: _Backbone, weights: Path | None) -> bytes:
    from safetensors.numpy import load_file

    from partlift.features.graph import Graph

    graph = Graph(int8=backbone.precision == "int8")
    build = importlib.import_module(f"partlift.features.{backbone.module}").build
    image = graph.input("image", [1, 3, None, None])
    return graph.serialized(build(graph, load_file(backbone.release.locate(weights)), image))


def _graph(name: str, backbone: _Backbone, weights: Path | None) -> bytes:
    file_name = f"{name}-{backbone.release.revision[:12]}-{backbone.precision}-{_GRAPH_VERSION}.onnx"
    cached = platformdirs.user_cache_path("partlift") / file_name
    with contextlib.suppress(OSError):
        return cached.read_bytes()
    graph = _build(backbone, weights)
    with contextlib.suppress(InputError, OSError):  # Without a writable cache, each run builds the graph.
        write_bytes(cached, graph)
    return graph


class Network:
    """An `Extractor`. Pictures run one at a time, so that int8 scales never depend on batch mates."""

    def __init__(self, name: str, runtime: RuntimeOptions) -> None:
        if name not in _BACKBONES:
            raise InputError(f'there are no features "{name}". Choose hog, {", ".join(_BACKBONES)}.')
        backbone = _BACKBONES[name]
        self.identity = Identity(name, backbone.release.revision, backbone.precision)
        self.cell_px = backbone.cell_px
        require_device(runtime)
        # The int8 operators are the CPU's alone. Heads work on either precision, so the identity is the same.
        running = backbone if runtime.device == "cpu" else replace(backbone, precision="float32")
        self._session = session(_graph(name, running, runtime.weights), runtime)

    def __call__(self, pixels: Pixels) -> Array:
        image = (np.ascontiguousarray(pixels.transpose(2, 0, 1)) - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        return self._session.run(None, {"image": image[None]})[0][0]
