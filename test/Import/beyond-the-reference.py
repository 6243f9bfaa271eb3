# Inputs on which the interpreters stop or are undefined, and forms that TFLite
# Micro lacks. The property test covers the rest.
# RUN: python3 %s | FileCheck %s

import numpy as np
from models import Model, run

# CHECK: == index out of range: [10.0, 30.0, 20.0]
m = Model()
x = m.plain(3, dtype=np.int64)
y = m.op("GATHER", [m.values([10, 20, 30], np.float32), x], m.plain(3))
run("index out of range", m.finish([x], [y]), [-1, 2**32, 1])

# CHECK-NEXT: == integer division: [7, -2147483648, -3] [7, -2147483648, -4] [0, 0, 1]
m = Model()
a, b = m.plain(3, dtype=np.int32), m.plain(3, dtype=np.int32)
ys = [m.op(name, [a, b], m.plain(3, dtype=np.int32)) for name in ("DIV", "FLOOR_DIV", "FLOOR_MOD")]
run("integer division", m.finish([a, b], ys), [7, -(2**31), -7], [0, -1, 2])

# CHECK-NEXT: == quantised division: [0, 0, 8, -8]
m = Model()
a, b = m.quantized(4), m.quantized(4)
run(
    "quantised division",
    m.finish([a, b], [m.op("DIV", [a, b], m.quantized(4))]),
    [0, -1, 100, 100],
    [100, 100, 25, -25],
)

# CHECK-NEXT: == huge floats: [127, -128, -128, 0, 1] [2147483647, -2147483648, -2147483648, 0, 0]
m = Model()
x = m.plain(5)
ys = [m.op("QUANTIZE", [x], m.quantized(5, scale=1)), m.op("CAST", [x], m.plain(5, dtype=np.int32))]
run("huge floats", m.finish([x], ys), [1e30, -np.inf, np.nan, 0.49999997, 0.5])

# Each of 9,000 equal elements has less than half of 1/256.
# CHECK-NEXT: == long flat softmax: -128
m = Model()
x = m.quantized(9000)
y = m.op("SOFTMAX", [x], m.quantized(9000, scale=2**-8, zero=-128), "Softmax", beta=1.0)
y = m.op("REDUCE_MAX", [y, m.values([0])], m.quantized(scale=2**-8, zero=-128))
run("long flat softmax", m.finish([x], [y]), np.zeros(9000))

# CHECK-NEXT: == negative root: [127, 127, 32]
m = Model()
x = m.quantized(3, scale=1)
run("negative root", m.finish([x], [m.op("RSQRT", [x], m.quantized(3, scale=2**-6))]), [-5, 0, 4])

# CHECK-NEXT: == int16 comparison: [True, False, False]
m = Model()
a, b = m.quantized(3, scale=0.5, dtype=np.int16), m.quantized(3, scale=0.25, dtype=np.int16)
y = m.op("GREATER", [a, b], m.plain(3, dtype=bool))
run("int16 comparison", m.finish([a, b], [y]), [16000, 16000, -32768], [31999, 32000, -32768])

# The true values are -649.9, 0, 1416.1 and 8005.6. These are LiteRT 2.4's, whose
# table is biased to halve the error between its entries.
# CHECK-NEXT: == int16 GELU: [-650, -1, 1415, 8005]
m = Model()
x, y = (m.quantized(4, scale=2**-12, dtype=np.int16) for _ in range(2))
run("int16 GELU", m.finish([x], [m.op("GELU", [x], y, "Gelu")]), [-4096, 0, 2048, 8192])

# CHECK-NEXT: == ellipsis and new axis: {{\[\[}}2.0], [5.0]]
m = Model()
x = m.plain(2, 3)
masks = {"ellipsis_mask": 1, "new_axis_mask": 2, "shrink_axis_mask": 4}
inputs = [x, m.values([0, 0, -1]), m.values([0, 0, 0]), m.values([1, 1, 1])]
y = m.op("STRIDED_SLICE", inputs, m.plain(2, 1), "StridedSlice", **masks)
run("ellipsis and new axis", m.finish([x], [y]), np.arange(6).reshape(2, 3))

# CHECK-NEXT: == select rows: {{\[\[}}1.0, -1.0], [0.0, -4.0]] [False, True]
m = Model()
rows, x = m.plain(2, dtype=bool), m.plain(2, 2)
y = m.op("SELECT", [rows, m.op("SIGN", [x], m.plain(2, 2)), x], m.plain(2, 2))
is_zero = m.op(
    "LOGICAL_NOT", [m.op("CAST", [x], m.plain(2, 2, dtype=bool))], m.plain(2, 2, dtype=bool)
)
has_zero = m.op("REDUCE_ANY", [is_zero, m.values([1])], m.plain(2, dtype=bool))
run("select rows", m.finish([rows, x], [y, has_zero]), [True, False], [[5, -6], [0, -4]])

# CHECK-NEXT: == constants: [2, 5, 8] [4, 3]
m = Model()
x = m.plain(4, 1)
rank = m.op("RANK", [x], m.plain(dtype=np.int32))
steps = m.op("RANGE", [rank, m.values(9), m.values(3)], m.plain(3, dtype=np.int32))
shape = m.op("SHAPE", [x], m.plain(2, dtype=np.int32))
joint = m.op("BROADCAST_ARGS", [shape, m.values([3])], m.plain(2, dtype=np.int32))
run("constants", m.finish([x], [steps, joint]), np.zeros((4, 1)))

# With multipliers from float32, as in older interpreters, this would be -1498.
# CHECK-NEXT: == multipliers from float64: [-1497]
m = Model()
a, b, y = (m.quantized(1, scale=scale, dtype=np.int16) for scale in (0.3, 0.7, 0.8))
run("multipliers from float64", m.finish([a, b], [m.op("SUB", [a, b], y)]), [-1660], [1000])
