"""Arithmetic, activations, comparisons and conversions."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from rvp.reference.model import Layer
from rvp.reference.real.table import Kind, activate, logistic, operator
from rvp.tensors import Array

_PLAIN: dict[str, Callable[..., Any]] = {
    "ABS": np.abs,
    "ADD_N": lambda *terms: reduce(np.add, terms),
    "CEIL": np.ceil,
    "COS": np.cos,
    "DEQUANTIZE": np.asarray,
    "ELU": lambda x: np.where(x < 0, np.expm1(x), x),
    "EQUAL": np.equal,
    "EXP": np.exp,
    "FLOOR": np.floor,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
    "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "LOG": np.log,
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_NOT": np.logical_not,
    "LOGICAL_OR": np.logical_or,
    "LOGISTIC": logistic,
    "NEG": np.negative,
    "NOT_EQUAL": np.not_equal,
    "POW": np.power,
    "PRELU": lambda x, slope: np.where(x >= 0, x, x * slope),
    "QUANTIZE": np.asarray,
    "RELU": lambda x: np.maximum(x, 0),
    "RELU6": lambda x: np.clip(x, 0, 6),
    "RELU_0_TO_1": lambda x: np.clip(x, 0, 1),
    "RELU_N1_TO_1": lambda x: np.clip(x, -1, 1),
    "ROUND": np.rint,
    "SIGN": lambda x: np.greater(x, 0).astype(int) - np.less(x, 0),
    "SIN": np.sin,
    "SQRT": np.sqrt,
    "SQUARE": np.square,
    "SQUARED_DIFFERENCE": lambda x, y: np.square(x - y),
    "TANH": np.tanh,
    "ZEROS_LIKE": np.zeros_like,
}


@operator(" ".join(_PLAIN), Kind.POINTWISE)
def _plain(layer: Layer, *inputs: Array) -> Any:
    return _PLAIN[layer.op](*inputs)


@operator("ADD SUB MUL", Kind.POINTWISE)
def _arithmetic(layer: Layer, x: Array, y: Array) -> Array:
    return activate(layer, x * y if layer.op == "MUL" else x + y if layer.op == "ADD" else x - y)


@operator("DIV FLOOR_DIV FLOOR_MOD", Kind.POINTWISE)
def _divide(layer: Layer, x: Array, y: Array) -> Any:
    if layer.input(1).dtype.kind != "f":
        y = np.where(y == 0, y.dtype.type(layer.input(1).scale), y)
    if layer.op == "FLOOR_MOD":
        return np.mod(x, y)
    if x.dtype.kind == "f":
        return activate(layer, x / y) if layer.op == "DIV" else np.floor(x / y)
    return activate(layer, (x - np.fmod(x, y)) // y) if layer.op == "DIV" else x // y


@operator("MAXIMUM MINIMUM", Kind.MOVES)
def _extreme(layer: Layer, x: Array, y: Array) -> Array:
    return np.where(x > y if layer.op == "MAXIMUM" else x < y, x, y)


@operator("SELECT SELECT_V2", Kind.MOVES)
def _select(layer: Layer, mask: Array, x: Array, y: Array) -> Array:
    if layer.op == "SELECT" and mask.ndim == 1 and x.ndim > 1:
        mask = mask.reshape(-1, *[1] * (x.ndim - 1))
    return np.where(mask, x, y)


@operator("LEAKY_RELU", Kind.POINTWISE)
def _leaky_relu(layer: Layer, x: Array) -> Array:
    return np.where(x > 0, x, x * layer.option("alpha"))


@operator("RSQRT", Kind.POINTWISE)
def _rsqrt(layer: Layer, x: Array) -> Any:
    return 1 / np.sqrt(np.abs(np.maximum(x, 0)) if layer.input(0).scales else x)


@operator("GELU", Kind.POINTWISE)
def _gelu(layer: Layer, x: Array) -> Any:
    if layer.option("approximate"):
        return x * logistic(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))
    return x / 2 * np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2))


@operator("CAST", Kind.POINTWISE)
def _cast(layer: Layer, x: Array) -> Array:
    """Takes and gives stored values. A float saturates, and an integer wraps."""
    dtype = layer.outputs[0].dtype
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    limits = np.iinfo(dtype)
    inside = np.where((x > limits.min) & (x < limits.max), x, limits.min).astype(dtype)
    return np.where(x >= limits.max, dtype.type(limits.max), inside)
