"""`import rvp`: compiling, running and reading the results."""

from pathlib import Path

import numpy as np
import pytest

import rvp
from rvp.models import generate
from rvp.reference.worker import Engine


@pytest.fixture(scope="module")
def program(small_model: Path) -> rvp.Program:
    return rvp.compile(small_model, march="rv32imc_p0p9", simd="packed")


def test_runs_on_arrays(program: rvp.Program, small_model: Path) -> None:
    inputs = program.random_inputs(3)
    result = program.run(*inputs)
    [expected] = Engine("tflite-micro", small_model.read_bytes()).run(inputs)
    np.testing.assert_array_equal(result.outputs[0], expected, strict=True)
    macs = 8 * 8 * (8 * 36 + 12 * 8 + 12 * 5)
    assert sum(region["macs"] for region in result.profile["regions"]) == macs
    assert program.stats["macs"] == macs
    assert 0 < result.profile["total"]["packed"] < result.profile["total"]["instructions"]


def test_describes_the_edges(program: rvp.Program) -> None:
    assert (program.inputs[0].shape, program.inputs[0].dtype) == ((1, 8, 8, 4), np.int8)
    assert (program.outputs[0].scale, program.outputs[0].zero_point) == (1 / 256, -128)


def test_a_series_is_stacked(program: rvp.Program) -> None:
    samples = [program.random_inputs(seed)[0] for seed in range(2)]
    expected = np.stack([program.run(sample).outputs[0] for sample in samples])
    np.testing.assert_array_equal(program.run(np.stack(samples)).outputs[0], expected)


def test_a_saved_program_loads(program: rvp.Program, tmp_path: Path) -> None:
    program.save(tmp_path / "saved.elf")
    loaded = rvp.load(tmp_path / "saved.elf")
    inputs = program.random_inputs()
    assert loaded.run(*inputs).profile == program.run(*inputs).profile
    with pytest.raises(rvp.Error, match="no statistics"):
        _ = loaded.stats


def test_compiles_mlir_from_bytes() -> None:
    program = rvp.compile(generate("matmul", size=5), march="rv64imc_p0p20")
    left, right = program.random_inputs()
    expected = left.astype(np.int32) @ right.T.astype(np.int32)
    np.testing.assert_array_equal(program.run(left, right).outputs[0], expected)


def test_errors_carry_the_tools_message(program: rvp.Program, small_model: Path) -> None:
    with pytest.raises(rvp.Error, match=r"absent\.tflite"):
        rvp.compile("absent.tflite")
    with pytest.raises(rvp.Error, match="p0p9"):
        rvp.compile(small_model, march="rv32imcp")
    with pytest.raises(rvp.Error, match=r"input0.*float32"):
        program.run(np.zeros((1, 8, 8, 4), np.float32))
    with pytest.raises(rvp.Error, match="instructions"):
        program.run(*program.random_inputs(), max_instructions=10)


def test_missing_tools_are_named(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("RVP_BIN", str(tmp_path))
    with pytest.raises(rvp.Error, match="rvp-compile is not in"):
        rvp.compile(b"")


def test_a_chip_and_banks(small_model: Path) -> None:
    program = rvp.compile(small_model, chip="hpm6750", banks=[800, "1K"], keep_channels=True)
    inputs = program.random_inputs()
    assert program.stats["memories"]["bank1"] > 0
    on_chip, ideal = (program.run(*inputs, chip=chip).profile["total"] for chip in (None, "none"))
    assert on_chip["cycles"] - on_chip["memory_cycles"] == ideal["cycles"] < on_chip["cycles"]
