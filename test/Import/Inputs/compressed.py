"""Models with sparse and with compressed weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from models import Model, pack, unpack

from rvp.models.writer import Quantization, Tensor
from rvp.tensors import Array

WEIGHTS = np.int8([[0, 0, 1, 2], [0, 0, 0, 3], [0, 0, 0, 0], [-4, 0, 0, 0]])
UNITS = Quantization([1] * 4, [0] * 4)


def _multiply(m: Model, weights: Tensor) -> bytes:
    """With the identity as its input, the model gives the transpose of its weights."""
    x = m.quantized(4, 4, scale=1)
    return m.finish([x], [m.op("FULLY_CONNECTED", [x, weights], m.quantized(4, 4, scale=1))])


def _index_list(values: Sequence[int], kind: str) -> tuple[int, Any]:
    table = getattr(schema, f"{kind}VectorT")()
    table.values = list(values)
    return getattr(schema.SparseIndexVector, f"{kind}Vector"), table


def sparse(
    order: Sequence[int] = (0, 1),
    block: Sequence[int] = (),
    compressed: Sequence[int] = (1,),
    kind: str = "Uint8",
    *,
    densify: bool = True,
) -> bytes:
    """`compressed` has the levels that list their indices. `block` has a size for both axes."""
    tree = WEIGHTS
    if block:
        tree = WEIGHTS.reshape(4 // block[0], block[0], -1, block[1]).transpose(0, 2, 1, 3)
    nodes = [tree.transpose(order)]
    sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.blockMap = list(order), list(range(len(block)))
    sparsity.dimMetadata = []
    for depth in range(len(order)):
        level = schema.DimensionMetadataT()
        sparsity.dimMetadata.append(level)
        kept = [[i for i, c in enumerate(n) if c.any() or depth not in compressed] for n in nodes]
        if depth in compressed:
            level.format = schema.DimensionType.SPARSE_CSR
            segments = np.cumsum([0, *map(len, kept)]).tolist()
            level.arraySegmentsType, level.arraySegments = _index_list(segments, kind)
            indices = [index for row in kept for index in row]
            level.arrayIndicesType, level.arrayIndices = _index_list(indices, kind)
        else:
            level.denseSize = len(nodes[0])
        nodes = [node[i] for node, row in zip(nodes, kept, strict=True) for i in row]

    m = Model()
    weights = m.constant("stored", np.int8(nodes), UNITS)
    if densify:
        weights = m.op("DENSIFY", [weights], m.tensor("weights", (4, 4), np.int8, UNITS))
    tables = unpack(_multiply(m, weights))
    stored = tables.subgraphs[0].tensors[0]
    stored.shape, stored.sparsity = [4, 4], sparsity
    return pack(tables)


def sparse_blocks() -> bytes:
    return sparse((0, 1, 2, 3), (2, 2), kind="Uint16")


def decoded(
    method: int, fields: Sequence[int], table: Array, bits: str, quantization: Quantization = UNITS
) -> bytes:
    m = Model()
    header = bytes([method, 1, 0, 0, 1, *fields]).ljust(16, b"\0")
    stream = np.packbits([int(bit) for bit in bits.ljust(math.ceil(len(bits) / 32) * 32, "0")])
    inputs = [
        m.constant("stream", stream),
        m.constant("table", np.frombuffer(header + table.tobytes(), np.uint8)),
    ]
    weights = m.tensor("weights", (4, 4), np.int8, quantization)
    m.custom_operator("TFLM_DECODE", inputs, [weights])
    return _multiply(m, weights)


def palette(bits: int = 2, *, per_channel: bool = True) -> bytes:
    rows = WEIGHTS if per_channel else WEIGHTS.reshape(1, -1)
    values, indices = zip(*(np.unique(row, return_inverse=True) for row in rows), strict=True)
    size = max(map(len, values))
    table = np.stack([np.resize(each, size) for each in values])
    stream = "".join(f"{index:0{bits}b}" for index in np.ravel(indices))
    scales = UNITS if per_channel else Quantization.per_tensor(1)
    return decoded(0, [bits, size], table, stream, scales)


def huffman() -> bytes:
    """The first table takes two bits, and leads to a second for the codes that start with 11."""
    codes = {0: "0", 1: "10", 2: "110", 3: "1110", -4: "1111"}

    def leaf(value: int, length: int) -> int:
        return 0x8000 | length << 11 | value & 0xFF

    first = [leaf(0, 1), leaf(0, 1), leaf(1, 2), 1 << 11 | 1]
    table = np.uint16([*first, leaf(2, 1), leaf(2, 1), leaf(3, 2), leaf(-4, 2)])
    return decoded(1, [1 << 4], table, "".join(codes[each] for each in WEIGHTS.ravel()))


def pruned() -> bytes:
    mask = "".join(str(int(each != 0)) for each in WEIGHTS.ravel())
    return decoded(2, [], WEIGHTS[WEIGHTS != 0], mask)


MODELS = (sparse, sparse_blocks, palette, huffman, pruned)
