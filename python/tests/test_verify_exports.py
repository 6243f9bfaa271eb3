"""Graphs as exporters write them, in float and quantised by onnxruntime, against onnxruntime."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

import rvp
from rvp.reference.onnx.check import Checker

#: By name: the opset, the input's shape and the nodes. `w4x3` is a random constant of that
#: shape, `i1_m2` the integers 1 and -2, `n3` the integer 3, and `f1_2` and `r2` likewise floats.
GRAPHS = {
    "shuffle": (
        11,
        "batch, 4, 7, 9",
        """a = Conv<group = 2, strides = [2, 1], pads = [0, 2, 1, 1]>(x, w6x2x3x2, w6)
        b = Clip(a, r0, r6)
        c = Reshape(b, i0_2_3_3_11)
        d = Transpose<perm = [0, 2, 1, 3, 4]>(c)
        e = Reshape(d, i1_m1_3_11)
        f, g = Split<axis = 1, split = [2, 4]>(e)
        h = Conv<
            group = 4, dilations = [1, 2], auto_pad = "NOTSET", pads = [1, 2, 1, 2]>(g, w8x1x3x3)
        j = Concat<axis = 1>(h, f)
        k = MaxPool<kernel_shape = [2, 3], strides = [2, 2], ceil_mode = 1>(j)
        l = Softmax<axis = 2>(k)
        y = Softmax(l)""",
    ),
    "upsampling": (
        13,
        "1, 3, 5, 6",
        """a = Conv(x, w8x3x1x1)
        b = Resize<
            mode = "linear", coordinate_transformation_mode = "pytorch_half_pixel">(a, , f1_1_2_2)
        c = PRelu(b, w8x1x1)
        d = DepthToSpace<blocksize = 2, mode = "CRD">(c)
        e = Resize<
            mode = "linear", coordinate_transformation_mode = "align_corners">(d, , , i1_2_7_9)
        f = Pad<mode = "reflect">(e, i0_0_1_2_0_0_2_1)
        g = Resize<
            nearest_mode = "floor", coordinate_transformation_mode = "asymmetric"
        >(f, , , i1_2_13_5)
        h = ConvTranspose<
            strides = [2, 3], output_padding = [1, 0], pads = [1, 0, 1, 1]>(g, w2x3x3x4, w3)
        y = Tanh(h)""",
    ),
    "temporal": (
        17,
        "2, 11, 3",
        """a = Transpose<perm = [0, 2, 1]>(x)
        b = Pad(a, i0_0_4_0_0_0)
        c = Conv<dilations = [2]>(b, w5x3x3, w5)
        d = Abs(w5)
        e = BatchNormalization(c, w5, w5, w5, d)
        f = Elu(e)
        g = AveragePool<kernel_shape = [3], strides = [2], pads = [1, 1]>(f)
        h = InstanceNormalization(g, w5, w5)
        j = ReduceMax<axes = [2], keepdims = 0>(h)
        k = ReduceMean<axes = [2], keepdims = 0>(g)
        l = Concat<axis = -1>(j, k)
        m = Gemm(l, w10x4, w4)
        y = LogSoftmax(m)""",
    ),
    "volume": (
        18,
        "1, 2, 4, 5, 6",
        """a = Conv<pads = [1, 0, 1, 1, 0, 1]>(x, w3x2x3x2x3, w3)
        b = Relu(a)
        c = MaxPool<kernel_shape = [1, 2, 2], strides = [1, 2, 2]>(b)
        d = ReduceMean(c, i2_3_4)
        e = HardSigmoid(d)
        f = Mul(c, e)
        g = Flatten(f)
        y = Gemm<transB = 1>(g, w4x72, w4)""",
    ),
    "attention": (
        20,
        "1, 3, 8, 8",
        """a = Conv<strides = [4, 4]>(x, w8x3x4x4, w8)
        b = Reshape(a, i1_8_m1)
        c = Transpose<perm = [0, 2, 1]>(b)
        d = Concat<axis = 1>(w1x1x8, c)
        e = Add(d, w1x5x8)
        f = LayerNormalization(e, w8, w8)
        g = MatMul(f, w8x24)
        h = Add(w24, g)
        j = Reshape(h, i1_5_3_2_4)
        k = Transpose<perm = [2, 0, 3, 1, 4]>(j)
        q = Gather(k, n0)
        key = Gather(k, n1)
        v = Gather(k, n2)
        l = Transpose<perm = [0, 1, 3, 2]>(key)
        m = MatMul(q, l)
        o = Div(m, r3)
        ones = ConstantOfShape<value = bool[1] {1}>(i5_5)
        mask = Trilu<upper = 0>(ones)
        low = Neg(r20)
        p = Where(mask, o, low)
        s = Softmax(p)
        t = MatMul(s, v)
        u = Gelu(t)
        y = Slice(u, im1, i9223372036854775807, i2)""",
    ),
    "spelled_out": (
        12,
        "1, 6, 8",
        """a = ReduceMean<axes = [-1]>(x)
        b = Sub(x, a)
        c = Pow(b, r2)
        d = ReduceMean<axes = [-1]>(c)
        e = Add(d, r1)
        f = Sqrt(e)
        g = Div(b, f)
        h = Mul(g, w8)
        j = MatMul(w7x6, h)
        k = Erf(j)
        l = Mul(j, k)
        m = Einsum<equation = "...ij,...kj->...ik">(l, h)
        o = Sub(r1, m)
        y = Einsum<equation = "...ji,jk">(o, w7x2)""",
    ),
    "lookup": (
        18,
        "1, 5, 7",
        """a = MatMul(x, w7x9)
        b = ArgMax<axis = -1, keepdims = 0>(a)
        c = Gather(w9x4, b)
        d = OneHot(b, n9, f0_1)
        e = MatMul(d, w9x4)
        f = Add(c, e)
        g = Unsqueeze(b, i2)
        h = BitwiseAnd(g, n3)
        j = Slice(f, i0, i1, i2)
        k = Neg(j)
        y = ScatterElements<axis = 2>(f, h, k)""",
    ),
    "recurrent": (
        14,
        "batch, 6, 4",
        """a = MatMul(x, w4x3)
        b = Transpose<perm = [1, 0, 2]>(a)
        c = LSTM<hidden_size = 2, direction = "bidirectional">(b, w2x8x3, w2x8x2, w2x16)
        d = Transpose<perm = [0, 2, 1, 3]>(c)
        e = Reshape(d, i0_0_m1)
        f, g = GRU<hidden_size = 3, linear_before_reset = 1>(e, w1x9x4, w1x9x3, w1x18)
        h = Squeeze(g, i0)
        y = Gemm<transB = 1>(h, w2x3, w2)""",
    ),
    "response": (
        11,
        "1, 3, 6, 6",
        """a = Conv<auto_pad = "SAME_LOWER", strides = [2, 2]>(x, w6x3x3x3)
        b = LRN<size = 3, alpha = 0.5>(a)
        c = LeakyRelu(b)
        d = ReduceMax<axes = [1]>(c)
        e = Sigmoid(d)
        f = Mul(e, c)
        g = Sum(f, a, c)
        h = Slice(g, im1_0, im99_9, i3_2, im1_2)
        y = GlobalAveragePool(h)""",
    ),
}
FORMS = {
    "float": None,
    "qdq": {"per_channel": True},
    "qdq16": {"activation_type": QuantType.QUInt16},
    "qoperator": {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8},
}


def constant(name: str, random: np.random.Generator) -> np.ndarray:
    numbers = [int(each.replace("m", "-")) for each in re.split("[x_]", name[1:])]
    if name[0] == "w":
        return random.normal(0, 0.5, numbers).astype(np.float32)
    values = np.array(numbers, np.int64 if name[0] in "in" else np.float32)
    return values[0] if name[0] in "nr" else values


def build(opset: int, shape: str, nodes: str, results: str = "float y") -> onnx.ModelProto:
    model = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["" : {opset}, "ai.onnx.ml" : 1]>
        graph (float[{shape}] x) => ({results}) {{ {nodes} }}"""
    )
    for port in model.graph.output:
        port.type.tensor_type.ClearField("shape")
    random = np.random.default_rng(0)
    # Each node gets its own weights, as from an exporter.
    for node in model.graph.node:
        for index, name in enumerate(node.input):
            if re.fullmatch(r"[wifnr]m?\d[\dxm_]*", name):
                node.input[index] = f"{node.output[0]}.{index}"
                values = numpy_helper.from_array(constant(name, random), node.input[index])
                model.graph.initializer.append(values)
    return model


class Samples(quantization.CalibrationDataReader):
    def __init__(self, shape: str) -> None:
        sizes = [int(size) for size in shape.replace("batch", "1").split(",")]
        self.values = np.random.default_rng(1).uniform(-1, 1, (8, *sizes)).astype(np.float32)
        self.samples = ({"x": each} for each in self.values)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.samples, None)


def verify(path: Path, samples: Samples) -> None:
    checker = Checker(path, rvp.compile(path, march="rv32imafc_p0p9"), [])
    for x in samples.values[:2]:
        assert checker.check([x])[0] is None


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", GRAPHS)
def test_export_matches(tmp_path: Path, name: str, form: str) -> None:
    opset, shape, nodes = GRAPHS[name]
    path, samples = tmp_path / "model.onnx", Samples(shape)
    onnx.save(build(opset, shape, nodes), path)
    if options := FORMS[form]:
        # Before opset 13, DequantizeLinear has no scales by channel.
        options = options | ({"per_channel": False} if opset < 13 else {})
        quantization.quantize_static(path, path, samples, **options)
    verify(path, samples)


@pytest.mark.parametrize(
    ("transform", "norm"), [("NONE", "MAX"), ("LOGISTIC", "L1"), ("SOFTMAX", "L2")]
)
def test_linear_models_of_scikit_learn(tmp_path: Path, transform: str, norm: str) -> None:
    weights = "coefficients = [1.0, -2.0, 0.5, 3.0, -1.5, 0.25], intercepts = [0.1, -0.2, 0.3]"
    nodes = f"""label, scores = ai.onnx.ml.LinearClassifier<
            {weights}, classlabels_ints = [7, -1, 4], post_transform = "{transform}">(x)
        y = ai.onnx.ml.Normalizer<norm = "{norm}">(scores)
        z = ai.onnx.ml.LinearRegressor<{weights}, targets = 3>(x)"""
    onnx.save(build(17, "9, 2", nodes, "int64 label, float y, float z"), tmp_path / "model.onnx")
    verify(tmp_path / "model.onnx", Samples("9, 2"))


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_a_step_costs_the_same_in_any_sequence(op, gates, direction, batch, tmp_path) -> None:
    def instructions(steps: int) -> int:
        weights = f"w{2 if direction == 'bidirectional' else 1}x{4 * gates}x4"
        node = f'y = {op}<hidden_size = 4, direction = "{direction}">(x, {weights}, {weights})'
        onnx.save(build(14, f"{steps}, {batch}, 4", node), tmp_path / "model.onnx")
        program = rvp.compile(tmp_path / "model.onnx", march="rv32imafc_p0p9")
        return program.run(*program.random_inputs()).profile["total"]["instructions"]

    assert instructions(500) < 11 * instructions(50)
