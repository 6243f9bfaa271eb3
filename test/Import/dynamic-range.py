# RUN: python3 %s | FileCheck %s

import subprocess

import numpy as np
from models import Model, edited, show, verified

from rvp.models.writer import Quantization


def dense(*, asymmetric: bool, dtype: type = np.int8) -> bytes:
    m = Model()
    x, stored = m.plain(3, 3), np.int8([[1, 0, 0], [0, -1, 0], [0, 0, 1]]).view(dtype)
    inputs = [x, m.values(stored, dtype, scale=2), m.values([0, 0, 10], np.float32)]
    y = m.op(
        "FULLY_CONNECTED",
        inputs,
        m.plain(3, 3),
        "FullyConnected",
        asymmetric_quantize_inputs=asymmetric,
    )
    return m.finish([x], [y])


def check(model: bytes, rows: object, expected: object) -> None:
    np.testing.assert_allclose(verified(model, rows)[0].reshape(3, 3), expected, rtol=1e-6)


# Each row has a step of its own: 1, 4, and none.
ROWS = [[127, 2.5, -2.4], [-508, 5, 7], [0, 0, 0]]
for dtype in (np.int8, np.uint8):
    check(dense(asymmetric=False, dtype=dtype), ROWS, [[254, -6, 6], [-1016, -8, 26], [0, 0, 10]])
ROWS = [[255, 2.4, 7.6], [-20, 490, 2.8], [0, 0, 0]]
check(dense(asymmetric=True), ROWS, [[510, -4, 26], [-40, -980, 14], [0, 0, 10]])

# What is not finite spoils its own row alone.
for asymmetric in (False, True):
    ROWS = [[1, np.inf, 2], [1, -np.nan, 2], [0, 0, 0]]
    check(dense(asymmetric=asymmetric), ROWS, [[np.nan] * 3, [np.nan] * 3, [0, 0, 10]])

# The products are a contraction of bytes, also where the padding is known only at run time.
# CHECK: rvp.conv {{.*}}xi8> into {{.*}}xi32>
m = Model()
x = m.plain(1, 5, 5, 4)
weights = m.constant("w", np.ones((2, 3, 3, 4), np.int8), Quantization([0.5, 0.25], [0, 0]))
y = m.op("CONV_2D", [x, weights], m.plain(1, 5, 5, 2), "Conv2D", stride_w=1, stride_h=1)
CONV = m.finish([x], [y])
command = ["rvp-compile", "-", "--stop-after=network", "-o", "-"]
print(subprocess.check_output(command, input=CONV).decode())

# CHECK: 'w' must have one scale, or one for each of the 2 channels along axis 0, but has 3
show("three scales", edited(CONV, "tensors.1.quantization.scale", [1, 1, 1]))
# CHECK: the scales of 'w' must be finite and not negative
show("negative scale", edited(CONV, "tensors.1.quantization.scale", [1, -1]))
# CHECK: 'w' must be a constant, but is computed at run time
show("weights as an input", edited(CONV, "inputs", [0, 1]))
