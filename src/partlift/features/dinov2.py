"""DINOv2 (Oquab et al. 2023) as an ONNX graph.

A few channels of a transformer's residual stream are far larger than the rest, and take all of an
8-bit range for themselves. So the stream is kept in a rotated basis, where each channel has a little of
every one (the idea of QuaRot, Ashkboos et al. 2024). The rotation, the norms' gains and the layer scales
all fold into the weights, and cost nothing to run.
"""

from collections.abc import Mapping

import numpy as np

from partlift.arrays import Array
from partlift.features.graph import Graph

_TAPS = (6, 9, 12)  # Early layers know where a part is, and late ones which part it is.
_PATCH_PX = 14
_HEAD_CHANNELS = 64


def _spreading_rotation(channels: int) -> Array:
    """An orthogonal matrix with even entries that keeps the all-ones vector, and so commutes with a norm."""
    index = np.arange(channels)
    # A chirp's spectrum has modulus 1 everywhere, so its circulant matrix is orthogonal.
    spectrum = np.exp(1j * np.pi * (index[: channels // 2 + 1] ** 2 * 4 / channels) ** 1.01)
    spectrum[[0, -1]] = 1
    return np.fft.irfft(spectrum, channels)[(index[:, None] - index) % channels].astype(np.float32)


def build(graph: Graph, weights: Mapping[str, Array], image: str) -> str:
    """Add the network for a normalised `image` (1, 3, H, W); the output is (1, H/14, W/14, channels)."""
    channels = weights["layernorm.weight"].size
    turn = _spreading_rotation(channels)

    def norm(x: str) -> str:
        return graph.op("LayerNormalization", x, np.ones(channels), np.zeros(channels), epsilon=1e-6)

    def after_norm(norm_name: str, name: str) -> tuple[Array, Array]:
        weight = weights[f"{name}.weight"].T
        bias = weights[f"{norm_name}.bias"] @ weight + weights[f"{name}.bias"]
        return turn.T @ (weights[f"{norm_name}.weight"][:, None] * weight), bias

    def into_stream(name: str, scale_name: str) -> tuple[Array, Array]:
        scale = weights[f"{scale_name}.lambda1"]
        return (weights[f"{name}.weight"].T * scale) @ turn, (weights[f"{name}.bias"] * scale) @ turn

    def block(x: str, at: str) -> str:
        parts = [
            after_norm(f"{at}.norm1", f"{at}.attention.attention.{n}") for n in ("query", "key", "value")
        ]
        normed = norm(x)
        projected = [graph.linear(normed, *part) for part in parts]
        mixed = graph.op("MultiHeadAttention", *projected, num_heads=channels // _HEAD_CHANNELS)
        weight, bias = into_stream(f"{at}.attention.output.dense", f"{at}.layer_scale1")
        x = graph.op("Add", x, graph.linear(mixed, weight, bias))
        weight, bias = after_norm(f"{at}.norm2", f"{at}.mlp.fc1")
        hidden = graph.op("BiasGelu", graph.linear(norm(x), weight, bias), 0 * bias)
        # A few tokens are enormous here, so each is scaled to its own peak before it is rounded.
        peak = graph.op("Max", graph.op("ReduceMax", hidden, np.array([-1])), np.array(1.0))
        weight, bias = into_stream(f"{at}.mlp.fc2", f"{at}.layer_scale2")
        out = graph.op("Mul", graph.linear(graph.op("Div", hidden, peak), weight, 0 * bias), peak)
        return graph.op("Add", x, graph.op("Add", out, bias))

    patch = "embeddings.patch_embeddings.projection"
    kernel = np.tensordot(turn.T, weights[f"{patch}.weight"], 1)
    grid = graph.op("Conv", image, kernel, weights[f"{patch}.bias"] @ turn, strides=[_PATCH_PX] * 2)
    positions = weights["embeddings.position_embeddings"][0] @ turn
    side = round(np.sqrt(len(positions) - 1))
    grid = graph.op("Transpose", grid, perm=[0, 2, 3, 1])

    def resampling(axis: int) -> str:
        # Resizing a unit matrix and multiplying by it is 50 times faster than resizing every channel.
        size = graph.op("Concat", graph.op("Shape", grid, start=axis, end=axis + 1), np.array([side]), axis=0)
        return graph.op("Resize", np.eye(side), "", "", size, mode="cubic")

    rows = graph.op("MatMul", resampling(1), positions[1:].reshape(side, -1))
    rows = graph.op("Reshape", rows, np.array([-1, side, channels]))
    grid = graph.op("Add", grid, graph.op("MatMul", resampling(2), rows))
    class_token = weights["embeddings.cls_token"] @ turn + positions[0]
    x = graph.op("Concat", class_token, graph.op("Reshape", grid, np.array([1, -1, channels])), axis=1)

    taps = []
    for layer in range(max(_TAPS)):
        x = block(x, f"encoder.layer.{layer}")
        if layer + 1 in _TAPS:
            taps.append(norm(x))
    tokens = graph.op("Slice", graph.op("Concat", *taps, axis=2), *np.array([[1], [2**31], [1]]))
    shape = graph.op("Concat", graph.op("Shape", grid, end=3), np.array([-1]), axis=0)
    return graph.op("Reshape", tokens, shape)
