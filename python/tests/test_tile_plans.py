"""Tile plans that no search picked. RVP_PLANS=N tries more."""

import os
import re
import subprocess
from pathlib import Path
from random import Random

import pytest
from networks import TARGETS, assert_exact

import rvp
from rvp.models.network import Network

SWITCHES = ["roll_rows", "walk_down", "hoist", "peel_rows", "peel_columns", "share_weights"]
RARE_SWITCHES = ["split", "join_results", "pair_biases"]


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
    fields |= {switch: "true" for switch in RARE_SWITCHES if random.random() < 0.25}
    return ", ".join(f"{name} = {value}" for name, value in fields.items())


@pytest.mark.parametrize("seed", range(int(os.environ.get("RVP_PLANS", "40"))))
def test_a_plan_is_exact_or_refused(seed: int) -> None:
    random = Random(seed)
    model = draw_layer(random)
    compiler = Path(os.environ["RVP_BIN"]) / "rvp-compile"
    command = [compiler, "-", f"--march={TARGETS[seed % 4]}", "--stop-after=plans", "-o", "-"]
    text = subprocess.run(command, input=model, capture_output=True, check=True).stdout.decode()
    [sizes] = re.findall(r"sizes = array<i64: ([^>]*)>", text)
    refusals = []
    for _ in range(80):
        plan = draw_plan(random, [int(size) for size in sizes.split(",")])
        try:
            program = rvp.compile(re.sub(r"(?<=#rvp.tile_plan<)[^>]*", plan, text).encode())
        except rvp.Error as error:
            refusals.append(str(error))
            continue
        assert_exact(program, model)
        break
    assert len(refusals) < 80
    assert all("cannot be tiled" in refusal for refusal in refusals)
