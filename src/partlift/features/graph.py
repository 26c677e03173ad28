"""Writing an ONNX graph as ordinary function calls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from partlift.arrays import Array

_RUNTIME_OPS = {"BiasGelu", "DynamicQuantizeMatMul", "MultiHeadAttention"}  # ONNX Runtime's fused operators.
# Weights take 7 bits: without VNNI, a CPU adds pairs of 8-bit products in 16 bits, and 8 would saturate.
_WEIGHT_LEVELS = 64


class Graph:
    """Each call adds one node. Its inputs are arrays, or the names that earlier calls returned."""

    def __init__(self, int8: bool) -> None:
        self._int8 = int8
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: list[int | None]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output, domain = f"node{len(self._nodes)}", "com.microsoft" if kind in _RUNTIME_OPS else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def linear(self, x: str, weight: Array, bias: Array) -> str:
        """`x @ weight + bias`, in the graph's precision."""
        if not self._int8:
            return self.op("Add", self.op("MatMul", x, weight), bias)
        step = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LEVELS
        return self.op("DynamicQuantizeMatMul", x, np.rint(weight / step).astype(np.int8), step, "", bias)

    def normalised_conv(self, x: str, weights: Mapping[str, Array], name: str, norm: str, stride: int) -> str:
        """A convolution, full or depthwise, with the batch norm that follows it folded in."""
        kernel = weights[f"{name}.weight"]
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
        layout = {"strides": [stride] * 2, "pads": [kernel.shape[-1] // 2] * 4}
        groups = len(kernel) if kernel.shape[1] == 1 else 1
        return self.op("Conv", x, kernel * gain[:, None, None, None], bias, group=groups, **layout)

    def serialized(self, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "features", self._inputs, [result], self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def _constant(self, value: Array) -> str:
        if value.dtype != np.int8:  # Shapes and axes must have 64 bits, and NumPy 1 on Windows gives them 32.
            value = value.astype(np.float32 if value.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name
