"""Bands, banks and budgets. RVP_NETWORKS=N tries more networks."""

import os
import re
from random import Random

import numpy as np
import pytest
from networks import TARGETS, assert_exact, draw_network, flash, ram

import rvp
from rvp.models import generate
from rvp.models.network import Network


@pytest.mark.parametrize("seed", range(int(os.environ.get("RVP_NETWORKS", "16"))))
def test_a_network_is_exact_in_any_ram_down_to_its_least(seed: int) -> None:
    random = Random(seed)
    model = draw_network(random, Network(seed))
    target = {"march": TARGETS[seed % 4], "simd": "scalar" if seed % 5 == 4 else "packed"}
    whole = rvp.compile(model, **target)
    least = rvp.compile(model, optimize="ram", flags=["--verify-each"], **target)
    budget = random.randint(ram(least), ram(whole))
    between = rvp.compile(model, max_ram=budget, **target)
    assert ram(between) <= budget
    for program in (least, between):
        assert_exact(program, model)
        assert program.stats["macs"] == whole.stats["macs"]


def test_bands_leave_the_same_layers_and_macs() -> None:
    model = generate("residual")
    whole = rvp.compile(model)
    banded = rvp.compile(model, max_ram=ram(whole) // 2)
    inputs = whole.random_inputs()
    want, got = (program.run(*inputs, keep_regions=True) for program in (whole, banded))
    assert max(region["calls"] for region in got.profile["regions"]) > 4
    assert [each["macs"] for each in got.profile["regions"]] == [
        each["macs"] for each in want.profile["regions"]
    ]
    assert got.region_outputs.keys() == want.region_outputs.keys()
    for index, values in want.region_outputs.items():
        np.testing.assert_array_equal(got.region_outputs[index].ravel(), values.ravel())


def test_no_buffer_lies_across_two_banks() -> None:
    model = generate("residual")
    bank = ram(rvp.compile(model)) // 3
    program = rvp.compile(model, flags=[f"--banks={bank},{bank}"])
    assert program.stats["arena_bytes"] <= bank
    assert 8 < program.stats["memories"]["bank1"] <= bank
    assert_exact(program, model)


def test_a_budget_that_the_default_meets_gives_the_default() -> None:
    model = generate("keyword_spotter")
    default = rvp.compile(model)
    assert rvp.compile(model, max_ram=ram(default), max_flash=flash(default)).stats == default.stats


@pytest.mark.parametrize("name", ["keyword_spotter", "inverted_residual"])
@pytest.mark.parametrize(("budget", "measure"), [("flash", flash), ("ram", ram)])
def test_no_setting_beats_the_least_that_would_fit(name: str, budget: str, measure) -> None:
    model = generate(name)
    with pytest.raises(rvp.Error, match="the least that would fit") as refusal:
        rvp.compile(model, flags=[f"--max-{budget}=1"])
    least = int(re.findall(r"would fit is (\d+)", str(refusal.value))[0])
    assert_exact(rvp.compile(model, flags=[f"--max-{budget}={least}"]), model)
    sizes = {
        kind: measure(rvp.compile(model, optimize=kind))
        for kind in ("speed", "size", "ram", "none")
    }
    assert least <= min(sizes.values()) == sizes["size" if budget == "flash" else "ram"]


def test_a_long_filter_takes_no_more_ram_than_its_tensors() -> None:
    net = Network(0)
    model = net.finish(net.conv(net.input(1, 1, 1000, 1), 4, (1, 300)))
    program = rvp.compile(model)
    assert ram(program) < 7000
    assert_exact(program, model)
