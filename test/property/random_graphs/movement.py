"""Layers that move elements."""

import math
from collections.abc import Sequence

import numpy as np

from rvp.models.writer import Tensor

from .graph import Graph, layer


def with_axis(g: Graph, x: Tensor, most: int = 4) -> tuple[Tensor, int]:
    """Returns `x` with a rank from 1 to `most`, and one of its axes."""
    x = g.with_rank(x, min(max(len(x.shape), 1), most))
    return x, g.random.randrange(len(x.shape))


def replaced(shape: Sequence[int], axis: int, *sizes: int) -> list[int]:
    return [*shape[:axis], *sizes, *shape[axis + 1 :]]


@layer(weight=3)
def reshape(g: Graph, x: Tensor) -> Tensor:
    if 1 in x.shape and g.chance(0.3):
        axis = x.shape.index(1)
        return g.add(
            "SQUEEZE",
            [x],
            g.result(replaced(x.shape, axis), x),
            "SqueezeOptions",
            squeeze_dims=[axis],
        )
    if len(x.shape) < 4 and g.chance(0.3):
        return g.add("EXPAND_DIMS", [x, g.integers([-1])], g.result([*x.shape, 1], x))
    return g.with_rank(x, g.random.choice([rank for rank in range(1, 5) if rank != len(x.shape)]))


@layer(weight=4)
def transpose(g: Graph, x: Tensor) -> Tensor:
    x, _ = with_axis(g, x)
    order = g.random.sample(range(len(x.shape)), len(x.shape))
    return g.add(
        "TRANSPOSE", [x, g.integers(order)], g.result([x.shape[axis] for axis in order], x)
    )


@layer(weight=4)
def concatenation(g: Graph, x: Tensor) -> Tensor:
    x, axis = with_axis(g, x)
    parts = [x]
    for _ in range(g.random.randint(1, 2)):
        shape = replaced(x.shape, axis, g.random.choice([x.shape[axis], g.size(5)]))
        parts.append(g.operand(shape, x, same_scale=x.dtype == np.int8 or g.chance()))
    g.random.shuffle(parts)
    shape = replaced(x.shape, axis, sum(part.shape[axis] for part in parts))
    y = g.alike(shape, x) if x.dtype == np.int8 else g.result(shape, x)
    return g.add("CONCATENATION", parts, y, "ConcatenationOptions", axis=axis)


@layer()
def pack(g: Graph, x: Tensor) -> Tensor:
    x, axis = with_axis(g, x, 3)
    parts = [x, g.sibling(x.shape, x)]
    y = g.result(replaced(x.shape, axis, 2, x.shape[axis]), x)
    return g.add("PACK", parts, y, "PackOptions", values_count=2, axis=axis)


@layer(weight=2)
def split(g: Graph, x: Tensor) -> Tensor:
    x, axis = with_axis(g, x)
    size = x.shape[axis]
    if size <= 4 and len(x.shape) > 1 and g.chance():
        parts = [g.result(replaced(x.shape, axis), x) for _ in range(size)]
        return g.add("UNPACK", [x], parts, "UnpackOptions", num=size, axis=axis)
    if size > 1 and g.chance():
        first = g.random.randrange(1, size)
        parts = [g.result(replaced(x.shape, axis, each), x) for each in (first, size - first)]
        return g.add(
            "SPLIT_V",
            [x, g.integers([first, -1]), g.integers(axis)],
            parts,
            "SplitVOptions",
            num_splits=2,
        )
    count = max(each for each in range(1, 5) if size % each == 0)
    parts = [g.result(replaced(x.shape, axis, size // count), x) for _ in range(count)]
    return g.add("SPLIT", [g.integers(axis), x], parts, "SplitOptions", num_splits=count)


@layer(weight=4)
def pad(g: Graph, x: Tensor) -> Tensor:
    x, _ = with_axis(g, x)
    spatial = len(x.shape) == 4 and g.chance(0.7)
    margins = [
        [0 if spatial and axis in (0, 3) else g.random.randint(0, 2) for _ in range(2)]
        for axis in range(len(x.shape))
    ]
    y = g.result([size + sum(each) for size, each in zip(x.shape, margins, strict=True)], x)
    if g.chance(0.7):
        return g.add("PAD", [x, g.integers(margins)], y)
    return g.add("PADV2", [x, g.integers(margins), g.sibling([1], x)], y)


@layer()
def mirror_pad(g: Graph, x: Tensor) -> Tensor:
    x, _ = with_axis(g, x)
    symmetric = g.chance()
    margins = [
        [g.random.randint(0, min(size - 1 + symmetric, 2)) for _ in range(2)] for size in x.shape
    ]
    y = g.result([size + sum(each) for size, each in zip(x.shape, margins, strict=True)], x)
    mode = "SYMMETRIC" if symmetric else "REFLECT"
    return g.add("MIRROR_PAD", [x, g.integers(margins)], y, "MirrorPadOptions", mode=mode)


@layer(weight=4)
def slices(g: Graph, x: Tensor) -> Tensor:
    x, _ = with_axis(g, x)
    firsts = [g.random.randrange(size) if g.chance(0.4) else 0 for size in x.shape]
    sizes = [
        g.random.randint(1, size - first) if g.chance(0.4) else size - first
        for first, size in zip(firsts, x.shape, strict=True)
    ]
    if g.chance(0.3):
        return g.add("SLICE", [x, g.integers(firsts), g.integers(sizes)], g.result(sizes, x))

    begin, end, strides, shape = [], [], [], []
    masks = {"begin_mask": 0, "end_mask": 0, "shrink_axis_mask": 0}
    for axis, (first, size, whole) in enumerate(zip(firsts, sizes, x.shape, strict=True)):
        stride = g.random.choice([1, 1, 1, 2, 3, -1, -2])
        bounds = (
            [first, first + size] if stride > 0 else [first + size - 1 - whole, first - 1 - whole]
        )
        begin.append(bounds[0])
        end.append(bounds[1])
        if stride > 0 and g.chance(0.1):
            masks["shrink_axis_mask"] |= 1 << axis
            strides.append(1)
            continue
        strides.append(stride)
        opens = [g.chance(0.2), g.chance(0.2)]
        masks["begin_mask"] |= opens[0] << axis
        masks["end_mask"] |= opens[1] << axis
        start, stop = (
            None if is_open else bound for is_open, bound in zip(opens, bounds, strict=True)
        )
        shape.append(len(range(whole)[start:stop:stride]))
    inputs = [x, *map(g.integers, (begin, end, strides))]
    return g.add("STRIDED_SLICE", inputs, g.result(shape, x), "StridedSliceOptions", **masks)


@layer()
def reverse(g: Graph, x: Tensor) -> Tensor:
    x, axis = with_axis(g, x)
    return g.add("REVERSE_V2", [x, g.integers([axis])], g.result(x.shape, x))


@layer()
def broadcast_to(g: Graph, x: Tensor) -> Tensor:
    x, _ = with_axis(g, x)
    shape = [g.size(3) if size == 1 else size for size in x.shape]
    if g.chance(0.3):
        filled = g.add("FILL", [g.integers(shape), g.sibling([], x)], g.result(shape, x))
        return g.add("MAXIMUM", [x, filled], g.result(shape, x))
    return g.add("BROADCAST_TO", [x, g.integers(shape)], g.result(shape, x))


@layer()
def depth_shuffle(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    n, h, w, c = x.shape
    if c % 4 == 0:
        return g.add(
            "DEPTH_TO_SPACE",
            [x],
            g.result([n, 2 * h, 2 * w, c // 4], x),
            "DepthToSpaceOptions",
            block_size=2,
        )
    block = math.gcd(h, w)
    y = g.result([n, h // block, w // block, c * block**2], x)
    return g.add("SPACE_TO_DEPTH", [x], y, "SpaceToDepthOptions", block_size=block)


@layer()
def batch_shuffle(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    n, h, w, c = x.shape
    block = [g.size(3), g.size(3)]
    margins = [[0, -size % each] for size, each in zip((h, w), block, strict=True)]
    shape = [n * math.prod(block), -(-h // block[0]), -(-w // block[1]), c]
    y = g.add("SPACE_TO_BATCH_ND", [x, g.integers(block), g.integers(margins)], g.result(shape, x))
    crop = g.random.randrange(min(h, 3))
    crops = g.integers([[crop, 0], [0, 0]])
    shape = [n, shape[1] * block[0] - crop, shape[2] * block[1], c]
    return g.add("BATCH_TO_SPACE_ND", [y, g.integers(block), crops], g.result(shape, x))


@layer(weight=2)
def gather(g: Graph, x: Tensor) -> Tensor:
    x, axis = with_axis(g, x, 3)
    count = g.size(6)
    if len(x.shape) > 1 and g.chance(0.4):
        if g.chance():
            return g.add(
                "EMBEDDING_LOOKUP",
                [g.indices([count], x.shape[0]), x],
                g.result([count, *x.shape[1:]], x),
            )
        indices = g.indices([count, 2], min(x.shape[:2]))
        return g.add("GATHER_ND", [x, indices], g.result([count, *x.shape[2:]], x))
    batch = g.random.randint(0, axis) if g.chance(0.3) else 0
    indices = g.indices([*x.shape[:batch], count], x.shape[axis])
    y = g.result(replaced(x.shape, axis, count), x)
    return g.add("GATHER", [x, indices], y, "GatherOptions", axis=axis, batch_dims=batch)


@layer()
def update_slice(g: Graph, x: Tensor) -> Tensor:
    x, _ = with_axis(g, x)
    update = g.operand(
        [g.random.choice([size, g.size(size)]) for size in x.shape], x, same_scale=True
    )
    return g.add(
        "DYNAMIC_UPDATE_SLICE", [x, update, g.indices([len(x.shape)], 6)], g.result(x.shape, x)
    )


@layer(weight=3)
def resize(g: Graph, x: Tensor) -> Tensor:
    x = g.with_rank(x, 4)
    size = [g.random.choice([2 * each, 2 * each - 1, g.size(13)]) for each in x.shape[1:3]]
    if g.chance(0.3) and math.prod(x.shape) < 400:
        size[0] = 8 * x.shape[1]
    y = g.result([x.shape[0], *size, x.shape[3]], x)
    grid = g.random.choice([{}, {"align_corners": True}, {"half_pixel_centers": True}])
    if g.chance(0.6):
        return g.add("RESIZE_BILINEAR", [x, g.integers(size)], y, "ResizeBilinearOptions", **grid)
    return g.add(
        "RESIZE_NEAREST_NEIGHBOR", [x, g.integers(size)], y, "ResizeNearestNeighborOptions", **grid
    )
