"""examples/wake_word: two stateful models in one arena, held against TFLite Micro."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from conftest import ROOT
from rvp.models import generate
from rvp.reference.worker import Engine
from rvp.tools import run_tool

EXAMPLE = ROOT / "examples" / "wake_word"
FRAMES = 40


def scores(front_end: bytes, streaming: bytes) -> list[int]:
    """For the sound of microphone.c."""
    now = np.arange(FRAMES * 160)
    pcm = (((now * now // 1024 + 4 * now) % 256 - 128) * (now // 64)).astype(np.int16)
    front, model = Engine("tflite-micro", front_end), Engine("tflite-micro", streaming)
    return [int(model.run(front.run([x]))[0].flat[0]) + 128 for x in pcm.reshape(FRAMES, -1)]


@pytest.fixture(scope="module")
def expected() -> list[int]:
    return scores(*((EXAMPLE / f"{x}.tflite").read_bytes() for x in ("front_end", "streaming")))


def build(folder: Path, *flags: str) -> None:
    package = Path(os.environ["RVP_BIN"]).parent / "lib" / "cmake" / "rvp"
    configure = ["cmake", "-G", "Ninja", "-S", EXAMPLE, "-B", folder, f"-Drvp_DIR={package}"]
    subprocess.run([*configure, *flags], check=True)
    assert "warning" not in subprocess.check_output(["cmake", "--build", folder], text=True)


def read(console: str) -> tuple[list[int], int]:
    [pauses] = re.findall(r"(\d+) pauses", console)
    return [int(score) for score in re.findall(r"score (\d+)", console)], int(pauses)


def test_the_models_are_what_the_script_makes(expected: list[int]) -> None:
    assert scores(generate("audio_front_end"), generate("wake_word")) == expected
    assert len(set(expected)) > FRAMES // 4


def test_on_risc_v(tmp_path: Path, expected: list[int]) -> None:
    build(tmp_path, f"--toolchain={ROOT}/examples/firmware/riscv32.cmake")
    got, pauses = read(run_tool("rvp-sim", str(tmp_path / "wake_word.elf"), "--march=rv32imc_p0p9"))
    assert got == expected
    assert pauses > 5 * FRAMES


def test_on_the_host(tmp_path: Path, expected: list[int]) -> None:
    build(tmp_path, "-DCMAKE_C_COMPILER=clang-22")
    assert read(subprocess.check_output(tmp_path / "wake_word", text=True)) == (expected, 0)
