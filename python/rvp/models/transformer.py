"""Transformers, spelled out in the operators that the converter leaves of them."""

import numpy as np

from rvp.models.network import Network, Value

_HEADS = 4
# Far enough below any score to vanish in the softmax, near enough to keep their precision.
_MASKED = -16.0


def _normalize(net: Network, x: Value, centre: bool) -> Value:
    if centre:
        x = net.sub(x, net.mean(x, 2))
    epsilon = net.constant(np.full((1, 1, 1), 1e-2))
    inverse = net.rsqrt(net.add(net.mean(net.mul(x, x), 2), epsilon))
    gain = net.constant(net.random.uniform(0.8, 1.2, (1, 1, x.shape[-1])))
    return net.mul(net.mul(x, inverse), gain)


def _rotate(net: Network, x: Value) -> Value:
    """The rotary embedding of (1, heads, tokens, size) values."""
    tokens, size = x.shape[2:]
    angles = np.outer(np.arange(tokens), 1e4 ** -np.linspace(0, 1, size // 2, endpoint=False))
    cosine = net.constant(np.hstack([np.cos(angles), np.cos(angles)])[None, None])
    sine = net.constant(np.hstack([-np.sin(angles), np.sin(angles)])[None, None])
    low, high = net.split(x, 2)
    return net.add(net.mul(x, cosine), net.mul(net.concatenate(high, low), sine))


def _attention(net: Network, x: Value, causal: bool) -> Value:
    _, tokens, width = x.shape
    query, key, value = (
        net.transpose(net.reshape(net.dense(x, width), 1, tokens, _HEADS, -1), 0, 2, 1, 3)
        for _ in range(3)
    )
    if causal:
        query, key = _rotate(net, query), _rotate(net, key)
    temperature = net.constant(np.full((1, 1, 1, 1), (width / _HEADS) ** -0.5))
    scores = net.mul(net.matmul(query, key, transpose_y=True), temperature)
    if causal:
        mask = np.triu(np.full((tokens, tokens), _MASKED), 1)
        scores = net.add(scores, net.constant(mask[None, None]))
    mixed = net.transpose(net.matmul(net.softmax(scores), value), 0, 2, 1, 3)
    return net.dense(net.reshape(mixed, 1, tokens, width), width)


def encoder(seed: int = 0, blocks: int = 2, tokens: int = 16, width: int = 32) -> bytes:
    """A transformer encoder with layer normalisation and four heads."""
    net = Network(seed)
    x = net.input(1, tokens, width)
    for block in range(blocks):
        net.scope = f"block{block}/attention"
        x = net.add(x, _attention(net, _normalize(net, x, centre=True), causal=False))
        net.scope = f"block{block}/feed_forward"
        hidden = net.dense(_normalize(net, x, centre=True), 4 * width, "RELU")
        x = net.add(x, net.dense(hidden, width))
    return net.finish(x)


def decoder(seed: int = 0, blocks: int = 3, tokens: int = 16, width: int = 64) -> bytes:
    """A Llama-style decoder: RMS normalisation, rotary embedding, a gated feed-forward."""
    net = Network(seed)
    x = net.input(1, tokens, width)
    for block in range(blocks):
        net.scope = f"block{block}/attention"
        x = net.add(x, _attention(net, _normalize(net, x, centre=False), causal=True))
        net.scope = f"block{block}/feed_forward"
        normal = _normalize(net, x, centre=False)
        gate = net.dense(normal, 2 * width)
        hidden = net.mul(net.mul(gate, net.sigmoid(gate)), net.dense(normal, 2 * width))
        x = net.add(x, net.dense(hidden, width))
    net.scope = "head"
    return net.finish(net.dense(_normalize(net, x, centre=False), 96))
