"""A few channels with extreme scales or biases neither change values nor slow their layer much."""

import numpy as np
import pytest

import rvp
from networks import TARGETS
from rvp.models.writer import ModelWriter, Quantization
from rvp.reference.worker import Engine

CHANNELS = 16
SHAPE = (1, 12, 12, CHANNELS)


def depthwise(dtype, activation: str, exponent: int, stuck: bool) -> bytes:
    """Channel 3 has a multiplier near 2^`exponent`. With `stuck`, channel 5 has a huge bias."""
    random = np.random.default_rng(0)
    weights = random.integers(-127, 128, (1, 3, 3, CHANNELS)).astype(np.int8)
    weights[..., 3] = random.integers(-1, 2, (3, 3))
    scales = random.uniform(2**-9, 2**-7, CHANNELS)
    scales[3] = 1.3 * 2.0**exponent
    bias = random.integers(-20, 20, CHANNELS).astype(np.int32 if dtype == np.int8 else np.int64)
    if stuck:
        bias[5] = 2**29
    zero_point = 3 if dtype == np.int8 else 0
    by_channel = scales.tolist(), [0] * CHANNELS

    writer = ModelWriter()
    x = writer.tensor("x", SHAPE, dtype, Quantization([1.0], [0]))
    y = writer.tensor("y", SHAPE, dtype, Quantization([1.0], [zero_point]))
    operands = [
        x,
        writer.constant("weights", weights, Quantization(*by_channel, 3)),
        writer.constant("bias", bias, Quantization(*by_channel)),
    ]
    writer.operator(
        "DEPTHWISE_CONV_2D",
        operands,
        [y],
        "DepthwiseConv2DOptions",
        padding="SAME",
        stride_w=1,
        stride_h=1,
        depth_multiplier=1,
        fused_activation_function=activation,
    )
    return writer.finish([x], [y])


@pytest.mark.parametrize("march", [*TARGETS[:2], "rv32imc"])
@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("activation", ["NONE", "RELU"])
def test_one_channel_with_a_scale_over_one(march: str, dtype, activation: str) -> None:
    limits, random = np.iinfo(dtype), np.random.default_rng(1)
    # Small values keep that channel clear of its clamp.
    samples = [
        random.integers(low, high + 1, SHAPE).astype(dtype)
        for low, high in [(limits.min, limits.max), (-3, 3)]
    ]

    def instructions(exponent: int, stuck: bool = False) -> int:
        model = depthwise(dtype, activation, exponent, stuck)
        program = rvp.compile(model, march=march)
        for sample in samples:
            result = program.run(sample)
            [expected] = Engine("tflite-micro", model).run([sample])
            np.testing.assert_array_equal(result.outputs[0], expected)
        return result.profile["total"]["instructions"]

    # No instruction shifts RV64's two lanes by different amounts, so there they part.
    limit = instructions(-8) * (1.6 if "rv64" in march else 1.3)
    for exponent, stuck in [(0, False), (4, False), (2, True)]:
        assert instructions(exponent, stuck) < limit
