"""Convolutions, matrix products and pooling."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from rvp.reference.model import Layer
from rvp.reference.real.table import Kind, activate, operator
from rvp.tensors import Array


def _place(layer: Layer, axis: str, size: int, taps: int) -> tuple[tuple[int, int], list[slice]]:
    """Returns the padding of an axis, and for each tap the padded elements that it meets."""
    stride, dilation = layer.option(f"stride{axis}"), layer.option(f"dilation{axis}Factor", 1)
    extent = (taps - 1) * dilation + 1
    starts = size if layer.option("padding") == schema.Padding.SAME else size - extent + 1
    span = (starts - 1) // stride * stride + 1
    total = max(span - 1 + extent - size, 0)
    runs = [slice(tap * dilation, tap * dilation + span, stride) for tap in range(taps)]
    return (total // 2, total - total // 2), runs


def _taps(
    layer: Layer, x: Array, window: Sequence[int], padding: float = 0
) -> Iterator[tuple[int, int, Array]]:
    """Yields each row and column of the window, with the input that lies under it."""
    above, rows = _place(layer, "H", x.shape[1], window[0])
    beside, columns = _place(layer, "W", x.shape[2], window[1])
    padded = np.pad(x, [(0, 0), above, beside, (0, 0)], constant_values=padding)
    for i, j in np.ndindex(*window):
        yield i, j, padded[:, rows[i], columns[j]]


def _finish(layer: Layer, x: Array, sums: Any, bias: Array | None) -> Array:
    if layer.op != "FULLY_CONNECTED" and layer.dynamic_range_input is not None:
        # The scale of an image reaches even those outputs that none of its pixels do.
        sums = np.where(np.isnan(x).any((1, 2, 3), keepdims=True), np.nan, sums)
    return activate(layer, sums if bias is None else sums + bias.ravel())


@operator("CONV_2D", Kind.MIXES)
def _conv(layer: Layer, x: Array, weights: Array, bias: Array | None = None) -> Array:
    groups = x.shape[3] // weights.shape[3]
    parts = [
        sum(under @ own[:, i, j].T for i, j, under in _taps(layer, part, weights.shape[1:3]))
        for part, own in zip(np.split(x, groups, 3), np.split(weights, groups), strict=True)
    ]
    return _finish(layer, x, np.concatenate(parts, 3), bias)


@operator("CONV_3D", Kind.MIXES)
def _conv_3d(layer: Layer, x: Array, weights: Array, bias: Array | None = None) -> Array:
    margins, planes = _place(layer, "D", x.shape[1], len(weights))
    padded = np.pad(x, [(0, 0), margins, (0, 0), (0, 0), (0, 0)])
    sums = sum(
        under @ own[i, j]
        for plane, own in zip(planes, weights, strict=True)
        for i, j, under in _taps(layer, padded[:, plane].reshape(-1, *x.shape[2:]), own.shape[:2])
    )
    sums = _finish(layer, x, sums, bias)
    return sums.reshape(len(x), -1, *sums.shape[1:])


@operator("DEPTHWISE_CONV_2D", Kind.MIXES)
def _depthwise_conv(layer: Layer, x: Array, weights: Array, bias: Array | None = None) -> Array:
    x = x.repeat(weights.shape[3] // x.shape[3], 3)
    taps = _taps(layer, x, weights.shape[1:3])
    return _finish(layer, x, sum(under * weights[0, i, j] for i, j, under in taps), bias)


@operator("TRANSPOSE_CONV", Kind.MIXES)
def _transpose_conv(
    layer: Layer, shape: Array, weights: Array, x: Array, bias: Array | None = None
) -> Array:
    output = layer.outputs[0]
    signature = output.table.shapeSignature
    is_stale = len(output.shape) != 4 or (signature is not None and -1 in signature)
    height, width = shape[1:3] if is_stale else output.shape[1:3]
    (top, _), _ = _place(layer, "H", height, weights.shape[1])
    (left, _), _ = _place(layer, "W", width, weights.shape[2])
    down, across = layer.option("strideH"), layer.option("strideW")
    rows, columns = x.shape[1] * down, x.shape[2] * across
    room = (len(x), rows + weights.shape[1] + height, columns + weights.shape[2] + width)
    sums = np.zeros((*room, len(weights)))
    for i, j in np.ndindex(*weights.shape[1:3]):
        sums[:, i : i + rows : down, j : j + columns : across] += x @ weights[:, i, j].T
    return _finish(layer, x, sums[:, top : top + height, left : left + width], bias)


@operator("FULLY_CONNECTED", Kind.MIXES)
def _fully_connected(layer: Layer, x: Array, weights: Array, bias: Array | None = None) -> Array:
    if not (layer.option("keepNumDims") and x.shape[-1:] == weights.shape[1:]):
        x = x.reshape(-1, weights.shape[1])
    return _finish(layer, x, x @ weights.T, bias)


@operator("BATCH_MATMUL", Kind.MIXES)
def _batch_matmul(layer: Layer, x: Array, y: Array) -> Any:
    x = x.swapaxes(-1, -2) if layer.option("adjX") else x
    return x @ (y.swapaxes(-1, -2) if layer.option("adjY") else y)


@operator("MAX_POOL_2D", Kind.MOVES)
@operator("AVERAGE_POOL_2D L2_POOL_2D", Kind.MIXES)
def _pool(layer: Layer, x: Array) -> Array:
    def under(values: Array, padding: float = 0) -> list[Array]:
        window = (layer.option("filterHeight"), layer.option("filterWidth"))
        return [part for _, _, part in _taps(layer, values.astype(float), window, padding)]

    if layer.op == "MAX_POOL_2D":
        return activate(layer, np.fmax.reduce(under(x, -np.inf), initial=-np.inf))
    counts = sum(under(np.ones_like(x[..., :1])))
    if layer.op == "L2_POOL_2D":
        return activate(layer, np.sqrt(sum(under(x * x)) / counts))
    return activate(layer, np.asarray(sum(under(x)) / counts))
