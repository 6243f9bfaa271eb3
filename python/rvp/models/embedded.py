"""Networks of the kinds that run on microcontrollers."""

import numpy as np

from rvp.models.audio import FEATURES
from rvp.models.network import Network, Value


def _classifier(net: Network, x: Value, classes: int) -> Value:
    net.scope = "head"
    return net.dense(net.flatten(net.global_average_pool(x)), classes)


def _inverted_residual(net: Network, x: Value, channels: int, stride: int, expansion: int) -> Value:
    y = net.conv(x, x.shape[-1] * expansion, activation="RELU6") if expansion > 1 else x
    y = net.depthwise(y, 3, stride, activation="RELU6")
    y = net.conv(y, channels, activation="NONE")
    return net.add(x, y) if x.shape == y.shape else y


def keyword_spotter(seed: int = 0) -> bytes:
    """Depthwise-separable convolutions over 49 frames of 10 cepstral coefficients."""
    net = Network(seed)
    x = net.conv(net.input(1, 49, 10, 1), 48, (10, 4), 2)
    for block in range(3):
        net.scope = f"block{block}"
        x = net.conv(net.depthwise(x), 48)
    return net.finish(net.softmax(_classifier(net, x, 12)))


def residual(seed: int = 0) -> bytes:
    """A ResNet of three stages on a 32x32 image."""
    net = Network(seed)
    x = net.conv(net.input(1, 32, 32, 3), 12, 3)
    for stage, (channels, stride) in enumerate([(12, 1), (24, 2), (48, 2)]):
        net.scope = f"stage{stage}"
        y = net.conv(net.conv(x, channels, 3, stride), channels, 3, activation="NONE")
        shortcut = x if stride == 1 else net.conv(x, channels, 1, stride, activation="NONE")
        x = net.add(shortcut, y, "RELU")
    return net.finish(_classifier(net, x, 10))


def inverted_residual(seed: int = 0) -> bytes:
    """Six MobileNetV2 blocks on a 64x64 image."""
    net = Network(seed)
    x = net.conv(net.input(1, 64, 64, 3), 16, 3, 2, activation="RELU6")
    blocks = [(8, 1, 1), (16, 2, 6), (16, 1, 6), (24, 2, 6), (24, 1, 6), (40, 2, 6)]
    for index, block in enumerate(blocks):
        net.scope = f"block{index}"
        x = _inverted_residual(net, x, *block)
    return net.finish(_classifier(net, net.conv(x, 160, activation="RELU6"), 10))


def squeeze_excite(seed: int = 0) -> bytes:
    """MobileNetV3-style blocks, with hard swish and channel gates, on a 48x48 image."""
    net = Network(seed)
    x = net.hard_swish(net.conv(net.input(1, 48, 48, 3), 16, 3, 2, activation="NONE"))
    blocks = [(48, 24, 3, 2), (72, 24, 5, 1), (96, 32, 5, 2)]
    for index, (wide, channels, kernel, stride) in enumerate(blocks):
        net.scope = f"block{index}"
        y = net.depthwise(net.conv(x, wide), kernel, stride)
        gate = net.conv(net.conv(net.mean(y, 1, 2), wide // 4), wide, activation="NONE")
        y = net.conv(net.mul(y, net.sigmoid(gate)), channels, activation="NONE")
        x = net.add(x, y) if x.shape == y.shape else y
    return net.finish(_classifier(net, x, 10))


def temporal_convolution(seed: int = 0) -> bytes:
    """Residual blocks of dilated convolutions along 128 steps of 6 sensors."""
    net = Network(seed)
    x = net.conv(net.input(1, 1, 128, 6), 32, (1, 5))
    for block in range(4):
        net.scope = f"block{block}"
        y = net.conv(x, 32, (1, 3), dilation=(1, 2**block))
        y = net.conv(y, 32, (1, 3), dilation=(1, 2**block), activation="NONE")
        x = net.add(x, y, "RELU")
    return net.finish(_classifier(net, x, 6))


def autoencoder(seed: int = 0) -> bytes:
    """Fully connected layers that squeeze 320 features through 8."""
    net = Network(seed)
    x = net.input(1, 320)
    for units in (96, 96, 96, 8, 96, 96, 96):
        x = net.dense(x, units, "RELU")
    return net.finish(net.dense(x, 320))


def int16_convolution(seed: int = 0) -> bytes:
    """A small convolutional network with int16 activations and int8 weights."""
    net = Network(seed, np.int16)
    x = net.max_pool(net.conv(net.input(1, 24, 24, 2), 16, 3), 2, 2)
    x = net.add(x, net.conv(net.depthwise(x), 16, activation="NONE"))
    x = net.conv(x, 32, 3, 2)
    return net.finish(net.dense(net.dense(net.flatten(x), 48, "RELU"), 10))


def mobilenet_v2(seed: int = 0, depth: int = 1, width: float = 1.0, size: int = 224) -> bytes:
    """MobileNetV2, with `depth` times the blocks and `width` times the channels."""

    def scaled(channels: int) -> int:
        return max(8, round(channels * width / 8) * 8)

    net = Network(seed, samples=1)
    x = net.conv(net.input(1, size, size, 3), scaled(32), 3, 2, activation="RELU6")
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (channels, blocks, stride) in enumerate(stages):
        for block in range(blocks * depth):
            net.scope = f"stage{stage}/block{block}"
            x = _inverted_residual(
                net, x, scaled(channels), 1 if block else stride, 6 if stage else 1
            )
    x = net.conv(x, scaled(1280), activation="RELU6")
    return net.finish(_classifier(net, x, scaled(1000)))


def lstm(seed: int = 0, steps: int = 20, units: int = 24) -> bytes:
    """An LSTM over `steps` samples of six sensors, and a label for each step."""
    net = Network(seed)
    return net.finish(net.dense(net.lstm(net.input(1, steps, 6), units), 4))


def streaming(seed: int = 0, channels: int = 32) -> bytes:
    """Takes one frame in each run, and keeps the frames that its filters need as state."""
    net = Network(seed)
    return _streaming(net, net.input(1, 1, 1, 40), channels)


def wake_word(seed: int = 0, channels: int = 32) -> bytes:
    """A streaming model that takes the features of `audio_front_end` as they are."""
    net = Network(seed)
    return _streaming(net, net.quantized_input(FEATURES, 1, 1, 1, 40), channels)


def _streaming(net: Network, frame: Value, channels: int) -> bytes:
    x = net.conv(frame, channels)
    for block, frames in enumerate((5, 9, 13)):
        net.scope = f"block{block}"
        x = net.depthwise(net.history(x, frames), (frames, 1), 1, "VALID", "NONE")
        x = net.conv(x, channels)
    return net.finish(net.sigmoid(net.dense(net.flatten(x), 2)))


def float_edged(seed: int = 0) -> bytes:
    """An int8 classifier whose input and output are float32, as converters leave by default."""
    net = Network(seed)
    x = net.conv(net.conv(net.float_input(1, 24, 24, 3), 8, 3, 2), 16, 3, 2)
    return net.finish(net.dequantize(net.softmax(_classifier(net, x, 4))))


def concatenation(seed: int = 0, inputs: int = 16) -> bytes:
    """Joins the readings of many sensors, each an input of its own."""
    net = Network(seed)
    return net.finish(net.concatenate(*(net.input(1, 4) for _ in range(inputs))))
