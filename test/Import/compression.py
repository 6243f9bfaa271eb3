# RUN: python3 %s | FileCheck %s --implicit-check-not='exit {{[^1]}}'

import numpy as np
from compressed import WEIGHTS, decoded, huffman, palette, pruned, sparse, sparse_blocks
from models import edited, show, unpack, verified

for model in (
    sparse(),
    sparse((1, 0), compressed=(0, 1), kind="Int32"),
    sparse(densify=False),
    sparse_blocks(),
    sparse((1, 0, 3, 2), (1, 2)),
    palette(),
    palette(3, per_channel=False),
    palette(7),
    huffman(),
    pruned(),
):
    [result] = verified(model, np.eye(4))
    np.testing.assert_array_equal(result.reshape(4, 4), WEIGHTS.T)


def damage_index(path: str, value: object, model: bytes = sparse()) -> None:
    show(path, edited(model, f"tensors.0.sparsity.{path}", value))


# CHECK: (DENSIFY): tensor 'stored': its sparse index is damaged:
# CHECK-SAME: the order of its levels, [1, 1], is not a permutation
damage_index("traversalOrder", [1, 1])
# CHECK: a dense level must have size 4, but has 5
damage_index("dimMetadata.0.denseSize", 5)
# CHECK: a level has the unknown format 2
damage_index("dimMetadata.1.format", 2)
# CHECK: 4 rows need 5 bounds, but it has 2
damage_index("dimMetadata.1.arraySegments.values", [0, 4])
# CHECK: the bounds of its rows must rise from 0 to its 4 indices
damage_index("dimMetadata.1.arraySegments.values", [0, 9, 3, 3, 4])
# CHECK: index 4 is out of range for an axis of 4
damage_index("dimMetadata.1.arrayIndices.values", [2, 4, 3, 0])
# CHECK: the indices of a row must rise, but 2 follows 2
damage_index("dimMetadata.1.arrayIndices.values", [2, 2, 3, 0])
# CHECK: its blocked axes, [0, 2], must be distinct and below 2
damage_index("blockMap", [0, 2], sparse_blocks())
# CHECK: blocks of 3 do not divide an axis of 4
damage_index("dimMetadata.3.denseSize", 3, sparse_blocks())
# CHECK: it places 4 values, but its buffer has 3
show("few values", edited(sparse(), "buffers.1.data", [1, 2, 3]))


def damage_header(model: bytes, position: int, value: int) -> None:
    table = unpack(model).buffers[2].data.copy()
    table[position] = value
    show(f"byte {position}", edited(model, "buffers.2.data", table))


# CHECK: (TFLM_DECODE): the table 'table' names the unknown method 9
damage_header(palette(), 0, 9)
# CHECK: the table 'table' has version 2; only version 1 is supported
damage_header(palette(), 4, 2)
# CHECK: the palette 'table' is damaged: its indices must have 1 to 7 bits, but have 0
damage_header(palette(), 5, 0)
# CHECK: the palette 'table' is damaged: element 3 has index 2, but a channel has 2 values
damage_header(palette(), 6, 2)
# CHECK: the table 'table' is damaged: entry 100 is needed, but it has 12
damage_header(palette(), 6, 100)
# CHECK: the table 'table' is damaged: it has 5 bytes, but its header needs 16
show("no header", edited(palette(), "tensors.1.shape", [5]))
# CHECK: 'stream' is damaged: its 3 bytes end before the 16 elements of 'weights'
show("short stream", edited(palette(), "tensors.0.shape", [3]))
# CHECK: the table 'table' is damaged: entry 3 is needed, but it has 3
show("few entries", edited(pruned(), "tensors.1.shape", [19]))
# CHECK: 'stream' is damaged: its 4 bytes end before the 16 elements
show("a table that leads to itself", decoded(1, [0], np.uint16([0, 0]), "0"))
# CHECK: it needs two inputs for each of its 1 outputs, but has 1
show("no table", edited(palette(), "operators.0.inputs", [0]))
