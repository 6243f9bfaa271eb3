# One message names every node that cannot compile, with the cause and what to do.
# RUN: rm -rf %t && mkdir %t && cd %t && python3 %s | FileCheck %s

import numpy as np
from onnx_models import parse, translate

# CHECK: exit 1 {{.*}} model.onnx: cannot compile this model:
# CHECK-NEXT: node 'a' (NonZero): the shape of its result is dynamic; use a mask
# CHECK-NEXT: node 'q' (DynamicQuantizeLinear): dynamic quantisation {{.*}} quantize_static
# CHECK-NEXT: node 'c' (Det): the operator is not supported; {{.*}} --list-onnx-operators
# CHECK-NEXT: node 'd' (Reshape): 'shape' is computed at run time, but must be a constant
# CHECK-NEXT: node 'e' (Relu): its attribute 'slope' is not supported
# CHECK-NEXT: node 'f' (Softmax): a tensor of rank 2 has no axis 2
# CHECK-NEXT: node 'g' (Add): 'shape' is int64, but must be float32
# CHECK-NEXT: node 'h' (Relu): no input, constant or earlier node gives 'nothing'
# CHECK-NEXT: node 'i' (SplitToSequence): sequences {{.*}}; use Split and Concat
# CHECK-EMPTY:
translate(
    parse("""(float[4, 4] x, int64[2] shape) => (float[4] b) {
        a = NonZero(x)
        b = Cast<to = 1>(a)
        q, s, z = DynamicQuantizeLinear(x)
        c = Det(x)
        d = Reshape(x, shape)
        e = Relu<slope = 1>(x)
        f = Softmax<axis = 2>(x)
        g = Add(x, shape)
        h = Relu(nothing)
        i = SplitToSequence(x)
    }""")
)

# CHECK: input 'x': the size of axis 2 ('height') and axis 3 ('width') is dynamic
translate(parse("(float[batch, 3, height, width] x) => (float y) { y = Relu(x) }"))
# CHECK: exit 0
# CHECK: @main(%arg0: tensor<5x1x3xf32>
translate(parse("(float[5, batch_size, 3] x) => (float y) { y = Relu(x) }"))
# CHECK: input 'x': its type, string, is not supported
translate(parse("(string[4] x) => (string[4] y) { y = Identity(x) }"))
# CHECK: its opset is 6, but must be 11 or later
translate(parse("(float[4] x) => (float[4] y) { y = Relu(x) }", opset=6))
# CHECK: (Clip): its attribute 'min' is not supported; export the model for a newer opset
translate(parse("(float[4] x) => (float[4] y) { y = Clip<min = 0.0>(x) }", opset=9))
# CHECK: (QuantizeLinear): its scale 's' holds 0.000000e+00, but must be positive
translate(parse("(float[4] x) => (uint8[4] y) { y = QuantizeLinear(x, s) }", s=np.float32(0)))
# CHECK: (Conv): a filter of shape [4, 2, 1, 1] does not divide 3 input channels into 1 groups
translate(parse("(float[1, 3, 4, 4] x, float[4, 2, 1, 1] w) => (float y) { y = Conv(x, w) }"))
# CHECK: (Gather): index 4 is outside an axis of size 4
translate(parse("(float[4] x) => (float y) { y = Gather(x, i) }", i=np.array(4)))

# CHECK: input 'x': a tensor of shape [65536, 65536] is over the limit of 256 MiB
translate(parse("(float[65536, 65536] x) => (float y) { y = Relu(x) }"))
# CHECK: (Expand): a tensor of shape [1073741824, 4] is over the limit of 256 MiB
translate(parse("(float[4] x) => (float y) { y = Expand(x, s) }", s=np.array([2**30, 4])))
# CHECK: (Reshape): it needs a tensor of rank 9, over the limit of 8
translate(parse("(float[1] x) => (float y) { y = Reshape(x, s) }", s=np.ones(9, np.int64)))
# CHECK: the model is over the limit of 20000 operators
chain = " ".join(f"x{i + 1} = Relu(x{i})" for i in range(20001))
translate(parse(f"(float[1] x0) => (float x1) {{ {chain} }}"))

# A name cannot write to the terminal.
# CHECK: node '\x1b[2J' (Det)
model = parse("(float[4, 4] x) => (float y) { y = Det(x) }")
model.graph.node[0].name = "\x1b[2J"
translate(model)

# CHECK: this ONNX model is damaged or cut short
translate(model.SerializeToString()[:20])
# CHECK: it names no opset; the file is damaged or cut short
del model.opset_import[:]
translate(model)
# CHECK: this is not an ONNX model
translate(b"func.func @main()")
