# RUN: python3 %s | FileCheck %s

import numpy as np
from applications import composite
from control_flow import flatten_by_shape, negate_or_square, running_total, square_repeatedly
from models import Model, edited, pack, run, show, unpack, verified

# CHECK-LABEL: == shape arithmetic
# CHECK:     func.func @main
# CHECK-NEXT:  tosa.const_shape
# CHECK-NEXT:  tosa.reshape %arg0, {{.*}} -> tensor<1x6xf32>
# CHECK-NEXT:  return
show("shape arithmetic", flatten_by_shape())

# CHECK-LABEL: == resource variable
# CHECK: ml_program.global private mutable @state0(dense<1.000000e+01> : tensor<2xf32>)
# CHECK: ml_program.global_load @state0
# CHECK: %[[SUM:.*]] = linalg.generic
# CHECK: ml_program.global_store @state0 = %[[SUM]]
show("resource variable", running_total())

# CHECK: == total: {{\[\[}}11.0, 12.0], [14.0, 16.0]]
run("total", running_total(), [[1, 2], [3, 4]])

# CHECK-NEXT: == if: {{\[\[}}-2.0, -3.0], [4.0, 9.0]]
run("if", negate_or_square(), [[True], [False]], [[2, 3], [2, 3]])

# CHECK-NEXT: == while: 3 [256.0, 1.0]
run("while", square_repeatedly(3), [2, -1])

# CHECK-NEXT: == no turn: 0 [2.0, -1.0]
run("no turn", square_repeatedly(0), [2, -1])

m = Model()
x = m.plain(2, 2)
y = m.op("ADD", [m.op("NEG", [x], m.plain(1, 2)), m.values([10, 20], np.float32)], m.plain(2, 2))
model = m.finish([x], [y])

# CHECK-NEXT: == stale shape: {{\[\[}}9.0, 18.0], [7.0, 16.0]]
run("stale shape", model, [[1, 2], [3, 4]])

# CHECK-NEXT: == old operator code: {{\[\[}}9.0, 18.0], [7.0, 16.0]]
run("old operator code", edited(model, "operatorCodes.0.builtinCode", 0), [[1, 2], [3, 4]])

# CHECK-NEXT: == unknown batch: {{\[\[}}9.0, 18.0]]
run("unknown batch", edited(model, "tensors.0.shape", [-1, 2]), [[1, 2]])

# CHECK-NEXT: == weights after the flatbuffer: {{\[\[}}4.0, 4.0], [2.0, 2.0]]
tables = unpack(model)
tables.buffers[1].data, tables.buffers[1].offset, tables.buffers[1].size = None, 2001, 8
model = pack(tables).ljust(2001, b"\0") + np.float32([5, 6]).tobytes()
run("weights after the flatbuffer", model, [[1, 2], [3, 4]])

# CHECK-NEXT: == float16 weights: [2.5, 1.75]
m = Model()
x, weights = m.plain(2), m.op("DEQUANTIZE", [m.values([1.5, -0.25], np.float16)], m.plain(2))
run("float16 weights", m.finish([x], [m.op("ADD", [x, weights], m.plain(2))]), [1, 2])

# A variable tensor that a plain operator writes is state too.
# CHECK-NEXT: == variable tensor: {{\[\[}}4], [5], [10]]
m = Model()
x, best = m.quantized(1), m.quantized(1, zero=3, variable=True)
m.op("MAXIMUM", [x, best], best)
run("variable tensor", m.finish([x], [best]), [[1], [2], [7]])

# CHECK-NEXT: == composite: {{\[\[}}4.0, 9.0]]
print("== composite:", verified(composite(), [2, -3])[0].reshape(1, 2).tolist())
