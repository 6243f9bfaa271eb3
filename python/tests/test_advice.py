"""The advice of `rvp compare`, held against making each change."""

import json
from pathlib import Path

import pytest

import rvp
from conftest import Command
from rvp.advice import advise
from rvp.compare import compare
from rvp.models.network import Network


def network(channels: int) -> bytes:
    net = Network(seed=1)
    x = net.conv(net.conv(net.input(1, 8, 8, 8), channels), 32)
    return net.finish(net.conv(x, 5))


def cycles(model: bytes, **options: object) -> int:
    program = rvp.compile(model, **options)
    return program.run(*program.random_inputs()).profile["total"]["cycles"]


def advice_on(model: bytes, *flags: str) -> list:
    [build], _ = compare(model, {"only": flags})
    return advise(model, flags, build)


def test_a_channel_just_over_a_word() -> None:
    [advice] = advice_on(network(13))
    assert "has 13 channels" in advice.text
    assert "with 12" in advice.text
    assert advice.cycles == pytest.approx(cycles(network(13)) - cycles(network(12)), rel=0.5)
    assert advice_on(network(12)) == []


def test_float_edges() -> None:
    net = Network(seed=1)
    model = net.finish(net.dequantize(net.dense(net.float_input(1, 32), 16)))
    [advice] = [each for each in advice_on(model) if "--quantized-io" in each.text]
    saved = cycles(model) - cycles(model, quantized_io=True)
    assert advice.cycles == pytest.approx(saved, rel=0.05)


def test_soft_float() -> None:
    model = b"""func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
      %y = arith.mulf %x, %x : tensor<64xf32>
      return %y : tensor<64xf32>
    }"""
    [advice] = advice_on(model)
    assert "--march=rv32imfc_p0p9" in advice.text
    assert advice.cycles == cycles(model) - cycles(model, march="rv32imfc_p0p9")
    assert advice_on(model, "--march=rv32imfc_p0p9") == []


def test_a_layer_that_waits_for_flash(command: Command) -> None:
    net = Network(seed=1)
    Path("dense").write_bytes(net.finish(net.dense(net.input(1, 256), 64)))
    shown = command("compare", "dense", "--chip=hpm5361", "--json=report", "--html=page").stdout
    report = json.loads(Path("report").read_text())
    advice, packed = report["advice"][0], report["total"]["builds"][1]
    assert "of weights in RAM" in advice["text"]
    # A line of 32 bytes takes 403 cycles.
    assert advice["estimated_cycles_saved"] == pytest.approx(256 * 64 / 32 * 403, rel=0.1)
    assert packed["estimated_ms"] == pytest.approx(packed["estimated_cycles"] / 480e3)
    assert packed["memory_cycles"] > advice["estimated_cycles_saved"]
    for text in (shown, Path("page").read_text()):
        assert advice["text"] in text
        assert "Fits hpm5361" in text
