"""Operators that move elements, and those that work on shapes."""

import math
from typing import Any

import numpy as np

from rvp.reference.model import Layer
from rvp.reference.real.table import Kind, operator
from rvp.tensors import Array


@operator("SHAPE RANK", Kind.POINTWISE)
def _shape(layer: Layer, x: Array) -> Array:
    return np.array(x.shape if layer.op == "SHAPE" else x.ndim, np.int64)


@operator("BROADCAST_ARGS", Kind.POINTWISE)
def _broadcast_args(layer: Layer, a: Array, b: Array) -> Array:
    return np.array(np.broadcast_shapes(tuple(a), tuple(b)), np.int64)


@operator("RANGE", Kind.POINTWISE)
def _range(layer: Layer, *bounds: Array) -> Array:
    first, limit, step = (each.item() for each in bounds)
    return np.arange(first, limit, step)


@operator("RESHAPE", Kind.MOVES)
def _reshape(layer: Layer, x: Array, sizes: Array | None = None) -> Array:
    # Converters disagree on where the new shape is.
    given = sizes if sizes is not None and sizes.ndim == 1 else layer.option("newShape", None)
    try:
        return x.reshape(layer.outputs[0].shape if given is None else given)
    except ValueError:
        return x.reshape(layer.outputs[0].shape)


@operator("SQUEEZE", Kind.MOVES)
def _squeeze(layer: Layer, x: Array) -> Array:
    axes = layer.option("squeezeDims", None)
    return x.squeeze(None if axes is None else tuple({axis % x.ndim for axis in axes}) or None)


@operator("EXPAND_DIMS", Kind.MOVES)
def _expand_dims(layer: Layer, x: Array, axis: Array) -> Array:
    return np.expand_dims(x, axis.item())


@operator("BROADCAST_TO", Kind.MOVES)
def _broadcast_to(layer: Layer, x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, tuple(shape))


@operator("FILL", Kind.MOVES)
def _fill(layer: Layer, shape: Array, value: Array) -> Array:
    return np.broadcast_to(value.reshape(()), tuple(shape))


@operator("TILE", Kind.MOVES)
def _tile(layer: Layer, x: Array, times: Array) -> Array:
    return np.tile(x, times)


@operator("TRANSPOSE", Kind.MOVES)
def _transpose(layer: Layer, x: Array, order: Array) -> Array:
    return x.transpose(order)


@operator("REVERSE_V2", Kind.MOVES)
def _reverse(layer: Layer, x: Array, axes: Array) -> Array:
    return np.flip(x, tuple({axis % x.ndim for axis in axes.ravel()}))


@operator("CONCATENATION PACK", Kind.MOVES)
def _join(layer: Layer, *parts: Array) -> Array:
    axis = layer.option("axis")
    return np.stack(parts, axis) if layer.op == "PACK" else np.concatenate(parts, axis)


@operator("UNPACK", Kind.MOVES)
def _unpack(layer: Layer, x: Array) -> list[Array]:
    return list(np.moveaxis(x, layer.option("axis"), 0))


@operator("SPLIT", Kind.MOVES)
def _split(layer: Layer, axis: Array, x: Array) -> list[Array]:
    return np.split(x, len(layer.outputs), axis.item())


@operator("SPLIT_V", Kind.MOVES)
def _split_sizes(layer: Layer, x: Array, sizes: Array, axis: Array) -> list[Array]:
    sizes = np.where(sizes < 0, x.shape[axis.item()] - sizes.sum() - 1, sizes)
    return np.split(x, np.cumsum(sizes)[:-1], axis.item())


@operator("PAD PADV2", Kind.MOVES)
def _pad(layer: Layer, x: Array, margins: Array, value: Array | None = None) -> Array:
    return np.pad(x, margins.reshape(-1, 2), constant_values=0 if value is None else value.item())


@operator("MIRROR_PAD", Kind.MOVES)
def _mirror_pad(layer: Layer, x: Array, margins: Array) -> Array:
    return np.pad(x, margins.reshape(-1, 2), "symmetric" if layer.option("mode") else "reflect")


def _box(starts: Array, sizes: Any, shape: tuple[int, ...]) -> tuple[slice, ...]:
    """A box of those sizes, moved to lie inside `shape`."""
    starts = np.clip(starts, 0, np.subtract(shape, sizes))
    return tuple(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))


@operator("SLICE", Kind.MOVES)
def _slice(layer: Layer, x: Array, starts: Array, sizes: Array) -> Array:
    return x[_box(starts, np.where(sizes < 0, x.shape - starts, sizes), x.shape)]


@operator("DYNAMIC_UPDATE_SLICE", Kind.MOVES)
def _update_slice(layer: Layer, x: Array, update: Array, starts: Array) -> Array:
    result = x.copy()
    result[_box(starts, update.shape, x.shape)] = update
    return result


@operator("STRIDED_SLICE", Kind.MOVES)
def _strided_slice(layer: Layer, x: Array, begin: Array, end: Array, strides: Array) -> Any:
    def entry(i: int) -> Any:
        def has(mask: str) -> bool:
            return bool(layer.option(f"{mask}Mask") >> i & 1)

        if has("ellipsis") or has("newAxis"):
            return ... if has("ellipsis") else None
        first = None if has("begin") else int(begin[i])
        if has("shrinkAxis"):
            return first or 0
        stop = int(end[i]) + ((first or 0) if layer.option("offset") else 0)
        return slice(first, None if has("end") else stop, int(strides[i]))

    return x[tuple(map(entry, range(len(begin))))]


@operator("GATHER", Kind.MOVES)
def _gather(layer: Layer, x: Array, indices: Array) -> Array:
    def pick(table: Array, picks: Array, axis: int, batches: int) -> Array:
        if batches == 0:
            return np.asarray(table.take(picks, axis, mode="clip"))
        return np.stack(
            [pick(*each, axis - 1, batches - 1) for each in zip(table, picks, strict=True)]
        )

    batches = layer.option("batchDims")
    return pick(x, indices, layer.option("axis") % x.ndim, batches + (batches < 0) * indices.ndim)


@operator("EMBEDDING_LOOKUP", Kind.MOVES)
def _embedding_lookup(layer: Layer, indices: Array, table: Array) -> Any:
    return table.take(indices, 0, mode="clip")


@operator("GATHER_ND", Kind.MOVES)
def _gather_nd(layer: Layer, x: Array, indices: Array) -> Any:
    inside = np.clip(indices, 0, np.subtract(x.shape[: indices.shape[-1]], 1))
    return x[tuple(np.moveaxis(inside, -1, 0))]


@operator("SPACE_TO_DEPTH DEPTH_TO_SPACE", Kind.MOVES)
def _depth_shuffle(layer: Layer, x: Array) -> Array:
    n, h, w, c = x.shape
    k = layer.option("blockSize")
    if layer.op == "SPACE_TO_DEPTH":
        return x.reshape(n, h // k, k, w // k, k, c).swapaxes(2, 3).reshape(n, h // k, w // k, -1)
    return x.reshape(n, h, w, k, k, -1).swapaxes(2, 3).reshape(n, h * k, w * k, -1)


def _phases(block: Array) -> list[tuple[slice, ...]]:
    return [
        (slice(None), *(slice(first, None, step) for first, step in zip(at, block, strict=True)))
        for at in np.ndindex(*block)
    ]


@operator("SPACE_TO_BATCH_ND", Kind.MOVES)
def _space_to_batch(layer: Layer, x: Array, block: Array, margins: Array) -> Array:
    padded = np.pad(x, [(0, 0), *margins.reshape(-1, 2), (0, 0)])
    return np.concatenate([padded[phase] for phase in _phases(block)])


@operator("BATCH_TO_SPACE_ND", Kind.MOVES)
def _batch_to_space(layer: Layer, x: Array, block: Array, crops: Array) -> Array:
    parts = np.split(x, math.prod(block))
    whole = np.empty((len(parts[0]), *(block * x.shape[1:-1]), x.shape[-1]), x.dtype)
    for phase, part in zip(_phases(block), parts, strict=True):
        whole[phase] = part
    return whole[:, *(slice(low, -high or None) for low, high in crops.reshape(-1, 2))]


@operator("RESIZE_NEAREST_NEIGHBOR", Kind.MOVES)
@operator("RESIZE_BILINEAR", Kind.MIXES)
def _resize(layer: Layer, x: Array, sizes: Array) -> Array:
    aligns, half = layer.option("alignCorners"), layer.option("halfPixelCenters") / 2
    for axis, size in enumerate(sizes.ravel().tolist(), 1):
        ends = aligns and size > 1
        # Which neighbour is nearest at a tie is defined by float32.
        step = np.float32(x.shape[axis] - ends) / np.float32(size - ends)
        at = (np.arange(size, dtype=np.float32) + np.float32(half)) * step
        if layer.op == "RESIZE_NEAREST_NEIGHBOR":
            x = x.take((at.astype(float) + aligns / 2).astype(int), axis, mode="clip")
            continue
        below, weight = np.divmod(at.astype(float) - half, 1)
        first, second = (x.take(below.astype(int) + i, axis, mode="clip") for i in (0, 1))
        x = first + (second - first) * weight.reshape(-1, *[1] * (3 - axis))
    return x
