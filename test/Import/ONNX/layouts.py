# Images keep their channels innermost, and quantised layers stay in integers.
# RUN: rm -rf %t && mkdir %t && cd %t && python3 %s | FileCheck %s

import numpy as np
from onnx_models import parse, run, translate

random = np.random.RandomState(0)
model = parse(
    """(int8[1, 4, 6, 6] x) => (int8[1, 5] y) {
        a = DequantizeLinear(x, s, z)
        filters = DequantizeLinear(w, t)
        ["first"] b = Conv<pads = [1, 1, 1, 1]>(a, filters)
        c = Relu(b)
        d = QuantizeLinear(c, s, z)
        e = DequantizeLinear(d, s, z)
        ["second"] f = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(e)
        g = Flatten(f)
        matrix = DequantizeLinear(m, t)
        ["third"] h = MatMul(g, matrix)
        y = QuantizeLinear(h, s, z)
    }""",
    s=np.float32(0.125),
    z=np.int8(-3),
    t=np.float32(0.0123),
    w=random.randint(-127, 128, (8, 4, 3, 3)).astype(np.int8),
    m=random.randint(-127, 128, (72, 5)).astype(np.int8),
)

# The input is copied once. Flattening reorders the weights instead.
# CHECK: @main({{.*}} {rvp.name = "x", rvp.scale = 1.250000e-01 : f64, rvp.zero_point = -3 : i64}
# CHECK-SAME: {rvp.name = "y", rvp.scale = 1.250000e-01 : f64, rvp.zero_point = -3 : i64}
# CHECK: tosa.transpose %arg0
# CHECK-NOT: {{tosa.transpose|f32}}
# CHECK: return
translate(model)

# CHECK: exit 0
# CHECK: rvp.layer {{.*}} "first" "Conv"
# CHECK: rvp.conv
# CHECK: rvp.layer {{.*}} "second" "MaxPool"
# CHECK: rvp.layer {{.*}} "third" "MatMul"
# CHECK: rvp.conv
run("rvp-compile", "model.onnx", "--march=rv32imc_p0p9", "--stop-after=network", "-o", "-")

# CHECK: exit 0
# CHECK: scf.for
translate(
    parse(
        "(float[9, 1, 3] x, float[1, 8, 3] w, float[1, 8, 2] r) => (float y) { y = LSTM(x, w, r) }"
    )
)
