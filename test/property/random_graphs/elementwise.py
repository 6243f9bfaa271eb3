"""Arithmetic, activations, comparisons and conversions."""

import numpy as np

from rvp.models.writer import Quantization, Tensor

from .graph import Graph, layer, scale_of, spread_of, zero_point_of


def operands(g: Graph, x: Tensor, same_scale: bool = False) -> tuple[list[Tensor], tuple[int, ...]]:
    """Returns `x` and another tensor in either order, and the shape of their result."""
    shape = [g.size(3) if size == 1 and g.chance(0.15) else size for size in x.shape]
    pair = [x, g.operand(g.narrower(shape), x, same_scale and g.chance(0.7))]
    g.random.shuffle(pair)
    return pair, np.broadcast_shapes(pair[0].shape, pair[1].shape)


@layer(weight=6)
def add(g: Graph, x: Tensor) -> Tensor:
    pair, shape = operands(g, x)
    y = g.result(shape, x, sum(map(spread_of, pair)))
    return g.add("ADD", pair, y, "AddOptions", fused_activation_function=g.activation())


@layer(weight=3)
def sub(g: Graph, x: Tensor) -> Tensor:
    pair, shape = operands(g, x)
    y = g.result(shape, x, sum(map(spread_of, pair)))
    return g.add("SUB", pair, y, "SubOptions", fused_activation_function=g.activation())


@layer(weight=5)
def mul(g: Graph, x: Tensor) -> Tensor:
    pair, shape = operands(g, x)
    y = g.result(shape, x, spread_of(pair[0]) * spread_of(pair[1]))
    return g.add("MUL", pair, y, "MulOptions", fused_activation_function=g.activation())


@layer()
def div(g: Graph, x: Tensor) -> Tensor:
    pair, shape = operands(g, x)
    y = g.result(shape, x, spread_of(pair[0]) / spread_of(pair[1]) * g.between(1, 50))
    return g.add("DIV", pair, y, "DivOptions", fused_activation_function=g.activation())


@layer("float32")
def floor_div_or_mod(g: Graph, x: Tensor) -> Tensor:
    divisor = g.constant(np.asarray(g.values(g.narrower(x.shape), x.dtype, g.chance()) + 0.125))
    return g.add(g.random.choice(["FLOOR_DIV", "FLOOR_MOD"]), [x, divisor], g.result(x.shape, x))


@layer("int8 int16 float32", weight=2)
def squared_difference(g: Graph, x: Tensor) -> Tensor:
    pair, shape = operands(g, x)
    return g.add("SQUARED_DIFFERENCE", pair, g.result(shape, x, sum(map(spread_of, pair)) ** 2))


@layer(weight=2)
def extreme(g: Graph, x: Tensor) -> Tensor:
    pair, shape = operands(g, x, same_scale=True)
    return g.add(g.random.choice(["MAXIMUM", "MINIMUM"]), pair, g.result(shape, x))


@layer("int8 float32")
def add_n(g: Graph, x: Tensor) -> Tensor:
    terms = [x] + [g.operand(x.shape, x, same_scale=True) for _ in range(g.random.randint(1, 4))]
    return g.add("ADD_N", terms, g.result(x.shape, x, spread_of(x) * len(terms)))


@layer(weight=2)
def prelu(g: Graph, x: Tensor) -> Tensor:
    dtype = np.int8 if x.dtype == np.int16 else x.dtype
    slope = g.constant(g.values(g.narrower(x.shape), dtype), g.quantization(dtype, 0.7))
    return g.add("PRELU", [x, slope], g.result(x.shape, x, spread_of(x)))


@layer(weight=3)
def relu(g: Graph, x: Tensor) -> Tensor:
    if g.chance(0.4):
        return g.add("RELU6", [x], g.result(x.shape, x, 3.0 if g.chance() else None))
    return g.add("RELU", [x], g.result(x.shape, x, spread_of(x) if g.chance() else None))


@layer(weight=2)
def leaky_relu(g: Graph, x: Tensor) -> Tensor:
    alpha = g.random.choice([0.01, 0.1, 0.2, 0.5, 1.5])
    y = g.result(x.shape, x, spread_of(x))
    return g.add("LEAKY_RELU", [x], y, "LeakyReluOptions", alpha=alpha)


@layer(weight=5)
def sigmoid(g: Graph, x: Tensor) -> Tensor:
    name = g.random.choice(["LOGISTIC", "TANH"])
    fixed = {
        ("LOGISTIC", "int8"): (2**-8, -128),
        ("LOGISTIC", "uint8"): (2**-8, 0),
        ("TANH", "int8"): (2**-7, 0),
        ("TANH", "uint8"): (2**-7, 128),
    }.get((name, x.dtype.name), (2**-15, 0))
    y = g.typed(x.shape, x.dtype, x.quantization and Quantization.per_tensor(*fixed))
    if x.dtype != np.int16 and g.chance(0.3):
        y = g.result(x.shape, x, 1.0)
    return g.add(name, [x], y)


@layer("int8 uint8 float32", weight=2)
def hard_swish(g: Graph, x: Tensor) -> Tensor:
    return g.add("HARD_SWISH", [x], g.result(x.shape, x, spread_of(x)))


@layer("int8 float32")
def elu(g: Graph, x: Tensor) -> Tensor:
    return g.add("ELU", [x], g.result(x.shape, x, spread_of(x)))


@layer("int8 int16 float32")
def absolute(g: Graph, x: Tensor) -> Tensor:
    return g.add("ABS", [x], g.result(x.shape, x, spread_of(x) if g.chance() else None))


@layer("int8 int16", weight=2)
def rsqrt(g: Graph, x: Tensor) -> Tensor:
    if g.chance(0.8):
        x = g.add("RELU", [x], g.result(x.shape, x))
    return g.add("RSQRT", [x], g.result(x.shape, x, 4 / spread_of(x) ** 0.5))


@layer("float32", weight=6)
def exact_function(g: Graph, x: Tensor) -> Tensor:
    return g.add(
        g.random.choice(["CEIL", "FLOOR", "NEG", "ROUND", "SIGN", "SQUARE"]),
        [x],
        g.result(x.shape, x),
    )


@layer("float32", weight=6)
def rounded_function(g: Graph, x: Tensor) -> Tensor:
    name = g.random.choice(["COS", "EXP", "LOG", "RSQRT", "SIN", "SQRT"])
    if name in ("LOG", "RSQRT", "SQRT") and g.chance(0.8):
        x = g.add("ABS", [x], g.result(x.shape, x))
    return g.add(name, [x], g.result(x.shape, x))


@layer()
def zeros_like(g: Graph, x: Tensor) -> Tensor:
    return g.add("ZEROS_LIKE", [x], g.result(x.shape, x))


@layer(weight=3)
def compare_and_select(g: Graph, x: Tensor) -> Tensor:
    def compare() -> Tensor:
        if g.chance(0.3):
            return g.operand(x.shape, g.typed(x.shape, bool))
        other = g.operand(g.narrower(x.shape), x, same_scale=g.chance())
        names = ["EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "NOT_EQUAL"]
        return g.add(g.random.choice(names), [x, other], g.typed(x.shape, bool))

    mask = compare()
    if g.chance():
        name = g.random.choice(["LOGICAL_AND", "LOGICAL_OR"])
        mask = g.add(name, [mask, compare()], g.typed(x.shape, bool))
    if g.chance(0.3):
        mask = g.add("LOGICAL_NOT", [mask], g.typed(x.shape, bool))
    if x.shape and g.chance(0.15):
        y = g.typed([*x.shape[:-1], 1], bool)
        return g.add("REDUCE_ALL", [mask, g.integers([-1])], y, "ReducerOptions", keep_dims=True)
    return g.add("SELECT_V2", [mask, x, g.sibling(x.shape, x)], g.result(x.shape, x))


@layer(weight=5)
def quantize(g: Graph, x: Tensor) -> Tensor:
    dtype = "uint8" if x.dtype == np.uint8 else g.random.choice(["int8", "int8", "int16"])
    y = g.add("QUANTIZE", [x], g.typed(x.shape, dtype, g.quantization(dtype, spread_of(x))))
    if dtype == "int8" and g.chance(0.2):
        edge = Quantization.per_tensor(scale_of(y), zero_point_of(y) + 128)
        unsigned = g.add("QUANTIZE", [y], g.typed(x.shape, np.uint8, edge))
        y = g.add("QUANTIZE", [unsigned], g.result(x.shape, y, spread_of(y)))
    return y


@layer("int8 uint8 int16")
def dequantize(g: Graph, x: Tensor) -> Tensor:
    return g.add("DEQUANTIZE", [x], g.typed(x.shape, np.float32))


@layer("int8 int16")
def integer_arithmetic(g: Graph, x: Tensor) -> Tensor:
    wide = g.add("CAST", [x], g.typed(x.shape, np.int32))
    name = g.random.choice(["Add", "Sub", "Mul", "Div"])
    other = g.integers(g.values(g.narrower(x.shape), np.int8) | 1)
    y = g.add(name.upper(), [wide, other], g.typed(x.shape, np.int32), f"{name}Options")
    return g.add(
        "CAST", [y], g.typed(x.shape, np.float32) if g.chance(0.2) else g.result(x.shape, x)
    )


@layer(weight=3)
def cast(g: Graph, x: Tensor) -> Tensor:
    """Passes through any type, and meets a constant or an input of that type."""
    types = ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "float32"]
    own = g.add("CAST", [x], g.typed(x.shape, g.random.choice(types)))
    pair = [own, g.operand(x.shape, own)]
    both = g.add("PACK", pair, g.alike([2, *x.shape], own), "PackOptions", values_count=2)
    other = g.add("CAST", [both], g.typed(both.shape, g.random.choice(types)))
    return g.add("CAST", [other], g.alike(both.shape, x))


@layer("float32")
def half_operand(g: Graph, x: Tensor) -> Tensor:
    half = g.operand(x.shape, g.typed(x.shape, np.float16))
    single = g.add("DEQUANTIZE", [half], g.alike(x.shape, x))
    return g.add("MUL", [x, single], g.alike(x.shape, x), "MulOptions")
