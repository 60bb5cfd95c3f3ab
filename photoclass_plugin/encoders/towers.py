"""DINOv2 and SigLIP's two towers, as graphs made from their published weights."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from onnx import TensorProto

from photoclass_plugin.encoders.graph import Block, Graph, Layer
from photoclass_plugin.encoders.networks import DINOV2, GRID, SIGLIP, SIGLIP_TEXT, TEXT_TOKENS

Weights = Callable[[str], np.ndarray]
"""Reads one tensor by its name in the safetensors file."""

DEPTH = 12
SIGLIP_HEADS = 12
SIGLIP_GELU = "FastGelu"  # The tanh approximation.
# The mean and the deviation of red, green and blue that each network expects.
DINOV2_COLOURS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SIGLIP_COLOURS = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)


def dinov2(graph: Graph, read: Weights) -> np.ndarray:
    """The class token and the mean patch token, joined. Each tower returns an example input."""
    positions = read("embeddings.position_embeddings")[0]
    projection = "embeddings.patch_embeddings.projection"
    x, example = _patch_tokens(graph, read, projection, positions[1:], DINOV2_COLOURS)
    x = graph.op("Concat", read("embeddings.cls_token") + positions[0], x, axis=1)
    blocks = [_dinov2_block(read, f"encoder.layer.{index}") for index in range(DEPTH)]
    x = graph.norm(graph.encoder(x, blocks, heads=6, gelu="Gelu"), _layer(read, "layernorm"))
    pooling = np.zeros((2, 1 + GRID**2), np.float32)
    pooling[0, 0], pooling[1, 1:] = 1, 1 / GRID**2
    graph.op("MatMul", pooling, x)
    return example


def siglip_image(graph: Graph, read: Weights) -> np.ndarray:
    """The patch tokens, pooled by one more block in which a learned probe asks the question."""
    positions = read("vision_model.embeddings.position_embedding.weight")
    projection = "vision_model.embeddings.patch_embedding"
    x, example = _patch_tokens(graph, read, projection, positions, SIGLIP_COLOURS)
    x = _siglip_encoder(graph, read, "vision_model", x)
    head = _pooling_block(read, "vision_model.head")
    x = graph.norm(x, head.norm1)
    query = read("vision_model.head.probe") @ head.query.weight + head.query.bias
    key, value = (graph.linear(x, layer, exact=True) for layer in (head.key, head.value))
    x = graph.linear(graph.attention(query, key, value, heads=SIGLIP_HEADS), head.out)
    graph.perceptron(x, head, SIGLIP_GELU)
    return example


def siglip_text(graph: Graph, read: Weights) -> np.ndarray:
    """The last token, projected. It is nearly always padding, as it was in training."""
    x = graph.op("Gather", read("text_model.embeddings.token_embedding.weight"), "input")
    x = graph.op("Add", x, read("text_model.embeddings.position_embedding.weight"))
    x = _siglip_encoder(graph, read, "text_model", x)
    x = graph.op("Gather", x, np.array([TEXT_TOKENS - 1]), axis=1)
    x = graph.norm(x, _layer(read, "text_model.final_layer_norm"))
    graph.linear(x, _layer(read, "text_model.head"), exact=True)
    return np.zeros((1, TEXT_TOKENS), np.int64)


TOWERS = {DINOV2.name: dinov2, SIGLIP.name: siglip_image, SIGLIP_TEXT.name: siglip_text}


def _patch_tokens(
    graph: Graph,
    read: Weights,
    name: str,
    positions: np.ndarray,
    colours: Sequence[Sequence[float]],
) -> tuple[str, np.ndarray]:
    """Tokens from an input of plain RGB bytes: the colour normalisation is in the weights."""
    kernel = read(f"{name}.weight").transpose(2, 3, 1, 0)
    patch, width = len(kernel), kernel.shape[-1]
    means, deviations = (np.tile(np.array(rgb, np.float32), patch**2) for rgb in colours)
    normalise = Layer(1 / (255 * deviations), -means / deviations)
    project = Layer(kernel.reshape(-1, width), read(f"{name}.bias") + _regrid(positions))
    x = graph.op("Cast", "input", to=TensorProto.FLOAT)
    example = np.zeros((1, GRID**2, 3 * patch**2), np.uint8)
    return graph.linear(x, project.after(normalise), exact=True), example


def _regrid(positions: np.ndarray) -> np.ndarray:
    """Position embeddings for our grid. OpenCV's bicubic filter is the same as PyTorch's."""
    side = math.isqrt(len(positions))
    planes = np.ascontiguousarray(positions.T).reshape(-1, side, side)
    resized = [cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.reshape(resized, (-1, GRID**2)).T


def _layer(read: Weights, name: str) -> Layer:
    return Layer(read(f"{name}.weight").T, read(f"{name}.bias"))


def _dinov2_block(read: Weights, name: str) -> Block:
    def layer(part: str) -> Layer:
        return _layer(read, f"{name}.{part}")

    return Block(
        layer("norm1"),
        layer("attention.attention.query"),
        layer("attention.attention.key"),
        layer("attention.attention.value"),
        layer("attention.output.dense").scaled(read(f"{name}.layer_scale1.lambda1")),
        layer("norm2"),
        layer("mlp.fc1"),
        layer("mlp.fc2").scaled(read(f"{name}.layer_scale2.lambda1")),
    )


def _siglip_encoder(graph: Graph, read: Weights, tower: str, x: str) -> str:
    attention = [f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")]
    parts = ["layer_norm1", *attention, "layer_norm2", "mlp.fc1", "mlp.fc2"]
    blocks = [
        Block(*(_layer(read, f"{tower}.encoder.layers.{index}.{part}") for part in parts))
        for index in range(DEPTH)
    ]
    return graph.encoder(x, blocks, SIGLIP_HEADS, SIGLIP_GELU)


def _pooling_block(read: Weights, name: str) -> Block:
    weights = np.split(read(f"{name}.attention.in_proj_weight").T, 3, axis=1)
    biases = np.split(read(f"{name}.attention.in_proj_bias"), 3)
    rest = ("attention.out_proj", "layernorm", "mlp.fc1", "mlp.fc2")
    return Block(
        _layer(read, "vision_model.post_layernorm"),
        *map(Layer, weights, biases),
        *(_layer(read, f"{name}.{part}") for part in rest),
    )
