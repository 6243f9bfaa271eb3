"""Reductions, and functions of whole rows."""

from typing import Any

import numpy as np

from rvp.reference.model import Layer
from rvp.reference.real.table import Kind, operator
from rvp.tensors import Array

_REDUCERS: dict[str, np.ufunc] = {
    "REDUCE_ALL": np.logical_and,
    "REDUCE_ANY": np.logical_or,
    "REDUCE_MAX": np.fmax,
    "REDUCE_MIN": np.fmin,
    "REDUCE_PROD": np.multiply,
}


@operator("REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN", Kind.MOVES)
@operator("MEAN SUM REDUCE_PROD", Kind.MIXES)
def _reduce(layer: Layer, x: Array, axes: Array) -> Any:
    distinct = tuple({axis % x.ndim for axis in axes.ravel()}) if x.ndim else ()
    result = _REDUCERS.get(layer.op, np.add).reduce(x, distinct, keepdims=layer.option("keepDims"))
    if layer.op in ("REDUCE_MAX", "REDUCE_MIN") and x.dtype.kind == "f":
        # The search starts from the last finite number, and no NaN replaces it.
        start = np.finfo(np.float32).max * (1 if layer.op == "REDUCE_MIN" else -1)
        return np.where(np.isnan(result), start, result)
    if layer.op != "MEAN":
        return result
    count = x.size // result.size
    return result / count if x.dtype.kind == "f" else (result - np.fmod(result, count)) // count


@operator("ARG_MAX ARG_MIN", Kind.MIXES)
def _arg_extreme(layer: Layer, x: Array, axis: Array) -> Any:
    rows = np.moveaxis(x, axis.item(), -1).astype(float) * (1 if layer.op == "ARG_MAX" else -1)
    # A later value must compare better than the first, which no NaN does or allows.
    return np.where(np.isnan(rows[..., 0]), 0, np.fmax(rows, -np.inf).argmax(-1))


@operator("CUMSUM", Kind.MIXES)
def _cumulative_sum(layer: Layer, x: Array, axis: Array) -> Array:
    step = -1 if layer.option("reverse") else 1
    sums = np.moveaxis(x, axis.item(), 0)[::step].cumsum(0)
    if layer.option("exclusive"):
        sums = np.concatenate([np.zeros_like(sums[:1]), sums[:-1]])
    return np.moveaxis(sums[::step], 0, axis.item())


@operator("SOFTMAX LOG_SOFTMAX", Kind.MIXES)
def _softmax(layer: Layer, x: Array) -> Any:
    shifted = (x - x.max(-1, keepdims=True)) * layer.option("beta", 1)
    logarithms = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    return np.exp(logarithms) if layer.op == "SOFTMAX" else logarithms


@operator("L2_NORMALIZATION", Kind.MIXES)
def _normalize(layer: Layer, x: Array) -> Any:
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-6)
