"""Writes a transformer as an ONNX graph of ONNX Runtime's fused int8 operators."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

FUSED = "com.microsoft"
EPSILON = 1e-6
GELU_DIP = np.array(0.171, np.float32)  # No GELU output is lower than minus this.


@dataclass(frozen=True)
class Layer:
    """A linear layer, whose weight is (inputs, outputs), or a layer norm's gain and bias."""

    weight: np.ndarray
    bias: np.ndarray

    def scaled(self, gain: np.ndarray) -> "Layer":
        """This layer with its outputs multiplied by `gain`."""
        return Layer(self.weight * gain, self.bias * gain)

    def after(self, first: "Layer") -> "Layer":
        """This linear layer with a gain and bias for each input folded in."""
        return Layer(self.weight * first.weight[:, None], self.bias + first.bias @ self.weight)


@dataclass(frozen=True)
class Block:
    """Attention, then a two-layer perceptron, each with a norm before it and a skip around it."""

    norm1: Layer
    query: Layer
    key: Layer
    value: Layer
    out: Layer
    norm2: Layer
    up: Layer
    down: Layer


class Graph:
    """Methods take and return the names of tensors. The one input is called "input"."""

    def __init__(self, int8: bool = True) -> None:
        self._int8 = int8
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def norm(self, x: str, layer: Layer) -> str:
        return self.op("LayerNormalization", x, layer.weight, layer.bias, epsilon=EPSILON)

    def linear(self, x: str, layer: Layer, exact: bool = False) -> str:
        """Unless exact, in int8: one step size for each weight column, and one for all of x."""
        if exact or not self._int8:
            product = self.op("MatMul", x, layer.weight)
            return self.op("Add", product, layer.bias) if layer.bias.any() else product
        step = np.maximum(np.abs(layer.weight).max(axis=0), 1e-12) / 127
        weight = np.rint(layer.weight / step).astype(np.int8)
        zero = np.array(0, np.int8)
        return self.op("DynamicQuantizeMatMul", x, weight, step, zero, layer.bias, domain=FUSED)

    def encoder(self, x: str, blocks: Sequence[Block], heads: int, gelu: str) -> str:
        """Tokens (1, n, width) through the blocks. `gelu` names the activation's operator."""
        for block in blocks:
            y = self._standardise(x, block.norm1)
            projections = (block.query, block.key, block.value)
            parts = [self.linear(y, layer.after(block.norm1)) for layer in projections]
            x = self.op("Add", x, self.linear(self.attention(*parts, heads=heads), block.out))
            # Rounding in the very first perceptron costs as much as all the other rounding.
            x = self.perceptron(x, block, gelu, exact=block is blocks[0])
        return x

    def attention(self, *query_key_value: str | np.ndarray, heads: int) -> str:
        return self.op("MultiHeadAttention", *query_key_value, num_heads=heads, domain=FUSED)

    def perceptron(self, x: str, block: Block, gelu: str, exact: bool = False) -> str:
        y = self.linear(self._standardise(x, block.norm2), block.up.after(block.norm2), exact)
        y = self.op(gelu, y, domain=FUSED)
        # A few tokens dwarf the rest here, so each is scaled to its own peak before rounding.
        peak = self.op("Add", self.op("ReduceMax", y, axes=[-1]), GELU_DIP)
        y = self.op("Mul", y, self.op("Reciprocal", peak))
        y = self.linear(y, Layer(block.down.weight, np.zeros_like(block.down.bias)))
        return self.op("Add", x, self.op("Add", self.op("Mul", y, peak), block.down.bias))

    def save(self, path: Path, example: np.ndarray) -> None:
        """The last node gives the output. Weights go in a second file, which loads by mapping."""
        kind = helper.np_dtype_to_tensor_dtype(example.dtype)
        output = self._nodes[-1].output[0]
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info("input", kind, example.shape)],
            [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        onnx.save_model(model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def _standardise(self, x: str, norm: Layer) -> str:
        """A norm without its gain, whose few large values would use up int8's range."""
        return self.op("LayerNormalization", x, np.ones_like(norm.weight), epsilon=EPSILON)

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
