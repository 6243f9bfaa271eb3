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


@layer()
def top_k(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, max(len(x.shape), 1))
    shape = [*x.shape[:-1], g.random.randint(1, min(x.shape[-1], 20))]
    values, indices = g.result(shape, x), g.typed(shape, np.int32)
    g.add("TOPK_V2", [x, g.integers(shape[-1])], [values, indices])
    return values if g.chance(0.7) else indices


@layer("int8 uint8 float32")
def one_hot(g: Graph, x: Tensor) -> Tensor:
    """Masks `x` along one axis."""
    x = g.with_rank(x, max(len(x.shape), 1))
    axis = g.random.randrange(len(x.shape))
    indices = g.indices(x.shape[:axis] + x.shape[axis + 1 :], x.shape[axis])
    on, off = (g.constant(g.values([], x.dtype), x.quantization) for _ in range(2))
    inputs = [indices, g.integers(x.shape[axis]), on, off]
    mask = g.add("ONE_HOT", inputs, g.alike(x.shape, x), "OneHotOptions", axis=axis)
    return g.add("MAXIMUM", [x, mask], g.alike(x.shape, x))


@layer("float32")
def spectrum(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, g.random.randint(2, 3))
    lengths = [g.random.choice([1, 1, 2, 6, 8]), g.random.choice([4, 8, 16, 20, 32])]
    shape = [*x.shape[:-2], lengths[0], lengths[1] // 2 + 1]
    y = g.add("RFFT2D", [x, g.integers(lengths)], g.typed(shape, np.complex64))
    if g.chance():
        shape = shape[::-1]
        order = g.integers(range(len(shape))[::-1])
        y = g.add("TRANSPOSE", [y, order], g.typed(shape, np.complex64))
    # A model cannot give complex numbers.
    g.results = [each for each in g.results if each.dtype != np.complex64]
    return g.add(g.random.choice(["COMPLEX_ABS", "REAL", "IMAG"]), [y], g.typed(shape, x.dtype))


@layer("float32")
def conv_3d(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 5)
    padding, options, taps, sizes = g.random.choice(["SAME", "VALID"]), {}, [], []
    for axis, size in zip("dhw", x.shape[1:4], strict=True):
        stride = options[f"stride_{axis}"] = g.size(2)
        dilation = options[f"dilation_{axis}_factor"] = g.size(2)
        taps.append(g.size(3 if padding == "SAME" else min((size - 1) // dilation + 1, 3)))
        starts = size if padding == "SAME" else size - (taps[-1] - 1) * dilation
        sizes.append(-(-starts // stride))
    channels = g.size(5)
    inputs = [x, g.constant(g.values([*taps, x.shape[4], channels], x.dtype) / 8)]
    return g.add(
        "CONV_3D",
        [*inputs, g.constant(g.values([channels], x.dtype)) if g.chance() else None],
        g.typed([x.shape[0], *sizes, channels], x.dtype),
        "Conv3DOptions",
        padding=padding,
        fused_activation_function=g.activation(),
        **options,
    )
