"""Operators that rank elements or boxes."""

import numpy as np

from rvp.reference.model import Layer
from rvp.reference.real.table import Kind, operator
from rvp.tensors import Array


@operator("TOPK_V2", Kind.MOVES)
def _top_k(layer: Layer, x: Array, k: Array) -> list[Array]:
    keys = -np.fmax(x, -np.inf) if x.dtype.kind == "f" else ~x
    indices = np.argsort(keys, kind="stable")[..., : k.item()]
    return [np.take_along_axis(x, indices, -1), indices]


@operator("ONE_HOT", Kind.MOVES)
def _one_hot(layer: Layer, indices: Array, depth: Array, on: Array, off: Array) -> Array:
    is_on = indices[..., None] == np.arange(depth.item())
    return np.moveaxis(np.where(is_on, on.ravel(), off.ravel()), -1, layer.option("axis"))


@operator("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", Kind.MOVES)
def _suppress(layer: Layer, boxes: Array, scores: Array, *numbers: Array) -> list[Array]:
    limit, overlap, threshold = (each.item() for each in numbers[:3])
    # Whether a ratio that equals the threshold reaches it is defined by float32.
    corners = boxes.astype(np.float32).reshape(-1, 2, 2)
    low, high = corners.min(1), corners.max(1)
    areas = (high - low).prod(1)
    is_left, picks = scores > threshold, np.zeros(limit, np.int32)
    count = 0
    while count < limit and is_left.any():
        best = picks[count] = np.flatnonzero(is_left)[scores[is_left].argmax()]
        shared = np.maximum(np.minimum(high, high[best]) - np.maximum(low, low[best]), 0).prod(1)
        ratios = shared / (areas[best] + areas - shared)
        is_left &= ~(np.where(np.minimum(areas, areas[best]) <= 0, 0, ratios) >= overlap)
        is_left[best] = False
        count += 1
    kept = np.where(np.arange(limit) < count, scores[picks], 0)
    return [picks, *([kept] if layer.op.endswith("V5") else []), np.array(count)]
