"""Seeded convolutional networks, and a check of a build against TFLite Micro."""

from random import Random

import numpy as np

import rvp
from rvp.models.network import Network
from rvp.reference.worker import Engine

TARGETS = ["rv32imc_p0p9_zpsfoperand", "rv64imc_p0p20", "rv32imc_p0p20", "rv64imc_p0p9"]


def draw_network(random: Random, net: Network) -> bytes:
    x = net.input(1, random.randint(9, 40), random.randint(4, 20), random.choice([1, 3, 4]))
    for _ in range(random.randint(2, 6)):
        kernel = (random.choice([1, 3, 3, 5]), random.choice([1, 3]))
        kind = random.choice(["conv", "conv", "depthwise", "residual", "pool", "branch"])
        if kind == "conv":
            channels = random.choice([4, 8, 12, 16, 19])
            stride, dilation = random.choice([(1, 1), (1, 1), (2, 1), (1, 2)])
            x = net.conv(x, channels, kernel, stride, dilation=dilation)
        elif kind == "depthwise":
            x = net.depthwise(x, kernel, random.choice([1, 1, 2]))
        elif kind == "residual":
            inner = net.conv(x, 16, kernel)
            x = net.add(x, net.conv(inner, x.shape[-1], 3, activation="NONE"), "RELU")
        elif kind == "branch":
            x = net.concatenate(x, x)
        elif min(x.shape[1:3]) >= 4:
            x = net.max_pool(x, 2, 2)
    x = net.conv(x, 16)
    head = random.choice([net.global_average_pool, net.flatten, None])
    return net.finish(net.dense(net.flatten(head(x)), 8) if head else x)


def assert_exact(program: rvp.Program, model: bytes) -> None:
    random = np.random.default_rng(0)
    inputs = [
        random.integers(np.iinfo(info.dtype).min, np.iinfo(info.dtype).max + 1, info.shape).astype(
            info.dtype
        )
        for info in program.inputs
    ]
    expected = Engine("tflite-micro", model).run(inputs)
    for got, want in zip(program.run(*inputs).outputs, expected, strict=True):
        np.testing.assert_array_equal(got, want)


def ram(program: rvp.Program) -> int:
    stats = program.stats
    return stats["arena_bytes"] + sum(stats["memories"].values()) + stats["stack_bytes"]


def flash(program: rvp.Program) -> int:
    return program.stats["text_bytes"] + program.stats["rodata_bytes"]
