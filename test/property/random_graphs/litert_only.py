"""Forms that TFLite Micro lacks. Each makes a graph of its own, which LiteRT judges."""

import numpy as np

from rvp.models.writer import Tensor

from .contractions import transpose_conv
from .graph import Graph, layer, spread_of
from .reductions import reduce


@layer("int8 uint8 float32", alone=True)
def gelu(g: Graph, x: Tensor) -> Tensor:
    y = g.result(x.shape, x, spread_of(x))
    return g.rounded(g.add("GELU", [x], y, "GeluOptions", approximate=g.chance()))


@layer("int8 int16", alone=True)
def exp_or_log(g: Graph, x: Tensor) -> Tensor:
    return g.add(g.random.choice(["EXP", "LOG"]), [x], g.result(x.shape, x, 8.0))


@layer("int8 uint8 float32", alone=True)
def bounded_relu(g: Graph, x: Tensor) -> Tensor:
    return g.add(g.random.choice(["RELU_0_TO_1", "RELU_N1_TO_1"]), [x], g.result(x.shape, x, 1.0))


@layer("int16", alone=True)
def resize_int16(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    size = [g.size(13), g.size(13)]
    y = g.result([x.shape[0], *size, x.shape[3]], x)
    return g.add(
        "RESIZE_BILINEAR",
        [x, g.integers(size)],
        y,
        "ResizeBilinearOptions",
        half_pixel_centers=g.chance(),
    )


@layer("uint8", alone=True)
def uint8_sums(g: Graph, x: Tensor) -> Tensor:
    return reduce(g, x, "MEAN") if g.chance() else transpose_conv(g, x)


@layer("int8 uint8 float32", alone=True)
def tile(g: Graph, x: Tensor) -> Tensor:
    times = [g.size(2) for _ in x.shape]
    return g.add("TILE", [x, g.integers(times)], g.result(np.multiply(x.shape, times).tolist(), x))


@layer("float32", alone=True)
def power(g: Graph, x: Tensor) -> Tensor:
    exponents = g.constant(g.values(g.narrower(x.shape), x.dtype, extreme=True))
    return g.rounded(g.add("POW", [x, exponents], g.result(x.shape, x)))
