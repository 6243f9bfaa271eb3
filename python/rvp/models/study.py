"""The four networks on which packed SIMD for RISC-V has classically been studied."""

from rvp.models.network import Network


def lstm_cell(seed: int = 0, units: int = 128) -> bytes:
    """One step of an LSTM, with its hidden and cell states as inputs and outputs."""
    net = Network(seed)
    x, hidden, cell = (net.input(1, units) for _ in range(3))
    gates = net.add(net.dense(x, 4 * units), net.dense(hidden, 4 * units))
    admit, forget, candidate, reveal = net.split(gates, 4)
    cell = net.add(
        net.mul(net.sigmoid(forget), cell), net.mul(net.sigmoid(admit), net.tanh(candidate))
    )
    return net.finish(net.mul(net.sigmoid(reveal), net.tanh(cell)), cell)


def mlp(seed: int = 0) -> bytes:
    """Two fully connected layers with sigmoids, on a 28x28 image."""
    net = Network(seed)
    hidden = net.sigmoid(net.dense(net.input(1, 784), 500))
    return net.finish(net.sigmoid(net.dense(hidden, 10)))


def cnn(seed: int = 0) -> bytes:
    """Two 5x5 convolutions and two fully connected layers, on a 28x28 image."""
    net = Network(seed)
    x = net.input(1, 28, 28, 1)
    for channels in (32, 64):
        x = net.max_pool(net.conv(x, channels, 5), 2, 2)
    x = net.sigmoid(net.dense(net.flatten(x), 500))
    return net.finish(net.softmax(net.dense(x, 10)))


def alexnet(seed: int = 0) -> bytes:
    """AlexNet on a 224x224 image, with a classifier 512 wide."""
    net = Network(seed, samples=1)
    x = net.max_pool(net.conv(net.input(1, 224, 224, 3), 64, 11, 4, "VALID"), 3, 2)
    x = net.max_pool(net.conv(x, 192, 5), 3, 2)
    for channels in (384, 384, 256):
        x = net.conv(x, channels, 3)
    x = net.conv(net.max_pool(x, 3, 2), 512, 5, padding="VALID")
    return net.finish(net.flatten(net.conv(net.conv(x, 512), 10, activation="NONE")))
