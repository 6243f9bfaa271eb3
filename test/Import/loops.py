# RUN: python3 %s | FileCheck %s

import control_flow
import numpy as np
from models import Model, run, show

import rvp
from rvp.models import generate

# CHECK-LABEL: == counted
# CHECK: scf.for {{.*}} to %c1000000 {{.*}} -> (tensor<2xf32>)
show("counted", control_flow.square_repeatedly(1000000))

# CHECK-LABEL: == rows
# CHECK:     scf.for
# CHECK:       tensor.extract_slice
# CHECK-NOT:   tosa.concat {{.*}}f32
# CHECK:       tensor.insert_slice
show("rows", control_flow.negate_each_row())

# CHECK: == negated: 3 {{\[\[}}-1.0, -2.0], [-3.0, -4.0], [-5.0, -6.0]]
run("negated", control_flow.negate_each_row(), [[1, 2], [3, 4], [5, 6]])

# CHECK-NEXT: == from 0, 2 and 5: [3, 3, 5] {{\[\[}}256.0, 1.0], [4.0, 1.0], [2.0, -1.0]]
model = control_flow.square_repeatedly(given_at_run_time=True)
run("from 0, 2 and 5", model, [[2, -1]] * 3, [0, 2, 5])

# CHECK-NEXT: == growing: 2 [1.0, 2.0, 1.0, 2.0, 1.0, 2.0, 1.0, 2.0]
run("growing", control_flow.double_repeatedly(), [1, 2])

# CHECK-NEXT: == shapes from the counter: 4 [7.0, 8.0]
run("shapes from the counter", control_flow.add_ranges(4), [1, 2])

# CHECK-NEXT: == state in a branch: {{\[\[}}1.0, 2.0], [1.0, 2.0], [2.0, 4.0]]
run("state in a branch", control_flow.add_if_asked(), [[True], [False], [True]], [[1, 2]] * 3)

# A start counts from the end if it is negative, and is clamped.
# CHECK-NEXT: == window: {{\[\[}}1.0, 2.0], [2.0, 3.0], [3.0, 4.0]]
m = Model()
x, start = m.plain(5), m.plain(1, dtype=np.int32)
end = m.op("ADD", [start, m.values([2])], m.plain(1, dtype=np.int32))
y = m.op("STRIDED_SLICE", [x, start, end, m.values([1])], m.plain(2))
run("window", m.finish([x, start], [y]), [range(5)] * 3, [[1], [-3], [99]])

# CHECK-NEXT: == empty part: [1.0, 2.0]
m = Model()
x, nothing, rest = m.plain(2), m.plain(0), m.plain(2)
m.operator("SPLIT_V", [x, m.values([0, 2]), m.values(0)], [nothing, rest])
y = m.op("CONCATENATION", [m.op("NEG", [nothing], m.plain(0)), rest], m.plain(2), "Concatenation")
run("empty part", m.finish([x], [y]), [1, 2])

# CHECK-LABEL: == open slice
# CHECK: (NEG): the size of 't3' is computed at run time
m = Model()
x, size = m.plain(5), m.plain(1, dtype=np.int32)
y = m.op("NEG", [m.op("SLICE", [x, m.values([0]), size], m.plain(1))], m.plain(1))
show("open slice", m.finish([x, size], [y]))

# Each step of a sequence is written in place, so twice the steps take twice the time.
short, long = (
    rvp.compile(generate("lstm", steps=steps, units=8)).run(np.ones((1, steps, 6), np.int8)).profile
    for steps in (200, 400)
)
assert long["total"]["instructions"] < 2.1 * short["total"]["instructions"]
