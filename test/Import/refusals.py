# RUN: python3 %s | FileCheck %s --implicit-check-not='exit {{[^1]}}'

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from control_flow import add_ranges, double_repeatedly, negate_or_square, square_repeatedly
from models import Model, edited, imported, pack, show, unpack


# One message lists every offending layer, and no layer that only follows one.
# CHECK-LABEL: == several
# CHECK-NEXT: error: {{.*}}: cannot compile this model:
# CHECK-NEXT: layer 't1' (Blur): custom operators are not supported; end the model before it
# CHECK-NEXT: layer 't2' (FlexErf): Flex operators need the TensorFlow runtime
# CHECK-NEXT: layer 't3' (ethos-u): the model was compiled by Vela
# CHECK-NEXT: layer 't5' (FULLY_CONNECTED): {{.*}} must have zero point 0, but 't4' has 3
# CHECK-NEXT: layer 't6' (WHERE): the shape of its result is dynamic
# CHECK-NEXT: layer 't8' (RESHAPE): 't0' must be int32 or int64, but is float32
# CHECK-NEXT: layer 't9' (LSTM): this fused recurrent layer is not supported; {{.*}} unroll=True
# CHECK-NEXT: layer 't10' (operator 777): the operator is unknown
# CHECK-NEXT: exit 1
@imported
def several(m: Model) -> bytes:
    y = x = m.plain(2)
    for name in ("SIN", "COS", "EXP"):
        y = m.op(name, [y], m.plain(2))
    y = m.op("FULLY_CONNECTED", [y, m.values(np.ones((2, 2)), np.int8, 1, 3)], m.plain(1, 2))
    found = m.op("WHERE", [y], m.plain(1, 2, dtype=np.int64))
    m.op("GATHER", [y, found], m.plain(1, 2, 2))
    y = m.op("RESHAPE", [y, x], m.plain(-1))
    y = m.op("LOG", [m.op("LSTM", [x], m.plain(2))], m.plain(2))
    tables = unpack(m.finish([x], [y]))
    for code, name in zip(tables.operatorCodes, ("Blur", "FlexErf", "ethos-u"), strict=False):
        code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
        code.customCode = name
    tables.operatorCodes[-1].builtinCode = 777
    return pack(tables)


m = Model()
x = m.quantized(1, 4, 4, 2)
y = m.op(
    "CONV_2D",
    [x, m.ones(3, 2, 2, 2), m.values([1, 2, 3])],
    m.quantized(1, 4, 4, 3),
    "Conv2D",
    stride_w=1,
    stride_h=1,
)
CONV = m.finish([x], [y])


def damage(path: str, value: object) -> None:
    show(path, edited(CONV, path, value))


# CHECK: damaged or cut short: its 200 bytes fail the flatbuffer verifier
show("cut short", CONV[:200])
# CHECK: schema version 4; only version 3 is supported
damage("version", 4)
# CHECK: the model has no subgraph
damage("subgraphs", [])
# CHECK: the model has no output
damage("outputs", [])
# CHECK: operator 0 names tensor 9, but there are 4
damage("operators.0.inputs", [0, 9])
# CHECK: operator 0 names operator code 5, but there are 1
damage("operators.0.opcodeIndex", 5)
# CHECK: (CONV_2D): it needs 2 inputs, but input 1 is absent
damage("operators.0.inputs", [0, -1])
# A cycle.
# CHECK: tensor 't3': it has no value: its buffer is empty, and no earlier operator writes it
damage("operators.0.inputs", [3, 1])
# CHECK: its output 't0' is written twice
damage("operators.0.outputs", [0])
# CHECK: tensor 't1': it names buffer 40, but the file has 3
damage("tensors.1.buffer", 40)
# CHECK: tensor 't1': its buffer has 24 bytes, but int8 [4, 2, 2, 2] needs 32
damage("tensors.1.shape", [4, 2, 2, 2])
# CHECK: tensor 't1': its buffer is in another file
damage("tensors.1.externalBuffer", 1)
# CHECK: tensor 't1': its sparse index is damaged: 4 axes, 0 of them in blocks, need 4 levels
damage("tensors.1.sparsity", schema.SparsityParametersT())
# CHECK: input 't0': string tensors are not supported
damage("tensors.0.type", schema.TensorType.STRING)
# CHECK: input 't0': its shape, [1, -1, 4, 2], is dynamic
damage("tensors.0.shape", [1, -1, 4, 2])
# CHECK: input 't0': its shape, [1, 0, 4, 2], has no elements
damage("tensors.0.shape", [1, 0, 4, 2])
# CHECK: input 't0': a tensor of shape [2000000, 2000000, 2000000, 2] is over the limit of 256 MiB
damage("tensors.0.shape", [2000000] * 3 + [2])
# CHECK: input 't0': its rank, 9, is over the limit of 8
damage("tensors.0.shape", [1] * 9)
# CHECK: a filter of shape [3, 2, 2, 2] does not divide 5 input channels into groups
damage("tensors.0.shape", [1, 4, 4, 5])
# CHECK: its output 't3' must be int8, but is uint8
damage("tensors.3.type", schema.TensorType.UINT8)
# CHECK: the scale of 't0' must be positive and finite, but is {{nan|NaN}}
damage("tensors.0.quantization.scale", [np.nan])
# CHECK: 't0' is int8 and must have one scale, but has 0
damage("tensors.0.quantization", None)
# CHECK: the zero point of 't0', 200, is out of range for int8
damage("tensors.0.quantization.zeroPoint", [200])
# CHECK: one for each of the 3 channels along axis 0, but has 2
damage("tensors.1.quantization.scale", [1, 1])
# CHECK: its scales give a multiplier of {{.*}}, outside [0, 2^30)
damage("tensors.3.quantization.scale", [1e-20])
# CHECK: size, stride and dilation must be positive, but are 2, 0 and 1
damage("operators.0.builtinOptions.strideW", 0)
# CHECK: is over the limit of 256 MiB
damage("operators.0.builtinOptions.dilationWFactor", 2**31 - 1)
# CHECK: the fused activation TANH is not supported
damage("operators.0.builtinOptions.fusedActivationFunction", schema.ActivationFunctionType.TANH)

# CHECK: (WHILE): it calls subgraph 7, which the file lacks
show("no body", edited(square_repeatedly(), "operators.0.builtinOptions.bodySubgraphIndex", 7))
# CHECK: (WHILE): a turn changes 't1' from tensor<2xf32> to tensor<4xf32>
show("growing", double_repeatedly(given_at_run_time=True))
# CHECK: with its loops unrolled, the model is over the limit of 20000 operators
show("long loop", add_ranges(4000))
# CHECK: (IF): it calls subgraph 7, but there are 3
show("no branch", edited(negate_or_square(), "operators.0.builtinOptions.elseSubgraphIndex", 7))


# CHECK: past the nesting limit of 100
@imported
def recursion(m: Model) -> bytes:
    x = m.plain(dtype=bool)
    return m.finish([x], [m.op("IF", [x, x], m.plain(dtype=bool), "If")])


# CHECK: (ADD): shapes [2] and [3] do not broadcast together
# CHECK: (CONCATENATION): 't4' must have the output's scale and zero point
# CHECK: (TRANSPOSE): [0, 0] is not a permutation
# CHECK: (PAD): 't9' is computed at run time, which makes shapes dynamic
# CHECK: (GATHER): index 2 is out of range for an axis of 2
# CHECK: (SIN): 't4' is int8, but the operator takes float32
@imported
def operands(m: Model) -> bytes:
    a, b, square = m.plain(2), m.plain(3), m.plain(2, 2)
    y = m.op("ADD", [a, b], m.plain(3))
    q = m.quantized(2)
    m.op("CONCATENATION", [q, q], m.quantized(4, scale=3))
    m.op("TRANSPOSE", [square, m.values([0, 0])], m.plain(2, 2))
    padded, margins = m.plain(4), m.plain(1, 2, dtype=np.int32)
    m.op("PAD", [a, margins], padded)
    m.op("GATHER", [a, m.values([2])], m.plain(1))
    m.op("SIN", [q], m.quantized(2))
    return m.finish([a, b, square, q, margins], [y])


# CHECK: (TOPK_V2): k must be from 1 to 2, but is 3
# CHECK: (ONE_HOT): axis 2 is out of range for rank 2
# CHECK: (RFFT2D): the length of its FFT must be from 1 to 32768, {{.*}} but is 7
# CHECK: (CONV_3D): 't13' must have shape [1, 1, 1, 2, 1], but has [1, 1, 1, 3, 1]
# CHECK: (STABLEHLO_COMPOSITE): it has no options to name its subgraph
# CHECK: output 't10' is complex; end the model with REAL and IMAG
@imported
def applications(m: Model) -> bytes:
    x, index, volume = m.plain(2, 2), m.plain(2, dtype=np.int32), m.plain(1, 1, 1, 1, 2)
    m.operator("TOPK_V2", [x, m.values(3)], [m.plain(2, 3), m.plain(2, 3, dtype=np.int32)])
    one = m.values(1, np.float32)
    m.op("ONE_HOT", [index, m.values(2), one, one], m.plain(2, 2), "OneHot", axis=2)
    lengths = m.values([7, 8])
    spectrum = m.op("RFFT2D", [x, lengths], m.plain(7, 5, dtype=np.complex64))
    y, z = m.plain(1, 1, 1, 1, 1), m.plain(2, 2)
    m.op("CONV_3D", [volume, m.values(np.ones((1, 1, 1, 3, 1)), np.float32)], y)
    m.op("STABLEHLO_COMPOSITE", [x], z)
    return m.finish([x, index, volume], [spectrum])


# CHECK: (FlexTensorListReserve): {{.*}} build the model with keras.Input(..., batch_size=1)
# CHECK: (FlexConv2D): {{.*}} set Keras's dtype policy to 'float32'
# CHECK: (Mfcc): {{.*}} tf.signal.stft
# CHECK: (ADD): custom operators are not supported
# CHECK: (RANDOM_UNIFORM): {{.*}} training=False
# CHECK: (FAKE_QUANT): {{.*}} optimizations=
# CHECK: (HASHTABLE_FIND): {{.*}} look the keys up before the model
# CHECK: (STABLEHLO_ADD): {{.*}} TFLITE_BUILTINS
# CHECK: (MATRIX_DIAG): the operator is not supported; end the model before it
@imported
def advice(m: Model) -> bytes:
    x = m.plain(2)
    for name in ("FlexTensorListReserve", "FlexConv2D", "Mfcc", "ADD"):
        m.custom_operator(name, [x], [m.plain(2)])
    for name in ("RANDOM_UNIFORM", "FAKE_QUANT", "HASHTABLE_FIND", "STABLEHLO_ADD", "MATRIX_DIAG"):
        y = m.op(name, [x], m.plain(2))
    return m.finish([x], [y])


# A model that was calibrated on no data, whose scales print alike.
# CHECK-LABEL: == degenerate_scales
# CHECK: (FULLY_CONNECTED): the bias {{.*}} off by over 2% of the output's scale, 1.0{{.*}}e-30
# CHECK: (FULLY_CONNECTED): its scales give a multiplier of INF
@imported
def degenerate_scales(m: Model) -> bytes:
    x, outputs = m.quantized(1, 2, scale=0.1), []
    for weights, result in ((0.1, 1e-30), (np.inf, 0.5)):
        operands = [x, m.ones(1, 2, scale=weights), m.values([1], scale=0.1 * weights)]
        outputs.append(m.op("FULLY_CONNECTED", operands, m.quantized(1, 1, scale=result)))
    return m.finish([x], outputs)
