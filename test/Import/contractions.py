# RUN: python3 %s | FileCheck %s

import numpy as np
from models import Model, imported, run

from rvp.models.writer import Quantization


# CHECK-LABEL: == conv
# CHECK:      func.func @main(
# CHECK-SAME:   tensor<1x5x5x2xi8> {rvp.name = "t0", rvp.scale = 5.000000e-01 : f64,
# CHECK-SAME:   rvp.zero_point = -3 : i64}
# CHECK:      tensor.pad %arg0 low[0, 1, 1, 0] high[0, 1, 1, 0]
# CHECK:      linalg.broadcast
# CHECK:      linalg.generic
# CHECK-SAME:   -> (d0, d1 * 2 + d4, d2 * 2 + d5, d6)>
# CHECK-SAME:   -> (d3, d4, d5, d6)>
# CHECK:        arith.subi
# CHECK:        arith.muli
# CHECK:        arith.addi
# CHECK:      tosa.rescale {{.*}} per_channel = true, rounding_mode = DOUBLE_ROUND
# CHECK:      tosa.clamp {{.*}} {max_val = 13 : i8, min_val = 1 : i8}
# CHECK-SAME:   -> tensor<1x3x3x2xi8> loc("t2"("CONV_2D"
@imported
def conv(m: Model) -> bytes:
    x = m.quantized(1, 5, 5, 2, zero=-3)
    w = m.constant("w", np.ones((2, 3, 3, 2), np.int8), Quantization([0.25, 0.125], [0, 0]))
    options = {"stride_w": 2, "stride_h": 2, "fused_activation_function": "RELU6"}
    y = m.op(
        "CONV_2D", [x, w, m.values([1, 2])], m.quantized(1, 3, 3, 2, zero=1), "Conv2D", **options
    )
    return m.finish([x], [y])


# CHECK-LABEL: == groups
# CHECK:      -> (d0, d1 + d5, d2 + d6, d3 * 2 + d7)>
# CHECK-SAME: outs(%{{.*}} : tensor<1x1x1x3x4xi32>)
@imported
def groups(m: Model) -> bytes:
    x = m.quantized(1, 1, 1, 6)
    y = m.op(
        "CONV_2D",
        [x, m.ones(12, 1, 1, 2)],
        m.quantized(1, 1, 1, 12),
        "Conv2D",
        stride_w=1,
        stride_h=1,
    )
    return m.finish([x], [y])


# Every phase of the stride is a channel of one convolution, so that no tap
# multiplies an inserted zero.
# CHECK-LABEL: == transposed
# CHECK: ins(%{{.*}} : tensor<1x4x4x3xi8>, tensor<20x1x1x3xi8>)
# CHECK: tosa.transpose {{.*}} -> tensor<1x4x2x4x2x5xi8>
@imported
def transposed(m: Model) -> bytes:
    x, shape = m.quantized(1, 4, 4, 3), [1, 8, 8, 5]
    inputs = [m.values(shape), m.ones(5, 2, 2, 3), x]
    y = m.op("TRANSPOSE_CONV", inputs, m.quantized(*shape), "TransposeConv", stride_w=2, stride_h=2)
    return m.finish([x], [y])


def dense_int16(m: Model, depth: int, bias: int) -> bytes:
    x = m.quantized(1, depth, dtype=np.int16)
    inputs = [x, m.values(np.full((1, depth), -128), np.int8, 2**-17), m.values([bias], np.int64)]
    return m.finish([x], [m.op("FULLY_CONNECTED", inputs, m.quantized(1, 1, dtype=np.int16))])


# 511 * 128 * 32768 + 4194303 is the largest number of 32 bits.
# CHECK-LABEL: == fits_32_bits
# CHECK: outs(%{{.*}} : tensor<1x1xi32>)
# CHECK: tosa.rescale {{.*}} rounding_mode = SINGLE_ROUND
@imported
def fits_32_bits(m: Model) -> bytes:
    return dense_int16(m, 511, 4194303)


# CHECK-LABEL: == needs_64_bits
# CHECK: outs(%{{.*}} : tensor<1x1xi64>)
# CHECK-NOT: tosa.rescale
@imported
def needs_64_bits(m: Model) -> bytes:
    return dense_int16(m, 511, 4194304)


# CHECK-LABEL: == either side of the bound
# CHECK-SAME: {{\[\[}}16384]]
# CHECK-NEXT: {{\[\[}}16384]]
for bias in (4194303, 4194304):
    run("either side of the bound", dense_int16(Model(), 511, bias), np.full((1, 511), -32768))
