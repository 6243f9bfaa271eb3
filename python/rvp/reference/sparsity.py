"""Expands sparse constants."""

import math
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from rvp.tensors import Array


def densify(sparsity: Any, shape: tuple[int, ...], dtype: np.dtype[Any], data: bytes) -> Array:
    # A row for each node of the level, with its index on that level and on those above.
    paths = np.zeros((1, 0), np.int64)
    for level in sparsity.dimMetadata:
        if level.format == schema.DimensionType.DENSE:
            counts, indices = level.denseSize, np.tile(np.arange(level.denseSize), len(paths))
        else:
            counts = np.diff(np.asarray(level.arraySegments.values, np.int64))
            indices = np.asarray(level.arrayIndices.values if counts.any() else [], np.int64)
        paths = np.column_stack([paths.repeat(counts, 0), indices])
    levels = np.argsort(sparsity.traversalOrder)
    at = paths[:, levels[: len(shape)]]
    blocked_axes = [] if sparsity.blockMap is None else sparsity.blockMap
    for axis, depth in zip(blocked_axes, levels[len(shape) :], strict=True):
        at[:, axis] = at[:, axis] * sparsity.dimMetadata[depth].denseSize + paths[:, depth]
    dense = np.zeros(math.prod(shape), dtype)
    dense[np.ravel_multi_index(tuple(at.T), shape)] = np.frombuffer(data, dtype, len(paths))
    return dense
