# Scales, zero points and options that an interpreter ignores. Each value is the real one.
# RUN: python3 %s | FileCheck %s

import numpy as np
from models import Model, run, show

# -2, 3 and 10, in steps of 1/8 from -100.
# CHECK: == relu6: [-100, -76, -52]
m = Model()
x = m.quantized(3, zero=4)
y = m.op("RELU6", [x], m.quantized(3, scale=0.125, zero=-100))
run("relu6", m.finish([x], [y]), [0, 10, 24])

# CHECK-NEXT: == zero point: [13, 17] [11, 14] [10, 10]
m = Model()
a, b = m.quantized(2, zero=10), m.quantized(2, zero=10)
ys = [
    m.op("ADD_N", [a, b], m.quantized(2, zero=10)),
    m.op("CUMSUM", [a, m.values(0)], m.quantized(2, zero=10), "Cumsum"),
    m.op("ZEROS_LIKE", [a], m.quantized(2, zero=10)),
]
run("zero point", m.finish([a, b], ys), [11, 13], [12, 14])

# CHECK-NEXT: == two scales: [8, 20] [0, 8, -4, 0]
m = Model()
a, b = m.quantized(2, scale=1), m.quantized(2, scale=0.25)
ys = [
    m.op("MAXIMUM", [a, b], m.quantized(2, scale=0.25)),
    m.op("PAD", [a, m.values([[1, 1]])], m.quantized(4, scale=0.25)),
]
run("two scales", m.finish([a, b], ys), [2, -1], [7, 20])

# CHECK-NEXT: == bool constant: [1.0, -2.0, 3.0]
m = Model()
x = m.plain(3)
mask = m.values([True, False, True], bool)
y = m.op("SELECT_V2", [mask, x, m.op("NEG", [x], m.plain(3))], m.plain(3))
run("bool constant", m.finish([x], [y]), [1, 2, 3])

# CHECK-NEXT: == cast: [127, -128, 3]
m = Model()
x = m.plain(3)
run("cast", m.finish([x], [m.op("CAST", [x], m.plain(3, dtype=np.int8))]), [300, -1e9, 3.9])

# The infinity reaches three columns, and the last two stay as they are.
# CHECK-NEXT: == transposed infinity: [{{(3.4[0-9]*e.38, ){3} *}}1.0, 1.0]
m = Model()
x = m.plain(1, 1, 2, 1)
inputs = [m.values([1, 1, 5, 1]), m.values(np.ones((1, 1, 3, 1)), np.float32), x]
y = m.op(
    "TRANSPOSE_CONV",
    inputs,
    m.plain(1, 1, 5, 1),
    "TransposeConv",
    padding=1,
    stride_w=2,
    stride_h=1,
)
y = m.op("RESHAPE", [y, m.values([5])], m.plain(5))
run("transposed infinity", m.finish([x], [y]), [[[[np.inf], [1]]]])

# ONE_HOT keeps the bytes that LiteRT gives, and says so.
# CHECK: warning: {{.*}} ONE_HOT stores 't3' unchanged, as LiteRT does
# CHECK: == one hot: {{\[\[}}0, 127, 0]]
m = Model()
x = m.plain(1, dtype=np.int32)
inputs = [x, m.values(3), m.values(127, np.int8, 1 / 255, -128), m.values(0, np.int8, 1e-9)]
model = m.finish(
    [x], [m.op("ONE_HOT", inputs, m.quantized(1, 3, scale=1 / 255, zero=-128), "OneHot", axis=-1)]
)
show("one hot", model)
run("one hot", model, [1])
