# Ties go to the even result where no QuantizeLinear follows a single operator.
# RUN: python3 %s | FileCheck %s

import numpy as np
from onnx_models import parse

import rvp


def show(graph: str, x: np.ndarray, **constants: np.ndarray) -> None:
    model = parse(graph, **constants).SerializeToString()
    print(rvp.compile(model).run(x).outputs[0].ravel().tolist())


# The QOperator form resizes the bytes themselves: 0, 0.5, 1.5, 3.25, 5.75, 7.
# CHECK: [0, 0, 2, 3, 6, 7]
show(
    '(uint8[3] x) => (uint8[6] y) { y = Resize<mode = "linear">(x, , twice) }',
    np.uint8([0, 2, 7]),
    twice=np.float32([2]),
)

# The reciprocal of 98 is not a float64, and would move 0.5, 1.5, 2.5 and their negatives.
# CHECK-NEXT: [0, 2, 2, 0, -2, -2]
show(
    """(int8[6, 1] x) => (int8[6, 1] y) {
        a = DequantizeLinear(x, one)
        b = DequantizeLinear(w, one)
        c = MatMul(a, b)
        d = Div(c, divisor)
        y = QuantizeLinear(d, one, zero)
    }""",
    np.int8([[1], [3], [5], [-1], [-3], [-5]]),
    w=np.int8([[49]]),
    one=np.float32(1),
    zero=np.int8(0),
    divisor=np.float32(98),
)
