"""Reductions, and functions of whole rows."""

import math

import numpy as np

from rvp.models.writer import Quantization, Tensor

from .graph import Graph, layer, spread_of


def reduce(g: Graph, x: Tensor, name: str) -> Tensor:
    x = g.with_rank(x, max(len(x.shape), 1))
    rank, keeps = len(x.shape), g.chance()
    axes = (
        [1, 2]
        if rank == 4 and g.chance()
        else g.random.sample(range(rank), g.random.randint(1, min(rank, 3)))
    )
    shape = [
        1 if axis in axes else size
        for axis, size in enumerate(x.shape)
        if keeps or axis not in axes
    ]
    count = math.prod(x.shape[axis] for axis in axes)
    spread = {
        "MEAN": spread_of(x) if g.chance(0.7) else None,
        "SUM": spread_of(x) * count**0.7,
    }.get(name)
    given = g.integers([axis - rank if g.chance(0.2) else axis for axis in axes])
    y = g.result(shape, x, spread)
    if name.startswith("REDUCE"):
        x, like = g.nearly_alike(x)
        y = g.alike(shape, like)
    return g.add(name, [x, given], y, "ReducerOptions", keep_dims=keeps)


@layer(weight=5)
def mean_or_sum(g: Graph, x: Tensor) -> Tensor:
    return reduce(g, x, g.random.choice(["MEAN", "MEAN", "SUM"]))


@layer(weight=2)
def reduce_extreme(g: Graph, x: Tensor) -> Tensor:
    return reduce(g, x, g.random.choice(["REDUCE_MAX", "REDUCE_MIN"]))


@layer()
def arg_extreme(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, max(len(x.shape), 2))
    axis, name = g.random.randrange(len(x.shape)), g.random.choice(["Max", "Min"])
    y = g.typed(x.shape[:axis] + x.shape[axis + 1 :], np.int32)
    return g.add(
        f"ARG_{name.upper()}", [x, g.integers([axis])], y, f"Arg{name}Options", output_type="INT32"
    )


@layer("int8 float32")
def cumulative_sum(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, max(len(x.shape), 1))
    axis = g.random.randrange(len(x.shape))
    y = g.result(x.shape, x, spread_of(x) * x.shape[axis] ** 0.7)
    return g.add(
        "CUMSUM",
        [x, g.integers(axis)],
        y,
        "CumsumOptions",
        exclusive=g.chance(),
        reverse=g.chance(),
    )


@layer(weight=4)
def softmax(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, max(len(x.shape), 1))
    dtype, fixed = (
        x.dtype,
        {"int8": (2**-8, -128), "uint8": (2**-8, 0)}.get(x.dtype.name, (2**-15, 0)),
    )
    widens = dtype == np.int8 and g.chance(0.15)
    if widens:
        dtype, fixed = np.dtype(np.int16), (2**-16, -32768)
    y = g.typed(x.shape, dtype, x.quantization and Quantization.per_tensor(*fixed))
    g.add("SOFTMAX", [x], y, "SoftmaxOptions", beta=g.random.choice([1.0, 1.0, 0.3, 2.5]))
    # No int16 kernel takes that zero point.
    return g.add("DEQUANTIZE", [y], g.typed(x.shape, np.float32)) if widens else (y)


@layer("int8 float32")
def log_softmax(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, max(len(x.shape), 1))
    y = g.typed(x.shape, x.dtype, x.quantization and Quantization.per_tensor(2**-4, 127))
    return g.add("LOG_SOFTMAX", [x], y)


@layer("int8 uint8 float32")
def l2_normalization(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, min(max(len(x.shape), 1), 4))
    fixed = Quantization.per_tensor(2**-7, 128 if x.dtype == np.uint8 else 0)
    return g.add(
        "L2_NORMALIZATION",
        [x],
        g.result(x.shape, x, 1.0)
        if g.chance(0.3)
        else g.typed(x.shape, x.dtype, x.quantization and fixed),
        "L2NormOptions",
    )
