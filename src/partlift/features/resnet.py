"""ResNet-18 (He et al. 2016) up to its third stage, as an ONNX graph."""

from collections.abc import Mapping

from partlift.arrays import Array
from partlift.features.graph import Graph


def build(graph: Graph, weights: Mapping[str, Array], image: str) -> str:
    """Add the network for a normalised `image` (1, 3, H, W); the output is (1, H/16, W/16, channels)."""

    def conv(x: str, name: str, norm_name: str, stride: int = 1) -> str:
        return graph.normalised_conv(x, weights, name, norm_name, stride)

    def block(x: str, at: str) -> str:
        shrinks = f"{at}.downsample.0.weight" in weights
        y = graph.op("Relu", conv(x, f"{at}.conv1", f"{at}.bn1", 2 if shrinks else 1))
        shortcut = conv(x, f"{at}.downsample.0", f"{at}.downsample.1", 2) if shrinks else x
        return graph.op("Relu", graph.op("Add", conv(y, f"{at}.conv2", f"{at}.bn2"), shortcut))

    x = graph.op("Relu", conv(image, "conv1", "bn1", 2))
    stages = [graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)]
    for stage in (1, 2, 3):
        stages.append(block(block(stages[-1], f"layer{stage}.0"), f"layer{stage}.1"))
    both = graph.op("Concat", graph.op("SpaceToDepth", stages[2], blocksize=2), stages[3], axis=1)
    return graph.op("Transpose", both, perm=[0, 2, 3, 1])
