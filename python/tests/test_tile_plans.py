"""Tile plans that no search picked, and builds under tight budgets. RVP_PLANS=N tries more."""

import os
import re
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import pytest

import rvp
from rvp.models import generate
from rvp.models.network import Network
from rvp.reference.worker import Engine

TARGETS = ["rv32imc_p0p9", "rv64imc_p0p20", "rv32imc_p0p20", "rv64imc_p0p9"]
SWITCHES = ["roll_rows", "walk_down", "hoist", "peel_rows", "peel_columns", "share_weights"]


def draw_layer(random: Random) -> bytes:
    net = Network(random.randrange(1000))
    x = net.input(1, random.randint(3, 9), random.randint(3, 12), random.choice([1, 3, 4, 8, 13]))
    window = (random.randint(1, 3), random.randint(1, 3)), random.randint(1, 2)
    padding = random.choice(["SAME", "VALID"])
    if random.random() < 0.3:
        return net.finish(net.depthwise(x, *window, padding))
    return net.finish(net.conv(x, random.randint(1, 9), *window, padding))


def draw_plan(random: Random, sizes: list[int]) -> str:
    groups, channels, depth = sizes[3], sizes[4], sizes[7]
    rows, columns = random.randint(1, 2), random.randint(1, 4)
    fields = {switch: random.choice(["true", "false", "false"]) for switch in SWITCHES} | {
        "packed": random.choice(["true", "true", "true", "false"]),
        "block_rows": rows,
        "block_columns": columns,
        "tile_rows": rows * random.randint(1, 2),
        "tile_columns": columns * random.choice([1, 2, 4]),
        "groups": random.randint(1, min(groups, 4)),
        "channels": random.randint(1, min(channels, 4)),
        "depth_chunk": random.choice([0, 0, random.randint(0, depth)]),
        "order": random.choice(["by_filter_row", "by_input", "by_weight"]),
    }
    return ", ".join(f"{name} = {value}" for name, value in fields.items())


def assert_exact(program: rvp.Program, model: bytes) -> None:
    random = np.random.default_rng(0)
    inputs = [random.integers(-128, 128, info.shape).astype(info.dtype) for info in program.inputs]
    expected = Engine("tflite-micro", model).run(inputs)
    for got, want in zip(program.run(*inputs).outputs, expected, strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RVP_PLANS", "40"))))
def test_a_plan_is_exact_or_refused(seed: int) -> None:
    random = Random(seed)
    model = draw_layer(random)
    compiler = Path(os.environ["RVP_BIN"]) / "rvp-compile"
    command = [compiler, "-", f"--march={TARGETS[seed % 4]}", "--stop-after=plans", "-o", "-"]
    text = subprocess.run(command, input=model, capture_output=True, check=True).stdout.decode()
    [sizes] = re.findall(r"sizes = array<i64: ([^>]*)>", text)
    refusals = []
    for _ in range(40):
        plan = draw_plan(random, [int(size) for size in sizes.split(",")])
        try:
            program = rvp.compile(re.sub(r"(?<=#rvp.tile_plan<)[^>]*", plan, text).encode())
        except rvp.Error as error:
            refusals.append(str(error))
            continue
        assert_exact(program, model)
        break
    assert len(refusals) < 40
    assert all("cannot be tiled" in refusal for refusal in refusals)


@pytest.mark.parametrize("name", ["keyword_spotter", "residual", "inverted_residual"])
@pytest.mark.parametrize("budget", ["flash", "ram"])
def test_the_least_budget_is_met_and_exact(name: str, budget: str) -> None:
    model = generate(name)
    with pytest.raises(rvp.Error, match="the least that would fit") as refusal:
        rvp.compile(model, flags=[f"--max-{budget}=1"])
    [least] = re.findall(r"would fit is (\d+)", str(refusal.value))
    assert_exact(rvp.compile(model, flags=[f"--max-{budget}={least}"]), model)
