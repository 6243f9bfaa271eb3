"""Quantising floats without an FPU, and handing the caller the integers."""

import numpy as np
import pytest

import rvp
from rvp.models.network import Network


def float_edged(seed: int, elements: int) -> bytes:
    net = Network(seed)
    return net.finish(net.dequantize(net.float_input(1, elements)))


@pytest.mark.parametrize("march", ["rv32imc_p0p9", "rv64imc_p0p20", "rv32imc"])
def test_integer_code_quantises_as_an_fpu_does(march: str) -> None:
    model = float_edged(len(march), 4096)
    scale = rvp.compile(model, flags=["--quantized-io"]).inputs[0].scale
    ties = ((np.arange(-300, 300) + 0.5) * scale).astype(np.float32).view(np.int32)
    near = (ties[:, None] + np.arange(-2, 3, dtype=np.int32)).ravel()
    anything = np.random.default_rng(0).integers(-(2**31), 2**31, 4096).astype(np.int32)
    special = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1e-45], np.float32).view(np.int32)
    x = np.concatenate([near, special, anything])[:4096].view(np.float32)[None]
    want = rvp.compile(model, march="rv32imafc").run(x).outputs[0]
    result = rvp.compile(model, march=march).run(x)
    np.testing.assert_array_equal(result.outputs[0], want)
    assert result.profile["total"]["instructions"] < 40 * x.size


def test_quantized_io_gives_the_same_integers() -> None:
    net = Network(0)
    model = net.finish(net.dequantize(net.dense(net.float_input(1, 16), 8)))
    program = rvp.compile(model, flags=["--quantized-io"])
    [given], [taken] = program.inputs, program.outputs
    assert given.dtype == taken.dtype == np.int8
    [x] = program.random_inputs()
    real = ((x.astype(np.int32) - given.zero_point) * given.scale).astype(np.float32)
    y = program.run(x).outputs[0].astype(np.int32)
    want = rvp.compile(model).run(real).outputs[0]
    np.testing.assert_allclose((y - taken.zero_point) * taken.scale, want, rtol=1e-6)
