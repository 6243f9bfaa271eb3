"""Layers with state."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from rvp.models.writer import Quantization, Tensor

from .graph import Graph, layer, scale_of, spread_of


def state(
    g: Graph, shape: Sequence[int], dtype: DTypeLike, quantization: Quantization | None
) -> Tensor:
    return g.writer.tensor(g.name(), shape, dtype, quantization, variable=True)


def matrix(g: Graph, shape: Sequence[int], dtype: DTypeLike, spread: float) -> Tensor:
    if np.dtype(dtype).kind == "f":
        return g.constant(g.values(shape, dtype) * np.float32(spread / 4))
    scale = spread * g.between(0.5, 2) / np.iinfo(np.dtype(dtype)).max
    values = g.values(shape, dtype)
    if g.chance(0.9):
        # Converters keep weights symmetric.
        values = np.maximum(values, -np.iinfo(values.dtype).max)
    return g.constant(values, Quantization.per_tensor(scale))


def bias(g: Graph, count: int, dtype: DTypeLike, scale: float) -> Tensor:
    if np.dtype(dtype).kind == "f":
        return g.constant(g.values([count], dtype) / 4)
    values = np.clip(g.arrays.uniform(-1, 1, count) / scale, -(2**30), 2**30)
    return g.constant(values.astype(dtype), Quantization.per_tensor(scale))


@layer("int8 int16 float32", weight=2)
def lstm(g: Graph, x: Tensor) -> Tensor:
    count, time_major, units = math.prod(x.shape), g.chance(), g.size(17)
    steps = g.random.choice([each for each in range(1, 13) if count % each == 0])
    batch = g.random.choice([each for each in range(1, 4) if count // steps % each == 0])
    depth = count // steps // batch
    x = g.reshape(x, [steps, batch, depth] if time_major else [batch, steps, depth])
    weight_type, cell_type = (np.int8, np.int16) if x.quantization else (x.dtype, x.dtype)
    if not x.quantization and g.chance(0.4):
        weight_type = np.int8
    bias_type = {"int8": np.int32, "int16": np.int64}.get(x.dtype.name, x.dtype)

    spread = 4 / spread_of(x) / math.sqrt(depth)
    forward = [matrix(g, [units, depth], weight_type, spread) for _ in range(4)]
    backward = [matrix(g, [units, units], weight_type, 2 / math.sqrt(units)) for _ in range(4)]
    biases = [bias(g, units, bias_type, scale_of(x) * scale_of(w)) for w in forward]
    y = g.result([*x.shape[:2], units], x, 1.0)
    hidden = state(g, [batch, units], x.dtype, g.result([], y).quantization)
    power = g.random.randint(-15, -9) if g.chance(0.8) else g.random.uniform(-15, -9)
    cell_scale = x.quantization and Quantization.per_tensor(2.0**power)
    cell = state(g, [batch, units], cell_type, cell_scale)
    g.add(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        [x, *forward, *backward, *[None] * 3, *biases, None, None, hidden, cell, *[None] * 4],
        y,
        "UnidirectionalSequenceLSTMOptions",
        fused_activation_function="TANH",
        cell_clip=g.random.choice([0.0, 0.7, 10.0]),
        time_major=time_major,
        asymmetric_quantize_inputs=not x.quantization and g.chance(),
    )
    return y


@layer("int8 float32")
def svdf(g: Graph, x: Tensor) -> Tensor:
    batch = x.shape[0] if x.shape and x.shape[0] < 4 else 1
    depth, units, rank, memory = math.prod(x.shape) // batch, g.size(9), g.size(3), g.size(8)
    x = g.reshape(x, [batch, depth])
    state_type = g.random.choice([np.int8, np.int16]) if x.quantization else x.dtype
    is_dynamic = not x.quantization and g.chance(0.4)
    feature_type, time_type = (np.int8, np.int8) if is_dynamic else (x.dtype, state_type)
    feature = matrix(g, [units * rank, depth], feature_type, 1 / spread_of(x) / math.sqrt(depth))
    time = matrix(g, [units * rank, memory], time_type, 1)
    history = state(g, [batch, units * rank * memory], state_type, g.quantization(state_type, 2))
    offsets = bias(
        g, units, np.int32 if x.quantization else x.dtype, scale_of(history) * scale_of(time)
    )
    y = g.result([batch, units], x, 3.0)
    options = {"rank": rank, "fused_activation_function": g.activation()}
    options["asymmetric_quantize_inputs"] = is_dynamic and g.chance()
    return g.add("SVDF", [x, feature, time, offsets, history], y, "SVDFOptions", **options)
