"""Convolutions, matrix products and pooling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rvp.models.writer import Quantization, Tensor

from .graph import LAYERS, Graph, layer, scale_of, spread_of


def weights(
    g: Graph,
    x: Tensor,
    shape: Sequence[int],
    axis: int,
    *,
    int4: bool = False,
    per_channel: bool = True,
) -> Tensor:
    # A float layer with integer weights has a dynamic range.
    if not x.quantization and g.chance(0.6):
        return g.constant(g.values(shape, x.dtype) / 8)
    scale = g.between(0.002, 0.02)
    if x.dtype == np.uint8:
        return g.constant(
            g.values(shape, x.dtype), Quantization.per_tensor(scale, g.random.randint(90, 160))
        )
    count = shape[axis] if per_channel and g.chance(0.7) else 1
    scales = [float(np.float32(scale * g.between(0.3, 2))) for _ in range(count)]
    zero_points = [0] * count
    if x.quantization and g.chance(0.12):
        zero_points = [g.random.randint(-30, 30) for _ in range(count if g.chance() else 1)]
    quantization = Quantization(scales, (zero_points * count)[:count], axis)
    values = g.values(shape, np.int8, extreme=g.chance(0.1))
    if not x.quantization and g.chance(0.7):
        values = np.maximum(values, -127)
    if int4:
        wider = Quantization([16 * each for each in scales], [0] * count, axis)
        return g.writer.int4_constant(g.name(), values >> 4, wider)
    if g.chance(0.1):
        values = values * (g.arrays.random(shape) < 0.3)
    return g.constant(values, quantization)


def bias(
    g: Graph,
    x: Tensor,
    w: Tensor,
    channels: int,
    *,
    long_only: bool = False,
    any_scale: bool = True,
) -> list[Tensor]:
    """The bias as a list, which is empty where the layer has none."""
    if g.chance(0.15) and x.dtype != np.uint8:
        return []
    if not x.quantization or not w.quantization:
        return [g.constant(g.values([channels], x.dtype))]
    is_long = x.dtype == np.int16 and (long_only or g.chance(0.75))
    size = int(g.between(10, 30000)) << 8 * (x.dtype.itemsize - 1)
    if is_long and g.chance(0.1):
        size = 1 << 33
    elif g.chance(0.03):
        size = 1 << 31
    factor = g.between(0.2, 5) if any_scale and g.chance(0.1) else 1
    scales = [scale_of(x) * each * factor for each in w.quantization.scales]
    values = g.arrays.integers(-size, size, channels, np.int64 if is_long else np.int32)
    return [g.constant(values, Quantization(scales, [0] * len(scales)))]


def sum_spread(x: Tensor, w: Tensor, depth: int) -> float:
    return spread_of(x) * min(spread_of(w), 2.5) * math.sqrt(depth)


@layer("int16", weight=2)
def shifted_int16(g: Graph, x: Tensor) -> Tensor:
    """Converters give int16 no zero point, but the format does."""
    shifted = Quantization.per_tensor(scale_of(x), g.random.randint(-9000, 9000))
    x = g.add("QUANTIZE", [x], g.typed(x.shape, x.dtype, shifted))
    kinds = [
        "add",
        "conv",
        "depthwise_conv",
        "fully_connected",
        "mean_or_sum",
        "pad",
        "pool",
        "relu",
    ]
    y = LAYERS[g.random.choice(kinds)].build(g, x)
    return g.add("QUANTIZE", [y], g.result(y.shape, y, spread_of(y)))


def window(g: Graph, x: Tensor, dilates: bool) -> tuple[list[int], list[int], dict[str, Any]]:
    """Returns a window's size, the output's height and width, and the options."""
    padding = g.random.choice(["SAME", "VALID"])
    common = g.random.choice([(1, 1, 1), (3, 1, 1), (3, 2, 1), (2, 2, 1), None, None, None])
    kernel, output, options = [], [], {"padding": padding}
    for axis, size in zip("hw", x.shape[1:3], strict=True):
        taps, stride, dilation = common or (
            g.size(7),
            g.random.choice([1, 1, 2, 3]),
            g.random.choice([1, 1, 1, 2, 3]) if dilates else 1,
        )
        if padding == "VALID":
            taps = min(taps, (size - 1) // dilation + 1)
            size -= (taps - 1) * dilation
        kernel.append(taps)
        output.append(-(-size // stride))
        options[f"stride_{axis}"] = stride
        if dilates:
            options[f"dilation_{axis}_factor"] = dilation
    return kernel, output, options | {"fused_activation_function": g.activation()}


@layer(weight=14)
def conv(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    kernel, size, options = window(g, x, dilates=True)
    divisors = [each for each in range(2, 5) if x.shape[3] % each == 0 and x.dtype != np.uint8]
    groups = g.random.choice(divisors) if divisors and g.chance(0.15) else 1
    channels, depth = groups * g.size(33 // groups), x.shape[3] // groups
    w = weights(g, x, [channels, *kernel, depth], 0, int4=x.dtype == np.int8 and g.chance(0.08))
    y = g.result([x.shape[0], *size, channels], x, sum_spread(x, w, math.prod(kernel) * depth))
    return g.add("CONV_2D", [x, w, *bias(g, x, w, channels)], y, "Conv2DOptions", **options)


@layer(weight=9)
def depthwise_conv(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    kernel, size, options = window(g, x, dilates=True)
    multiplier = g.random.choice([1, 1, 1, 1, 2, 3, 8])
    channels = multiplier * x.shape[3]
    w = weights(g, x, [1, *kernel, channels], 3, int4=x.dtype == np.int8 and g.chance(0.08))
    y = g.result([x.shape[0], *size, channels], x, sum_spread(x, w, math.prod(kernel)))
    inputs = [x, w, *bias(g, x, w, channels, long_only=True)]
    return g.add(
        "DEPTHWISE_CONV_2D",
        inputs,
        y,
        "DepthwiseConv2DOptions",
        depth_multiplier=multiplier,
        **options,
    )


@layer(weight=3)
def transpose_conv(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    padding = g.random.choice(["SAME", "VALID"])
    kernel, strides = [g.size(5), g.size(5)], [g.size(3), g.size(3)]
    shape = [x.shape[0], 0, 0, g.size(9)]
    for axis, (taps, stride) in enumerate(zip(kernel, strides, strict=True), 1):
        first = 1 if padding == "SAME" else taps
        shape[axis] = (x.shape[axis] - 1) * stride + first + g.random.randrange(stride)
    w = weights(g, x, [shape[3], *kernel, x.shape[3]], 0)
    return g.add(
        "TRANSPOSE_CONV",
        [g.integers(shape), w, x, *bias(g, x, w, shape[3], long_only=True)],
        g.result(shape, x, sum_spread(x, w, 2 * x.shape[3])),
        "TransposeConvOptions",
        padding=padding,
        stride_h=strides[0],
        stride_w=strides[1],
        fused_activation_function=g.activation(),
    )


@layer(weight=9)
def fully_connected(g: Graph, x: Tensor) -> Tensor:
    keeps = bool(x.shape) and g.chance(0.3)
    depth = math.prod(x.shape[-1:] if keeps or g.chance() else x.shape[1:])
    channels = g.size() * g.random.choice([1, 1, 3])
    int4 = x.dtype == np.int8 and g.chance(0.08)
    w = weights(g, x, [channels, depth], 0, int4=int4, per_channel=not int4)
    rows = x.shape[:-1] if keeps else [math.prod(x.shape) // depth]
    return g.add(
        "FULLY_CONNECTED",
        [x, w, *(bias(g, x, w, channels, any_scale=False) or [None])],
        g.result([*rows, channels], x, sum_spread(x, w, depth)),
        "FullyConnectedOptions",
        fused_activation_function=g.activation(),
        keep_num_dims=keeps,
        asymmetric_quantize_inputs=not x.quantization and g.chance(),
    )


@layer("int8 int16 float32", weight=5)
def batch_matmul(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, min(max(len(x.shape), 2), 4))
    adj_x, adj_y = g.chance(0.3), g.chance()
    rows, depth = x.shape[-2:][:: -1 if adj_x else 1]
    columns = g.size()
    shape = [*g.narrower(x.shape[:-2]), *[depth, columns][:: -1 if adj_y else 1]]
    options = {"adj_x": adj_x, "adj_y": adj_y}
    if not x.quantization and g.chance(0.6):
        w = weights(g, x, shape, len(shape) - 1 - adj_y)
        options["asymmetric_quantize_inputs"] = g.chance()
    else:
        w = g.operand(shape, x)
    y = g.result([*x.shape[:-2], rows, columns], x, spread_of(x) * spread_of(w) * math.sqrt(depth))
    return g.add("BATCH_MATMUL", [x, w], y, "BatchMatMulOptions", **options)


@layer(weight=7)
def pool(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    kernel, size, options = window(g, x, dilates=False)
    if g.chance(0.2):
        kernel, size, options["padding"] = list(x.shape[1:3]), [1, 1], "VALID"
    names = ["AVERAGE_POOL_2D", "MAX_POOL_2D"] + ([] if x.quantization else ["L2_POOL_2D"])
    x, like = g.nearly_alike(x)
    y = g.alike([x.shape[0], *size, x.shape[3]], like)
    return g.add(
        g.random.choice(names),
        [x],
        y,
        "Pool2DOptions",
        filter_height=kernel[0],
        filter_width=kernel[1],
        **options,
    )
