"""Weights that can take less flash do, and give the same bits."""

import os
from random import Random

import numpy as np
import pytest
from networks import TARGETS, assert_exact, draw_network

import rvp
from rvp.models.network import Network


class Shaped(Network):
    """Its weights go through `change`."""

    def __init__(self, seed, change, dtype=np.int8):
        super().__init__(seed, dtype)
        self.change = change

    def _weights(self, shape, axis):
        return self.change(super()._weights(shape, axis), axis).astype(np.int8)


def constants(program: rvp.Program) -> int:
    return program.stats["rodata_bytes"]


def wide_layers(net: Network) -> bytes:
    x = net.conv(net.input(1, 6, 6, 32), 32, 3)
    return net.finish(net.dense(net.flatten(x), 12))


@pytest.mark.parametrize("seed", range(int(os.environ.get("RVP_NETWORKS", "12"))))
def test_pruned_channels_go(seed: int) -> None:
    random = np.random.default_rng(seed)

    def prune(weights, axis):
        if axis == 0:
            weights[1:][random.random(len(weights) - 1) < 0.4] = 0
            weights[..., 1:][..., random.random(weights.shape[-1] - 1) < 0.4] = 0
        return weights

    model = draw_network(Random(seed), Shaped(seed, prune))
    program = rvp.compile(model, march=TARGETS[seed % 4], flags=["--verify-each"])
    assert_exact(program, model)
    dropped = sum(region["dropped_channels"] for region in program.stats["regions"])
    kept = rvp.compile(model, march=TARGETS[seed % 4], flags=["--keep-channels"])
    assert (dropped > 0) == (program.stats["macs"] < kept.stats["macs"])


@pytest.mark.parametrize("march", [*TARGETS, "rv32imc"])
@pytest.mark.parametrize(
    ("change", "share"),
    [
        (lambda weights, _: weights >> 4, 0.56),
        (lambda weights, _: weights >> 4 << 4, 0.6),
        (lambda weights, _: weights >> 6 << 5, 0.36),
    ],
    ids=["nibbles", "16 values", "4 values"],
)
def test_narrow_weights_stay_narrow_where_flash_is_short(march: str, change, share: float) -> None:
    model = wide_layers(Shaped(1, change))
    weights = 32 * 288 + 12 * 1152
    program = rvp.compile(model, march=march, max_flash=int(weights * share) + 7000)
    assert constants(program) < 0.9 * weights
    assert_exact(program, model)
    smallest = rvp.compile(model, march=march, optimize="size")
    assert constants(smallest) < weights * share + 600
    assert_exact(smallest, model)


@pytest.mark.parametrize("march", TARGETS)
def test_int16_models_keep_their_weights_as_bytes(march: str) -> None:
    model = wide_layers(Network(2, np.int16))
    program = rvp.compile(model, march=march)
    assert constants(program) < 1.1 * (32 * 288 + 12 * 1152)
    assert_exact(program, model)


@pytest.mark.parametrize("march", TARGETS)
def test_shared_weights_are_stored_once_whatever_the_scales(march: str) -> None:
    shared = np.random.default_rng(0).integers(-127, 128, (96, 96))
    net = Shaped(3, lambda weights, _: shared)
    x = net.input(1, 96)
    for _ in range(4):
        x = net.dense(x, 96, "RELU")
    model = net.finish(x)
    program = rvp.compile(model, march=march)
    assert constants(program) < 1.6 * shared.size
    assert_exact(program, model)
