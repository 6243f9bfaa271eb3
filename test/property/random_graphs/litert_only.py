"""Forms that TFLite Micro lacks."""

import numpy as np

from rvp.models.writer import Tensor

from .graph import Graph, layer, spread_of


@layer()
def gelu(g: Graph, x: Tensor) -> Tensor:
    y = g.result(x.shape, x, spread_of(x))
    return g.add("GELU", [x], y, "GeluOptions", approximate=g.chance())


@layer("int8 int16")
def exp_or_log(g: Graph, x: Tensor) -> Tensor:
    return g.add(g.random.choice(["EXP", "LOG"]), [x], g.result(x.shape, x, 8.0))


@layer()
def bounded_relu(g: Graph, x: Tensor) -> Tensor:
    return g.add(g.random.choice(["RELU_0_TO_1", "RELU_N1_TO_1"]), [x], g.result(x.shape, x, 1.0))


@layer()
def tile(g: Graph, x: Tensor) -> Tensor:
    times = [g.size(2) for _ in x.shape]
    return g.add("TILE", [x, g.integers(times)], g.result(np.multiply(x.shape, times).tolist(), x))


@layer("float32")
def power(g: Graph, x: Tensor) -> Tensor:
    exponents = g.operand(g.narrower(x.shape), x)
    return g.add("POW", [x, exponents], g.result(x.shape, x))
