"""`rvp verify` and `rvp compare` on ONNX models, in the forms that onnxruntime writes."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

import rvp
from conftest import Command
from rvp.reference.onnx import check

NETWORK = """<ir_version: 10, opset_import: ["" : 21]>
network (float[batch, 3, 8, 8] x) => (float[batch, 5] y) {
    ["conv"] a = Conv<pads = [1, 1, 1, 1]>(x, w, b)
    c = LeakyRelu(a)
    d = Sigmoid(c)
    e = Mul(c, d)
    f = Add(a, e)
    g = Concat<axis = 1>(f, c)
    h = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(g)
    i = GlobalAveragePool(h)
    j = Flatten(i)
    k = Gemm<transB = 1>(j, m, n)
    l = MatMul(k, o)
    y = Softmax(l)
}"""
SHAPES = {"w": (4, 3, 3, 3), "b": (4,), "m": (6, 8), "n": (6,), "o": (6, 5)}


class Samples(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        values = np.random.RandomState(1).uniform(-1, 1, (8, 1, 3, 8, 8)).astype(np.float32)
        self.samples = ({"x": each} for each in values)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.samples, None)


def write_model(path: Path, seed: int = 0, **quantizing: object) -> Path:
    model, random = onnx.parser.parse_model(NETWORK), np.random.RandomState(seed)
    for name, shape in SHAPES.items():
        values = random.normal(0, 0.5, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    onnx.save(model, path)
    if quantizing:
        quantization.quantize_static(path, path, Samples(), **quantizing)
    return path


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"per_channel": True, "use_external_data_format": True},
        {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8, "per_channel": True},
        {"activation_type": QuantType.QInt16},
        {"activation_type": QuantType.QUInt16, "weight_type": QuantType.QInt16},
        {"weight_type": QuantType.QInt4},
        {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8},
        {"quant_format": QuantFormat.QOperator, "per_channel": True},
    ],
    ids=str,
)
def test_each_form_matches(command: Command, tmp_path: Path, form: dict[str, object]) -> None:
    model = write_model(tmp_path / "model.onnx", **form)
    printed = command("verify", model, "--count=2", "--march=rv32imc_p0p9").stdout
    assert "matches onnxruntime" in printed
    assert "1 Conv" in printed or "1 QLinearConv" in printed


def test_a_build_of_other_weights_is_found(command: Command, tmp_path: Path) -> None:
    model = write_model(tmp_path / "model.onnx", per_channel=True)
    rvp.compile(write_model(tmp_path / "other.onnx", 1, per_channel=True)).save("other.elf")
    assert "output 'y'" in command("verify", model, "--elf=other.elf", status=1).stderr


def test_a_layer_that_is_one_step_off_is_named(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    path = write_model(tmp_path / "model.onnx", per_channel=True)

    def compile_with_another_scale(data: bytes, **options: Any) -> rvp.Program:
        model = onnx.load_from_string(data)
        [scale] = [each for each in model.graph.initializer if each.name == "w_scale"]
        scale.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scale) * 1.004, scale.name))
        return rvp.compile(model.SerializeToString(), **options)

    monkeypatch.setattr(check, "compile", compile_with_another_scale)
    program = rvp.compile(path)
    found, _ = check.Checker(path, program, []).check(program.random_inputs())
    assert found.startswith("layer 'conv' (Conv)")
    assert "by up to 1;" in found


def test_compare(command: Command, tmp_path: Path) -> None:
    model = write_model(tmp_path / "model.onnx", per_channel=True)
    assert "conv" in command("compare", model).stdout
