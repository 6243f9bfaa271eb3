"""Layers that take a quantised image of shape [1, C, H, W] and give another."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from onnx_graphs.graph import SAMPLES, Graph, Quantized, Real, evaluate, exactly


def by_channel(values: np.ndarray) -> np.ndarray:
    return np.reshape(values, (-1, 1, 1))


def linear(op: str, x: Quantized, *rest: np.ndarray | None, **attributes: Any) -> np.ndarray:
    results = [evaluate(op, [sample, *rest], **attributes) for sample in x.centered]
    return np.stack(results) * Fraction(float(x.scale))


def finish(g: Graph, real: Real) -> Quantized:
    """Quantises, maybe after a clamp that has no rounding of its own."""
    kind = g.choose(None, None, "Relu", "Clip")
    if kind == "Relu":
        real = Real(g.node("Relu", real.name), np.maximum(real.values, 0))
    elif kind == "Clip":
        low, high = np.float32(np.percentile(real.values.astype(float), [10, 90]))
        values = np.clip(real.values, exactly(low), exactly(high))
        real = Real(g.node("Clip", real.name, low, high), values)
    return g.quantize(real)


def weights(g: Graph, shape: tuple[int, ...], axis: int) -> tuple[np.ndarray, ...]:
    """Returns the stored integers, the scales, the zero points and the centred integers."""
    count = g.choose(1, shape[axis])
    dtype = g.choose(np.int8, np.int8, np.uint8)
    limits = np.iinfo(dtype)
    middle = (limits.min + limits.max + 1) // 2
    zero = (middle + g.choose(0, 0, 1) * g.random.integers(-9, 9, count)).astype(dtype)
    reach = g.choose(127, 127, 7, 1)
    stored = (middle + g.random.integers(-reach, reach + 1, shape)).astype(dtype)
    scale = g.scale_near(g.random.uniform(0.2, 1, count) / reach)
    spread = [count if each == axis else 1 for each in range(len(shape))]
    centered = stored.astype(np.int64) - zero.reshape(spread)
    if count == 1:
        scale, zero = scale.reshape(()), zero.reshape(())
    return stored, scale, zero, centered


def bias(g: Graph, unit: np.ndarray, count: int) -> tuple[str, np.ndarray]:
    """Returns the name and the meaning of a bias that is quantised or not."""
    if g.choose(False, False, True):
        values = g.random.normal(size=count).astype(np.float32)
        return g.constant(values), exactly(values)
    stored = g.random.integers(-3000, 3000, count).astype(np.int32)
    unit = np.resize(unit, count)
    return g.node("DequantizeLinear", stored, unit, axis=0), stored.astype(object) * exactly(unit)


def window(g: Graph, x: Quantized) -> dict[str, Any]:
    sizes = [g.between(1, min(3, size)) for size in x.shape[2:]]
    pads = [g.between(0, size - 1) for size in sizes * 2]
    return {"kernel_shape": sizes, "strides": [g.between(1, 2), g.between(1, 2)], "pads": pads}


def conv(g: Graph, x: Quantized) -> Quantized:
    channels = x.shape[1]
    groups = g.choose(1, 1, channels, math.gcd(channels, 2))
    count = groups * g.between(1, max(9 // groups, 2))
    attributes = window(g, x) | {"group": groups}
    if min(x.shape[2:]) >= 5:
        attributes["dilations"] = [g.between(1, 2), g.between(1, 2)]
    shape = (count, channels // groups, *attributes["kernel_shape"])
    stored, scale, zero, centered = weights(g, shape, 0)
    sums = linear("Conv", x, centered, **attributes) * by_channel(exactly(scale))
    if g.choose(False, False, True):
        integers = g.random.integers(-3000, 3000, count).astype(np.int32)
        unit = exactly(scale) * exactly(x.scale)
        sums = sums + by_channel(integers.astype(object) * unit)
        out = g.choose_quantization(Real("", sums))
        operands = (x.name, x.scale, x.zero, stored, scale, zero, *out, integers)
        return g.round(g.node("QLinearConv", *operands, **attributes), sums, *out)
    name, values = bias(g, x.scale * scale, count)
    filters = g.node("DequantizeLinear", stored, scale, zero, axis=0)
    name = g.node("Conv", g.dequantize(x).name, filters, name, **attributes)
    return finish(g, Real(name, sums + by_channel(values)))


def conv_transpose(g: Graph, x: Quantized) -> Quantized:
    groups = g.choose(1, 1, math.gcd(x.shape[1], 2))
    count = g.between(1, 4)
    attributes = window(g, x) | {"group": groups, "dilations": [g.between(1, 2), 1]}
    attributes["pads"] = [pad // 2 for pad in attributes["pads"]]
    attributes["output_padding"] = [g.between(0, each - 1) for each in attributes["strides"]]
    stored, scale, zero, centered = weights(g, (x.shape[1], count, *attributes["kernel_shape"]), 1)
    scales = np.resize(scale, count * groups)
    sums = linear("ConvTranspose", x, centered, **attributes) * by_channel(exactly(scales))
    name, values = bias(g, x.scale * scales, count * groups)
    filters = g.node("DequantizeLinear", stored, scale, zero, axis=1)
    name = g.node("ConvTranspose", g.dequantize(x).name, filters, name, **attributes)
    return finish(g, Real(name, sums + by_channel(values)))


def dense(g: Graph, x: Quantized) -> Quantized:
    """Flattens, multiplies, and reshapes before it rounds."""
    count, is_transposed = g.between(1, 12), g.between(0, 1)
    depth = math.prod(x.shape)
    shape = (count, depth) if is_transposed else (depth, count)
    stored, scale, zero, centered = weights(g, shape, 1 - is_transposed)
    sums = x.centered.reshape(SAMPLES, 1, depth) @ (centered.T if is_transposed else centered)
    name, values = bias(g, x.scale * scale, count)
    values = sums.astype(object) * exactly(x.scale) * exactly(scale) + values
    matrix = g.node("DequantizeLinear", stored, scale, zero, axis=1 - is_transposed)
    flat = g.node("Flatten", g.dequantize(x).name)
    name = g.node("Gemm", flat, matrix, name, transB=is_transposed)
    name = g.node("Reshape", name, np.array([1, -1, 1, 1]))
    return finish(g, Real(name, values.reshape(SAMPLES, 1, count, 1, 1)))


def attention(g: Graph, x: Quantized) -> Quantized:
    a, b = g.dequantize(x), g.dequantize(g.quantize(g.dequantize(x)))
    name = g.node("MatMul", a.name, g.node("Transpose", b.name, perm=[0, 1, 3, 2]))
    return finish(g, Real(name, a.values @ b.values.swapaxes(-1, -2)))


def pool(g: Graph, x: Quantized) -> Quantized:
    op, attributes = g.choose("AveragePool", "AveragePool", "MaxPool"), window(g, x)
    if op == "AveragePool":
        attributes["count_include_pad"] = g.between(0, 1)
        values = linear(op, x, **attributes)
    else:
        top, left, bottom, right = attributes["pads"]
        padded = np.pad(
            x.centered, [(0, 0)] * 3 + [(top, bottom), (left, right)], constant_values=-999
        )
        views = np.lib.stride_tricks.sliding_window_view(padded, attributes["kernel_shape"], (3, 4))
        rows, columns = attributes["strides"]
        values = views[:, :, :, ::rows, ::columns].max((-1, -2)).astype(object) * exactly(x.scale)
    return finish(g, Real(g.node(op, g.dequantize(x).name, **attributes), values))


def mean(g: Graph, x: Quantized) -> Quantized:
    real, axes = g.dequantize(x), g.choose([2, 3], [1], [3], [1, 2])
    values = real.values.sum(tuple(axis + 1 for axis in axes), keepdims=True)
    values = values * Fraction(values.size, real.values.size)
    return finish(g, Real(g.node("ReduceMean", real.name, np.array(axes)), values))


def resize(g: Graph, x: Quantized) -> Quantized:
    scales = np.float32([1, 1, g.choose(1, 2, 3), g.choose(2, 2, 4)])
    attributes = {
        "mode": g.choose("linear", "linear", "nearest"),
        "coordinate_transformation_mode": g.choose("half_pixel", "align_corners", "asymmetric"),
    }
    name = g.node("Resize", g.dequantize(x).name, "", scales, **attributes)
    return finish(g, Real(name, linear("Resize", x, None, scales, **attributes)))


def other_operand(g: Graph, x: Quantized) -> Real:
    """A second image, one that broadcasts, or a constant that is quantised or not."""
    shape = g.choose(x.shape, x.shape, (x.shape[1], 1, 1), (), (x.shape[3],))
    kind = g.choose("input", "input", "quantised", "float") if shape else "float"
    if kind == "float":
        values = np.float32(g.random.normal(size=shape))
        return Real(g.constant(values), np.asarray(exactly(values)))
    if kind == "input":
        other = g.dequantize(g.input(shape))
        return Real(other.name, other.values.reshape(SAMPLES, *[1] * (4 - len(shape)), *shape))
    stored = g.random.integers(0, 128, shape).astype(g.dtype)
    return g.dequantize(Quantized(g.constant(stored), stored, g.scale_near(0.02), g.dtype(40)))


def binary(g: Graph, x: Quantized) -> Quantized:
    functions = {
        "Add": np.add,
        "Sub": np.subtract,
        "Mul": np.multiply,
        "Max": np.maximum,
        "PRelu": lambda a, b: np.where(a < 0, a * b, a),
    }
    op = g.choose("Add", *functions)
    a, b = g.dequantize(x), other_operand(g, x)
    if op != "PRelu" and g.between(0, 1):
        a, b = b, a
    return finish(g, Real(g.node(op, a.name, b.name), functions[op](a.values, b.values)))


def gated(g: Graph, x: Quantized) -> Quantized:
    """HardSwish as older opsets spell it, with its gate rounded."""
    real, alpha = g.dequantize(x), np.float32(1 / 6)
    values = np.clip(real.values * exactly(alpha) + Fraction(1, 2), 0, 1)
    gate = Real(g.node("HardSigmoid", real.name, alpha=float(alpha)), values)
    gate = g.dequantize(g.quantize(gate))
    return finish(g, Real(g.node("Mul", real.name, gate.name), real.values * gate.values))


def batch_norm(g: Graph, x: Quantized) -> Quantized:
    """Its variances are squares, so that the result is a fraction."""
    real = g.dequantize(x)
    scale, shift, center = g.random.normal(size=(3, x.shape[1])).astype(np.float32)
    deviation = np.float32(2.0 ** g.random.integers(-1, 2, x.shape[1]))
    name = g.node("BatchNormalization", real.name, scale, shift, center, deviation**2, epsilon=0.0)
    scale, shift, center, deviation = map(by_channel, exactly([scale, shift, center, deviation]))
    return finish(g, Real(name, (real.values - center) / deviation * scale + shift))


def concat(g: Graph, x: Quantized) -> Quantized:
    axis = g.between(1, 3)
    shape = [g.between(1, 3) if each == axis else size for each, size in enumerate(x.shape)]
    a, b = g.dequantize(x), g.dequantize(g.input(shape))
    values = np.concatenate([a.values, b.values], axis + 1)
    return finish(g, Real(g.node("Concat", a.name, b.name, axis=axis), values))


def move(g: Graph, x: Quantized) -> Quantized:
    real, (_, channels, height, width) = g.dequantize(x), x.shape
    kind = g.choose("Pad", "Transpose", "Slice", "shuffle")
    if kind == "Pad":
        mode, fill = g.choose("constant", "edge", "reflect"), np.float32(g.choose(0, 0.7))
        pads = [0, 0, g.between(0, height - 1), 0, 0, 0, 0, g.between(0, width - 1)]
        widths = [(0, 0), *zip(pads[:4], pads[4:], strict=True)]
        more = {"constant_values": exactly(fill)} if mode == "constant" else {}
        name = g.node("Pad", real.name, np.array(pads), fill, mode=mode)
        return finish(g, Real(name, np.pad(real.values, widths, mode, **more)))
    if kind == "Transpose":
        order = [0, *map(int, g.random.permutation([1, 2, 3]))]
        values = real.values.transpose(0, *(axis + 1 for axis in order))
        return finish(g, Real(g.node("Transpose", real.name, perm=order), values))
    if kind == "Slice":
        lists = np.array([[-1, 0], [-99, 99], [1, 3], [-1, 2]])
        return finish(g, Real(g.node("Slice", real.name, *lists), real.values[:, :, ::-1, :, ::2]))
    split = (1, math.gcd(channels, 6), -1, height, width)
    name = g.node("Transpose", g.node("Reshape", real.name, np.array(split)), perm=[0, 2, 1, 3, 4])
    values = real.values.reshape(SAMPLES, *split).swapaxes(2, 3).reshape(real.values.shape)
    return finish(g, Real(g.node("Reshape", name, np.array(x.shape)), values))


GROWING = (conv_transpose, resize, concat)
LAYERS = (conv, conv, conv, dense, attention, pool, mean, binary, binary, gated, batch_norm, move)


def random_graph(seed: int) -> tuple[Graph, list[Quantized]]:
    """Returns the graph and its outputs: the last layer's result, and some others'."""
    g = Graph(seed)
    x = g.input((1, g.between(1, 9), g.between(2, 7), g.between(2, 7)))
    outputs = []
    for _ in range(g.between(2, 5)):
        if g.between(0, 2) == 0:
            outputs.append(x)
        x = g.choose(*LAYERS, *(GROWING if math.prod(x.shape) < 300 else ()))(g, x)
    return g, [*outputs, x]
