"""MobileNetV3-Large (Howard et al. 2019) as an ONNX graph, at a quarter of ResNet-18's cost."""

from collections.abc import Mapping

import numpy as np

from partlift.arrays import Array
from partlift.features.graph import Graph

# Each stage's blocks, the stride of its first, and its activation. Stages 3 and 4 have cells of 16 pixels.
_STAGES = {
    1: (2, 2, "Relu"),
    2: (3, 2, "Relu"),
    3: (4, 2, "HardSwish"),
    4: (2, 1, "HardSwish"),
    5: (3, 2, "HardSwish"),
}
_TAP_GAINS = {2: 0.5, 3: 0.7, 4: 1.0, 5: 1.0}  # Early stages place a part, and late ones know it.


def build(graph: Graph, weights: Mapping[str, Array], image: str) -> str:
    """Add the network for a normalised `image` (1, 3, H, W); the output is (1, H/16, W/16, channels)."""

    def conv(x: str, at: str, name: str, norm: int, stride: int = 1) -> str:
        return graph.normalised_conv(x, weights, f"{at}{name}", f"{at}bn{norm}", stride)

    def excited(x: str, at: str) -> str:
        def dense(y: str, name: str) -> str:
            return graph.op("Conv", y, weights[f"{at}se.{name}.weight"], weights[f"{at}se.{name}.bias"])

        squeezed = graph.op("Relu", dense(graph.op("GlobalAveragePool", x), "conv_reduce"))
        return graph.op("Mul", x, graph.op("HardSigmoid", dense(squeezed, "conv_expand"), alpha=1 / 6))

    def block(x: str, at: str, stride: int, activation: str) -> str:
        y = graph.op(activation, conv(x, at, "conv_pw", 1))
        y = graph.op(activation, conv(y, at, "conv_dw", 2, stride))
        return conv(excited(y, at) if f"{at}se.conv_reduce.weight" in weights else y, at, "conv_pwl", 3)

    x, at = graph.op("HardSwish", conv(image, "", "conv_stem", 1, 2)), "blocks.0.0."
    x = graph.op("Add", x, conv(graph.op("Relu", conv(x, at, "conv_dw", 1)), at, "conv_pw", 2))
    ends = []
    for stage, (blocks, stride, activation) in _STAGES.items():
        x = block(x, f"blocks.{stage}.0.", stride, activation)
        for index in range(1, blocks):
            x = graph.op("Add", x, block(x, f"blocks.{stage}.{index}.", 1, activation))
        ends.append(x)

    def tap(stage: int) -> str:
        x, channels = ends[stage - 1], len(weights[f"blocks.{stage}.0.bn3.weight"])
        if stage == 2:
            x, channels = graph.op("SpaceToDepth", x, blocksize=2), 4 * channels
        x = graph.op("Transpose", x, perm=[0, 2, 3, 1])
        return graph.op("LayerNormalization", x, np.full(channels, _TAP_GAINS[stage]))

    *fine, coarse = map(tap, _TAP_GAINS)
    size = graph.op("Concat", graph.op("Shape", fine[-1], end=3), graph.op("Shape", coarse, start=3), axis=0)
    centred = {"mode": "linear", "coordinate_transformation_mode": "asymmetric"}
    return graph.op("Concat", *fine, graph.op("Resize", coarse, "", "", size, **centred), axis=3)
