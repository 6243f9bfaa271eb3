"""The generators: repeatable, well scaled, and computing what they say."""

import tomllib

import numpy as np
import pytest

import rvp
from conftest import ROOT
from rvp.models import generate
from rvp.models.network import Network
from rvp.reference.worker import Engine


def test_the_demo_model_is_what_its_script_makes() -> None:
    carried = (ROOT / "examples" / "keyword_spotter" / "model.tflite").read_bytes()
    inputs = [np.random.RandomState(0).randint(-128, 128, (1, 49, 10, 1)).astype(np.int8)]
    outputs = [
        Engine("tflite-micro", model).run(inputs)[0]
        for model in (carried, generate("keyword_spotter"))
    ]
    np.testing.assert_array_equal(*outputs)


def test_a_seed_decides_the_model() -> None:
    assert generate("residual", seed=1) == generate("residual", seed=1) != generate("residual")


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
def test_quantised_layers_follow_their_calibration(dtype: type) -> None:
    net = Network(0, dtype)
    x = net.input(1, 9, 11, 3)
    y = net.depthwise(net.conv(x, 8, (3, 2), dilation=(2, 1)), 3, 2)
    y = net.dense(net.flatten(net.max_pool(y, 2, 2)), 40)
    source, result = (
        rvp.TensorInfo("", np.dtype(dtype).name, (), *q.scales, *q.zero_points)
        for q in (x.quantization, y.quantization)
    )
    [output] = Engine("tflite-micro", net.finish(y)).run([source.quantize(x.real[0])])
    np.testing.assert_allclose(result.dequantize(output), y.real[0], atol=0.03 * np.ptp(y.real))


@pytest.mark.parametrize("optimize", ["none", "speed"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_nll_loss(direction: str, optimize: str) -> None:
    model = generate("nll_loss", batch=3, classes=4, layout="strided", direction=direction)
    program = rvp.compile(model, march="rv32imafc_p0p9", optimize=optimize)
    labels, weights = np.int32([3, -100, 1]), np.float32([1, 2, 4, 6])
    if direction == "forward":
        scores = np.arange(12, dtype=np.float32).reshape(4, 3)
        assert program.run(scores, labels, weights).outputs[0] == -(9 * 6 + 5 * 2) / 8
    else:
        expected = np.zeros((4, 3), np.float32)
        expected[3, 0], expected[1, 2] = -1.5, -0.5
        [gradient] = program.run(np.float32(2), labels, weights, np.float32(8)).outputs
        np.testing.assert_array_equal(gradient, expected)


def test_the_versions_agree() -> None:
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == (
        rvp.__version__
    )
    assert f"VERSION {rvp.__version__}" in (ROOT / "CMakeLists.txt").read_text()
